"""Lists the packages that a change adds, removes or moves, for the comment. No rule reads this."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import get_args

from prgate.domain.change import Change
from prgate.domain.packages import MAX_MOVES, MoveKind, PackageMove, release_of
from prgate.facts.contents import read_contents
from prgate.facts.lockfiles.formats import parse
from prgate.facts.lockfiles.packages import Package
from prgate.languages import is_manifest, package_format

_Move = tuple[str, str, str]
_REQUIREMENT = re.compile(
    r"""\s*+(?:gem |require )?["']?([@A-Za-z][\w./-]*+)(?:\[[\w, -]*+\])?["']?\s*+(?:[:,]|=(?!=))?\s*+["']?"""
    r"((?:[\^~>=]{0,2} ?|v)\d++\.[\w.+-]++)"
)
_NO_PACKAGE = re.compile(r"(?:.*[-_])?version|requires-python|python|node|go|toolchain|ruby|php")


def find_package_moves(change: Change) -> tuple[PackageMove, ...]:
    """At most `MAX_MOVES`: those that a manifest names first, and then the largest moves."""
    manifests = [file for file in change.files if is_manifest(file.path)]
    # go.sum also lists versions that are not built. go.mod has the ones that are.
    lockfiles = [
        f for f in change.files if f.edited and package_format(f.path) not in (None, "go_sum", "pipfile")
    ]
    contents = read_contents(change, lockfiles)
    moves: set[_Move] = set()
    for file in lockfiles:
        old = parse(file.old_path, contents.before.get(file.old_path)) if file.before else []
        new = parse(file.path, contents.after.get(file.path)) if file.after else []
        if old is not None and new is not None:
            moves.update(_moves(_locked(old), _locked(new)))
    locked = {_normal(name) for name, _, _ in moves}
    direct: set[str] = set()
    for file in manifests:
        asked = list(_moves(_asked(file.removed()), _asked(file.added())))
        direct.update(_normal(name) for name, _, _ in asked)
        if not package_format(file.path):
            moves.update(move for move in asked if _normal(move[0]) not in locked)
    found = (
        PackageMove(name=n[:200], before=a[:60], after=b[:60], direct=_normal(n) in direct)
        for n, a, b in moves
    )
    kinds = get_args(MoveKind)
    ordered = sorted(found, key=lambda m: (not m.direct, kinds.index(m.kind), m.name, m.before, m.after))
    return tuple(ordered[:MAX_MOVES])


def _locked(packages: Iterable[Package]) -> set[tuple[str, str]]:
    return {(p.name, p.version) for p in packages if p.sources and p.version and not p.name.startswith("(")}


def _asked(lines: Iterable[tuple[int, str]]) -> set[tuple[str, str]]:
    found = (_REQUIREMENT.match(text[:300]) for _, text in lines)
    return {(each[1], each[2].strip()) for each in found if each and not _NO_PACKAGE.fullmatch(each[1])}


def _moves(old: set[tuple[str, str]], new: set[tuple[str, str]]) -> Iterator[_Move]:
    """Several versions of a package can be installed at once. Those of one major version are paired first."""
    gone: dict[str, list[str]] = defaultdict(list)
    come: dict[str, list[str]] = defaultdict(list)
    majors = [{(name, release_of(version)[:1]) for name, version in side} for side in (old - new, new - old)]
    shared = majors[0] & majors[1]

    def order(release: tuple[str, str]) -> tuple[bool, tuple[int, ...], str]:
        name, version = release
        return (name, release_of(version)[:1]) in shared, release_of(version), version

    for side, releases in ((gone, old - new), (come, new - old)):
        for name, version in sorted(releases, key=order, reverse=True):
            side[name].append(version)
    for name in {*gone, *come}:
        yield from ((name, *pair) for pair in zip_longest(gone[name], come[name], fillvalue=""))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())
