"""Makes a witness as small as it can be while it is still a witness."""

import ast
from collections.abc import Callable, Iterator

from .mutation import removal
from .programs import WORD, Edit, Program, parse, splice
from .running import compiles

MAX_TRIES = 400


def shrink(source: str, holds: Callable[[str], bool]) -> str:
    tried = {source}
    improved = True
    while improved and len(tried) < MAX_TRIES:
        improved = False
        for reductions in (_statements, _inlined, _parts, _constants):
            place = 0
            while len(tried) < MAX_TRIES:
                # After a success the same place holds the next reduction, so the pass goes on from there.
                candidates = [splice(source, edits) for edits in reductions(parse(source))]
                for place, candidate in list(enumerate(candidates))[place:]:  # noqa: B020
                    if candidate not in tried and len(tried) < MAX_TRIES and compiles(candidate):
                        tried.add(candidate)
                        if holds(candidate):
                            source, improved = candidate, True
                            break
                else:
                    break
    tidy = ast.unparse(parse(source).tree).replace("\n\n", "\n")
    return tidy if tidy != source and compiles(tidy) and holds(tidy) else source


def _statements(program: Program) -> Iterator[list[Edit]]:
    source, top = program.source, program.tree.body
    for statement in top[:-1]:
        if isinstance(statement, ast.Expr | ast.Assign):
            yield [(program.span(statement)[0], len(source), program.text(statement.value))]
    for block in (node.body for node in ast.walk(program.tree) if isinstance(getattr(node, "body", 0), list)):  # type: ignore[attr-defined]
        removable = block[:-1] if block is top else block
        half = len(removable) // 2
        groups = [removable, removable[:half], removable[half:]] if half > 1 else []
        for group in [*groups, *([one] for one in reversed(removable))]:
            start, end = program.span(group[0])[0], program.span(group[-1])[1]
            if len(group) < len(block):
                yield [(source.rfind("\n", 0, start) + 1, end + 1, "")]
            elif not isinstance(group[0], ast.Pass):
                yield [(start, end, "pass")]


def _inlined(program: Program) -> Iterator[list[Edit]]:
    """A variable that is used once gives way to its value."""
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
            if len(program.text(value)) > 12 and not isinstance(value, ast.Constant):
                yield [(*program.span(value), "1")]


def _constants(program: Program) -> Iterator[list[Edit]]:
    for node in ast.walk(program.tree):
        if not isinstance(node, ast.Constant) or isinstance(value := node.value, bool):
            continue
        simpler: list[object] = []
        if isinstance(value, int | float) and abs(value) < 1e300:
            rounded = [type(value)(float(f"{value:.{digits}g}")) for digits in (1, 2, 4)]
            simpler = [0, 1, 2, int(value), 10, 100, *rounded, type(value)(value // 10)]
        elif isinstance(value, str | bytes) and len(value) > 1:
            half = len(value) // 2
            simpler = ["a"] if isinstance(value, str) else []
            simpler += [
                value[:half],
                value[half:],
                *(value[:at] + value[at + 1 :] for at in range(min(len(value), 12))),
            ]  # type: ignore[operator]
        for text in map(repr, simpler):
            if len(text) < len(program.text(node)) and not WORD.fullmatch(text):
                yield [(*program.span(node), text)]
