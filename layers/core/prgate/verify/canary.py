"""Checks that the tests run this checkout's code, and not an installed or built copy of it."""

import re
from pathlib import PurePosixPath

from prgate.domain.verify import VerifyError
from prgate.languages import language_of
from prgate.verify.checkout import versions
from prgate.verify.plan import VerifyPlan
from prgate.verify.related import import_lines, module_name
from prgate.verify.selection import Selection
from prgate.verify.suite import SuiteRun, SuiteRunner

_SYNTAX_ERROR = b")( prgate verify broke this file for one run\n"
_RUNS_AT_IMPORT = re.compile(rb"\b(?:function|const|class|let|var|enum)\b")  # a file of types is never loaded


def require_this_checkout(
    plan: VerifyPlan, runner: SuiteRunner, selection: Selection, usual: SuiteRun
) -> None:
    """Breaks the changed modules that the tests import. Raises `VerifyError` if no result changes.

    It costs a run, so it is called only when swapping the code has made no difference to any test.
    """
    files = selection.files
    head, languages = plan.change.head, set(map(language_of, files))
    imports = b"\n".join(line for data in head.read(files).values() for line in import_lines(data))
    changed = [file.path for file in plan.sources if file.after and language_of(file.path) in languages]
    entry_points = {_entry_point(plan, path) for path in changed if not path.endswith(".go")}
    broken = {
        path: state._replace(data=_SYNTAX_ERROR + state.data)
        for path, state in versions(head, entry_points).items()
        if state
        and re.search(rb"(?<![\w-])%s(?![\w-])" % re.escape(module_name(path).encode()), imports)
        and (not path.endswith((".ts", ".tsx")) or _RUNS_AT_IMPORT.search(state.data))
    }
    if not broken:
        return
    try:
        run = runner.run(selection, broken, "with a source file broken")
    except VerifyError:
        return
    if run.unloaded.keys() == usual.unloaded.keys() and _statuses(run) == _statuses(usual):
        raise VerifyError(
            f"the tests do not run this checkout's code: they give the same results with {min(broken)} "
            "broken. Install the project as editable, or build it in the suite's command"
        )


def _entry_point(plan: VerifyPlan, path: str) -> str:
    """For a Python module, its outermost `__init__.py`, which any import of the package runs."""
    if path.endswith(".py"):
        for folder in PurePosixPath(path).parents:
            if (init := f"{folder}/__init__.py") not in plan.change.head.entries():
                break
            path = init
    return path


def _statuses(run: SuiteRun) -> dict[str, str]:
    return {test: result.status for test, result in run.results.items()}
