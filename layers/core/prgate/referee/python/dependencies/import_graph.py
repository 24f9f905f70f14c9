"""Which of a repository's files import which: for choosing the packages to fetch, and finding new cycles."""

import re
from collections.abc import Collection, Iterator, Mapping

from prgate.referee.python.guest.frameworks import why_unavailable

# A pattern, since parsing every file of a large repository would take longer than the search that follows.
_STATEMENT = rb"(?:from +(\.*)([\w.]*) +import +(\([^)]*|.*)|import +([\w., ]+))"
_IMPORT = re.compile(rb"^[ \t]*" + _STATEMENT, re.MULTILINE)
_TOP_LEVEL_IMPORT = re.compile(rb"^" + _STATEMENT, re.MULTILINE)


class ImportGraph:
    """Each of `sources` is a file's old text, followed by its new text if that differs."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._by_name: dict[str, list[str]] = {}
        for path in sources:
            parts = _module_of(path)
            for start in range(len(parts)):  # any folder may be the one on `sys.path`
                if "/".join([*parts[:start], "__init__.py"]) not in sources or not start:
                    self._by_name.setdefault(".".join(parts[start:]), []).append(path)

    def importers_near(self, changed: Collection[str]) -> list[str]:
        """The changed files, then what they import, nearest first. Then their tests and callers, by name."""
        sources, found = self._sources, dict.fromkeys(self._reach(sorted(changed), _IMPORT))
        names = {re.escape(word) for path in changed if path in sources for word in _module_of(path)[-2:]}
        mention = re.compile(
            rf"^[ \t]*(?:from|import) .*\b(?:{'|'.join(names)})\b".encode(errors="replace"), re.M
        )
        return [
            *found,
            *(path for path in sources if names and path not in found and mention.search(sources[path])),
        ]

    def imports_a_framework(self, changed: Collection[str]) -> bool:
        """Whether importing one of the changed files needs a framework that the sandbox cannot run."""
        return any(
            why_unavailable(name) and name not in self._by_name
            for path in self._reach(sorted(changed), _TOP_LEVEL_IMPORT)
            for name in _imported(path, self._sources[path], _TOP_LEVEL_IMPORT)
        )

    def gains_a_cycle(self, path: str, old: bytes) -> bool:
        """Whether the file has a new top-level import that leads back to it."""
        gained = set(self._imports(path, self._sources.get(path, b""), _TOP_LEVEL_IMPORT))
        gained -= set(self._imports(path, old, _TOP_LEVEL_IMPORT))
        # The packages above the file are being imported already, and do not start again.
        above = {other for other in self._imports(path, b"", _TOP_LEVEL_IMPORT) if other != path}
        return path in self._reach(sorted(gained), _TOP_LEVEL_IMPORT, above)

    def _imports(self, path: str, source: bytes, pattern: re.Pattern[bytes]) -> Iterator[str]:
        return (each for name in _imported(path, source, pattern) for each in self._by_name.get(name, ()))

    def _reach(
        self, start: list[str], pattern: re.Pattern[bytes], avoid: Collection[str] = ()
    ) -> Iterator[str]:
        """The files of `start` and all that they import, nearest first."""
        waiting = [path for path in start if path in self._sources]
        seen = {*waiting, *avoid}
        for path in waiting:
            yield path
            for imported in self._imports(path, self._sources[path], pattern):
                if imported not in seen:
                    seen.add(imported)
                    waiting.append(imported)


def _module_of(path: str) -> list[str]:
    return path.removesuffix(".py").removesuffix("/__init__").split("/")


def _imported(path: str, source: bytes, pattern: re.Pattern[bytes]) -> Iterator[str]:
    """Each dotted name that the file may import, with the packages above it, its own included."""
    folder = path.split("/")[:-1]
    names = [folder]
    for dots, origin, members, plain in pattern.findall(source):
        base = folder[: len(folder) + 1 - len(dots)] if dots else []
        base += origin.decode().split(".") if origin else []
        words = re.findall(r"[\w.]+", (members or plain).decode(errors="replace"))
        names += (base + word.split(".") for word in words or ["*"])
    return (".".join(parts[:end]) for parts in names for end in range(1, len(parts) + 1))
