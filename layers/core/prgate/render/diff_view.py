"""The diff as rows to show, with each fact and finding at its line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from prgate.domain.change import FileChange
from prgate.domain.evidence import ChangedFile
from prgate.domain.record import Record, View
from prgate.masking import mask
from prgate.render import wording
from prgate.render.text import clip, printable

MAX_ROWS = 6000
_MAX_COLUMNS = 2000
_KINDS = {"+": "added", "-": "removed", " ": "same"}

LineKey = tuple[bool, int | None]  # whether it is in the old file, and its line


class LineNote(NamedTuple):
    title: str
    text: str
    lines: tuple[str, ...] = ()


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


def listings(view: View) -> list[FileDiff]:
    marks: dict[str, dict[LineKey, list[LineNote]]] = defaultdict(lambda: defaultdict(list))
    renamed = {file.old_path: file.path for file in view.record.files}
    for path, place, mark in _marks(view.record):
        marks[renamed.get(path, path)][place].append(mark)
    changes = {str(mask(file.path)): file for file in view.change.files}
    unseen = {part.path: part.why for part in view.record.unseen}
    room = MAX_ROWS
    found = []
    for file in sorted(view.record.files, key=lambda file: (file.path not in marks, file.path)):
        listing = FileDiff(file, unseen.get(file.path))
        waiting = marks.pop(file.path, {})
        for row in _rows(changes[file.path], waiting) if file.path in changes else ():
            listing.rows.append(row)
            if (room := room - 1) <= 0:
                listing.cut = True
                break
        listing.marks = [mark for group in waiting.values() for mark in group]
        found.append(listing)
    # The referee can find a difference in a file that the change does not touch.
    for path, groups in marks.items():
        found.append(FileDiff(ChangedFile(path=path), None, [m for group in groups.values() for m in group]))
    return found


def _marks(record: Record) -> Iterator[tuple[str, LineKey, LineNote]]:
    for fact in record.facts:
        yield fact.path, (fact.kind.endswith("_removed"), fact.line), LineNote(fact.kind, fact.detail)
    for found in record.referee.findings:
        text = ": ".join(filter(None, (found.name, wording.finding_detail(found))))
        yield (
            found.path,
            (False, found.line),
            LineNote(found.kind, text, tuple(wording.evidence_lines(found))),
        )
    for shown in record.tests.findings:
        yield shown.path, (False, shown.line), LineNote(shown.kind, shown.detail)
    for seen in record.review.findings:
        lines = tuple(wording.evidence_lines(seen)) if seen.status == "confirmed" else ()
        yield (
            seen.path,
            (seen.side == "LEFT", seen.line),
            LineNote(wording.review_title(seen), seen.problem, lines),
        )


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
