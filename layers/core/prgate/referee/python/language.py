"""Prepares a change's Python files for the driver: what to run, and what to send to the sandbox."""

import re
from collections.abc import Collection, Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.runner import Runner
from prgate.languages import is_test_path
from prgate.referee.language import LOOKS_LIKE_A_TEST, Preparation, plain_tests_among, skipped_file
from prgate.referee.python.bundle import BUILD_SCRIPT, fetch_for, is_build_script, pack
from prgate.referee.python.dependencies.resolver import Dependencies
from prgate.referee.python.guest.protocol import PlanRequest
from prgate.referee.python.on_demand import OnDemand

_TEST_CODE = re.compile(rb"\bdef test|\b(?:from|import) (?:pytest|unittest)\b|TestCase\b")


def handles(path: str, config: Config) -> bool:
    return path.endswith(".py")


def prepare(change: Change, files: Sequence[FileChange], runner: Runner, config: Config) -> Preparation:
    skipped = [skipped_file(file.path, BUILD_SCRIPT) for file in files if is_build_script(file.path, change)]
    files = [
        file for file in files if not is_build_script(file.path, change) and not _only_mode_changed(file)
    ]
    plain_tests = plain_tests_among(change, files, _TEST_CODE)
    if all(not file.before and file.path in plain_tests for file in files):
        return Preparation(skipped=skipped)

    bundle = pack(
        change, runner, config, {name for file in files for name in file.names}, on_demand=runner.isolated
    )
    changed, changed_tests, shipped = [], [], set()
    for file in files:
        old_path, path = paths = _paths(file)
        shipped |= {name for name in file.names if is_test_path(name) and bundle.is_imported_by_source(name)}
        if all(is_test_path(name) and name not in shipped for name in file.names):
            changed_tests.append(paths)
            if file.path not in plain_tests:
                skipped.append(skipped_file(file.path, LOOKS_LIKE_A_TEST))
        elif any(
            name and f"{side}/{name}" not in bundle.files for side, name in (("old", old_path), ("new", path))
        ):
            skipped.append(skipped_file(file.path, "it is too large, or the change is"))
        else:
            changed.append(paths)
    tests = [path for path in bundle.tests if path not in shipped]
    request = PlanRequest(changed=changed, changed_tests=changed_tests, tests=tests)
    if not bundle.is_application:
        return Preparation(request, bundle.files, skipped, missing=bundle.missing)
    request |= {"application": True, "new_cycles": list(bundle.new_cycles)}

    def fetch(modules: Collection[str], seconds: float) -> Dependencies:
        return fetch_for(change, runner, config, [f"import {name}\n".encode() for name in modules], seconds)

    return Preparation(request, bundle.files, skipped, follow_up=OnDemand(request, bundle.files, fetch))


def _only_mode_changed(file: FileChange) -> bool:
    is_same = file.before and file.after and file.before.blob == file.after.blob
    return bool(is_same) and file.old_path == file.path


def _paths(file: FileChange) -> list[str]:
    """The old path and the new one. Each is empty if that version has no such Python file."""
    sides = ((file.before, file.old_path), (file.after, file.path))
    return [path if entry and path.endswith(".py") else "" for entry, path in sides]
