"""Splits a change into its source and its tests, and says which tests it adds or edits."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from prgate.domain.change import Change, FileChange
from prgate.domain.globs import matches
from prgate.domain.verify import SuiteConfig, VerifyConfig
from prgate.facts.testcases.frameworks import FRAMEWORKS
from prgate.facts.testcases.outline import Declaration
from prgate.facts.testcases.pairing import pair
from prgate.languages import is_named_as_test, language_of, role_of
from prgate.verify.checkout import Overlay, versions
from prgate.verify.declarations import outline_of
from prgate.verify.journal import FileState

Place = tuple[str, int]  # a test's file and line


@dataclass(frozen=True)
class VerifyPlan:
    change: Change
    config: VerifyConfig

    def suite_of(self, path: str) -> SuiteConfig | None:
        return next((suite for suite in self.config.suites if matches(suite.paths, path)), None)

    def _is_test_side(self, path: str) -> bool:
        return self.suite_of(path) is not None or role_of(path) == "test"

    @cached_property
    def tests(self) -> list[FileChange]:
        """The changed test files, and their helpers and data."""
        return [file for file in self.change.files if any(map(self._is_test_side, file.names))]

    @cached_property
    def sources(self) -> list[FileChange]:
        """Manifests and lockfiles are left out: they stay as they are, like the packages installed."""
        files = (file for file in self.change.files if not all(map(self._is_test_side, file.names)))
        return [file for file in files if role_of(file.path) not in ("docs", "manifest", "lockfile")]

    @cached_property
    def old_source(self) -> Overlay:
        names = (name for file in self.sources for name in file.names)
        return self._old_versions(name for name in names if not self._is_test_side(name))

    @cached_property
    def new_source(self) -> dict[str, FileState]:
        states = versions(self.change.head, (file.path for file in self.sources)).items()
        return {path: state for path, state in states if state}

    @cached_property
    def old_tests(self) -> Overlay:
        names = (name for file in self.tests for name in file.names)
        return self._old_versions(filter(self._is_test_side, names))

    def _old_versions(self, paths: Iterable[str]) -> Overlay:
        """Leaves out what is not a plain file on both sides, and a file that swaps places with a folder."""
        old = versions(self.change.base, versions(self.change.head, paths))
        return {path: state for path, state in old.items() if self._reshaped.isdisjoint(_with_folders(path))}

    @cached_property
    def _reshaped(self) -> set[str]:
        names = {name for file in self.change.files for name in file.names}
        return names.intersection(folder for name in names for folder in _with_folders(name)[1:])

    @cached_property
    def changes_only_tests(self) -> bool:
        """Docs aside. If not, the change's effect may lie in what is never swapped, such as a dependency."""
        return all(self._is_test_side(f.path) or role_of(f.path) == "docs" for f in self.change.files)

    @cached_property
    def new_tests(self) -> Overlay:
        return versions(self.change.head, self.old_tests)

    @cached_property
    def changed_words(self) -> frozenset[str]:
        lines = (
            line for file in self.sources for hunk in file.hunks for line in hunk.lines if line[0] != " "
        )
        names = (name for file in self.sources for name in file.names)
        return frozenset(re.findall(r"\w+", "\n".join([*lines, *names])))

    def runnable(self, suite: SuiteConfig, files: Overlay) -> list[str]:
        return [
            path
            for path, state in sorted(files.items())
            if state and self.suite_of(path) is suite and holds_tests(path, state.data)
        ]

    @cached_property
    def declared(self) -> tuple[list[Declaration], list[Declaration]]:
        """The tests in the old and in the new versions of the changed test files."""
        return _declared(self.old_tests), _declared(self.new_tests)

    @cached_property
    def successors(self) -> Mapping[Place, Declaration]:
        """The new version of each old test, even if it was moved or renamed."""
        return {(old.file, old.line): new for new, old in pair(*self.declared).items()}

    @cached_property
    def unchanged(self) -> tuple[set[Place], set[Place]]:
        """The old and the new places of the tests whose bodies are the same, white space aside."""
        pairs = ((old, self.successors.get((old.file, old.line))) for old in self.declared[0])
        same = [(old, new) for old, new in pairs if new and _squeezed(old) == _squeezed(new)]
        return {(old.file, old.line) for old, _ in same}, {(new.file, new.line) for _, new in same}


def holds_tests(path: str, data: bytes) -> bool:
    """Whether to give the file to a runner. A helper, a fixture or a data file is only used by others."""
    language = language_of(path)
    if language not in FRAMEWORKS:
        name = path.rpartition("/")[2].lower()
        return bool(
            re.fullmatch(r".*(?:test|spec).*\.(?:sh|exs|swift|dart|lua|hs|r|cc?|cpp)|.*\.(?:bats|t)", name)
        )
    declared = outline_of(path, data)
    if declared and declared.cases:
        return is_named_as_test(path) or not FRAMEWORKS[language].by_name
    # Its tests may be inherited or generated.
    return is_named_as_test(path) and bool(re.search(rb"\bclass \w*Test|\bdescribe\b", data))


def _with_folders(path: str) -> list[str]:
    return [path, *map(str, PurePosixPath(path).parents)]


def _declared(files: Overlay) -> list[Declaration]:
    outlines = (outline_of(path, state.data) for path, state in sorted(files.items()) if state)
    return [case for found in outlines if found for case in found.cases]


def _squeezed(test: Declaration) -> str:
    return "".join(test.body.split())
