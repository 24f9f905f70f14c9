"""Sends steps to the guest: shares out the time, loads modules, and starts fresh instances when needed."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from prgate.referee.python.guest.protocol import RUNAWAYS, LoadRequest, Place
from prgate.referee.runtimes.child import StoppedError
from prgate.referee.runtimes.workspace import Workspace

RETRIES = 2
OUT_OF_TIME = "the time budget ran out before its turn"
SIDES = ("old", "new")

T = TypeVar("T")


def field(reply: object, name: str, kind: type[T]) -> T:
    """One field of a reply that judged code may have written."""
    value: Any = reply.get(name) if isinstance(reply, dict) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < 10**9):
        raise StoppedError("its reply could not be read")
    return cast("T", value[:20_000] if isinstance(value, str) else value)


class GuestSession:
    def __init__(self, workspace: Workspace, seconds: float, *, is_application: bool = False) -> None:
        self.workspace, self.is_application = workspace, is_application
        self.deadline = time.monotonic() + seconds
        self.loaded: list[str] | None = None  # the roots that the present instance imports from
        self.failures: dict[tuple[str, ...], str] = {}  # why a module does not load
        self.broken: set[tuple[str, ...]] = set()  # the failures that are the code's own fault
        self.imported: set[tuple[str, ...]] = set()  # in any instance so far
        self.printed: dict[tuple[str, ...], str] = {}  # by a module as it was imported

    def ask(self, step: str, waiting: int, request: Mapping[str, object]) -> dict[str, Any]:
        """`waiting` is how many have yet to run. One may take more than its share of time, but never all."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise StoppedError(OUT_OF_TIME)
        try:
            return self.workspace.ask(
                step, left / min(waiting, 3), **{**request, "application": self.is_application}
            )
        except StoppedError:
            self.loaded = None
            raise

    def ask_with_retries(
        self, step: str, waiting: int, places: Sequence[Place], sides: Sequence[str], request: Any
    ) -> dict[str, Any]:
        """When one input or test ends the instance, the step is taken again without it."""
        skip: dict[int, str] = {}
        while True:
            for place in places:
                self.load(place, sides)
            try:
                return self.ask(step, waiting, request | {"skip": list(skip.items())})
            except StoppedError as stopped:
                if len(skip) == RETRIES or stopped.unit is None or stopped.unit in skip:
                    raise
                skip[stopped.unit] = str(stopped)

    def restart(self) -> None:
        self.workspace.restart()
        self.loaded = None

    def load(self, place: Place, sides: Sequence[str] = SIDES) -> None:
        """Raises `StoppedError` if a side cannot import the module. A failed import is not tried again."""
        if self.loaded not in (None, place["roots"]):
            self.restart()
        for side in sides:
            key = _key(place, side)
            if key not in self.failures:
                try:
                    request = LoadRequest(side=side, module=place["module"], roots=place["roots"])
                    reply = self.ask("load", 3, request)
                    self.loaded = place["roots"]
                    failure = field(reply, "failure", str)
                    if "printed" in reply:
                        self.printed[key] = field(reply, "printed", str)
                    if not failure:
                        self.imported.add(key)
                        continue
                    self.broken |= {key} if field(reply, "broken", bool) else set()
                except StoppedError as stopped:
                    failure = str(stopped) if str(stopped) == OUT_OF_TIME else f"{stopped} as it is imported"
                self.failures[key] = failure
            raise StoppedError(self.failures[key])

    def loads(self, place: Place, side: str) -> bool:
        """Whether the module can be imported. It need not be loaded in the present instance afterwards."""
        if _key(place, side) in self.imported and _key(place, side) not in self.failures:
            return True
        try:
            self.load(place, [side])
        except StoppedError:
            return False
        return True

    def is_broken(self, place: Place, side: str) -> bool:
        """Whether importing the module would fail on any machine."""
        return not self.loads(place, side) and _key(place, side) in self.broken

    def has_broken_imports(self, place: Place, names: list[str]) -> bool:
        """Whether one of these deferred imports of the new version would fail on any machine."""
        self.load(place, ["new"])
        request = LoadRequest(side="new", module=place["module"], roots=place["roots"], names=names)
        return field(self.ask("load", 3, request), "broken", bool)

    def runs_away(self, place: Place, side: str) -> bool:
        """Whether importing the module did not return."""
        failure = "" if self.loads(place, side) else self.failures.get(_key(place, side), "")
        return failure.removesuffix(" as it is imported") in RUNAWAYS or "with RecursionError" in failure

    def prints_differently(self, place: Place) -> bool:
        if not (self.loads(place, "new") and self.loads(place, "old")):
            return False
        old, new = (self.printed.get(_key(place, side)) for side in SIDES)
        return old != new


def _key(place: Place, side: str) -> tuple[str, ...]:
    return side, place["module"], *place["roots"]
