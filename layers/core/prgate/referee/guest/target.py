"""One changed function, loaded in both versions: where it is, what it says, and whether it is to blame."""

import ast
import contextlib
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .hints import function_named
from .programs import WORD, split
from .running import PATIENT_STEPS, Outcome, run, same
from .tracing import Tracer
from .values import Values
from .versions import Version
from .witnesses import Pair


class Target:
    def __init__(self, planned: dict[str, Any], versions: list[Version]) -> None:
        self.planned = planned
        self.name: str = planned["name"]
        self.short = self.name.rpartition(".")[2]
        self.pair = Pair(*(Tracer(version, planned["watched"][version.name]) for version in versions))
        self.files = {version.name: version.folder + planned["paths"][version.name] for version in versions}
        self.changed = {
            (self.files[side], line) for side, lines in planned["lines"].items() for line in lines
        }
        self.nodes = {side: _parse(text) for side, text in planned["source"].items()}

    def out_of_reach(self, old: Outcome) -> bool:
        """Whether the old version's run already shows that the new one's will meet no changed line."""
        if (
            self.planned["kind"] != "function"
            or not self.planned["alone"]
            or not self.planned["spans"]["old"]
        ):
            return False
        return not (old.arcs if self.planned["inserts"] else self.reached(old, old))

    def owner(self) -> type | None:
        """The old version's class, if the target is a method."""
        owner = self._scope(self.pair.old).get(self.name.partition(".")[0])
        return owner if isinstance(owner, type) else None

    def reached(self, old: Outcome, new: Outcome) -> bool:
        if self.planned["kind"] != "function":  # a class's own statements ran when it was imported
            return True
        return any((file, line) in self.changed for outcome in (old, new) for file, _, line in outcome.arcs)

    def entered(self, outcome: Outcome) -> bool:
        spans = [(self.files[side], span) for side, spans in self.planned["spans"].items() for span in spans]
        return any(
            file == at and first <= line <= last
            for at, _, line in outcome.arcs
            for file, (first, last) in spans
        )

    def teach(self, values: Values) -> None:
        """Hands over the constants that it holds or reads, the changed ones with more weight."""
        literals = values.literals
        literals.learn_code(_changed_nodes(self.planned), 4)
        literals.learn_code(
            (node for text in self.planned["values"] for node in ast.walk(ast.parse(text))), 4
        )
        for tracer in (self.pair.old, self.pair.new):
            nodes = [node for top in self.nodes[tracer.version.name] for node in ast.walk(top)]
            literals.learn_code(nodes, 2)
            scope = self._scope(tracer)
            owner = getattr(scope.get(self.name.partition(".")[0]), "__dict__", {})
            called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
            for node in nodes:
                if isinstance(node, ast.Name):
                    known = scope.get(node.id)
                    helper = isinstance(known, FunctionType) and values.api.is_ours(known)
                    literals.learn(known.__code__.co_consts if helper else known)  # type: ignore[union-attr]
                elif isinstance(node, ast.Attribute):
                    literals.learn(owner.get(node.attr))
                    holder = getattr(node.value, "id", "self")
                    if holder not in ("self", "cls", *scope) and id(node) not in called:
                        _add(values.attributes, node.attr)
                elif isinstance(node, ast.Subscript):
                    _add(values.keys, getattr(node.slice, "value", None))
                elif (
                    isinstance(node, ast.Call)
                    and getattr(node.func, "attr", "") in ("get", "pop")
                    and node.args
                ):
                    _add(values.keys, getattr(node.args[0], "value", None))

    def _scope(self, tracer: Tracer) -> dict[str, Any]:
        tracer.version.activate()
        return getattr(sys.modules.get(self.planned["module"]), "__dict__", {})

    def to_blame(self, source: str, old: Outcome, new: Outcome) -> bool:
        """False if swapping the function's two bodies changes neither result: the cause is elsewhere."""
        if self.planned["alone"] or self.planned["values"] or self.short in WORD.findall(split(source)[1]):
            return True
        tracers = (self.pair.old, self.pair.new)
        one, other = (function_named(self._scope(tracer), self.name) for tracer in tracers)
        if not (one and other) or self.planned["header_changed"]:
            return True
        codes = one.__code__, other.__code__
        with contextlib.suppress(ValueError):  # they close over different variables
            try:
                one.__code__, other.__code__ = codes[::-1]
                swapped = [run(tracer, source, PATIENT_STEPS) for tracer in tracers]
            finally:
                one.__code__, other.__code__ = codes
            return not (same(swapped[0], old) and same(swapped[1], new))
        return True


def focus_words(planned: dict[str, Any], *, everywhere: bool = False) -> set[str]:
    """The names on the changed lines, which are often those of the options that matter."""
    whole = (node for top in _parse(planned["source"]["old"]) for node in ast.walk(top))
    nodes = whole if everywhere else _changed_nodes(planned)
    names = (getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes)
    return {name.lstrip("_") for name in names if name} - {"self", ""}


def _changed_nodes(planned: dict[str, Any]) -> Iterator[ast.AST]:
    for side, pieces in planned["source"].items():
        lines = set(planned["lines"][side])
        yield from (
            node for top in _parse(pieces) for node in ast.walk(top) if getattr(node, "lineno", 0) in lines
        )


def _parse(pieces: list[tuple[int, str]]) -> list[ast.AST]:
    """Definitions from their text and first line, without the cost of the whole file."""
    nodes: list[ast.AST] = []
    for first, text in pieces:
        with contextlib.suppress(SyntaxError):
            indented = text[:1].isspace()
            tree = ast.parse("\n" * (first - 1 - indented) + "if 1:\n" * indented + text)
            for node in tree.body[0].body if indented else tree.body:  # type: ignore[attr-defined]
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(node):
                    del node.body[0]
                nodes.append(node)
    return nodes


def _add(names: list[str], name: object) -> None:
    if isinstance(name, str) and name not in names and name[:1] != "_":
        names.append(name)
