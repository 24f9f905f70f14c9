"""Fetches an application's packages only when a function has stopped for want of one.

An application imports dozens of packages, and most of its changed functions cannot run with any of them.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from prgate.referee.language import Preparation
from prgate.referee.python.dependencies.resolver import Dependencies
from prgate.referee.python.guest.protocol import NEEDS_MODULE, PlanRequest
from prgate.referee.replies import FunctionReply

MAX_ROUNDS = 3
_NEEDED = re.compile(rf"{NEEDS_MODULE}(\w+)", re.ASCII)


@dataclass(frozen=True, slots=True)
class OnDemand:
    request: PlanRequest
    files: Mapping[str, bytes]
    fetch: Callable[[Collection[str], float], Dependencies]  # takes top-level modules, and seconds
    asked: tuple[str, ...] = ()
    rounds: int = 0

    def __call__(self, rows: Sequence[FunctionReply], seconds: float) -> Preparation | None:
        """A job for the functions that the newly fetched packages may help. None if none was asked for."""
        needs = {
            (row.path, row.name): needed[1]
            for row in rows
            if row.path.endswith(".py") and (needed := _NEEDED.match(row.reason or ""))
            if needed[1] not in self.asked
        }
        if not needs or self.rounds == MAX_ROUNDS:
            return None
        asked = (*self.asked, *sorted(set(needs.values())))
        found = self.fetch(asked, seconds)
        held = {path.partition("/")[0].removesuffix(".py") for path in found.files}
        only = [list(place) for place, module in needs.items() if module in held]
        return Preparation(
            self.request | {"only": only} if only else None,
            {**self.files, **{f"deps/{path}": content for path, content in found.files.items()}},
            missing=found.missing,
            follow_up=replace(self, asked=asked, rounds=self.rounds + 1),
        )
