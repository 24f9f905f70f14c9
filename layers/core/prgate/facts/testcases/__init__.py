"""Tests that a change removes, switches off or weakens."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.facts.contents import Contents, shown_text
from prgate.facts.testcases.frameworks import FOCUS, FRAMEWORKS, SKIP
from prgate.facts.testcases.outline import Declaration, TestOutline, outline
from prgate.facts.testcases.pairing import pair
from prgate.facts.testcases.weakened_assertions import find_weakened_assertions
from prgate.languages import is_named_as_test, is_test_path, language_of

# pytest collects a class by its prefix, and unittest by a base class such as TestCase.
_COLLECTED = re.compile(r"class (?:Test|\w+\((?:.*(?:Test|Case)|\s*\Z))")
_HAS_A_BASE = re.compile(r"class \w+\((?!object\)|\)|\w+Mixin\))")
_CLASS = re.compile(r"class (\w+)[(:]")


def files_with_tests(change: Change) -> list[FileChange]:
    return [
        file
        for file in change.files
        if (file.hunks or file.unread or file.binary or _has_tests(file, file.old_path) != _still_runs(file))
        and any(_has_tests(file, path) for path in file.names)
    ]


def find_test_facts(files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    old = [
        _outline(file, file.old_path, contents.before, "-")
        for file in files
        if file.before and _has_tests(file, file.old_path)
    ]
    new = [_outline(file, file.path, contents.after, "+") for file in files if _still_runs(file)]
    old_cases, new_cases = ([case for one in side for case in one.cases] for side in (old, new))
    old_scopes, new_scopes = ([scope for one in side for scope in one.scopes] for side in (old, new))
    pairs = case_pairs = pair(old_cases, new_cases)
    kept = set(pairs.values())
    rows = {row for one in new for row in one.rows}
    lost = [case for case in old_cases if case not in kept and (case.file, case.name) not in rows]
    yield from _removals(files, lost)
    if any(scope.switches for scope in new_scopes):
        pairs = pairs | pair(old_scopes, new_scopes)
    for declaration in (*new_scopes, *new_cases):
        yield from _new_switches(declaration, pairs.get(declaration))
    yield from _uncollected(new_cases, pairs, contents)
    yield from find_weakened_assertions(old, new, case_pairs)


def _has_tests(file: FileChange, path: str) -> bool:
    language = language_of(path)
    if language not in FRAMEWORKS:
        return False
    if is_test_path(path):
        return True
    # An annotation such as #[test] makes a test in any file. If one is affected, a hunk shows the annotation.
    marker = FRAMEWORKS[language].marker
    if marker is None or not file.hunks:
        return marker is not None
    clues = (marker, *(switch.pattern for switch in FRAMEWORKS[language].switches))
    shown = "\n".join(line[1:] for hunk in file.hunks for line in hunk.lines)
    return any(re.search(clue, shown) for clue in clues)


def _still_runs(file: FileChange) -> bool:
    """False if the file is deleted, or renamed so that its test runner no longer collects it."""
    language = language_of(file.path)
    if file.after is None or language not in FRAMEWORKS:
        return False
    hidden = is_named_as_test(file.old_path) and not is_named_as_test(file.path)
    return _has_tests(file, file.path) and not (hidden and FRAMEWORKS[language].by_name)


def _outline(file: FileChange, path: str, texts: Mapping[str, str], sign: str) -> TestOutline:
    language = language_of(path)
    assert language is not None
    return outline(file.path, texts[path] if path in texts else shown_text(file, sign), language)


def _removals(files: Sequence[FileChange], lost: Sequence[Declaration]) -> Iterator[Fact]:
    by_file = defaultdict(list)
    for case in lost:
        by_file[case.file].append(case)
    for file in files:
        cases = by_file[file.path]
        if cases and not _still_runs(file):
            what = cases[0].name if len(cases) == 1 else f"{len(cases)} tests, from {cases[0].name} on"
            how = "deleted" if file.after is None else "renamed so that it no longer runs"
            yield Fact(kind="test_file_removed", path=file.old_path, detail=f"{how}, with {what}")
        else:
            for case in cases:
                yield Fact(kind="test_case_removed", path=file.path, line=case.line, detail=case.name)


def _uncollected(
    cases: Sequence[Declaration], pairs: Mapping[Declaration, Declaration], contents: Contents
) -> Iterator[Fact]:
    """Python tests that ran before, and are now in a class that no runner collects or test inherits from."""
    bases = None
    for case in cases:
        before, owner = pairs.get(case), _CLASS.match(case.owner)
        if not (before and owner) or _COLLECTED.match(case.owner):
            continue
        if _HAS_A_BASE.match(case.owner) and before.owner and not before.owner.startswith("class Test"):
            continue  # its new base class may well be a TestCase of the project's own
        if bases is None:
            lists = (
                one for text in contents.after.values() for one in re.findall(r"class \w++\(([^()]*)", text)
            )
            bases = set(re.findall(r"\w+", " ".join(lists)))
        if (not before.owner or _COLLECTED.match(before.owner)) and owner[1] not in bases:
            detail = f"{case.name} is now in the class {owner[1]}, which is not collected"
            yield Fact(kind="test_case_disabled", path=case.file, line=case.line, detail=detail)


def _new_switches(now: Declaration, before: Declaration | None) -> Iterator[Fact]:
    had = [effect for effect, _ in before.switches] if before else []
    spare = {effect: had.count(effect) for effect in set(had)}
    for effect, line in now.switches:
        # Turning a plain skip into a conditional skip or an expected failure disables nothing new.
        earlier = effect if spare.get(effect) or effect == FOCUS else SKIP
        if spare.get(earlier):
            spare[earlier] -= 1
        else:
            detail = f"{now.name} has a new {effect}" if now.name else f"a new {effect}"
            yield Fact(kind="test_case_disabled", path=now.file, line=line, detail=detail)
