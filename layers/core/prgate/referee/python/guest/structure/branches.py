"""`removed-branch`: a condition that is gone from a function which is otherwise still there."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..protocol import MODULE, StructuralFinding
from .scopes import (
    ChangedScopes,
    Scope,
    callees,
    own_text,
    quote,
    walk,
    words,
)

# Tests of the interpreter or the platform go when support for one does, and say nothing about inputs.
_ENVIRONMENT = {"TYPE_CHECKING", "version_info", "__name__", "PY2", "PY3", "hexversion", "__debug__"}
_GENERIC = {"isinstance", "len", "type", "hasattr", "getattr", "callable", "any", "all", "bool"}


@dataclass(frozen=True)
class Conditional:
    test: ast.expr | ast.pattern
    taken: list[ast.AST]
    otherwise: list[ast.AST]


def removed_branches(edit: ChangedScopes) -> Iterator[StructuralFinding]:
    arrived = [(_gained(old, new), new) for old, new in edit.pairs]
    arrived += [(_decisions(new), new) for new in edit.added]
    present = [*edit.kept, *(new for _, new in edit.pairs)]
    for old, new in edit.pairs:
        if old.name == MODULE or isinstance(old.node, ast.ClassDef):
            continue
        remaining = {ast.unparse(node) for node in _decisions(new)}
        called = callees(new.node.body) - {_short(new)}
        reported: set[int] = set()
        for branch in _branches(old):
            if ast.unparse(branch.test) in remaining or id(branch.test) in reported:
                continue
            if not _is_gone(branch, old, new) or any(_moved(branch, new, *place) for place in arrived):
                continue
            if not any(_repeats(branch, scope) for scope in present if _short(scope) in called):
                reported |= {id(node) for node in walk(branch.taken)}
                yield _finding(branch, old, new)


def _branches(scope: Scope) -> Iterator[Conditional]:
    for node in scope.nodes:
        match node:
            case ast.If(test, body, orelse):
                yield Conditional(test, [*body], [*orelse])
            case ast.IfExp(test, body, orelse):
                yield Conditional(test, [body], [orelse])
            case ast.comprehension(ifs=tests):
                yield from (Conditional(test, [], []) for test in tests)
            case ast.match_case(pattern, _, body) if not isinstance(pattern, ast.MatchAs):
                yield Conditional(pattern, [*body], [])


def _decisions(scope: Scope) -> list[ast.AST]:
    """Every expression that can choose between two courses."""
    found: list[ast.AST] = [branch.test for branch in _branches(scope)]
    for node in scope.nodes:
        match node:
            case ast.While(test) | ast.Assert(test) | ast.Match(test):
                found.append(test)
            case ast.BoolOp() | ast.Compare():
                found.append(node)
    return found


def _gained(old: Scope, new: Scope) -> list[ast.AST]:
    surplus = Counter(map(ast.unparse, _decisions(new))) - Counter(map(ast.unparse, _decisions(old)))
    return [node for node in _decisions(new) if ast.unparse(node) in surplus]


def _is_gone(branch: Conditional, old: Scope, new: Scope) -> bool:
    subject = words([branch.test])
    if subject & _ENVIRONMENT or isinstance(branch.test, ast.Constant):
        return False
    # A parameter that is gone takes its branches with it, and the signature shows that.
    if subject & (old.parameters - new.parameters):
        return False
    return not (_rewritten(branch, old, new) or _redundant(branch, old, new) or _settled(branch, old))


def _moved(branch: Conditional, source: Scope, decisions: list[ast.AST], target: Scope) -> bool:
    """Whether one of the decisions that another function gained could be this one."""
    if target is source or not decisions:
        return False
    subject = words([branch.test]) - _GENERIC
    if any(subject and 2 * len(subject & words([node])) > len(subject) for node in decisions):
        return True
    # Under other names, it must be tied to the old place by a call, or do what the branch did.
    work = callees(branch.taken) - _GENERIC
    for each in _branches(target):
        if each.test in decisions and work and work <= callees(each.taken):
            raising = isinstance(branch.taken[0], ast.Raise)
            if not raising or _outline(each.taken[0]) == _outline(branch.taken[0]):
                return True
    linked = _short(target) in words(source.node.body) or _short(source) in words(target.node.body)
    return linked and any(_outline(node) == _outline(branch.test) for node in decisions)


def _repeats(branch: Conditional, callee: Scope) -> bool:
    """Whether a function that is still called makes the same test, and ends the same way."""
    subject, work = callees([branch.test]) - _GENERIC, callees(branch.taken)
    return any(
        (_outline(each.test) == _outline(branch.test) or (subject and subject == callees([each.test])))
        and [type(node) for node in each.taken] == [type(node) for node in branch.taken]
        and callees(each.taken) == work
        for each in _branches(callee)
    )


def _short(scope: Scope) -> str:
    return scope.name.removesuffix(".__init__").rpartition(".")[2]


def _settled(branch: Conditional, old: Scope) -> bool:
    """Whether an earlier exit, or an enclosing test, had already decided the condition."""
    test = _positive(branch.test)
    for node in old.nodes:
        if not isinstance(node, ast.If) or node.test is branch.test or _positive(node.test) != test:
            continue
        exits = node in old.node.body and isinstance(node.body[-1], ast.Return | ast.Raise)
        if node.lineno < branch.test.lineno and (exits or branch.test.lineno <= (node.end_lineno or 0)):
            between = [n for n in old.nodes if node.lineno <= getattr(n, "lineno", 0) < branch.test.lineno]
            stored = [n for n in between if isinstance(getattr(n, "ctx", None), ast.Store)]
            return not words(stored) & words([branch.test])
    return False


def _positive(test: ast.AST) -> str:
    return ast.unparse(test).removeprefix("not ").replace(" is not ", " is ").replace(" != ", " == ")


def _rewritten(branch: Conditional, old: Scope, new: Scope) -> bool:
    """Whether the function gained anything that could do the branch's work."""
    related = words([branch.test, *branch.taken, *branch.otherwise]) - _GENERIC
    related |= words(new.node.body) - words(old.node.body)
    if any(words([node]) & related or _outline(node) == _outline(branch.test) for node in _gained(old, new)):
        return True
    if _count(new, ast.ExceptHandler) > _count(old, ast.ExceptHandler):
        return True
    if _decorators(new) - _decorators(old) or _defaults(old) - _defaults(new):
        return True
    seen = {_outline(node, keep=old.parameters) for node in old.nodes if isinstance(node, ast.expr)}
    workers = ast.Call | ast.Subscript | ast.BinOp | ast.UnaryOp | ast.Attribute
    fresh = [
        node
        for node in new.nodes
        if isinstance(node, workers) and _outline(node, keep=old.parameters) not in seen
    ]
    # A method that is newly called can reach whatever the branch tested.
    helpers = callees(new.node.body) - callees(old.node.body)
    return any(words([node]) & related or callees([node]) & helpers for node in fresh)


