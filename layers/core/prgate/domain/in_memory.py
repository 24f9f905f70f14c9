"""Builds a change from two sets of files in memory, for the demo and for tests."""

import hashlib
from collections.abc import Iterable, Mapping

from prgate.domain.change import Change, FileChange, Subject
from prgate.domain.diff import diff_hunks, is_binary
from prgate.domain.tree import REGULAR, Entry


class MemoryTree:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._entries = {path: Entry(REGULAR, _id(data), len(data)) for path, data in sorted(files.items())}
        self.sha = _id(repr(self._entries).encode())

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        return {path: self._files[path] for path in paths if path in self._files}


def change_between(
    old: Mapping[str, bytes], new: Mapping[str, bytes], repo: str, title: str, description: str = ""
) -> Change:
    base, head = MemoryTree(old), MemoryTree(new)
    files = []
    for path in sorted(old.keys() | new.keys()):
        if old.get(path) != new.get(path):
            before, after = old.get(path, b""), new.get(path, b"")
            binary = is_binary(after if path in new else before)
            hunks = () if binary else diff_hunks(before, after)
            files.append(
                FileChange(path, path, base.entries().get(path), head.entries().get(path), hunks, binary)
            )
    subject = Subject(repo=repo, base_ref="main", base_sha=base.sha, head_sha=head.sha)
    return Change(subject, title, description, tuple(files), base, head, tip=base)


def _id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
