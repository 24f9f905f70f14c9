"""Changes files in a checkout so that they can be put back, even after the process is killed.

A file's original is copied into the git directory and logged before the file is first written. A watchdog
process, which runs this file as a script, restores the originals if prgate dies. If the watchdog dies too,
the next run restores them. Only the standard library is imported, so that the watchdog starts quickly.
"""

import hashlib
import json
import os
import shutil
import signal
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_TEMPORARY = ".prgate-verify.tmp"


class FileState(NamedTuple):
    data: bytes
    mode: int


class Journal:
    """The caller holds the lock on `folder`. A journal left by a dead process is loaded from there."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._work = folder / "journal"
        self._kept = folder / "kept" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        self._originals: dict[str, int | None] = {}  # each file's mode, or None if it did not exist
        self._versions: dict[str, set[str]] = {}  # the digests of its original and of all that we wrote
        self._new_folders: dict[str, list[str]] = {}  # those that were made for each file
        self.messages: list[str] = []
        with suppress(FileNotFoundError):
            # A last line without its end was never acted on.
            for line in (self._work / "log").read_text().split("\n")[:-1]:
                self._apply(json.loads(line))

    @property
    def paths(self) -> list[str]:
        return list(self._originals)

    def original(self, path: str) -> FileState | None:
        if path not in self._originals:
            return _read(self._file(path))
        mode = self._originals[path]
        return None if mode is None else FileState(self._copy(path).read_bytes(), mode)

    def write(self, path: str, state: FileState | None) -> None:
        """Writes the file, or removes it if `state` is None."""
        file = self._file(path)
        current = _read(file)
        if current == state:
            return
        if path not in self._originals:
            self._work.mkdir(parents=True, exist_ok=True)
            if current:
                _write_durably(self._copy(path), current.data, "wb")
            folders = [str(p) for p in reversed(Path(path).parents) if not (self._root / p).exists()]
            self._log(path=path, version=_digest(current), mode=current and current.mode, folders=folders)
        elif current and _digest(current) not in self._versions[path]:
            self._keep(path, current, "was edited during the run, and that edit")
        self._log(path=path, version=_digest(state))
        _replace(file, state)

    def restore(self, *, late: bool = False) -> None:
        """Puts every original back. `late` means after a crash: a file edited since then stays as it is."""
        # Newest first, since a folder can have taken the place of a file that was removed before it.
        for path in reversed(self._originals):
            original = self.original(path)
            try:
                self._restore_file(path, original, late)
            except OSError as error:  # the other files are still restored
                if original:
                    self._keep(path, original, f"cannot be restored ({error.strerror}). Its earlier version")
                else:
                    self.messages.append(f"{path} cannot be removed: {error.strerror}")
            for folder in reversed(self._new_folders[path]):
                with suppress(OSError):  # something else has put a file there
                    (self._root / folder).rmdir()
        (self._work / "log").unlink(missing_ok=True)  # first, since it refers to the copies
        shutil.rmtree(self._work, ignore_errors=True)
        self._originals, self._versions, self._new_folders = {}, {}, {}

    def _restore_file(self, path: str, original: FileState | None, late: bool) -> None:
        file = self._file(path)
        with suppress(FileNotFoundError, NotADirectoryError):
            file.with_name(_TEMPORARY).unlink()
        current = _read(file)
        if current and _digest(current) not in self._versions[path]:
            if late:
                if original:
                    self._keep(path, original, "was edited after a run was killed. Its earlier version")
                return
            self._keep(path, current, "was edited during the run, and that edit")
        if current != original:
            _replace(file, original)

    def _file(self, path: str) -> Path:
        file = self._root / path
        if file.resolve() != file or ".git" in map(str.lower, Path(path).parts):
            raise OSError(0, "it is a link, or lies behind one or outside the work tree", path)
        return file

    def _copy(self, path: str) -> Path:
        return self._work / hashlib.sha256(os.fsencode(path)).hexdigest()

    def _keep(self, path: str, state: FileState, what: str) -> None:
        copy = self._kept / _digest(state)[:12] / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        _write_durably(copy, state.data, "wb")
        self.messages.append(f"{path} {what} is saved as {copy}")

    def _log(self, **entry: object) -> None:
        line = json.dumps(entry)
        _write_durably(self._work / "log", f"{line}\n".encode(), "ab")
        self._apply(json.loads(line))

    def _apply(self, entry: dict[str, object]) -> None:
        path, mode, folders = str(entry["path"]), entry.get("mode"), entry.get("folders")
        self._versions.setdefault(path, set()).add(str(entry["version"]))
        if isinstance(folders, list):
            self._originals[path] = mode if isinstance(mode, int) else None
            self._new_folders[path] = folders


def _read(file: Path) -> FileState | None:
    try:
        return FileState(file.read_bytes(), stat.S_IMODE(file.stat().st_mode))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _digest(state: FileState | None) -> str:
    return hashlib.sha256(state.data).hexdigest() if state else ""


def _write_durably(file: Path, data: bytes, mode: str) -> None:
    with file.open(mode) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def _replace(file: Path, state: FileState | None) -> None:
    if state is None:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(_TEMPORARY)
    _write_durably(temporary, state.data, "wb")
    temporary.chmod(state.mode)
    # Python's bytecode cache, like other build caches, compares whole seconds. So each version gets a later
    # second than the one before, and so does the restored original.
    with suppress(FileNotFoundError):
        modified = max(time.time(), int(file.stat().st_mtime) + 1)
        os.utime(temporary, (modified, modified))
    temporary.replace(file)


def _watch(root: Path, folder: Path) -> None:
    """Reads the process group of each test run, or 0 once it has ended, until prgate exits or dies."""
    group = 0
    for line in sys.stdin:
        group = int(line)
    if group:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    journal = Journal(root, folder)
    journal.restore()
    for message in journal.messages:
        print(ascii(message)[1:-1], file=sys.stderr, flush=True)
    if (folder / "uncommitted").exists():  # what the tests wrote is not undone yet
        script = Path(__file__).with_name("leftovers.py")
        os.execv(sys.executable, [sys.executable, "-I", "-S", *map(str, (script, root, folder))])


if __name__ == "__main__":
    _watch(Path(sys.argv[1]), Path(sys.argv[2]))
