"""Turns the page's settings into a config file, which is then loaded like any other."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.record import Record
from prgate.pipeline import parse_config
from prgate.policy import is_calibrated, pick_profile

_BANDS = ("approve_at", "deny_at")


def tuned(record: Record, fields: Mapping[str, str]) -> tuple[Config, str]:
    """The record's config with the changed fields, and its text."""
    table = record.config.model_dump(mode="json", exclude_defaults=True)
    if "profile" in fields:
        table.pop("profile", None)
        table |= {"profile": fields["profile"]} if fields["profile"] else {}
    config = parse_config(tomlkit.dumps(table).encode())
    for name, value in fields.items():
        question, _, key = name.partition(".")
        if key in ("hold_at", "deny_at"):
            _table(table, "questions", question)[key] = _number(name, value) if value else False
        elif name in _BANDS and value:
            # Write it to the table that takes precedence, so that it has an effect.
            profile = pick_profile(record.files, config)
            home = ("profiles", profile) if profile in config.profiles else ()
            _table(table, *(("calibration",) if is_calibrated(record, config) else home))[name] = _number(
                name, value
            )
    text = tomlkit.dumps(table)
    return parse_config(text.encode(), "that config"), text


def _table(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.setdefault(key, {})
    return table


def _number(name: str, value: str) -> float:
    try:
        return float(value)
    except ValueError as error:
        raise InputError(f"{name} must be a number") from error
