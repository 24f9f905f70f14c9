"""Runs a command as a user would, and reads what it cost from the kernel."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PRGATE = str(Path(sys.executable).with_name("prgate"))


class Cost(NamedTuple):
    cpu: float  # seconds, with its child processes
    wall: float
    megabytes: float
    out: str


def run(command: list[str], env: dict[str, str], cwd: Path | None = None) -> Cost:
    """With an empty cache and home, and no variable but `env`."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as out:
        env = {"PATH": os.environ["PATH"], "HOME": home, "PRGATE_CACHE_DIR": home} | env
        started = time.perf_counter()
        process = subprocess.Popen(command, env=env, cwd=cwd or home, stdout=out, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}")
        out.seek(0)
        unit = 2**20 if sys.platform == "darwin" else 2**10
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / unit, out.read().decode())


def median(costs: list[Cost]) -> Cost:
    cpu, wall, megabytes, _ = zip(*costs, strict=True)
    return Cost(statistics.median(cpu), statistics.median(wall), statistics.median(megabytes), costs[-1].out)
