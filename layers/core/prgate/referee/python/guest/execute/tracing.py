"""Counts the work that judged code does, and follows its path through the functions of interest."""

import dis
import functools
import re
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from .environment import environment
from .loader import Version

PROGRAM = "<input>"
ENDLESS = "it does not finish"
IMPORT_STEPS = 5_000_000
# Errors that a 64-bit interpreter with more memory might not raise.
PLATFORM = re.compile(
    r"\bC (unsigned )?(int|long|s?size_t)|index-sized|maxsize|too (long|large|many digits)$"
)
RAISE = dis.opmap["RAISE_VARARGS"]
BACKWARD = {code for name, code in dis.opmap.items() if "BACKWARD" in name}
TOOL = 4
TURN = 3  # the steps that one turn of a loop counts for
# Our own code, and what it calls all the time.
UNCOUNTED = (__file__.rsplit("/", 2)[0], "<frozen abc>", "<frozen importlib")
# Patterns are often compiled on first use, and a limit that struck then would leave a module half set up.
LIGHT = ("/random.py", "/ast.py", "/typing.py", "/enum.py", "/re/_parser.py", "/re/_compiler.py")

# Kinds of code: not the repository's, the import machinery, without a loop, with one, and traced by line.
FOREIGN, IMPORT, FLAT, LOOPING, WATCHED = range(5)


