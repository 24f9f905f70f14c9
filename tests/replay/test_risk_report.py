"""The risk fit and its report, on made-up histories whose true rates are known."""

import random
from dataclasses import replace
from datetime import timedelta
from functools import cache

import pytest

from prgate.domain.config import Config
from prgate.domain.evidence import ChangedFile, ModelUse, Stage
from prgate.domain.risk import RiskFit
from prgate.replay.judged_pull import Sample, decider
from prgate.replay.report.build import JudgedHistory
from prgate.replay.report.markdown import markdown
from prgate.replay.report.risk_build import build_risk_report
from prgate.replay.report.sections import document
from prgate.replay.risk_assessment import split_by_date, worth_judging
from prgate.replay.risk_fit import Candidate, highest_limit, lines_within
from tests.fakes.evidence import evidence
from tests.fakes.history import START, pr

OFF = {"referee": Stage(status="off")}


@cache
def judged(added, removed=0, breaks=None, path="app.py"):
    files = (ChangedFile(path=path, added=added, removed=removed),)
    if breaks is not None:
        return evidence({"breaks": breaks}, files=files, stages=OFF)
    found = evidence(files=files, stages=OFF | {"questions": Stage(status="off", rule="no_model")})
    return found.model_copy(update={"answers": {}, "model": ModelUse()})


def history(rows, repo="shop"):
    """One pull request a day. Each row is its evidence, and whether it was fixed a week later."""
    samples = []
    for day, (found, bad) in enumerate(rows, 1):
        at = START + timedelta(days=day)
        fix = {"fixed_at": at + timedelta(days=7), "fixed_by": "#9 Fix @it <b>"} if bad else {}
        merged = pr(day, source="clone", merge_sha=f"{day:040}", closed_at=at, **fix)
        samples.append(Sample(merged, "negative" if bad else "positive", found, None, 0))
    return JudgedHistory(repo, "clone", "fixed", Config(), [sample.pr for sample in samples], samples)


def by_size(count, seed=0):
    rng = random.Random(seed)
    rates = {2: 0.005, 100: 0.3}
    return [(judged(size), rng.random() < rates[size]) for size in rng.choices(list(rates), k=count)]


def test_small_changes_that_seldom_go_wrong_are_approved_and_large_ones_held():
    report = build_risk_report([history(by_size(1600))], 0.02)
    newer = [pull for pull in report.pulls if pull.part == "newer"]
    assert {(pull.basis, tuple(pull.rules)) for pull in newer} == {
        ("risk", ()),
        (None, ("no_model", "high_risk")),
    }
    assert report.answer.gate.approved == pytest.approx(len(newer) / 2, rel=0.1)
    assert report.answer.gate.wrong == sum(p.basis == "risk" and p.label == "negative" for p in newer)
    assert report.answer.enforce == (report.answer.gate.wrong_bound <= 0.02)


def test_the_fit_never_sees_the_newer_part_and_the_report_lists_what_went_wrong_there():
    rows = by_size(600)
    calm = build_risk_report([history(rows)], 0.02)
    report = build_risk_report([history(rows[:260] + [(found, True) for found, _ in rows[260:]])], 0.02)
    assert report.answer.fit == calm.answer.fit
    assert document(report).head.advice == "Do not enforce"
    assert markdown(report).count("fixed by") == report.answer.gate.approved > 0
    assert "<b>" not in markdown(report).replace("`<b>`", "").replace("\\<b\\>", "")


def test_no_fix_or_revert_from_the_newer_part_labels_the_older():
    samples = history([(judged(2), False)] * 300).samples
    late = replace(samples[0], pr=samples[0].pr.model_copy(update={"reverted_at": START + timedelta(290)}))
    split = split_by_date([late, *samples[1:]])
    assert (len(split.older), len(split.newer), any(split.older.values())) == (105, 105, False)
    assert split.newer[0].pr.closed_at - list(split.older)[-1].pr.closed_at > timedelta(days=90)


