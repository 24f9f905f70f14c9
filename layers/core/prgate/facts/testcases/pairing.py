"""Matches each old test with its new version, even if it was moved, renamed or edited."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

from prgate.facts.testcases.outline import Declaration

_TOKEN = re.compile(r"\w+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
# Words that every test has, and so say nothing about which one it is.
_BOILERPLATE = re.compile(
    r"\b(?:assert\w*+|Assert|expect|to|toBe|toEqual|eq|Equal|self|this|t|testing|T|const|let|var|val|async"
    r"|await|function|do|end|void|throws|Exception|None|if|err|nil|Fatalf?|Errorf?)\b"
)
# These keep the search linear: how many clues are looked up for a test, and how many tests may share a clue.
_CANDIDATES, _COMMON = 8, 64


def _words(name: str) -> list[str]:
    return [word for word in " ".join(_NAME_WORD.findall(name)).lower().split() if word != "test"]


@lru_cache(maxsize=1)  # declarations come file by file
def _stem(path: str) -> str:
    return " ".join(_words(path.rpartition("/")[2].partition(".")[0]))


def _distinctive_name(one: Declaration) -> Hashable:
    """Many files have a test called `works`, so a short name is qualified with the file's name."""
    words = _words(one.name) or [one.name]
    return " ".join(words) if len(words) >= 3 else f"{' '.join(words)}/{_stem(one.file)}"


_KEYS: tuple[Callable[[Declaration], Hashable], ...] = (
    lambda one: (one.file, one.name, one.body),
    lambda one: (one.name, "".join(one.body.split())),
    lambda one: (one.file, one.name),
    lambda one: (one.file, "".join(one.body.split())),
    lambda one: " ".join(_TOKEN.findall(one.body)),
    _distinctive_name,
)


def pair(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    """Maps each new declaration to its old version, if it has one. Exact matches are made first."""
    pairs: dict[Declaration, Declaration] = {}
    for key in _KEYS:
        if not (old and new):
            break
        keys, old_keys = list(map(key, new)), list(map(key, old))
        if not (wanted := set(keys).intersection(old_keys)):
            continue
        waiting: dict[Hashable, list[Declaration]] = defaultdict(list)
        for one, found in zip(reversed(old), reversed(old_keys), strict=True):
            if found in wanted:
                waiting[found].append(one)
        pairs |= {
            one: same.pop() for one, found in zip(new, keys, strict=True) if (same := waiting.get(found))
        }
        taken = set(pairs.values())
        old = [one for one in old if one not in taken]
        new = [one for one in new if one not in pairs]
    return pairs | (_pair_similar(old, new) if old and new else {})


def _pair_similar(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    traits = {one: _Traits.of(one) for one in (*old, *new)}
    counts = Counter(chain.from_iterable(traits[one].clues for one in new))
    distinctive = {clue for one in old for clue in traits[one].clues if 0 < counts.get(clue, 0) <= _COMMON}
    holders: dict[str, list[Declaration]] = defaultdict(list)
    for one in new:
        for clue in distinctive.intersection(traits[one].clues):
            holders[clue].append(one)
    scored = []
    for before in old:
        if rarest := sorted((holders[clue] for clue in traits[before].clues if clue in distinctive), key=len):
            votes = Counter(one for holder in rarest[:_CANDIDATES] for one in islice(holder, _CANDIDATES))
            for after, _ in votes.most_common(_CANDIDATES // 2):
                if likeness := traits[before].likeness(traits[after]):
                    scored.append((likeness, before, after))
    pairs: dict[Declaration, Declaration] = {}
    taken = set()
    for _, before, after in sorted(scored, key=lambda entry: -entry[0]):
        if before not in taken and after not in pairs:
            taken.add(before)
            pairs[after] = before
    return pairs


class _Traits(NamedTuple):
    """What two tests are compared by. Tuples, not sets, so that no result depends on the hash seed."""

    clues: tuple[str, ...]  # the body's pairs of neighbouring words, and then the name's words
    phrases: int  # how many of the clues are the body's

    @classmethod
    def of(cls, declaration: Declaration) -> "_Traits":
        body = _TOKEN.findall(_BOILERPLATE.sub("", declaration.body))
        phrases = dict.fromkeys(map(" ".join, pairwise(["", *body])))
        return cls((*phrases, *dict.fromkeys(_words(declaration.name))), len(phrases))

    def likeness(self, new: "_Traits") -> float:
        """0 unless `new` is this test renamed. The more of its name is kept, the less of its body need be."""
        words, new_words = self.clues[self.phrases :], new.clues[new.phrases :]
        shared = len(set(words).intersection(new_words))
        name = 2 * shared / (len(words) + len(new_words) or 1)
        body = len(set(self.clues[: self.phrases]).intersection(new.clues)) / (self.phrases or 1)
        renamed = body >= 0.6 or (name >= 0.6 and body >= 0.25) or (name >= 0.75 and shared >= 5)
        return name + body if renamed else 0
