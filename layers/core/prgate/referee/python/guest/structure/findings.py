"""Findings that two versions' syntax trees prove: errors that stop, and branches that are gone.

Each is reported only when nothing in the whole change could be the same code moved or rewritten.
Silence costs little here, since the code is also run.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from prgate.domain.referee import Finding
from prgate.referee.python.guest.structure.branches import removed_branches
from prgate.referee.python.guest.structure.handlers import changed_handlers
from prgate.referee.python.guest.structure.scopes import ChangedScopes, scopes_of


@dataclass(frozen=True, slots=True)
class Versions:
    path: str
    old: bytes | None  # None for an added file
    new: bytes | None  # None for a removed one


def structural_findings(files: Iterable[Versions]) -> tuple[Finding, ...]:
    """Give all of a change's Python files at once, so that code moved between them is recognised."""
    edit = ChangedScopes()
    for file in files:
        old, new = scopes_of(file.path, file.old), scopes_of(file.path, file.new)
        if old is not None and new is not None:
            edit.add(old, new)
    try:
        found = [*changed_handlers(edit), *removed_branches(edit)]
    except RecursionError:
        return ()
    return tuple(sorted(found, key=lambda finding: (finding.path, finding.line or 0, finding.kind)))
