"""Runs a stage so that, whatever happens in it, the evidence says how it ended."""

import time
from collections.abc import Callable
from typing import TypeVar

from prgate.domain.errors import PrgateError, log_unexpected
from prgate.domain.evidence import Stage, StageName

T = TypeVar("T")
OnStage = Callable[[StageName, Stage, int], None]  # called from any thread, with the milliseconds taken


class Stages:
    """Records how each stage ended. With `fail_fast`, a stage's error is raised instead."""

    def __init__(
        self, on_stage: OnStage | None = None, unread: PrgateError | None = None, *, fail_fast: bool = False
    ) -> None:
        self._fail_fast = fail_fast
        self.ended: dict[StageName, Stage] = {"read": Stage.failed(unread) if unread else Stage(status="ok")}
        self.timings_ms: dict[str, int] = {}
        self._on_stage = on_stage

    def run(self, name: StageName, work: Callable[[], T]) -> T | None:
        started = time.monotonic()
        result, stage = None, Stage(status="ok")
        try:
            result = work()
        except Exception as error:
            if self._fail_fast:
                raise
            stage = Stage.failed(error)
            if not isinstance(error, PrgateError):
                log_unexpected(error, name)
        self.timings_ms[name] = round((time.monotonic() - started) * 1000)
        self._end(name, stage)
        return result

    def skip(self, name: StageName, cause: str, rule: str | None = None) -> None:
        self._end(name, Stage(status="off", cause=cause, rule=rule))

    def _end(self, name: StageName, stage: Stage) -> None:
        self.ended[name] = stage
        if self._on_stage:
            self._on_stage(name, stage, self.timings_ms.get(name, 0))
