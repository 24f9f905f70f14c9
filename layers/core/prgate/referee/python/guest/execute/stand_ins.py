"""Stand-ins for what a module cannot import or set up here, such as pydantic or Django's models.

Such a module is loaded one top-level statement at a time. A statement that fails leaves a stand-in under each
name that it would have set. A run that uses a stand-in in any way ends, and counts for nothing.
"""

import ast
import builtins
import dis
import operator
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from .environment import environment

RECOVER = "__stand_in_for__"  # the name by which a guarded module calls the loader
# These look at objects without computing anything from them.
_INSPECTORS = ("abc", "annotationlib", "dataclasses", "enum", "functools", "inspect", "typing")
_CONVERSIONS = (
    "bytes contains enter exit float format fspath ge gt index instancecheck int iter le len lt str"
)
_CONVERSIONS += " aenter aexit aiter await next round subclasscheck setitem delitem"
_OPERATORS = "add and floordiv lshift matmul mod mul or pow rshift sub truediv xor"
# Python's own errors for a value of the wrong type. It raises them without using the stand-in.
WRONG_TYPE_ERRORS = (
    "StandIn",
    "do not inherit from BaseExc",
    "must derive from BaseExc",
    "match pattern must be a",
)


class ValueUnknown(BaseException):
    """A loading module asked a stand-in for a real value. No `except Exception` may make one up."""


class StandIn:
    __slots__ = ("_StandIn__reason",)

    def __init__(self, reason: str) -> None:
        object.__setattr__(self, "_StandIn__reason", reason)

    def __getattr__(self, name: str) -> Any:
        _use(self)
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        _use(self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # which `isinstance` asks for
        _use(self)
        return StandIn

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        _use(self)
        raise ValueUnknown(self.__reason)


def reason_of(value: object) -> str:
    """Why the value is a stand-in, or "" if it is real."""
    return object.__getattribute__(value, "_StandIn__reason") if type(value) is StandIn else ""


def _use(stand_in: StandIn) -> bool:
    """Ends the run or test that uses it. Otherwise says whether the user is only inspecting it."""
    frame = sys._getframe(2)
    if frame.f_code.co_name == "__annotate__" or frame.f_globals.get("__name__") in _INSPECTORS:
        return not environment.running or _is_reading_hints()
    if environment.importing:
        return False
    if environment.running or frame.f_code.co_filename.startswith(environment.job):
        environment.stop(reason_of(stand_in))
    return True


def _is_reading_hints() -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "hints_of":
        frame = frame.f_back
    return frame is not None


def _gives_itself(self: StandIn, *_: object, **__: object) -> StandIn:
    _use(self)
    return self


def _needs_its_value(answer: Callable[..., Any] | None = None) -> Callable[..., Any]:
    def method(self: StandIn, *arguments: object) -> Any:
        if _use(self) and answer:
            return answer(self, *arguments)
        if environment.running:
            environment.stop(reason_of(self))
        raise (ValueUnknown if environment.importing else TypeError)(reason_of(self))

    return method


for _name in ("call", "getitem", "invert", "neg", *(p + o for o in _OPERATORS.split() for p in ("", "r"))):
    setattr(StandIn, f"__{_name}__", _gives_itself)
for _name in _CONVERSIONS.split():
    setattr(StandIn, f"__{_name}__", _needs_its_value())
for _name, _answer in {"bool": callable, "eq": operator.is_, "hash": id, "repr": reason_of}.items():
    setattr(StandIn, f"__{_name}__", _needs_its_value(_answer))  # type: ignore[arg-type]


def guarded(module: ast.Module) -> ast.Module:
    """Wraps each top-level statement, so that its failure calls the loader with the names that it affects."""
    for index, statement in enumerate(module.body):
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (is_future or is_docstring):
            names = sorted(set(_affected(statement)))
            recovery = f"{RECOVER}({names!r}, {sorted(set(_called(statement)))!r})"
            wrapper: Any = ast.parse(f"try: pass\nexcept BaseException: {recovery}").body[0]
            for node in ast.walk(wrapper):
                ast.copy_location(node, statement)
            wrapper.body = [statement]
            module.body[index] = wrapper
    return module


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


def _called(node: ast.AST) -> Iterator[str]:
    """The names that a statement calls or applies as decorators."""
    decorators = getattr(node, "decorator_list", [])
    for callee in [node.func] if isinstance(node, ast.Call) else decorators:
        yield from _root(callee.func if isinstance(callee, ast.Call) else callee)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _called(child)


def globals_changed_by(function: FunctionType) -> Iterator[str]:
    """The globals that a call may set or fill, such as the registry behind a decorator."""
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            value = function.__globals__.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
            if step.opname == "STORE_GLOBAL" or issubclass(type(value), dict | list | set):
                yield step.argval


def _root(node: ast.AST) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) and not hasattr(builtins, node.id) else []
