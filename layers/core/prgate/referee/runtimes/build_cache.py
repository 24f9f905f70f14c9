"""Keeps the parts of a sandbox that are slow to build, so that each is built once."""

import fcntl
import hashlib
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from prgate.domain.errors import RefereeError


@dataclass(frozen=True, slots=True)
class BuildCache:
    """A part is a folder whose name holds a hash of its inputs. `prebuilt` is only read, and comes first."""

    folder: Path
    progress: Callable[[str], None]
    prebuilt: Path | None = None

    def part(self, name: str, make: Callable[[Path], None], notice: str = "") -> Path:
        """The part's folder. If there is none, `make` fills an empty one, which is renamed into place."""
        try:
            for place in (self.prebuilt, self.folder):
                if place and (place / name).is_dir():
                    return (place / name).resolve()
            if notice:
                self.progress(notice)
            return _make_once(self.folder.resolve() / name, make)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RefereeError(f"The sandbox could not be built in {self.folder}: {error}") from error


def digest(files: Iterable[Path], *labels: str) -> str:
    contents = [(file.name, file.read_bytes()) for file in files]
    return hashlib.sha256(repr((contents, labels)).encode()).hexdigest()[:16]


def target_triple() -> str:
    """Naming the target keeps wasmtime from using features that only this processor has."""
    processor = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine(), platform.machine())
    return f"{processor}-{'apple-darwin' if sys.platform == 'darwin' else 'unknown-linux-gnu'}"


def _make_once(part: Path, make: Callable[[Path], None]) -> Path:
    part.parent.mkdir(parents=True, exist_ok=True)
    lock = part.with_suffix(".lock")
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # a second process waits here, and then finds the part built
        if not part.is_dir():
            with tempfile.TemporaryDirectory(dir=part.parent, prefix="building-") as staging:
                work = Path(staging, "part")
                work.mkdir()
                make(work)
                work.rename(part)
        lock.unlink(missing_ok=True)
    return part
