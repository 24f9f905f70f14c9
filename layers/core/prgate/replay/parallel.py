"""Runs a long job on a few threads, and says how far it is."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

from prgate.domain.threads import thread_map

T = TypeVar("T")
R = TypeVar("R")
_QUIET_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Workers:
    say: Callable[[str], None]
    jobs: int = 4
    abandoned: Event = field(default_factory=Event)  # set on an error or Ctrl-C, to wake whatever waits

    def each(self, doing: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Results in order. After a failure, what has begun is finished and the rest is dropped."""
        results: list[R] = []
        said = time.monotonic()
        for result in thread_map(work, items, self.jobs, self.abandoned):
            results.append(result)
            if time.monotonic() - said > _QUIET_SECONDS or len(results) == len(items):
                self.say(f"{doing}: {len(results):,} of {len(items):,}")
                said = time.monotonic()
        return results


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """Up to `most` of them, evenly spaced from the first."""
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]
