"""What is wrong with a config, and on which line."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

Key = tuple[str, ...]


class Problem(NamedTuple):
    key: Key
    message: str  # reads on from the key


def nearest(word: str, valid: Iterable[str]) -> str:
    close = get_close_matches(word[:100].lower(), list(valid), n=1, cutoff=0)
    return f"; the nearest valid one is {close[0]}" if close else ""


def line_of(text: str, key: Key) -> int:
    """Where a key is set, or else its table. tomllib keeps no positions, so this bisects the file."""
    lines = text.split("\n")
    whole = tomllib.loads(text)
    while key and not _has(whole, key):
        key = key[:-1]
    low, high = 0, len(lines)  # the first `low` lines lack the key, and the first `high` have it
    tries = 200
    while high - low > 1 and tries > 0:
        middle = (low + high) // 2
        # A cut inside an array or a string does not parse, so take the nearest one that does.
        for cut in sorted(range(low + 1, high), key=lambda cut: abs(cut - middle))[:tries]:
            tries -= 1
            try:
                found = _has(tomllib.loads("\n".join(lines[:cut]) + "\n"), key)
            except tomllib.TOMLDecodeError:
                continue
            low, high = (low, cut) if found else (cut, high)
            break
        else:
            break
    return low + 1


def _has(table: Any, key: Key) -> bool:
    for part in key:
        if not isinstance(table, dict) or part not in table:
            return False
        table = table[part]
    return True
