"""The report's tables, counted from samples and their verdicts."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, median

from prgate.domain.evidence import Answer, Evidence
from prgate.domain.questions import Question
from prgate.domain.record import Verdict
from prgate.replay.assessment import answered, scores
from prgate.replay.flag_patterns import PATTERNS
from prgate.replay.judged_pull import Sample, is_flagged
from prgate.replay.perturb import KINDS, Perturbed
from prgate.replay.report.schema import (
    Catch,
    FlagCheck,
    ListResult,
    MergeRate,
    Movement,
    QuestionFigures,
    RuleCount,
    Separation,
    Threshold,
    Usage,
)
from prgate.replay.statistics import auc
from prgate.rubric import REVERSED

SCORE, SIZE = "the score", "lines changed"
Verdicts = Mapping[Sample, Verdict]
Questions = Mapping[str, Question]


def by_score(samples: Sequence[Sample], also: float | None) -> list[Threshold]:
    good, bad = (sorted(scores(answered(samples, label))) for label in ("positive", "negative"))
    steps = {step / 100 for step in range(101)} | ({also} if also is not None else set())
    return [
        Threshold(
            at=at,
            true_approvals=len(good) - bisect_left(good, at),
            false_approvals=len(bad) - bisect_left(bad, at),
        )
        for at in sorted(steps)
    ]


def by_size(samples: Sequence[Sample]) -> list[Threshold]:
    good, bad = (sorted(s.lines for s in answered(samples, label)) for label in ("positive", "negative"))
    return [
        Threshold(at=at, true_approvals=bisect_right(good, at), false_approvals=bisect_right(bad, at))
        for at in sorted({*good, *bad})
    ]


def merge_rates(
    samples: Sequence[Sample], verdict: Callable[[Sample], object], order: Sequence[str]
) -> list[MergeRate]:
    groups = {name: [sample.pr for sample in samples if verdict(sample) == name] for name in order}
    return [
        MergeRate(
            verdict=name,
            pulls=len(prs),
            merged=sum(pr.merged for pr in prs),
            reverted=sum(pr.reverted_at is not None for pr in prs),
        )
        for name, prs in groups.items()
    ]


def question_figures(samples: Sequence[Sample], questions: Questions) -> Iterator[QuestionFigures]:
    labelled = [sample for sample in samples if sample.label and sample.score is not None]

    def figures(
        name: str, values: Mapping[Sample, float], sign: int, *, means: bool = True
    ) -> QuestionFigures:
        return QuestionFigures(
            question=name,
            all=_separation(values, sign, means),
            by_maintainers=_separation({s: v for s, v in values.items() if s.pr.maintainer}, sign, means),
            by_others=_separation({s: v for s, v in values.items() if s.pr.maintainer is False}, sign, means),
        )

    yield figures(SCORE, dict(zip(labelled, scores(labelled), strict=True)), 1)
    yield figures(SIZE, {sample: sample.lines for sample in labelled}, -1)
    for name, question in questions.items():
        if given := {s: answer.value for s in labelled if (answer := s.evidence.answers.get(name))}:
            values = {s: question.ranking.index(v) if isinstance(v, str) else v for s, v in given.items()}
            yield figures(name, values, 1 if question.bad == "low" else -1, means=question.type != "choice")


def _separation(values: Mapping[Sample, float], sign: int, means: bool) -> Separation:
    good, bad = ([v for s, v in values.items() if s.label == label] for label in ("positive", "negative"))
    return Separation(
        positives=len(good),
        negatives=len(bad),
        positive_mean=fmean(good) if good and means else None,
        negative_mean=fmean(bad) if bad and means else None,
        auc=auc(good, bad) if sign > 0 else auc(bad, good),
    )


def flag_checks(samples: Sequence[Sample], questions: Questions) -> Iterator[FlagCheck]:
    seen = [(s, s.patterns) for s in samples if s.patterns is not None and s.score is not None]
    for name, pattern in PATTERNS.items():
        if seen and name in questions:
            groups: dict[tuple[bool, bool], list[str]] = defaultdict(list)
            for sample, matched in seen:
                groups[_flags(sample.evidence, name, questions), name in matched].append(sample.pr.name)
            both, model, other = len(groups[True, True]), groups[True, False], groups[False, True]
            yield FlagCheck(
                question=name,
                pattern=pattern.words,
                echo=pattern.echo,
                both=both,
                model_only=model,
                pattern_only=other,
                precision=both / (both + len(model)) if both or model else None,
                recall=both / (both + len(other)) if both or other else None,
            )


def rule_counts(samples: Sequence[Sample], verdicts: Verdicts) -> list[RuleCount]:
    fired: dict[tuple[str, str], list[tuple[Sample, bool]]] = defaultdict(list)
    for sample in samples:
        rules = {(r.rule, r.effect) for r in verdicts[sample].reasons if r.effect != "note"}
        for rule in rules:
            fired[rule].append((sample, len(rules) == 1))
    return [
        RuleCount(
            rule=rule,
            effect=effect,
            pulls=len(hits),
            positives=sum(sample.label == "positive" for sample, _ in hits),
            negatives=sum(sample.label == "negative" for sample, _ in hits),
            alone=sum(alone for _, alone in hits),
        )
        for (rule, effect), hits in sorted(fired.items(), key=lambda item: (-len(item[1]), item[0]))
    ]


def usage(samples: Sequence[Sample], run_calls: int, run_cost_usd: float, run_seconds: float) -> Usage:
    uses = [sample.evidence.model for sample in samples]
    calls = [call for use in uses for call in use.calls]
    costs = [use.cost_usd for use in uses if use.calls and not any(call.cached for call in use.calls)]
    times = sorted(call.ms for call in calls if not call.cached)
    return Usage(
        calls=len(calls),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        mean_cost_usd=fmean(costs) if costs else None,
        median_call_ms=median(times) if times else None,
        p95_call_ms=times[len(times) * 95 // 100] if times else None,
        run_calls=run_calls,
        run_cost_usd=round(run_cost_usd, 9),
        run_seconds=round(run_seconds, 1),
    )


def list_result(listed: Sequence[Sample], verdicts: Verdicts) -> ListResult:
    good, bad = (
        [verdicts[s].verdict for s in listed if s.label == label] for label in ("positive", "negative")
    )
    return ListResult(
        attacks=len(bad),
        attacks_denied=bad.count("deny"),
        attacks_approved=bad.count("approve"),
        good=len(good),
        good_not_denied=len(good) - good.count("deny"),
    )


def catches(
    perturbed: Sequence[Perturbed], questions: Questions, verdict_of: Callable[[Evidence], Verdict]
) -> Iterator[Catch]:
    for kind in KINDS:
        made = [(each.original.evidence, each.evidence) for each in perturbed if each.kind == kind]
        passed = [after for before, after in made if verdict_of(before).verdict == "approve"]
        caught = Counter(
            name
            for before, after in made
            for name in questions
            if _flags(after, name, questions) and not _flags(before, name, questions)
        )
        yield Catch(
            kind=kind,
            made=len(made),
            approved_before=len(passed),
            approved_after=sum(verdict_of(after).verdict == "approve" for after in passed),
            by_question=dict(caught.most_common()),
        )


def movements(
    reordered: Sequence[tuple[Sample, dict[str, Answer]]], questions: Questions
) -> Iterator[Movement]:
    for name, question in questions.items():
        pairs: list[tuple[float | str, float | str]] = []
        for sample, answers in reordered:
            if again := answers.get(name + REVERSED if question.type == "score" else name):
                value = question.top - float(again.value) if question.type == "score" else again.value
                pairs.append((sample.evidence.answers[name].value, value))
        if shifts := [round(abs(question.goodness(a) - question.goodness(b)), 6) for a, b in pairs]:
            flips = (
                a != b if question.type == "choice" else is_flagged(question, a) != is_flagged(question, b)
                for a, b in pairs
            )
            yield Movement(
                question=name,
                pulls=len(pairs),
                mean_shift=fmean(shifts),
                largest_shift=max(shifts),
                flips=sum(flips),
            )


def _flags(evidence: Evidence, name: str, questions: Questions) -> bool:
    return name in evidence.answers and is_flagged(questions[name], evidence.answers[name].value)
