"""Writes arguments: from a parameter's hint, default, name and use, and from what the tests passed."""

import collections.abc as abc
import datetime
import enum
import functools
import inspect
import random
import re
import typing
from typing import Any

from ..execute.type_hints import alternatives, hints_of
from .literals import Literals, number_source
from .signatures import EMPTY, Parameter, PublicApi

FUNCTIONS = (
    *("lambda x: x", "lambda x: x % 2", "lambda x: x > 1", "lambda x: -x", "lambda x: 0", "lambda x: x + 1"),
    *("lambda x: [x]", "lambda a, b: a + b", "lambda a, b: a - b", "lambda a, b: a < b", "lambda: 0"),
    *(
        "lambda *args: args",
        "lambda *args, **kwargs: (args, kwargs)",
        "lambda *args: None",
        "lambda *args: True",
    ),
    *("lambda x, y=0: (x, y)", "lambda x, *, y=0: x", "lambda x, **options: x"),
    *("lambda *args: 1 / 0", "lambda x: {}[x]", "str", "len", "int", "bool", "list", "sum", "abs", "max"),
)
ODDITIES = (
    *("None", "None", "True", "False", "0", "''", "[]", "()", "{}", "set()", "b''", "b'a'", "[None]", "[[]]"),
    *(
        "iter([])",
        "range(3)",
        "range(0)",
        "slice(1, None)",
        "Decimal('1.5')",
        "Fraction(1, 3)",
        "int",
        "dict",
    ),
    *("SimpleNamespace(a=1)", "date(2020, 2, 29)", "timedelta(1)", "ValueError", "1j"),
)
READY_MADE = {
    "Decimal": (
        "Decimal('0')",
        "Decimal('1.5')",
        "Decimal('2.675')",
        "Decimal('-0.01')",
        "Decimal('100')",
        "Decimal('12345678901234567.891')",
        "Decimal('NaN')",
    ),
    "Fraction": ("Fraction(0)", "Fraction(1, 3)", "Fraction(-7, 2)"),
    "UUID": ("UUID(int=0)", "UUID(int=1234567)"),
    "Path": ("Path('a')", "Path('a/b.txt')", "Path('a.tar.gz')", "Path('.a')"),
    "PathLike": ("Path('a')", "Path('a/b.txt')"),
    "Pattern": ("re.compile('a')", "re.compile(r'\\d+')"),
    "complex": ("0j", "1j", "(1-2j)"),
    "range": ("range(0)", "range(3)", "range(5, 0, -2)"),
    "bool": ("True", "False"),
    "NoneType": ("None",),
    "type": ("int", "str", "dict", "list", "ValueError", "object"),
    "Exception": ("ValueError('a')", "KeyError('a')", "OSError()"),
    "BaseException": ("ValueError('a')", "KeyboardInterrupt()"),
}
# What a parameter without a hint probably is, by its name.
CONVENTIONS: list[tuple[str, Any]] = [
    (r"f|g|fn|func\w*|\w*_func|key|pred\w*|callback|op|binop|factory", abc.Callable),
    (
        r"[nkrijm]|size|count|index|idx|start|stop|step|end|limit|width|length|depth|times|(num|max|min)_?\w*",
        int,
    ),
    (r"s|text|string|name|word|line|sep\w*|prefix|suffix|path|url|fmt|format|pattern|\w+_(name|str)", str),
    (r"fp|fh|stream|(in|out)?_?file(_?obj)?", typing.TextIO),
    (r"d|dct|mapping|config|options|params|headers|\w*dict\w*", dict),
    (r"[xyab]|value|amount|price|total|rate|number|percent\w*|score", float),
    (r"it|seq\w*|coll\w*|iter\w*|array|lst|\w+[^s]s", abc.Iterable),
]
# The same, by what the function does with it.
USES: list[tuple[str, Any]] = [
    (r"\b@\.(r?split|[lr]?strip|lower|upper|replace|startswith|endswith|encode|partition|format)\(", str),
    (r"\b@\.(items|keys|values|get|setdefault|update)\(|\b@\[['\"]", dict),
    (r"\b@\.(read|readline|write|seek|tell)\(", typing.TextIO),
    (r"(?<![.\w])@\(", abc.Callable),
    (
        r"\bin @\b|\b(len|sum|sorted|list|iter|enumerate|zip|set|tuple)\(@[,)]|\b@(\[|\.append|\.pop)",
        abc.Iterable,
    ),
    (r"range\([^)]*\b@\b|\b@ (%|//|<<|>>|&)", int),
    (r"\b@ ([-+*/<>]=?|\*\*) | [-+*/<>]=? @\b", float),
]
GUESSES = (int, int, float, str, str, abc.Iterable, abc.Iterable, list, dict, bool, tuple)

