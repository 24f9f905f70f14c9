"""One commit's files, read through the API."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import AliasPath, Field

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.domain.tree import MAX_FILE_BYTES, SUBMODULE, Entry
from prgate.github.blobs import MAX_ARCHIVE_BYTES, read_blobs
from prgate.github.client import Repo, side_by_side
from prgate.github.errors import ApiError

MAX_ENTRIES = 400_000
MAX_LISTINGS = 500
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_ENTRY_BYTES = 350  # about what one takes in memory


@dataclass(slots=True)
class _TreeItem:
    path: str
    mode: str
    type: str
    sha: Annotated[str, Field(pattern="^[0-9a-f]{40}$")]
    size: int | None = None


@dataclass(slots=True)
class _Listing:
    tree: list[_TreeItem]
    truncated: bool = False


class _GitCommit(Frozen):
    tree: str = Field(validation_alias=AliasPath("tree", "sha"))


class GitHubTree:
    def __init__(self, repo: Repo, sha: str) -> None:
        self.repo = repo
        self.sha = sha
        self._entries: Mapping[str, Entry] | None = None
        self._lock = threading.Lock()

    def entries(self) -> Mapping[str, Entry]:
        with self._lock:
            if self._entries is None:
                cache, key = self.repo.github.cache, (self.repo.name, "tree", self.sha)
                self._entries = cache.get(key) or self._list()
                cache.put(key, self._entries, len(self._entries) * _ENTRY_BYTES)
            return self._entries

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        entries = self.entries()
        wanted = {path: entry for path in paths if (entry := entries.get(path)) and readable(entry)}
        blobs = self.read_blobs(wanted.values())
        return {path: blobs[entry.blob] for path, entry in wanted.items()}

    def read_blobs(self, wanted: Iterable[Entry]) -> Mapping[str, bytes]:
        small = sum(entry.size for entry in self.entries().values()) <= MAX_ARCHIVE_BYTES
        return read_blobs(self.repo, wanted, self.sha if small else None)

    def _list(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        folders, listings = [("", self.sha)], 0
        while folders:
            batch, folders = folders[:4], folders[4:]  # a few at a time: each reply can take 7 MB
            listings += len(batch)
            for (prefix, _), (items, whole) in zip(batch, side_by_side(self._folder, batch), strict=True):
                for item in items:
                    if item.type != "tree":
                        # Names that are not UTF-8 can arrive as the same text, and one would hide the other.
                        if prefix + item.path in entries:
                            raise GitHubError("GitHub lists two files under one name")
                        entries[prefix + item.path] = Entry(item.mode, item.sha, item.size or 0)
                    elif not whole:
                        folders.append((f"{prefix}{item.path}/", item.sha))
            if len(entries) > MAX_ENTRIES or listings + len(folders) > MAX_LISTINGS:
                raise GitHubError(f"the repository is too large to list (the limit is {MAX_ENTRIES:,} files)")
        return entries

    def _folder(self, folder: tuple[str, str]) -> tuple[list[_TreeItem], bool]:
        """Everything under a folder, or, if GitHub cuts that short, what is directly in it."""
        path = f"/git/trees/{folder[1]}"
        try:
            listing = self.repo.get(path, _Listing, {"recursive": 1})
        except ApiError as error:
            if error.absent and folder[1] == self.sha and self._is_empty():
                return [], True
            raise
        if not listing.truncated:
            return listing.tree, True
        listing = self.repo.get(path, _Listing)
        if listing.truncated:
            raise GitHubError("a folder holds more files than GitHub will list")
        return listing.tree, False

    def _is_empty(self) -> bool:
        """GitHub answers 404 for the tree of a commit with no files, as it does for one that it hides."""
        return self.repo.get(f"/git/commits/{self.sha}", _GitCommit).tree == _EMPTY_TREE


def readable(entry: Entry) -> bool:
    return entry.mode != SUBMODULE and entry.size <= MAX_FILE_BYTES
