"""Runs one function over many items on a few threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def thread_map(
    work: Callable[[T], R], items: Iterable[T], threads: int, aborted: Event | None = None
) -> Iterator[R]:
    """Yields the results in order. On an error or Ctrl-C, running items finish and the rest are dropped.

    `aborted` is set before the running items are waited for, so that one that sleeps can stop early.
    """
    items = list(items)
    if len(items) <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        try:
            yield from pool.map(work, items)
        except BaseException:
            if aborted:
                aborted.set()
            pool.shutdown(cancel_futures=True)
            raise
