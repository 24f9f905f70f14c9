"""Examines a change: each language prepares its files, one job runs them all, and the reply is the report."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import PurePosixPath
from typing import cast

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.errors import RefereeError
from prgate.domain.globs import matches
from prgate.domain.referee import RefereeReport
from prgate.domain.runner import Job, Runner
from prgate.domain.tree import EXECUTABLE, REGULAR
from prgate.referee.language import LanguageSupport, Preparation, skipped_file
from prgate.referee.protocol import LANGUAGES, join_jobs
from prgate.referee.replies import ExamineReply, read_reply
from prgate.referee.report import build_report

MIN_FOLLOW_UP_SECONDS = 15  # past the budget if need be, since a job that cannot even plan is an error
_NO_REPLY = ExamineReply(format=1, functions=(), findings=())
SOURCE_SUFFIXES = """
.bash .c .cc .cjs .clj .cpp .cs .cts .cxx .dart .erl .ex .exs .fs .go .groovy .h .hpp .hs .ipynb .java
.jl .js .jsx .kt .kts .lua .m .mjs .ml .mm .mts .php .pl .ps1 .pxd .pyw .pyx .r .rb .rs
.scala .sh .sql .svelte .swift .ts .tsx .vue .zig
"""


def examine(change: Change, runner: Runner, config: Config) -> RefereeReport:
    """Raises `RefereeError` only if the referee itself fails. Code that cannot run is listed with why."""
    deadline = time.monotonic() + config.referee.budget_seconds
    skipped = []
    by_language: defaultdict[str, list[FileChange]] = defaultdict(list)
    for file in change.files:
        name = _language_of(file, config)
        if reason := _why_skipped(file, name, config) if name else _why_unsupported(file):
            skipped.append(skipped_file(file.path, reason))
        elif name:
            by_language[name].append(file)
    prepared = {
        name: _language(name).prepare(change, files, runner, config) for name, files in by_language.items()
    }
    reply, failure = _NO_REPLY, None

    def seconds_left() -> float:
        return max(deadline - time.monotonic(), MIN_FOLLOW_UP_SECONDS)

    try:
        reply = _run(prepared, runner, max(deadline - time.monotonic(), 1))
        for name, part in prepared.items():
            while part.follow_up and (again := part.follow_up(reply.functions, seconds_left())):
                prepared[name] = part = replace(part, missing=again.missing, follow_up=again.follow_up)
                reply = reply.updated_by(_run({name: again}, runner, seconds_left()))
                if time.monotonic() > deadline:
                    break
    except RefereeError as error:
        failure = error
        if reply is _NO_REPLY:
            if not any(part.findings for part in prepared.values()):
                raise
            # The findings that needed no run are kept.
            paths = (file.path for files in by_language.values() for file in files)
            skipped += [skipped_file(path, "the referee failed before it ran it") for path in paths]
    return build_report(list(prepared.values()), skipped, reply, failure)


def _run(prepared: Mapping[str, Preparation], runner: Runner, seconds: float) -> ExamineReply:
    jobs = {name: Job(part.files, part.request, seconds) for name, part in prepared.items() if part.request}
    if not jobs:
        return _NO_REPLY
    reply = read_reply(ExamineReply, runner.run(join_jobs(jobs, seconds)))
    reply.check({path for part in prepared.values() for path in part.paths})
    return reply


def _language(name: str) -> LanguageSupport:
    return cast("LanguageSupport", import_module(f"prgate.referee.{name}.language"))


def _language_of(file: FileChange, config: Config) -> str | None:
    """A file that is renamed to another suffix is gone for its old language."""
    paths = (file.path, file.old_path) if file.before else (file.path,)
    return next((name for path in paths for name in LANGUAGES if _language(name).handles(path, config)), None)


def _why_unsupported(file: FileChange) -> str | None:
    """For a file that no language handles. None if it holds no code."""
    suffix = PurePosixPath(file.path).suffix
    if not suffix and any(entry and entry.mode == EXECUTABLE for entry in (file.before, file.after)):
        return "it is a script that cannot be imported"
    return "it is not Python, JavaScript or TypeScript" if suffix.lower() in SOURCE_SUFFIXES.split() else None


def _why_skipped(file: FileChange, language: str, config: Config) -> str | None:
    if not getattr(config.referee, language):
        return "the referee is switched off for its language"
    if any(matches(config.exclude, name) for name in file.names):
        return "it is excluded"
    if any(entry and entry.mode not in (REGULAR, EXECUTABLE) for entry in (file.before, file.after)):
        return "it is a link"
    return None
