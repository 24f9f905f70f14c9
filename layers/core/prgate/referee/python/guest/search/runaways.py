"""Keeps the inputs on which one version returns and the other loops, recurses, or exhausts a limit."""

import re
from collections.abc import Iterator

from .. import STALL_SECONDS, Heartbeat
from ..execute.programs import Names
from ..execute.results import LONG_STEPS, STEPS, Execution, run
from ..execute.tracing import ENDLESS
from ..execute.type_hints import well_typed
from ..protocol import RUNAWAYS, Witness
from .realism import OLD_NEVER_RETURNED
from .shrinker import shrink
from .target import Target
from .witnesses import present

LARGE_NUMBER = re.compile(r"(?<![.\d])\d{5}|\*\* ?\d|\de\+|'inf'")
MAX_TRIES = 6  # inputs that are run again to see whether they are only slow
MAX_SHRINKS = 30


class Runaways:
    """These are suspects. The engine runs each without a limit on steps before it reports one."""

    def __init__(self, target: Target, names: Names, beat: Heartbeat) -> None:
        self.target, self.pair, self.names, self.beat = target, target.pair, names, beat
        self.found: dict[str, tuple[str, Execution]] = {}  # by the side that does not return
        self.stalled = False  # the new version's input ends the instance, so it must not be run again
        self.reason = ""  # for `not-run`, in case no witness is confirmed
        self.tries = 0

    def consider(self, source: str, old: Execution, new: Execution, unit: int) -> int:
        """For an input that reached the changed lines and hit a limit. Returns the steps that it took."""
        tracer, ended = (self.pair.new, old) if new.limit else (self.pair.old, new)
        side = tracer.version.name
        if not self._is_ordinary(source, ended) or side in self.found or self.tries == MAX_TRIES:
            return 0
        if not well_typed(self.pair.old if new.limit else self.pair.new, source):
            return 0
        self.tries += 1
        self.beat(unit, STALL_SECONDS * 3)
        # The plain run leaves out a property that hangs only when the result is inspected.
        longer = run(tracer, source, LONG_STEPS // 5, plain=True)
        if limit := longer.limit or (new.limit or old.limit).replace(ENDLESS, ""):
            self.reason = self.reason or f"{limit} in the {side} version, on {one_line(source)}"
        if longer.limit in RUNAWAYS and self.target.is_cause(source, old, new):
            self.found[side] = source, ended
        return longer.steps

    def consider_stall(self, source: str, reason: str) -> None:
        """For an input on which the new version ended an earlier instance, as a loop inside C does."""
        self.names.bind(self.pair.old.version)
        old = run(self.pair.old, source)
        if self._is_ordinary(source, old) and well_typed(self.pair.old, source):
            self.reason = self.reason or f"{reason} in the new version, on {one_line(source)}"
            if reason in RUNAWAYS and "new" not in self.found:
                self.found["new"], self.stalled = (source, old), True

    def _is_ordinary(self, source: str, ended: Execution) -> bool:
        """A vast argument can make correct code slow."""
        is_vast = LARGE_NUMBER.search(source) or self.names.endless_iterators().search(source)
        return ended.meaningful and ended.steps < STEPS and not is_vast

    def witnesses(self, side: str, *, may_shrink: bool) -> Iterator[Witness]:
        if side not in self.found:
            return
        source, ended = self.found[side]
        smaller = self._shrunk(source, side, ended) if may_shrink and not self.stalled else source
        for program in dict.fromkeys([smaller, source]):
            caveat = OLD_NEVER_RETURNED if side == "old" else ""
            yield present(program, self.names, [ended], caveat) | {"runaway": True}

    def _shrunk(self, source: str, side: str, first: Execution) -> str:
        returning, endless = (self.pair.old, self.pair.new)[:: 1 if side == "new" else -1]
        tries = iter(range(MAX_SHRINKS))

        def holds(candidate: str) -> bool:
            if next(tries, None) is None or not self.beat(0, STALL_SECONDS * 2):
                return False
            ended = run(returning, candidate)
            if not self._is_ordinary(candidate, ended) or (ended.error and not first.error):
                return False
            return run(endless, candidate, plain=True).limit in RUNAWAYS and well_typed(returning, candidate)

        return shrink(source, holds)


def one_line(source: str) -> str:
    return source.replace("\n", "; ")
