"""Runs a long job on a few threads or processes, and says how far it is."""

import gc
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import TypeVar

from prgate.domain.errors import PrgateError
from prgate.domain.threads import thread_map

T = TypeVar("T")
R = TypeVar("R")
_QUIET_SECONDS = 3
_BATCH = 25
_WORTH_A_PROCESS = 150  # items: starting one takes about a second


@dataclass(frozen=True, slots=True)
class Workers:
    say: Callable[[str], None]
    jobs: int = 4
    abandoned: Event = field(default_factory=Event)  # set on an error or Ctrl-C, to wake whatever waits

    def each(self, doing: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Results in order. After a failure, what has begun is finished and the rest is dropped."""
        return list(self._counted(doing, thread_map(work, items, self.jobs, self.abandoned), len(items)))

    def in_batches(
        self, doing: str, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]
    ) -> Iterator[list[tuple[T, R]]]:
        """For work that keeps Python busy: it runs in processes, so it and its results must pickle.

        `work` gets a batch of consecutive items. The batches come back in order, with their results.
        """
        batches = [items[at : at + _BATCH] for at in range(0, len(items), _BATCH)]
        processes = min(self.jobs, os.cpu_count() or 1, len(items) // _WORTH_A_PROCESS)
        results = _process_map(work, batches, processes) if processes > 1 else map(work, batches)
        for batch, found in zip(batches, self._counted(doing, results, len(items), _BATCH), strict=True):
            yield list(zip(batch, found, strict=True))

    def _counted(self, doing: str, results: Iterable[R], total: int, step: int = 1) -> Iterator[R]:
        said, done = time.monotonic(), 0
        for result in results:
            done = min(done + step, total)
            if time.monotonic() - said > _QUIET_SECONDS or done == total:
                self.say(f"{doing}: {done:,} of {total:,}")
                said = time.monotonic()
            yield result


def _process_map(work: Callable[[T], R], items: Sequence[T], processes: int) -> Iterator[R]:
    # Spawned and not forked, since this process has threads.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from pool.map(work, items)
    except BrokenProcessPool as error:
        raise PrgateError("a worker process died, perhaps for lack of memory: try --jobs 1") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when the parent does, even if that was killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # parsing makes millions of objects, and few cycles
    Thread(target=end_with_parent, daemon=True).start()


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """Up to `most` of them, evenly spaced from the first."""
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]
