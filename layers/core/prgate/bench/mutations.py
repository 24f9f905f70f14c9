"""Small edits of one function: mutations, and rewrites that are equivalent by construction."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Swap = tuple[str, ast.expr | ast.stmt, str]  # the kind, what is replaced, and the text for it

_OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.FloorDiv: ast.Div,
    ast.Div: ast.FloorDiv,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list", "reversed": "iter"}
# With one of these in sight, a local variable's name is behaviour.
_INTROSPECTION = {"locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"}


@dataclass(frozen=True, slots=True)
class SourceEdit:
    kind: str
    source: bytes  # the whole file after it


def mutations(source: bytes, function: Function) -> list[SourceEdit]:
    return _applied(source, [swap for node in _body(function) for swap in _mutate(node)])


def rewrites(source: bytes, function: Function) -> list[SourceEdit]:
    names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(function)}
    if names & _INTROSPECTION:
        return []
    fresh = next(name for n in range(len(source) + 1) if (name := f"outcome_{n}").encode() not in source)
    swaps = [swap for node in _body(function) for swap in _rewrite(node, fresh)]
    return _applied(source, swaps) + list(_renamings(source, function, fresh))


def _body(function: Function) -> Iterator[ast.AST]:
    """Without annotations, which do not run, and f-strings, whose parts have no place before 3.12."""
    stack: list[ast.AST] = list(function.body)
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, ast.JoinedStr | ast.ClassDef):
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            stack += (child for child in ast.iter_child_nodes(node) if child not in hints)


def _mutate(node: ast.AST) -> Iterator[_Swap]:
    def changed(**fields: object) -> str:
        other = copy.copy(node)
        vars(other).update(fields)
        return ast.unparse(other) if isinstance(other, ast.stmt) else f"({ast.unparse(other)})"

    match node:
        case ast.Compare(ops=[op, *rest]):
            yield "comparison", node, changed(ops=[_OPERATORS[type(op)](), *rest])
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield "operator", node, changed(op=_OPERATORS[type(op)]())
        case ast.Constant(bool(value)):
            yield "constant", node, repr(not value)
        case ast.Constant(int(value)):
            yield "constant", node, repr(value + 1)
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield "negation", node, f"({ast.unparse(operand)})"
        case ast.If(test) | ast.IfExp(test):
            yield "dead-branch", test, "False"
        case ast.Call(ast.Name(name)) if name in _OPPOSITES:
            yield "wrong-function", node.func, _OPPOSITES[name]
        case ast.Call(args=[first, second, *rest]):
            yield "swapped-arguments", node, changed(args=[second, first, *rest])
        case ast.Call(keywords=[*kept, _]):
            yield "dropped-keyword", node, changed(keywords=kept)
        case ast.Expr(ast.Call() | ast.Yield()) | ast.Break() | ast.Continue() | ast.Raise():
            yield "dropped-statement", node, "pass"


def _rewrite(node: ast.AST, fresh: str) -> Iterator[_Swap]:
    def negated(test: ast.expr) -> ast.expr:
        return ast.UnaryOp(ast.Not(), test)

    text = ast.unparse
    match node:
        case ast.If(test, body, [_, *_] as orelse):
            yield "swapped-branches", node, text(ast.If(negated(test), orelse, body))
        case ast.If(ast.BoolOp(ast.And(), [first, second]), body):
            yield "nested-if", node, text(ast.If(first, [ast.If(second, body, [])], []))
        case ast.If(ast.BoolOp(ast.Or(), values) as test):
            yield "de-morgan", test, text(negated(ast.BoolOp(ast.And(), list(map(negated, values)))))
        case ast.IfExp(test, body, orelse):
            yield "swapped-branches", node, f"({text(ast.IfExp(negated(test), orelse, body))})"
        case ast.While(test, body, []) if not isinstance(test, ast.Constant):
            leave = ast.If(negated(test), [ast.Break()], [])
            yield "loop-with-break", node, text(ast.While(ast.Constant(True), [leave, *body], []))
        case ast.Compare(left, [ast.IsNot() | ast.NotIn() as op], right):
            plain = ast.Compare(left, [ast.Is() if isinstance(op, ast.IsNot) else ast.In()], right)
            yield "outer-not", node, f"({text(negated(plain))})"
        case ast.Return(ast.expr() as value):
            yield "named-result", node, f"{fresh} = ({text(value)})\nreturn {fresh}"


def _renamings(source: bytes, function: Function, fresh: str) -> Iterator[SourceEdit]:
    nodes = list(ast.walk(function))
    scopes = ast.Lambda | ast.ClassDef | Function | ast.Global | ast.Nonlocal | ast.JoinedStr
    if any(isinstance(node, scopes) for node in nodes[1:]):
        return
    names = [node for node in _body(function) if isinstance(node, ast.Name)]
    assigned = {
        t.id for n in nodes if isinstance(n, ast.Assign) for t in n.targets if isinstance(t, ast.Name)
    }
    # Parameters, imports, handlers and patterns bind a name without a Name node.
    bound = {getattr(node, field, None) for node in nodes for field in ("arg", "name", "asname", "rest")}
    for old in sorted(name for name in assigned if name not in bound):
        edited = source
        for node in sorted((n for n in names if n.id == old), key=lambda n: (-n.lineno, -n.col_offset)):
            edited = _replaced(edited, node, fresh)
        yield SourceEdit("renamed-local", edited)


def _applied(source: bytes, swaps: list[_Swap]) -> list[SourceEdit]:
    lines = source.splitlines()
    edits = []
    for kind, node, text in swaps:
        before, start = lines[node.lineno - 1][: node.col_offset], lines[node.lineno - 1][node.col_offset :]
        if "\n" in text:
            # Only a statement on a line of its own can become several, and indenting would alter a text.
            if before.strip() or '"""' in text or "'''" in text:
                continue
            text = ("el" if start.startswith(b"elif") else "") + text.replace("\n", "\n" + before.decode())
        edits.append(SourceEdit(kind, _replaced(source, node, text)))
    return edits


def _replaced(source: bytes, node: ast.expr | ast.stmt, text: str) -> bytes:
    lines = source.splitlines(keepends=True)
    last = (node.end_lineno or node.lineno) - 1
    head = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    return head + text.encode() + lines[last][node.end_col_offset :] + b"".join(lines[last + 1 :])
