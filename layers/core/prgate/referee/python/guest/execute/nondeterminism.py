"""Changes set order, hashes, addresses and the machine for a second run, to expose what depends on them.

Every instance has the same hash seed and heap, so an unchanged second run would always agree with the first.
"""

import ast
import builtins
import os
import platform
import sys
from collections.abc import Iterator
from typing import Any

from .loader import Loader

# What nearly every machine sets, and the sandbox does not.
VARIABLES = {
    "HOME": "/home/user",
    "USER": "user",
    "LOGNAME": "user",
    "PATH": "/usr/bin:/bin",
    "PWD": "/home/user/work",
    "SHELL": "/bin/sh",
    "LANG": "en_US.UTF-8",
}
OPERATIONS = """
__and__ __or__ __sub__ __xor__ __rand__ __ror__ __rsub__ __rxor__ copy difference intersection
symmetric_difference union
"""


def _reversed_kind(base: Any) -> Any:
    class Lookalike(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, base) if cls is kind else super().__instancecheck__(value)

        def __eq__(cls, other: object) -> bool:
            return cls is other or (cls is kind and other is base)

        __hash__ = type.__hash__

    def backwards(self: Any) -> Iterator[Any]:
        items = list(base.__iter__(self))
        return iter(items if all(type(item) in (int, bool, float) for item in items) else items[::-1])

    def pop(self: Any) -> Any:
        item = next(backwards(self)) if self else base.pop(self)
        self.remove(item)
        return item

    def operation(name: str) -> Any:
        return lambda self, *others: reorder(getattr(base, name)(self, *others))

    def text(self: Any) -> str:
        body = "{" + ", ".join(map(repr, self)) + "}" if self else ""
        return body if body and base is set else f"{base.__name__}({body})"

    members = {name: operation(name) for name in OPERATIONS.split()} | {
        "__iter__": backwards,
        "__repr__": text,
    }
    kind = Lookalike(base.__name__, (base,), members | ({"pop": pop} if base is set else {}))
    return kind


KINDS = {set: _reversed_kind(set), frozenset: _reversed_kind(frozenset)}


def reorder(value: Any) -> Any:
    kind = type(value)
    return KINDS[kind](value) if kind is set or kind is frozenset else value


class _Sets(ast.NodeTransformer):
    def _wrap(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node, ast.BinOp) and not isinstance(
            node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub
        ):
            return node
        return ast.copy_location(
            ast.Call(ast.copy_location(ast.Name("__reorder__", ast.Load()), node), [node], []), node
        )

    visit_Set = visit_SetComp = visit_BinOp = _wrap

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return node  # an annotation may be read as text

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AnnAssign:
        node.value = node.value and self.visit(node.value)
        return node


def perturbed_program(source: str) -> str:
    return ast.unparse(_Sets().visit(ast.parse(source)))


def pretend_to_be_linux() -> None:
    """Called after the imports, which would otherwise ask for modules that the sandbox lacks."""
    if sys.platform == "wasi":
        vars(sys).update(platform="linux")
        vars(platform).update(system=lambda: "Linux", machine=lambda: "x86_64")


def install(spans: dict[str, list[tuple[int, int]]]) -> dict[str, Any]:
    """Applies to the modules loaded from now on. Set displays are rewritten only within `spans`, by file."""

    def rewriter(within: list[tuple[int, int]]) -> Any:
        def rewrite(module: ast.Module) -> ast.Module:
            for place, node in enumerate(module.body):
                touched = any(
                    first <= (node.end_lineno or 0) and node.lineno <= last for first, last in within
                )
                if touched or isinstance(node, ast.Assign | ast.AnnAssign):
                    module.body[place] = _Sets().visit(node)
            return module

        return rewrite

    os.environ.update(VARIABLES)
    Loader.rewrites.update({file: rewriter(within) for file, within in spans.items()})
    Loader.builtins.update(vars(builtins), set=KINDS[set], frozenset=KINDS[frozenset], __reorder__=reorder)
    Loader.builtins.update(
        id=lambda value: id(value) + 4096,
        hash=lambda value: hash(value) if isinstance(value, int | float) else hash((value, 1)),
    )
    return Loader.builtins
