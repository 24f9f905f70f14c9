"""Copies what a caller could observe of a value into nested tuples, which both versions can compare."""

import collections
import contextlib
import enum
import functools
import io
import itertools
import math
import operator
import re
import sys
import types
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .environment import environment

MAX_ITEMS = 40
MAX_DEPTH = 8
MAX_NODES = 600
MAX_SIZE = 200_000
UNKNOWN = "…"  # equal to anything
CUT = "and more"

INCIDENTAL = re.compile(r"(?<= at )0x[0-9a-fA-F]+|(?<=/job/)(old|new)\b|(?<=\.py\", line )\d+")
FLOAT = re.compile(r"-?\d{1,20}(\.\d+(e[-+]\d+)?|e[-+]\d+)")
VIEW = re.compile(r"__str__|(as|to|get)_?(string|str|text|dict|json|list|value)")
SEQUENCES = (list, tuple, collections.deque)
SIZED = (str, bytes, bytearray, list, tuple, dict, set)
FAMILIES: tuple[type, ...] = (
    *(enum.Enum, str, *SEQUENCES, set, frozenset, dict, io.StringIO, io.BytesIO),
    *(type, types.CoroutineType, io.IOBase, types.ModuleType, Iterator),
)
PROPERTIES = (property, functools.cached_property, types.MemberDescriptorType)

Node = str | tuple[Any, ...]
Step = tuple[str, Any]


def scrub(text: str) -> str:
    """Without addresses, the version's folder and the line numbers of a traceback."""
    return INCIDENTAL.sub("…", text) if "0x" in text or "/job/" in text else text


class Snapshotter:
    """Takes the snapshots of one run. Iterators are drained as it goes.

    It looks two objects deep. A `deep` one also follows the nodes of a tree, such as a parser returns.
    """

    def __init__(self, *, deep: bool = False) -> None:
        self.deep = deep
        self.max_depth, self.max_nodes = (MAX_DEPTH * 4, MAX_NODES * 4) if deep else (MAX_DEPTH, MAX_NODES)
        self.holders: list[object] = []  # the objects around the present value
        self.skipped_a_tree = False
        self.nodes = 0
        self.error: BaseException | None = None  # that ended the last iterator
        self.cut = False

    def take(self, value: Any, depth: int = 0, objects: int = 0) -> Node:
        kind: Any = type(value)
        if kind is str and len(value) <= MAX_SIZE:
            return scrub(repr(value))
        if kind is int:
            return repr(value) if value.bit_length() < 10_000 else hex(value)
        if value is None or kind is bool:
            return repr(value)
        if kind is float or kind is complex:
            return repr(value + 0.0)  # -0.0 equals 0.0
        if value is ...:
            return UNKNOWN
        family = _family(kind)
        if family is enum.Enum:
            return f"{kind.__name__}.{value.name}"
        if isinstance(value, SIZED) and len(value) > MAX_SIZE:
            environment.stop("its result is too large")
        self.nodes += 1
        if family is not str and (depth > self.max_depth or self.nodes > self.max_nodes):
            return UNKNOWN
        node = self._compound(value, family, depth + 1, objects)
        names = [] if depth else _view_names(kind)
        return ("viewed", node, self._views(value, names)) if names else node

    def _views(self, value: Any, names: list[str]) -> tuple[tuple[str, Node], ...]:
        """Calls methods such as `__str__` and `to_dict`, which show an object's private state."""
        seen = []
        for name in names:
            with contextlib.suppress(Exception):
                shown = getattr(value, name)()
                seen.append(("str" if name == "__str__" else f"{name}()", self.take(shown, 1, 1)))
        return tuple(seen)

    def _compound(self, value: Any, family: type, depth: int, objects: int) -> Node:
        if family is object:
            kinds: list[Any] = [type(one) for one in (value, *self.holders[-1:])]
            is_node = bool(self.holders) and _are_related(*kinds)
            self.skipped_a_tree |= is_node and not self.deep
            if objects >= 2 and not (self.deep and is_node and all(value is not one for one in self.holders)):
                return UNKNOWN
            self.holders.append(value)
            try:
                return self._object(value, depth, objects + 1)
            finally:
                self.holders.pop()
        if family in SEQUENCES:
            items = [self.take(item, depth, objects) for item in itertools.islice(value, 2000)]
            return family.__name__, tuple(items), len(value)
        if family is dict:
            keys = [
                (str(self.take(key, depth, objects + 1)), key) for key in itertools.islice(value, MAX_NODES)
            ]
            order = tuple([text for text, _ in keys]) if isinstance(value, collections.OrderedDict) else None
            keys.sort(key=operator.itemgetter(0))
            return "dict", tuple([(text, self.take(value[key], depth, objects)) for text, key in keys]), order
        if family is str:
            return scrub(str.__repr__(value))
        if family in (set, frozenset):
            return "{" + ", ".join(sorted([str(self.take(item, depth, objects + 1)) for item in value])) + "}"
        if family in (io.StringIO, io.BytesIO) and not value.closed:
            return "object", "", (("getvalue()", self.take(value.getvalue())),)
        if family is type:
            return f"<class {_public_name(value)}>"
        if family is types.CoroutineType:
            value.close()
            return "<coroutine>"
        if family is Iterator:
            return self._drain(value, depth, objects)
        if family is StandardValue:
            return "<callable>" if callable(value) else scrub(repr(value))
        return UNKNOWN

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
        for name in _properties(kind) if objects == 1 else _slots(kind) if self.deep else ():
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


class StandardValue:
    """The family of the standard library's other classes, whose `repr` shows their value."""


@functools.lru_cache(maxsize=1024)
def _family(kind: type) -> type:
    standard = _is_standard(kind)
    if standard and issubclass(kind, Mapping):
        return dict
    other = StandardValue if standard and kind is not types.SimpleNamespace else object
    return next((family for family in FAMILIES if issubclass(kind, family)), other)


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


@functools.lru_cache(maxsize=256)
def _slots(kind: type) -> list[str]:
    return [name for name in _properties(kind) if isinstance(getattr(kind, name), types.MemberDescriptorType)]


@functools.lru_cache(maxsize=1024)
def _are_related(one: type, other: type) -> bool:
    """Whether they share a base class of the repository's, as the nodes of one tree do."""
    return any(base in other.__mro__ and not _is_standard(base) for base in one.__mro__)


@functools.lru_cache(maxsize=256)
def _view_names(kind: type) -> list[str]:
    ours = [base for base in kind.__mro__ if not _is_standard(base)]
    names = [] if issubclass(kind, type | Iterator) else [name for base in ours for name in vars(base)]
    return list(dict.fromkeys(filter(VIEW.fullmatch, names)))[:3]


def bare(node: Node | None) -> Any:
    return node[1] if isinstance(node, tuple) and node[0] == "viewed" else node


def difference(old: Node, new: Node) -> list[Step] | None:
    """The path from the top of two snapshots to the first place where they differ, if there is one."""
    if old == new or UNKNOWN in (old, new):
        return None
    if "viewed" in (old[0], new[0]):
        before, now = (dict(node[2]) if node[0] == "viewed" else {} for node in (old, new))  # type: ignore[arg-type]
        views = [(("attribute", name), node, now.get(name, UNKNOWN)) for name, node in before.items()]
        return _first(views) or difference(bare(old), bare(new))
    if isinstance(old, str) and isinstance(new, str) and FLOAT.fullmatch(old) and FLOAT.fullmatch(new):
        # The last digits depend on the order of additions and on the C library.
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
