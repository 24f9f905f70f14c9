"""Reads JSON, TOML and YAML into values that raise `ValueError` when they have an unexpected type."""

import json
import re
import tomllib
from typing import Any

from prgate.facts.lockfiles.packages import Package, bounded

_MAX_DEPTH = 32
# tomllib takes quadratic time and memory over one key with very many dots.
_ENDLESS_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""", re.ASCII
)


class Value:
    """A value in a document. An absent one reads as empty."""

    __slots__ = ("_value",)

    def __init__(self, value: object) -> None:
        self._value = value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __getitem__(self, key: str) -> "Value":
        return Value(self._as(dict).get(key))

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

    def unknown(self, owner: str, known: frozenset[str]) -> list[Package]:
        """Returns any fields outside `known` as a pseudo-package, so that a summary shows them."""
        rest = {key: value for key, value in self._as(dict).items() if key not in known}
        return [Package(f"(other fields of {owner})", json.dumps(rest, default=str))] if rest else []

    def _as(self, kind: type) -> Any:
        if self._value is None:
            return kind()
        if not isinstance(self._value, kind):
            raise ValueError(f"expected a {kind.__name__}")
        return self._value


def fields(names: str) -> frozenset[str]:
    return frozenset(names.split())


def from_json(text: str) -> Value:
    document = json.loads(text)
    json.dumps(document, ensure_ascii=False).encode()  # refuses a lone surrogate, which no record can hold
    return Value(document)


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
                stack[-1].append({Value(k).text: v for k, v in zip(values[::2], values[1::2], strict=True)})
            elif isinstance(event, yaml.NodeEvent):
                raise ValueError("an alias, a merge key or too deep a nesting")
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error
    return [Value(document) for document in stack[0]]
