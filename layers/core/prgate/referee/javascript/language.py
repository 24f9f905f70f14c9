"""Prepares a change's JavaScript and TypeScript files for the driver."""

import re
from collections.abc import Sequence
from functools import partial

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.referee import Function
from prgate.domain.runner import Runner
from prgate.languages import is_named_as_test, is_test_path, is_vendored
from prgate.referee.language import Preparation, cache_dir_of, skipped_file

MAX_FILES = 150
SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_CONFIG = re.compile(r"(?:^|/)(?:[^/]+\.config|\.[^/]+rc|[gG](?:ulp|runt)file|karma\.conf)\.\w+\Z")
_BUILT = re.compile(r"(?:^|/)(?:dist|node_modules)/|\.min\.js\Z")


def handles(path: str, config: Config) -> bool:
    return path.endswith(SUFFIXES)


def prepare(change: Change, files: Sequence[FileChange], runner: Runner, config: Config) -> Preparation:
    skipped = []
    sources: list[FileChange] = []
    tests: list[FileChange] = []
    for file in files:
        if is_named_as_test(file.path) and is_named_as_test(file.old_path):
            tests.append(file)
        elif reason := _why_not_run(file):
            skipped.append(skipped_file(file.path, reason))
        elif file.edited or file.path != file.old_path:
            sources.append(file)
    skipped += [
        skipped_file(file.path, f"the change has more than {MAX_FILES} such files")
        for file in sources[MAX_FILES:]
    ]
    del sources[MAX_FILES:]
    if not sources:
        return Preparation(skipped=skipped)

    # These load tree-sitter's grammars, which a change with no JavaScript does not need.
    from prgate.referee.javascript.job import JobBuilder
    from prgate.referee.javascript.structure import structural_findings

    builder = JobBuilder(change, sources, tests, config, cache_dir_of(runner))
    request = builder.request()
    skipped += [
        Function(path=path, name=name, status="not-run", reason=why) for path, name, why in builder.skipped
    ]
    running = {one["path"] for one in (*request["plan"]["targets"], *request["imports"])}
    listed = running | {row.path for row in skipped}
    skipped += [
        skipped_file(file.path, _why_nothing_to_run(file)) for file in sources if file.path not in listed
    ]
    return Preparation(
        request if running else None,
        builder.files | {f"new/{path}": b"" for path in running},
        skipped,
        structural_findings(builder.planner.changes),
        partial(_explain, builder.packages.missing),
    )


def _why_not_run(file: FileChange) -> str | None:
    if _CONFIG.search(file.path):
        return "a tool's config is never run"
    if _BUILT.search(file.path) or is_vendored(file.path):
        return "it is built or vendored code"
    if re.search(r"\.d\.[cm]?ts\Z", file.path):
        return "it only declares types"
    return "it is in a folder of tests" if is_test_path(file.path) and is_test_path(file.old_path) else None


def _why_nothing_to_run(file: FileChange) -> str:
    if file.before is None:
        return "it is new, so there is nothing to compare it with"
    return f"it is {'removed' if file.after is None else 'moved'}, and no other file imported it"


def _explain(missing: dict[str, str], reason: str) -> str:
    """Adds why a package that the code needs is not there."""
    package = re.match(r"it needs the module ((?:@[\w.-]+/)?[\w.-]+)", reason)
    return f"{reason}: {missing[package[1]]}" if package and package[1] in missing else reason
