"""A job's files on disk, and the instances that run on them, one at a time."""

import errno
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from prgate.domain.runner import Job
from prgate.referee.runtimes.build import WASM_HOST, Sandbox, wasm_settings
from prgate.referee.runtimes.child import Child, StoppedError

NATIVE_HOST = "prgate.referee.runtimes.native_host"


class Workspace:
    """With no `sandbox`, an instance is a process of the user's own interpreter."""

    def __init__(self, folder: Path, sandbox: Sandbox | None) -> None:
        self.folder = folder
        self.sandbox = sandbox
        self.child: Child | None = None
        self.started = False

    def restart(self) -> None:
        """The next step gets a fresh instance, with an empty scratch folder."""
        self.started = False

    def ask(self, step: str, seconds: float, **request: Any) -> dict[str, Any]:
        if not self.started:
            request |= self._start()
        assert self.child
        try:
            return self.child.ask({"step": step, **request}, seconds)
        except StoppedError:
            self.close()
            _remove(self.folder / "writable")
            raise

    def close(self) -> None:
        if self.child:
            self.child.close()
        self.child, self.started = None, False

    def _start(self) -> dict[str, Any]:
        if not self.sandbox:
            self.close()
        job, scratch, bytecode = (
            self.folder / name for name in ("job", "writable/scratch", "writable/bytecode")
        )
        with suppress(OSError):
            scratch.rmdir()
        _remove(scratch)
        for folder in (scratch, bytecode):
            folder.mkdir(parents=True, exist_ok=True)
        if not self.sandbox:
            self.child, self.started = Child(NATIVE_HOST, {}, self.folder), True
            return {"places": {"job": str(job), "scratch": str(scratch), "bytecode": str(bytecode)}}
        self.child = self.child or Child(WASM_HOST, wasm_settings(self.sandbox), self.folder)
        self.started = True
        return {
            "places": {"job": "/job", "scratch": "/tmp", "bytecode": "/bytecode"},
            "mounts": [
                (str(self.sandbox.library), "/python", False),
                (str(self.sandbox.guest), "/guest", False),
                (str(job), "/job", False),
                (str(scratch), "/tmp", True),
                (str(bytecode), "/bytecode", True),
            ],
        }


@contextmanager
def open_workspace(job: Job, sandbox: Sandbox | None) -> Iterator[Workspace]:
    workspace = Workspace(Path(tempfile.mkdtemp(prefix="prgate-")).resolve(), sandbox)
    try:
        lay_out(job.files, workspace.folder / "job")
        yield workspace
    finally:
        workspace.close()
        _remove(workspace.folder)


def lay_out(files: Mapping[str, bytes], folder: Path) -> None:
    """Files come under old/, new/ and deps/, and under both/ if the two versions share them."""
    for version in ("old", "new", "deps"):
        (folder / version).mkdir(parents=True)
    made: set[str] = set()
    for name, content in files.items():
        place, _, path = name.partition("/")
        if place not in ("old", "new", "both", "deps") or {"", ".", ".."} & set(path.split("/")):
            continue
        for version in ("old", "new") if place == "both" else (place,):
            target = f"{folder}/{version}/{path}"
            parent = target.rpartition("/")[0]
            try:
                if parent not in made:
                    os.makedirs(parent, exist_ok=True)  # noqa: PTH103
                    made.add(parent)
                if place == "both" and version == "new" and _link(f"{folder}/old/{path}", target):
                    continue
                Path(target).write_bytes(content)
            except (ValueError, FileExistsError, NotADirectoryError, IsADirectoryError):
                continue  # no file can have this name here, so no import can find it
            except OSError as error:
                if error.errno != errno.ENAMETOOLONG:
                    raise


def _link(source: str, target: str) -> bool:
    """A hard link is quicker than a copy, where the file system has them."""
    with suppress(OSError):
        os.link(source, target)
        return True
    return False


def _remove(folder: Path) -> None:
    # Not shutil.rmtree, which recurses: the guest can nest folders deeper than Python's stack.
    if folder.exists():
        subprocess.run(["/bin/rm", "-rf", "--", folder], check=False, capture_output=True)
