"""Pairs the old and new version of each function, leaving out the functions nested in it."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..plan.definitions import SourceFile
from ..protocol import MODULE

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_MAX_QUOTE = 200


@dataclass(frozen=True)
class Scope:
    path: str
    name: str
    node: ast.Module | Definition
    text: str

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
            elif old[key].text != scope.text and old[key].shape != scope.shape:
                self.pairs.append((old[key], scope))
            else:
                self.kept.append(scope)


def scopes_of(path: str, file: SourceFile) -> dict[str, Scope]:
    pending = [Scope(path, MODULE, file.tree, file.text)]
    scopes: dict[str, Scope] = {}
    repeats: dict[str, int] = {}
    for scope in pending:
        # A property's setter, and each version's variant of a function, share a name.
        repeats[scope.name] = repeats.get(scope.name, 0) + 1
        scopes[f"{scope.name}#{repeats[scope.name]}"] = scope
        prefix = "" if scope.name == MODULE else f"{scope.name}."
        for node in statements(scope.node):
            if isinstance(node, Definition) and "overload" not in words(node.decorator_list):
                text = "\n".join(file.lines[node.lineno - 1 : node.end_lineno])
                pending.append(Scope(path, prefix + node.name, node, text))
    return scopes


def statements(top: ast.AST) -> Iterator[ast.AST]:
    """Those directly in a scope, in source order. Expressions are not entered, to save time."""
    for block in ("body", "handlers", "cases", "orelse", "finalbody"):
        for node in getattr(top, block, ()):
            yield node
            yield from () if isinstance(node, Definition) else statements(node)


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
