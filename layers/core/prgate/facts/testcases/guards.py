"""Finds the parts of a test in which an assertion cannot fail, or runs only under a condition."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

_RAISES_AGAIN = re.compile(r"\b(?:raise|throw|fail|assert|expect|reject|done)")
_CATCH = re.compile(r"\s*+catch\b(?:\s*+\(([^()]{0,200})\))?\s*+(?=\{)")
_CATCHES_FAILURES = re.compile(
    r"except(?::|.*\b(?:AssertionError|(?:Base)?Exception)\b)|rescue (?:Exception|Minitest|RSpec)"
)
_NEVER_RUNS = re.compile(
    r"if \(?(?:[Ff]alse|0)\)?(?::| ?\{|$| &&| and )"
    r"|with .*suppress\(.*\b(?:AssertionError|(?:Base)?Exception)\b"
)
_GUARD = re.compile(r"\b(?:try|begin|suppress|return|if)\b")
_MAX_HANDLER = 2000  # characters of a `catch` that are read


class Ranges:
    """Ranges of offsets, which may be nested."""

    def __init__(self, ranges: Iterable[tuple[int, int]] = ()) -> None:
        self._edges: list[int] = []
        for start, end in sorted(ranges):
            if not self._edges or start >= self._edges[-1]:
                self._edges += (start, end)

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1


def guarded_ranges(code: str) -> tuple[Ranges, Ranges]:
    """What never runs or has its failures swallowed, and what is in an `if` with no `else`."""
    if not _GUARD.search(code):
        return Ranges(), Ranges()
    dead, conditional = list(_dead_in_braces(code)), []
    lines = [(len(at[1]), at[2].rstrip(), at.start()) for at in re.finditer(r"\n([ \t]*+)(\S.*)", code)]
    lines.append((-1, "", len(code)))
    ends = _block_ends([depth for depth, _, _ in lines])
    for index, (depth, text, start) in enumerate(lines[:-1]):
        following_depth, following, end = lines[ends[index]]
        if text in ("return", "return;", "return None") and depth <= lines[0][0]:
            dead.append((start, len(code)))
        elif _NEVER_RUNS.match(text):
            dead.append((start, end))
        elif text in ("try:", "begin") and _CATCHES_FAILURES.match(following):
            handled = min(lines[ends[ends[index]]][2], end + _MAX_HANDLER)
            dead += [] if _RAISES_AGAIN.search(code, end, handled) else [(start, end)]
        elif text.startswith(("if ", "if(")):
            has_else = following_depth == depth and following.lstrip("} ").startswith(
                ("else", "elif", "elsif")
            )
            conditional += [] if has_else or _narrows(lines[index - 1][1], text) else [(start, end)]
    return Ranges(dead), Ranges(conditional)


def _narrows(previous: str, line: str) -> bool:
    """Whether an `if` only repeats the assertion before it, so that a type checker knows its result."""
    name = re.match(r"if ?[(!]*+([\w.]{1,200}+)", line)
    return name is not None and previous.startswith((f"expect({name[1]})", f"assert {name[1]}"))


def _block_ends(depths: list[int]) -> list[int]:
    """For each line, the index of the next one that is not indented more."""
    ends = [len(depths) - 1] * len(depths)
    open_lines: list[int] = []
    for index, depth in enumerate(depths):
        while open_lines and depths[open_lines[-1]] >= depth:
            ends[open_lines.pop()] = index
        open_lines.append(index)
    return ends


def _dead_in_braces(code: str) -> Iterator[tuple[int, int]]:
    """Each `try { }` whose `catch` swallows a failed assertion."""
    closes, opened = {}, []
    for brace in re.finditer(r"[{}]", code) if "catch" in code else ():
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            closes[opened.pop()] = brace.end()
    for block in re.finditer(r"\btry\s*+(?=\{)", code) if closes else ():
        catch = _CATCH.match(code, closes.get(block.end(), len(code)))
        # Where a catch names a type, as in Java, it must be one that a failed assertion has.
        if catch and re.search(r"^\w*(?:: (?:any|unknown))?$|Throwable|Assert|\bError", catch[1] or ""):
            end = min(closes.get(catch.end(), len(code)), catch.end() + _MAX_HANDLER)
            if not _RAISES_AGAIN.search(code, catch.end(), end):
                yield block.start(), catch.start()
