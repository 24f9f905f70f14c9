from dataclasses import replace

from tests.fakes.evidence import evidence
from tests.fakes.history import report_of, samples

ROWS = [
    ("positive", 0.9, 1, {"maintainer": True}),
    ("positive", 0.5, 2, {"maintainer": False}),
    ("negative", 0.8, 30, {"maintainer": True}),
    ("negative", 0.6, 40, {"maintainer": False}),
    ("negative", 0.2, 50, {"maintainer": False}),
]


def test_thresholds_are_inclusive_and_merge_rates_follow_both_verdicts():
    report = report_of(samples(ROWS))
    at = {row.at: (row.true_approvals, row.false_approvals) for row in report.thresholds}
    assert [at[0], at[0.5], at[0.51], at[0.8], at[0.81], at[1]] == [
        (2, 3),
        (2, 2),
        (1, 2),
        (1, 1),
        (1, 0),
        (0, 0),
    ]
    assert [(rate.pulls, rate.merged) for rate in report.merge_rates] == [(2, 1), (2, 1), (1, 0)]
    assert [(rate.pulls, rate.merged) for rate in report.model_merge_rates] == [(5, 2), (0, 0), (0, 0)]
    assert [(r.rule, r.effect, r.pulls, r.alone) for r in report.rules] == [
        ("low_score", "hold", 2, 2),
        ("low_score", "deny", 1, 1),
    ]


def test_an_auc_above_a_half_is_the_right_way_round_whichever_answer_is_bad():
    figures = {each.question: each for each in report_of(samples(ROWS)).questions}
    assert [
        figures[name].all.auc for name in ("test_evidence", "blast_radius", "lines changed", "breaks")
    ] == [4 / 6, 4 / 6, 1, 0.5]
    scope = figures["scope_adherence"]
    assert (scope.all.positive_mean, scope.by_maintainers.auc, scope.by_others.auc) == (2.1, 1, 0.5)


def test_a_red_flag_is_held_against_its_pattern():
    name = "claims_tests_without_evidence"
    cases = [(0.8, {name}), (0.9, set()), (0.95, set()), (0.79, {name}), (0.1, set())]
    judged = [
        replace(sample, evidence=evidence({name: value}), patterns=frozenset(matched))
        for sample, (value, matched) in zip(samples(ROWS), cases, strict=True)
    ]
    flags = {flag.question: flag for flag in report_of(judged).flags}
    flag = flags[name]
    assert (flag.precision, flag.recall, flag.model_only, flag.pattern_only) == (
        1 / 3,
        1 / 2,
        ["#2", "#3"],
        ["#4"],
    )
    assert (flag.echo, flags["possible_secret"].echo, flags["possible_secret"].precision) == (
        False,
        True,
        None,
    )
