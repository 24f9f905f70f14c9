"""The `dependency-patch` proof: every package that moves, moves up by a patch version from the same source.

The lockfile's parser says which packages move. Since a parser skips some fields, the two texts must also be
equal once versions, hashes and the like are blanked. The proof covers all dependency files, or none.
"""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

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
# Numbers that are no package's version: those in pip's options, in conditions on the version of Python, of
# Ruby and Bundler themselves, and in Go's exclusions.
_NOT_A_RELEASE = re.compile(
    r"""^[ \t]*+-(?!-hash)[a-z-][^\n]*+|python_(?:full_)?version *+[<>=!~]++ *+\\?["'][\d.]++"""
    r"|^(?:RUBY VERSION|BUNDLED WITH)\n[^\n]*+|^(?:exclude|replace|retract) \([^)]*+",
    re.M,
)
_DEPENDENCY_KEY = re.compile(
    r"(?:dev|optional|build)?-?[dD]ependencies|dependency-groups|require(?:-dev)?|(?:dev-)?packages"
)
_GO_REQUIREMENT = re.compile(r"(?:require |\t)(\S+) (v\S+)(?: // indirect)?")


class _Requirement(NamedTuple):
    name: str
    versions: set[str]  # those that the manifest did not name before


def applies(file: FileChange) -> bool:
    return any(is_lockfile(name) or is_manifest(name) for name in file.names)


def prove(files: Sequence[FileVersions], change: Change) -> Iterator[str]:
    texts = {versions.path: pair for versions in files if (pair := versions.texts())}
    if len(texts) != sum(map(applies, change.files)) or any(v.file.status != "modified" for v in files):
        return
    locked = {path: pair for path, pair in texts.items() if package_format(path) not in (None, "pipfile")}
    moves = {path: _patched_packages(path, *pair) for path, pair in locked.items()}
    if not any(moves.values()) or None in moves.values():
        return
    if not all(_only_patch_levels_rise(*pair) for pair in texts.values()):
        return
    for path in texts.keys() - locked.keys():
        # A manifest's lockfile lies beside it, or above it in a workspace.
        above = (moved for lock, moved in moves.items() if path.startswith(lock[: lock.rfind("/") + 1]))
        if not _follows([package for moved in above for package in moved or ()], path, *texts[path]):
            return
    yield from texts


def is_patch(old: str, new: str) -> bool:
    """Whether `new` is a later patch of the same release. Under 0.1, any change may break."""
    first, second = (_RELEASE.fullmatch(version) for version in (old, new))
    if not first or not second:
        return False
    a, b = ([int(part or 0) for part in found.groups()] for found in (first, second))
    return a[:2] == b[:2] != [0, 0] and a < b


def _patched_packages(path: str, old: str, new: str) -> list[Package] | None:
    """The packages that move, as they are afterwards, or None if anything else happens to a package."""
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
            or _names_another_release(b)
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
    return [package for packages in come.values() for package in packages]


def _names_another_release(package: Package) -> bool:
    """Whether it is downloaded from an address that its name and version do not account for."""
    try:
        return any(key.endswith(("resolved", "tarball")) for key, _ in package.details())
    except ValueError:
        return True


def _by_name(packages: set[Package]) -> dict[str, list[Package]]:
    by_name = defaultdict(list)
    for package in sorted(packages, key=lambda p: (_PATCH_LEVEL.sub(r"\1", p.version), p.version, p.remark)):
        by_name[package.name].append(package)
    return by_name


def _only_patch_levels_rise(old: str, new: str) -> bool:
    """A package that stays can still be pointed at an older one, which no list of packages shows."""
    before, after = _without_hashes(old), _without_hashes(new)
    if _PATCH_LEVEL.sub(r"\1", before) != _PATCH_LEVEL.sub(r"\1", after):
        return False
    pairs = zip(_PATCH_LEVEL.finditer(before), _PATCH_LEVEL.finditer(after), strict=True)
    rise = not any(is_patch(b[0], a[0]) for a, b in pairs if a[0] != b[0])
    return rise and _NOT_A_RELEASE.findall(old) == _NOT_A_RELEASE.findall(new)


def _without_hashes(text: str) -> str:
    """Without what a patch changes besides its version: hashes, sizes, times and the list of its files."""
    text = re.sub(r"/[0-9a-f]{2}/[0-9a-f]{2}/(?=[0-9a-f]{32})", "/", text)
    lines = _VOLATILE.sub("", text).split("\n")
    return "\n".join(line.rstrip("\\, ") for line in lines if not _ARTIFACT.fullmatch(line))


def _follows(moved: Sequence[Package], path: str, old: str, new: str) -> bool:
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
    return all(wanted and any(_satisfies(package, wanted) for package in moved) for wanted in named)


def _satisfies(package: Package, wanted: _Requirement) -> bool:
    """A manifest that asks for more than is locked makes the installer fetch a release that nobody saw."""
    too_old = any(is_patch(package.version, version) for version in wanted.versions)
    return _normal(package.name) == _normal(wanted.name) and not too_old


def _changed_dependencies(old: Any, new: Any, keys: tuple[str, ...]) -> Iterator[_Requirement | None]:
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
            yield _requirement(re.findall(r"[\w.-]*", new)[0], old, new)
        else:
            in_table = keys[-1] == "version" and not _DEPENDENCY_KEY.fullmatch(keys[-2])
            yield _requirement(keys[-2] if in_table else keys[-1], old, new)


def _line_names(path: str, old: str, new: str) -> _Requirement | None:
    pattern = _GO_REQUIREMENT if path.endswith("go.mod") else re.compile(r"""\s*gem ["']([\w.-]+)["'].*""")
    found = pattern.fullmatch(new)
    return _requirement(found[1], old, new) if found and _only_versions_rise(old, new) else None


def _requirement(name: str, old: str, new: str) -> _Requirement:
    before, after = (set(re.findall(r"\d+(?:\.\d+)+", text)) for text in (old, new))
    return _Requirement(name, after - before)


def _only_versions_rise(old: str, new: str) -> bool:
    parts = zip(*(re.split(r"(\d+(?:\.\d+)+)", text) for text in (old, new)), strict=True)
    return not re.search(r"://|[#;].*\d|git[+:@]", new) and all(a == b or is_patch(a, b) for a, b in parts)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())
