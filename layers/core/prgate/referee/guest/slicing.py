"""Cuts, out of a running test, the smallest program that makes the call it is making now.

Plain data is written out as it is at this moment. Objects are built by the test's own statements, classes and
functions come with their source, and everything public is imported.
"""

import ast
import builtins
import contextlib
import functools
import inspect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from .api import EMPTY, Api
from .outline import FUNCTIONS, is_private
from .programs import Program, splice
from .spelling import Unspellable, spell
from .suite import Suite

DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
MAX_STATEMENTS = 30
MAX_FOLLOW_UPS = 8


@dataclass(frozen=True)
class Scope:
    names: dict[str, Any]
    file: str
    line: int  # only the statements above it have run


class Slice:
    def __init__(self, api: Api, suite: Suite) -> None:
        self.api, self.suite = api, suite
        self.statements: list[str] = []
        self.taken: set[ast.AST] = set()
        self.bound: set[str] = set()
        self.building: list[int] = []
        self.here = Scope({}, "", 0)

    def program(self, frame: FrameType) -> str:
        file, names = frame.f_code.co_filename, dict(frame.f_globals)
        outer = [frame]
        while (caller := outer[-1].f_back) and "<locals>" in outer[-1].f_code.co_qualname:
            outer.append(caller)  # a lambda's names are those of the test around it
        for one in reversed([one for one in outer if one.f_code.co_filename == file]):
            names |= one.f_locals
        node = _running(self._tree(file), frame.f_code, frame.f_lasti)
        self.here = Scope(names, file, node.lineno)
        if isinstance(node, ast.ClassDef):
            self._take(node, self.here)
            return "\n".join([*self.statements, f"{node.name}()"])
        last = self._rewrite(node, self.here)
        return "\n".join([*self.statements, last])

    def _tree(self, file: str) -> ast.Module:
        path = file.removeprefix(self.api.version.folder)
        return self.suite.trees.get(file) or self.suite.sources.outline(path).tree

    def _is_test(self, file: object) -> bool:
        return file in self.api.tests or file in self.suite.trees

    def _rewrite(self, node: ast.AST, scope: Scope) -> str:
        text, references = _references(node)
        edits = []
        for parts, start, ends in references:
            new, used = self._resolve(parts, scope)
            edits.append((start, ends[used - 1], new))
        return splice(text, edits)

    def _resolve(self, parts: list[str], scope: Scope) -> tuple[str, int]:
        """What stands for a dotted name, and how many of its parts that takes up."""
        name, used = parts[0], 1
        if name in self.bound or (name not in scope.names and hasattr(builtins, name)):
            return name, 1
        value = scope.names[name]
        while used < len(parts) and (isinstance(value, ModuleType) or (name == "self" and used == 1)):
            holder, value, used = value, getattr(value, parts[used]), used + 1
            if isinstance(holder, ModuleType) and not isinstance(value, ModuleType | type | FunctionType):
                if not is_private(f"{holder.__name__}.{parts[used - 1]}") and self._importable(holder):
                    return self.api.names.add(holder.__name__, parts[used - 1]), used
        with contextlib.suppress(Unspellable):
            text = spell(value)
            return (f"({text})" if text[0] == "-" or " ** " in text[:12] else text), used
        if used == 1 and not isinstance(value, ModuleType | type | FunctionType) and self._build(name, scope):
            return name, 1
        text = spell(value, self._object)
        if text.isidentifier() or isinstance(value, FunctionType):
            return text, used
        if (variable := parts[used - 1]) not in self.bound:
            self.bound.add(variable)
            self.statements.append(f"{variable} = {text}")
        return variable, used

    def _importable(self, module: ModuleType) -> bool:
        return not self._is_test(getattr(module, "__file__", None)) and "prgate_guest" not in module.__name__

    def _build(self, name: str, scope: Scope) -> bool:
        """Takes the statement that last assigned a variable, and those that have used it since."""
        earlier = _statements_before(self._tree(scope.file), scope.line)
        places = [place for place, statement in enumerate(earlier) if name in _assigned(statement)]
        if not places:
            return False
        later = [one for one in earlier[places[-1] + 1 :] if _acts_on(one, name)]
        for statement in [earlier[places[-1]], *later[:MAX_FOLLOW_UPS]]:
            self._take(statement, Scope(scope.names, scope.file, statement.lineno))
        return True

    def _take(self, statement: ast.stmt, scope: Scope) -> None:
        if statement not in self.taken:
            self.taken.add(statement)
            self.bound |= _assigned(statement)
            if len(self.taken) > MAX_STATEMENTS:
                raise Unspellable
            self.statements.append(self._rewrite(statement, scope))

    def _object(self, value: Any) -> str:
        if isinstance(value, ModuleType):
            if is_private(value.__name__) or not self._importable(value):
                raise Unspellable
            return self.api.names.add(value.__name__, "")
        if isinstance(value, MethodType) and not is_private(value.__name__):
            return f"{spell(value.__self__, self._object)}.{value.__name__}"
        if isinstance(value, type | FunctionType) and (defined := self._definition(value)):
            return defined
        shadowed = frozenset(name for name in self.bound if self.here.names.get(name) is not value)
        if "prgate_guest" not in str(getattr(value, "__module__", "")) and (
            name := self.api.name_of(value, shadowed)
        ):
            return name
        if callable(value) and hasattr(value, "__name__"):
            raise Unspellable
        return self._construct(value)

    def _definition(self, value: Any) -> str | None:
        """For a class or a function of the tests' own."""
        code = inspect.unwrap(value).__code__ if isinstance(value, FunctionType) else None
        if code:
            function = inspect.unwrap(value)
            file, names = code.co_filename, function.__globals__ | inspect.getclosurevars(function).nonlocals
        elif self.here.file.endswith(">") and value.__module__ == "__main__":
            file, names = self.here.file, {}
        else:
            names = vars(inspect.getmodule(value) or builtins)
            file = names.get("__file__", "")
        if not self._is_test(file):
            return None
        nearby = file == self.here.file and ("<locals>" in value.__qualname__ or file.endswith(">"))
        nodes = _definitions(self._tree(file)).get(value.__name__, [])
        if code:
            nodes = [node for node in nodes if _first_line(node) == code.co_firstlineno]
        elif nearby:
            nodes = [node for node in nodes if node.lineno <= self.here.line][-1:] or nodes
        else:
            nodes = [node for node in nodes if not node.col_offset] or nodes
        scope = Scope(
            (self.here.names | names if code else self.here.names) if nearby else names, file, nodes[0].lineno
        )
        if isinstance(nodes[0], ast.Lambda):
            return f"({self._rewrite(nodes[0], scope)})"
        self._take(nodes[0], scope)
        return str(value.__name__)

    def _construct(self, value: object) -> str:
        """A fixture or a parameter: its class, called with the attributes that bear its parameters' names."""
        if id(value) in self.building or len(self.building) > 2:
            raise Unspellable
        self.building.append(id(value))
        try:
            name, arguments = self._object(type(value)), []
            for parameter in self.api.parameters(type(value)):
                held = getattr(value, parameter.name, getattr(value, f"_{parameter.name}", parameter.default))
                if not parameter.variadic and held is not parameter.default:
                    with contextlib.suppress(*([Unspellable] if parameter.default is not EMPTY else [])):
                        text = spell(held, self._object)
                        if parameter.default is EMPTY or (held and text != repr(parameter.default)):
                            arguments.append(f"{parameter.name}={text}")
            return f"{name}({', '.join(arguments)})"
        finally:
            self.building.pop()


