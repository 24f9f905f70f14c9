"""Looks for a program on which the two versions of one target disagree, guided by coverage.

The randomness is seeded and the work is counted, so the same change gets the same inputs in the same order.
"""

import collections
import contextlib
import itertools
import random
import re
from collections.abc import Iterator

from .. import STALL_SECONDS, Heartbeat
from ..execute.results import STEPS, Execution, compiles, disagreement, run
from ..execute.tracing import ENDLESS
from ..generate.arguments import Arguments
from ..generate.comparisons import ComparisonProbe
from ..generate.dictionary import direct_checks, fill_dictionary, focus_words
from ..generate.entry_points import EntryPoint, find_entry, write
from ..generate.mutator import Mutator
from ..generate.signatures import PublicApi
from ..protocol import MODULE, NEEDS_MODULE, NOT_COMPARED, SearchReply, Witness
from .corpus import PER_MISS, Corpus
from .edit_queue import EditQueue
from .randomness import SEEDS
from .realism import died_of_wrong_type
from .runaways import LARGE_NUMBER, Runaways, one_line
from .shrinker import shrink, trim
from .target import Target
from .witnesses import present

MAX_SOURCE = 8000
INPUT_COST = 1000  # in steps: what it takes to write, compile and compare one program
AFTER_WITNESS = (40, 100, 300, 5000, 500)  # more inputs, by its rank, in which to find a better one
MAX_WITNESSES = 3
MAX_REPEATS = 200  # in a row, which means that there is nothing else to try
ENOUGH_INPUTS = 800  # inputs that reach the changed lines, if they have stopped finding new paths
MAX_BLOCKED = 60  # inputs that stop for want of a module, if none has reached the changed lines
MAX_MISSES = 300  # in an application: inputs that are tried, if none has even called the target
MAX_TRIMS = 3
MAX_DEEP_LOOKS = 25
TRIM_FROM = 500  # characters
# The chance that the next input is written from nothing: at first, and once the changed lines are reached.
P_FRESH_EARLY, P_FRESH_LATER = 0.5, 0.12
P_GUESS = 0.5  # that it is a waiting guess
P_TEXT_EDIT = 0.35  # that it is the next of a text's planned edits
P_USE_RESULT = 0.6  # that it calls a corpus entry's result, where that is a function or an object
VAST_RANGE = re.compile(r"\b(range|bytes|bytearray)\([-\d, ]{0,40}(\d{5}|\*)")
SET_IN_TEXT = re.compile(r"\{('[^']*'|\"[^\"]*\"), ")
NEW_SIDE = 1_000_000  # added to an input's number while the new version runs it


