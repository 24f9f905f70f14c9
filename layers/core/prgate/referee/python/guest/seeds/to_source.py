"""Writes a live value as an expression that builds it again."""

import collections
import datetime
import decimal
import enum
import fractions
import io
import re
import uuid
from collections.abc import Callable
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from ..execute.type_hints import PEEKABLE
from ..generate.literals import number_source

MAX_ITEMS = 40
MAX_TEXT = 1000
WRAPPED = (collections.OrderedDict, collections.Counter, collections.deque, frozenset)


class NoSourceError(Exception):
    pass


def refuse(value: object) -> str:
    raise NoSourceError


def to_source(value: Any, other: Callable[[Any], str] = refuse, depth: int = 0) -> str:
    """`other` is asked for whatever is not plain data."""
    kind = type(value)
    if kind in (int, float):
        return number_source(value) if kind is float or value.bit_length() < 3000 else refuse(value)
    if (
        value is None
        or value is ...
        or kind in (bool, complex, range, slice, decimal.Decimal, fractions.Fraction)
    ):
        return repr(value)
    if kind in (str, bytes, bytearray):
        text = repr(value)  # a path into the sandbox would mean nothing where the witness is pasted
        return text if len(value) <= MAX_TEXT and "/job/" not in text else refuse(value)
    if depth > 6:
        raise NoSourceError

    def inner(item: object) -> str:
        return to_source(item, other, depth + 1)

    if kind in (list, tuple, set, dict, *WRAPPED) and len(value) > MAX_ITEMS:
        raise NoSourceError
    if kind is dict:
        return "{" + ", ".join(f"{inner(key)}: {inner(item)}" for key, item in value.items()) + "}"
    if kind is list:
        return "[" + ", ".join(map(inner, value)) + "]"
    if kind is tuple:
        return "(" + ", ".join(map(inner, value)) + (",)" if len(value) == 1 else ")")
    if kind is set:
        return "{" + ", ".join(sorted(map(inner, value))) + "}" if value else "set()"
    if kind in WRAPPED:
        plain: Any = dict if isinstance(value, dict) else set if kind is frozenset else list
        return f"{kind.__name__}({inner(plain(value))})"
    if kind in PEEKABLE:
        return f"iter({inner(value.__reduce__()[1][0])})"
    if kind is SimpleNamespace:
        return (
            "SimpleNamespace("
            + ", ".join(f"{name}={inner(item)}" for name, item in vars(value).items())
            + ")"
        )
    if kind in (io.StringIO, io.BytesIO):
        return f"{kind.__name__}({inner(value.getvalue())})"
    if kind is re.Pattern:
        return f"re.compile({value.pattern!r}, {value.flags})"
    if kind is uuid.UUID or isinstance(value, PurePath):
        return f"{'UUID' if kind is uuid.UUID else 'Path'}({str(value)!r})"
    if isinstance(value, enum.Enum):
        return f"{other(kind)}.{value.name}"
    return _moment(value) or other(value)


def _moment(value: object) -> str | None:
    """Subclasses too: tests that freeze time are full of them."""
    if isinstance(value, datetime.timedelta):
        return datetime.timedelta.__repr__(value).rpartition(".")[2]
    if isinstance(value, datetime.timezone):
        return f"timezone({_moment(value.utcoffset(None))})" if value.utcoffset(None) else "timezone.utc"
    parts = [value.year, value.month, value.day] if isinstance(value, datetime.date) else []
    if not isinstance(value, datetime.datetime | datetime.time):
        return f"date{tuple(parts)}" if parts else None
    name = "datetime" if parts else "time"
    parts += [value.hour, value.minute, value.second, value.microsecond]
    while len(parts) > 3 and not parts[-1]:
        parts.pop()
    offset = value.utcoffset()
    zone = "" if offset is None else f", tzinfo={_moment(datetime.timezone(offset))}"
    return f"{name}({', '.join(map(str, parts))}{zone})"
