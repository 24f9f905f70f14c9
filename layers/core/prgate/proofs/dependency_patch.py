"""The `dependency-patch` proof: every package that moves, moves up by a patch version from the same source.

The lockfile's parser says which packages move. Since a parser skips some fields, the two texts must also be
equal once versions, hashes and the like are blanked. The proof covers all dependency files, or none.
"""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from prgate.domain.change import Change, FileChange
from prgate.facts.lockfiles.formats import parse
from prgate.facts.lockfiles.packages import Package
from prgate.languages import is_lockfile, is_manifest, package_format
from prgate.proofs.versions import FileVersions

_RELEASE = re.compile(
    r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?(?:/go\.mod|-(?:x86|arm|aarch|java|x64)[\w-]*)?"
)
_PATCH_LEVEL = re.compile(r"(?<![\d.])(\d++\.\d++)(?:\.\d++){0,2}")
_VOLATILE = re.compile(
    r"\b(?:sha\d++[-:=]|h1:|\w++/)?[0-9a-f]{32,}+\b|\b(?:sha\d++[-:]|h1:)[\w+/]++=*+"
    r"|\b(?:checksum|content-hash) = \"\w++\"|(?<=\.tgz#)\w++|\bsize = \d++|\d{4}-\d\d-\d\dT[\d:.+Z]++"
)
# One line for each file of a release, whose number can change. The parser checks where each comes from.
_ARTIFACT = re.compile(
    r"""\s*+(?:\{ ?(?:file|url) = "[^"]*+"(?:, [\w-]++ = "[^"]*+"|, )*+ ?\}|"?(?:--hash=)?"?)[,\\ ]*+"""
)
# Numbers that are no package's version: those in pip's options, and in conditions on the version of Python.
_NOT_A_RELEASE = re.compile(
    r"""^[ \t]*+-(?!-hash)[a-z-][^\n]*+|python_(?:full_)?version *+[<>=!~]++ *+\\?["'][\d.]++""", re.M
)
_DEPENDENCY_KEY = re.compile(
    r"(?:dev|optional|build)?-?[dD]ependencies|dependency-groups|require(?:-dev)?|(?:dev-)?packages"
)
_GO_REQUIREMENT = re.compile(r"(?:require |\t)(\S+) (v\S+)(?: // indirect)?")


def applies(file: FileChange) -> bool:
    return any(is_lockfile(name) or is_manifest(name) for name in file.names)


def prove(files: Sequence[FileVersions], change: Change) -> Iterator[str]:
    texts = {versions.path: pair for versions in files if (pair := versions.texts())}
    if len(texts) != sum(map(applies, change.files)) or any(v.file.status != "modified" for v in files):
        return
    locked = {path: pair for path, pair in texts.items() if package_format(path) not in (None, "pipfile")}
    moves = [_patched_packages(path, *pair) for path, pair in locked.items()]
    moved = {_normal(name) for names in moves for name in names or ()}
    if not moved or None in moves or any(_blanked(old) != _blanked(new) for old, new in texts.values()):
        return
    if all(_only_names(moved, path, *pair) for path, pair in texts.items() if path not in locked):
        yield from texts


def is_patch(old: str, new: str) -> bool:
    """Whether `new` is a later patch of the same release. Under 0.1, any change may break."""
    first, second = (_RELEASE.fullmatch(version) for version in (old, new))
    if not first or not second:
        return False
    a, b = ([int(part or 0) for part in found.groups()] for found in (first, second))
    return a[:2] == b[:2] != [0, 0] and a < b


