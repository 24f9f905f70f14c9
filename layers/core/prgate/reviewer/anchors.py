"""Finds the lines of the diff that a finding quotes. A finding that quotes none is dropped."""

import re
from dataclasses import dataclass
from typing import Literal

from prgate.domain.change import FileChange, Hunk
from prgate.reviewer.prompt import RawFinding

_MARGIN = re.compile(r"\A(?:\d+ ?)?[+-]? ?")  # a line's number and sign, which models copy too
_MAX_QUOTED_LINES = 30


@dataclass(frozen=True, slots=True)
class Anchor:
    """Lines on one side of one hunk, which is all that GitHub lets a comment point at."""

    side: Literal["LEFT", "RIGHT"]
    start_line: int
    line: int
    key_line: int  # the first changed line among those quoted, or else the first
    changed: bool


@dataclass(frozen=True, slots=True)
class _Row:
    sign: str
    number: int
    text: str


def anchor_of(claim: RawFinding, file: FileChange) -> Anchor | None:
    """Locates the quote in a hunk that the finding's line numbers overlap, or returns None.

    Within the hunk the quote decides the lines, because models often get line numbers wrong.
    """
    first, last = sorted((claim.start_line, claim.end_line))
    quoted = [text for line in claim.quote.split("\n") if (text := collapse_spaces(line)) not in ("", "...")]
    options = []
    for hunk in file.hunks if quoted else ():
        rows = _rows(hunk)
        if not any(first <= row.number <= last for row in rows):
            continue
        found = [_nearest(text, rows, first, last) for text in quoted[:_MAX_QUOTED_LINES]]
        if len(held := [row for row in found if row]) == len(found):
            options.append(_anchored(held))
    return min(options, key=lambda anchor: _distance(anchor.key_line, first, last), default=None)


def collapse_spaces(text: str) -> str:
    return " ".join(text.removeprefix("\ufeff").split())


def _rows(hunk: Hunk) -> list[_Row]:
    return [_Row(s, old if s == "-" else new, collapse_spaces(text)) for s, old, new, text in hunk.numbered()]


def _nearest(quoted: str, rows: list[_Row], first: int, last: int) -> _Row | None:
    for text in (quoted, _MARGIN.sub("", quoted)):
        # A quote of up to three characters would match almost anywhere, so it must be the whole line.
        if holders := [
            row for row in rows if (text in row.text if len(text) > 3 else text == row.text != "")
        ]:
            return min(holders, key=lambda row: (_distance(row.number, first, last), "+- ".index(row.sign)))
    return None


def _distance(number: int, first: int, last: int) -> int:
    return max(first - number, number - last, 0)


def _anchored(rows: list[_Row]) -> Anchor:
    signs = {row.sign for row in rows}
    left = "-" in signs and "+" not in signs
    numbers = [row.number for row in rows if (row.sign == "-") == left]
    changed = [row.number for row in rows if row.sign == ("-" if left else "+")]
    side: Literal["LEFT", "RIGHT"] = "LEFT" if left else "RIGHT"
    return Anchor(side, min(numbers), max(numbers), min(changed or numbers), bool(changed))
