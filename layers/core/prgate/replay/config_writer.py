"""Stores `[calibration]` or `[risk]` in a config, and changes no other byte of it."""

import codecs
import os
import shutil
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from prgate.domain.config import Calibration, Config
from prgate.domain.errors import InputError
from prgate.domain.risk import RiskFit
from prgate.pipeline import parse_config


def with_fit(content: bytes, fit: Calibration | RiskFit) -> bytes:
    """Only values are replaced in a table that is there, so its comments and its place stay too."""
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    text, name = content.removeprefix(bom).decode(), _table_of(fit)
    values = {key: _inline(value) for key, value in fit.model_dump(exclude_none=True).items()}
    if name in tomllib.loads(text):
        document: Any = tomlkit.parse(text)
        if document.as_string() != text:
            raise InputError(f"the config's tables are in an order that cannot be kept: delete its [{name}]")
        for key in set(document[name]) - values.keys():
            del document[name][key]
        for key, value in values.items():
            document[name][key] = value
        return bom + str(document.as_string()).encode()
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    return content + (gap + tomlkit.dumps({name: values}).replace("\n", newline)).encode()


def write_fit(
    path: Path,
    fit: Calibration | RiskFit,
    otherwise: bytes,
    parse: Callable[[bytes, str], Config] = parse_config,
) -> Config:
    """`otherwise` is what the file starts from if it is not there. `parse` gives the config in force."""
    old = path.read_bytes() if path.exists() else otherwise
    before = parse(old, str(path))  # a run is long, and the file may have been edited since
    new = with_fit(old, fit)
    if (after := parse(new, str(path))) != before.model_copy(update={_table_of(fit): fit}):
        raise InputError(f"[{_table_of(fit)}] cannot be stored in {path} without changing its other settings")
    replace_file(path, new)
    return after


def _table_of(fit: Calibration | RiskFit) -> str:
    return "risk" if isinstance(fit, RiskFit) else "calibration"


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def replace_file(path: Path, content: bytes) -> None:
    """In one step, through a link and with the mode that it had."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
