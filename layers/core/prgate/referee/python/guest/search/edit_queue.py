"""Chooses the programs whose texts get planned edits, and lets them take turns."""

import collections
import contextlib
from collections.abc import Callable, Iterator

from ..execute.results import Execution
from ..generate.arguments import Arguments
from ..generate.dictionary import topics, words_for
from ..generate.entry_points import text_readers
from ..generate.text_edits import TextEdits
from ..generate.text_samples import read_samples
from .corpus import Corpus
from .shrinker import LONG_TEXT, trim_text
from .target import Target

TEXT_SEEDS = 2  # of each kind
FEW_SEEDS = 3  # that reach the changed lines


class EditQueue:
    """`run_old` runs a program on the old version, and counts the work."""

    def __init__(self, target: Target, values: Arguments, run_old: Callable[[str], Execution]) -> None:
        self.target, self.values, self.run_old = target, values, run_old
        self.edits = TextEdits(values.literals.strings, self._read_samples)
        self.waiting: collections.deque[Iterator[str]] = collections.deque()

    def start(self, corpus: Corpus, reached: int) -> None:
        """With the heaviest seeds, and those that run most of the target. With few, the package's API too."""
        texts = [entry for entry in corpus.entries if "'" in entry.source or '"' in entry.source]
        best = sorted(texts, key=lambda entry: -entry.weight)[:TEXT_SEEDS]
        best += sorted(texts, key=lambda entry: (-entry.reached, -entry.lines, -entry.weight))[:TEXT_SEEDS]
        self.waiting = collections.deque(map(self._edits_of, dict.fromkeys(entry.source for entry in best)))
        if reached < FEW_SEEDS and self.target.planned["kind"] == "function":
            with contextlib.suppress(Exception):  # looking at judged objects runs their code
                readers = text_readers(self.values, self.target.planned["module"])
                self.waiting += map(self.edits.calls_of, readers)

    def add(self, source: str) -> None:
        self.waiting.appendleft(self._edits_of(source))

    def take(self) -> str:
        """The next program, or "" if the one whose turn it was has no edit left."""
        edits = self.waiting.popleft()
        if source := next(edits, ""):
            self.waiting.append(edits)
        return source

    def _edits_of(self, source: str) -> Iterator[str]:
        """A long text is trimmed first, so that its edits run faster and more of them matter."""
        if len(source) > LONG_TEXT and (first := self.run_old(source)).arcs:

            def holds(candidate: str) -> bool:
                trial = self.run_old(candidate)
                return not trial.limit and trial.error == first.error and first.lines <= trial.lines

            source = trim_text(source, holds)
        yield from self.edits.of(source)

    def _read_samples(self) -> list[str]:
        planned = self.target.planned
        return read_samples(self.values.api.tests, [*words_for(planned), *topics(planned)])
