"""Judgments that are running or finished. Each runs once, and any number of requests can follow it."""

import secrets
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Condition, Thread
from typing import Any, Generic, TypeVar

from prgate.domain.errors import PrgateError, log_unexpected

T = TypeVar("T")
Emit = Callable[[str, Any], None]

FAILED = "prgate failed. The terminal that runs it has the details."
KEPT = 50  # finished judgments, for open tabs and their history
_HEARTBEAT_SECONDS = 1


@dataclass(slots=True)
class PageRun(Generic[T]):
    request: Hashable
    key: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    started: float = field(default_factory=time.monotonic)
    events: list[tuple[str, Any]] = field(default_factory=list)
    result: T | None = None
    error: PrgateError | None = None
    done: bool = False


class Runs(Generic[T]):
    def __init__(self) -> None:
        self._runs: dict[str, PageRun[T]] = {}
        self._changed = Condition()
        self._stopped = False

    def start(self, request: Hashable, work: Callable[[str, Emit], T]) -> PageRun[T]:
        """Runs `work` with a new key, in a thread. The same request, while it runs, gets the same run."""
        with self._changed:
            for run in self._runs.values():
                if run.request == request and not run.done:
                    return run
            for old in [run for run in self._runs.values() if run.done][:-KEPT]:
                del self._runs[old.key]
            run = PageRun(request)
            self._runs[run.key] = run
        Thread(target=self._run, args=(run, work), daemon=True).start()
        return run

    def find(self, key: str) -> PageRun[T] | None:
        return self._runs.get(key)

    def follow(self, run: PageRun[T], emit: Emit) -> T:
        """Emits the run's events from the first, then returns its result or raises its error.

        A `running` event fills each silent second, so that the page can tell slow work from a dead server.
        """
        sent = 0
        while True:
            with self._changed:
                if len(run.events) == sent and not (run.done or self._stopped):
                    self._changed.wait(_HEARTBEAT_SECONDS)
                events, done = run.events[sent:], run.done
            if self._stopped:
                raise PrgateError("prgate ui was stopped. Start it again, then try again.", transient=True)
            sent += len(events)
            for kind, value in events:
                emit(kind, value)
            if done:
                if run.result is None:
                    raise run.error or PrgateError(FAILED)
                return run.result
            if not events:
                emit("running", round(time.monotonic() - run.started))

    def announce(self, notice: str) -> None:
        """Tells every running judgment, since they all wait for the one sandbox."""
        with self._changed:
            for run in self._runs.values():
                if not run.done:
                    run.events.append(("progress", notice))
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _run(self, run: PageRun[T], work: Callable[[str, Emit], T]) -> None:
        def emit(kind: str, value: Any) -> None:
            with self._changed:
                run.events.append((kind, value))
                self._changed.notify_all()

        try:
            run.result = work(run.key, emit)
        except PrgateError as error:
            run.error = error
        except Exception as error:
            log_unexpected(error, "the page")
        finally:
            with self._changed:
                run.done = True
                if run.result is None:  # so that mistyped requests do not push judgments out
                    del self._runs[run.key]
                self._changed.notify_all()
