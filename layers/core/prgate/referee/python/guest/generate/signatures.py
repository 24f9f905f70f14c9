"""Finds the public names and the parameters of the repository's functions and classes."""

import contextlib
import functools
import inspect
import re
import sys
from dataclasses import dataclass, replace
from typing import Any

from ..execute.loader import Version
from ..execute.programs import Names
from ..execute.type_hints import hints_of
from ..plan.definitions import is_private

EMPTY = inspect.Parameter.empty


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    hint: Any = EMPTY
    default: Any = EMPTY
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    usage: str = ""  # the source of the function that takes it

    @property
    def variadic(self) -> bool:
        return self.kind in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class PublicApi:
    def __init__(self, version: Version, names: Names, tests: list[str]) -> None:
        self.version, self.names = version, names
        self.tests = {version.folder + path for path in tests}
        self._parameters: dict[int, tuple[object, list[Parameter]]] = {}
        self._families: dict[type, list[type]] = {}
        self._homes: dict[int, tuple[object, tuple[str, str] | None]] = {}

    def is_ours(self, thing: object) -> bool:
        """Whether a class or function is defined by the repository, outside its tests."""
        self.version.activate()
        file = getattr(sys.modules.get(getattr(thing, "__module__", "")), "__file__", None)
        return self.version.owns(file) and file not in self.tests

    def name_of(self, thing: Any, avoid: frozenset[str] = frozenset()) -> str | None:
        """What a program calls a class, function or shared object, if a public module offers it."""
        if id(thing) not in self._homes:
            self._homes[id(thing)] = thing, self._home_of(thing)
        home = self._homes[id(thing)][1]
        if not home or home[0] == "builtins":
            return home and home[1]
        return self.names.add(*home, avoid)

    def _home_of(self, thing: Any) -> tuple[str, str] | None:
        self.version.activate()
        own = getattr(thing, "__name__", None)
        defined = str(getattr(thing, "__module__", None))
        if isinstance(own, str) and not self.is_ours(thing):
            for name in (defined.partition(".")[0].lstrip("_"), defined):
                module = sys.modules.get(name)
                if (
                    getattr(module, own, None) is thing
                    and getattr(module, "__file__", None) not in self.tests
                ):
                    return name, own
        homes = []
        for name, module in self.version.own_modules().items():
            file = getattr(module, "__file__", None) or ""
            if not is_private(name) and file not in self.tests:
                offers = name == defined or file.endswith("__init__.py") or not isinstance(own, str)
                listed = vars(module).get("__all__", ())
                for attribute, value in vars(module).items():
                    if value is thing and attribute[0] != "_" and (offers or attribute in listed):
                        homes.append((attribute != own, len(name), name, attribute))
        return min(homes)[2:] if homes else None

    def parameters(self, function: Any) -> list[Parameter]:
        """Those of a class include what its constructor hands on to its bases. `self` is left out."""
        if id(function) not in self._parameters:
            self.version.activate()
            found: list[Parameter] = []
            with contextlib.suppress(Exception):
                found = _constructor(function) if isinstance(function, type) else _parameters(function)
            self._parameters[id(function)] = function, found
        return self._parameters[id(function)][1]

    def method_parameters(self, kind: type, name: str) -> list[Parameter]:
        member = inspect.getattr_static(kind, name, None)
        if isinstance(member, property):
            return self.parameters(member.fset)[1:]
        listed = self.parameters(getattr(member, "__func__", member))
        return listed if isinstance(member, staticmethod) else listed[1:]

    def family(self, kind: type) -> list[type]:
        """The class and its subclasses that can be built by a public name."""
        if kind not in self._families:
            kinds: list[Any] = [kind]
            for one in kinds:
                kinds += [sub for sub in one.__subclasses__() if sub not in kinds and self.is_ours(sub)]
            self._families[kind] = [
                one for one in kinds[:40] if not inspect.isabstract(one) and self.name_of(one)
            ]
        return self._families[kind]

    def members(self, kind: type) -> list[str]:
        ours = [base for base in kind.__mro__ if self.is_ours(base)]
        found = {name: member for base in ours for name, member in vars(base).items()}
        usable = (property, functools.cached_property, classmethod, staticmethod)
        return [
            name
            for name, member in found.items()
            if not is_private(name)
            and (isinstance(member, usable) or (callable(member) and not isinstance(member, type)))
            and not re.fullmatch(r"__(init|new|del|post_init|init_subclass|class_getitem|annotate.*)__", name)
        ]


def _parameters(function: Any, owner: type | None = None) -> list[Parameter]:
    plain = inspect.unwrap(function)
    hints: dict[str, Any] = {}
    usage = ""
    with contextlib.suppress(Exception):
        plain = plain if inspect.isfunction(plain) else getattr(plain, "func", plain)
        if owner and plain.__code__.co_filename == "<string>":  # written by `dataclass` or `namedtuple`
            hints = {name: hint for base in owner.__mro__[-2::-1] for name, hint in hints_of(base).items()}
        else:
            hints = hints_of(plain)
            usage = _body(plain.__code__)
    options: dict[str, Any] = {"annotation_format": 3} if sys.version_info >= (3, 14) else {}  # unevaluated
    return [
        Parameter(name, hints.get(name, EMPTY), parameter.default, parameter.kind, usage)
        for name, parameter in inspect.signature(function, **options).parameters.items()
    ]


def _body(code: Any) -> str:
    last = max(line or 0 for _, _, line in code.co_lines())
    return "".join(_lines(code.co_filename)[code.co_firstlineno : last])


@functools.lru_cache(maxsize=32)
def _lines(file: str) -> list[str]:
    with open(file, encoding="utf-8", errors="replace") as text:  # noqa: PTH123
        return text.readlines()


def _constructor(kind: type) -> list[Parameter]:
    found: dict[str, Parameter] = {}
    inherited = False
    for base in kind.__mro__[:-1]:
        function = vars(base).get("__init__") or getattr(vars(base).get("__new__"), "__func__", None)
        if not inspect.isfunction(function):
            continue
        own = _parameters(function, base)[1:]
        for parameter in own:
            if not inherited:
                found[parameter.name] = parameter
            elif parameter.default is not EMPTY and parameter.name not in found:
                keyword = inspect.Parameter.KEYWORD_ONLY
                found[parameter.name] = replace(parameter, kind=keyword)
        if not any(parameter.kind is inspect.Parameter.VAR_KEYWORD for parameter in own):
            break
        inherited = True
    return list(found.values())