class Search:
    def __init__(self, target: Target, api: PublicApi, beat: Heartbeat, skip: dict[int, str]) -> None:
        self.target, self.pair, self.api, self.beat, self.skip = target, target.pair, api, beat, skip
        self.rng = random.Random(target.name)
        self.values = Arguments(api, self.rng)
        self.entries: list[EntryPoint] = []
        owner = target.owner()
        for module, name in target.planned["entries"]:
            with contextlib.suppress(Exception):
                self.entries += filter(None, [find_entry(self.values, module, name, owner)])
        self.mutation = Mutator(self.values, self.entries, focus_words(target.planned), owner)
        self.probes = [
            ComparisonProbe(
                tracer, target.planned["paths"][tracer.version.name], target.nodes[tracer.version.name]
            )
            for tracer in (self.pair.old, self.pair.new)
        ]
        self.tried: set[str] = set()
        self.corpus = Corpus(target, owner)
        self.edit_queue = EditQueue(target, self.values, self._run_old)
        self.guesses: collections.deque[str] = collections.deque()
        self.found: list[tuple[int, int, int, str]] = []
        self.flaky: list[str] = []
        self.obstacles: collections.Counter[str] = collections.Counter()
        self.limits: collections.Counter[str] = collections.Counter()
        self.runaways = Runaways(target, api.names, beat)
        self.by_chance = False  # some results differed only in the random values drawn
        self.work = self.allowance = self.reached = self.probing = self.trimmed = self.deep_looks = 0
        self.generation = self.last_novelty = self.blocked = 0
        self.avoided = {VAST_RANGE}
        self.out_of_time = self.was_entered = False

    def run(self, seeds: list[str], work: int) -> SearchReply:
        fill_dictionary(self.values, self.target)
        enough, self.allowance = float("inf"), work
        repeats = 0
        for source, is_seed in self._programs(seeds, work * 2 // 5):
            self.work += INPUT_COST // 5
            if self.work + self.probing > work or len(self.tried) > enough or repeats > MAX_REPEATS:
                break
            if self.reached > ENOUGH_INPUTS and len(self.tried) > self.last_novelty + ENOUGH_INPUTS // 2:
                break
            if not self.reached and self._is_hopeless():
                break
            is_avoided = not is_seed and any(pattern.search(source) for pattern in self.avoided)
            repeats = repeats + 1 if source in self.tried or is_avoided else 0
            if repeats or len(source) > MAX_SOURCE or not compiles(source):
                continue
            self.tried.add(source)
            if reason := self.skip.get(len(self.tried)) or self.skip.get(NEW_SIDE + len(self.tried)):
                self._note_stall(source, reason)
                if "new" in self.runaways.found:
                    break
                continue
            if not self.beat(len(self.tried), STALL_SECONDS):
                self.out_of_time = True
                break
            best = min(self.found, default=(len(AFTER_WITNESS),))[0]
            self._try(source, STEPS * (5 if is_seed else 1))
            if self.found and min(self.found)[0] < best:
                enough = len(self.tried) + AFTER_WITNESS[min(self.found)[0]]
            if "new" in self.runaways.found:
                enough = min(enough, len(self.tried) + AFTER_WITNESS[0])
        return {
            "witnesses": list(self._witnesses(self.work + work // 2)),
            "disagreements": len(self.found) or len(self.flaky) or len(self.runaways.found),
            "inputs": self.reached,
            "obstacle": self._obstacle(),
            "lacking": next((why for why in self.obstacles if why.startswith(NEEDS_MODULE)), ""),
            "names": self.api.names.table,
        }

    def _is_hopeless(self) -> bool:
        """In an application, the way to a target mostly leads through objects that cannot be built here."""
        is_missed = not self.was_entered and len(self.tried) > MAX_MISSES
        return self.blocked > MAX_BLOCKED or (is_missed and self.pair.old.version.is_application)

    def _programs(self, seeds: list[str], work_on_seeds: int) -> Iterator[tuple[str, bool]]:
        corners: list[list[str]] = []
        seeds = [*direct_checks(self.values, self.target), *seeds]
        for seed in sorted(seeds, key=lambda seed: len(seed) // 1000):
            if self.work < work_on_seeds * (1 if self.reached else 2):
                before = self.reached
                yield seed, True
                with contextlib.suppress(Exception):
                    self.mutation.learn(seed)
                    if self.reached > before:
                        corners.append(list(self.mutation.corners(seed)))
        self.guesses += filter(None, itertools.chain(*itertools.zip_longest(*corners)))
        started = len(self.tried)
        if self.found:
            self.edit_queue.waiting.clear()
        else:
            self.edit_queue.start(self.corpus, self.reached)
        while self.entries or self.corpus.entries:
            roll, self.generation, parent = self.rng.random(), 0, None
            afresh = P_FRESH_LATER if self.reached and len(self.tried) > started + 40 else P_FRESH_EARLY
            try:
                if self.edit_queue.waiting and self.rng.random() < P_TEXT_EDIT:
                    source, self.generation = self.edit_queue.take(), 1
                elif self.guesses and roll > 1 - P_GUESS:
                    source = self.guesses.popleft()
                elif self.entries and (roll < afresh or not self.corpus.entries):
                    source = write(self.values, self.rng.choice(self.entries))
                else:
                    parent = self.corpus.choose(self.rng)
                    self.generation = parent.generation + 1
                    if parent.usable and self.rng.random() < P_USE_RESULT:
                        source = self.mutation.use_result(parent.source, parent.kind, self.target.short)
                    else:
                        source = self.mutation.mutate(parent.source)
            except Exception:  # looking at judged classes runs their code
                source = ""
            before = self.reached
            yield source, False
            if parent and parent.reached and self.reached == before:
                self.mutation.discourage()
            elif parent and not parent.reached and self.reached == before > 0:
                parent.weight *= PER_MISS
            self.mutation.last = [], []

    def _try(self, source: str, steps: int) -> None:
        for tracer in (self.pair.old, self.pair.new):
            self.api.names.bind(tracer.version)
        old = run(self.pair.old, source, steps)
        self.work += old.steps + INPUT_COST + len(source)
        self.was_entered |= self.target.entered(old)
        if not old.limit and self.target.out_of_reach(old):
            self._keep_if_new(source, old, old, False)
            return
        self.beat(NEW_SIDE + len(self.tried), STALL_SECONDS)
        new = run(self.pair.new, source, steps)
        self.work += new.steps
        reached = self.target.reached(old, new)
        self.was_entered |= self.target.entered(new)
        if old.limit or new.limit:
            self._note_limit(source, old, new, reached)
            return
        if reached and (old.meaningful or new.meaningful) and not (old.error and old.error.unfit):
            # Agreement on arguments of the wrong type alone says nothing.
            self.reached += bool(self.reached or self.pair.admissible(source, old, new))
        elif reached and old.error and not self.reached and self.pair.admissible(source, old, new):
            self.obstacles[f"every input that reached it fails, as with {old.error.text}"] += 0
        may_hide_a_difference = reached and old.has_tree and self.target.paths_diverge(old, new)
        if (
            may_hide_a_difference
            and self.deep_looks < MAX_DEEP_LOOKS
            and not (self.found or disagreement(old, new))
        ):
            self.deep_looks += 1
            self.work += 2 * (old.steps + new.steps)
            old, new = self.pair.differs_deep_inside(source) or (old, new)
        if reached and disagreement(old, new) and self._counts(source, old, new):
            if self.pair.repeats(source, old, new):
                self.found.append((self._rank(source, old, new), len(source) // 100, len(self.tried), source))
            else:
                self.flaky.append(source)
        self._keep_if_new(source, old, new, reached)

    def _counts(self, source: str, old: Execution, new: Execution) -> bool:
        self.work += old.steps + new.steps
        if not (self.pair.admissible(source, old, new) and self.target.is_cause(source, old, new)):
            return False
        if old.seeding or new.seeding:
            self.work += SEEDS * (old.steps + new.steps + INPUT_COST // 2)
        is_chance = self.pair.is_chance(source, old, new)
        self.by_chance |= is_chance
        return not is_chance

    def _rank(self, source: str, old: Execution, new: Execution) -> int:
        """Lower is better. The best witness is a call that used to work, and the worst has a caveat."""
        if self.pair.caveat(source, old, new):
            return 4
        if any(outcome.error and SET_IN_TEXT.search(outcome.error.text) for outcome in (old, new)):
            return 3  # its order will probably not repeat
        if new.error and died_of_wrong_type(new.error):
            return 2
        return 1 if old.error else 0

    def _note_stall(self, source: str, reason: str) -> None:
        """This input ended an earlier instance."""
        self.obstacles[reason] += 1
        if self._avoid(source):
            return
        if NEW_SIDE + len(self.tried) in self.skip:
            self.runaways.consider_stall(source, reason)
        self.runaways.reason = self.runaways.reason or f"{reason}, on {one_line(source)}"

    def _avoid(self, source: str) -> bool:
        """Gives up on vast arguments, if the program has any. Their cost in C cannot be counted."""
        vast = [pattern for pattern in (self.mutation.endless, LARGE_NUMBER) if pattern.search(source)][:1]
        self.avoided |= set(vast)
        self.values.literals.cautious = LARGE_NUMBER in self.avoided
        return bool(vast)

    def _note_limit(self, source: str, old: Execution, new: Execution, reached: bool) -> None:
        limit = new.limit or old.limit
        self.limits[limit] += 1
        self.blocked += limit.startswith("it needs")
        if reached or self.target.entered(old) or self.target.entered(new):
            self.obstacles[limit] += 1
        if costly := "memory" in limit or "large" in limit:
            self.work += STEPS * 5
        if costly or (limit == ENDLESS and self.limits[limit] > 2):
            self._avoid(source)
        if reached:
            unit = len(self.tried) + NEW_SIDE * bool(new.limit)
            self.work += self.runaways.consider(source, old, new, unit) // 4

    def _keep_if_new(self, source: str, old: Execution, new: Execution, reached: bool) -> None:
        if not (novelties := self.corpus.count_novelties(old, new, reached, len(self.tried))):
            return
        self.last_novelty = len(self.tried)
        if reached and len(source) > TRIM_FROM and self.trimmed < MAX_TRIMS:
            self.trimmed += 1
            source, old = self._trimmed(source, old)
        if self.corpus.add(source, old, new, reached, self.generation).went_further and reached:
            self.edit_queue.add(source)
        if (reached or self.target.entered(old)) and novelties > 1 and self.probing < self.allowance // 10:
            for probe in self.probes:
                guesses, runs = probe.guesses(source)
                self.guesses += guesses
                self.probing += runs * (old.steps + INPUT_COST // 2)

    def _run_old(self, source: str) -> Execution:
        self.beat(len(self.tried), STALL_SECONDS)
        result = run(self.pair.old, source, STEPS * 5)
        self.work += result.steps + INPUT_COST
        return result

    def _trimmed(self, source: str, outcome: Execution) -> tuple[str, Execution]:
        """Drops the statements that the target does not need, so it runs faster and edits matter more."""
        outcomes = {source: outcome}

        def holds(candidate: str) -> bool:
            trial = outcomes[candidate] = self._run_old(candidate)
            covers = self.target.entered(trial) and outcome.lines & self.target.changed <= trial.lines
            return covers and not trial.limit and trial.error == outcome.error

        smaller = trim(source, holds)
        return smaller, outcomes[smaller]

    def _witnesses(self, work: int) -> Iterator[Witness]:
        shown = set()
        yield from self.runaways.witnesses("new", may_shrink=0 not in self.skip)
        ranked = sorted(self.found)
        # The next best are kept far apart, in case the best rests on something that does not repeat.
        picks = [source for *_, source in ranked[:: max(1, len(ranked) // MAX_WITNESSES)]]
        for number, source in enumerate([*picks[:MAX_WITNESSES], *sorted(self.flaky, key=len)[:1]]):
            if number == 0 and self.found and 0 not in self.skip:
                source = self._shrunk(source, ranked[0][0], work)
            self.beat(0, STALL_SECONDS * 5)
            if (exposed := self.pair.expose(source)) and exposed not in shown:
                shown.add(exposed)
                results = self.pair.run(source)
                yield present(exposed, self.api.names, results, self.pair.caveat(source, *results))
        yield from self.runaways.witnesses("old", may_shrink=0 not in self.skip)

    def _shrunk(self, source: str, rank: int, work: int) -> str:
        own = [bool(outcome.error and not outcome.error.own) for outcome in self.pair.run(source)]

        def holds(candidate: str) -> bool:
            if self.work > work or not self.beat(0, STALL_SECONDS * 2):
                return False
            old, new = self.pair.run(candidate, STEPS * 5)
            self.work += old.steps + new.steps + INPUT_COST
            if not (disagreement(old, new) and self.target.reached(old, new)):
                return False
            # A smaller input must not bring in a new kind of failure.
            crashes = [bool(outcome.error and not outcome.error.own) for outcome in (old, new)]
            return (
                crashes <= own
                and self._counts(candidate, old, new)
                and self._rank(candidate, old, new) <= rank
            )

        return shrink(source, holds)

    def _obstacle(self) -> str:
        """Why the absence of a witness does not mean that the versions agree."""
        if self.found or self.flaky:
            return "its results differ, but not in a way that repeats"
        if self.runaways.reason:
            return self.runaways.reason
        if self.by_chance:
            return "its results differ only in the random values that it draws"
        if self.target.name == MODULE:
            return NOT_COMPARED
        if self.reached:
            return "the time ran out before the search ended" if self.out_of_time else ""
        if self.obstacles:
            return self.obstacles.most_common(1)[0][0]
        if not self.tried:
            return "no public function or class leads to it"
        if self.blocked > MAX_BLOCKED:  # on the way to it
            return self.limits.most_common(1)[0][0]
        return "the time ran out" if self.out_of_time else "no input reached the changed lines"
