"""Undoes what the tests themselves write to the checkout, apart from the files that git ignores.

prgate cannot tell their writes from those of an editor, so nothing is deleted: whatever it takes out of the
checkout goes to a folder in the git directory. The watchdog runs this file as a script if prgate dies, so
only the standard library is imported.
"""

import filecmp
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

# Uncommitted files are copied before the runs, the smallest first, up to these limits.
_MAX_COPIES, _MAX_COPIED_BYTES = 2000, 64 << 20
_MAX_NAMED = 10
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")  # as set in a hook


class Leftovers:
    """The caller holds the lock on `folder`."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._work = folder / "uncommitted"
        self._listing = self._work / "listing.json"
        self._copies = self._work / "copies"
        self._kept = folder / "kept" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}-written"
        self._undone: set[str] = set()

    def record(self) -> None:
        """Notes what differs from git's index, and copies it. git itself has the other files."""
        # git does not report edits to a file that is marked skip-worktree (S) or assume-unchanged (h, s).
        hidden = (row[2:] for row in self._list("-v") if row[0] in "Shs")
        paths = [*self._list("--modified", "--others"), *(p for p in hidden if _is_file(self._root / p))]
        files = {path: self._root / path for path in paths}
        sizes = {path: file.lstat().st_size for path, file in files.items() if _is_file(file)}
        room = _MAX_COPIED_BYTES
        self._copies.mkdir(parents=True, exist_ok=True)
        for path in sorted(sizes, key=sizes.__getitem__)[:_MAX_COPIES]:
            if (room := room - sizes[path]) >= 0:
                with suppress(OSError):  # such as a file that only another user may read
                    _copy(files[path], self._copies / path)
        listing = {
            "existed": {path: os.path.lexists(file) for path, file in files.items()},
            "links": {path: str(file.readlink()) for path, file in files.items() if file.is_symlink()},
            "folders": [path for path in self._list("--others", "--directory") if path.endswith("/")],
        }
        (self._work / "partial").write_text(json.dumps(listing))
        (self._work / "partial").replace(self._listing)

    def sweep(self, swapped: Set[str]) -> None:
        """Undoes what has been written so far, to all but the `swapped` files."""
        listing = json.loads(self._listing.read_text())
        self._undone.update(self._undo_links(listing["links"]), self._undo_edits(listing["existed"], swapped))
        # New files come last, since the tests may have changed a .gitignore.
        self._undone.update(self._undo_new_files(listing["existed"], listing["folders"], swapped))

    def undo(self) -> list[str]:
        """Returns what to tell the user. It can be repeated if it was interrupted."""
        messages = []
        if self._listing.exists():
            self.sweep(set())
            if undone := list(self._undone):
                saved = f" What was written is saved in {self._kept}" if self._kept.exists() else ""
                messages.append(
                    f"The tests or another program changed {_named(undone)}. That is undone.{saved}"
                )
        self._forget()
        return messages

    def give_up(self) -> list[str]:
        """After a crash, the user may have worked on. So nothing is undone, and differing copies are kept."""
        paths = json.loads(self._listing.read_text())["existed"] if self._listing.exists() else ()
        if changed := [path for path in paths if self._differs_from_copy(path)]:
            for path in changed:
                _copy(self._copies / path, self._kept / path)
        self._forget()
        return [f"The versions of {_named(changed)} from before that run are in {self._kept}"] * bool(changed)

    def _undo_links(self, links: dict[str, str]) -> Iterator[str]:
        for path, target in links.items():
            file = self._root / path
            if not (file.is_symlink() and str(file.readlink()) == target) and self._take_out(path):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.symlink_to(target)
                yield path

    def _undo_edits(self, existed: dict[str, bool], swapped: Set[str]) -> Iterator[str]:
        for path in existed.keys() - swapped:
            if self._differs_from_copy(path) and not self._only_grew(path) and self._take_out(path):
                _copy(self._copies / path, self._root / path)
                os.utime(self._root / path)  # so that no build cache is stale
                yield path
        for path in set(self._list("--modified")) - swapped:
            if path not in existed and not (self._root / path).is_dir() and self._take_out(path):
                self._git("checkout-index", "--force", "--", path)
                yield path

    def _undo_new_files(
        self, existed: dict[str, bool], folders: list[str], swapped: Set[str]
    ) -> Iterator[str]:
        started = self._listing.stat().st_mtime
        made = [path for path in self._list("--others", "--directory") if path.endswith("/")]
        for path in {*self._list("--others"), *existed} - swapped:
            file = self._root / path
            # An older file was only ignored before.
            is_new = not existed.get(path) and os.path.lexists(file) and file.lstat().st_ctime >= started
            if is_new and self._take_out(path):
                yield path
        for path in made:
            if not path.startswith(tuple(folders)):
                for folder, _, _ in os.walk(self._root / path, topdown=False):
                    with suppress(OSError):  # it holds ignored files
                        Path(folder).rmdir()

    def _differs_from_copy(self, path: str) -> bool:
        file, copy = self._root / path, self._copies / path
        if not copy.is_file():
            return False
        return not _are_equal(file, copy)

    def _only_grew(self, path: str) -> bool:
        """Whether it may be a log that is still open, as in `prgate verify | tee log`."""
        file, before = self._root / path, (self._copies / path).read_bytes()
        if not _is_file(file) or file.stat().st_size <= len(before) or self._list("--cached", "--", path):
            return False
        with file.open("rb") as stream:
            return stream.read(len(before)) == before

    def _take_out(self, path: str) -> bool:
        """Moves what is at `path` to the kept folder. False if it cannot be moved, or lies behind a link."""
        file = self._root / path
        try:
            if file.parent.resolve() != file.parent:
                return False
            if os.path.lexists(file):
                shutil.move(file, self._place_for(path))
        except OSError:
            return False
        return True

    def _place_for(self, path: str) -> Path:
        """Where to keep a file. It may be written in several runs, and only an equal copy is replaced."""
        file, place, number = self._root / path, self._kept / path, 1
        while os.path.lexists(place) and not _are_equal(file, place):
            number += 1
            place = self._kept / f"{path}.{number}"
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def _forget(self) -> None:
        self._listing.unlink(missing_ok=True)  # first, since it refers to the copies
        shutil.rmtree(self._work, ignore_errors=True)

    def _list(self, *options: str) -> list[str]:
        output = self._git("ls-files", "-z", "--exclude-standard", *options)
        return list(dict.fromkeys(os.fsdecode(output).split("\0")[:-1]))

    def _git(self, *args: str) -> bytes:
        command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *args]
        env = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
        return subprocess.run(command, cwd=self._root, env=env, capture_output=True, check=True).stdout


def _is_file(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def _are_equal(one: Path, other: Path) -> bool:
    same_kind = _is_file(one) and _is_file(other) and one.stat().st_mode == other.stat().st_mode
    filecmp.clear_cache()  # it goes by size and time, which a quick rewrite can keep
    return same_kind and filecmp.cmp(one, other, shallow=False)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)


def _named(paths: list[str]) -> str:
    more = f" and {len(paths) - _MAX_NAMED} more" if len(paths) > _MAX_NAMED else ""
    return ", ".join(sorted(paths)[:_MAX_NAMED]) + more


if __name__ == "__main__":
    for message in Leftovers(Path(sys.argv[1]), Path(sys.argv[2])).undo():
        print(ascii(message)[1:-1], file=sys.stderr)
