"""What the driver needs from a language. Each language's own `language.py` is a module of this shape."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from prgate.domain.cache_folder import cache_folder
from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.referee import Finding, Function
from prgate.domain.runner import Runner
from prgate.languages import is_named_as_test
from prgate.referee.missing_packages import MissingPackages
from prgate.referee.replies import FunctionReply

LOOKS_LIKE_A_TEST = "its path looks like a test's, and no code outside the tests imports it"
MAX_TEST_BYTES = 2 << 20


@dataclass(frozen=True, slots=True)
class Preparation:
    """One language's part of the job, and what it already knows without running any code."""

    request: Mapping[str, object] | None = None  # JSON for its engine; None if there is nothing to run
    files: Mapping[str, bytes] = field(default_factory=dict)  # under old/, new/, both/ and deps/
    skipped: Sequence[Function] = ()
    findings: Sequence[Finding] = ()
    missing: MissingPackages = field(default_factory=MissingPackages)
    # Takes the reply's rows and the seconds for fetching. Its result, if any, runs some functions again.
    follow_up: "Callable[[Sequence[FunctionReply], float], Preparation | None] | None" = None

    @property
    def paths(self) -> list[str]:
        """The repository's own files among `files`."""
        return [name.partition("/")[2] for name in self.files if not name.startswith("deps/")]


class LanguageSupport(Protocol):
    def handles(self, path: str, config: Config) -> bool: ...

    def prepare(
        self, change: Change, files: Sequence[FileChange], runner: Runner, config: Config
    ) -> Preparation:
        """`files` are the changed files that it handles, without links and excluded paths."""


def cache_dir_of(runner: Runner) -> Path:
    """Where fetched packages are kept: beside the runner's sandbox, if it has one."""
    return getattr(runner, "cache_dir", None) or cache_folder()


def plain_tests_among(change: Change, files: Sequence[FileChange], test_code: re.Pattern[bytes]) -> set[str]:
    """The files that are named as tests and hold some, unlike a module such as `ab_test.py`."""
    named = [
        file
        for file in files
        if all(map(is_named_as_test, file.names)) and (entry := file.after or file.before)
        if entry.size <= MAX_TEST_BYTES
    ]
    sources = {
        **change.base.read(file.path for file in named if not file.after),
        **change.head.read(file.path for file in named if file.after),
    }
    fixtures = {file.path for file in files if all(name.endswith("conftest.py") for name in file.names)}
    return fixtures | {path for path, source in sources.items() if test_code.search(source)}


def skipped_file(path: str, reason: str) -> Function:
    return Function(path=path, name="", status="not-run", reason=reason)
