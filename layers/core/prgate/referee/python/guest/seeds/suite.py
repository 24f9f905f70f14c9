"""Finds the repository's tests that mention a function, and runs them one by one."""

import ast
import asyncio
import builtins
import contextlib
import functools
import inspect
import itertools
import re
import sys
import tempfile
import unittest
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..execute.environment import environment
from ..execute.guards import imports_of
from ..execute.loader import Version
from ..execute.module_names import ModuleNames
from ..plan.definitions import SourceTree
from . import pytest_standin as pytest

TEST = re.compile(r"^([ \t]*)(?:async )?def (test\w*)\(.*\n(?:(?:\1[ \t)#].*|[ \t]*)\n)*", re.M)
MAX_PARAMETER_SETS = 60
Case = Callable[[], None]


@dataclass(frozen=True)
class TestFunction:
    """A test function as a stretch of text, found without the cost of parsing its file."""

    path: str
    name: str
    start: int
    end: int
    indent: str
    text: str  # with its decorators
    group: str  # its class, up to the first test


def find_tests(sources: SourceTree, path: str) -> list[TestFunction]:
    text, found, previous, group = sources.text(path) + "\n", [], 0, ""
    for match in TEST.finditer(text) if len(text) < 2_000_000 else ():
        between = text[previous : match.start()]
        if (heading := ("\n" + between).rfind("\nclass ")) >= 0:
            group = between[heading:]
        marks = re.search(rf"^{match[1]}@", between[max(heading, 0) :], re.M)
        own = between[max(heading, 0) + marks.start() :] if marks else ""
        found.append(
            TestFunction(path, match[2], *match.span(), match[1], own + match[0], group if match[1] else "")
        )
        previous = match.end()
    return found


class Suite:
    def __init__(self, version: Version, paths: list[str]) -> None:
        self.version = version
        self.sources = SourceTree(version.folder.rstrip("/"), paths)
        self.paths = [path for path in paths if path in self.sources.files]
        self.tests_in = functools.cache(lambda path: find_tests(self.sources, path))
        self.trees: dict[str, ast.Module] = {}  # by file name, as they were run
        self._conftests: dict[str, dict[str, Any]] = {}
        sys.modules["pytest"] = sys.modules["pytest_asyncio"] = pytest

    def naming(self, words: list[str]) -> list[TestFunction]:
        paths = [path for path in self.paths if any(word in self.sources.text(path) for word in words)]
        tests = [test for path in paths for test in self.tests_in(path)]
        return [test for test in tests if any(word in test.text or word in test.group for word in words)]

    def cases(self, tests: list[TestFunction]) -> Iterator[Case]:
        for path in dict.fromkeys(test.path for test in tests):
            chosen = [test for test in tests if test.path == path]
            inherited: dict[str, Any] = {}
            for folder in reversed(Path(path).parents):
                inherited |= self._conftest(str(folder / "conftest.py"))
            scope = self._load(path, chosen)
            fixtures = inherited | _fixtures_in(scope)
            wanted = {test.name for test in chosen}
            marks = _listed(scope.get("pytestmark", []))
            found = False
            for name, thing in list(scope.items()):
                if name in wanted and callable(thing):
                    found = True
                    yield from _expand(thing, None, name, fixtures, marks)
                elif isinstance(thing, type) and (
                    name.startswith("Test") or issubclass(thing, unittest.TestCase)
                ):
                    own = {key: value for base in thing.__mro__[::-1] for key, value in vars(base).items()}
                    for method in (method for method in own if method in wanted):
                        found = True
                        more = marks + _listed(own.get("pytestmark", []))
                        yield from _expand(own[method], thing, method, fixtures | _fixtures_in(own), more)
            if not found:
                yield _unloadable

    def _conftest(self, path: str) -> dict[str, Any]:
        if path in self.sources.files and path not in self._conftests:
            fixtures = _fixtures_in(self._load(path, []))
            if self.version.is_application:  # where those that every test gets set up a database
                fixtures = {name: one for name, one in fixtures.items() if not one.options.get("autouse")}
            self._conftests[path] = fixtures
        return self._conftests.get(path, {})

    def _load(self, path: str, chosen: list[TestFunction]) -> dict[str, Any]:
        """Statement by statement, so that an import which fails costs only the tests that need it."""
        file, tree = self.version.folder + path, self._parse(path, chosen)
        root, name = self.sources.module_of(path)
        for folder in (self.version.folder + root, str(Path(file).parent)):
            if folder.rstrip("/") not in self.version.path:
                self.version.path.append(folder.rstrip("/"))
                sys.path.append(folder.rstrip("/"))
        module = module_from_spec(ModuleSpec(name, None, origin=file))
        module.__file__, module.__package__ = file, name.rpartition(".")[0]
        sys.modules[name] = module
        self.trees[file] = tree
        lazy_hints = 0x1000000  # as with `from __future__ import annotations`
        flags = lazy_hints if "import annotations" in self.sources.text(path) else 0
        scope, guard = vars(module), None
        if self.version.is_application:
            scope["__builtins__"] = guard = ModuleNames(self.version, scope, vars(builtins))
        with self.version.loading():
            for statement in tree.body:
                with contextlib.suppress(BaseException):
                    if guard and isinstance(statement, ast.Import | ast.ImportFrom):
                        guard.add_imports(imports_of(statement))
                    else:
                        exec(compile(ast.Module([statement], []), file, "exec", flags, True), scope)
        return scope

    def _parse(self, path: str, chosen: list[TestFunction]) -> ast.Module:
        """With the bodies of the other tests blanked, since they are most of the file."""
        text, parts, done = self.sources.text(path) + "\n", [], 0
        for test in self.tests_in(path):
            if test not in chosen:
                parts += [
                    text[done : test.start],
                    f"{test.indent}def _(): pass",
                    "\n" * text.count("\n", test.start, test.end),
                ]
                done = test.end
        try:
            return ast.parse("".join(parts) + text[done:])
        except (SyntaxError, ValueError):  # a string or a bracket misled the pattern
            return self.sources.outline(path).tree


