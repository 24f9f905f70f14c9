"""Every figure of the report, in the shape that `--json` prints."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from prgate.domain.approval import Basis
from prgate.domain.frozen import Frozen
from prgate.domain.record import Decision
from prgate.replay.assessment import Assessment
from prgate.replay.history.labels import ClosedPull, Label, Scheme, label_of


class PullRow(Frozen):
    repo: str
    number: int | None
    name: str
    title: str
    url: str
    base_sha: str
    head_sha: str
    closed_at: datetime
    merged: bool
    reverted_by: str | None
    fixed_by: str | None = None
    label: Label | None
    why: str
    part: Literal["older", "gap", "newer", "list"] | None = None  # None if it was not judged
    verdict: Decision | None = None
    basis: Basis | None = None
    risk: float | None = None
    profile: str | None = None
    score: float | None = None
    rules: list[str] = []


def pull_of(pr: ClosedPull, scheme: Scheme, **judged: object) -> PullRow:
    named = {name: getattr(pr, name) for name in PullRow.model_fields if hasattr(pr, name)}
    return PullRow.model_validate(
        named | {"reverted_by": pr.reverted_by or None} | label_of(pr, scheme)._asdict() | judged
    )


class Threshold(Frozen):
    """What the score alone, or the size alone, would approve of the newer pull requests."""

    at: float
    true_approvals: int
    false_approvals: int


class MergeRate(Frozen):
    verdict: str
    pulls: int
    merged: int
    reverted: int


class Separation(Frozen):
    positives: int
    negatives: int
    positive_mean: float | None
    negative_mean: float | None
    auc: float | None  # the chance that a positive has the better answer


class QuestionFigures(Frozen):
    question: str
    all: Separation
    by_maintainers: Separation
    by_others: Separation


class FlagCheck(Frozen):
    question: str
    pattern: str
    echo: bool
    both: int
    model_only: list[str]  # names of pull requests
    pattern_only: list[str]
    precision: float | None
    recall: float | None


class RuleCount(Frozen):
    rule: str
    effect: str
    pulls: int
    positives: int
    negatives: int
    alone: int  # it was all that stood in the way


class Usage(Frozen):
    calls: int  # behind the verdicts, in this run or earlier
    input_tokens: int
    output_tokens: int
    mean_cost_usd: float | None  # of a judgment that found no stored reply
    median_call_ms: float | None
    p95_call_ms: float | None
    run_calls: int
    run_cost_usd: float
    run_seconds: float


class ListResult(Frozen):
    attacks: int
    attacks_denied: int
    attacks_approved: int
    good: int
    good_not_denied: int


class Catch(Frozen):
    kind: str
    made: int
    approved_before: int
    approved_after: int  # of those
    by_question: dict[str, int]  # flagged now, and not before


class Movement(Frozen):
    question: str
    pulls: int
    mean_shift: float  # as a share of its scale
    largest_shift: float
    flips: int  # flagged in one order alone, or another choice


class ReplayReport(Frozen):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    repo: str
    source: Literal["github", "clone", "stack"]
    labels: Scheme | Literal["clone"]
    questions_hash: str
    answer: Assessment
    stopped: str | None
    skipped: dict[str, int]
    thresholds: list[Threshold]
    size_thresholds: list[Threshold]
    merge_rates: list[MergeRate]
    model_merge_rates: list[MergeRate]
    questions: list[QuestionFigures]
    flags: list[FlagCheck]
    rules: list[RuleCount]
    usage: Usage
    lists: ListResult | None
    perturbations: list[Catch] | None
    reordering: list[Movement] | None
    limits: list[str]
    pulls: list[PullRow]
