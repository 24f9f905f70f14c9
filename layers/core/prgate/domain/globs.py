"""Path patterns, which follow gitignore."""

from functools import lru_cache

from pathspec import GitIgnoreSpec


@lru_cache(maxsize=256)
def compile_globs(globs: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(globs)


def matches(globs: tuple[str, ...], path: str) -> bool:
    # pathspec's wildcards do not match a line break, so a name that contains one could evade a pattern.
    return bool(globs) and compile_globs(globs).match_file(path.replace("\n", "?"))