def _unloadable() -> None:
    raise ImportError("the tests did not load")


def _listed(marks: Any) -> list[Any]:
    return list(marks) if isinstance(marks, list | tuple) else [marks]


def _fixtures_in(scope: dict[str, Any]) -> dict[str, Any]:
    found = {name: thing for name, thing in scope.items() if isinstance(thing, pytest.Fixture)}
    return {thing.options.get("name", name): thing for name, thing in found.items()}


def _expand(
    function: Any, owner: type | None, name: str, fixtures: dict[str, Any], marks: list[Any]
) -> Iterator[Case]:
    marks = [*marks, *getattr(function, "pytestmark", ())]
    axes = []
    try:
        for mark in (mark for mark in marks if mark.name == "parametrize"):
            names, rows = (
                *mark.args,
                *(mark.kwargs[key] for key in ("argnames", "argvalues") if key in mark.kwargs),
            )[:2]
            single = isinstance(names, str) and "," not in names
            names = re.findall(r"\w+", names) if isinstance(names, str) else names
            rows = [
                row if isinstance(row, pytest.param) else pytest.param(*([row] if single else row))
                for row in rows
            ]
            axes.append(
                [dict(zip(names, row.values, strict=True)) for row in rows if not _skipped(row.marks)]
            )
        combinations = [] if _skipped(marks) else list(itertools.islice(itertools.product(*axes), 5000))
    except Exception:
        yield _unloadable
        return
    for combination in combinations[:: len(combinations) // MAX_PARAMETER_SETS + 1]:
        given = {key: value for part in combination for key, value in part.items()}
        yield functools.partial(_run, function, owner, name, fixtures, given)
    if len(combinations) > MAX_PARAMETER_SETS:
        yield _unloadable  # so that nobody takes a sample for the whole


def _skipped(marks: list[Any]) -> bool:
    return any(
        mark.name in ("skip", "xfail", "skipif") and (mark.name == "skip" or all(mark.args[:1]))
        for mark in marks
    )


def _run(function: Any, owner: Any, name: str, fixtures: dict[str, Any], given: dict[str, Any]) -> None:
    if owner and issubclass(owner, unittest.TestCase):
        owner.setUpClass()
        owner(name).debug()
        return
    with contextlib.ExitStack() as stack:
        instance = owner() if owner else None
        values = dict(given)

        def call(target: Any, request: object = None) -> Any:
            names = [
                one.name for one in inspect.signature(target).parameters.values() if one.default is one.empty
            ]
            known = {"self": instance, "request": request}
            result = target(**{one: known[one] if one in known else provide(one) for one in names})
            return asyncio.run(result) if inspect.iscoroutine(result) else result

        def provide(wanted: str) -> Any:
            if wanted not in values and wanted in fixtures:
                first = next(iter(fixtures[wanted].options.get("params") or [None]))
                value = call(
                    fixtures[wanted].function, SimpleNamespace(param=first, addfinalizer=stack.callback)
                )
                if inspect.isgenerator(value):
                    stack.callback(next, value, None)
                    value = next(value)
                values[wanted] = value
            elif wanted not in values:
                values[wanted] = _built_in(wanted, stack)
            return values[wanted]

        for wanted, fixture in fixtures.items():
            if fixture.options.get("autouse"):
                with contextlib.suppress(Exception):
                    provide(wanted)
        if prepare := getattr(instance, "setup_method", None):
            prepare(*[function][: len(inspect.signature(prepare).parameters)])
        call(getattr(instance, name) if instance else function)


def _built_in(name: str, stack: contextlib.ExitStack) -> Any:
    if name == "monkeypatch":
        patch = pytest.MonkeyPatch()
        stack.callback(patch.undo)
        return patch
    if name == "tmp_path":
        return Path(stack.enter_context(tempfile.TemporaryDirectory()))
    if name in ("capsys", "capfd"):
        return SimpleNamespace(readouterr=_read_output)
    raise LookupError(f"no fixture named {name}")


def _read_output() -> Any:
    text = environment.output.decode(errors="replace")
    environment.output.clear()
    return type("Captured", (tuple,), {"out": text, "err": ""})((text, ""))
