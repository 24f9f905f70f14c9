"""Where the names on changed lines are defined, and who calls the changed functions.

Names are matched and ranked by nearness. No types are inferred, so a common name can match wrongly.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from prgate.languages.parsing import family_of
from prgate.languages.symbols import Symbol, Use
from prgate.reviewer.related_code import LocatedDefinition
from prgate.reviewer.sources import WORD, RepoFile

_FILES_PER_NAME = 12
_CALLERS_PER_NAME = 4
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize")


class NameResolver:
    """Resolves the names of one changed file, old or new, against the files of the new version."""

    def __init__(self, source: RepoFile, sources: Sequence[RepoFile]) -> None:
        self.source = source
        self._same_language = [s for s in sources if family_of(s.path) == family_of(source.path)]
        self._imports = {
            definition: " ".join(source.raw_lines[definition.start - 1 : definition.end])
            for definition in source.outline.definitions
            if definition.kind == "import"
        }
        self._imported = {word for text in self._imports.values() for word in WORD.findall(text)}

    def imports_of(self, use: Use) -> list[Symbol]:
        if use.member or use.name not in self._imported:
            return []
        return [found for found, text in self._imports.items() if use.name in WORD.findall(text)]

    def definitions_of(self, use: Use) -> list[LocatedDefinition]:
        """The likeliest first."""
        statement = " ".join(self._imports[found] for found in self.imports_of(use))
        alias = re.search(rf"\b(\w+) as {re.escape(use.name)}\b", statement)
        name = alias[1] if alias else use.name
        # In Python and JavaScript, a bare name from another file has to be imported.
        confined = not (use.member or statement) and family_of(self.source.path) in ("python", "javascript")
        reachable = [s for s in self._same_language if s.path == self.source.path or not confined]
        holders = [
            s for s in reachable if name.lstrip("@") in s.words and (self.source.is_test or not s.is_test)
        ]
        hints = set(WORD.findall(statement)) or self._imported
        holders.sort(key=lambda source: (not _may_define(source, name), -self._nearness(source, hints)))
        here = self.source.outline.enclosing(use.line)
        scored = [
            (score + self._nearness(source, hints), LocatedDefinition(source, definition))
            for source in holders[:_FILES_PER_NAME]
            for definition in source.outline.definitions
            if definition.name == name and (score := self._fit(use, here, source, definition)) is not None
        ]
        return [place for _, place in sorted(scored, key=lambda pair: -pair[0])]

    def callers_of(self, definition: Symbol) -> Iterator[tuple[RepoFile, int]]:
        owner = definition.parent
        name = owner.name if owner and definition.name in _CONSTRUCTORS else definition.name
        call = re.compile(
            rf"(?<![\w$]){re.escape(name)}" + (r"\(" if definition.kind == "function" else r"\b")
        )
        stem = PurePosixPath(self.source.path).stem
        holders = [source for source in self._same_language if name in source.words]
        holders.sort(key=lambda s: (s.is_test, s.path != self.source.path, stem not in s.words))
        left = _CALLERS_PER_NAME
        for source in holders[:_FILES_PER_NAME]:
            lines = {at for at, text in enumerate(source.raw_lines, 1) if call.search(text)}
            lines -= {d.line for d in source.outline.definitions if d.name == name} if lines else set()
            for line in sorted({use.line for use in source.outline.uses(lines) if use.name == name})[:left]:
                yield source, line
                left -= 1
            if not left:
                return

    def _nearness(self, source: RepoFile, hints: set[str]) -> int:
        there, here = PurePosixPath(source.path), PurePosixPath(self.source.path)
        return 4 if there == here else 2 * (there.stem in hints) + (there.parent == here.parent)

    def _fit(self, use: Use, here: Symbol | None, source: RepoFile, found: Symbol) -> int | None:
        """How well a definition's place suits a use, or None if the use cannot mean it."""
        owner, same_file = found.parent, source.path == self.source.path
        if owner is None:
            return 0 if use.member else 3
        inside = same_file and here is not None and f"{here.qualified}.".startswith(f"{owner.qualified}.")
        if owner.kind == "function":
            return 6 if inside and not use.member else None
        if not use.member and family_of(source.path) in ("python", "javascript"):
            return None
        on_self = re.search(
            rf"\b(self|this|cls)\.{re.escape(use.name)}\b", self.source.raw_lines[use.line - 1]
        )
        return 1 + 2 * (owner.name in self.source.words) + 4 * bool(inside and (on_self or not use.member))


def _may_define(source: RepoFile, name: str) -> bool:
    """A guess that saves parsing every file that merely uses a common name."""
    signs = [f"{word} {name}" for word in ("def", "class", "function", "func", "fn", "type", "struct")]
    return any(sign in source.text for sign in (*signs, f"{name} =", f"\n{name}:", f"self.{name}:"))
