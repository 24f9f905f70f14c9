"""A value as a caller could observe it, as nested tuples that outlive the version that made them."""

import collections
import enum
import functools
import io
import itertools
import math
import re
import sys
import types
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .world import world

MAX_ITEMS = 40
MAX_NODES = 600
MAX_SIZE = 200_000
UNKNOWN = "…"  # equal to anything
CUT = "and more"

INCIDENTAL = re.compile(r"(?<= at )0x[0-9a-fA-F]+|(?<=/job/)(old|new)\b|(?<=\.py\", line )\d+")
FLOAT = re.compile(r"-?\d{1,20}(\.\d+(e[-+]\d+)?|e[-+]\d+)")
SEQUENCES = (list, tuple, collections.deque)
PROPERTIES = (property, functools.cached_property, types.MemberDescriptorType)

Node = str | tuple[Any, ...]
Step = tuple[str, Any]


def scrub(text: str) -> str:
    """Without addresses, the version's folder and the line numbers of a traceback."""
    return INCIDENTAL.sub("…", text) if "0x" in text or "/job/" in text else text


class Camera:
    """Takes the snapshots of one run. Iterators are drained as it goes."""

    def __init__(self) -> None:
        self.nodes = 0
        self.error: BaseException | None = None  # that ended the last iterator
        self.cut = False

    def take(self, value: Any, depth: int = 0, objects: int = 0) -> Node:
        kind = type(value)
        if kind is int:
            return repr(value) if value.bit_length() < 10_000 else hex(value)
        if kind is float or kind is complex:
            return repr(value + 0.0)  # -0.0 equals 0.0
        if value is None or kind is bool:
            return repr(value)
        if value is ...:
            return UNKNOWN
        if isinstance(value, enum.Enum):
            return f"{kind.__name__}.{value.name}"
        if isinstance(value, str | bytes | bytearray | list | tuple | dict | set) and len(value) > MAX_SIZE:
            world.stop("its result is too large")
        if isinstance(value, str):
            return scrub(str.__repr__(value))
        self.nodes += 1
        if depth > 8 or self.nodes > MAX_NODES:
            return UNKNOWN
        return self._compound(value, depth + 1, objects)

    def _compound(self, value: Any, depth: int, objects: int) -> Node:
        for base in SEQUENCES:
            if isinstance(value, base):
                return (
                    base.__name__,
                    tuple([self.take(item, depth, objects) for item in _ends(value)]),
                    len(value),
                )
        if isinstance(value, set | frozenset):
            return "{" + ", ".join(sorted([str(self.take(item, depth, objects + 1)) for item in value])) + "}"
        if isinstance(value, dict) or (isinstance(value, Mapping) and _is_standard(type(value))):
            keys = [
                (str(self.take(key, depth, objects + 1)), key) for key in itertools.islice(value, MAX_NODES)
            ]
            order = tuple([text for text, _ in keys]) if isinstance(value, collections.OrderedDict) else None
            keys.sort(key=lambda pair: pair[0])
            return (
                "dict",
                tuple([(text, self.take(value[key], depth, objects)) for text, key in keys]),
                order,
            )
        if isinstance(value, io.StringIO | io.BytesIO):
            return UNKNOWN if value.closed else ("object", "", (("getvalue()", self.take(value.getvalue())),))
        if isinstance(value, type):
            return f"<class {_public_name(value)}>"
        if isinstance(value, types.CoroutineType):
            value.close()
            return "<coroutine>"
        if isinstance(value, io.IOBase | types.ModuleType):
            return UNKNOWN
        if isinstance(value, Iterator):
            return self._drain(value, depth, objects)
        if _is_standard(type(value)) and not isinstance(value, types.SimpleNamespace):
            return "<callable>" if callable(value) else scrub(repr(value))
        return self._object(value, depth, objects + 1) if objects < 2 else UNKNOWN

    def _drain(self, iterator: Iterator[Any], depth: int, objects: int) -> Node:
        items, end = [], ""
        try:
            for item in iterator:
                items.append(self.take(item, depth, objects))
                if len(items) == MAX_ITEMS:
                    end, self.cut = CUT, True
                    break
        except Exception as error:
            end, self.error = UNKNOWN, error
        return ("iterator", tuple(items), end)

    def _object(self, value: Any, depth: int, objects: int) -> Node:
        kind: Any = type(value)
        found = {name: item for name, item in getattr(value, "__dict__", {}).items() if name[:1] != "_"}
        for name in _properties(kind) if objects == 1 else ():
            try:
                found[name] = getattr(value, name)
            except Exception:
                found[name] = ...
        seen = [
            (name, repr(item) if item is None or type(item) is bool else self.take(item, depth, objects))
            for name, item in sorted(found.items())
        ]
        try:
            if isinstance(value, Mapping):
                seen.append(("dict", self.take(dict(value), depth, objects)))
            elif isinstance(value, Collection):
                seen.append(("list", self._drain(iter(value), depth, objects)))
            elif isinstance(value, BaseException):
                seen.append(("str", scrub(str(value))))
            elif not found and kind.__repr__ is not object.__repr__:
                seen.append(("repr", scrub(repr(value))))
        except Exception:
            pass
        return ("object", "" if callable(value) else _public_name(type(value)), tuple(seen))


