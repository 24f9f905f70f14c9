"""Finds the files whose imports matter to a change, so that only their packages are fetched."""

import re
from collections.abc import Collection, Iterator, Mapping

# A pattern, since parsing every file of a large repository would take longer than the search that follows.
_IMPORT = re.compile(
    rb"^[ \t]*(?:from +(\.*)([\w.]*) +import +(\([^)]*|.*)|import +([\w., ]+))", re.MULTILINE
)


def importers_near(sources: Mapping[str, bytes], changed: Collection[str]) -> list[str]:
    """The changed files, then what they import, nearest first. Then their tests and callers, by name."""
    by_name: dict[str, list[str]] = {}
    for path in sources:
        parts = _module_of(path)
        for start in range(len(parts)):  # any folder may be the one on `sys.path`
            if "/".join([*parts[:start], "__init__.py"]) not in sources or not start:
                by_name.setdefault(".".join(parts[start:]), []).append(path)
    found = dict.fromkeys(sorted(path for path in changed if path in sources))
    for path in (waiting := list(found)):
        for imported in (each for name in _imported(path, sources[path]) for each in by_name.get(name, ())):
            if imported not in found:
                found[imported] = None
                waiting.append(imported)
    names = {re.escape(word) for path in changed if path in sources for word in _module_of(path)[-2:]}
    mention = re.compile(
        rf"^[ \t]*(?:from|import) .*\b(?:{'|'.join(names)})\b".encode(errors="replace"), re.M
    )
    return [
        *found,
        *(path for path in sources if names and path not in found and mention.search(sources[path])),
    ]


def _module_of(path: str) -> list[str]:
    return path.removesuffix(".py").removesuffix("/__init__").split("/")


def _imported(path: str, source: bytes) -> Iterator[str]:
    """Each dotted name that the file may import, with the packages above it, its own included."""
    folder = path.split("/")[:-1]
    names = [folder]
    for dots, origin, members, plain in _IMPORT.findall(source):
        base = folder[: len(folder) + 1 - len(dots)] if dots else []
        base += origin.decode().split(".") if origin else []
        words = re.findall(r"[\w.]+", (members or plain).decode(errors="replace"))
        names += (base + word.split(".") for word in words or ["*"])
    return (".".join(parts[:end]) for parts in names for end in range(1, len(parts) + 1))
