"""The two runners that run a job on this machine. Each hands every language its part of the job."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from prgate.domain.errors import RefereeError
from prgate.domain.runner import JOB_FORMAT, Job
from prgate.referee.protocol import JobReply, split_job
from prgate.referee.runtimes.build import Sandbox, prepare
from prgate.referee.runtimes.build_cache import BuildCache


class Engine(Protocol):
    """A language's `engine.py`. It may import no library but wasmtime, as the referee function has none."""

    def run(self, job: Job, cache: BuildCache | None) -> JobReply:
        """`cache` holds the sandbox's built parts. It is None under `--native`."""


class WasmRunner:
    """Runs jobs in WebAssembly. `prebuilt` is a folder made by `python -m prgate.referee.sandbox`."""

    isolated = True

    def __init__(
        self, cache_dir: Path, progress: Callable[[str], None] | None = None, prebuilt: Path | None = None
    ) -> None:
        self.cache_dir = cache_dir
        self._cache = BuildCache(cache_dir / "sandbox", progress or (lambda _: None), prebuilt)

    def prepare(self) -> Sandbox:
        """Builds whatever part of Python's sandbox is missing."""
        return prepare(self._cache)

    def run(self, job: Job) -> object:
        return _run(job, self._cache)


class NativeRunner:
    """Runs jobs in the user's own interpreter, with its packages. This is no sandbox."""

    isolated = False

    def run(self, job: Job) -> object:
        return _run(job, None)


def _run(job: Job, cache: BuildCache | None) -> object:
    """The languages share the job's time equally, and what one leaves over goes to the next."""
    if job.request.get("format") != JOB_FORMAT:
        raise RefereeError("The job was written for another version of the referee")
    jobs, left = split_job(job), job.seconds
    rows: dict[str, list[object]] = {}
    for done, (language, part) in enumerate(jobs.items()):
        engine = cast("Engine", import_module(f"prgate.referee.{language}.engine"))
        share, started = left / (len(jobs) - done), time.monotonic()
        try:
            reply = engine.run(replace(part, seconds=share), cache)
        except OSError as error:
            raise RefereeError(f"The referee could not use its temporary folder: {error}") from error
        left -= min(time.monotonic() - started, share)  # building the sandbox is not charged to the next
        for key, value in reply.items():
            rows.setdefault(key, []).extend(cast("list[object]", value))
    return {"format": JOB_FORMAT, **rows}
