"""The syntax tree helpers with which the slicer cuts a program out of a test."""

import ast
import collections
import functools
import itertools
from collections.abc import Iterator
from types import CodeType
from typing import Any

from ..execute.programs import DEFINITIONS, WORD, Program
from ..plan.definitions import is_private
from .to_source import NoSourceError


def tidy(source: str) -> str:
    """`f(*[1, 2], **{"a": 3})`, as a parametrized test leaves it, becomes `f(1, 2, a=3)`.

    A large record keeps only the fields that the rest of the program names.
    """
    if "(*" not in source and ", *" not in source and "SimpleNamespace(" not in source:
        return source
    tree, words = ast.parse(source), collections.Counter(WORD.findall(source))
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        lists = [
            getattr(one.value, "elts", [one]) if isinstance(one, ast.Starred) else [one] for one in call.args
        ]
        call.args = list(itertools.chain(*lists))
        for word in [word for word in call.keywords if not word.arg and isinstance(word.value, ast.Dict)]:
            pairs: Any = word.value
            if all(str(getattr(key, "value", "")).isidentifier() for key in pairs.keys):
                call.keywords.remove(word)
                call.keywords += map(ast.keyword, (key.value for key in pairs.keys), pairs.values)
        if getattr(call.func, "id", "") == "SimpleNamespace" and len(call.keywords) > 6:
            call.keywords = [word for word in call.keywords if words[word.arg or ""] > 1]
    return ast.unparse(tree).replace("\n\n", "\n")


def first_line(node: Any) -> int:
    return int(min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", ()))]))


@functools.lru_cache(maxsize=32)
def definitions_in(tree: ast.Module) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for node in ast.walk(tree):
        if isinstance(node, (*DEFINITIONS, ast.Lambda)):
            found.setdefault(getattr(node, "name", "<lambda>"), []).append(node)
    return {name: sorted(nodes, key=lambda node: node.lineno) for name, nodes in found.items()}


def running_expression(tree: ast.Module, code: CodeType, offset: int) -> Any:
    _, line, _, column = next(itertools.islice(code.co_positions(), offset // 2, None))
    return _expression_ending(tree, line, column)


@functools.lru_cache(maxsize=1024)
def _expression_ending(tree: ast.Module, line: int, column: int) -> Any:
    """The expression that ends where the running instruction does, without the assertion around it.

    For an instruction that stores or deletes, it is the whole statement.
    """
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
    for target in (node for node in ending if isinstance(getattr(node, "ctx", 0), ast.Store | ast.Del)):
        owners = (one for one in nodes if target in getattr(one, "targets", [getattr(one, "target", None)]))
        if isinstance(statement := next(owners, None), ast.Assign | ast.AugAssign | ast.Delete):
            return statement
    wanted = [
        node
        for node in ending
        if isinstance(node, ast.expr | ast.ClassDef) and not isinstance(node, ast.Lambda)
    ]
    node = (
        next((node for node in wanted if isinstance(node, ast.ClassDef | ast.Await | ast.Call)), None)
        or wanted[0]
    )
    made: ast.expr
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
def references_in(node: ast.AST) -> tuple[str, list[tuple[list[str], int, list[int]]]]:
    """A node's text, and each free dotted name in it: its parts, its start, and where each part ends."""
    text = ast.unparse(node).replace("__import__('asyncio')", "asyncio").replace("\n\n", "\n").strip()
    program = Program(text)
    nodes = list(ast.walk(program.tree))
    above = {one.value: one for one in nodes if isinstance(one, ast.Attribute)}
    if not isinstance(node, DEFINITIONS) and any(is_private(one.attr) for one in above.values()):
        raise NoSourceError
    references = []
    for name in _free_names(program.tree, frozenset({"asyncio"})):
        chain: list[Any] = [name]
        while chain[-1] in above:
            chain.append(above[chain[-1]])
        parts = [name.id, *(link.attr for link in chain[1:])]
        references.append((parts, program.span(name)[0], [program.span(link)[1] for link in chain]))
    return text, references


def _free_names(top: ast.AST, bound: frozenset[str]) -> Iterator[ast.Name]:
    """What a class binds in its body hides nothing from the code outside it."""
    nodes = list(ast.iter_child_nodes(top))
    for node in nodes:
        nodes += [] if isinstance(node, ast.ClassDef) else ast.iter_child_nodes(node)
    own = {one.arg for one in nodes if isinstance(one, ast.arg)}
    own |= {getattr(one, "asname", None) or getattr(one, "name", None) or "" for one in nodes}
    own |= {one.id for one in nodes if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            yield from _free_names(node, bound | own)
        elif isinstance(node, ast.Name) and node.id not in own and node.id not in bound:
            yield node


@functools.lru_cache(maxsize=256)
def statements_before(tree: ast.Module, line: int) -> list[ast.stmt]:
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


def assigned_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    targets = (
        [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", [])
    )
    names = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def acts_on(statement: ast.stmt, name: str) -> bool:
    """Such as `cart.add(1)`, `cart.size = 2` or `next(cart)`."""
    if isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Delete):
        return ast.unparse(statement).startswith((f"{name}.", f"{name}[", f"del {name}[", f"next({name}"))
    return False
