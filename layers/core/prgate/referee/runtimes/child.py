"""Starts one child process, and enforces its limits on time, reply size and disk from outside."""

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prgate.domain.errors import RefereeError
from prgate.referee.runtimes.child_loop import MAX_REPLY

MAX_DISK = 128 << 20
MAX_ENTRIES = 10_000
START_SECONDS = 60
GRACE_SECONDS = 3
LOOK_EVERY = 0.25
# The watchdog's two timers. Only the one that counts CPU says something about the code on a busy machine.
ENDED_BY: dict[int, str] = {
    signal.SIGPROF: "it does not finish",
    signal.SIGALRM: "it does not finish in time",
}


class StoppedError(Exception):
    """The judged code did not let a step finish. `unit` is the input or the test at fault, if known."""

    def __init__(self, reason: str, unit: int | None = None) -> None:
        super().__init__(reason)
        self.unit = unit


def child_command(host: str, settings: Mapping[str, str]) -> list[str]:
    """The command that calls `main(settings)` of the module named `host`."""
    # The path is handed over because on Lambda only this process knows it. The current folder is left
    # out, since it may be the repository under judgment.
    home = str(Path(__file__).parents[3])
    here = Path.cwd()
    path = [entry for entry in sys.path if Path(entry).is_absolute() and Path(entry) != here]
    start = f"import sys; sys.path[:] = {[*path, home]!r}; from {host} import main; main({dict(settings)!r})"
    return [sys.executable, "-I", "-X", "utf8", "-c", start]


def child_environment() -> dict[str, str]:
    """Empty, but for where the interpreter finds its own library, which Lambda's needs."""
    return {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}


class Child:
    def __init__(self, host: str, settings: Mapping[str, str], workspace: Path) -> None:
        self.journal = workspace / "journal"
        self.writable = workspace / "writable"
        self.process = subprocess.Popen(
            child_command(host, {**settings, "journal": str(self.journal)}),
            cwd=workspace,
            env=child_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        try:
            self._reply(time.monotonic() + START_SECONDS)
        except StoppedError as error:
            self.process.kill()
            lines = self.process.communicate()[1].decode(errors="replace").strip().splitlines()
            raise RefereeError(f"The sandbox did not start: {lines[-1] if lines else error}") from None

    def ask(self, request: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # the missing reply tells why
            self.process.stdin.write(json.dumps({**request, "seconds": seconds}).encode() + b"\n")
            self.process.stdin.flush()
        line = self._reply(time.monotonic() + seconds + GRACE_SECONDS)
        self._check_disk()
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise StoppedError("its reply could not be read")
        if "stopped" in reply:
            raise StoppedError(str(reply["stopped"]), self._unit())
        return reply

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        with contextlib.suppress(BrokenPipeError), self.process:
            pass

    def _reply(self, deadline: float) -> bytes:
        assert self.process.stdout
        received = bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(self.process.stdout, selectors.EVENT_READ)
            while not received.endswith(b"\n"):
                if time.monotonic() > deadline:
                    raise StoppedError("it did not finish in its share of the time")
                if not selector.select(LOOK_EVERY):
                    self._check_disk()
                    continue
                chunk = os.read(self.process.stdout.fileno(), 1 << 20)
                if not chunk:
                    reason = ENDED_BY.get(-self.process.wait(START_SECONDS), "it crashed the interpreter")
                    raise StoppedError(reason, self._unit())
                received += chunk
                if len(received) > MAX_REPLY + 1:
                    raise StoppedError("its reply was too large")
        return bytes(received)

    def _unit(self) -> int:
        try:
            return int(self.journal.read_bytes())
        except (OSError, ValueError):
            return 0

    def _check_disk(self) -> None:
        """A mount has no quota. Links are counted and never followed."""
        size = entries = 0
        folders = [(str(self.writable), 0)]
        while folders:
            folder, depth = folders.pop()
            with contextlib.suppress(OSError), os.scandir(folder) as listing:
                for entry in listing:
                    entries += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if size > MAX_DISK or entries > MAX_ENTRIES or depth > 32:
                        raise StoppedError("it fills the scratch folder")
                    if entry.is_dir(follow_symlinks=False):
                        folders.append((entry.path, depth + 1))
