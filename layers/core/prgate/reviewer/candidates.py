"""A finding while it passes through the filters, and the removal of duplicates."""

from dataclasses import dataclass, field
from typing import Any, Literal

from prgate.domain.change import FileChange
from prgate.domain.review import ReviewFinding
from prgate.languages import role_of
from prgate.reviewer import sanitize
from prgate.reviewer.anchors import Anchor, anchor_of
from prgate.reviewer.categories import CATEGORIES
from prgate.reviewer.prompt import RawFinding
from prgate.rubric.chunks import name_of

Filter = Literal["quotes", "duplicate", "calls", "decision"]


@dataclass(slots=True)
class CandidateFinding:
    claim: RawFinding  # as the model wrote it: never shown or recorded
    finding: ReviewFinding
    file: FileChange | None  # masked
    anchor: Anchor
    signals: dict[str, float]  # collected by the filters, under the field names of `FilterWeights`
    dropped_by: Filter | None = None
    features: dict[str, float] = field(default_factory=dict)  # the signals and the model's answer

    def update(self, **changes: Any) -> None:
        self.finding = self.finding.model_copy(update=changes)


def candidate_of(
    claim: RawFinding, rank: int, files: tuple[FileChange, ...], check_quotes: bool
) -> CandidateFinding:
    names = (claim.path, claim.path.removeprefix("./"), claim.path.removeprefix("b/"))
    file = next((f for name in names for f in files if name in (f.path, name_of(f.path))), None)
    anchor = anchor_of(claim, file) if file else None
    category = CATEGORIES.get(claim.category)
    problem = sanitize.prose(claim.problem)
    valid = category is not None and problem and (anchor is not None or not check_quotes)
    first, last = sorted(min(max(line, 1), 10**9) for line in (claim.start_line, claim.end_line))
    anchor = anchor or Anchor("RIGHT", first, last, first, changed=False)
    cwe = category.cwe if category else None
    finding = ReviewFinding(
        path=file.path if file else sanitize.prose(claim.path),
        start_line=anchor.start_line,
        line=anchor.line,
        side=anchor.side,
        category=claim.category if category else "other",
        cwe=cwe,
        problem=problem,
        status="unconfirmed",
    )
    signals = {
        "security": float(bool(cwe)),
        "on_changed_line": float(anchor.changed),
        "in_test": float(role_of(finding.path) == "test"),
        "rank": float(rank),
        "has_call": 0.0,
        "same_result": 0.0,
        "other_result": 0.0,
    }
    return CandidateFinding(claim, finding, file, anchor, signals, None if valid else "quotes")


def drop_repeats(candidates: list[CandidateFinding]) -> None:
    """Drops exact repeats. Findings with different calls are kept until those calls have been run."""
    seen = set()
    for candidate in candidates:
        claim = candidate.claim
        if (key := (candidate.finding.fingerprint, claim.setup, claim.call, claim.expected)) in seen:
            candidate.dropped_by = "duplicate"
        seen.add(key)


def drop_duplicates(best_first: list[CandidateFinding]) -> None:
    kept: list[ReviewFinding] = []
    for candidate in best_first:
        if any(_same(candidate.finding, other) for other in kept):
            candidate.dropped_by = "duplicate"
        else:
            kept.append(candidate.finding)


def _same(a: ReviewFinding, b: ReviewFinding) -> bool:
    alike = (a.path, a.side, a.category) == (b.path, b.side, b.category)
    return a.fingerprint == b.fingerprint or (alike and a.start_line <= b.line and b.start_line <= a.line)
