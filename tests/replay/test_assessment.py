import random
from dataclasses import replace

import pytest

from prgate.domain.change import FailedCheck
from prgate.domain.config import Calibration, Config, ProfileConfig
from prgate.domain.evidence import ModelUse
from prgate.domain.facts import Fact
from prgate.policy import questions_hash
from prgate.replay.assessment import assess, split
from prgate.replay.judged_pull import Sample, Scorer
from prgate.replay.score_fit import FitLimits
from tests.fakes.evidence import evidence
from tests.fakes.history import levels, pr, report_of, samples, scoring, separable

FATE = pr(1)


def altered(judged, which, **fields):
    return [replace(s, evidence=s.evidence.model_copy(update=fields)) if which(s) else s for s in judged]


def by_score_alone(rows):
    parts = split(
        [Sample(FATE, label, scoring(0.5), score, lines) for label, score, lines in rows], FitLimits()
    )
    return assess(parts, parts.fit.band, FitLimits())


@pytest.mark.slow
def test_the_bound_holds_in_at_least_95_percent_of_1000_histories():
    held = missed_by_the_rate_alone = 0
    for seed in range(1000):
        rng = random.Random(seed)
        rows = [("negative", round(rng.random(), 6), 1) for _ in range(rng.randint(40, 300))]
        found = by_score_alone(rows)
        truth = 1 - found.fit.approve_at  # since a negative's score is uniform
        held += truth <= found.gate.false_approve_bound
        missed_by_the_rate_alone += truth > found.gate.false_approvals / found.gate.negatives
    assert held >= 950
    assert missed_by_the_rate_alone > 400


@pytest.mark.parametrize("sizes", [1, 200])
def test_noise_is_not_enforced_even_where_the_bound_is_met(sizes):
    found = []
    for seed in range(100):
        rng = random.Random(seed)
        labels = rng.choices(["positive", "negative"], k=400)
        found.append(
            by_score_alone([(label, round(rng.random(), 6), rng.randint(1, sizes)) for label in labels])
        )
    assert sum(each.more_negatives == 0 for each in found) >= 5
    assert sum(each.enforce for each in found) <= 1
    assert sum(each.unwritable is None for each in found) <= 2


def test_the_shortest_history_that_a_report_asks_for_is_enough():
    fewest = report_of([]).answer.more_negatives
    assert [report_of(samples(separable(n))).answer.enforce for n in (fewest - 1, fewest)] == [False, True]


def test_informative_answers_and_enough_history_are_enforced():
    answer = report_of(samples(separable(118))).answer
    assert (answer.enforce, answer.more_negatives, answer.unwritable) == (True, 0, None)
    assert (answer.fit.approve_at, answer.fit.deny_at) == (0.400001, 0.4)
    assert (answer.gate.negatives, answer.gate.false_approvals, answer.gate.true_approvals) == (59, 0, 59)


def test_a_thin_history_says_how_many_more_negatives_it_would_take():
    answer = report_of(samples(separable(100))).answer
    assert (answer.enforce, answer.more_negatives, answer.unwritable) == (False, 9, None)
    assert "9 more negatives" in answer.why


def test_the_default_fit_leaves_the_bound_room_where_scores_overlap():
    rng = random.Random(1)
    means = rng.choices([("positive", 0.8), ("negative", 0.5)], k=1200)
    judged = samples(
        (label, round(min(rng.gauss(mean, 0.1), 1), 2), rng.randint(1, 99)) for label, mean in means
    )
    assert "--fit-false-approve" in report_of(judged, fit_false_approve=0.05).answer.why
    assert report_of(judged).answer.enforce


def test_the_fit_never_sees_the_newer_pull_requests():
    drifted = [(label, 0.85 if label == "negative" else score, n) for label, score, n in separable(60)]
    answer = report_of(samples(separable(60) + drifted)).answer
    assert answer.fit.approve_at == 0.400001
    assert (answer.gate.false_approvals, answer.gate.negatives, answer.enforce) == (60, 60, False)
    assert "size baseline" in answer.unwritable


def test_the_fit_needs_twenty_negatives_that_were_fully_answered():
    report = report_of(samples(separable(19) + [("negative", None, 5)] * 50))
    assert (report.answer.fit, report.answer.enforce, report.answer.more_negatives) == (None, False, 98)
    assert "there are 19" in report.answer.why
    assert (report.answer.gate.pulls, report.answer.gate.negatives) == (88, 19)
    assert report_of(samples(separable(20))).answer.fit.negatives == 20


def test_negatives_at_the_top_score_leave_no_fit():
    answer = report_of(samples([("negative", 1.0, 5)] * 60)).answer
    assert answer.fit is None
    assert "score a full 1" in answer.unwritable


def test_a_score_that_only_repeats_the_size_is_not_written():
    rows = [(label, score, 5 if label == "positive" else 500) for label, score, _ in separable(150)]
    answer = report_of(samples(rows)).answer
    assert (answer.more_negatives, answer.enforce, answer.size_baseline.true_approvals) == (0, False, 75)
    assert "size baseline" in answer.unwritable


def test_the_fit_ignores_holds_and_the_test_counts_them():
    hold = (Fact(kind="sensitive_path", path="app.py"),)
    judged = altered(samples(separable(150)), lambda sample: True, facts=hold)
    answer = report_of(judged).answer
    assert (answer.fit.approve_at, answer.score_alone.approved, answer.gate.approved) == (0.400001, 75, 0)
    assert not answer.enforce
    assert "next to nothing" in answer.why


def test_calibration_and_failed_checks_hold_nothing_and_the_fit_replaces_every_band():
    stale = Calibration(approve_at=0.99, deny_at=0.1, model_version="old", questions_hash="other")
    config = Config(mode="enforce", calibration=stale, profiles={"balanced": ProfileConfig(approve_at=0.95)})
    failed = (FailedCheck("ci", required=True),)
    report = report_of(altered(samples(separable(30)), lambda s: True, failed_checks=failed), config)
    assert {rule.rule for rule in report.rules} == {"low_score"}
    assert report.answer.gate.true_approvals == 10


def test_with_no_fit_a_current_calibration_gives_the_bands():
    fit = Calibration(
        approve_at=0.95, deny_at=0.1, model_version="jev-1.13.0", questions_hash=questions_hash(Config())
    )
    assert report_of(samples(separable(3))).answer.gate.approved == 3
    assert report_of(samples(separable(3)), Config(calibration=fit)).answer.gate.approved == 0


def test_a_fit_on_several_versions_is_neither_written_nor_enforced():
    newer = ModelUse(versions=("jev-1.14.0",))
    answer = report_of(altered(samples(separable(150)), lambda s: s.pr.number > 290, model=newer)).answer
    assert not answer.enforce
    assert "jev-1.13.0, jev-1.14.0" in answer.unwritable


def test_listed_pull_requests_join_the_fit_and_never_the_test():
    attacks = [("negative", 0.6, 9, {"source": "list", "listed_as": "negative"})] * 15
    answer = report_of(samples(separable(12) + attacks)).answer
    assert (answer.fit.negatives, answer.fit.approve_at, answer.gate.negatives) == (21, 0.600001, 6)


def test_each_pull_request_is_scored_by_the_profile_that_its_paths_pick():
    answers = levels(1) | {"test_evidence": 0}
    code = evidence(answers)
    docs = code.model_copy(update={"files": (code.files[0].model_copy(update={"role": "docs"}),)})
    assert [Scorer(Config()).sample(FATE, None, each).score for each in (code, docs)] == [0.75, 0.95]
    assert Scorer(Config()).sample(FATE, None, evidence({"malicious": None})).score is None
