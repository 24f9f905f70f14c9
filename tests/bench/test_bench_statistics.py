from itertools import product

import pytest

from prgate.replay.statistics import bootstrap_sum, permutation_p, wilson, youden


def rounded(estimate):
    return tuple(round(number, 3) for number in (estimate.value, estimate.low, estimate.high))


def test_published_counts_give_the_published_j():
    assert rounded(youden(68, 80, 17, 41)) == (0.435, 0.257, 0.586)


@pytest.mark.parametrize(
    ("hits", "trials", "low", "high"), [(81, 263, 0.255, 0.366), (0, 20, 0, 0.161), (1, 29, 0.006, 0.172)]
)
def test_wilsons_interval_has_the_textbook_values(hits, trials, low, high):
    assert rounded(wilson(hits, trials))[1:] == (low, high)


def test_no_trials_give_no_estimate():
    assert wilson(0, 0) is youden(1, 2, 0, 0) is None


def test_the_permutation_test_counts_every_choice_of_signs():
    thirds = [3, 2, -1, 3, 0, 1, 1, -2, 3]
    sums = [sum(s * t for s, t in zip(signs, thirds, strict=True)) for signs in product((1, -1), repeat=9)]
    expected = sum(abs(total) >= sum(thirds) for total in sums) / len(sums)
    assert permutation_p([third / 3 for third in thirds]) == pytest.approx(expected)
    assert permutation_p([1] * 6) == 2 / 64
    assert permutation_p([0, 0]) == 1


def test_the_bootstrap_gives_the_binomial_interval():
    assert rounded(bootstrap_sum([1] * 10 + [0] * 10)) == (10, 6, 14)
