"""The lockfile formats by file name. A new one is a parser and a line here."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from prgate.facts.lockfiles import javascript, others, python
from prgate.facts.lockfiles.packages import Package


class Format(NamedTuple):
    """`parse` raises `ValueError` on what it does not understand. People write what is not `generated`."""

    path: str
    parse: Callable[[str], Iterable[Package]]
    generated: bool = True


FORMATS = (
    Format(r"package-lock\.json|npm-shrinkwrap\.json", javascript.npm),
    Format(r"yarn\.lock", javascript.yarn),
    Format(r"pnpm-lock\.yaml", javascript.pnpm),
    Format(r"poetry\.lock", python.poetry),
    Format(r"uv\.lock", python.uv),
    Format(r"Pipfile\.lock", python.pipfile_lock),
    Format(r"Pipfile", python.pipfile, generated=False),
    Format(
        r"(?=[^/]*(?:requirements|constraints))[^/]*\.(?:txt|in)|requirements/(?:[^/]+/)?[^/]+\.(?:txt|in)",
        python.requirements,
        generated=False,
    ),
    Format(r"Cargo\.lock", others.cargo),
    Format(r"Gemfile(?:[._-][\w.-]{1,40})?\.lock|gems\.locked|[^/]+\.gemfile\.lock", others.bundler),
    Format(r"go\.sum|go\.work\.sum", others.go_sum),
    Format(r"pubspec\.lock", others.pub),
    Format(r"composer\.lock", others.composer),
)
_ANY = re.compile("(?:^|/)(?:" + "|".join(f"({one.path})" for one in FORMATS) + r")\Z")


def format_of(path: str) -> Format | None:
    found = _ANY.search(path)
    return FORMATS[found.lastindex - 1] if found and found.lastindex else None


def parse(path: str, text: str | None) -> list[Package] | None:
    """None for a file that is no lockfile, could not be read or is not understood."""
    lock_format = format_of(path)
    if lock_format is None or text is None:
        return None
    try:
        return list(lock_format.parse(text)) if text.strip() else []
    except (ValueError, RecursionError):
        return None
