"""The user's checkout, in which files are swapped between their old and new versions.

The tests run in place and not in a second work tree, because an editable install, `node_modules` and
build outputs all point at this checkout.
"""

import fcntl
import glob
import os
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


def versions(tree: Tree, paths: Iterable[str]) -> dict[str, FileState | None]:
    """The files as `tree` has them. Links, submodules and files past the size limit are left out."""
    paths, entries = list(paths), tree.entries()
    states: dict[str, FileState | None] = {path: None for path in paths if path not in entries}
    for path, data in tree.read(paths).items():
        if entries[path].mode in (REGULAR, EXECUTABLE):
            states[path] = FileState(data, int(entries[path].mode[-3:], 8))
    return states


class Checkout:
    def __init__(
        self, root: Path, folder: Path, journal: Journal, watchdog: IO[bytes], new_code: Overlay
    ) -> None:
        self.root = root
        self.bytecode = folder / "bytecode"  # Python's cache for the runs, outside the work tree
        self._journal = journal
        self._watchdog = watchdog
        self._new_code = new_code

    def show(self, overlay: Overlay) -> None:
        """Makes the checkout hold the new code, with `overlay` on top."""
        wanted = {**self._new_code, **overlay}
        try:
            for path in self._journal.paths:
                wanted.setdefault(path, self._journal.original(path))
            for path, state in wanted.items():
                self._journal.write(path, state)
        except OSError as error:
            raise InputError(f"{error.filename} cannot be swapped: {error.strerror}") from error

    def run(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str], output: Path, seconds: float
    ) -> int | None:
        """The command's exit status, or None if it timed out. Its whole process group ends with it."""
        pipe = self._watchdog.fileno()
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
        new_code = versions(head, differing | _uncommitted(clone))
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
                yield Checkout(root, folder, journal, watchdog.stdin, new_code)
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


def _uncommitted(clone: Clone) -> set[str]:
    """The tracked files that differ from HEAD."""
    # Without optional locks, a kill cannot leave an `index.lock` behind.
    output = clone.git("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uno")
    return {row[3:] for row in os.fsdecode(output).split("\0") if row}
