"""One commit's files, from git's objects and never from the work tree."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from prgate.domain.diff import decode
from prgate.domain.tree import MAX_FILE_BYTES, SUBMODULE, Entry
from prgate.git.command import Git

_PLAIN_PATH = re.compile(r"(?!.*\.\.)[\w.@][\w.@+/-]{0,200}", re.ASCII)  # git reads it as it is written


class GitTree:
    def __init__(self, git: Git, sha: str, *, partial: bool = False) -> None:
        self._git = git
        self._partial = partial
        self.sha = sha
        self.known: dict[str, bytes] = {}  # contents that were read already, by path, which saves running git

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return self._list()

    def _list(self, *paths: str) -> dict[str, Entry]:
        # To list sizes, a partial clone would download every blob.
        long = () if self._partial else ("--long",)
        listing = self._git("ls-tree", "-r", "-z", "--full-tree", *long, self.sha, "--", *paths)
        entries = {}
        for row in decode(listing).split("\0")[:-1]:
            fields, _, path = row.partition("\t")
            mode, _, blob, *size = fields.split()
            entries[path] = Entry(mode, blob, int(size[0]) if size and size[0].isdigit() else 0)
        return entries

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        paths = list(paths)
        known = {path: self.known[path] for path in paths if path in self.known}
        rest = [path for path in paths if path not in known]
        return known | self._read(rest) if rest else known

    def _read(self, paths: list[str]) -> dict[str, bytes]:
        # Listing a whole tree takes far longer than listing a few files of it.
        few = "_entries" not in vars(self) and len(paths) <= 100 and all(map(_PLAIN_PATH.fullmatch, paths))
        entries = self._list(*paths) if few else self._entries
        found = {path: entries[path] for path in paths if path in entries}
        blobs = {path: entry.blob for path, entry in found.items() if entry.mode != SUBMODULE}
        sizes = blob_sizes(self._git, blobs.values()) if self._partial else {}
        small = {path: b for path, b in blobs.items() if sizes.get(b, found[path].size) <= MAX_FILE_BYTES}
        contents = read_blobs(self._git, small.values())
        return {path: contents[blob] for path, blob in small.items() if blob in contents}


def blob_sizes(git: Git, blobs: Iterable[str]) -> dict[str, int]:
    """The size of each blob. Like `read_blobs`, it leaves out those that the clone lacks."""
    rows = (row.split() for row in _batch(git, "--batch-check", blobs).decode().splitlines())
    return {row[0]: int(row[-1]) for row in rows if row[-1].isdigit()}


def read_blobs(git: Git, blobs: Iterable[str]) -> dict[str, bytes]:
    output = _batch(git, "--batch", blobs)
    contents = {}
    at = 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        blob, *_, size = output[at:start].decode().split()
        at = start
        if size.isdigit():
            contents[blob] = output[start : start + int(size)]
            at += int(size) + 1
    return contents


def _batch(git: Git, option: str, blobs: Iterable[str]) -> bytes:
    wanted = "".join(f"{blob}\n" for blob in set(blobs))
    return git("cat-file", option, "--buffer", stdin=wanted.encode()) if wanted else b""