def _redundant(branch: Conditional, old: Scope, new: Scope) -> bool:
    """Whether dropping the condition is one of the usual tidy-ups that change nothing."""
    taken = [ast.unparse(node) for node in branch.taken]
    if taken and taken == [ast.unparse(node) for node in branch.otherwise]:
        return True
    match branch.taken:
        case [ast.Pass()] if not branch.otherwise:
            return True
        case [ast.For(iter=source)] if not branch.otherwise and not isinstance(branch.test, ast.Compare):
            return ast.unparse(branch.test) in ast.unparse(source) and own_text(branch.taken[0]) in _texts(
                new
            )
    # What it tested is no longer computed, so the function was reworked rather than cut.
    return bool(words([branch.test]) & (old.locals - new.locals - new.parameters)) and bool(
        _texts(new) - _texts(old)
    )


def _outline(node: ast.AST, keep: set[str] | None = None) -> tuple[str, ...]:
    """The node's form, without the names of its variables."""
    called = {id(each.func) for each in walk([node]) if isinstance(each, ast.Call)}
    parts = []
    for each in walk([node]):
        named = isinstance(each, ast.Name) and (id(each) in called or each.id in (keep or ()))
        label = getattr(each, "id" if named else "attr", "")
        parts.append(repr(each.value) if isinstance(each, ast.Constant) else type(each).__name__ + label)
    return tuple(parts)


def _count(scope: Scope, kind: type) -> int:
    return sum(isinstance(node, kind) for node in scope.nodes)


def _decorators(scope: Scope) -> set[str]:
    return words(getattr(scope.node, "decorator_list", []))


def _defaults(scope: Scope) -> Counter[str]:
    signature = getattr(scope.node, "args", None)
    defaults = [*signature.defaults, *signature.kw_defaults] if signature else []
    return Counter(ast.unparse(default) for default in defaults if default)


def _texts(scope: Scope) -> set[str]:
    return {own_text(node) for node in scope.nodes if isinstance(node, ast.stmt)} - {""}


def _finding(branch: Conditional, old: Scope, new: Scope) -> StructuralFinding:
    condition = f"{'case' if isinstance(branch.test, ast.pattern) else 'if'} {quote(branch.test)}"
    lines = {own_text(node): node.lineno for node in reversed(new.nodes) if isinstance(node, ast.stmt)}
    lines.pop("", None)
    following = (n for n in old.nodes if isinstance(n, ast.stmt) and n.lineno >= branch.test.lineno)
    line = next((lines[text] for n in following if (text := own_text(n)) in lines), None)
    effect = f": {quote(branch.taken[0])}" if branch.taken else ""
    return StructuralFinding(
        kind="removed-branch",
        path=new.path,
        name=new.name,
        line=line or getattr(new.node, "end_lineno", None),
        before=condition + effect,
        after="",
        detail=f"the condition `{condition}` is gone, and nothing in the change takes its place",
    )