def _first_line(node: Any) -> int:
    return int(min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", ()))]))


@functools.lru_cache(maxsize=32)
def _definitions(tree: ast.Module) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for node in ast.walk(tree):
        if isinstance(node, (*DEFINITIONS, ast.Lambda)):
            found.setdefault(getattr(node, "name", "<lambda>"), []).append(node)
    return {name: sorted(nodes, key=lambda node: node.lineno) for name, nodes in found.items()}


def _running(tree: ast.Module, code: CodeType, offset: int) -> Any:
    _, line, _, column = next(itertools.islice(code.co_positions(), offset // 2, None))
    return _expression_ending(tree, line, column)


@functools.lru_cache(maxsize=1024)
def _expression_ending(tree: ast.Module, line: int, column: int) -> Any:
    """The expression that ends where the running instruction does, without the assertion around it."""
    nodes: list[Any] = [tree]
    for node in nodes:
        nodes += [
            one
            for one in ast.iter_child_nodes(node)
            if getattr(one, "lineno", 0) <= line <= getattr(one, "end_lineno", line)
        ]
    ending = [
        node
        for node in nodes[1:]
        if (getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)) == (line, column)
    ]
    wanted = [
        node
        for node in ending
        if isinstance(node, ast.expr | ast.ClassDef) and not isinstance(node, ast.Lambda)
    ]
    node = (
        next((node for node in wanted if isinstance(node, ast.ClassDef | ast.Await | ast.Call)), None)
        or wanted[0]
    )
    if isinstance(node, ast.Await):
        made = ast.Call(ast.parse("__import__('asyncio').run", mode="eval").body, [node.value], [])
    elif isinstance(node, ast.Call) and (
        name := getattr(node.func, "attr", getattr(node.func, "id", ""))
    ).startswith(("assert", "raises")):
        skip = 2 if name.endswith("Regex") else 1
        if "aises" in name or "Warns" in name:
            made = ast.Call(node.args[skip], node.args[skip + 1 :], node.keywords)
        else:
            made = ast.Compare(node.args[0], [ast.In() if name.endswith("In") else ast.Eq()], node.args[1:2])
    else:
        return node
    return ast.copy_location(made, node)


@functools.lru_cache(maxsize=2048)
def _references(node: ast.AST) -> tuple[str, list[tuple[list[str], int, list[int]]]]:
    """A node's text, and each free dotted name in it: its parts, its start, and where each part ends."""
    text = ast.unparse(node).replace("__import__('asyncio')", "asyncio").replace("\n\n", "\n").strip()
    program = Program(text)
    nodes = list(ast.walk(program.tree))
    inner = {one.arg for one in nodes if isinstance(one, ast.arg)} | {"asyncio"}
    inner |= {getattr(one, "name", None) or "" for one in nodes if not isinstance(one, ast.alias)}
    inner |= {one.asname or one.name for one in nodes if isinstance(one, ast.alias)}
    inner |= {one.id for one in nodes if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
    above = {one.value: one for one in nodes if isinstance(one, ast.Attribute)}
    if not isinstance(node, DEFINITIONS) and any(is_private(one.attr) for one in above.values()):
        raise Unspellable
    references = []
    for name in (one for one in nodes if isinstance(one, ast.Name) and one.id not in inner):
        chain: list[Any] = [name]
        while chain[-1] in above:
            chain.append(above[chain[-1]])
        parts = [name.id, *(link.attr for link in chain[1:])]
        references.append((parts, program.span(name)[0], [program.span(link)[1] for link in chain]))
    return text, references


@functools.lru_cache(maxsize=256)
def _statements_before(tree: ast.Module, line: int) -> list[ast.stmt]:
    """The simple statements above a line, in the module and in the functions around it."""

    def flatten(statements: list[Any]) -> Iterator[ast.stmt]:
        for node in (node for node in statements if node.lineno <= line):
            if isinstance(node, DEFINITIONS):
                yield from flatten(node.body) if line <= (node.end_lineno or 0) else ()
            elif hasattr(node, "body"):
                yield from flatten([*node.body, *getattr(node, "orelse", ())])
            elif node.end_lineno < line:
                yield node

    return list(flatten(tree.body))


def _assigned(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    targets = (
        [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", [])
    )
    names = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def _acts_on(statement: ast.stmt, name: str) -> bool:
    """Such as `cart.add(1)`, `cart.size = 2` or `next(cart)`."""
    if isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Delete):
        return ast.unparse(statement).startswith((f"{name}.", f"{name}[", f"del {name}[", f"next({name}"))
    return False