def test_leaving_the_days_between_the_parts_unjudged_changes_no_figure():
    whole = history(by_size(600))
    wanted = {pr.key for pr in worth_judging(whole.prs)}
    less = replace(whole, samples=[sample for sample in whole.samples if sample.pr.key in wanted])
    assert len(less.samples) == 510
    assert build_risk_report([less], 0.02).answer == build_risk_report([whole], 0.02).answer


def test_removals_stay_risky_although_the_labels_never_blame_them():
    rows = [(judged(0, 100), False) if day % 9 == 0 else row for day, row in enumerate(by_size(900))]
    newer = [pull for pull in build_risk_report([history(rows)], 0.02).pulls if pull.part == "newer"]
    assert {pull.basis for pull in newer} == {"risk", None}
    assert {pull.basis for pull in newer if pull.number % 9 == 1} == {None}


def test_dependency_updates_that_are_never_blamed_do_not_make_small_changes_look_safe():
    def fit(other):
        rows = [(other, False) if day % 2 else row for day, row in enumerate(by_size(600))]
        return build_risk_report([history(rows)], 0.02).answer.fit

    assert fit(judged(2, path="package.json")) == fit(judged(900, path="Dockerfile"))


def test_nothing_is_approved_where_every_size_goes_wrong():
    report = build_risk_report([history([(judged(2), day % 5 == 0) for day in range(400)])], 0.02)
    assert (report.answer.gate.approved, report.answer.enforce) == (0, False)
    assert "would approve none of" in document(report).head.lead
    assert "No edit of code is low risk here" in document(report).head.why


@pytest.mark.parametrize("limit", [0.03, 0.05, 0.2])
def test_the_limit_in_lines_is_where_high_risk_begins_to_hold(limit):
    fit = RiskFit(limit=limit, bias=-6.7, weights={"changes_code": 2.3, "changed_lines": 0.47, "files": 0.2})
    lines, verdict_of = lines_within(fit, limit), decider(Config(risk=fit), None)
    assert [verdict_of(judged(size)).risk.is_low for size in (lines, lines + 1)] == [True, False]


def test_a_team_whose_changes_seldom_go_wrong_gets_a_fit():
    report = build_risk_report([history([(judged(2), day % 150 == 0) for day in range(900)])], 0.02)
    assert report.answer.fitted_on.wrong < 5
    assert report.answer.gate.approved == report.answer.gate.pulls > 0


@pytest.mark.parametrize("days", [0, 60, 200])
def test_a_short_or_spotless_history_has_no_fit_and_no_zero_of_zero(days):
    report = build_risk_report([history([(judged(2), False)] * days)], 0.02)
    assert (report.answer.fit, report.answer.enforce, report.answer.gate.approved) == (None, False, 0)
    assert "0 of 0" not in markdown(report)
    assert "The referee was off" in markdown(report)


def test_a_small_repository_is_tested_on_the_fit_of_a_larger_one():
    report = build_risk_report([history(by_size(60, 1), "small"), history(by_size(600))], 0.02)
    assert report.answer.fit == build_risk_report([history(by_size(600))], 0.02).answer.fit
    assert (report.repos[0].repo, report.repos[0].gate.pulls) == ("small", 60)
    assert report.repos[0].gate.approved > 20


@pytest.mark.parametrize("informative", [True, False])
def test_the_report_says_whether_the_model_earned_its_cost(informative):
    rng, rows = random.Random(0), []
    for _ in range(900):
        bad = rng.random() < 0.2
        worried = bad if informative else rng.random() < 0.2
        rows.append((judged(10, breaks=0.45 if worried else 0.0), bad))
    report = build_risk_report([history(rows)], 0.05)
    assert (report.model.earned_its_cost, report.answer.low_risk) == (informative, "with-model")
    assert ("did not earn" in markdown(report)) != informative


def test_equal_values_fall_on_the_same_side_of_the_limit():
    rows = [Candidate(1, False), Candidate(2, False), Candidate(2, True), Candidate(3, True)]
    assert [highest_limit(rows, share) for share in (0.1, 0.4, 0.5)] == [1, 2, 3]


def test_a_few_lucky_pull_requests_set_no_limit_against_the_estimate_but_many_do():
    assert [highest_limit([Candidate(0.1, False)] * n, 0.02, 50) for n in (20, 300)] == [None, 0.1]
