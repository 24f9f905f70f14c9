"""One version's files, read in batches and kept."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from prgate.domain.globs import matches
from prgate.domain.tree import EXECUTABLE, REGULAR, Tree
from prgate.referee.javascript.syntax import SUFFIXES

MAX_FILE = 2 << 20
PACKAGES = "node_modules/"  # a package's files are known as node_modules/NAME@VERSION/PATH
_JSONC = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*\n)*[}\]])', re.S)


def folders_above(path: str) -> Iterator[str]:
    """The file's folder and each one above it, with a trailing slash. The root is the empty string."""
    while path:
        path = posixpath.dirname(path)
        yield f"{path}/" if path else ""


def table(value: object) -> dict[str, Any]:
    """A JSON object, or an empty one in place of anything else."""
    return value if isinstance(value, dict) else {}


class VersionFiles:
    """`blobs` and `installed` are shared by both versions, so that an unchanged file is read once."""

    def __init__(
        self, tree: Tree, exclude: tuple[str, ...], blobs: dict[str, bytes], installed: Mapping[str, bytes]
    ) -> None:
        self.tree, self._exclude, self._blobs, self._installed = tree, exclude, blobs, installed
        self.entries = {
            path: entry
            for path, entry in tree.entries().items()
            if path.endswith((*SUFFIXES, ".json")) and PACKAGES not in path
        }
        self._json: dict[str, dict[str, Any]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self.entries or path in self._installed

    def fetch(self, paths: Iterable[str]) -> None:
        wanted = [
            path
            for path in paths
            if (entry := self.entries.get(path))
            and entry.blob not in self._blobs
            and entry.size <= MAX_FILE
            and entry.mode in (REGULAR, EXECUTABLE)
            and not matches(self._exclude, path)
        ]
        for path, content in (self.tree.read(wanted) if wanted else {}).items():
            self._blobs[self.entries[path].blob] = content.removeprefix(b"\xef\xbb\xbf")

    def read(self, path: str) -> bytes | None:
        """None for a file that is absent, excluded, too large or a link."""
        if path not in self.entries:
            return self._installed.get(path)
        self.fetch([path])
        return self.fetched(path)

    def fetched(self, path: str) -> bytes | None:
        return (
            None
            if self._exclude and matches(self._exclude, path)
            else self._blobs.get(self.entries[path].blob)
        )

    def json(self, path: str) -> dict[str, Any]:
        """A package.json or a tsconfig.json, which may have comments. One that is broken reads as empty."""
        if path not in self._json and path in self:
            source = (self.read(path) or b"").decode(errors="replace")
            try:
                plain = source if path.endswith("package.json") else _JSONC.sub(r"\1", source[:100_000])
                self._json[path] = table(json.loads(plain))
            except (ValueError, RecursionError):
                self._json[path] = {}
        return self._json.get(path, {})

    def package_of(self, path: str) -> str:
        """The folder of the nearest package.json that has a name."""
        return next((top for top in folders_above(path) if "name" in self.json(f"{top}package.json")), "")
