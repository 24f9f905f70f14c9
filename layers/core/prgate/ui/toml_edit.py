"""Sets one value in a TOML text, and changes no other byte of it.

tomlkit would reorder scattered tables, and put a new key between a comment and the table that it describes.
So this module tries a few small edits, and keeps the first one that parses to exactly the wanted data.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from prgate.domain.errors import InputError

KeyPath = tuple[str, ...]
Scalar = str | float | bool | None  # None removes the key

_SCALAR = r"""(?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"\n]*"|'[^'\n]*'|[\w.+-]+)"""
_HEADER = re.compile(r"^[ \t]*\[.*\n", re.MULTILINE)


def with_value(text: str, path: KeyPath, value: Scalar) -> str:
    wanted = tomllib.loads(text)
    _put(wanted, path, value)
    for edited in _edits(text, path, value):
        # Compared as JSON, since 0 == False in Python.
        if (found := _parsed(edited)) is not None and _canonical(found) == _canonical(wanted):
            return edited
    raise InputError(f"{'.'.join(path)} cannot be set in this file without rewriting it")


def _put(table: dict[str, Any], path: KeyPath, value: Scalar) -> None:
    """The same edit, on parsed data."""
    for key in path[:-1]:
        table = table.setdefault(key, {})
    if value is None:
        table.pop(path[-1], None)
    else:
        table[path[-1]] = value


def _edits(text: str, path: KeyPath, value: Scalar) -> Iterator[str]:
    """The edits to try, the neatest first."""
    yield text
    literal = json.dumps(value)
    for found in re.finditer(rf"""(["']?{re.escape(path[-1])}["']?[ \t]*=[ \t]*){_SCALAR}""", text):
        before, after = text[: found.start()], text[found.end() :]
        if value is None:
            yield before + re.sub(r"\A[ \t]*(?:\r?\n)?", "", after)
        else:
            yield before + found[1] + literal + after

    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline if text and not text.endswith("\n") else ""
    for depth in reversed(range(len(path))):
        line = f"{'.'.join(path[depth:])} = {literal}{newline}"
        for at in _table_starts(text, path[:depth]) if depth else _top_level_ends(text):
            yield text[:at] + line + text[at:]
        if depth == len(path) - 1 > 0:
            yield f"{text}{newline * bool(text)}[{'.'.join(path[:depth])}]{newline}{line}"
        for brace in re.finditer(r"=[ \t]*\{", text):
            before, after = text[: brace.end()], text[brace.end() :]
            yield f"{before} {line.rstrip()}{'' if after.lstrip().startswith('}') else ','}{after}"


def _table_starts(text: str, path: KeyPath) -> Iterator[int]:
    """The offset of the line below a table's header."""
    empty: dict[str, Any] = {}
    for key in reversed(path):
        empty = {key: empty}
    return (header.end() for header in _HEADER.finditer(text) if _parsed(header[0]) == empty)


def _top_level_ends(text: str) -> Iterator[int]:
    """Where a top-level key can go: above the first table, and above the comment that leads into it."""
    for end in (header.start() for header in _HEADER.finditer(text)):
        lines = text[:end].split("\n")[:-1]
        while lines and re.match(r"[ \t]*#(?!:schema)", lines[-1]):  # editors read `#:schema` at the top
            lines.pop()
        while lines and not lines[-1].strip():
            lines.pop()
        yield sum(len(line) + 1 for line in lines)
    yield len(text)


def _parsed(text: str) -> dict[str, Any] | None:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    return None


def _canonical(table: dict[str, Any]) -> str:
    return json.dumps(table, sort_keys=True, default=str)