def _ends(sequence: Any) -> Any:
    return sequence if len(sequence) <= 2000 else itertools.islice(sequence, 2000)


def _is_standard(kind: type) -> bool:
    name = str(kind.__module__)
    shadowed = "/job/" in (getattr(sys.modules.get(name), "__file__", None) or "")
    return name.partition(".")[0] in sys.stdlib_module_names and not shadowed


def _public_name(kind: type) -> str:
    return "" if kind.__name__.startswith("_") else kind.__name__


@functools.lru_cache(maxsize=256)
def _properties(kind: type) -> list[str]:
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    return [name for name, member in members.items() if name[:1] != "_" and isinstance(member, PROPERTIES)]


def difference(old: Node, new: Node) -> list[Step] | None:
    """The way from the top of two snapshots to the first place where they differ, if there is one."""
    if old == new or UNKNOWN in (old, new):
        return None
    if isinstance(old, str) and isinstance(new, str) and FLOAT.fullmatch(old) and FLOAT.fullmatch(new):
        # The last digits turn on the order of additions and on the C library.
        return None if math.isclose(float(old), float(new), rel_tol=1e-12) else []
    if isinstance(old, str) or isinstance(new, str) or old[0] != new[0]:
        callables = [node == "<callable>" or node[:2] == ("object", "") for node in (old, new)]
        return None if all(callables) else []
    if old[0] == "object":
        if old[1] and new[1] and old[1] != new[1]:
            return [("type", None)]
        # An attribute that only the new object has breaks no caller, and a private class may change its own.
        now = dict(new[2])
        absent = "<absent>" if old[1] else UNKNOWN
        return _first([(("attribute", name), node, now.get(name, absent)) for name, node in old[2]])
    if old[0] == "dict":
        reordered = old[2] and new[2] and old[2] != new[2]
        if reordered or [key for key, _ in old[1]] != [key for key, _ in new[1]]:
            return []
        return _first([(("key", key), a, b) for (key, a), (_, b) in zip(old[1], new[1], strict=True)])
    kind = "item" if old[0] == "iterator" else "index"
    found = _first([((kind, place), a, b) for place, (a, b) in enumerate(zip(old[1], new[1], strict=False))])
    if kind == "index":
        return found or (None if old[2] == new[2] else [])
    if found or len(old[1]) == len(new[1]):
        return found
    return [("item", min(len(old[1]), len(new[1])))]


def _first(pairs: list[tuple[Step, Node, Node]]) -> list[Step] | None:
    for step, old, new in pairs:
        if (rest := difference(old, new)) is not None:
            return [step, *rest]
    return None


def show(value: Any, *, ordered: bool = True, depth: int = 0) -> str:
    """`repr`, with sets sorted. Without `ordered` plain dicts are sorted too, as `==` ignores their order."""
    kind = type(value)
    is_set = isinstance(value, set | frozenset) and kind.__name__ in ("set", "frozenset")
    if depth > 12 or not (is_set or kind in (list, tuple, dict)) or not value:
        return scrub(repr(value))
    inner = functools.partial(show, ordered=ordered, depth=depth + 1)
    if kind is dict:
        pairs = [f"{inner(key)}: {inner(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs if ordered else sorted(pairs)) + "}"
    items = [inner(item) for item in value]
    if is_set:
        body = "{" + ", ".join(sorted(items)) + "}"
        return body if isinstance(value, set) else f"frozenset({body})"
    if kind is list:
        return "[" + ", ".join(items) + "]"
    return "(" + ", ".join(items) + (",)" if len(items) == 1 else ")")
