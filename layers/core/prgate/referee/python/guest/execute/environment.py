"""Gives judged code a fixed clock and fixed randomness, and captures what it prints."""

import asyncio
import contextlib
import importlib.metadata
import io
import logging
import os
import random
import shutil
import sys
import tempfile
import time
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from .. import IMPORT_SECONDS, NOW, Heartbeat

MAX_OUTPUT = 1 << 16
MAX_SLEEP = 5
ENDLESS_SLEEP = 600
FIRST_RANDOM = random.Random(0).random()


class LimitReached(BaseException):
    """Ends a run that has hit one of the sandbox's limits."""


class _Output(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if len(environment.output) + len(data) > MAX_OUTPUT:
            environment.stop("it floods the output")
        environment.output += data
        return len(data)


class _Loop(asyncio.BaseEventLoop):
    """An event loop in which waiting only moves the clock."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = types.SimpleNamespace(select=self._wait)

    def _wait(self, seconds: float | None) -> None:
        environment.sleep(float("inf") if seconds is None else seconds)

    def _process_events(self, events: object) -> None: ...

    def _write_to_self(self) -> None: ...


class Environment:
    def __init__(self) -> None:
        self.output = bytearray()
        self.limit = ""  # kept apart from the exception, which judged code may swallow
        self.job = "/job/"  # the folder of the judged code and its dependencies
        self.importing = self.running = False  # a module is being loaded; a program is being run
        self.stand_in_used = ""  # by the top-level statement that is running, and why it is one
        self.beat: Heartbeat = lambda unit, seconds: True
        self._last_beat = (0, IMPORT_SECONDS)
        self.slept = 0.0
        self.max_sleep = MAX_SLEEP
        self.tick = 0.0  # how far reading the clock moves it
        self.seed = 0
        self.salt = 1  # the seed of a generator that is given none
        self.entropy: random.Random | None = None
        self.scratch = Path()
        self.stream: Any = None

    def install(self, scratch: str) -> None:
        self.scratch = Path(scratch)
        os.chdir(scratch)
        tempfile.tempdir = scratch
        if sys.platform == "wasi":
            os.devnull = f"{scratch}/.null"
        sys.argv = ["python"]
        warnings.simplefilter("ignore")
        logging.disable()
        sys.unraisablehook = lambda _: None
        vars(os).update(urandom=self.urandom)
        vars(random).update(_urandom=self.urandom)
        self._fix_unseeded_generators()
        vars(asyncio).update(new_event_loop=_Loop)
        vars(asyncio.events).update(new_event_loop=_Loop)
        vars(time).update(sleep=self.sleep, time=lambda: NOW + self._elapsed())
        vars(time).update(time_ns=lambda: NOW * 10**9 + int(self._elapsed() * 1e9))
        for clock in ("monotonic", "perf_counter", "process_time"):
            vars(time).update({clock: self._elapsed, f"{clock}_ns": lambda: int(self._elapsed() * 1e9)})
        vars(importlib.metadata).update(version=_version_of)
        self.reset()

    def watch(self, beat: Heartbeat) -> Heartbeat:
        """Returns the heartbeat that the steps must use."""
        self.beat = beat

        def noted(unit: int, seconds: int) -> bool:
            self._last_beat = unit, seconds
            return beat(unit, seconds)

        return noted

    @contextlib.contextmanager
    def compiling(self) -> Iterator[None]:
        """Compiling a file is not charged to the input or the import that happens to need it first."""
        self.beat(self._last_beat[0], IMPORT_SECONDS)
        try:
            yield
        finally:
            self.beat(*self._last_beat)

    @contextlib.contextmanager
    def unseen(self) -> Iterator[None]:
        """A deferred import must leave no trace in the call that happens to need it first."""
        printed, state = len(self.output), (random.getstate(), self.entropy, self.slept)
        try:
            yield
        finally:
            del self.output[printed:]
            random.setstate(state[0])
            self.entropy, self.slept = state[1:]

    def _elapsed(self) -> float:
        self.slept += self.tick
        return self.slept

    def let_time_pass(self) -> None:
        """So that code which waits for the clock to move does not seem to hang."""
        self.max_sleep, self.tick = ENDLESS_SLEEP, 0.001

    def _fix_unseeded_generators(self) -> None:
        """`Random()` draws its seed in C, past `os.urandom`."""
        seed = random.Random.seed

        def fixed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, self.salt if a is None else a, version)

        random.Random.seed = fixed  # type: ignore[assignment, method-assign]
        vars(random).update(seed=vars(random)["_inst"].seed)

    def reset(self) -> None:
        self.output.clear()
        self.limit, self.slept, self.entropy = "", 0.0, None
        if self.stream is None or self.stream.closed:
            self.stream = io.TextIOWrapper(_Output(), "utf-8", "backslashreplace", write_through=True)
        sys.stdout = sys.stderr = self.stream
        sys.stdin = io.StringIO()
        random.seed(self.seed)

    def stop(self, reason: str) -> NoReturn:
        self.limit = self.limit or reason
        raise LimitReached(reason)

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.slept += seconds
        if self.slept > self.max_sleep:
            self.stop("it sleeps or waits")

    def urandom(self, count: int) -> bytes:
        self.entropy = self.entropy or random.Random(self.seed)
        return self.entropy.randbytes(count)

    def seeding(self) -> list[str]:
        """The lines that give an ordinary interpreter the randomness that the last run drew."""
        lines = ["random.seed(0)"] if random.random() != FIRST_RANDOM else []
        if self.entropy:
            lines += ["import os", "os.urandom = random._urandom = random.Random(0).randbytes"]
        return ["import random", *lines] if lines else []

    def sweep(self) -> None:
        """Removes the files that earlier runs left."""
        for entry in self.scratch.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry, ignore_errors=True)
            else:
                entry.unlink()


def _version_of(name: str) -> str:
    """A checkout is not installed, yet many packages ask for their own version as they are imported."""
    return next((found.version for found in importlib.metadata.distributions(name=name)), "0")


environment = Environment()
