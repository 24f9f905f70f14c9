"""The interface for reading one commit's files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"

MAX_FILE_BYTES = 8 << 20


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    blob: str
    size: int = 0


class Tree(Protocol):
    """Safe to share between threads. Raises a `PrgateError` when the commit cannot be read."""

    def entries(self) -> Mapping[str, Entry]:
        """Every file, link and submodule by its path. Listed once and kept."""

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        """The contents of many files in one batch. A link gives its target.

        Left out: absent paths and objects, submodules, and files past `MAX_FILE_BYTES`.
        """
