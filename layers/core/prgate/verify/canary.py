"""Checks that the tests run this checkout's code, and not an installed or built copy of it."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from prgate.domain.diff import decode
from prgate.domain.tree import Tree
from prgate.domain.verify import VerifyError
from prgate.languages import language_of, lexing
from prgate.verify.checkout import versions
from prgate.verify.plan import VerifyPlan
from prgate.verify.related import import_lines
from prgate.verify.selection import Selection
from prgate.verify.suite import SuiteRun, SuiteRunner

_SYNTAX_ERROR = b")( prgate verify broke this file for one run\n"
_BUILD_OUTPUT = re.compile(r"(?:^|/)(?:dist|build|lib|out|esm|cjs)(?:/|$)")


def require_this_checkout(plan: VerifyPlan, runner: SuiteRunner, tests: Selection, usual: SuiteRun) -> None:
    """Breaks source files that the tests must load. Raises `VerifyError` if no result changes.

    It costs a run, so it is called only when swapping the code has made no difference to any test.
    """
    head = plan.change.head
    imports = {path: decode(b"\n".join(import_lines(data))) for path, data in head.read(tests.files).items()}
    changed = [file.path for file in plan.sources if file.after]
    loaded = {
        *_python_entry_points(head, changed, imports),
        *_javascript_entry_points(head, changed, imports),
    }
    states = versions(head, loaded).items()
    broken = {path: state._replace(data=_SYNTAX_ERROR + state.data) for path, state in states if state}
    if not broken:
        return
    try:
        run = runner.run(tests, broken, "with a source file broken")
    except VerifyError:
        return
    if run.unloaded.keys() == usual.unloaded.keys() and _statuses(run) == _statuses(usual):
        raise VerifyError(
            f"the tests do not run this checkout's code: they give the same results with {min(broken)} "
            "broken. Install the project as editable, or build it in the suite's command"
        )


def _python_entry_points(head: Tree, changed: list[str], imports: Mapping[str, str]) -> Iterator[str]:
    """For each changed module that the tests import, its outermost `__init__.py`, or else the module."""
    imported = re.findall(r"^(?:from|import) (\w[\w.]*)", "\n".join(imports.values()), re.M)
    for path in (path for path in changed if path.endswith(".py")):
        for folder in PurePosixPath(path).parents:
            if (init := f"{folder}/__init__.py") not in head.entries():
                break
            path = init
        parts = path.removesuffix("/__init__.py").removesuffix(".py").split("/")
        prefixes = tuple(".".join(parts[start:]) + "." for start in range(len(parts)))
        if any(f"{name}.".startswith(prefixes) for name in imported):
            yield path


def _javascript_entry_points(head: Tree, changed: list[str], imports: Mapping[str, str]) -> Iterator[str]:
    """The changed files and their package's index, if a test imports that package by name or from its build.

    Any other relative import is of the checkout itself.
    """
    entries = head.entries()
    specifiers = [(t, s) for t, text in imports.items() for s in re.findall(r"""['"]([^'"\n]+)['"]""", text)]
    targets = [posixpath.normpath(f"{test}/../{name}") for test, name in specifiers if name.startswith(".")]
    built = [t for t in targets if _BUILD_OUTPUT.search(t) and not any(p.startswith(t) for p in entries)]
    for path in (path for path in changed if language_of(path) is lexing.JAVASCRIPT):
        manifests = (str(folder / "package.json") for folder in PurePosixPath(path).parents)
        manifest = next((name for name in manifests if name in entries), "package.json")
        package = manifest.removesuffix("package.json")
        named = re.search(r'"name"\s*:\s*"([^"]+)"', decode(head.read([manifest]).get(manifest, b"")))
        by_name = named and any(name == named[1] for _, name in specifiers)
        if by_name or any(target.startswith(package) for target in built):
            yield path
            yield from (
                p for p in entries if posixpath.splitext(p)[0] in (f"{package}index", f"{package}src/index")
            )


def _statuses(run: SuiteRun) -> dict[str, str]:
    return {test: result.status for test, result in run.results.items()}
