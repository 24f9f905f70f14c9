"""Builds the `--labels fixed` report from the judged history of one or more clones. Pure."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from prgate.domain.config import Config
from prgate.domain.record import Verdict
from prgate.domain.risk import RiskFit
from prgate.policy.risk import chance, features_of, referee_ran, why_never_low_risk
from prgate.replay.history.labels import FIX_WINDOW
from prgate.replay.history.later_fixes import MAX_FIX_FILES, MAX_FIX_LINES
from prgate.replay.judged_pull import Sample, without_answers
from prgate.replay.report.build import JudgedHistory
from prgate.replay.report.counting import rule_counts
from prgate.replay.report.risk_schema import (
    Approvals,
    LimitPoint,
    ModelValue,
    RepoResult,
    RiskAnswer,
    RiskReport,
)
from prgate.replay.report.schema import PullRow, pull_of
from prgate.replay.risk_assessment import RiskTrial, added_code, is_approved, split_by_date
from prgate.replay.statistics import auc, beats_rival, upper_bound

Approves = Callable[[Sample], bool]


def build_risk_report(runs: Sequence[JudgedHistory], max_fixed: float) -> RiskReport:
    """Each history is split by its own dates. One fit is made from all of their older parts."""
    samples = [sample for run in runs for sample in run.samples]
    splits = [split_by_date(run.samples) for run in runs]
    older = {sample: bad for split in splits for sample, bad in split.older.items()}
    config, with_model = runs[0].config, any(sample.evidence.answers for sample in samples)
    trial = RiskTrial(config, older, with_model, max_fixed)
    why_no_fit = trial.why_no_fit(sum(sample.label == "negative" for sample in samples))
    fit = None if why_no_fit else trial.fit()
    lines = trial.baseline_lines() if fit else None
    tested = [split.newer if fit else run.samples for run, split in zip(runs, splits, strict=True)]
    newer = [sample for part in tested for sample in part]
    verdict_of = trial.decider(fit)
    verdicts = {sample: verdict_of(sample) for sample in samples}

    def by_gate(sample: Sample) -> bool:
        return is_approved(verdicts[sample])

    def by_size(part: Sequence[Sample]) -> Approvals | None:
        if lines is None:
            return None
        return _count(part, lambda s: added_code(s) <= lines and trial.baseline_may_approve(s))

    gate = _count(newer, by_gate)
    parts = dict.fromkeys(samples, "gap") | dict.fromkeys(older, "older") | dict.fromkeys(newer, "newer")
    under_limit = (s for s in newer if (risk := verdicts[s].risk) and risk.is_low and not by_gate(s))
    return RiskReport(
        repo=", ".join(run.repo for run in runs),
        answer=RiskAnswer(
            enforce=fit is not None and gate.wrong_bound <= max_fixed,
            max_fixed=max_fixed,
            low_risk=trial.low_risk,
            fit=fit,
            unwritable=why_no_fit and f"there is no fit, since {why_no_fit}",
            fitted_on=_count(list(trial.older), lambda _: True),
            everything=_count(newer, lambda _: True),
            gate=gate,
            by_proof=_count(newer, lambda s: verdicts[s].basis == "proof"),
            by_risk=_count(newer, lambda s: verdicts[s].basis == "risk"),
            size_baseline=by_size(newer),
            baseline_lines=lines,
            auc=_auc(newer, _estimator(fit)) if fit else None,
            baseline_auc=_auc(newer, added_code),
        ),
        repos=[
            RepoResult(
                repo=run.repo,
                everything=_count(part, lambda _: True),
                gate=_count(part, by_gate),
                size_baseline=by_size(part),
            )
            for run, part in zip(runs, tested, strict=True)
        ],
        model=_model_value(config, trial, newer, by_gate, max_fixed) if fit and with_model else None,
        stopped=next((run.stopped for run in runs if run.stopped), None),
        skipped=sum((Counter(run.skipped) for run in runs), Counter[str]()),
        thresholds=_risk_curve(trial, fit, newer) if fit else [],
        size_thresholds=_curve((added_code(s), s) for s in newer if fit and trial.baseline_may_approve(s)),
        rules=rule_counts(newer, {sample: _own_holds(verdicts[sample]) for sample in newer}),
        never_low_risk=dict(
            Counter(filter(None, (why_never_low_risk(s.evidence) for s in under_limit))).most_common()
        ),
        limits=list(_limits(runs, samples)),
        pulls=[row for run in runs for row in _rows(run, parts, verdicts)],
    )


def _count(samples: Sequence[Sample], approves: Approves) -> Approvals:
    approved = list(filter(approves, samples))
    wrong = sum(sample.label == "negative" for sample in approved)
    bound = upper_bound(wrong, len(approved))
    return Approvals(pulls=len(samples), approved=len(approved), wrong=wrong, wrong_bound=bound)


def _own_holds(verdict: Verdict) -> Verdict:
    """Without `no_model`, which fires on everything that has no basis and so explains nothing."""
    return verdict.model_copy(update={"reasons": tuple(r for r in verdict.reasons if r.rule != "no_model")})


def _estimator(fit: RiskFit) -> Callable[[Sample], float]:
    return lambda sample: chance(fit, features_of(sample.evidence, fit.answers_from))


def _auc(samples: Sequence[Sample], value: Callable[[Sample], float]) -> float | None:
    return auc(*([value(s) for s in samples if s.label == label] for label in ("negative", "positive")))


def _risk_curve(trial: RiskTrial, fit: RiskFit, samples: Sequence[Sample]) -> list[LimitPoint]:
    """Proven pull requests come first, since no limit holds them."""
    estimate = _estimator(fit)
    verdicts = ((sample, trial.at_any_limit(sample)) for sample in samples)
    return _curve((0 if v.basis == "proof" else estimate(s), s) for s, v in verdicts if is_approved(v))


def _curve(values: Iterable[tuple[float, Sample]]) -> list[LimitPoint]:
    points, approved, wrong = [], 0, 0
    for at, tied in groupby(sorted(values, key=lambda pair: pair[0]), key=lambda pair: pair[0]):
        for _, sample in tied:
            approved, wrong = approved + 1, wrong + (sample.label == "negative")
        points.append(LimitPoint(at=at, approved=approved, wrong=wrong))
    return points


def _model_value(
    config: Config, trial: RiskTrial, newer: Sequence[Sample], by_gate: Approves, max_fixed: float
) -> ModelValue:
    """Repeats the fit and the test as if no model had been asked."""
    unasked = {s: replace(s, evidence=without_answers(s.evidence)) for s in (*trial.older, *newer)}
    plain = RiskTrial(config, {unasked[s]: bad for s, bad in trial.older.items()}, False, max_fixed)
    fit = plain.fit()
    verdict_of = plain.decider(fit)

    def approves(sample: Sample) -> bool:
        return is_approved(verdict_of(unasked[sample]))

    good, bad = (
        [(by_gate(s), approves(s)) for s in newer if s.label == label] for label in ("positive", "negative")
    )
    return ModelValue(
        without=_count(newer, approves),
        auc_without=_auc(newer, _estimator(fit)),
        earned_its_cost=beats_rival(good, bad),
        cost_usd=sum(sample.evidence.model.cost_usd for sample in newer),
    )


def _rows(
    run: JudgedHistory, parts: Mapping[Sample, str], verdicts: Mapping[Sample, Verdict]
) -> Iterator[PullRow]:
    samples = {sample.pr.key: sample for sample in run.samples}
    for pr in run.prs:
        if (sample := samples.get(pr.key)) is None:
            yield pull_of(pr, "fixed")
            continue
        verdict = verdicts[sample]
        yield pull_of(
            pr,
            "fixed",
            part=parts[sample],
            verdict=verdict.verdict,
            basis=verdict.basis,
            risk=verdict.risk and verdict.risk.value,
            profile=verdict.profile,
            score=sample.score,
            rules=[reason.rule for reason in verdict.reasons],
        )


def _limits(runs: Sequence[JudgedHistory], samples: Sequence[Sample]) -> Iterator[str]:
    yield (
        f"The label sees a revert, or a fix within {FIX_WINDOW.days} days that changed the same lines, added "
        "code beside them or put back a removed line. It misses a bug that nobody fixed, one fixed later or "
        'in another place, and a fix whose title does not say "fix", "bug", "crash" or "regression" or that '
        f"changes more than {MAX_FIX_FILES} files or {MAX_FIX_LINES} lines. It also blames some innocent "
        "changes, and it cannot tell a slip from an outage."
    )
    yield (
        "Each pull request is judged as it was merged, after review had improved it. Without review, more "
        "would go wrong."
    )
    if unnumbered := sum(pr.number is None for run in runs for pr in run.prs):
        yield f"Direct commits and merges with no number count as pull requests too: {unnumbered:,} here."
    if not any(sample.evidence.answers for sample in samples):
        yield "No model was asked, so nothing read the code. A one-line change can be fatal."
    if not any(referee_ran(sample.evidence) for sample in samples):
        yield "The referee was off, so its holds are not counted. `--referee` runs it, at seconds for each."
    if not runs[0].config.approve.proofs:
        yield "The config switches on no proof. `prgate init` writes one that has three."
    if failed := sum(bool(sample.evidence.failures) for sample in samples):
        yield f"Held by an error, and so left out of the fit: {failed:,}."
    for run in runs:
        notes = (*run.notes, *(f"Left out because {why}: {count:,}." for why, count in run.skipped.items()))
        yield from (f"{run.repo}: " * (len(runs) > 1) + note for note in notes)
    yield (
        "The bound holds only for pull requests like the newer ones here, and for one try: changing the "
        "config until it is met is fitting on the newer ones too. It says nothing of an attacker."
    )