def _patched_packages(path: str, old: str, new: str) -> set[str] | None:
    """The names of the packages that move, or None if anything else happens to a package."""
    before, after = parse(path, old), parse(path, new)
    if before is None or after is None:
        return None
    gone, come = _by_name(set(before) - set(after)), _by_name(set(after) - set(before))
    if gone.keys() != come.keys() or any(len(gone[name]) != len(come[name]) for name in gone):
        return None
    for a, b in (pair for name in gone for pair in zip(gone[name], come[name], strict=True)):
        is_own = not a.sources and package_format(path) != "go_sum"
        # An install script that stays is still new code that runs on every machine that installs it.
        if (
            is_own
            or b.install_script
            or (a.sources, a.remark, bool(a.hashes)) != (b.sources, b.remark, bool(b.hashes))
        ):
            return None
        # An index serves every package's files from one host, so each must be named for this release.
        archives = [
            _normal(name) for name, _ in b.hashes if name.endswith((".whl", ".gz", ".zip", ".bz2", ".egg"))
        ]
        if not is_patch(a.version, b.version) or not all(
            name.startswith(_normal(f"{b.name}-{b.version}-")) for name in archives
        ):
            return None
    return set(gone)


def _by_name(packages: set[Package]) -> dict[str, list[Package]]:
    by_name = defaultdict(list)
    for package in sorted(packages, key=lambda p: (_PATCH_LEVEL.sub(r"\1", p.version), p.version, p.remark)):
        by_name[package.name].append(package)
    return by_name


def _blanked(text: str) -> list[str]:
    """The lines without what a patch changes: the third number of a version, hashes, sizes and times."""
    exact = _NOT_A_RELEASE.findall(text)
    text = re.sub(r"/[0-9a-f]{2}/[0-9a-f]{2}/(?=[0-9a-f]{32})", "/", text)
    lines = _PATCH_LEVEL.sub(r"\1", _VOLATILE.sub("", text)).split("\n")
    return exact + [line.rstrip("\\, ") for line in lines if not _ARTIFACT.fullmatch(line)]


def _only_names(moved: set[str], path: str, old: str, new: str) -> bool:
    """Whether all that changes in a manifest is the version that it asks of packages which moved."""
    try:
        if path.endswith((".json", ".toml", "Pipfile")):
            load = json.loads if path.endswith(".json") else tomllib.loads
            named = list(_changed_dependencies(load(old), load(new), ()))
        else:
            pairs = [
                pair for pair in zip(old.split("\n"), new.split("\n"), strict=True) if pair[0] != pair[1]
            ]
            named = [_line_names(path, before, after) for before, after in pairs]
    except (ValueError, RecursionError):
        return False
    return all(name and _normal(name) in moved for name in named)


def _changed_dependencies(old: Any, new: Any, keys: tuple[str, ...]) -> Iterator[str | None]:
    """The package that each changed value is about, or None for a value that is no dependency."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _changed_dependencies(old[key], new[key], (*keys, key))
    elif isinstance(old, list) and isinstance(new, list):
        for pair in zip(old, new, strict=True):
            yield from _changed_dependencies(*pair, (*keys, "[]"))
    elif old != new:
        is_dependency = (
            isinstance(new, str) and isinstance(old, str) and any(map(_DEPENDENCY_KEY.fullmatch, keys))
        )
        if not is_dependency or not _only_versions_rise(old, new):
            yield None
        elif keys[-1] == "[]":
            yield re.findall(r"[\w.-]*", new)[0]
        else:
            yield keys[-2] if keys[-1] == "version" and not _DEPENDENCY_KEY.fullmatch(keys[-2]) else keys[-1]


def _line_names(path: str, old: str, new: str) -> str | None:
    pattern = _GO_REQUIREMENT if path.endswith("go.mod") else re.compile(r"""\s*gem ["']([\w.-]+)["'].*""")
    found = pattern.fullmatch(new)
    return found[1] if found and _only_versions_rise(old, new) else None


def _only_versions_rise(old: str, new: str) -> bool:
    parts = zip(*(re.split(r"(\d+(?:\.\d+)+)", text) for text in (old, new)), strict=True)
    return not re.search(r"://|[#;].*\d|git[+:@]", new) and all(a == b or is_patch(a, b) for a, b in parts)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())
