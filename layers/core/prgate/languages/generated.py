"""Finds the files that `.gitattributes` marks as generated."""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from prgate.domain.diff import decode
from prgate.domain.globs import matches
from prgate.domain.tree import Tree

# https://github.com/github-linguist/linguist/blob/main/docs/overrides.md
_SETTINGS = {
    "linguist-generated": True,
    "linguist-generated=true": True,
    "linguist-generated=false": False,
    "-linguist-generated": False,
    "!linguist-generated": False,
}


def generated_paths(tree: Tree, paths: Collection[str]) -> set[str]:
    """Those of `paths` that the tree marks `linguist-generated`. As in git, the deepest, last line wins."""
    files = {str(folder / ".gitattributes") for path in paths for folder in PurePosixPath(path).parents}
    generated: set[str] = set()
    for name, data in sorted(tree.read(sorted(files)).items(), key=lambda file: file[0].count("/")):
        folder = name.removesuffix(".gitattributes")
        inside = [path for path in paths if path.startswith(folder)]
        for pattern, is_generated in _rules(decode(data).removeprefix("\ufeff")):
            matching = {path for path in inside if _matches(pattern, path.removeprefix(folder))}
            generated = generated | matching if is_generated else generated - matching
    return generated


def _rules(text: str) -> Iterator[tuple[str, bool]]:
    for pattern, *attributes in filter(None, map(str.split, text.splitlines())):
        if not pattern.startswith(("#", "!", "[attr]")):
            yield from ((pattern, _SETTINGS[name]) for name in attributes if name in _SETTINGS)


def _matches(pattern: str, path: str) -> bool:
    """Unlike in .gitignore, a pattern that matches a folder does not match the files in it."""
    last = pattern.rpartition("/")[2]
    try:
        return bool(last) and matches((pattern,), path) and matches((last,), path.rpartition("/")[2])
    except ValueError:  # git skips a malformed pattern too
        return False
