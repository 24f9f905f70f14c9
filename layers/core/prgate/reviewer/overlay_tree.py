"""A repository tree with some files replaced in memory."""

from collections.abc import Iterable, Mapping

from prgate.domain.in_memory import MemoryTree
from prgate.domain.tree import Entry, Tree


class Overlay:
    def __init__(self, tree: Tree, files: Mapping[str, bytes]) -> None:
        self._tree = tree
        self._own = MemoryTree(files)
        self._entries = {**tree.entries(), **self._own.entries()}

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        wanted = set(paths)
        return {**self._tree.read(wanted - self._own.entries().keys()), **self._own.read(wanted)}
