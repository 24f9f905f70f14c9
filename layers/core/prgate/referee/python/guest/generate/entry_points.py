"""Writes whole programs that call a public function, or build an object and use it."""

import builtins
import contextlib
import functools
import inspect
import keyword
import re
from dataclasses import dataclass
from typing import Any

from ..execute.programs import STANDARD
from ..execute.type_hints import conforms
from .arguments import Arguments
from .signatures import EMPTY, Parameter

COLLECT = "async def collect(items):\n    return [item async for item in items]\n"
ENTER = "async def enter(context):\n    async with context as value:\n        return value\n"
# {0} is the object, {1} and {2} are arguments, and {twin} is another object of its class.
SYNTAX = {
    "getitem": "{0}[{1}]",
    "setitem": "{0}[{1}] = {2}\n{0}",
    "delitem": "del {0}[{1}]\n{0}",
    "contains": "({1}) in {0}",
    "call": "{0}({all})",
    "hash": "hash({0}) == hash({twin})",
    "format": "format({0}, {1})",
    "getattr": "getattr({0}, {1})",
    "enter": "with {0} as value:\n    pass\nvalue",
    "exit": "with {0}:\n    {body}\n{0}",
    "aenter": ENTER + "asyncio.run(enter({0}))",
    "aexit": ENTER + "asyncio.run(enter({0}))",
    "aiter": COLLECT + "asyncio.run(collect({0}))",
    "anext": COLLECT + "asyncio.run(collect({0}))",
    "neg": "-{0}",
    **dict.fromkeys(("reduce", "reduce_ex", "getstate", "setstate", "deepcopy"), "deepcopy({0})"),
    **{
        name: name + "({0})"
        for name in [
            "len",
            "iter",
            "next",
            "reversed",
            "repr",
            "str",
            "bool",
            "int",
            "float",
            "abs",
            "bytes",
            "copy",
        ]
    },
}
OPERATORS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "and": "&",
    "or": "|",
    "xor": "^",
}
P_SET_PROPERTY = 0.5
MAX_READERS = 4
READS_TEXT = re.compile(r"parse|load|from_?str|decode|compile|render|convert|format|split|token", re.I)
BODIES = ("pass", "raise ValueError('a')", "raise KeyError('a')")
RESERVED = {*keyword.kwlist, *dir(builtins), *" ".join(STANDARD.values()).split(), "value"}


@dataclass(frozen=True)
class EntryPoint:
    """A public function, or a class with the member that is to be used, if any."""

    thing: Any
    name: str
    member: str = ""


def find_entry(values: Arguments, module: str, dotted: str, owner: type | None) -> EntryPoint | None:
    """A method that `owner` inherits is used on `owner`, since that is what leads to its own methods."""
    top, *rest = dotted.split(".")
    thing = getattr(values.api.version.load(module), top, None)
    if rest and owner and thing in owner.__mro__ and values.api.name_of(owner):
        thing = owner
    name = (callable(thing) and values.api.name_of(thing)) or values.api.names.add(module, top)
    while rest and isinstance(inner := inspect.getattr_static(thing, rest[0], None), type):
        thing, name = inner, f"{name}.{rest.pop(0)}"
    member = "" if not rest or rest[0] in ("__init__", "__new__", "__post_init__") else rest[0]
    if not callable(thing) or (member and not member.endswith("__") and member not in dir(thing)):
        return EntryPoint(thing, name) if isinstance(thing, type) else None
    return EntryPoint(thing, name, member)


def text_readers(values: Arguments, module: str) -> list[str]:
    """What the package offers at its top that takes one text. A parser's inner functions are reached so."""
    api, package, found = values.api, module.partition(".")[0], []
    for name, thing in list(vars(api.version.load(package)).items()):
        if name[0] == "_" or not callable(thing) or not api.is_ours(thing):
            continue
        parameters = api.parameters(thing)
        required = [one for one in parameters if one.default is EMPTY and not one.variadic]
        takes_text = parameters and (parameters[0].hint is EMPTY or conforms("a", parameters[0].hint))
        if (
            takes_text
            and len(required) == 1
            and not (isinstance(thing, type) and issubclass(thing, Exception))
        ):
            found.append((not READS_TEXT.search(name), isinstance(thing, type), name))
    return [api.names.add(package, name) for *_, name in sorted(found)[:MAX_READERS]]


