"""Pairs the old and new version of each function, leaving out the functions nested in it."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

MODULE = "<module>"
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_MAX_QUOTE = 200


@dataclass(frozen=True)
class Scope:
    path: str
    name: str
    node: ast.Module | Definition

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(walk(self.node.body))

    @cached_property
    def shape(self) -> list[str]:
        body = self.node.body[1:] if ast.get_docstring(self.node, clean=False) else self.node.body
        return [ast.dump(statement) for statement in body if not isinstance(statement, Definition)]

    @cached_property
    def locals(self) -> set[str]:
        """Names that are assigned here, and so could be renamed or inlined without effect."""
        return {n.id for n in self.nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}

    @cached_property
    def parameters(self) -> set[str]:
        signature = getattr(self.node, "args", None)
        return {n.arg for n in ast.walk(signature) if isinstance(n, ast.arg)} if signature else set()


@dataclass
class ChangedScopes:
    pairs: list[tuple[Scope, Scope]] = field(default_factory=list)  # changed, in both versions
    removed: list[Scope] = field(default_factory=list)
    added: list[Scope] = field(default_factory=list)
    kept: list[Scope] = field(default_factory=list)

    def add(self, old: dict[str, Scope], new: dict[str, Scope]) -> None:
        self.removed += [scope for key, scope in old.items() if key not in new]
        for key, scope in new.items():
            if key not in old:
                self.added.append(scope)
            elif old[key].shape != scope.shape:
                self.pairs.append((old[key], scope))
            else:
                self.kept.append(scope)


def scopes_of(path: str, source: bytes | None) -> dict[str, Scope] | None:
    """None if this Python cannot parse the source."""
    if source is None:
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            pending = [Scope(path, MODULE, ast.parse(source))]
        scopes: dict[str, Scope] = {}
        repeats: dict[str, int] = {}
        for scope in pending:
            # A property's setter, and each version's variant of a function, share a name.
            repeats[scope.name] = repeats.get(scope.name, 0) + 1
            scopes[f"{scope.name}#{repeats[scope.name]}"] = scope
            prefix = "" if scope.name == MODULE else f"{scope.name}."
            for node in scope.nodes:
                if isinstance(node, Definition) and "overload" not in words(node.decorator_list):
                    pending.append(Scope(path, prefix + node.name, node))
            _ = scope.shape
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return scopes


def walk(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """In source order. A nested definition is given, but not entered."""
    stack = list(roots)[::-1]
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, Definition):
            stack += list(ast.iter_child_nodes(node))[::-1]


def last_name(node: ast.AST | None) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def words(roots: Iterable[ast.AST]) -> set[str]:
    return {last_name(node) for node in walk(roots)} - {"", "self", "cls"}


def callees(roots: Iterable[ast.AST]) -> set[str]:
    return {last_name(node.func) for node in walk(roots) if isinstance(node, ast.Call)} - {""}


def own_text(statement: ast.AST) -> str:
    """A simple statement's text, or the header of a compound one."""
    match statement:
        case ast.If(test) | ast.While(test):
            return ast.unparse(test)
        case ast.For(iter=source) | ast.AsyncFor(iter=source) | ast.Match(subject=source):
            return ast.unparse(source)
        case ast.With(items) | ast.AsyncWith(items):
            return ", ".join(ast.unparse(item.context_expr) for item in items)
    return "" if hasattr(statement, "body") else ast.unparse(statement)


def quote(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= _MAX_QUOTE else text[:_MAX_QUOTE] + "..."
