"""`swallowed-error` and `widened-catch`: what guards each operation, before and after."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from ..protocol import StructuralFinding
from .scopes import (
    ChangedScopes,
    Definition,
    Scope,
    callees,
    last_name,
    quote,
    statements,
    walk,
)

_FALLIBLE = (ast.Call, ast.Subscript, ast.BinOp, ast.Raise, ast.Await, ast.Import, ast.ImportFrom, ast.Assert)
_EXITS = {"exit", "_exit", "abort", "fail", "reraise", "throw", "set_exception"}
_ERROR_RESPONSE = re.compile(
    r"HTTP_[45]\d\d|\b(status|status_code|code)=[45]\d\d\b|, [45]\d\d\)?$"
    r"|HTTPStatus\.(?!OK|CREATED|ACCEPTED|NO_CONTENT|FOUND|SEE_OTHER|MOVED|NOT_MODIFIED)"
    r"|(Http|HTTP|Response)\w*(NotFound|BadRequest|Forbidden|Unauthorized|NotAllowed|Gone|Conflict|ServerError)\w*\("
)
_SAME = {"IOError": "OSError", "EnvironmentError": "OSError", "WindowsError": "OSError", "error": "OSError"}
# Catching these is the usual other way to write a test such as `key in table`.
_ASKING_FORGIVENESS = {
    "KeyError": {"get", "pop", "setdefault"},
    "IndexError": {"len"},
    "AttributeError": {"hasattr", "getattr"},
    "StopIteration": {"next"},
}


@dataclass(frozen=True)
class Handler:
    node: ast.ExceptHandler | ast.withitem
    types: tuple[str, ...]
    body: list[ast.stmt]
    guarded: list[ast.stmt]

    @property
    def line(self) -> int:
        return (self.node if isinstance(self.node, ast.ExceptHandler) else self.node.context_expr).lineno

    @property
    def clause(self) -> str:
        if isinstance(self.node, ast.withitem):
            return f"with {quote(self.node)}"
        return f"except {quote(self.node.type)}" if self.node.type else "except"

    @cached_property
    def raises(self) -> bool:
        """Whether the caller still learns of the failure: by an exception, an exit or an HTTP error."""
        leaves = any(name in _EXITS or "raise" in name for name in callees(self.body))
        returned = (node.value for node in walk(self.body) if isinstance(node, ast.Return) and node.value)
        leaves = leaves or any(_ERROR_RESPONSE.search(ast.unparse(value)) for value in returned)
        return leaves or any(isinstance(node, ast.Raise) for node in walk(self.body))

    @cached_property
    def passes_on(self) -> bool:
        """Whether it always ends by raising the very exception that it caught."""
        match self.body:
            case [*_, ast.Raise(exc)] if exc is None or last_name(exc) == getattr(self.node, "name", None):
                return not any(isinstance(n, ast.Return | ast.Continue | ast.Break) for n in walk(self.body))
        return False


Guards = tuple[Handler, ...]


def changed_handlers(edit: ChangedScopes) -> Iterator[StructuralFinding]:
    if not any(
        isinstance(node, ast.Try | ast.TryStar | ast.With) for _, new in edit.pairs for node in new.nodes
    ):
        return
    after = [new for _, new in edit.pairs] + edit.added
    errors = _Errors([*after, *edit.kept])
    old_guards = {id(old): _guards(old) for old in [*(old for old, _ in edit.pairs), *edit.removed]}
    # Handlers that left their function may have arrived in another.
    departed = [handler for old in edit.removed for handler in _handlers(old_guards[id(old)])]
    for old, new in edit.pairs:
        staying = {(h.types, h.raises) for h in _handlers(_guards(new))}
        departed += [h for h in _handlers(old_guards[id(old)]) if (h.types, h.raises) not in staying]
    for old, new in edit.pairs:
        before, now = old_guards[id(old)], _guards(new)
        for handler in _handlers(now):
            for operation in _taken_under(handler, before, now):
                if finding := _compare(handler, operation, before, (old, new), departed, errors):
                    yield finding
                    break


def _taken_under(
    handler: Handler, before: dict[str, list[Guards]], now: dict[str, list[Guards]]
) -> Iterator[str]:
    """The old code's operations that the handler guards. One more copy of an operation is new code."""
    fallible = (*_FALLIBLE, ast.Attribute) if "AttributeError" in handler.types else _FALLIBLE
    for text in dict.fromkeys(ast.unparse(n) for n in walk(handler.guarded) if isinstance(n, fallible)):
        if text in before and 0 < len(now.get(text, ())) <= len(before[text]):
            yield text


