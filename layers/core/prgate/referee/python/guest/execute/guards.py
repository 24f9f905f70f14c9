"""Rewrites a module so that it loads one top-level statement at a time, and survives those that fail."""

import ast
import builtins
import copy
from collections.abc import Iterator
from typing import Any

GUARD = "__guard__"  # the name by which the rewritten module calls its `ModuleNames`
Import = tuple[str, str, str]  # the name that it binds, its module, and a statement for that name alone
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def guarded(module: ast.Module) -> ast.Module:
    module.body = [part for statement in module.body for part in _guarded(statement)]
    return module


def _guarded(statement: ast.stmt) -> Iterator[ast.stmt]:
    match statement:
        case ast.ImportFrom("__future__") | ast.Expr(ast.Constant()):
            yield statement
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases) if aliases[0].name != "*":
            yield _at(statement, f"{GUARD}.add_imports({imports_of(statement)!r})")
        case _:
            if isinstance(statement, ast.ClassDef):
                statement.body = [_guarded_member(member) for member in statement.body]
            names, called = sorted(set(_affected(statement))), sorted(set(_called(statement)))
            bases = [name for base in getattr(statement, "bases", ()) for name in _root(base)]
            yield _wrapped(statement, f"{GUARD}.recover({names!r}, {called!r}, {bases!r})")


def imports_of(statement: ast.Import | ast.ImportFrom) -> list[Import]:
    """One import for each name that the statement binds."""
    imports = []
    for alias in statement.names:
        alone, module = copy.copy(statement), alias.name
        alone.names = [alias]
        if isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
        imports.append((alias.asname or alias.name.partition(".")[0], module, ast.unparse(alone)))
    return imports


def _guarded_member(member: ast.stmt) -> ast.stmt:
    if isinstance(member, FUNCTIONS) and (
        member.decorator_list or member.args.defaults or member.args.kwonlyargs
    ):
        return _wrapped(member, f"{member.name} = {GUARD}.recover_method({sorted(set(_called(member)))!r})")
    return member


def _wrapped(statement: ast.stmt, recovery: str) -> ast.stmt:
    wrapper = _at(statement, f"try: {GUARD}.check()\nexcept: {recovery}")
    wrapper.body.insert(0, statement)
    return wrapper  # type: ignore[no-any-return]


def _at(place: ast.stmt, source: str) -> Any:
    """The statement that `source` holds, on the first line of `place`."""
    statement = ast.parse(source).body[0]
    return ast.increment_lineno(statement, place.lineno - 1)


def _affected(node: ast.AST) -> Iterator[str]:
    """The names that a statement sets, and those of the objects that it may change in place."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
            return
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.Name(name, ast.Store()):
            yield name
        case ast.Expr(ast.Call() as call):
            for part in (call.func, *call.args):
                yield from _root(part)
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            yield from _root(node)
    for child in ast.iter_child_nodes(node):
        yield from _affected(child)


def _called(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """The dotted names that a statement calls, each with whether it is called for its effect."""
    for decorator in getattr(node, "decorator_list", []):
        yield from ((name, True) for name in _dotted(getattr(decorator, "func", decorator)))
    match node:
        case ast.Expr(ast.Call(callee)):
            yield from ((name, True) for name in _dotted(callee))
        case ast.Call(callee):
            yield from ((name, False) for name in _dotted(callee))
    if not isinstance(node, (*FUNCTIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from _called(child)


def _dotted(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Attribute):
        return [f"{name}.{node.attr}" for name in _dotted(node.value)]
    return _root(node)


def _root(node: ast.AST) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) and not hasattr(builtins, node.id) else []
