"""Prepares a change's JavaScript and TypeScript files for the driver."""

import re
from collections.abc import Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.referee import Function
from prgate.domain.runner import Runner
from prgate.languages import is_test_path, is_vendored
from prgate.referee.language import (
    LOOKS_LIKE_A_TEST,
    Preparation,
    cache_dir_of,
    plain_tests_among,
    skipped_file,
)

MAX_FILES = 150
SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_CONFIG = re.compile(r"(?:^|/)(?:[^/]+\.config|\.[^/]+rc|[gG](?:ulp|runt)file|karma\.conf)\.\w+\Z")
_TEST_CODE = re.compile(
    rb"""(?<![.\w$])(?<!function )(?:t\.|Deno\.|QUnit\.)?"""
    rb"""(?:describe|it|test|suite|bench|expect\w*|assert\w*)(?:\.\w+)*[(<`]"""
    rb"""|["'](?:vitest|tape?|ava|tsd|(?:node:)?(?:test|assert))["']"""
)
_BUILT = re.compile(r"(?:^|/)(?:dist|node_modules)/|\.min\.js\Z")


def handles(path: str, config: Config) -> bool:
    return path.endswith(SUFFIXES)


def prepare(change: Change, files: Sequence[FileChange], runner: Runner, config: Config) -> Preparation:
    skipped = []
    sources: list[FileChange] = []
    tests: list[FileChange] = []
    plain_tests = plain_tests_among(change, files, _TEST_CODE)
    shipped = _imported_by_source(change, [file for file in files if file.path not in plain_tests], config)
    for file in files:
        if file.path in plain_tests:
            tests.append(file)
        elif reason := _why_not_run(file) or (file.path not in shipped and _why_not_source(file)):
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
        builder.packages.missing,
    )


def _why_not_run(file: FileChange) -> str | None:
    if _BUILT.search(file.path) or is_vendored(file.path):
        return "it is built or vendored code"
    return "it only declares types" if re.search(r"\.d\.[cm]?ts\Z", file.path) else None


def _why_not_source(file: FileChange) -> str | None:
    """Judged by its path alone."""
    if _CONFIG.search(file.path):
        return "it looks like a tool's config, and no other code imports it"
    return LOOKS_LIKE_A_TEST if all(map(is_test_path, file.names)) else None


def _imported_by_source(change: Change, files: Sequence[FileChange], config: Config) -> set[str]:
    """The files that are source although their paths say otherwise, such as `app.config.ts`."""
    doubtful = [file.path for file in files if _why_not_source(file) and not _why_not_run(file)]
    if not doubtful:
        return set()
    from prgate.referee.javascript.job import importers_of

    importers = importers_of(change, doubtful[:MAX_FILES], config)
    return {path for path, found in importers.items() if not all(map(_CONFIG.search, found))}


def _why_nothing_to_run(file: FileChange) -> str:
    if file.before is None:
        return "it is new, so there is nothing to compare it with"
    return f"it is {'removed' if file.after is None else 'moved'}, and no unchanged file imports it"
