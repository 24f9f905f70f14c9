"""Work side by side that nobody waits for past a given time."""

import time
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from prgate.domain.errors import PrgateError, log_unexpected

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(
    work: Callable[[Item], Result], items: Sequence[Item], until: float, workers: int = 4
) -> list[Result | PrgateError]:
    """Each item's result or error, by `until` on `time.monotonic`. No item is started after that."""
    waiting: SimpleQueue[int] = SimpleQueue()
    done: dict[int, Result | PrgateError] = {}

    def serve() -> None:
        while time.monotonic() < until:
            try:
                place = waiting.get_nowait()
            except Empty:
                return
            try:
                done[place] = work(items[place])
            except PrgateError as error:
                done[place] = error
            except Exception as error:
                done[place] = PrgateError(log_unexpected(error, "the reviewer"))

    for place in range(len(items)):
        waiting.put(place)
    # Daemons, unlike an executor's threads, do not keep a command from ending.
    threads = [Thread(target=serve, daemon=True) for _ in items[:workers]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, until - time.monotonic()))
    late = PrgateError("the reviewer's time limit was reached")
    return [done.get(place, late) for place in range(len(items))]
