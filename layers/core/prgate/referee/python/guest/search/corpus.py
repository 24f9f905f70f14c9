"""The programs that did something new, each with a weight that decides how often it is mutated."""

import random
import re
from dataclasses import dataclass

from ..execute.results import Execution
from ..execute.snapshots import bare
from .target import Target

# An entry's weight is multiplied by these.
REACHED, ENTERED, MISSED = 12, 2, 0.3  # the changed lines, the function alone, or neither
RETURNED, REJECTED, CRASHED = 1, 0.3, 0.05
NEW_LINE, NEW_CHANGED_LINE, DIVERGED, USABLE_RESULT = 4, 3, 2, 3
PER_GENERATION, LEAST_BY_GENERATION = 0.7, 0.2
PER_USE, PER_MISS = 0.97, 0.8
HALF_AT_LENGTH, HALF_AT_STEPS = 300, 3000


@dataclass(slots=True)
class CorpusEntry:
    source: str
    weight: float
    usable: bool  # its result is a function, or an object of class `kind`
    kind: type | None
    generation: int  # how many edits it is from a seed or a fresh call
    reached: bool
    lines: int  # of the target and its callers that it runs
    went_further: bool  # it returned, after running a line that no other program had


class Corpus:
    def __init__(self, target: Target, owner: type | None) -> None:
        self.target, self.owner = target, owner
        self.entries: list[CorpusEntry] = []
        self.features: set[object] = set()
        self.lines: set[tuple[str, int]] = set()

    def choose(self, rng: random.Random) -> CorpusEntry:
        [entry] = rng.choices(self.entries, [entry.weight for entry in self.entries])
        entry.weight *= PER_USE
        return entry

    def count_novelties(self, old: Execution, new: Execution, reached: bool, number: int) -> int:
        """How many paths and kinds of result the run shows for the first time. They now count as seen."""
        sound = not (old.error and new.error)
        features: list[object] = [
            (arc, count if count < 16 else count.bit_length() + 16, sound)
            for outcome in (old, new)
            for arc, count in outcome.arcs.items()
        ]
        if features or reached:
            features.append((reached, _shape(old), _shape(new)))
            # If one version does much more work, their paths differ, even if their results do not yet.
            features.append(((new.steps - old.steps) // 8).bit_length())
        else:  # an object of the right class may yet be put to use
            features.append((number % 8, sound))
        features.append(old.kind is self.owner)
        novel = [feature for feature in features if feature not in self.features]
        self.features.update(novel)
        return len(novel)

    def add(self, source: str, old: Execution, new: Execution, reached: bool, generation: int) -> CorpusEntry:
        sound, lines = not (old.error and new.error), old.lines | new.lines
        has_new_line = not lines <= self.lines
        weight: float = REACHED if reached else ENTERED if self.target.entered(old) else MISSED
        weight *= RETURNED if sound else REJECTED if old.meaningful else CRASHED
        weight /= (1 + (len(source) / HALF_AT_LENGTH) ** 2) * (1 + old.steps / HALF_AT_STEPS)
        if generation and has_new_line:
            weight *= NEW_LINE  # it passed a new condition, and may be close to passing the next
        else:  # each edit is a step away from what a caller would write
            weight *= max(PER_GENERATION**generation, LEAST_BY_GENERATION)
        if reached and not (lines & self.target.changed) <= self.lines:
            weight *= NEW_CHANGED_LINE
        if reached and sound and self.target.paths_diverge(old, new):
            weight *= DIVERGED
        self.lines |= lines
        is_function = old.value == "<callable>" or (bare(old.value) or "")[:2] == ("object", "")
        kind = old.kind if self.owner in old.kind.__mro__ else None
        usable = is_function or bool(kind)
        weight *= USABLE_RESULT if usable else 1
        went_further = sound and has_new_line
        self.entries.append(
            CorpusEntry(source, weight, usable, kind, generation, reached, len(lines), went_further)
        )
        return self.entries[-1]


def _shape(outcome: Execution) -> object:
    """A result's rough kind, which tells apart some paths that lie within one line."""
    if outcome.error:
        return outcome.error.text.partition(":")[0]
    if isinstance(value := bare(outcome.value), tuple):
        return value[0], min(len(value[1]), 3) if value[0] != "object" else 0
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", str(value)[:24])))[:5]
