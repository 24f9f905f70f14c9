"""Counts the work that judged code does, and follows its path through the functions of interest."""

import dis
import re
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from .versions import Version
from .world import world

PROGRAM = "<input>"
ENDLESS = "it does not finish"
IMPORT_STEPS = 5_000_000
# Errors that a 64-bit interpreter with more memory might not raise.
PLATFORM = re.compile(
    r"\bC (unsigned )?(int|long|s?size_t)|index-sized|maxsize|too (long|large|many digits)$"
)
BACKWARD = {code for name, code in dis.opmap.items() if "BACKWARD" in name}

FOREIGN, IMPORT, FLAT, LOOPING, WATCHED = range(5)
Trace = Callable[[FrameType, str, Any], Any]


def platform_limit(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "it runs out of memory"
    if isinstance(error, RecursionError):
        return "it recurses too deeply"
    said = (
        error.args[0] if isinstance(error, OverflowError | ValueError | IndexError) and error.args else None
    )
    return "it overflows a 32-bit platform" if isinstance(said, str) and PLATFORM.search(said) else ""


class Tracer:
    """`watched` gives spans of lines by path. In them, each step from line to line is recorded."""

    def __init__(self, version: Version, watched: dict[str, list[tuple[int, int]]]) -> None:
        self.version = version
        self.watched = {version.folder + path: spans for path, spans in watched.items()}
        self.steps = 0
        self.most = 0
        self.arcs: dict[tuple[str, int, int], int] = {}
        self.on_enter: Callable[[FrameType, bool], None] | None = None
        self.on_line: Callable[[FrameType], None] | None = None
        self._kinds: dict[int, int] = {}
        self._alive: list[CodeType] = []  # so that no id above is used again

    def start(self, most: int) -> None:
        self.steps, self.most, self.arcs = 0, most, {}
        sys.settrace(self._call)

    def stop(self) -> None:
        sys.settrace(None)

    def _classify(self, code: CodeType) -> int:
        if code.co_filename == PROGRAM:
            return LOOPING
        if code.co_name == "_find_and_load":
            kind = IMPORT
        elif any(
            first <= code.co_firstlineno <= last for first, last in self.watched.get(code.co_filename, ())
        ):
            kind = WATCHED if code.co_flags & 1 else FLAT  # a function, not a module or a class body
        elif not self.version.owns(code.co_filename):
            kind = FLAT if code.co_filename == "<string>" else FOREIGN
        else:
            kind = LOOPING if code.co_exceptiontable or BACKWARD & set(code.co_code[::2]) else FLAT
        self._kinds[id(code)] = kind
        self._alive.append(code)
        return kind

    def _call(self, frame: FrameType, event: str, arg: Any) -> Trace | None:
        self.steps += 1
        if self.steps > self.most:
            world.stop(ENDLESS)
        kind = self._kinds.get(id(frame.f_code))
        if kind == FOREIGN:
            return None
        if kind is None:
            kind = self._classify(frame.f_code)
        if self.on_enter and kind >= FLAT:
            self.on_enter(frame, kind == WATCHED)
        if kind == LOOPING:
            return self._count
        if kind == WATCHED:
            return self._follow(frame)
        return self._excuse() if kind == IMPORT else None

    def _count(self, frame: FrameType, event: str, arg: Any) -> Trace:
        self.steps += 1
        if self.steps > self.most:
            world.stop(ENDLESS)
        if event == "exception":
            world.limit = world.limit or platform_limit(arg[1])
        return self._count

    def _follow(self, entered: FrameType) -> Trace:
        file, last, arcs = entered.f_code.co_filename, entered.f_code.co_firstlineno, self.arcs
        arcs[file, 0, last] = 1

        def follow(frame: FrameType, event: str, arg: Any) -> Trace:
            nonlocal last
            self._count(frame, event, arg)
            if event == "line":
                arc = (file, last, frame.f_lineno)
                arcs[arc] = arcs.get(arc, 0) + 1
                last = arc[2]
                if self.on_line:
                    self.on_line(frame)
            return follow

        return follow

    def _excuse(self) -> Trace:
        """A first import is charged to nobody, or the first input would seem to loop."""
        before, self.steps = self.steps, min(self.steps, -IMPORT_STEPS)

        def restore(frame: FrameType, event: str, arg: Any) -> Trace:
            if event == "return":
                self.steps = before
            return restore

        return restore
