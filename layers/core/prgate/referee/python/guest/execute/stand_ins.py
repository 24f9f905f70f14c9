"""Stand-ins for what a module cannot import or set up here, such as pydantic or Django's models.

A stand-in's name is kept out of its module's globals, so that reading the name is noticed. That ends a run,
which then counts for nothing, and fails a top-level statement, whose own names become stand-ins in turn.
Only a type hint ever gets a `StandIn` object.
"""

import operator
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .environment import environment

# These look at a class's hints without computing anything from them.
_INSPECTORS = ("abc", "annotationlib", "dataclasses", "enum", "functools", "inspect", "typing")
_HINT_READERS = ("hints_of", "alternatives", "_honours_hints", "missing_dependency")
_CONVERSIONS = "bytes contains float format ge gt index instancecheck int iter le len lt str subclasscheck"


class ValueUnknown(BaseException):
    """A loading module used a stand-in. No `except Exception` may make up a value for it."""


def note_use(reason: str, frame: FrameType) -> None:
    """Called when `frame` uses a stand-in. Returns only if no result of judged code can depend on it."""
    is_hint = frame.f_code.co_name == "__annotate__" or frame.f_globals.get("__name__") in _INSPECTORS
    if (is_hint and not environment.running) or is_reading_hints():
        return
    if environment.importing:
        environment.stand_in_used = reason  # in case a bare `except` swallows the error
        raise ValueUnknown(reason)
    if environment.running or frame.f_code.co_filename.startswith(environment.job):
        environment.stop(reason)


def is_reading_hints() -> bool:
    """Whether the referee is the caller, and not a module that it has made load."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "exec_module":
        if frame.f_code.co_name in _HINT_READERS and frame.f_globals.get("__package__") == __package__:
            return True
        frame = frame.f_back
    return False


class StandIn:
    """Takes part in a hint, as in `list[Model] | None`. Judged code that finds it there cannot use it."""

    __slots__ = ("_StandIn__reason",)

    def __init__(self, reason: str) -> None:
        object.__setattr__(self, "_StandIn__reason", reason)

    def __getattr__(self, name: str) -> Any:
        note_use(self.__reason, sys._getframe(1))
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # which `isinstance` asks for
        note_use(self.__reason, sys._getframe(1))
        return StandIn


def reason_of(value: object) -> str:
    """Why the value is a stand-in, or "" if it is real."""
    return object.__getattribute__(value, "_StandIn__reason") if type(value) is StandIn else ""


def _method(answer: Callable[..., Any] | None) -> Callable[..., Any]:
    def method(self: StandIn, *arguments: object, **_: object) -> Any:
        note_use(reason_of(self), sys._getframe(1))
        if answer is None:
            raise TypeError(reason_of(self))
        return answer(self, *arguments)

    return method


_ANSWERS: dict[str, Any] = {
    **dict.fromkeys(_CONVERSIONS.split()),
    **dict.fromkeys(("call", "getitem", "or", "ror"), lambda self, *_: self),
    "bool": callable,
    "eq": operator.is_,
    "hash": id,
    "repr": reason_of,
}
for _name, _answer in _ANSWERS.items():
    setattr(StandIn, f"__{_name}__", _method(_answer))


class MissingMethod:
    """Takes the place of a method whose decorator or default is a stand-in, so that its class still loads."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __get__(self, instance: object, owner: type | None = None) -> StandIn:
        note_use(self.reason, sys._getframe(1))
        return StandIn(self.reason)
