from hypothesis import given
from hypothesis import strategies as st

from prgate.replay.score_fit import NEVER, cut, highest_deny_at, lowest_approve_at, most_lines

SCORES = st.lists(st.integers(0, 1000).map(lambda n: n / 1000), min_size=1, max_size=120)
PERCENT = st.integers(0, 40)


@given(SCORES, PERCENT)
def test_approve_at_is_the_lowest_that_keeps_to_the_share(negatives, percent):
    def keeps(at):
        return 100 * sum(score >= at for score in negatives) <= percent * len(negatives)

    at = lowest_approve_at(negatives, percent / 100)
    assert keeps(at)
    assert not keeps(round(at - 1e-6, 6))


@given(SCORES, PERCENT, st.integers(1, 1000))
def test_deny_at_is_the_highest_below_approve_at_that_keeps_to_the_share(positives, percent, approve_at):
    def keeps(at):
        denied = sum(score <= at for score in positives)
        return at < approve_at / 1000 and 100 * denied <= percent * len(positives)

    at = highest_deny_at(positives, percent / 100, approve_at / 1000)
    assert keeps(at)
    assert not keeps(0 if at == NEVER else round(at + 1e-6, 6))


def test_a_share_that_floats_cannot_hold_still_allows_its_whole_count():
    assert lowest_approve_at([n / 100 for n in range(100)], 0.29) == 0.700001


def test_with_no_positive_the_score_never_denies():
    assert highest_deny_at([], 0.01, 0.8) == NEVER


def test_the_baseline_approves_no_more_negatives_than_the_fit_may():
    assert most_lines(range(10, 50), 0.05) == 11
    assert most_lines([7] * 40, 0.05) == 6


def test_the_fit_takes_half_of_the_negatives_and_at_least_twenty():
    assert cut([True, False] * 100) == 99
    assert cut([True, False] * 25) == 39
    assert cut([True, False] * 19) is None
    assert cut([True, False] * 10, listed_negatives=12) == 15
    assert cut([False] * 10, listed_negatives=20) == 5
