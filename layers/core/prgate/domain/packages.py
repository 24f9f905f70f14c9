"""The packages that a change adds, removes or moves to another version."""

import re
from typing import Literal

from prgate.domain.frozen import Frozen

MAX_MOVES = 200  # that a record keeps
MoveKind = Literal[
    "major", "downgrade", "added", "minor", "other", "removed", "patch"
]  # the most notable first


class PackageMove(Frozen):
    name: str
    before: str = ""  # empty for a package that is added
    after: str = ""
    direct: bool = False  # a changed line of a manifest names it

    @property
    def kind(self) -> MoveKind:
        if not (self.before and self.after):
            return "added" if self.after else "removed"
        old, new = release_of(self.before), release_of(self.after)
        if not (old and new) or old == new:
            return "other"
        if new < old:
            return "downgrade"
        return "major" if old[:1] != new[:1] else "minor" if old[:2] != new[:2] else "patch"


def release_of(version: str) -> tuple[int, ...]:
    """The leading numbers of a version or of a range's lower bound, padded to four, if it has any."""
    found = re.match(r"[v^~=> ]{0,4}(\d{1,14}(?:\.\d{1,14}){0,3})", version)
    return (*map(int, found[1].split(".")), 0, 0, 0)[:4] if found else ()
