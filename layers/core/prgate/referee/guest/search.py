"""Looks for a program on which the two versions of one target disagree.

The dice are seeded and the work is counted, so the same change meets the same inputs in the same order.
"""

import collections
import contextlib
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .api import Api
from .entries import Entry, find_entry, write
from .mutation import Mutation
from .probing import Probe
from .running import PATIENT_STEPS, STEPS, Outcome, compiles, disagreement, run
from .shrinking import shrink
from .target import Target, focus_words
from .values import Values
from .witnesses import present

STALL_SECONDS = 2
MAX_SOURCE = 8000
INPUT_COST = 250  # in steps: what it takes to write, compile and compare one program
AFTER_WITNESS = (40, 150, 300)  # more inputs, by its rank, in which a more telling one may turn up
MAX_WITNESSES = 3
MAX_PROBES = 25
LARGE_NUMBER = re.compile(r"\d{4}|\*\* ?\d|\de\+")

Beat = Callable[[int, int], bool]


@dataclass(slots=True)
class Parent:
    source: str
    weight: float
    returns_function: bool


class Search:
    def __init__(self, target: Target, api: Api, beat: Beat, skip: list[int]) -> None:
        self.target, self.pair, self.api, self.beat, self.skip = target, target.pair, api, beat, skip
        self.dice = random.Random(target.name)
        self.values = Values(api, self.dice)
        self.entries: list[Entry] = []
        for module, name in target.planned["entries"]:
            with contextlib.suppress(Exception):
                self.entries += filter(None, [find_entry(self.values, module, name)])
        self.mutation = Mutation(self.values, self.entries, focus_words(target.planned))
        self.probes = [
            Probe(tracer, target.planned["paths"][tracer.version.name], target.nodes[tracer.version.name])
            for tracer in (self.pair.old, self.pair.new)
        ]
        self.tried: set[str] = set()
        self.features: dict[object, Parent] = {}
        self.parents: list[Parent] = []
        self.guesses: collections.deque[str] = collections.deque()
        self.found: list[tuple[int, int, str]] = []
        self.unsteady: list[str] = []
        self.obstacles: collections.Counter[str] = collections.Counter()
        self.lopsided = ""  # an input that one version finishes and the other does not
        self.work = self.reached = self.probed = 0
        self.out_of_time = False

    def run(self, seeds: list[str], work: int) -> dict[str, Any]:
        self.target.teach(self.values)
        enough = float("inf")
        for source in self._programs(seeds):
            self.work += INPUT_COST // 5
            if self.work > work or len(self.tried) > enough:
                break
            if source in self.tried or len(source) > MAX_SOURCE or not compiles(source):
                continue
            self.tried.add(source)
            if len(self.tried) in self.skip:
                self.values.literals.cautious = True
                continue
            if not self.beat(len(self.tried), STALL_SECONDS):
                self.out_of_time = True
                break
            best = min(self.found, default=(len(AFTER_WITNESS),))[0]
            self._try(source, STEPS * (10 if len(self.tried) <= len(seeds) else 1))
            if self.found and min(self.found)[0] < best:
                enough = len(self.tried) + AFTER_WITNESS[min(self.found)[0]]
        return {
            "witnesses": list(self._witnesses()),
            "disagreements": len(self.found) or len(self.unsteady),
            "inputs": self.reached,
            "obstacle": self._obstacle(),
        }

    def _programs(self, seeds: list[str]) -> Iterator[str]:
        for seed in seeds:
            yield seed
            with contextlib.suppress(Exception):
                self.mutation.learn(seed)
        while self.entries or self.parents:
            roll = self.dice.random()
            afresh = 0.12 if self.reached and len(self.tried) > len(seeds) + 40 else 0.5
            try:
                if self.guesses and roll > 0.6:
                    source = self.guesses.popleft()
                elif self.entries and (roll < afresh or not self.parents):
                    source = write(self.values, self.dice.choice(self.entries))
                else:
                    [parent] = self.dice.choices(self.parents, [parent.weight for parent in self.parents])
                    again = parent.returns_function and roll > 0.4
                    source = (self.mutation.call_result if again else self.mutation.mutate)(parent.source)
            except Exception:  # looking at judged classes runs their code
                source = ""
            yield source

    def _try(self, source: str, steps: int) -> None:
        for tracer in (self.pair.old, self.pair.new):
            self.api.names.bind(tracer.version)
        old, new = self.pair.run(source, steps)
        self.work += old.steps + new.steps + INPUT_COST + len(source)
        reached = self.target.reached(source, old, new)
        if old.limit or new.limit:
            self._note_limit(source, old, new, reached)
            return
        if reached and (old.meaningful or new.meaningful) and not (old.error and old.error.unfit):
            self.reached += 1
        elif reached and old.error:
            self.obstacles[f"every input that reached it fails, as with {old.error.text[:120]}"] += 0
        if reached and disagreement(old, new) and self._counts(source, old, new):
            if self.pair.repeats(source, old, new):
                self.found.append((_rank(old), len(source), source))
            else:
                self.unsteady.append(source)
        self._keep_if_new(source, old, new, reached)

    def _counts(self, source: str, old: Outcome, new: Outcome) -> bool:
        self.work += old.steps + new.steps
        return self.pair.admissible(source, old, new) and self.target.to_blame(source, old, new)

    def _note_limit(self, source: str, old: Outcome, new: Outcome, reached: bool) -> None:
        limit = new.limit or old.limit
        self.obstacles[limit] += 1
        if large := LARGE_NUMBER.search(source):
            self.work += STEPS * 2 * ("memory" in limit or "large" in limit)
            self.values.literals.cautious |= self.obstacles.total() > 3 and "32-bit" not in limit
        if reached and not self.lopsided and not large and (old.meaningful or new.meaningful):
            tracer = self.pair.new if new.limit else self.pair.old
            patient = run(tracer, source, PATIENT_STEPS)
            self.work += patient.steps // 4
            if patient.limit and min(old.steps, new.steps) < STEPS // 10:
                call = source.replace("\n", "; ")[:200]
                self.lopsided = f"{patient.limit} in the {tracer.version.name} version, on {call}"

    def _keep_if_new(self, source: str, old: Outcome, new: Outcome, reached: bool) -> None:
        sound = not (old.error and new.error)
        features: list[object] = [
            (arc, min(count, 4), sound) for outcome in (old, new) for arc, count in outcome.arcs.items()
        ]
        if features or reached:
            features.append((reached, _shape(old), _shape(new)))
        else:  # an object of the right class may yet be put to use
            features.append((len(self.tried) % 8, sound))
        novel = [feature for feature in features if feature not in self.features]
        if not novel:
            return
        entered = reached or self.target.entered(old)
        weight = (8 if reached else 3 if entered else 0.5) * (1 if sound else 0.3)
        weight /= (1 + len(source) / 300) * (1 + old.steps / 3000)
        is_function = old.value == "<callable>" or (old.value or "")[:2] == ("object", "")
        parent = Parent(source, weight * (3 if is_function else 1), is_function)
        self.features |= dict.fromkeys(novel, parent)
        self.parents.append(parent)
        if entered and self.probed < MAX_PROBES and len(novel) > 1:
            self.probed += 1
            self.work += 8 * old.steps
            self.guesses += (guess for probe in self.probes for guess in probe.guesses(source))

    def _witnesses(self) -> Iterator[dict[str, Any]]:
        shown = set()
        ranked = sorted(self.found)
        # The next best are kept far apart, in case the best rests on something that does not repeat.
        picks = [source for _, _, source in ranked[:: max(1, len(ranked) // MAX_WITNESSES)]]
        for number, source in enumerate([*picks[:MAX_WITNESSES], *sorted(self.unsteady, key=len)[:1]]):
            if number == 0 and self.found and 0 not in self.skip:
                source = self._shrunk(source, ranked[0][0])
            self.beat(0, STALL_SECONDS * 5)
            if (exposed := self.pair.expose(source)) and exposed not in shown:
                shown.add(exposed)
                yield present(self.pair, exposed, self.api.names)

    def _shrunk(self, source: str, rank: int) -> str:
        own = [bool(outcome.error and not outcome.error.own) for outcome in self.pair.run(source)]

        def holds(candidate: str) -> bool:
            if not self.beat(0, STALL_SECONDS * 2):
                return False
            old, new = self.pair.run(candidate, STEPS * 10)
            if not (disagreement(old, new) and self.target.reached(candidate, old, new)):
                return False
            # Smaller must not mean sillier: no new kind of failure may come in.
            crashes = [bool(outcome.error and not outcome.error.own) for outcome in (old, new)]
            return _rank(old) <= rank and crashes <= own and self._counts(candidate, old, new)

        return shrink(source, holds)

    def _obstacle(self) -> str:
        """Why the absence of a witness does not mean that the versions agree."""
        if self.found or self.unsteady:
            return "its results differ, but not in a way that repeats"
        if self.lopsided or self.reached:
            return self.lopsided or ("the time ran out before the search ended" if self.out_of_time else "")
        if self.obstacles:
            return self.obstacles.most_common(1)[0][0]
        if not self.tried:
            return "no public function or class leads to it"
        return "the time ran out" if self.out_of_time else "no input reached the changed lines"


def _rank(old: Outcome) -> int:
    """What used to work is the most telling, then what was refused, then what crashed."""
    return 0 if not old.error else 1 if old.error.own else 2


def _shape(outcome: Outcome) -> object:
    """A result's rough kind, which tells apart some paths that lie within one line."""
    if outcome.error:
        return outcome.error.text.partition(":")[0]
    if isinstance(outcome.value, tuple):
        return outcome.value[0], min(len(outcome.value[1]), 3) if outcome.value[0] != "object" else 0
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", str(outcome.value)[:24])))[:5]
