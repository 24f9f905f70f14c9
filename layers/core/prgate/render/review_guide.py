"""What a reviewer should read first and what they can skip, worked out from the record alone."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from prgate.domain.evidence import ChangedFile
from prgate.domain.record import Reason, Record
from prgate.policy.basis import valid_proofs
from prgate.rubric import questions_in_force

# Notes that make a file worth reading first, the most important first.
_FLAGS = {
    "migration": "a migration",
    "auth_path": "access control",
    "test_file_removed": "removes tests",
    "test_case_removed": "removes a test",
    "test_case_disabled": "disables a test",
    "assertion_weakened": "weakens an assertion",
    "check_weakened": "weakens a check",
    "suppression_added": "silences a check",
    "debug_leftover": "debugging code",
}
# New tests are proven harmless too, but they belong with the code that a person reviews.
_SKIPPABLE = {
    "docs": "documentation",
    "formatting": "formatting only",
    "translations": "translated strings",
    "dependency-patch": "patch versions",
}


class Location(NamedTuple):
    path: str
    line: int | None = None
    in_base: bool = False  # the file or the line is gone, so it exists only in the base commit


class Suggestion(NamedTuple):
    location: Location
    file: ChangedFile
    why: str = ""


def locations_of(record: Record, reason: Reason) -> list[Location]:
    """Each file of a reason, at the line that caused it if there is one."""
    causes = (
        *((f.path, f.line, f.kind.endswith("_removed")) for f in record.facts if f.kind == reason.rule),
        *((found.path, found.line, False) for found in _findings(record, reason.rule)),
    )
    exact: dict[str, Location] = {}
    for path, line, in_base in causes:
        if line:
            exact.setdefault(path, Location(path, line, in_base))
    files = {name: file for file in record.files for name in file.names}
    return [exact.get(path) or _largest_edit(path, files.get(path)) for path in reason.paths]


def read_first(record: Record) -> list[Suggestion]:
    """The files that no hold names and no proof covers: flagged ones, then code by the size of its change."""
    named = {path for reason in record.reasons if reason.effect != "note" for path in reason.paths}
    named |= {path for paths in skippable(record).values() for path in paths}
    flagged: dict[str, tuple[Location, list[str]]] = {}
    notes = {reason.rule: reason for reason in record.reasons if reason.effect == "note"}
    tests = {file.path for file in record.files if file.role == "test"}
    for rule, why in _FLAGS.items():
        for location in locations_of(record, notes[rule]) if rule in notes else ():
            if rule == "auth_path" and location.path in tests:
                continue  # a test of access control does not change who has access
            flagged.setdefault(location.path, (location, []))[1].append(why)
    order = {path: rank for rank, path in enumerate(flagged)}
    files = [file for file in record.files if file.path not in named and file.role != "lockfile"]
    files.sort(key=lambda f: (order.get(f.path, len(order)), f.role != "code", -f.added - f.removed, f.path))
    return [
        Suggestion(flagged[file.path][0], file, ", ".join(flagged[file.path][1]))
        if file.path in flagged
        else Suggestion(_largest_edit(file.path, file), file)
        for file in files
    ]


def skippable(record: Record) -> dict[str, list[str]]:
    """The paths that are proven or generated, by why. None if a red flag could be about any file."""
    blocking = [reason for reason in record.reasons if reason.effect != "note"]
    questions = questions_in_force(record.config)
    if record.verdict == "deny" or any(reason.rule in questions and not reason.paths for reason in blocking):
        return {}
    why = {file.path: "generated" for file in record.files if file.generated or file.role == "lockfile"}
    for proof in valid_proofs(record, record.config):
        why |= dict.fromkeys(proof.paths, _SKIPPABLE[proof.kind]) if proof.kind in _SKIPPABLE else {}
    doubted = {path for reason in blocking for path in reason.paths} | {part.path for part in record.unseen}
    groups = defaultdict(list)
    for path in sorted(why.keys() - doubted):
        groups[why[path]].append(path)
    return dict(groups)


def _findings(record: Record, rule: str) -> Iterator[Location]:
    if rule in ("not_a_refactor", "referee_finding"):
        yield from (Location(found.path, found.line) for found in record.referee.findings)
    tested = (found for found in record.tests.findings if found.kind.replace("-", "_") == rule)
    yield from (Location(found.path, found.line) for found in tested)
    if rule == "confirmed_bug":
        confirmed = (found for found in record.review.findings if found.status == "confirmed")
        yield from (Location(found.path, found.line) for found in confirmed if found.side == "RIGHT")


def _largest_edit(path: str, file: ChangedFile | None) -> Location:
    if file is None:
        return Location(path)
    is_gone = file.status == "removed" or path != file.path
    return Location(path, None if is_gone or file.status == "added" else file.line, is_gone)
