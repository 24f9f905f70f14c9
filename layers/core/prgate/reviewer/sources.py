"""Reads the repository's files for the reviewer, skipping excluded paths and keeping to size limits."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath
from threading import RLock

from prgate.domain.change import Change
from prgate.domain.diff import decode, is_binary
from prgate.domain.globs import matches
from prgate.domain.tree import EXECUTABLE, REGULAR, Tree
from prgate.languages import role_of
from prgate.languages.parsing import family_of
from prgate.languages.symbols import SymbolTable
from prgate.masking import mask

MAX_SOURCE_BYTES = 400_000
MAX_SEARCHED_FILES = 400
MAX_SEARCHED_BYTES = 4 << 20
WORD = re.compile(r"[A-Za-z_$][\w$]*")
_TERM = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_KEYWORDS = frozenset(
    """
    and as class const def else false fn for from func function if import in is let nil none not null of
    or return self the this to true var
    """.split()  # noqa: SIM905
)


def terms_in(text: str) -> list[str]:
    """The words within names, so that `retryUpload` is like `retry_upload`."""
    return [term for term in map(str.lower, _TERM.findall(text)) if term not in _KEYWORDS]


class RepoFile:
    """One file. Only `lines` is masked and may be sent to a model; the rest is for searching."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        # Masked whole, since a few lines from the middle of a key do not look like one.
        return mask(self.text).removesuffix("\n").split("\n")

    @cached_property
    def raw_lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(terms_in(" ".join(self.words)))

    @cached_property
    def outline(self) -> SymbolTable:
        return SymbolTable(self.path, self.text)

    @cached_property
    def is_test(self) -> bool:
        return role_of(self.path) == "test"


class SourceReader:
    """Safe to share between threads."""

    def __init__(self, change: Change, exclude: tuple[str, ...]) -> None:
        self._change = change
        self._exclude = exclude
        self._old_paths = {file.path: file.old_path for file in change.files if file.before}
        self._read: dict[tuple[bool, str], RepoFile | None] = {}
        self._lock = RLock()

    def new(self, paths: Iterable[str]) -> dict[str, RepoFile]:
        return self._load(paths, old=False)

    def old(self, paths: Iterable[str]) -> dict[str, RepoFile]:
        """The old versions of changed files, by their new paths."""
        old_paths = {path: self._old_paths[path] for path in paths if path in self._old_paths}
        found = self._load(old_paths.values(), old=True)
        return {path: found[old] for path, old in old_paths.items() if old in found}

    def around(self, paths: list[str]) -> list[RepoFile]:
        """Files in the same languages: first those that these name, then the nearest, and tests last."""
        families = {family_of(path) for path in paths} - {None}
        named = frozenset().union(*(source.words for source in self.new(paths).values()))
        folders = {folder for path in paths for folder in PurePosixPath(path).parents}
        entries = self._change.head.entries()

        def remoteness(path: str) -> tuple[bool, bool, bool, int, str]:
            pure = PurePosixPath(path)
            shared = next(len(folder.parts) for folder in pure.parents if folder in folders)
            is_named = pure.stem in named or (pure.parent.name in named and pure.suffix == ".go")
            return path not in paths, role_of(path) == "test", not is_named, -shared, path

        alike = [p for p in entries if family_of(p) in families and self._allowed(self._change.head, p)]
        chosen, room = [], MAX_SEARCHED_BYTES
        for path in sorted(alike, key=remoteness)[:MAX_SEARCHED_FILES]:
            if (room := room - entries[path].size) >= 0:
                chosen.append(path)
        return list(self.new(chosen).values())

    def _allowed(self, tree: Tree, path: str) -> bool:
        entry = tree.entries().get(path)
        plain = entry is not None and entry.mode in (REGULAR, EXECUTABLE) and entry.size <= MAX_SOURCE_BYTES
        return plain and not matches(self._exclude, path)

    def _load(self, paths: Iterable[str], *, old: bool) -> dict[str, RepoFile]:
        tree = self._change.base if old else self._change.head
        wanted = [path for path in paths if self._allowed(tree, path)]
        with self._lock:
            missing = [path for path in wanted if (old, path) not in self._read]
            for path, data in tree.read(missing).items() if missing else ():
                usable = len(data) <= MAX_SOURCE_BYTES and not is_binary(data)
                self._read[old, path] = RepoFile(path, decode(data)) if usable else None
        return {path: source for path in wanted if (source := self._read.get((old, path)))}
