"""Watches a function's comparisons as it runs, and solves for inputs that would flip them."""

import ast
import contextlib
import math
from collections.abc import Iterator
from decimal import Decimal
from types import CodeType, FrameType
from typing import Any

from ..execute.programs import parse, splice
from ..execute.results import run
from ..execute.tracing import PROGRAM, Tracer
from .literals import number_source

PURE_CALLS = {
    "len",
    "abs",
    "int",
    "float",
    "round",
    "str",
    "sum",
    "min",
    "max",
    "lower",
    "upper",
    "strip",
    "get",
}
MAX_CONSTANTS = 6
MAX_GUESSES = 40


class ComparisonProbe:
    def __init__(self, tracer: Tracer, path: str, nodes: list[ast.AST]) -> None:
        self.tracer, self.file = tracer, tracer.version.folder + path
        self.comparisons: dict[int, list[CodeType]] = {}
        self.runs = 0
        for node in (node for top in nodes for node in ast.walk(top) if isinstance(node, ast.Compare)):
            if isinstance(node.ops[0], ast.Is | ast.IsNot):
                continue
            operands = [node.left, *node.comparators]
            calls = [call.func for call in ast.walk(node) if isinstance(call, ast.Call)]
            if all(getattr(call, "id", getattr(call, "attr", "")) in PURE_CALLS for call in calls):
                for pair in zip(operands, operands[1:], strict=False):  # noqa: RUF007
                    with contextlib.suppress(SyntaxError):
                        code = compile(ast.unparse(ast.Tuple(list(pair))), PROGRAM, "eval")
                        self.comparisons.setdefault(node.lineno, []).append(code)

    def _operands(self, source: str) -> dict[int, tuple[Any, Any]]:
        seen: dict[int, tuple[Any, Any]] = {}

        def look(frame: FrameType) -> None:
            for code in (
                self.comparisons.get(frame.f_lineno, ()) if frame.f_code.co_filename == self.file else ()
            ):
                if id(code) not in seen:
                    with contextlib.suppress(Exception):
                        seen[id(code)] = eval(code, frame.f_globals, dict(frame.f_locals))

        self.runs += 1
        self.tracer.on_line = look
        try:
            run(self.tracer, source)
        finally:
            self.tracer.on_line = None
        return seen

    def guesses(self, source: str) -> tuple[list[str], int]:
        """The programs to try, and how many runs it took to find them."""
        self.runs = 0
        guesses = list(dict.fromkeys(self._guesses(source))) if self.comparisons else []
        return guesses[:MAX_GUESSES], self.runs

    def _guesses(self, source: str) -> Iterator[str]:
        program, seen = parse(source), self._operands(source)
        constants = [(program.span(node), value) for node, value in program.constants()] if seen else []
        for span, value in sorted(constants, key=lambda constant: constant[0])[-MAX_CONSTANTS:]:
            if type(value) is str:
                yield from (splice(source, [(*span, repr(text))]) for text in _strings(value, seen))
            quoted = type(value) is str and value.isascii() and value.isdigit() and len(value) < 200
            value, form = (int(value), "'{}'") if quoted else (value, "{}")
            if _is_number(value) and any(all(map(_is_number, pair)) for pair in seen.values()):
                # Two points give the slope, and the slope gives the value at which the sides meet.
                moved = self._operands(splice(source, [(*span, form.format(value + 1))]))
                for site, pair in seen.items():
                    for number in _meeting_points(value, pair, moved.get(site, pair)):
                        yield splice(
                            source, [(*span, form.format(number) if quoted else number_source(number))]
                        )


def _is_number(value: object) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300  # type: ignore[arg-type]


def _meeting_points(value: Any, pair: tuple[Any, Any], moved: tuple[Any, Any]) -> list[float]:
    if not all(map(_is_number, (*pair, *moved))):
        return []
    gap = pair[0] - pair[1]
    slope = moved[0] - moved[1] - gap
    # Where rounding hides the slope, the left side is taken to grow in proportion.
    meeting = value - gap / slope if slope else value * pair[1] / pair[0] if pair[0] else None
    if meeting is None or not _is_number(meeting):
        return []
    whole = math.floor(meeting)
    if abs(meeting) > 1e15:  # a float has no units at this size
        return [int(Decimal(f"{meeting:.12g}"))]
    return [whole, whole + 1, whole - 1] if abs(meeting - whole) < 1e-9 else [meeting, whole, whole + 1]


def _strings(value: str, seen: dict[int, tuple[Any, Any]]) -> Iterator[str]:
    for pair in seen.values():
        for mine, wanted in (pair, pair[::-1]):
            if type(mine) is int and type(wanted) is int and mine == len(value) and 0 <= wanted < 300:
                yield from (
                    ((value or "a") * 301)[:size] for size in (wanted, wanted + 1, wanted - 1) if size >= 0
                )
            elif type(mine) is str and (mine.lower() in value.lower() if mine else not value):
                options = wanted if type(wanted) in (list, tuple, set, frozenset, dict) else [wanted]
                for option in sorted(option for option in options if type(option) is str)[:8]:
                    yield value.replace(mine, option, 1) if mine in value else option
                    yield value + option
