"""One changed function, loaded in both versions. Says whether a run reached it or it caused a result."""

import ast
import contextlib
import sys
from typing import Any

from ..execute.loader import Version
from ..execute.programs import WORD, split
from ..execute.results import LONG_STEPS, STEPS, Execution, run, same
from ..execute.tracing import Tracer
from ..execute.type_hints import function_named
from ..protocol import PlannedTarget
from .witnesses import VersionPair


class Target:
    def __init__(self, planned: PlannedTarget, versions: list[Version]) -> None:
        self.planned = planned
        self.name: str = planned["name"]
        self.short = self.name.rpartition(".")[2]
        self.pair = VersionPair(*(Tracer(version, planned["watched"][version.name]) for version in versions))
        self.files = {version.name: version.folder + planned["paths"][version.name] for version in versions}
        self.changed = {
            (self.files[side], line) for side, lines in planned["lines"].items() for line in lines
        }
        self.nodes = {side: parse_pieces(text) for side, text in planned["source"].items()}

    def out_of_reach(self, old: Execution) -> bool:
        """Whether the old version's run already shows that the new one's will meet no changed line."""
        if self.planned["kind"] != "function" or not self.planned["spans"]["old"]:
            return False
        # Another changed function may call it in a new place, but that function has its own search.
        is_exact = self.planned["alone"] and not self.planned["inserts"]
        return not (self.reached(old, old) if is_exact else old.arcs)

    def paths_diverge(self, old: Execution, new: Execution) -> bool:
        """Whether the versions run the lines that they share a different number of times."""
        before, after = (
            sum(count for (file, _, line), count in result.arcs.items() if (file, line) not in self.changed)
            for result in (old, new)
        )
        return before != after

    def owner(self) -> type | None:
        """The old version's class, if the target is a method."""
        owner = self.scope(self.pair.old).get(self.name.partition(".")[0])
        return owner if isinstance(owner, type) else None

    def reached(self, old: Execution, new: Execution) -> bool:
        if self.planned["kind"] != "function":  # a class's own statements ran when it was imported
            return True
        return any((file, line) in self.changed for outcome in (old, new) for file, _, line in outcome.arcs)

    def entered(self, outcome: Execution) -> bool:
        spans = [(self.files[side], span) for side, spans in self.planned["spans"].items() for span in spans]
        return any(
            file == at and first <= line <= last
            for at, _, line in outcome.arcs
            for file, (first, last) in spans
        )

    def scope(self, tracer: Tracer) -> dict[str, Any]:
        tracer.version.activate()
        return getattr(sys.modules.get(self.planned["module"]), "__dict__", {})

    def is_cause(self, source: str, old: Execution, new: Execution) -> bool:
        """False if swapping the function's two bodies changes neither result: the cause is elsewhere."""
        if self.planned["alone"] or self.planned["values"] or self.short in WORD.findall(split(source)[1]):
            return True
        tracers = (self.pair.old, self.pair.new)
        one, other = (function_named(self.scope(tracer), self.name) for tracer in tracers)
        if not (one and other) or self.planned["header_changed"]:
            return True
        codes = one.__code__, other.__code__
        with contextlib.suppress(ValueError):  # they close over different variables
            try:
                one.__code__, other.__code__ = codes[::-1]
                steps = STEPS if old.limit or new.limit else LONG_STEPS
                swapped = [run(tracer, source, steps) for tracer in tracers]
            finally:
                one.__code__, other.__code__ = codes
            return not (same(swapped[0], old) and same(swapped[1], new))
        return True


def parse_pieces(pieces: list[tuple[int, str]]) -> list[ast.AST]:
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
