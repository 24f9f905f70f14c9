"""Two ways for the interpreter to tell a tracer what runs. `--native` on Python 3.11 needs the slower."""

import sys
from types import CodeType, FrameType
from typing import Any

from .tracing import FLAT, FOREIGN, IMPORT, LOOPING, WATCHED, Tracer, platform_limit
from .world import world

TOOL = 4
TURN = 3  # the steps that one turn of a loop counts for
# Our own code, and what it calls all the time.
UNCOUNTED = (__file__.rpartition("/")[0], "<frozen abc>", "<frozen importlib")
# Patterns are often compiled on first use, and a limit that struck then would leave a module half set up.
LIGHT = ("/random.py", "/ast.py", "/typing.py", "/enum.py", "/re/_parser.py", "/re/_compiler.py")


class Monitoring:
    """It stays on, since every switch makes the interpreter rewrite the code that it runs next."""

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
        if tracer.steps > tracer.most and not (world.limit and kind in (FOREIGN, IMPORT)):
            tracer.count(0)
        if kind in (IMPORT, WATCHED) or (tracer.on_enter and kind != FOREIGN):
            tracer.enter(sys._getframe(1), kind)
        return None

    def _leave(self, code: CodeType, offset: int, value: object) -> None:
        if (tracer := Tracer.active) and tracer.kinds.get(id(code)) == IMPORT:
            tracer.imported()

    def _raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        if (tracer := Tracer.active) and tracer.kinds.get(id(code)) in (LOOPING, WATCHED):
            world.limit = world.limit or platform_limit(error)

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
            world.limit = world.limit or platform_limit(arg[1].with_traceback(arg[2]))
        elif event == "line" and kind == WATCHED:
            tracer.line(frame, frame.f_code, frame.f_lineno)
        else:
            tracer.count(1)
        return self._step


def _is_uncounted(code: CodeType) -> bool:
    file = code.co_filename
    is_light = file.endswith(LIGHT) and "/job/" not in file
    return (is_light or file.startswith(UNCOUNTED)) and code.co_name != "_find_and_load"
