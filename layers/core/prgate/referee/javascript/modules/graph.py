"""Follows imports from the files that will be run, and gathers every module that they need."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from prgate.languages import is_test_path
from prgate.referee.javascript.modules.files import PACKAGES
from prgate.referee.javascript.modules.imports import ImportStatement, imports_of
from prgate.referee.javascript.modules.packages import Packages
from prgate.referee.javascript.modules.resolver import Resolver, split_package
from prgate.referee.javascript.registry import PackageRequest

# The guest has one stand-in for these, or they are of no use without a real Node.
_TEST_TOOLS = re.compile(
    r"(?:vitest|@vitest|@?jest[\w-]*|mocha|tap|tape|ava|uvu|qunit|jasmine|chai[\w-]*|should|expect|sinon|power-assert"
    r"|@testing-library|@playwright|jsdom|happy-dom|supertest|typescript|esbuild|prettier|vite|next|msw|nock)(?:/|\Z)"
)
_ASSET = re.compile(
    r"\.(?!(?:[cm]?[jt]sx?|json)\Z)(?:s?css|less|svg|png|jpe?g|gif|webp|vue|svelte|mdx?|html|wasm|node)\b|\?"
)
_JSX_SOURCE = re.compile(rb"@jsxImportSource\s+([^\s*]+)")

Names = frozenset[str] | None  # the exports that are used; None for all


@dataclass(slots=True)
class ModuleGraph:
    """The modules of one version."""

    resolver: Resolver
    packages: Packages
    imports: dict[str, dict[str, str]] = field(default_factory=dict)
    # For each file, the specifiers that should mean a file of the repository, and match none.
    dangling: dict[str, set[str]] = field(default_factory=dict)
    _used: dict[str, Names] = field(default_factory=dict)

    def add(self, roots: Iterable[str], room: int) -> None:
        """Adds the roots and what they import, nearest first, until `room` more bytes are used.

        An import that is left out gets a stand-in in the guest.
        """
        self._follow([(path, None) for path in roots], room)

    def add_like(self, other: "ModuleGraph") -> None:
        """Adds the repository's files that the other version uses."""
        self._follow(
            [(path, names) for path, names in other._used.items() if not path.startswith(PACKAGES)], 1 << 20
        )

    def _follow(self, level: list[tuple[str, Names]], room: int) -> None:
        files = self.resolver.files
        while level:
            level = _merged(level)
            files.fetch(path for path, _ in level)
            following: list[tuple[str, Names]] = []
            foreign: list[tuple[str, str, Names, PackageRequest]] = []
            for path, names in level:
                source, known = files.read(path), self._used.get(path)
                if source is None or not self._widen(path, names, room - len(source)):
                    continue
                if path not in self.imports:
                    self.imports[path] = {}
                    # A file has a cost of its own, however short it is.
                    room -= len(source) + 1500
                for specifier, wanted in self._needed(
                    path, source, names - known if names and known else names
                ):
                    if found := self.resolver.resolve(specifier, path):
                        self.imports[path][specifier] = found
                        following.append((found, wanted))
                    elif self.resolver.is_local(specifier, path):
                        self.dangling.setdefault(path, set()).add(specifier)
                    elif (package := split_package(specifier)) and (
                        request := self.packages.request(package[0], path)
                    ):
                        foreign.append((path, specifier, wanted, request))
            self.packages.install(request for *_, request in foreign if room > 0)
            for path, specifier, wanted, request in foreign:
                folder = self.packages.folder(request)
                if folder and (
                    found := self.resolver.in_package(folder, f".{specifier[len(request.name) :]}")
                ):
                    self.imports[path][specifier] = found
                    following.append((found, wanted))
            level = following

    def _widen(self, path: str, names: Names, room: int) -> bool:
        """Notes that these exports of the file are used. False if nothing is new, or there is no room."""
        if path not in self._used:
            if room < 0:
                return False
            self._used[path] = names
            return True
        known = self._used[path]
        if known is None or (names is not None and names <= known):
            return False
        self._used[path] = None if names is None else known | names
        return True

    def _needed(self, path: str, source: bytes, used: Names) -> Iterator[tuple[str, Names]]:
        """Of an index file's re-exports, only those that are used: the rest can be a whole library."""
        for statement in self._statements(path, source):
            if (
                statement.only_types
                or _ASSET.search(statement.specifier)
                or _TEST_TOOLS.match(statement.specifier)
            ):
                continue
            if (
                statement.kind == "dynamic"
                and not is_test_path(path)
                and not statement.specifier.startswith(".")
            ):
                continue
            if statement.kind != "export" or used is None:
                yield (
                    statement.specifier,
                    (statement.names and frozenset(name for name, _ in statement.names)) or None,
                )
            elif statement.names is None:
                if self._may_export(statement.specifier, path, used):
                    yield statement.specifier, used
            elif names := frozenset(name for name, alias in statement.names if alias in used):
                yield statement.specifier, names

    def _may_export(self, specifier: str, importer: str, names: frozenset[str]) -> bool:
        found = self.resolver.resolve(specifier, importer)
        source = self.resolver.files.read(found) if found else None
        return (
            source is None
            or b"export *" in source
            or b"exports" in source
            or any(name.encode() in source for name in names)
        )

    def _statements(self, path: str, source: bytes) -> Iterator[ImportStatement]:
        if not path.endswith((".json", ".d.ts")):
            yield from imports_of(source)
        if has_jsx(path, source):
            pragma = _JSX_SOURCE.search(source)
            library = (
                pragma[1].decode(errors="replace")
                if pragma
                else self.resolver.options(path).get("jsxImportSource", "react")
            )
            yield ImportStatement(f"{library}/jsx-runtime", "import", None)


def _merged(level: list[tuple[str, Names]]) -> list[tuple[str, Names]]:
    merged: dict[str, Names] = {}
    for path, names in level:
        known = merged.get(path, frozenset())
        merged[path] = None if known is None or names is None else known | names
    return list(merged.items())


@lru_cache(maxsize=4096)
def has_jsx(path: str, source: bytes) -> bool:
    may_have = path.endswith(("x", ".js")) and not path.startswith(PACKAGES)
    return (
        may_have
        and bool(re.search(rb"(?:[(=>]|return)\s*<[A-Za-z>]", source))
        and (b"</" in source or b"/>" in source)
    )
