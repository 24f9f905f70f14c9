"""The title, summary and annotations of a check run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from prgate.domain.record import Record
from prgate.render import wording
from prgate.render.markdown import summary
from prgate.render.text import clip, printable

MAX_ANNOTATIONS = 50  # GitHub's limit for one request; more requests would duplicate them on a retry


@dataclass(frozen=True, slots=True)
class Annotation:
    path: str
    line: int
    level: Literal["notice", "warning", "failure"]
    title: str
    message: str


@dataclass(frozen=True, slots=True)
class CheckOutput:
    title: str
    summary: str
    annotations: Sequence[Annotation] = ()


def check_output(record: Record) -> CheckOutput:
    annotations = tuple(islice(_annotations(record), MAX_ANNOTATIONS))
    return CheckOutput(wording.headline(record), summary(record), annotations)


def _annotations(record: Record) -> Iterator[Annotation]:
    """One annotation for each finding, and for each fact that causes a hold. Notes get none."""
    held = {(reason.rule, path): reason for reason in wording.blocking(record) for path in reason.paths}
    for found in record.referee.findings:
        lines = [*wording.evidence_lines(found), wording.finding_detail(found)]
        yield _annotation(found.path, found.line or 1, f"{found.kind} in {found.name}", lines)
    changed = {file.path for file in record.files}  # a report can name any path, and GitHub refuses a bad one
    for shown in record.tests.findings:
        if shown.line and shown.path in changed:
            yield _annotation(shown.path, shown.line, shown.kind, [shown.test, shown.detail])
    for seen in record.review.findings:
        if seen.status == "confirmed" and seen.side == "RIGHT":
            lines = [seen.problem, *wording.evidence_lines(seen)]
            yield _annotation(seen.path, seen.line, wording.review_title(seen), lines)
    for fact in record.facts:
        if fact.line and (reason := held.get((fact.kind, fact.path))) and not fact.kind.endswith("_removed"):
            yield _annotation(fact.path, fact.line, fact.kind, [fact.detail, reason.remedy])


def _annotation(path: str, line: int, title: str, lines: list[str]) -> Annotation:
    message = "\n".join(printable(text) for text in lines if text) or title
    return Annotation(path, line, "warning", clip(printable(title), 200), clip(message, 4000))
