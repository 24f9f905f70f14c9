"""The referee's report on a change."""

import time
from collections.abc import Iterator
from pathlib import PurePosixPath

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.errors import RefereeError
from prgate.domain.globs import matches
from prgate.domain.referee import Finding, Function, RefereeReport
from prgate.domain.runner import JOB_FORMAT, Job, Runner
from prgate.domain.tree import EXECUTABLE
from prgate.referee.jobs import BUILD_SCRIPT, Cargo, explain, is_build_script, is_plain, is_test, pack
from prgate.referee.replies import Examined, read_reply
from prgate.referee.structure import Versions, structural_findings

OTHER_LANGUAGES = """
.bash .c .cc .cjs .clj .cpp .cs .cts .cxx .dart .erl .ex .exs .fs .go .groovy .h .hpp .hs .ipynb .java
.jl .js .jsx .kt .kts .lua .m .mjs .ml .mm .mts .php .pl .ps1 .pxd .pyx .r .rb .rs
.scala .sh .sql .svelte .swift .ts .tsx .vue .zig
"""


def examine(change: Change, runner: Runner, config: Config) -> RefereeReport:
    """Raises `RefereeError` only if the referee itself fails. What cannot run is listed, with why."""
    started = time.monotonic()
    skipped: list[Function] = []
    sources: list[FileChange] = []
    tests: list[FileChange] = []
    for file in change.files:
        if reason := _reason_to_skip(file, change, config):
            skipped.append(Function(path=file.path, name="", status="not-run", reason=reason))
        elif file.path.endswith(".py") and not _only_moved(file):
            (tests if is_test(file.path) else sources).append(file)
    if not sources and not any(file.before for file in tests):
        return RefereeReport(functions=tuple(skipped))

    cargo = pack(change, runner, config, {name for file in (*sources, *tests) for name in file.names})
    readable = [file for file in sources if _is_packed(file, cargo)]
    skipped += [
        Function(path=file.path, name="", status="not-run", reason="it is too large, or the change is")
        for file in sources
        if file not in readable
    ]
    request = {
        "format": JOB_FORMAT,
        "changed": [_paths(file) for file in readable],
        "changed_tests": [_paths(file) for file in tests],
        "tests": cargo.tests,
    }
    seconds = max(config.referee.budget_seconds - (time.monotonic() - started), 1)
    reply = read_reply(Examined, runner.run(Job(cargo.files, request, seconds)))
    _check(reply, cargo)
    functions = [
        Function(**function.model_dump(exclude={"reason"}), reason=explain(function.reason, cargo))
        for function in reply.functions
    ]
    findings = [Finding(**finding.model_dump()) for finding in reply.findings]
    findings += structural_findings(_versions(readable, cargo))
    return RefereeReport(
        functions=tuple(sorted([*functions, *skipped], key=lambda function: (function.path, function.name))),
        findings=tuple(findings),
    )


def _reason_to_skip(file: FileChange, change: Change, config: Config) -> str | None:
    path = PurePosixPath(file.path)
    if not path.suffix and any(entry and entry.mode == EXECUTABLE for entry in (file.before, file.after)):
        return "it is a script that cannot be imported"
    if path.suffix != ".py":
        return "it is not Python" if path.suffix.lower() in OTHER_LANGUAGES.split() else None
    if any(matches(config.exclude, name) for name in file.names):
        return "it is excluded"
    if not all(is_plain(entry) for entry in (file.before, file.after) if entry):
        return "it is a link"
    return BUILD_SCRIPT if is_build_script(file.path, change) else None


def _only_moved(file: FileChange) -> bool:
    return bool(file.before and file.after and file.before.blob == file.after.blob)


def _paths(file: FileChange) -> list[str]:
    return [
        file.old_path if file.before and file.old_path.endswith(".py") else "",
        file.path if file.after else "",
    ]


def _contents(file: FileChange, cargo: Cargo) -> list[bytes | None]:
    return [
        cargo.files.get(f"{side}/{path}") for side, path in zip(("old", "new"), _paths(file), strict=True)
    ]


def _is_packed(file: FileChange, cargo: Cargo) -> bool:
    return all(
        content is not None
        for path, content in zip(_paths(file), _contents(file, cargo), strict=True)
        if path
    )


def _versions(files: list[FileChange], cargo: Cargo) -> Iterator[Versions]:
    return (Versions(file.path, *_contents(file, cargo)) for file in files)


def _check(reply: Examined, cargo: Cargo) -> None:
    sent = {name.partition("/")[2] for name in cargo.files if not name.startswith("deps/")}
    witnessed = {
        (finding.path, finding.name) for finding in reply.findings if finding.kind == "behaviour-change"
    }
    differing = {
        (function.path, function.name) for function in reply.functions if function.status == "differs"
    }
    named = {finding.path for finding in reply.findings} | {function.path for function in reply.functions}
    if not named <= sent or witnessed != differing:
        raise RefereeError("The referee's reply does not fit the change")
