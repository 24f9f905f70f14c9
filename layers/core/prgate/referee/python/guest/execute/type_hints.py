"""Type hints at run time: reading them leniently, and checking that a program's arguments honour them."""

import ast
import collections.abc as abc
import contextlib
import copy
import functools
import inspect
import itertools
import re
import sys
import types
import typing
from pathlib import Path
from typing import Any

from .module_names import names_of
from .results import LONG_STEPS, run
from .stand_ins import MissingMethod, StandIn, ValueUnknown, reason_of
from .tracing import PROGRAM, Tracer

PROMOTIONS: dict[Any, Any] = {float: (float, int), complex: (complex, float, int), bytes: (bytes, bytearray)}
TYPE_CHECKING_BLOCK = re.compile(rb"^if [\w.]*TYPE_CHECKING:.*(?:\n(?:[ \t#].*|\r?$))*", re.M)
PEEKABLE: tuple[type, ...] = (type(iter([])), type(iter(())), type(iter("")), type(iter(range(0))))


@functools.lru_cache(maxsize=512)
def hints_of(owner: Any) -> dict[str, Any]:
    """The hints of a function or a class that can be evaluated. The others are ignored."""
    if sys.version_info >= (3, 14):
        import annotationlib

        written = annotationlib.get_annotations(owner, format=annotationlib.Format.FORWARDREF)
    else:
        written = inspect.get_annotations(owner)
    scope = _typing_scope(sys.modules.get(owner.__module__) or typing)
    scope = scope | {parameter.__name__: parameter for parameter in getattr(owner, "__type_params__", ())}
    found: dict[str, Any] = {}
    guard = names_of(scope)
    for name, hint in written.items():
        with contextlib.suppress(Exception):
            if guard:  # `typing` looks a hint's names up in the globals alone
                words = set(re.findall(r"\w+", hint if isinstance(hint, str) else repr(hint)))
                hidden = words & {*guard.deferred, *guard.stand_ins, *guard.scope}
                scope |= {word: guard[word] for word in hidden - scope.keys()}
            holder = types.SimpleNamespace(__annotations__={name: getattr(hint, "__forward_arg__", hint)})
            found |= typing.get_type_hints(holder, scope)
    return found


@functools.lru_cache(maxsize=64)
def _typing_scope(module: types.ModuleType) -> dict[str, Any]:
    """A module's names, with those that it defines under `if TYPE_CHECKING`."""
    scope = dict(vars(module))
    if module is not typing and ("TYPE_CHECKING" in scope or "typing" in scope or "t" in scope):
        for block in TYPE_CHECKING_BLOCK.findall(Path(module.__file__ or "").read_bytes()):
            with contextlib.suppress(SyntaxError):
                for statement in ast.parse(block).body[0].body:
                    _run_for_hints(statement, scope)
    return scope


def _run_for_hints(statement: ast.stmt, scope: dict[str, Any]) -> None:
    """In a module with stand-ins, a type that cannot be imported is one too. Elsewhere it is ignored."""
    try:
        exec(ast.unparse(statement).replace("typing_extensions", "typing"), scope)
    except (Exception, ValueUnknown) as error:
        if (guard := names_of(scope)) and (reason := guard.version.excuse_for(error)):
            for alias in getattr(statement, "names", ()):
                scope[alias.asname or alias.name.partition(".")[0]] = StandIn(reason)


def alternatives(hint: Any) -> list[Any]:
    """The plain types behind unions, aliases and type variables."""
    origin = typing.get_origin(hint)
    if origin in (typing.Union, types.UnionType):
        return [plain for member in typing.get_args(hint) for plain in alternatives(member)]
    if isinstance(hint, typing.TypeVar):
        bounds = hint.__constraints__ or [hint.__bound__ or Any]
        return [plain for bound in bounds for plain in alternatives(bound)]
    if type(origin or hint).__name__ == "TypeAliasType":
        return alternatives((origin or hint).__value__)
    if hasattr(hint, "__supertype__"):
        return alternatives(hint.__supertype__)
    return [type(None) if hint is None else hint]


def conforms(value: Any, hint: Any, depth: int = 0) -> bool:
    return depth > 6 or any(_conforms(value, plain, depth + 1) for plain in alternatives(hint))


