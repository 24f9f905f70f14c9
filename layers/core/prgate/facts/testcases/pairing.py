"""Finds each old test among the new ones, though it was moved, renamed or edited."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from prgate.facts.testcases.outline import Declaration

_TOKEN = re.compile(r"\w+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
# Words that every test has, and so say nothing about which one it is.
_BOILERPLATE = re.compile(
    r"\b(?:assert\w*+|Assert|expect|to|toBe|toEqual|eq|Equal|self|this|t|testing|T|const|let|var|val|async"
    r"|await|function|do|end|void|throws|Exception|None|if|err|nil|Fatalf?|Errorf?)\b"
)
_CANDIDATES = 8  # for each test, which keeps the search linear


def _words(name: str) -> tuple[str, ...]:
    return tuple(word for word in map(str.lower, _NAME_WORD.findall(name)) if word != "test")


def _telling_name(one: Declaration) -> Hashable:
    """Many files have a test called `works`, so a short name tells only together with its file's."""
    words = _words(one.name) or (one.name,)
    return words if len(words) >= 3 else (words, _words(one.file.rpartition("/")[2].partition(".")[0]))


_KEYS: tuple[Callable[[Declaration], Hashable], ...] = (
    lambda one: (one.file, one.name, one.body),
    lambda one: (one.name, "".join(one.body.split())),
    lambda one: (one.file, one.name),
    lambda one: (one.file, "".join(one.body.split())),
    lambda one: " ".join(_TOKEN.findall(one.body)),
    _telling_name,
)


def pair(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    """The old declaration of each new one that had one. The surest likeness goes first."""
    pairs: dict[Declaration, Declaration] = {}
    for key in _KEYS:
        if not (old and new):
            break
        keys = {one: key(one) for one in new}
        wanted = set(keys.values())
        waiting: dict[Hashable, list[Declaration]] = defaultdict(list)
        for one in reversed(old):
            if (found := key(one)) in wanted:
                waiting[found].append(one)
        pairs |= {one: same.pop() for one in new if (same := waiting.get(keys[one]))}
        taken = set(pairs.values())
        old = [one for one in old if one not in taken]
        new = [one for one in new if one not in pairs]
    return pairs | (_pair_similar(old, new) if old and new else {})


def _pair_similar(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    traits = {one: _Traits.of(one) for one in (*old, *new)}
    holders: dict[Hashable, list[Declaration]] = defaultdict(list)
    wanted = {clue for one in old for clue in traits[one].clues()}
    for one in new:
        for clue in wanted.intersection(traits[one].clues()):
            holders[clue].append(one)
    scored = []
    for before in old:
        rarest = sorted((holders[clue] for clue in traits[before].clues() if clue in holders), key=len)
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
    """Ordered sets, so that no result depends on the hash seed."""

    name: dict[str, None]  # its words
    phrases: dict[tuple[str, str], None]  # the body's pairs of neighbouring words

    @classmethod
    def of(cls, declaration: Declaration) -> "_Traits":
        body = _TOKEN.findall(_BOILERPLATE.sub("", declaration.body))
        return cls(dict.fromkeys(_words(declaration.name)), dict.fromkeys(pairwise(["", *body])))

    def clues(self) -> Iterable[Hashable]:
        return (*self.phrases, *self.name)

    def likeness(self, new: "_Traits") -> float:
        """0 unless `new` is this test renamed. The more of its name is kept, the less of its body need be."""
        shared = len(self.name.keys() & new.name.keys())
        name = 2 * shared / (len(self.name) + len(new.name) or 1)
        body = len(self.phrases.keys() & new.phrases.keys()) / (len(self.phrases) or 1)
        renamed = body >= 0.6 or (name >= 0.6 and body >= 0.25) or (name >= 0.75 and shared >= 5)
        return name + body if renamed else 0
