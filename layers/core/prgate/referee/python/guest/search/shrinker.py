"""Makes a witness as small as it can be while it is still a witness."""

import ast
import re
from collections.abc import Callable, Iterator

from ..execute.programs import WORD, Edit, Program, parse, removal, splice
from ..execute.results import compiles
from ..generate.strings import TOKEN

MAX_TRIES = 400
LONG_TEXT = 100  # characters


Reductions = Callable[[Program], Iterator[list[Edit]]]


def _reduce(
    source: str, reductions: Reductions, holds: Callable[[str], bool], tried: set[str], most: int
) -> str:
    """One pass. After a success the same place holds the next reduction, so the pass goes on from there."""
    place, edits = 0, list(reductions(parse(source)))
    while place < len(edits) and len(tried) < most:
        candidate = splice(source, edits[place])
        if candidate not in tried and compiles(candidate):
            tried.add(candidate)
            if holds(candidate):
                source, edits = candidate, list(reductions(parse(candidate)))
                continue
        place += 1
    return source


def trim(source: str, holds: Callable[[str], bool]) -> str:
    """A quick pass over whole statements."""
    tried = {source}
    for _ in range(3):
        source = _reduce(source, _statements, holds, tried, MAX_TRIES // 12)
    return source


def trim_text(source: str, holds: Callable[[str], bool]) -> str:
    """A quick pass over the lines or words of long texts."""
    return _reduce(source, _stretches, holds, {source}, MAX_TRIES // 30)


def _stretches(program: Program) -> Iterator[list[Edit]]:
    for node, value in program.constants():
        if type(value) is str and len(value) > LONG_TEXT and not TOKEN.search(value):
            parts = value.splitlines(True) if value.count("\n") > 3 else re.findall(r"\S+\s*", value)
            for size in sorted({len(parts) // 2, len(parts) // 4, len(parts) // 8} - {0}, reverse=True):
                for at in range(0, len(parts), size):
                    yield [(*program.span(node), repr("".join(parts[:at] + parts[at + size :])))]


def shrink(source: str, holds: Callable[[str], bool]) -> str:
    tried, before = {source}, ""
    while source != before:
        before = source
        for reductions in (_statements, _inlined, _parts, _constants):
            source = _reduce(source, reductions, holds, tried, MAX_TRIES)
    return ast.unparse(parse(source).tree).replace("\n\n", "\n")


def _statements(program: Program) -> Iterator[list[Edit]]:
    source, top = program.source, program.tree.body
    for statement in top[:-1]:
        if isinstance(statement, ast.Expr | ast.Assign):
            yield [(program.span(statement)[0], len(source), program.text(statement.value))]
    blocks = [body for node in ast.walk(program.tree) if isinstance(body := getattr(node, "body", 0), list)]
    groups = []
    for block in blocks:
        removable = block[:-1] if block is top else block
        groups += [
            (block, removable[at : at + size])
            for size in _sizes(len(removable))
            for at in range(0, len(removable), size)
        ]
    # What saves the most text comes first.
    for block, group in sorted(
        groups, key=lambda pair: program.span(pair[1][0])[0] - program.span(pair[1][-1])[1]
    ):
        start, end = program.span(group[0])[0], program.span(group[-1])[1]
        if len(group) < len(block):
            yield [(source.rfind("\n", 0, start) + 1, end + 1, "")]
        elif not isinstance(group[0], ast.Pass):
            yield [(start, end, "pass")]


def _sizes(count: int) -> list[int]:
    return sorted({1, count // 2, count // 4, count // 8} - {0}) if count else []


def _inlined(program: Program) -> Iterator[list[Edit]]:
    """Replaces a variable that is used once with its value."""
    names = [node for node in ast.walk(program.tree) if isinstance(node, ast.Name)]
    for statement in program.tree.body[:-1]:
        if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name):
            uses = [node for node in names if node.id == target.id and node is not target]
            if len(uses) == 1:
                start, end = program.span(statement)
                yield [(start, end + 1, ""), (*program.span(uses[0]), f"({program.text(statement.value)})")]


def _parts(program: Program) -> Iterator[list[Edit]]:
    for node in ast.walk(program.tree):
        parts: list[ast.AST] = []
        if isinstance(node, ast.Call):
            parts = [*node.keywords, *node.args[::-1]]
            if len(node.args) == 1 and isinstance(node.func, ast.Name):
                yield [(*program.span(node), program.text(node.args[0]))]
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            parts = [*node.elts]
            if (half := len(parts) // 2) > 1:
                yield [(program.span(parts[half - 1])[1], program.span(parts[-1])[1], "")]
                yield [(program.span(parts[0])[0], program.span(parts[half])[0], "")]
        elif isinstance(node, ast.Dict):
            parts = list(filter(None, node.keys))
        for part in parts:
            yield [removal(program, node, part)]
        values = [*getattr(node, "elts", ()), *getattr(node, "values", ())]
        if isinstance(node, ast.Call):
            values = [*node.args, *(keyword.value for keyword in node.keywords)]
        for value in values:
            if isinstance(value, ast.Tuple):  # a list reads better
                yield [(*program.span(value), f"[{program.text(value)[1:-1]}]")]
            if isinstance(value, ast.List | ast.Dict | ast.Set) and _is_flag(node, value):
                yield [(*program.span(value), "True")]
            if len(program.text(value)) > 12 and not isinstance(value, ast.Constant):
                yield [(*program.span(value), "1")]


def _cuts(length: int) -> list[tuple[int, int]]:
    """The size and the start of each stretch that a text may lose."""
    sizes = sorted({length // 4, length // 8} - {0, 1}, reverse=True)
    return [(size, at) for size in sizes for at in range(0, length, size)] + [
        (1, at) for at in range(min(length, 16))
    ]


def _is_flag(call: ast.AST, value: ast.expr) -> bool:
    return any(keyword.value is value for keyword in getattr(call, "keywords", ()))


def _constants(program: Program) -> Iterator[list[Edit]]:
    for node, value in program.constants():
        simpler: list[object] = []
        if type(value) in (int, float) and abs(value) < 1e300 and len(repr(value)) > 3:
            rounded = [type(value)(float(f"{value:.{digits}g}")) for digits in (1, 2, 4)]
            simpler = [1, 2, 10, 100, 0, int(value), *rounded, type(value)(value // 10)]
        elif type(value) in (str, bytes) and TOKEN.search(repr(value)):
            simpler = ["a"]
        elif type(value) in (str, bytes) and len(value) > 1:
            half = len(value) // 2
            simpler = ["a"] * (type(value) is str)
            simpler += [
                value[:half],
                value[half:],
                *(value[:at] + value[at + size :] for size, at in _cuts(len(value))),
            ]
        elif type(value) is str and value not in ("", "a"):  # no shorter, but an odd mark would mislead
            yield [(*program.span(node), "'a'")]
        for text in map(repr, simpler):
            if len(text) < len(program.text(node)) and not WORD.fullmatch(text):
                yield [(*program.span(node), text)]
