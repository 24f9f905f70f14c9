from math import comb

import pytest

from prgate.replay.statistics import (
    auc,
    beats_chance,
    beats_rival,
    chance_of_lead,
    trials_short,
    upper_bound,
)


@pytest.mark.parametrize(("errors", "trials"), [(0, 1), (0, 59), (1, 20), (3, 100), (40, 41)])
def test_the_bound_is_the_rate_at_which_so_few_errors_happen_one_time_in_twenty(errors, trials):
    rate = upper_bound(errors, trials)
    chance = sum(comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in range(errors + 1))
    assert chance == pytest.approx(0.05)


def test_with_no_trial_or_only_errors_nothing_is_ruled_out():
    assert upper_bound(0, 0) == upper_bound(7, 7) == 1


@pytest.mark.parametrize("limit", [0.001, 0.01, 0.05, 0.1, 0.5])
@pytest.mark.parametrize(("errors", "trials"), [(0, 0), (0, 2), (1, 3), (5, 7), (30, 40)])
def test_the_shortfall_is_the_fewest_clean_trials_that_meet_the_limit(errors, trials, limit):
    needed = trials + trials_short(errors, trials, limit)
    assert upper_bound(errors, needed) <= limit < upper_bound(errors, needed - 1)


def test_five_percent_takes_59_clean_negatives():
    assert [trials_short(0, trials, 0.05) for trials in (0, 58, 59, 500)] == [59, 1, 0, 0]


def test_the_auc_counts_a_tie_as_half_and_needs_both_classes():
    assert auc([3, 2], [2, 1]) == 3.5 / 4
    assert (auc([1], [2]), auc([1], [])) == (0, None)


@pytest.mark.parametrize(
    "table", [[[8, 2], [1, 5]], [[0, 9], [3, 3]], [[40, 900], [9, 400]], [[3, 0], [0, 0]]]
)
def test_the_chance_of_a_lead_is_fishers(table):
    (a, b), (c, d) = table
    tail = sum(comb(a + b, k) * comb(c + d, a + c - k) for k in range(a, a + c + 1))
    groups = ([True] * yes + [False] * no for yes, no in table)
    assert chance_of_lead(*groups) == pytest.approx(tail / comb(a + b + c + d, a + c))


def test_a_lead_of_one_pull_request_is_luck_and_a_lead_of_many_is_not():
    same = [(True, True)] * 30
    assert not beats_rival(same, [(False, False)] * 30)
    assert not beats_rival([*same, (True, False)], [])
    assert beats_rival([(True, False)] * 8 + same, [])
    assert beats_rival(same, [(False, True)] * 8)
    assert not beats_rival([(True, False)] * 30, [(True, False)] * 30)
    assert beats_chance([True] * 5, [False] * 20)
    assert not beats_chance([True] * 10 + [False] * 190, [False] * 20)
