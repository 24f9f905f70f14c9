"""Prepares a change's Python files for the driver: what to run, what to send, and what the syntax shows."""

from collections.abc import Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.runner import Runner
from prgate.referee.language import Preparation, skipped_file
from prgate.referee.python.bundle import BUILD_SCRIPT, is_build_script, is_test, pack
from prgate.referee.python.guest.protocol import PlanRequest
from prgate.referee.python.guest.structure.findings import Versions, structural_findings


def handles(path: str, config: Config) -> bool:
    return path.endswith(".py")


def prepare(change: Change, files: Sequence[FileChange], runner: Runner, config: Config) -> Preparation:
    skipped = []
    sources: list[FileChange] = []
    tests: list[FileChange] = []
    for file in files:
        if is_build_script(file.path, change):
            skipped.append(skipped_file(file.path, BUILD_SCRIPT))
        elif not _only_moved(file):
            (tests if is_test(file.path) else sources).append(file)
    if not sources and not any(file.before for file in tests):
        return Preparation(skipped=skipped)

    bundle = pack(change, runner, config, {name for file in (*sources, *tests) for name in file.names})
    changed, versions = [], []
    for file in sources:
        old_path, path = _paths(file)
        old, new = bundle.files.get(f"old/{old_path}"), bundle.files.get(f"new/{path}")
        if (old_path and old is None) or (path and new is None):
            skipped.append(skipped_file(file.path, "it is too large, or the change is"))
        else:
            changed.append([old_path, path])
            versions.append(Versions(file.path, old, new))
    request = PlanRequest(changed=changed, changed_tests=list(map(_paths, tests)), tests=bundle.tests)
    return Preparation(request, bundle.files, skipped, structural_findings(versions), bundle.explain)


def _only_moved(file: FileChange) -> bool:
    return bool(file.before and file.after and file.before.blob == file.after.blob)


def _paths(file: FileChange) -> list[str]:
    """The old path and the new one. Each is empty if that version has no such Python file."""
    return [
        file.old_path if file.before and file.old_path.endswith(".py") else "",
        file.path if file.after else "",
    ]
