"""Goes through the likeliest single edits of a program's text argument, each once.

A parser rejects most random edits. These keep the text close to its grammar: they put the change's own
words between tokens, bend one token at a time, and swap in similar texts from the tests.
"""

import contextlib
import difflib
import functools
import heapq
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator

from ..execute.programs import parse, splice
from .strings import MAX_LENGTH, TOKEN, UNITS, Strings

MAX_WORDS = 8
MAX_PLACES = 12
MAX_SAMPLES = 60
MAX_PATTERNS = 4
PATTERN_TRIES = 250
PATTERN_REACH = 80  # characters of a sample, since a pattern may take very long on a long text
ODD_WORDS = ("", "é", "0", "%20", "a b", "_", "-1", "\\", "A.b", "1.5", '"', "\n")
ODD_ENDS = ("\n", " ", "\r\n", "\ufeff", "\t", ".", "/", "\\")


class TextEdits:
    def __init__(self, strings: Strings, read_samples: Callable[[], list[str]]) -> None:
        self.strings, self.rng, self._read_samples = strings, strings.rng, read_samples
        self.offered: set[str] = set()

    def of(self, source: str) -> Iterator[str]:
        """Programs, with the longest text in `source` edited."""
        program = parse(source)
        texts = [(node, value) for node, value in program.constants() if type(value) in (str, bytes)]
        if not texts:
            return
        node, value = max(texts, key=lambda pair: (len(pair[1]), program.span(pair[0])))
        text = value if type(value) is str else value.decode("latin-1")
        if TOKEN.search(text):
            return
        units = UNITS.findall(text)
        ways = (self._with_words(units), self._similar(text), self._bent(units), self._as_a_whole(text))
        for edited in _in_turn(ways):
            literal = edited if type(value) is str else edited.encode("latin-1", "replace")
            yield splice(source, [(*program.span(node), repr(literal[:MAX_LENGTH]))])

    @functools.cached_property
    def words(self) -> list[str]:
        """What only one version's source holds comes first, and then the rest of the changed lines'."""
        old, new = (self.strings.by_side[side] for side in ("old", "new"))
        own = [word for word in (*new, *old) if (word in old) != (word in new)]
        words = dict.fromkeys([*self._telling_patterns_apart(), *own, *self.strings.changed])
        return [word for word in words if 0 < len(word) <= 40 and not TOKEN.search(word)][:MAX_WORDS]

    @functools.cached_property
    def samples(self) -> list[tuple[str, set[str]]]:
        samples = self._read_samples()
        self.strings.samples = samples
        return [(sample, _traits(sample)) for sample in samples]

    @functools.cached_property
    def relevance(self) -> dict[str, float]:
        """For each sample, how many of the target's words it holds. Changed and rare ones count more."""
        weights = {word.lower(): 1 for word in self.strings.known[:40] if word.strip()}
        weights |= {word.lower(): 3 for word in self.words}
        lowered = [(sample, sample.lower()) for sample, _ in self.samples]
        holders = [([sample for sample, text in lowered if word in text], weights[word]) for word in weights]
        for pattern, flags in list(self.strings.patterns_by_side["new"].items())[:MAX_PATTERNS]:
            with contextlib.suppress(re.error):
                search = re.compile(pattern, flags).search
                holders.append(([sample for sample, _ in lowered if search(sample[:PATTERN_REACH])], 2))
        scores = {sample: 1.0 for sample, _ in lowered}
        for samples, weight in holders:
            for sample in samples:
                scores[sample] += weight * math.log(len(lowered) / len(samples))
        return scores

    def calls_of(self, function: str) -> Iterator[str]:
        """Programs that pass it the most relevant samples."""
        best = heapq.nlargest(MAX_SAMPLES // 2, self.relevance, key=self.relevance.__getitem__)
        yield from (f"{function}({sample!r})" for sample in (*best, *self.words))

    def _telling_patterns_apart(self) -> list[str]:
        """Texts that a changed regular expression treats differently. Matching costs far less than a run."""
        old, new = (self.strings.patterns_by_side[side] for side in ("old", "new"))
        found = []
        for pattern in [one for one in new if one not in old][:3]:
            for earlier in difflib.get_close_matches(pattern, [one for one in old if one not in new], 1, 0.4):
                with contextlib.suppress(Exception):
                    pair = re.compile(pattern, new[pattern]), re.compile(earlier, old[earlier])
                    tried = self.strings.around_patterns(pair, PATTERN_TRIES)
                    differing = [text for text in tried if _match(pair[0], text) != _match(pair[1], text)]
                    differing.sort(key=len)
                    found += differing[:: len(differing) // 4 + 1]
        return found[:5]

    def _places(self, units: list[str]) -> list[int]:
        """Tokens to edit. The target's own words come first, since it makes its decisions at them."""
        known = {word.lower() for word in self.strings.known}
        places = [place for place, unit in enumerate(units) if unit != " "]
        self.rng.shuffle(places)
        return sorted(places, key=lambda place: units[place].lower() not in known)[:MAX_PLACES]

    def _with_words(self, units: list[str]) -> Iterator[str]:
        def placed(word: str) -> Iterator[str]:
            gap = " " * (word[0].isalpha() and " " in units)
            yield from (word, "".join([*units, gap, word]), "".join([word, gap, *units]))
            for place in self._places(units):
                yield "".join([*units[: place + 1], gap, word, *units[place + 1 :]])
                yield "".join([*units[:place], word, *units[place + 1 :]])

        return _in_turn([placed(word) for word in self.words])

    def _bent(self, units: list[str]) -> Iterator[str]:
        def bent(place: int) -> Iterator[str]:
            unit, before, after = units[place], "".join(units[:place]), "".join(units[place + 1 :])
            forms = list(ODD_WORDS) if unit[0].isalnum() else ["", unit * 2, f" {unit} "]
            edits = [before + form + after for form in forms] + [before + unit]
            if not unit[0].isalnum():  # one more item, as in `a.b` to `a.b.b`
                edits.append("".join([before, unit, *units[place + 1 : place + 2], unit, after]))
            self.rng.shuffle(edits)
            yield from (before + unit.swapcase() + after, *edits)

        return _in_turn([bent(place) for place in self._places(units)])

    def _as_a_whole(self, text: str) -> Iterator[str]:
        yield from (text.lower(), text.upper(), text.strip(), text.replace("\n", "\r\n"), text * 2)
        for end in ODD_ENDS:
            yield from (text + end, end + text)

    def _similar(self, text: str) -> Iterator[str]:
        """The tests' texts that look like this one. Those that hold the change's words come first."""
        traits = _traits(text)

        def worth(sample: tuple[str, set[str]]) -> float:
            likeness = len(traits & sample[1]) / (len(traits | sample[1]) or 1)
            return (likeness + 0.05) * self.relevance[sample[0]]

        for sample, _ in heapq.nlargest(MAX_SAMPLES, self.samples, key=worth):
            if sample not in self.offered:
                self.offered.add(sample)
                yield sample


def _traits(text: str) -> set[str]:
    return set(UNITS.findall(re.sub(r"\d+", "0", text.lower())))


def _match(pattern: re.Pattern[str], text: str) -> object:
    found = pattern.search(text)
    return found and (found.span(), bool(pattern.fullmatch(text)))


def _in_turn(ways: Iterable[Iterator[str]]) -> Iterator[str]:
    return (text for turn in itertools.zip_longest(*ways) for text in turn if text is not None)
