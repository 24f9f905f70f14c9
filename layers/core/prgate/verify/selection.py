"""Narrows a changed test file to the tests whose lines changed, where nothing else in it did."""

import re
from typing import NamedTuple

from prgate.domain.change import FileChange
from prgate.domain.diff import decode
from prgate.verify.declarations import outline_of
from prgate.verify.hunks import is_code
from prgate.verify.plan import VerifyPlan


class Selection(NamedTuple):
    """What one run is given. pytest runs just the tests named in `only`; other runners run whole files."""

    files: tuple[str, ...] = ()
    only: frozenset[str] = frozenset()


def select(plan: VerifyPlan, new_files: list[str], old_files: list[str]) -> tuple[Selection, Selection]:
    """The runs of the new and of the old tests. A file with no changed test on one side is left out there."""
    touched = {file.path: _touched_tests(plan, file) for file in plan.tests}
    only: frozenset[str] = frozenset()
    if all(touched.get(path) is not None for path in (*new_files, *old_files)):
        only = frozenset(name for path in new_files for name in touched[path] or ())

    def side(files: list[str], declared: set[tuple[str, str]]) -> Selection:
        names = {path: touched.get(path) for path in files}
        kept = (p for p, found in names.items() if found is None or any((p, n) in declared for n in found))
        return Selection(tuple(kept), only)

    old, new = ({(test.file, test.name) for test in tests} for tests in plan.declared)
    return side(new_files, new), side(old_files, old)


def _touched_tests(plan: VerifyPlan, file: FileChange) -> set[str] | None:
    """None if the file is new, moved or deleted, or if a line changed that any of its tests could use."""
    old, new = plan.old_tests.get(file.path), plan.new_tests.get(file.path)
    if not (old and new and file.hunks):
        return None
    added_words = set(re.findall(r"\w+", " ".join(text for _, text in file.added())))
    names = set()
    for data, lines in ((old.data, file.removed()), (new.data, file.added())):
        if not (owners := _owners(file.path, data)):
            return None
        for number, text in lines:
            if number in owners and text.strip():
                names.add(owners[number])
            elif is_code(file.path, text) or (
                "import" in text and not added_words.issuperset(re.findall(r"\w+", text))
            ):
                return None
    return names


def _owners(path: str, data: bytes) -> dict[int, str]:
    """The name of the test that each line belongs to. A Python test includes its decorators."""
    declared, lines = outline_of(path, data), decode(data).split("\n")
    owners: dict[int, str] = {}
    for test in declared.cases if declared else ():
        start = test.line
        while start > 1 and lines[start - 2].strip() and start - 1 not in owners:
            start -= 1
        first = start if lines[start - 1].lstrip().startswith("@") else test.line
        owners |= dict.fromkeys(range(first, test.line + test.body.count("\n") + 1), test.name)
    return owners
