"""Follows names between the files of one version: where an import is defined, and who uses a definition."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from prgate.languages import is_test_path
from prgate.languages.parsing import parse
from prgate.referee.javascript.modules.imports import imports_of
from prgate.referee.javascript.modules.resolver import Resolver
from prgate.referee.javascript.plan.definitions import WHOLE, Binding, ModuleDefinition, ParsedModule
from prgate.referee.javascript.syntax import Insertions, children, field, key_of

MAX_IMPORTERS = 10
MAX_HOPS = 8


class Located(NamedTuple):
    file: ParsedModule
    name: str  # as that file calls it


def stem_of(path: str) -> str:
    """The word by which other files import this one."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) or stem if stem == "index" else stem


class NameIndex:
    """`nearby` are the files that are searched for importers, nearest to the change first.

    `shared` holds the parsed files of both versions.
    """

    def __init__(
        self, resolver: Resolver, nearby: list[str], shared: dict[tuple[str, bytes], ParsedModule | None]
    ) -> None:
        self.resolver, self.files = resolver, resolver.files
        self.texts = {path: source for path in nearby if (source := self.files.fetched(path)) is not None}
        self._parsed = shared

    def file(self, path: str | None) -> ParsedModule | None:
        """None if it cannot be read or parsed."""
        if path is None or (source := self.files.read(path)) is None:
            return None
        if (path, source) not in self._parsed:
            tree = parse(path, source)
            is_whole = tree and tree.root_node.end_byte >= len(source.rstrip())
            self._parsed[path, source] = (
                ParsedModule(path, source, tree.root_node) if tree and is_whole else None
            )
        return self._parsed[path, source]

    def exported(self, path: str | None, name: str, hops: int = 0) -> Located | None:
        """Where an export is defined."""
        source = self.files.read(path) if path and hops < MAX_HOPS else None
        may_have = source and (
            name in ("default", WHOLE)
            or name.encode() in source
            or b"export *" in source
            or b"module.exports" in source
        )
        file = self.file(path) if may_have else None
        if file is None:
            return None
        if name == WHOLE and file.is_commonjs:
            name = "default"
        if name in file.exports:
            return self.local(file, file.exports[name], hops + 1)
        stars = [*file.stars] if name != "default" else []
        if file.is_commonjs and (whole := file.bindings.get(file.exports.get("default", ""))):
            stars.append(whole.specifier)
        found = (self.exported(self.resolver.resolve(star, file.path), name, hops + 1) for star in stars)
        return next(filter(None, found), None)

    def names_from(self, specifier: str, importer: str, hops: int = 0) -> list[str]:
        """The names that `export * from` this specifier passes on."""
        file = self.file(self.resolver.resolve(specifier, importer)) if hops < MAX_HOPS else None
        if file is None:
            return []
        passed_on = [name for star in file.stars for name in self.names_from(star, file.path, hops + 1)]
        return [name for name in (*file.exports, *passed_on) if name != "default"]

    def spell_out(self, file: ParsedModule, name: str) -> None:
        """Makes a value that `export *` passes on an export of the file's own, as if it were listed."""
        for star in file.stars if name not in file.exports else ():
            found = self.exported(self.resolver.resolve(star, file.path), name)
            if found and found.name in found.file.definitions:
                file.exports[name], file.bindings[f"export {name}"] = f"export {name}", Binding(star, name)
                return

    def local(self, file: ParsedModule, name: str, hops: int = 0) -> Located | None:
        """Where a name that the file uses is defined."""
        if binding := file.bindings.get(name):
            return self.exported(self.resolver.resolve(binding.specifier, file.path), binding.name, hops + 1)
        return Located(file, name) if name in file.declarations or name in file.definitions else None

    def is_value(self, file: ParsedModule, name: str) -> bool:
        """False for a type, and for a name whose definition is not found."""
        found = self.local(file, name)
        return bool(found and found.name in found.file.definitions)

    def importers(self, path: str) -> Iterator[str]:
        """The files, tests aside, that import this one directly."""
        word = stem_of(path).encode()
        folder = posixpath.dirname(path)
        for other, source in self.texts.items():
            if (word in source or other.startswith(folder)) and other != path and not is_test_path(other):
                specifiers = {one.specifier for one in imports_of(source) if not one.only_types}
                if any(self.resolver.resolve(specifier, other) == path for specifier in specifiers):
                    yield other

    def users(
        self, file: ParsedModule, definition: ModuleDefinition
    ) -> Iterator[tuple[ParsedModule, ModuleDefinition]]:
        """The definitions that mention this one, in its own file and in the files that import it."""
        word = definition.member if definition.member not in ("", "constructor") else definition.owner
        yield from (
            (file, other)
            for other in file.definitions.values()
            if other is not definition and word in other.mentions
        )
        for other, names in self.importers_of_name(file, definition.owner) if not definition.private else ():
            for user in other.definitions.values():
                if word in user.mentions if word != definition.owner else names & user.mentions:
                    yield other, user

    def importers_of_name(self, file: ParsedModule, local: str) -> Iterator[tuple[ParsedModule, set[str]]]:
        """The files that import one of this file's names, directly or not, with what they call it."""
        exported = [name for name, own in file.exports.items() if own == local]
        words = [(stem_of(file.path) if name == "default" else name).encode() for name in exported]
        paths = [
            path
            for path, source in self.texts.items()
            if any(word in source for word in words) and path != file.path and not is_test_path(path)
        ]
        # A file that only has the word, say in a comment, is not worth parsing.
        paths = [path for path in paths[:200] if self._may_import(path, exported, file.path)]
        for other in filter(None, map(self.file, paths[:MAX_IMPORTERS])):
            names = set()
            for alias, binding in other.bindings.items():
                target = self.resolver.resolve(binding.specifier, other.path)
                for name in exported:
                    if binding.name in (name, WHOLE) and self.exported(target, name) == (file, local):
                        names.add(name if binding.name == WHOLE and name != "default" else alias)
            if not names and any(
                one.kind in ("dynamic", "require")
                and self.resolver.resolve(one.specifier, other.path) == file.path
                for one in imports_of(other.source)
            ):
                names = set(exported)  # an import inside a function has no binding
            if names:
                yield other, names

    def _may_import(self, path: str, names: list[str], origin: str) -> bool:
        return any(
            not one.only_types
            and (
                any(name in names and name != "default" for name, _ in one.names or ())
                or self.resolver.resolve(one.specifier, path) == origin
            )
            for one in imports_of(self.texts[path])
        )

    def is_published(self, file: ParsedModule, local: str) -> bool:
        """Whether the package's own entry points export this name, so that it has callers elsewhere."""
        if local in file.bindings and local in file.exports.values():
            return file.path in self.resolver.entry_points(file.path) and self.is_value(file, local)
        return any(self.published_as(file, local))

    def published_as(self, file: ParsedModule, local: str) -> Iterator[tuple[str, str]]:
        """Each entry point that exports this definition, with the name that it has there."""
        names = sorted({local, *(name for name, own in file.exports.items() if own == local)})
        for entry in self.resolver.entry_points(file.path):
            yield from ((entry, name) for name in names if self.exported(entry, name) == (file, local))

    def with_type_exports_marked(self, file: ParsedModule) -> bytes:
        """The source, with `type` before each type that it passes on. tsc drops those, but esbuild cannot."""
        marks = Insertions()
        statements = (node for node in children(file.root) if node.type == "export_statement")
        clauses = (part for node in statements for part in children(node) if part.type == "export_clause")
        for one in (one for clause in clauses for one in children(clause)):
            name = key_of(field(one, "alias") or field(one, "name"))
            found = self.local(file, file.exports[name])
            if found and found.name not in found.file.definitions and name not in file.only_types:
                marks.around(one.start_byte, one.end_byte, "type ")
        return marks.apply(file.source)
