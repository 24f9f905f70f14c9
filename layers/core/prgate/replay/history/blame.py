"""Finds the commits that wrote the lines which a fix changed. This is the SZZ method."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from prgate.domain.change import Hunk
from prgate.domain.diff import decode
from prgate.git import Clone

FIX_WORD = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:es|ed(?!-)|ing)?|bug|regression|crash(?:es|ing)?)\b|🐛|🚑", re.IGNORECASE
)
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+ (\d+)$", re.MULTILINE)
_RECOGNISABLE = 20  # characters


class Replacement(NamedTuple):
    """One unbroken run of changed lines, each by its number. Either side can be empty."""

    removed: dict[int, str]
    added: dict[int, str]
    neighbours: list[int]  # the unchanged lines just above and below, numbered as in the old file


def replacements(hunks: Iterable[Hunk]) -> Iterator[Replacement]:
    for hunk in hunks:
        rows = list(hunk.numbered())
        unchanged = {old for sign, old, _, _ in rows if sign == " "}
        for is_context, group in groupby(rows, key=lambda row: row[0] == " "):
            if not is_context:
                run = list(group)
                removed = {old: text for sign, old, _, text in run if sign == "-"}
                added = {new: text for sign, _, new, text in run if sign == "+"}
                around = (run[0][1] - 1, run[0][1] + len(removed))
                yield Replacement(removed, added, [line for line in around if line in unchanged])


def recognisable_lines(hunks: Iterable[Hunk], sign: str) -> set[str]:
    """The added (`+`) or removed (`-`) lines that are long enough to be recognised in another commit."""
    texts = (line[1:].strip() for hunk in hunks for line in hunk.lines if line[0] == sign)
    return {text for text in texts if len(text) > _RECOGNISABLE}


def blame(
    clone: Clone, revision: str, path: str, lines: Collection[int], since: int, *options: str
) -> Counter[str]:
    """How many of these lines each commit wrote last. The search ends at the Unix time `since`."""
    written: Counter[str] = Counter()
    if not lines:
        return written
    runs = (list(run) for _, run in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]))
    ranges = (f"-L{run[0][1]},{run[-1][1]}" for run in runs)
    settings = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file", f"--max-age={max(0, since)}")
    output = clone.git("blame", *settings, *options, *ranges, revision, "--", path)
    for sha, count in _BLAMED.findall(decode(output)):
        written[sha] += int(count)
    return written
