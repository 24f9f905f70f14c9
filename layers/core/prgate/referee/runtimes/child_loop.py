"""The main loop of a child process: sets its limits, then answers each line of JSON with another."""

import contextlib
import os
import resource
import signal
import time
from collections.abc import Callable
from json import loads
from typing import Any

MAX_REPLY = 4 << 20
MAX_FILE = 32 << 20
MAX_UNIT_SECONDS = 30


class Watchdog:
    """Ends the process if one unit of work, an input or a test, takes too long, even inside C."""

    def __init__(self, journal: str, *, can_block: bool = True) -> None:
        self.can_block = can_block  # code that cannot wait needs no timer that a busy machine could set off
        self.journal = os.open(journal, os.O_WRONLY | os.O_CREAT)
        self.deadline = 0.0
        self.clock = time.monotonic  # the native guest replaces the module's own

    def beat(self, unit: int, seconds: int) -> bool:
        """Notes which unit starts, and gives it `seconds` of CPU. False if the step's time is up."""
        os.pwrite(self.journal, b"%10d" % unit, 0)
        seconds = min(max(seconds, 1), MAX_UNIT_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        if self.can_block:
            signal.setitimer(signal.ITIMER_REAL, seconds * 10)  # for waiting, which takes no CPU
        return self.clock() < self.deadline


def serve(watchdog: Watchdog, answer: Callable[[dict[str, Any]], str]) -> None:
    for limit, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_FSIZE, MAX_FILE),
        (resource.RLIMIT_NOFILE, 256),
    ):
        with contextlib.suppress(ValueError, OSError):  # Lambda may refuse; the parent also watches the disk
            resource.setrlimit(limit, (most, most))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    replies.write(b"{}\n")  # ready
    replies.flush()
    for line in requests:
        request = loads(line)
        watchdog.deadline = watchdog.clock() + request["seconds"]
        watchdog.beat(0, MAX_UNIT_SECONDS)
        reply = answer(request)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if len(reply) > MAX_REPLY or "\n" in reply:
            reply = '{"stopped": "its reply was too large"}'
        replies.write(reply.encode() + b"\n")
        replies.flush()
