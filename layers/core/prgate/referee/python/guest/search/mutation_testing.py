"""Finds weakened tests: breaks a function in small ways, and counts how many the tests notice."""

import ast
import collections
import contextlib
import re
import unittest
from collections.abc import Iterator
from types import CodeType

from .. import STALL_SECONDS, Heartbeat
from ..execute.environment import environment
from ..execute.loader import Version
from ..execute.tracing import Tracer
from ..execute.type_hints import function_named, missing_dependency
from ..plan.definitions import Definition, SourceTree, is_private
from ..protocol import FunctionAtRisk, MutantsReply, MutantsRequest
from ..seeds.suite import Case, Suite, find_tests

MAX_FUNCTIONS = 4
MAX_MUTANTS = 30
MAX_TESTS = 60
CASE_STEPS = 200_000
TOTAL_STEPS = 3_000_000
SWAPS: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
DISABLES = re.compile(r"skip|xfail|expectedFailure|\breturn\b|\bexcept\b|suppress")


def functions_at_risk(
    old: SourceTree, new: SourceTree, changed_tests: list[list[str]]
) -> list[FunctionAtRisk]:
    """The functions called by tests that lost a line, or gained one that could switch them off."""
    called: collections.Counter[str] = collections.Counter()
    now = {(test.group + test.text).strip() for _, path in changed_tests for test in find_tests(new, path)}
    for old_path, path in changed_tests:
        successors = {test.name: test.group + test.text for test in find_tests(new, path)}
        for test in find_tests(old, old_path):
            before, after = (set(text.split("\n")) for text in (test.text, successors.get(test.name, "")))
            gained = after - before - set(test.group.split("\n"))
            if (test.group + test.text).strip() not in now and (
                before - after - {""} or any(map(DISABLES.search, gained))
            ):
                called.update(re.findall(r"(\w+)[(,]", test.text + "\n".join(sorted(before - after)) * 2))
    found: list[FunctionAtRisk] = []
    for word, _ in called.most_common(40):
        for path in new.naming(f"def {word}", changed_tests[0][0])[:2]:
            for definition in new.outline(path).definitions.values():
                was_there = definition.name in old.outline(path).definitions
                if definition.short == word and definition.kind == "function" and was_there:
                    root, module = new.module_of(path)
                    line, roots = definition.spans[0][0], new.roots(root, path)
                    found.append(
                        FunctionAtRisk(path=path, name=definition.name, line=line, module=module, roots=roots)
                    )
    return sorted(found, key=lambda function: is_private(function["name"]))[:MAX_FUNCTIONS]


def count_kills(version: Version, request: MutantsRequest, beat: Heartbeat) -> MutantsReply:
    """Whether each mutant is noticed. `unusable` counts the tests that could not be consulted."""
    scope = vars(version.load(request["module"]))
    if missing_dependency(scope, request["name"]):
        return {"noticed": {}, "unusable": 0}
    suite = Suite(version, request["tests"])
    definition = suite.sources.outline(request["path"]).definitions[request["name"]]
    function = function_named(scope, definition.name)
    tracer = Tracer(version, {request["path"]: definition.spans})
    tests = suite.naming([definition.short])
    passing, unusable, work = [], max(0, len(tests) - MAX_TESTS), 0
    for case in suite.cases(tests[:MAX_TESTS]):
        beat(0, STALL_SECONDS * 5)
        failure = _failure(tracer, case, CASE_STEPS)
        unusable += bool(failure and not isinstance(failure, unittest.SkipTest))
        if tracer.arcs and not failure:
            passing.append((tracer.steps, case))
    passing.sort(key=lambda timed: timed[0])
    noticed: dict[str, bool] = {}
    for unit, (label, code) in enumerate(_mutants(definition, version.folder + request["path"]), 1):
        if (
            not function
            or work > TOTAL_STEPS
            or unit in dict(request["skip"])
            or not beat(unit, STALL_SECONDS * 2)
        ):
            break
        original = function.__code__
        with contextlib.suppress(ValueError):
            function.__code__ = code
            noticed[label] = False
            for steps, case in passing:
                noticed[label] = bool(_failure(tracer, case, 5000 + 5 * steps))
                work += tracer.steps + 200
                if noticed[label]:
                    break
        function.__code__ = original
    return {"noticed": noticed, "unusable": unusable}


def _failure(tracer: Tracer, case: Case, steps: int) -> BaseException | None:
    environment.reset()
    tracer.start(steps)
    try:
        case()
    except BaseException as error:
        return error
    finally:
        tracer.stop()
    return None


def _mutants(definition: Definition, file: str) -> Iterator[tuple[str, CodeType]]:
    function = definition.nodes[0]
    function.decorator_list = []
    # Inside a class of the same name, so that `super()` and private names still work.
    top = (
        ast.parse(f"class {definition.owner.rpartition('.')[2]}: pass")
        if definition.owner
        else ast.Module([], [])
    )
    (top.body[0] if definition.owner else top).body = [function]  # type: ignore[union-attr]
    faults = [
        (node, *fault)
        for statement in function.body
        for node in ast.walk(statement)
        for fault in _faults(node)
    ]
    seen: collections.Counter[str] = collections.Counter()
    for node, attribute, replacement in faults[:MAX_MUTANTS]:
        before, original = _headline(node), getattr(node, attribute)
        setattr(node, attribute, replacement)
        label = f"{before} → {_headline(node)}"
        code = compile(ast.fix_missing_locations(top), file, "exec", dont_inherit=True)
        setattr(node, attribute, original)
        seen[label] += 1
        while code.co_name != function.name:
            code = [
                one for one in code.co_consts if isinstance(one, CodeType) and "annotate" not in one.co_name
            ][-1]
        yield label + (f" (occurrence {seen[label]})" if seen[label] > 1 else ""), code


def _headline(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]


def _faults(node: ast.AST) -> Iterator[tuple[str, object]]:
    if isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
        yield "ops", [SWAPS[type(node.ops[0])](), *node.ops[1:]]
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign) and type(node.op) in SWAPS:
        yield "op", SWAPS[type(node.op)]()
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield "value", not node.value if isinstance(node.value, bool) else node.value + 1
    elif isinstance(node, ast.If | ast.IfExp):
        yield from (("test", ast.Constant(value)) for value in (False, True))
    elif isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
        yield "value", ast.Constant(None)
