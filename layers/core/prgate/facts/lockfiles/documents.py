"""Reads JSON, TOML and YAML into values that raise `ValueError` when they have an unexpected type."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

Leaf = tuple[tuple[str, ...], str]

_MAX_DEPTH = 32
_MAX_VALUE = 1000
# tomllib takes quadratic time and memory over one key with very many dots.
_ENDLESS_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""", re.ASCII
)


_JSONC_EXTRA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[\]}])', re.S)


def bounded(value: str) -> str:
    """One value can be repeated for every package, so a huge one would take quadratic time and memory."""
    if len(value) > _MAX_VALUE:
        raise ValueError("a name, version or URL is too long")
    return value


class Value:
    """A value in a document. An absent one reads as empty."""

    __slots__ = ("_value",)

    def __init__(self, value: object) -> None:
        self._value = value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self._value == other._value

    def __getitem__(self, key: str) -> "Value":
        value = self._value  # the usual case comes first, since a large lockfile does this a million times
        return Value((value if type(value) is dict else self._as(dict)).get(key))

    @property
    def text(self) -> str:
        return bounded(self._as(str))

    @property
    def is_table(self) -> bool:
        return isinstance(self._value, dict)

    def items(self) -> list[tuple[str, "Value"]]:
        # PHP writes an empty table as [].
        return [(key, Value(value)) for key, value in self._as(dict).items()] if self else []

    def each(self) -> list["Value"]:
        return [Value(value) for value in self._as(list)]

    def without(self, *keys: str) -> "Value":
        return Value({key: value for key, value in self._as(dict).items() if key not in keys})

    def plus(self, **fields: object) -> "Value":
        """This table with more fields. Their keys are put in brackets, so they replace none of its own."""
        extra = {f"({key})": value for key, value in fields.items() if value}
        return Value(self._as(dict) | extra) if extra else self

    def leaves(self, keys: tuple[str, ...] = ()) -> Iterator[Leaf]:
        """Every scalar as text, with the keys that lead to it. The items of a list share its keys."""
        value = self._value
        if len(keys) > _MAX_DEPTH:
            raise ValueError("too deep a nesting")
        if isinstance(value, Value):
            yield from value.leaves(keys)
        elif isinstance(value, dict) and value:
            for key, inner in value.items():
                yield from Value(inner).leaves((*keys, key))
        elif isinstance(value, list):
            for inner in value:
                yield from Value(inner).leaves(keys)
        elif keys or value:
            yield keys, str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)

    def _as(self, kind: type) -> Any:
        if self._value is None:
            return kind()
        if not isinstance(self._value, kind):
            raise ValueError(f"expected a {kind.__name__}")
        return self._value


def from_json(text: str) -> Value:
    document = json.loads(text)
    json.dumps(document, ensure_ascii=False).encode()  # refuses a lone surrogate, which no record can hold
    return Value(document)


def from_jsonc(text: str) -> Value:
    """JSON with comments and trailing commas. A comment can follow a trailing comma, hence two passes."""
    for _ in range(2):
        text = _JSONC_EXTRA.sub(lambda found: found[1] or "", text)
    return from_json(text)


def from_toml(text: str) -> Value:
    if _ENDLESS_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    return Value(tomllib.loads(text))


def from_yaml(text: str) -> list[Value]:
    """Each document, with every scalar as text.

    Built from the parser's events, which is several times faster than a loader and cannot overflow the
    stack. No package manager writes an alias or a merge key, so they are refused.
    """
    import yaml

    stack: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent) and event.value != "<<":
                stack[-1].append(event.value or None)
            elif isinstance(event, yaml.CollectionStartEvent) and len(stack) < _MAX_DEPTH:
                stack.append([])
            elif isinstance(event, yaml.SequenceEndEvent):
                values = stack.pop()
                stack[-1].append(values)
            elif isinstance(event, yaml.MappingEndEvent):
                values = stack.pop()
                stack[-1].append(
                    {Value(k)._as(str): v for k, v in zip(values[::2], values[1::2], strict=True)}
                )
            elif isinstance(event, yaml.NodeEvent):
                raise ValueError("an alias, a merge key or too deep a nesting")
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error
    return [Value(document) for document in stack[0]]
