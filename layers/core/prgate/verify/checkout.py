"""The user's checkout, in which files are swapped between their old and new versions.

The tests run in place and not in a second work tree, because an editable install, `node_modules` and
build outputs all point at this checkout.
"""

import fcntl
import glob
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from prgate.domain.errors import InputError
from prgate.domain.tree import EXECUTABLE, REGULAR, Tree
from prgate.git import Clone
from prgate.verify import journal as journal_script
from prgate.verify.journal import FileState, Journal
from prgate.verify.leftovers import Leftovers

Overlay = Mapping[str, FileState | None]  # files that differ from the new code; None removes one
_LOCK_WAIT_SECONDS = 5  # the watchdog of a killed run may still be restoring files
_LFS_POINTER = re.compile(rb"version \S+\noid sha256:")


def versions(tree: Tree, paths: Iterable[str]) -> dict[str, FileState | None]:
    """The files as `tree` has them. Links, submodules, LFS files and very large ones are left out."""
    paths, entries = list(paths), tree.entries()
    states: dict[str, FileState | None] = {path: None for path in paths if path not in entries}
    for path, data in tree.read(paths).items():
        if entries[path].mode in (REGULAR, EXECUTABLE) and not _LFS_POINTER.match(data):
            states[path] = FileState(data, int(entries[path].mode[-3:], 8))
    return states


class Checkout:
    def __init__(
        self,
        root: Path,
        folder: Path,
        journal: Journal,
        leftovers: Leftovers,
        watchdog: IO[bytes],
        head: Tree,
        new_code: Overlay,
    ) -> None:
        self.root = root
        self.bytecode = folder / "bytecode"  # Python's cache for the runs, outside the work tree
        self._journal = journal
        self._watchdog = watchdog
        self._leftovers = leftovers
        self._head = head
        self._new_code = new_code
        self._converted: dict[str, bool] = {}  # whether git checks the file out with CRLF
        self._has_run = False

    def show(self, overlay: Overlay) -> None:
        """Makes the checkout hold the new code, with `overlay` on top."""
        try:
            if self._has_run:
                self._undo_last_run()
            wanted = self._with_line_ends({**self._new_code, **overlay})
            for path in self._journal.paths:
                wanted.setdefault(path, self._journal.original(path))
            for path, state in wanted.items():
                self._journal.write(path, state)
        except OSError as error:
            raise InputError(f"{error.filename} cannot be swapped: {error.strerror}") from error

    def _undo_last_run(self) -> None:
        """A file that one run leaves behind could make a test pass or fail in the next."""
        for path in self._journal.paths:
            if Path(path).name in (".gitignore", ".gitattributes"):  # they tell git what has changed
                self._journal.write(path, self._journal.original(path))
        self._leftovers.sweep(set(self._journal.paths))

    def _with_line_ends(self, files: Overlay) -> dict[str, FileState | None]:
        """Where git has turned LF into CRLF in the checkout, each version of the file gets CRLF."""
        for path, data in self._head.read([path for path in files if path not in self._converted]).items():
            own = self._journal.original(path)
            self._converted[path] = bool(own and own.data != data and own.data == _with_crlf(data))
        return {
            path: state._replace(data=_with_crlf(state.data))
            if state and self._converted.get(path)
            else state
            for path, state in files.items()
        }

    def run(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str], output: Path, seconds: float
    ) -> int | None:
        """The command's exit status, or None if it timed out. Its whole process group ends with it."""
        pipe, self._has_run = self._watchdog.fileno(), True
        try:
            with output.open("wb") as stream:
                process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=stream,
                    stderr=stream,
                    start_new_session=True,
                    # The child reports itself, so that there is no moment at which a kill would orphan it.
                    preexec_fn=lambda: os.write(pipe, b"%d\n" % os.getpid()),
                )
            try:
                return process.wait(seconds)
            except subprocess.TimeoutExpired:
                return None
            finally:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        finally:
            os.write(pipe, b"0\n")
            self._forget_bytecode()

    def _forget_bytecode(self) -> None:
        """A file that is removed and written again can get the same size and time as an earlier version."""
        for file in (self.root / path for path in self._journal.paths if path.endswith(".py")):
            folder = self.bytecode / file.parent.relative_to("/")
            for compiled in folder.glob(f"{glob.escape(file.stem)}.*"):
                compiled.unlink()


def _with_crlf(data: bytes) -> bytes:
    return re.sub(rb"\r?\n", b"\r\n", data)


def recover(clone: Clone, say: Callable[[str], None]) -> None:
    """Restores the files of a run that was killed together with its watchdog, if there was one."""
    with _locked(clone) as (root, folder, _):
        _restore_late(Journal(root, folder), Leftovers(root, folder), say)


@contextmanager
def borrowed(clone: Clone, head: Tree, say: Callable[[str], None]) -> Iterator[Checkout]:
    """Lends the checkout. Uncommitted edits are set aside for the runs, so that `head` is what is tested."""
    with _locked(clone) as (root, folder, lock):
        journal, leftovers = Journal(root, folder), Leftovers(root, folder)
        _restore_late(journal, leftovers, say)
        checked_out, wanted = clone.tree(clone.resolve("HEAD")).entries(), head.entries()
        differing = {path for path in {*checked_out, *wanted} if checked_out.get(path) != wanted.get(path)}
        # A link or a submodule that is only staged stays, as an untracked one does.
        edited = (p for p in _uncommitted(clone) if p in wanted or not _is_link_or_folder(root / p))
        new_code = versions(head, {*differing, *edited})
        leftovers.record()
        with subprocess.Popen(
            [sys.executable, "-I", "-S", journal_script.__file__, root, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,  # Ctrl-C must not reach it
        ) as watchdog:
            assert watchdog.stdin
            try:
                yield Checkout(root, folder, journal, leftovers, watchdog.stdin, head, new_code)
            finally:
                journal.restore()
                for message in (*journal.messages, *leftovers.undo()):
                    say(message)


def _restore_late(journal: Journal, leftovers: Leftovers, say: Callable[[str], None]) -> None:
    if journal.paths:
        say("An earlier run was killed. Restoring the files that it had swapped.")
    journal.restore(late=True)
    while journal.messages:
        say(journal.messages.pop(0))
    for message in leftovers.give_up():
        say(message)


@contextmanager
def _locked(clone: Clone) -> Iterator[tuple[Path, Path, int]]:
    """The work tree's root, prgate's folder in the git directory, and the descriptor of the lock."""
    if clone.git("rev-parse", "--is-inside-work-tree").strip() != b"true":
        raise InputError(f"{clone.path} has no work tree to run the tests in")
    root, git_dir = (
        Path(os.fsdecode(clone.git("rev-parse", option).removesuffix(b"\n"))).resolve()
        for option in ("--show-toplevel", "--absolute-git-dir")
    )
    folder = git_dir / "prgate-verify"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise InputError(f"another `prgate verify` is running in {root}") from None
                time.sleep(0.02)
        yield root, folder, lock.fileno()


def _is_link_or_folder(file: Path) -> bool:
    return file.is_symlink() or file.is_dir()


def _uncommitted(clone: Clone) -> set[str]:
    """The tracked files that differ from HEAD."""
    # Without optional locks, a kill cannot leave an `index.lock` behind.
    output = clone.git("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uno")
    return {row[3:] for row in os.fsdecode(output).split("\0") if row}
