"""Builds the report from judged history. Pure, and shared by `replay` and `report`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from prgate.domain.config import Config
from prgate.domain.record import SEVERITY
from prgate.policy import questions_hash
from prgate.policy.risk import referee_ran
from prgate.replay.assessment import Split, answered, assess, percent, split
from prgate.replay.history.labels import REVERT_WINDOW, ClosedPull, Scheme, caveats
from prgate.replay.judged_pull import Sample, decider, usual_questions_version, versions_of
from prgate.replay.perturb import Perturbations
from prgate.replay.report import counting
from prgate.replay.report.schema import PullRow, ReplayReport, pull_of
from prgate.replay.score_fit import FitLimits
from prgate.rubric import questions_in_force


@dataclass(frozen=True, slots=True)
class JudgedHistory:
    repo: str
    source: Literal["github", "clone", "stack"]
    scheme: Scheme
    config: Config
    prs: Sequence[ClosedPull]  # oldest first, with those that have no label or were not judged
    samples: Sequence[Sample]
    notes: Sequence[str] = ()
    skipped: dict[str, int] = field(default_factory=dict)
    stopped: str | None = None
    perturbations: Perturbations | None = None
    calls: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0


def build_report(run: JudgedHistory, limits: FitLimits) -> ReplayReport:
    parts = split(run.samples, limits)
    fit, questions, perturbed = parts.fit, questions_in_force(run.config), run.perturbations
    bands = (fit.approve_at, fit.deny_at) if fit else _stored_bands(run)
    verdict_of = decider(run.config, bands)
    verdicts = {sample: verdict_of(sample.evidence) for sample in run.samples}
    listed = [sample for sample in run.samples if sample.pr.listed_as]
    history = [sample for sample in run.samples if not sample.pr.listed_as]

    def own_verdict(sample: Sample) -> object:
        return (answer := sample.evidence.answers.get("verdict")) and answer.value

    return ReplayReport(
        repo=run.repo,
        source=run.source,
        labels="clone" if run.source == "clone" else run.scheme,
        questions_hash=_questions_hash(run),
        answer=assess(parts, lambda sample: verdicts[sample].verdict, limits),
        stopped=run.stopped,
        skipped=run.skipped,
        thresholds=counting.by_score(parts.newer, bands and bands[0]),
        size_thresholds=counting.by_size(parts.newer),
        merge_rates=counting.merge_rates(parts.newer, lambda s: verdicts[s].verdict, list(SEVERITY)),
        model_merge_rates=counting.merge_rates(parts.newer, own_verdict, questions["verdict"].ranking)
        if "verdict" in questions
        else [],
        questions=list(counting.question_figures(history, questions)),
        flags=list(counting.flag_checks(run.samples, questions)),
        rules=counting.rule_counts(history, verdicts),
        usage=counting.usage(run.samples, run.calls, run.cost_usd, run.seconds),
        lists=counting.list_result(listed, verdicts) if listed else None,
        perturbations=list(counting.catches(perturbed.made, questions, verdict_of)) if perturbed else None,
        reordering=list(counting.movements(perturbed.reordered, questions)) if perturbed else None,
        limits=[*run.notes, *caveats(run.prs), *_limits(run, parts, history)],
        pulls=list(_pulls(run, parts, verdicts)),
    )


def _questions_hash(run: JudgedHistory) -> str:
    return questions_hash(run.config, usual_questions_version(sample.evidence for sample in run.samples))


def _stored_bands(run: JudgedHistory) -> tuple[float, float] | None:
    """Those of the config's own calibration, if it is current."""
    stored = run.config.calibration
    if stored is None or stored.questions_hash != _questions_hash(run):
        return None
    same_model = set(versions_of(run.samples)) <= {stored.model_version}
    return (stored.approve_at, stored.deny_at) if same_model else None


def _pulls(run: JudgedHistory, parts: Split, verdicts: counting.Verdicts) -> Iterator[PullRow]:
    samples = {sample.pr.key: sample for sample in run.samples}
    older = set(parts.older)
    for pr in run.prs:
        if (sample := samples.get(pr.key)) is None:
            yield pull_of(pr, run.scheme)
            continue
        verdict = verdicts[sample]
        yield pull_of(
            pr,
            run.scheme,
            part="list" if pr.listed_as else "older" if sample in older else "newer",
            verdict=verdict.verdict,
            basis=verdict.basis,
            profile=verdict.profile,
            score=sample.score,
            rules=[reason.rule for reason in verdict.reasons],
        )


def _limits(run: JudgedHistory, parts: Split, history: Sequence[Sample]) -> Iterator[str]:
    bad = answered(history, "negative")
    for why, count in run.skipped.items():
        yield f"Left out because {why}: {count:,}."
    if unanswered := [sample.evidence for sample in history if sample.score is None]:
        usually = _usual(stage.cause for evidence in unanswered for stage in evidence.failures[:1])
        yield f"Not fully answered, and so in neither the fit nor the bound: {len(unanswered):,}.{usually}"
    if run.perturbations and (causes := run.perturbations.unanswered):
        yield f"Perturbations that got no answer, and are not counted: {len(causes):,}.{_usual(causes)}"
    if history and not any(referee_ran(sample.evidence) for sample in history):
        yield "The referee was off, so its holds are not counted."
    if parts.fit is None and _stored_bands(run):
        yield (
            "The bands are those of the config's calibration, which may have been fitted on this very "
            "history."
        )
    yield (
        "A label says what people did, not whether the change was right. A bad change that nobody reverted "
        "is a positive."
    )
    if run.source == "clone":
        yield (
            "A clone holds only what was merged, so its only negatives are reverts, and commit messages "
            "stand in for descriptions. It shows no fork and no maintainer. Replay owner/repo for those."
        )
    else:
        yield (
            "Each pull request is judged as it ended, after review had improved it, and write access is as "
            "it is today. Neither a push in between nor a failed check is counted."
        )
    if run.source != "stack" and (unlabelled := len(run.prs) - len(run.samples) - sum(run.skipped.values())):
        yield (
            f"Those without a label ({unlabelled:,}) were not judged, so each share is of the labelled ones."
        )
    if recent := sum(
        datetime.now(UTC) - s.pr.closed_at < REVERT_WINDOW for s in answered(history, "positive")
    ):
        yield (
            f"Positives that were merged in the last {REVERT_WINDOW.days} days, and may yet be reverted: "
            f"{recent:,}."
        )
    if bots := sum(sample.pr.bot for sample in bad):
        yield (
            f"Negatives that bots wrote: {bots:,}. A bot's is often closed only because a newer one "
            "replaces it."
        )
    ours, theirs = (_by_maintainers(group) for group in (answered(history, "positive"), bad))
    if ours is not None and theirs is not None and abs(ours - theirs) > 0.25:
        yield (
            f"Maintainers wrote {percent(ours)} of the positives and {percent(theirs)} of the negatives, so "
            "a question may only be telling who wrote a change. Compare its AUC within each group."
        )
    yield (
        "The bound holds for future pull requests only if they are like the newer ones here, and for one "
        "try: changing the config until it is met is fitting on the newer ones too. It says nothing of an "
        "attacker."
    )


def _usual(causes: Iterable[str | None]) -> str:
    return "".join(f" For {count:,}: {cause}." for cause, count in Counter(causes).most_common(3))


def _by_maintainers(samples: Sequence[Sample]) -> float | None:
    known = [sample.pr.maintainer for sample in samples if sample.pr.maintainer is not None]
    return sum(known) / len(known) if known else None
