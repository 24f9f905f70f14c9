"""Path patterns, which follow gitignore."""

from functools import lru_cache
from itertools import groupby
from unicodedata import normalize

from pathspec import GitIgnoreSpec

# Stands between two lists that add up, so that a `!` pattern in one cannot undo a pattern in the other.
SEPARATOR = "# or"


@lru_cache(maxsize=256)
def compile_globs(globs: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(map(_composed, globs))


def matches(globs: tuple[str, ...], path: str) -> bool:
    if SEPARATOR in globs:
        lists = (tuple(part) for _, part in groupby(globs, SEPARATOR.__eq__))
        return any(matches(each, path) for each in lists if SEPARATOR not in each)
    # pathspec's wildcards do not match a line break, so a name that contains one could evade a pattern.
    return bool(globs) and compile_globs(globs).match_file(_composed(path).replace("\n", "?"))


def _composed(text: str) -> str:
    """macOS can write é as two characters, in a file's name or in a pattern that was copied from one."""
    return normalize("NFC", text)
