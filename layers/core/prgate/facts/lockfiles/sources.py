"""Facts about lockfiles: a new package source, a new hash under one version, and a new install script."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.domain.tree import SYMLINK
from prgate.facts.contents import Contents, read_texts
from prgate.facts.lockfiles import registries
from prgate.facts.lockfiles.formats import parse
from prgate.facts.lockfiles.packages import Hash, Package, default_registry
from prgate.languages import package_format

_SUPERSEDED = ("sha1", "cache ")  # hashes that a package manager replaces when it is upgraded
_MAX_SOURCES = 100
_MAX_LOCATED = 20


def changed_lockfiles(change: Change) -> list[FileChange]:
    """The lockfiles, and the other files that can say where packages come from."""
    return [file for file in change.files if any(map(_names_sources, file.names))]


def find_lockfile_facts(change: Change, files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    old = {file.old_path: _read(file.old_path, contents.before.get(file.old_path)) or [] for file in files}
    new = {}
    for file in files:
        if file.after and _names_sources(file.path):
            packages = None if file.after.mode == SYMLINK else _read(file.path, contents.after.get(file.path))
            if packages is None:
                detail = "the file could not be read or parsed, so its package sources are unknown"
                yield Fact(kind="foreign_registry", path=file.path, detail=detail)
            new[file.path] = packages or []
    known = _sources(old.values())
    unknown = {
        file.path: _unknown_sources(old[file.old_path], new.get(file.path, [])) - known for file in files
    }
    if any(unknown.values()):
        others = (path for path in change.base.entries() if path not in old and _names_sources(path))
        known |= _sources(_read(path, text) or [] for path, text in read_texts(change.base, others).items())
    scripted = {package.name for packages in old.values() for package in packages if package.install_script}
    for file in files:
        packages = new.get(file.path, [])
        before, after = _hashes(old[file.old_path]), _hashes(packages)
        rehashed = {
            release: hashes - before[release]
            for release, hashes in after.items()
            if _rehashed(before[release], hashes)
        }
        yield from _facts(file, _packages_by_source(packages, unknown[file.path] - known), rehashed)
        for name in sorted({package.name for package in packages if package.install_script} - scripted):
            yield Fact(kind="install_script", path=file.path, detail=f"{name} now runs a script at install")


def _names_sources(path: str) -> bool:
    return package_format(path) is not None or registries.is_registry_config(path)


def _read(path: str, text: str | None) -> list[Package] | None:
    return parse(path, text) if package_format(path) else registries.parse(path, text)


def _unknown_sources(old: list[Package], new: list[Package]) -> set[str]:
    """The default registry counts only in a file that named its own before, as that is a change of source."""
    named_one = any(package.sources and "#" not in package.version for package in old)
    return {source for source in _sources([new]) if named_one or not source.startswith(default_registry(""))}


def _hashes(packages: Iterable[Package]) -> dict[str, set[Hash]]:
    """By name and version, since one release can be installed in several places."""
    hashes: dict[str, set[Hash]] = defaultdict(set)
    for package in packages:
        if package.hashes or package.sources:  # a package of the repository's own has no hash
            hashes[f"{package.name} {package.version}"].update(package.hashes)
    return hashes


def _sources(lockfiles: Iterable[Iterable[Package]]) -> set[str]:
    return {source for packages in lockfiles for package in packages for source in package.sources}


def _packages_by_source(packages: Iterable[Package], wanted: set[str]) -> dict[str, dict[str, None]]:
    """The names of the packages that come from each of the wanted sources."""
    foreign: dict[str, dict[str, None]] = defaultdict(dict)
    for package in packages:
        for source in package.sources:
            if source in wanted:
                foreign[source][package.name] = None
    return foreign


def _rehashed(old: set[Hash], new: set[Hash]) -> bool:
    if not old or (new and new <= old):
        return False
    old_names, new_names = {name for name, _ in old}, {name for name, _ in new}
    if not old_names & new_names:
        return not (new and all(name.startswith(_SUPERSEDED) for name in old_names))
    # A release can gain files later, so a list without names may grow.
    return any(name in old_names and (name or not old <= new) for name, _ in new - old)


def _facts(
    file: FileChange, foreign: dict[str, dict[str, None]], rehashed: dict[str, set[Hash]]
) -> Iterator[Fact]:
    added = list(file.added()) if foreign or rehashed else []
    for index, (source, packages) in enumerate(list(foreign.items())[:_MAX_SOURCES]):
        first, *others = packages
        line = _locate(added, [re.sub(r"^\w+://", "", source), first]) if index < _MAX_LOCATED else None
        detail = f"{source} is a new source, for {first}" + (f" and {len(others)} more" if others else "")
        yield Fact(kind="foreign_registry", path=file.path, line=line, detail=detail, source=source)
    if len(foreign) > _MAX_SOURCES:
        yield Fact(kind="foreign_registry", path=file.path, detail=f"over {_MAX_SOURCES} new sources")
    for release, hashes in list(rehashed.items())[:_MAX_LOCATED]:
        line = _locate(added, [digest for _, digest in sorted(hashes)[:1]])
        detail = f"the hash of {release} {'changed' if hashes else 'was removed'}, but not its version"
        yield Fact(kind="foreign_registry", path=file.path, line=line, detail=detail)


def _locate(added: Sequence[tuple[int, str]], clues: Iterable[str]) -> int | None:
    return next((line for clue in clues for line, text in added if clue in text), None)