def write(values: Arguments, entry: EntryPoint) -> str:
    api, rng = values.api, values.rng
    if not isinstance(entry.thing, type):
        return _complete(
            values, entry.thing, f"{entry.name}({values.arguments(api.parameters(entry.thing))})"
        )
    member = inspect.getattr_static(entry.thing, entry.member, None)
    if isinstance(member, classmethod | staticmethod):
        return use(values, entry.thing, entry.name, entry.member)
    family = api.family(entry.thing)
    kind = rng.choice([*family, *family[:1] * len(family)]) if family else entry.thing
    built = instance(values, kind) or f"{entry.name}({values.arguments(api.parameters(kind))})"
    members = api.members(kind)
    steps = [rng.choice(members) for _ in range(rng.choice((0, 0, 1, 2, 3)) if members else 0)]
    if entry.member:
        steps.insert(rng.choice((len(steps), rng.randint(0, len(steps)))), entry.member)
    if not steps:
        return built
    name = variable_for(kind.__name__)
    return "\n".join([f"{name} = {built}", *(use(values, kind, name, step) for step in steps)])


def instance(values: Arguments, kind: type) -> str | None:
    with contextlib.suppress(AttributeError):
        return f"{values.api.name_of(kind)}.{values.rng.choice(list(kind.__members__))}"  # type: ignore[attr-defined]
    return values.construct(kind)


def variable_for(kind: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind).lower().rpartition("_")[2]
    taken = name == kind or not name.isidentifier() or name in RESERVED
    return "subject" if taken else name


def use(values: Arguments, kind: type, subject: str, name: str) -> str:
    """Statements, the last an expression, that use one member of the object called `subject`."""
    member = inspect.getattr_static(kind, name, None)
    parameters = values.api.method_parameters(kind, name)
    if isinstance(member, property) and parameters and values.rng.random() < P_SET_PROPERTY:
        return f"{subject}.{name} = {values.argument(parameters[0])}\n{subject}.{name}"
    if isinstance(member, property | functools.cached_property) or not (member is None or _is_method(member)):
        return f"{subject}.{name}"
    special = name[2:-2] if name.startswith("__") else ""
    if special in SYNTAX or special in OPERATORS:
        first, second = (
            values.argument(one) for one in [*parameters, Parameter("key"), Parameter("value")][:2]
        )
        twin = values.rng.choice((subject, instance(values, kind) or subject, f"copy({subject})"))
        if special in OPERATORS:
            return f"{subject} {OPERATORS[special]} ({values.rng.choice((twin, twin, first))})"
        every, body = values.arguments(parameters), values.rng.choice(BODIES)
        return SYNTAX[special].format(subject, first, second, twin=twin, all=every, body=body)
    return _complete(
        values, getattr(member, "__func__", member), f"{subject}.{name}({values.arguments(parameters)})"
    )


def _is_method(member: object) -> bool:
    return callable(member) or hasattr(member, "__func__") or hasattr(member, "func")


def _complete(values: Arguments, function: Any, call: str) -> str:
    """Coroutines and context managers do nothing until they are awaited or entered."""
    inner = inspect.unwrap(function) if callable(function) else None
    maker = getattr(getattr(function, "__code__", None), "co_qualname", "")
    if maker.startswith("asynccontextmanager"):
        return f"{ENTER}asyncio.run(enter({call}))"
    if maker.startswith("contextmanager"):
        return f"value = None\nwith {call} as value:\n    {values.rng.choice(BODIES)}\nvalue"
    if inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(function):
        return f"asyncio.run({call})"
    return f"{COLLECT}asyncio.run(collect({call}))" if inspect.isasyncgenfunction(inner) else call
