"""Findings that two versions' syntax trees prove: errors that stop, and branches that are gone.

Each is reported only when nothing in the whole change could be the same code moved or rewritten.
Silence costs little here, since the code is also run.
"""

from collections.abc import Iterable

from ..plan.definitions import SourceFile
from ..protocol import StructuralFinding
from .branches import removed_branches
from .handlers import changed_handlers
from .scopes import ChangedScopes, scopes_of


def structural_findings(files: Iterable[tuple[SourceFile, SourceFile]]) -> list[StructuralFinding]:
    """Takes the old and new version of all changed files at once, to recognise code that moved."""
    edit = ChangedScopes()
    for old, new in files:
        if not (old.error or new.error):
            path = new.path or old.path
            edit.add(*(scopes_of(path, file) if file.path else {} for file in (old, new)))
    found = [*changed_handlers(edit), *removed_branches(edit)]
    return sorted(found, key=lambda finding: (finding["path"], finding["line"] or 0, finding["kind"]))
