"""The diff as rows to show, with each fact and finding at its line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from prgate.domain.change import FileChange
from prgate.domain.evidence import ChangedFile
from prgate.domain.record import Record, View
from prgate.domain.referee import Finding
from prgate.domain.review import ReviewFinding
from prgate.masking import mask
from prgate.render import wording
from prgate.render.text import clip, printable

MAX_ROWS = 6000
_MAX_COLUMNS = 2000
_OPEN_FILES = 12
_NEAR = 10  # lines between a deletion and the statement that follows it, with comments in between
_KINDS = {"+": "added", "-": "removed", " ": "same"}

LineKey = tuple[bool, int | None]  # whether it is in the old file, and its line


class LineNote(NamedTuple):
    title: str
    text: str
    path: str
    line: int | None
    evidence: Finding | ReviewFinding | None = None  # has a call, or what was there before and after


class DiffRow(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str
    marks: tuple[LineNote, ...] = ()


@dataclass(slots=True)
class FileDiff:
    file: ChangedFile
    unseen: str | None
    marks: list[LineNote] = field(default_factory=list)  # those with no line in the diff
    rows: list[DiffRow] = field(default_factory=list)
    cut: bool = False
    folded: bool = False


def listings(view: View) -> list[FileDiff]:
    """The changed files, those with marks first. Generated files come last, and are folded away."""
    changes = {str(mask(file.path)): file for file in view.change.files}
    marks: dict[str, dict[LineKey, list[LineNote]]] = defaultdict(lambda: defaultdict(list))
    renamed = {file.old_path: file.path for file in view.record.files}
    for in_old_file, mark in _marks(view.record):
        path, place = renamed.get(mark.path, mark.path), (in_old_file, mark.line)
        if isinstance(mark.evidence, Finding) and mark.line and path in changes:
            place = _deletion_near(changes[path], mark.line) or place
        marks[path][place].append(mark)
    unseen = {part.path: part.why for part in view.record.unseen}
    room = MAX_ROWS
    found: list[FileDiff] = []
    for file in sorted(view.record.files, key=lambda f: (_is_generated(f), f.path not in marks, f.path)):
        listing = FileDiff(file, unseen.get(file.path))
        listing.folded = file.path not in marks and (_is_generated(file) or len(found) >= _OPEN_FILES)
        waiting = marks.pop(file.path, {})
        for row in _rows(changes[file.path], waiting) if file.path in changes else ():
            listing.rows.append(row)
            if (room := room - 1) <= 0:
                listing.cut = True
                break
        listing.marks = [mark for group in waiting.values() for mark in group]
        found.append(listing)
    return found


def _is_generated(file: ChangedFile) -> bool:
    return file.generated or file.role == "lockfile"


def marks_elsewhere(record: Record) -> list[LineNote]:
    """Findings in files that the change does not touch, such as a caller or code that lost its test."""
    changed = {name for file in record.files for name in file.names}
    return [mark for _, mark in _marks(record) if mark.path not in changed]


def _marks(record: Record) -> Iterator[tuple[bool, LineNote]]:
    """Each mark, after whether its line is one of the old file."""
    for fact in record.facts:
        yield fact.kind.endswith("_removed"), LineNote(fact.kind, fact.detail, fact.path, fact.line)
    for found in record.referee.findings:
        text = ": ".join(filter(None, (found.name, wording.finding_detail(found))))
        yield False, LineNote(found.kind, text, found.path, found.line, found)
    for shown in record.tests.findings:
        yield False, LineNote(shown.kind, shown.detail, shown.path, shown.line)
    for seen in record.review.findings:
        evidence = seen if seen.status == "confirmed" else None
        title = wording.review_title(seen)
        yield seen.side == "LEFT", LineNote(title, seen.problem, seen.path, seen.line, evidence)


def _deletion_near(file: FileChange, line: int) -> LineKey | None:
    """The last of the deleted lines beside an unchanged `line`.

    The referee counts lines in the new file, so for deleted code it names a neighbour that is still there.
    """
    if any(number == line for number, _ in file.added()):
        return None
    rows = [row for hunk in file.hunks for row in hunk.numbered()]
    deleted = [(abs(new - line), -old) for sign, old, new, _ in rows if sign == "-"]
    distance, negated = min(deleted, default=(_NEAR + 1, 0))
    return (True, -negated) if distance <= _NEAR else None


def _rows(file: FileChange, waiting: dict[LineKey, list[LineNote]]) -> Iterator[DiffRow]:
    """Takes each mark that it places out of `waiting`."""
    for hunk in file.hunks:
        yield DiffRow("hunk", None, None, printable(hunk.section))
        for sign, old_line, new_line, text in hunk.numbered():
            old, new = None if sign == "+" else old_line, None if sign == "-" else new_line
            places = [place for place in ((True, old), (False, new)) if place[1]]
            here = tuple(mark for place in places for mark in waiting.pop(place, ()))
            shown = printable(clip(text.removesuffix("\r"), _MAX_COLUMNS).expandtabs(4))
            yield DiffRow(_KINDS[sign], old, new, shown, here)