def _conforms(value: Any, hint: Any, depth: int) -> bool:
    if reason_of(hint):
        return False
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Literal:
        return any(type(value) is type(option) and value == option for option in arguments)
    if typing.is_typeddict(origin):
        fields = hints_of(origin)
        complete = isinstance(value, dict) and origin.__required_keys__ <= value.keys() <= fields.keys()
        return complete and all(conforms(item, fields[key], depth) for key, item in value.items())
    if origin is Any or not isinstance(origin, type):
        return True
    if origin in (typing.IO, typing.TextIO, typing.BinaryIO):
        return hasattr(value, "read") or hasattr(value, "write")
    try:
        if not isinstance(value, PROMOTIONS.get(origin, origin)):
            return False
    except TypeError:  # a protocol that cannot be asked
        return all(hasattr(value, name) for name in vars(origin) if name[:1] != "_")
    if origin is type and arguments and isinstance(arguments[0], type) and arguments[0] is not Any:
        return arguments[0] in value.__mro__
    if origin is tuple and arguments and arguments[-1] is not ...:
        pairs = zip(value, arguments, strict=False)
        return len(value) == len(arguments) and all(conforms(item, kind, depth) for item, kind in pairs)
    if isinstance(value, dict) and len(arguments) == 2:
        keys, items = arguments
        return all(conforms(key, keys, depth) and conforms(item, items, depth) for key, item in value.items())
    if arguments and issubclass(origin, abc.Iterable):
        visible = copy.copy(value) if isinstance(value, PEEKABLE) else value
        if visible is not value or type(value).__module__ in ("builtins", "collections"):
            sample: Any = () if isinstance(value, abc.Iterator) and visible is value else visible
            return all(conforms(item, arguments[0], depth) for item in itertools.islice(sample, 100))
    return True


def function_named(scope: dict[str, Any], qualified: str) -> Any:
    """The plain function behind a dotted name, whatever wraps it."""
    found: Any = None
    for part in qualified.split("."):
        found = scope.get(part)
        scope = getattr(found, "__dict__", {})
    for attribute in ("__func__", "fget", "func"):
        found = getattr(found, attribute, found)
    found = inspect.unwrap(found) if callable(found) else None
    return found if isinstance(found, types.FunctionType) else None


def missing_dependency(scope: dict[str, Any], qualified: str) -> str:
    """Why a function cannot be called here: it, its class or a type that it requires is a stand-in."""
    top, _, member = qualified.partition(".")
    if not (guard := names_of(scope)):
        return ""
    guard.resolve(top)
    if top not in scope:
        return guard.stand_ins.get(top, "")
    if isinstance(method := getattr(scope[top], "__dict__", {}).get(member), MissingMethod):
        return method.reason
    if not (function := function_named(scope, qualified)):
        return ""
    hints, code = hints_of(function), function.__code__
    required = {*code.co_varnames[: code.co_argcount - len(function.__defaults__ or ())]}
    required |= {*code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]} - {
        *(function.__kwdefaults__ or ())
    }
    return next(filter(None, (reason_of(hint) for name, hint in hints.items() if name in required)), "")


def well_typed(tracer: Tracer, source: str) -> bool:
    """Whether each call that the program itself makes into the repository honours the callee's hints."""
    seen: set[types.FrameType] = set()  # a generator's frame comes back, with other values in it
    honoured = True

    def check(frame: types.FrameType, _: bool) -> None:
        nonlocal honoured
        if honoured and frame not in seen and _called_by_program(frame, tracer):
            seen.add(frame)
            with contextlib.suppress(Exception):
                honoured = _honours_hints(frame)

    tracer.on_enter = check
    try:
        run(tracer, source, LONG_STEPS)
    finally:
        tracer.on_enter = None
    return honoured


def _called_by_program(frame: types.FrameType, tracer: Tracer) -> bool:
    """Directly, or through a decorator's wrapper or a subclass's constructor."""
    caller = frame.f_back
    while caller and (code := caller.f_code).co_filename != PROGRAM:
        passes_on = "<locals>" in code.co_qualname or code.co_name == frame.f_code.co_name
        if tracer.version.owns(code.co_filename) and not (
            passes_on and code.co_flags & inspect.CO_VARKEYWORDS
        ):
            return False
        caller = caller.f_back
    return frame.f_code.co_filename != PROGRAM


def _honours_hints(frame: types.FrameType) -> bool:
    code, given = frame.f_code, frame.f_locals
    function = function_named(frame.f_globals, code.co_qualname)
    if code.co_filename == "<string>" and code.co_name == "__init__":  # written by `dataclass`
        function = type(given["self"]).__init__
        hints = {
            name: hint
            for base in type(given["self"]).__mro__[-2::-1]
            for name, hint in hints_of(base).items()
        }
    elif function and function.__code__ is not code:  # a property's setter
        function = inspect.getattr_static(given[code.co_varnames[0]], code.co_name).fset
        hints = hints_of(function)
    else:
        hints = hints_of(function) if function else {}
    for name, parameter in inspect.signature(function).parameters.items() if hints else ():
        values = [given[name]]
        if parameter.kind is parameter.VAR_POSITIONAL:
            values = given[name]
        elif parameter.kind is parameter.VAR_KEYWORD:
            values = given[name].values()
        if not all(value is parameter.default or conforms(value, hints.get(name, Any)) for value in values):
            return False
    return True