def _compare(
    handler: Handler,
    operation: str,
    before: dict[str, list[Guards]],
    scopes: tuple[Scope, Scope],
    departed: list[Handler],
    errors: "_Errors",
) -> StructuralFinding | None:
    new = scopes[1]
    if handler.passes_on:
        return None
    earlier = [h for guards in before[operation] for h in guards]
    stopping = [h for h in earlier if not h.raises]
    known = [name for h in (earlier if handler.raises else stopping) for name in h.types]
    fresh = [name for name in handler.types if not errors.covers(known, name)]
    moved = [h for h in departed if h.raises == handler.raises and all(h is not e for e in earlier)]
    # What a handler's own fallback did was never meant to raise that error again.
    moved += [h for h in _handlers(before) if operation in map(ast.unparse, walk(h.body))]
    if not fresh or any(set(fresh) <= set(h.types) for h in moved):
        return None
    same = [h for h in earlier if h.raises == handler.raises and not h.passes_on]
    narrower = [h for h in same if all(errors.covers(handler.types, name) for name in h.types)]
    finding = partial(
        StructuralFinding, path=new.path, name=new.name, line=handler.line, after=handler.clause
    )
    # A clause that is still there was not widened: the new one stands beside it.
    clauses = {h.clause for h in _handlers(_guards(new))} - {handler.clause}
    if narrower := [h for h in narrower if h.clause not in clauses]:
        was = ", ".join(dict.fromkeys(h.clause for h in narrower))
        detail = f"`{was}` became `{handler.clause}`, which also catches {', '.join(fresh)}"
        return finding(kind="widened-catch", before=was, detail=detail)
    # One unknown class in place of another may be a new name for it.
    still = {name for h in _handlers(_guards(new)) for name in h.types}
    replaced = [name for h in same for name in h.types if name not in still]
    if replaced and not all(errors.is_known(name) for name in (*replaced, *fresh)):
        return None
    caught = [name for h in earlier for name in h.types]
    reraised = [name for name in fresh if errors.covers(caught, name)]
    if handler.raises or not (reraised or _certainly_new(handler, fresh, *scopes)):
        return None
    detail = f"`{handler.clause}` stops {', '.join(fresh)} from `{operation[:200]}`, which used to propagate"
    was = f"{', '.join(fresh)} propagates"
    return finding(kind="swallowed-error", before=was, detail=detail)


def _certainly_new(handler: Handler, fresh: list[str], old: Scope, new: Scope) -> bool:
    if {"Exception", "BaseException"} & set(fresh):
        return True
    # With a test gone, or something new in the `try`, the handler may stand for what the old code checked.
    if _tests(old.nodes) - _tests(new.nodes):
        return False
    lost = callees(old.node.body) - callees(new.node.body)
    if any(_ASKING_FORGIVENESS.get(name, set()) & lost for name in fresh):
        return False
    old_operations = {ast.unparse(node) for node in old.nodes if isinstance(node, _FALLIBLE)}
    return all(ast.unparse(n) in old_operations for n in walk(handler.guarded) if isinstance(n, _FALLIBLE))


def _tests(nodes: Iterable[ast.AST]) -> set[str]:
    return {ast.unparse(node.test) for node in nodes if isinstance(node, ast.If | ast.IfExp | ast.While)}


def _handlers(guards: dict[str, list[Guards]]) -> list[Handler]:
    return list({id(h): h for places in guards.values() for place in places for h in place}.values())


def _guards(scope: Scope) -> dict[str, list[Guards]]:
    """For each operation that can fail, the handlers around each place where it stands."""
    found: dict[str, list[Guards]] = {}

    def visit(node: ast.AST, guards: Guards) -> None:
        if isinstance(node, Definition | ast.Lambda):
            return
        if isinstance(node, (*_FALLIBLE, ast.Attribute)):
            found.setdefault(ast.unparse(node), []).append(guards)
        own: list[Handler] = []
        if isinstance(node, ast.Try | ast.TryStar):
            own = [Handler(h, _types([h.type]), h.body, node.body) for h in node.handlers]
        elif isinstance(node, ast.With):
            for item in node.items:
                if isinstance(call := item.context_expr, ast.Call) and last_name(call.func) == "suppress":
                    own.append(Handler(item, _types(call.args), [], node.body))
        inside = {id(statement) for statement in own[0].guarded} if own else set()
        for child in ast.iter_child_nodes(node):
            visit(child, (*own, *guards) if id(child) in inside else guards)

    for statement in scope.node.body:
        visit(statement, ())
    return found


def _types(nodes: Iterable[ast.expr | None]) -> tuple[str, ...]:
    names: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Tuple):
            names += _types(node.elts)
        else:
            name = (last_name(node) or quote(node)) if node else "BaseException"
            names.append(_SAME.get(name, name))
    return tuple(names)


class _Errors:
    """The exception classes that are built in, or defined or named in the changed files."""

    def __init__(self, scopes: list[Scope]) -> None:
        self._bases = {
            name: tuple(base.__name__ for base in value.__bases__)
            for name, value in vars(builtins).items()
            if isinstance(value, type) and issubclass(value, BaseException)
        } | {"JSONDecodeError": ("ValueError",), "CancelledError": ("BaseException",)}
        self._aliases: dict[str, tuple[str, ...]] = {}
        for node in (node for scope in scopes for node in statements(scope.node)):
            match node:
                case ast.ClassDef(name, bases) if bases:
                    self._bases[name] = _types(bases)
                case ast.Assign([ast.Name(name)], ast.Tuple() | ast.Name() | ast.Attribute() as value):
                    self._aliases[name] = _types([value])

    def is_known(self, name: str) -> bool:
        return name in self._bases

    def covers(self, caught: Iterable[str], name: str) -> bool:
        wide = {each for alias in caught for each in (alias, *self._aliases.get(alias, ()))}
        return name in wide or all(wide & self._lineage(each) for each in self._aliases.get(name, (name,)))

    def _lineage(self, name: str) -> set[str]:
        line = [name]
        for each in line:
            line += [base for base in self._bases.get(each, ("Exception",)) if base not in line]
        return set(line)