# Chances. Where one draw chooses among several ways, each is the upper end of that way's range.
ARGUMENT_FROM_TESTS, ARGUMENT_OF_LIKELY_TYPE, ARGUMENT_AS_HINTED = 0.25, 0.82, 0.93
ANY_FROM_TESTS, ANY_FUNCTION, ANY_ODDITY, ANY_GUESSED_TYPE = 0.15, 0.19, 0.4, 0.8
P_DUCK_TYPED = 0.4
P_DICT_OF_KNOWN_KEYS = 0.6
P_DUPLICATE_ITEM = 0.3
P_FIELD_PRESENT = 0.9
P_OPTIONAL_KEY = 0.5
P_DATE_WITHOUT_TIME = 0.6
P_OBJECT_FROM_TESTS = 0.5
P_OPTIONAL_ARGUMENT = 0.4  # at most


class DuckTyped:
    """Stands as the hint for a dict or an object whose fields the code reads."""


class Arguments:
    def __init__(self, api: PublicApi, rng: random.Random) -> None:
        self.api, self.rng = api, rng
        self.literals = Literals(rng)
        self.passed: dict[str, list[str]] = {}  # by parameter; "" holds them all
        self.keys: list[str] = []  # that the code looks up in dicts
        self.attributes: list[str] = []  # that it reads from its arguments
        self.kinds: list[type] = []  # that its changed lines test for

    def remember(self, parameter: str, text: str) -> None:
        for name in {parameter, ""}:
            if text not in (known := self.passed.setdefault(name, [])) and len(known) < 200:
                known.append(text)

    def argument(self, parameter: Parameter, depth: int = 0) -> str:
        roll = self.rng.random()
        if roll < ARGUMENT_FROM_TESTS and parameter.name in self.passed:
            return self.rng.choice(self.passed[parameter.name])
        if roll > ARGUMENT_AS_HINTED:
            return self.anything(depth)
        if parameter.hint is not EMPTY:
            return self.of(parameter.hint, depth)
        likely = _likely_types(parameter)
        return (
            self.of(self.rng.choice(likely), depth)
            if likely and roll < ARGUMENT_OF_LIKELY_TYPE
            else self.anything(depth)
        )

    def anything(self, depth: int = 0) -> str:
        roll = self.rng.random()
        if roll < ANY_FROM_TESTS and self.passed:
            return self.rng.choice(self.passed[""])
        if roll > ANY_GUESSED_TYPE and self.kinds and depth < 3:
            return self.of(self.rng.choice(self.kinds), depth + 1)
        if roll < ANY_ODDITY:
            return self.rng.choice(FUNCTIONS if roll < ANY_FUNCTION else ODDITIES)
        return self.of(self._guess(depth), depth)

    def _guess(self, depth: int) -> Any:
        if (self.keys or self.attributes) and depth < 2 and self.rng.random() < P_DUCK_TYPED:
            return DuckTyped
        return self.rng.choice(GUESSES if depth < 2 else GUESSES[:5])

    def of(self, hint: Any, depth: int = 0) -> str:
        hint = self.rng.choice(alternatives(hint))
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        name = getattr(origin, "__name__", "")
        if origin is typing.Literal:
            return repr(self.rng.choice(arguments))
        if depth > 5:
            return "None"
        if origin in (Any, object, abc.Hashable) or not isinstance(origin, type):
            return self.anything(depth + 1)
        if origin is DuckTyped:
            return self._record(depth)
        if self.api.is_ours(origin):
            return self._ours(origin, depth)
        if origin is type and arguments and self.api.is_ours(arguments[0]):
            return self.api.name_of(self.rng.choice(self.api.family(arguments[0]) or [int])) or "None"
        if name in READY_MADE:
            return self.rng.choice(READY_MADE[name])
        if origin in (int, float) or name.startswith("Supports") or origin.__module__ == "numbers":
            return number_source(self.literals.integer() if origin is int else self.literals.number())
        if origin in (str, bytes, bytearray) or name.endswith("IO"):
            text = self.literals.text()
            binary = repr(text.encode(errors="replace"))
            spelled = {"str": repr(text), "bytes": binary, "bytearray": f"bytearray({binary})"}
            return spelled.get(name, f"BytesIO({binary})" if name[0] == "B" else f"StringIO({text!r})")
        if origin.__module__ == "datetime":
            return self.moment(origin)
        if name == "Callable":
            return self.rng.choice(FUNCTIONS)
        if issubclass(origin, abc.Iterable | abc.Sized | abc.Container):
            return self._collection(origin, arguments, depth)
        return self.construct(origin, depth) or self.anything(depth + 1)

    def _collection(self, origin: type, arguments: tuple[Any, ...], depth: int) -> str:
        size = self.rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 6) if depth < 2 else (0, 1, 2))
        if origin is tuple and arguments and arguments[-1] is not ...:
            return "(" + "".join(self.of(kind, depth + 1) + ", " for kind in arguments) + ")"
        if issubclass(origin, abc.Mapping):
            if not arguments and self.keys and self.rng.random() < P_DICT_OF_KNOWN_KEYS:
                return self._record(depth, as_dict=True)
            key, item = (
                (*arguments, int)[:2]
                if arguments
                else (self.rng.choice((str, str, int)), self._guess(depth + 1))
            )
            body = (
                "{" + ", ".join(f"{self.of(key, 2)}: {self.of(item, depth + 1)}" for _ in range(size)) + "}"
            )
            return f"{origin.__name__}({body})" if origin.__name__ in ("OrderedDict", "Counter") else body
        kind = (
            arguments[0]
            if arguments and arguments[0] is not Any
            else self.rng.choice((int, self._guess(depth + 1)))
        )
        items = [self.of(kind, depth + 1) for _ in range(size)]
        if items and self.rng.random() < P_DUPLICATE_ITEM:
            items.insert(self.rng.randrange(size), self.rng.choice(items))
        body = ", ".join(items)
        forms = {
            list: f"[{body}]",
            tuple: f"({body},)" if body else "()",
            set: f"{{{body}}}" if body else "set()",
        }
        if origin is abc.Iterable:
            return self.rng.choice((forms[list],) * 4 + (f"iter([{body}])", forms[tuple]))
        if origin in (abc.Iterator, abc.Generator):
            return f"iter([{body}])"
        fitting = [text for form, text in forms.items() if issubclass(form, origin)]
        return fitting[0] if fitting else f"{self.api.name_of(origin)}([{body}])"

    def _record(self, depth: int, *, as_dict: bool = False) -> str:
        as_dict = as_dict or (
            bool(self.keys) and (not self.attributes or self.rng.random() < P_DICT_OF_KNOWN_KEYS)
        )
        fields = [
            name
            for name in (self.keys if as_dict else self.attributes)
            if self.rng.random() < P_FIELD_PRESENT
        ]
        pairs = [(name, self.argument(Parameter(name), depth + 2)) for name in fields[:8]]
        if as_dict:
            return "{" + ", ".join(f"{name!r}: {text}" for name, text in pairs) + "}"
        return "SimpleNamespace(" + ", ".join(f"{name}={text}" for name, text in pairs) + ")"

    def moment(self, kind: type) -> str:
        choose = self.rng.choice
        zone = choose(
            ("timezone.utc", *(f"timezone(timedelta(hours={hours}))" for hours in (-12, -5, 5.5, 14)))
        )
        if kind is datetime.timedelta:
            units = self.rng.sample(
                ("days", "hours", "seconds", "milliseconds", "microseconds"), choose((1, 1, 2))
            )
            return (
                "timedelta("
                + ", ".join(f"{unit}={number_source(self.literals.integer())}" for unit in units)
                + ")"
            )
        if issubclass(kind, datetime.tzinfo):
            return zone
        # The fixed clock's day, and those around it, come first.
        day = choose(
            ("2025, 6, 15", "2025, 6, 14", "2025, 6, 16", "2025, 1, 1", "2024, 2, 29", "1999, 12, 31")
        )
        clock = choose(("0, 0", "12, 30", "15, 6, 40", "23, 59, 59, 999999")) + choose(
            ("", f", tzinfo={zone}")
        )
        if kind is datetime.time:
            return f"time({clock})"
        return (
            f"date({day})"
            if kind is datetime.date and self.rng.random() < P_DATE_WITHOUT_TIME
            else f"datetime({day}, {clock})"
        )

    def _ours(self, kind: Any, depth: int) -> str:
        if typing.is_typeddict(kind):
            wanted = [
                key
                for key in hints_of(kind)
                if key in kind.__required_keys__ or self.rng.random() < P_OPTIONAL_KEY
            ]
            return (
                "{" + ", ".join(f"{key!r}: {self.of(hints_of(kind)[key], depth + 1)}" for key in wanted) + "}"
            )
        if issubclass(kind, enum.Enum) and kind.__members__:
            return f"{self.api.name_of(kind)}.{self.rng.choice(list(kind.__members__))}"
        family = [one for one in self.api.family(kind) if not getattr(one, "_is_protocol", False)]
        return (family and self.construct(self.rng.choice(family), depth)) or self.anything(depth + 1)

    def construct(self, kind: type, depth: int = 0) -> str | None:
        name = self.api.name_of(kind)
        built = [text for text in self.passed.get("", ()) if text.startswith(f"{name}(")]
        if built and self.rng.random() < P_OBJECT_FROM_TESTS:
            return self.rng.choice(built)
        return name and f"{name}({self.arguments(self.api.parameters(kind), depth + 1)})"

    def arguments(self, parameters: list[Parameter], depth: int = 0) -> str:
        parts, by_position = [], True
        optional = min(
            P_OPTIONAL_ARGUMENT, 1.5 / (1 + sum(one.default is not EMPTY for one in parameters))
        ) / (1 + depth)
        for parameter in parameters:
            if parameter.kind is inspect.Parameter.VAR_POSITIONAL:
                count = self.rng.choice((0, 1, 2, 2, 3)) if by_position else 0
                parts += [self.argument(parameter, depth) for _ in range(count)]
            elif parameter.variadic or (parameter.default is not EMPTY and self.rng.random() > optional):
                by_position = False
            elif parameter.kind is inspect.Parameter.POSITIONAL_ONLY:
                parts += [self.argument(parameter, depth)] if by_position else []
            elif (
                by_position
                and parameter.default is EMPTY
                and parameter.kind is not inspect.Parameter.KEYWORD_ONLY
            ):
                parts.append(self.argument(parameter, depth))
            else:
                by_position = False
                parts.append(f"{parameter.name}={self.argument(parameter, depth)}")
        return ", ".join(parts)


@functools.lru_cache(maxsize=512)
def _likely_types(parameter: Parameter) -> list[Any]:
    # With one name for every parameter, each pattern is compiled once.
    usage = re.sub(rf"\b{parameter.name}\b", "__it__", parameter.usage) if parameter.usage else ""
    likely = [kind for pattern, kind in USES if re.search(pattern.replace("@", "__it__"), usage)]
    likely += [kind for pattern, kind in CONVENTIONS if re.fullmatch(pattern, parameter.name)][:1]
    if re.search(r"\b__it__(\.\w+\b(?!\()|\[['\"])", usage):
        likely += [DuckTyped] * 2
    if parameter.default is not EMPTY and parameter.default is not None:
        is_function = callable(parameter.default) and not isinstance(parameter.default, enum.Enum)
        likely += [abc.Callable if is_function else type(parameter.default)] * 3
    return likely
