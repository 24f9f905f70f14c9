"""Finds a file's imports with patterns. That is much faster than parsing, and a false match is harmless."""

import re
from functools import lru_cache
from typing import NamedTuple

_STATEMENT = re.compile(
    rb"""(?:^|[;}])[ \t]*(import|export)\b\s*(type\b)?((?:[\w$*,\s]{0,200})(?:\{[^{}]{0,50000}\})?)\s*"""
    rb"""(?:from\s*)?["']([^"'\n]+)["']""",
    re.M,
)
_CALL = re.compile(rb"""(require|import)\s*\(\s*["'`]([^"'`\n]+)["'`]\s*\)""")
_ESM = re.compile(
    rb"""(?:^|[;}])[ \t]*(?:import(?:\s+[\w$]|\s*[{*"'])"""
    rb"""|export\s*(?:[{*]|default|const|let|var|function|class|async))""",
    re.M,
)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)


class ImportStatement(NamedTuple):
    specifier: str
    kind: str  # "import", "export", "require", or "dynamic" for import()
    names: tuple[tuple[str, str], ...] | None  # each imported name and its alias; None for the whole module
    only_types: bool = False
    only_effects: bool = False


def is_es_module(source: bytes) -> bool:
    return (b"import" in source or b"export" in source) and bool(_ESM.search(source))


@lru_cache(maxsize=4096)
def imports_of(source: bytes) -> tuple[ImportStatement, ...]:
    found = [
        ImportStatement(
            specifier.decode(errors="replace"), "require" if word == b"require" else "dynamic", None
        )
        for word, specifier in _CALL.findall(source)
    ]
    for word, only_types, clause, specifier in _STATEMENT.findall(source) if is_es_module(source) else ():
        clause = _COMMENT.sub("", clause.decode(errors="replace")).strip().removesuffix("from").strip()
        if word == b"export" and not clause.startswith(("*", "{")):
            continue
        names = _names(clause) if clause and "*" not in clause else None
        kind = "import" if clause.startswith("* as") else word.decode()
        found.append(
            ImportStatement(specifier.decode(errors="replace"), kind, names, bool(only_types), not clause)
        )
    return tuple(found)


def _names(clause: str) -> tuple[tuple[str, str], ...]:
    default, _, named = clause.partition("{")
    words = [part.split() for part in named.rstrip("} ").split(",")]
    names = [
        (parts[0], parts[-1]) for parts in words if parts and (parts[0] != "type" or len(parts) in (1, 3))
    ]
    return (*names, *[("default", "default")] * bool(default.strip(", \n")))
