"""What the driver needs from a language. Each language's own `language.py` is a module of this shape."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import platformdirs

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.referee import Finding, Function
from prgate.domain.runner import Runner


@dataclass(frozen=True, slots=True)
class Preparation:
    """One language's part of the job, and what it already knows without running any code."""

    request: Mapping[str, object] | None = None  # JSON for its engine; None if there is nothing to run
    files: Mapping[str, bytes] = field(default_factory=dict)  # under old/, new/, both/ and deps/
    skipped: Sequence[Function] = ()
    findings: Sequence[Finding] = ()
    explain: Callable[[str], str] = str  # adds what only the host knows to a reason for `not-run`


class Language(Protocol):
    def handles(self, path: str, config: Config) -> bool: ...

    def prepare(
        self, change: Change, files: Sequence[FileChange], runner: Runner, config: Config
    ) -> Preparation:
        """`files` are the changed files that it handles, without links and excluded paths."""


def cache_dir_of(runner: Runner | None) -> Path:
    """Where fetched packages are kept."""
    chosen = getattr(runner, "cache_dir", None) or os.environ.get("PRGATE_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("prgate")


def skipped_file(path: str, reason: str) -> Function:
    return Function(path=path, name="", status="not-run", reason=reason)
