"""A repository tree with some files replaced in memory."""

from collections.abc import Iterable, Mapping
from hashlib import sha1

from prgate.domain.tree import REGULAR, Entry, Tree


class Overlay:
    """A tree with some of its files replaced."""

    def __init__(self, tree: Tree, files: Mapping[str, bytes]) -> None:
        self._tree = tree
        self._files = files
        self._entries = dict(tree.entries())
        for path, data in files.items():
            blob = sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
            self._entries[path] = Entry(REGULAR, blob, len(data))

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        wanted = set(paths)
        own = {path: data for path, data in self._files.items() if path in wanted}
        return {**self._tree.read(wanted - own.keys()), **own}
