"""Picks the parser for a lockfile. A new format also needs its path in `languages.manifests`."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from prgate.facts.lockfiles import javascript, other_ecosystems, python
from prgate.facts.lockfiles.packages import Package
from prgate.languages import package_format

# A parser raises `ValueError` on text that it does not understand.
PARSERS: dict[str, Callable[[str], Iterable[Package]]] = {
    "npm": javascript.npm,
    "yarn": javascript.yarn,
    "pnpm": javascript.pnpm,
    "bun": javascript.bun,
    "pylock": python.pylock,
    "pdm": python.pdm,
    "poetry": python.poetry,
    "uv": python.uv,
    "pipfile_lock": python.pipfile_lock,
    "pipfile": python.pipfile,
    "requirements": python.requirements,
    "cargo": other_ecosystems.cargo,
    "bundler": other_ecosystems.bundler,
    "go_sum": other_ecosystems.go_sum,
    "nuget": other_ecosystems.nuget,
    "gradle": other_ecosystems.gradle,
    "swift": other_ecosystems.swift,
    "pub": other_ecosystems.pub,
    "composer": other_ecosystems.composer,
}


@lru_cache(maxsize=8)  # the summary, the facts and a proof read the same files, and so does the next commit
def parse(path: str, text: str | None) -> list[Package] | None:
    """None for a file that is no lockfile, could not be read or is not understood."""
    lock_format = package_format(path)
    if lock_format is None or text is None:
        return None
    try:
        return list(PARSERS[lock_format](text)) if text.strip() else []
    except (ValueError, RecursionError):
        return None
