"""A record with the masked text behind it, for a reader who wants to see everything. It is never stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from prgate.domain.masked import MaskedChange
from prgate.domain.record import Record


@dataclass(frozen=True, slots=True)
class Sent:
    stage: str
    body: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class View:
    record: Record
    change: MaskedChange
    requests: tuple[Sent, ...]