def origin_of(error: BaseException) -> tuple[CodeType | None, bool]:
    """The code in which it arose, and whether by a `raise` there."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if not trace:
        return None, False
    return trace.tb_frame.f_code, trace.tb_frame.f_code.co_code[trace.tb_lasti] == RAISE


def platform_limit(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "it runs out of memory"
    if isinstance(error, RecursionError):
        return "it recurses too deeply"
    said = (
        error.args[0] if isinstance(error, OverflowError | ValueError | IndexError) and error.args else None
    )
    # A program's own "name is too long" is behaviour.
    overflows = isinstance(said, str) and PLATFORM.search(said) and not origin_of(error)[1]
    return "it overflows a 32-bit platform" if overflows else ""


class Tracer:
    """`watched` gives spans of lines by path. In them, each step from line to line is recorded."""

    active: "Tracer | None" = None

    def __init__(self, version: Version, watched: dict[str, list[tuple[int, int]]]) -> None:
        self.version = version
        self.watched = {version.folder + path: spans for path, spans in watched.items()}
        self.steps = 0
        self.most = 0
        self.deep = False  # whether its runs take deep snapshots
        self.arcs: dict[tuple[str, int, int], int] = {}
        self.on_enter: Callable[[FrameType, bool], None] | None = None
        self.on_line: Callable[[FrameType], None] | None = None
        self.kinds: dict[int, int] = {}
        self._alive: list[CodeType] = []  # so that no id above is used again
        self._last_lines: dict[int, int] = {}
        self._before_imports: list[int] = []

    def start(self, most: int) -> None:
        self.steps, self.most, self.arcs, self._before_imports = 0, most, {}, []
        Tracer.active = self
        _hooks().start(self)

    def stop(self) -> None:
        Tracer.active = None
        _hooks().stop()

    def classify(self, code: CodeType) -> int:
        file = code.co_filename
        if code.co_name == "_find_and_load":
            kind = IMPORT
        elif any(first <= code.co_firstlineno <= last for first, last in self.watched.get(file, ())):
            kind = WATCHED if code.co_flags & 1 else FLAT  # a function, not a module or a class body
        elif file != PROGRAM and not self.version.owns(file):
            kind = FLAT if file == "<string>" else FOREIGN
        else:
            kind = LOOPING if code.co_exceptiontable or BACKWARD & set(code.co_code[::2]) else FLAT
        if file != PROGRAM:  # which is run once
            self.kinds[id(code)] = kind
            self._alive.append(code)
        return kind

    def count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.most:
            environment.stop(ENDLESS)

    def enter(self, frame: FrameType, kind: int) -> None:
        code = frame.f_code
        if kind == IMPORT:  # a first import is not counted, or the first input would seem to loop
            self._before_imports.append(self.steps)
            self.steps = min(self.steps, -IMPORT_STEPS)
        elif self.on_enter:
            self.on_enter(frame, kind == WATCHED)
        if kind == WATCHED:
            self._last_lines[id(code)] = code.co_firstlineno
            self.arcs[code.co_filename, 0, code.co_firstlineno] = 1

    def imported(self) -> None:
        if self._before_imports:
            self.steps = self._before_imports.pop()

    def line(self, frame: FrameType, code: CodeType, number: int) -> None:
        self.steps += 1
        if self.steps > self.most:
            environment.stop(ENDLESS)
        arc = (code.co_filename, self._last_lines.get(id(code), 0), number)
        self.arcs[arc] = self.arcs.get(arc, 0) + 1
        self._last_lines[id(code)] = number
        if self.on_line:
            self.on_line(frame)


class Monitoring:
    """Reports to the active tracer through `sys.monitoring`. It stays on, since switching it is slow."""

    def __init__(self) -> None:
        self.api = api = vars(sys)["monitoring"]
        events = api.events
        self.wanted = {IMPORT: events.PY_RETURN, LOOPING: events.JUMP, WATCHED: events.LINE}
        callbacks = {
            events.PY_START: self._call,
            events.PY_RESUME: self._call,
            events.PY_RETURN: self._leave,
            events.PY_UNWIND: self._leave,
            events.RAISE: self._raise,
            events.JUMP: self._jump,
            events.LINE: self._line,
        }
        api.use_tool_id(TOOL, "prgate")
        for event, callback in callbacks.items():
            api.register_callback(TOOL, event, callback)
        api.set_events(TOOL, events.PY_START | events.PY_RESUME | events.PY_UNWIND | events.RAISE)

    def start(self, tracer: Tracer) -> None: ...

    def stop(self) -> None: ...

    def _call(self, code: CodeType, offset: int) -> Any:
        tracer = Tracer.active
        if tracer is None or (kind := tracer.kinds.get(id(code))) is None:
            if _is_uncounted(code):
                return self.api.DISABLE
            if tracer is None:
                return None
            if event := self.wanted.get(kind := tracer.classify(code)):
                self.api.set_local_events(TOOL, code, self.api.get_local_events(TOOL, code) | event)
        tracer.steps += 1
        # Once the run is over, only judged code is stopped again: ours needs the library to tidy up.
        if tracer.steps > tracer.most and not (environment.limit and kind in (FOREIGN, IMPORT)):
            tracer.count(0)
        if kind in (IMPORT, WATCHED) or (tracer.on_enter and kind != FOREIGN):
            tracer.enter(sys._getframe(1), kind)
        return None

    def _leave(self, code: CodeType, offset: int, value: object) -> None:
        if (tracer := Tracer.active) and tracer.kinds.get(id(code)) == IMPORT:
            tracer.imported()

    def _raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        if (tracer := Tracer.active) and tracer.kinds.get(id(code)) in (LOOPING, WATCHED):
            environment.limit = environment.limit or platform_limit(error)

    def _jump(self, code: CodeType, start: int, end: int) -> Any:
        if end > start:
            return self.api.DISABLE
        if (tracer := Tracer.active) and tracer.kinds.get(id(code)) != FOREIGN:
            tracer.count(TURN)
        return None

    def _line(self, code: CodeType, number: int) -> None:
        if (tracer := Tracer.active) and tracer.kinds.get(id(code)) == WATCHED:
            tracer.line(sys._getframe(1), code, number)


class Settrace:
    """The slower way, which `--native` needs on Python 3.11."""

    def start(self, tracer: Tracer) -> None:
        self.tracer = tracer
        sys.settrace(self._call)

    def stop(self) -> None:
        sys.settrace(None)

    def _call(self, frame: FrameType, event: str, arg: Any) -> Any:
        tracer, code = self.tracer, frame.f_code
        if (kind := tracer.kinds.get(id(code))) is None:
            if _is_uncounted(code):
                return None
            kind = tracer.classify(code)
        tracer.count(1)
        if kind != FOREIGN:
            tracer.enter(frame, kind)
        return None if kind in (FOREIGN, FLAT) else self._step

    def _step(self, frame: FrameType, event: str, arg: Any) -> Any:
        tracer = self.tracer
        kind = tracer.kinds.get(id(frame.f_code))
        if kind == IMPORT:
            if event == "return":
                tracer.imported()
        elif event == "exception":
            environment.limit = environment.limit or platform_limit(arg[1].with_traceback(arg[2]))
        elif event == "line" and kind == WATCHED:
            tracer.line(frame, frame.f_code, frame.f_lineno)
        else:
            tracer.count(1)
        return self._step


def _is_uncounted(code: CodeType) -> bool:
    file = code.co_filename
    is_light = file.endswith(LIGHT) and "/job/" not in file
    return (is_light or file.startswith(UNCOUNTED)) and code.co_name != "_find_and_load"


@functools.cache
def _hooks() -> Monitoring | Settrace:
    return Monitoring() if hasattr(sys, "monitoring") else Settrace()
