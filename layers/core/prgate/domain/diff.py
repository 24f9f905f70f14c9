"""Hunks from a patch that git or GitHub wrote, or from two versions of a file."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from prgate.domain.change import Hunk

CONTEXT = 3
_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)", re.DOTALL)
_SMALL_GAP = 40_000  # pairs of lines; difflib is quadratic at best, so it gets only small gaps


def decode(data: bytes) -> str:
    """Decodes UTF-8. Invalid bytes become escapes, so that a change to one of them stays visible."""
    return data.decode("utf-8", "backslashreplace")


def is_binary(data: bytes) -> bool:
    """git's own test for a binary file. `.gitattributes` is ignored, since a pull request can edit it."""
    return b"\0" in data[:8000]


def parse_hunks(patch: str) -> tuple[Hunk, ...]:
    """One file's patch from its first `@@`. Raises `ValueError` unless every hunk is whole."""
    hunks: list[Hunk] = []
    rows = iter(patch.removesuffix("\n").split("\n") if patch else ())
    for row in rows:
        if row.startswith("\\") and hunks:  # "\ No newline at end of file"
            continue
        if not (header := _HEADER.fullmatch(row)):
            raise ValueError("a line of the patch is outside any hunk")
        old, new = int(header[2] or 1), int(header[4] or 1)
        # For an empty side, git gives the line before the hunk. `Hunk` always holds the line after it.
        old_start, new_start = int(header[1]) + (old == 0), int(header[3]) + (new == 0)
        lines = []
        while old or new:
            line = next(rows, "?") or " "
            if line[0] == "\\":
                continue
            old -= line[0] != "+"
            new -= line[0] != "-"
            if line[0] not in " +-" or old < 0 or new < 0:
                raise ValueError("a hunk of the patch does not have the lines that its header counts")
            lines.append(line)
        hunks.append(Hunk(old_start, new_start, tuple(lines), header[5]))
    return tuple(hunks)


def diff_hunks(old: bytes, new: bytes) -> tuple[Hunk, ...]:
    """A patience diff, used when git is not available. It is always correct, but not always the shortest."""
    a, b = _lines(old), _lines(new)
    script: list[str] = []
    i = j = 0
    for x, y in [*_pairs(a, b), (len(a), len(b))]:
        script += ("-" + line for line in a[i:x])
        script += ("+" + line for line in b[j:y])
        script += (" " + line for line in a[x : x + 1])
        i, j = x + 1, y + 1
    return tuple(_group([line.removesuffix("\n") for line in script]))


def _lines(data: bytes) -> list[str]:
    # Each keeps its line end, so that a last line without one differs from the same line with one.
    return re.findall(r"[^\n]*\n|[^\n]+", decode(data))


def _pairs(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The indexes of the lines that are kept, in order."""
    pairs = []
    gaps = [(0, len(a), 0, len(b), 0)]
    while gaps:
        i, x, j, y, depth = gaps.pop()
        while i < x and j < y and a[i] == b[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        while i < x and j < y and a[x - 1] == b[y - 1]:
            x, y = x - 1, y - 1
            pairs.append((x, y))
        if i == x or j == y:
            continue
        if depth < 8 and (anchors := _anchors(a[i:x], b[j:y])):
            for p, q in [(i + p, j + q) for p, q in anchors]:
                gaps.append((i, p, j, q, depth + 1))
                pairs.append((p, q))
                i, j = p + 1, q + 1
            gaps.append((i, x, j, y, depth + 1))
        elif (x - i) * (y - j) <= _SMALL_GAP:
            for p, q, size in SequenceMatcher(None, a[i:x], b[j:y], autojunk=False).get_matching_blocks():
                pairs += ((i + p + k, j + q + k) for k in range(size))
    return sorted(pairs)


def _anchors(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The longest run, in the same order on both sides, of lines that each side has once."""
    in_a, in_b = Counter(a), Counter(b)
    where = {line: q for q, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    tops: list[int] = []
    back: dict[int, tuple[int, int]] = {}
    for p, line in enumerate(a):
        if (q := where.get(line, -1)) >= 0:
            pile = bisect_left(tops, q)
            back[q] = (p, tops[pile - 1] if pile else -1)
            tops[pile : pile + 1] = [q]
    run = []
    q = tops[-1] if tops else -1
    while q >= 0:
        run.append((back[q][0], q))
        q = back[q][1]
    return run[::-1]


def _group(script: list[str]) -> Iterator[Hunk]:
    spans: list[list[int]] = []
    for at, line in enumerate(script):
        if line[0] == " ":
            continue
        if not spans or at - CONTEXT > spans[-1][1]:
            spans.append([max(at - CONTEXT, 0), 0])
        spans[-1][1] = at + CONTEXT + 1
    old = new = 1
    done = 0
    for start, end in spans:
        signs = Counter(line[0] for line in script[done:start])
        old, new, done = old + signs[" "] + signs["-"], new + signs[" "] + signs["+"], start
        yield Hunk(old, new, tuple(script[start:end]))
