"""Finds each old test among the new ones, though it was moved, renamed or edited."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from itertools import islice, pairwise

from prgate.facts.testcases.outline import Declaration

_TOKEN = re.compile(r"\w+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
# Words that every test has, and so say nothing about which one it is.
_BOILERPLATE = re.compile(
    r"\b(?:assert\w*+|Assert|expect|to|toBe|toEqual|eq|Equal|self|this|t|testing|T|const|let|var|val|async"
    r"|await|function|do|end|void|throws|Exception|None|if|err|nil|Fatalf?|Errorf?)\b"
)
_SURVIVES = 0.6  # the share of a body that a renamed test keeps
_SURVIVES_UNDER_A_LIKE_NAME = 0.25
_LIKE_NAME = 0.6
_CANDIDATES = 8  # for each test, which keeps the search linear

_KEYS: tuple[Callable[[Declaration], Hashable], ...] = (
    lambda one: (one.file, one.name, one.body),
    lambda one: (one.name, "".join(one.body.split())),
    lambda one: (one.file, one.name),
    lambda one: (one.file, "".join(one.body.split())),
    lambda one: "".join(one.body.split()),
    lambda one: "".join(_NAME_WORD.findall(one.name)).lower().removeprefix("test") or one.name,
)


def pair(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    """The old declaration of each new one that had one. The surest likeness goes first."""
    pairs: dict[Declaration, Declaration] = {}
    for key in _KEYS:
        waiting: dict[Hashable, deque[Declaration]] = defaultdict(deque)
        for one in old:
            waiting[key(one)].append(one)
        for one in new if old else ():
            if same := waiting.get(key(one)):
                pairs[one] = same.popleft()
        old = [one for same in waiting.values() for one in same]
        new = [one for one in new if one not in pairs]
    return pairs | (_pair_similar(old, new) if old and new else {})


def _pair_similar(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    phrases = {one: _phrases(one) for one in (*old, *new)}
    names = {one: {word.lower() for word in _NAME_WORD.findall(one.name)} - {"test"} for one in phrases}
    holders: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
    for one in new:
        for phrase in phrases[one]:
            holders[phrase].append(one)
    scored = []
    for before in old:
        rarest = sorted((holders[phrase] for phrase in phrases[before] if phrase in holders), key=len)
        votes = Counter(one for holder in rarest[:_CANDIDATES] for one in islice(holder, _CANDIDATES))
        for after, _ in votes.most_common(_CANDIDATES):
            survives = len(phrases[before].keys() & phrases[after].keys()) / len(phrases[before])
            alike = 2 * len(names[before] & names[after]) / (len(names[before]) + len(names[after]) or 1)
            if survives >= (_SURVIVES_UNDER_A_LIKE_NAME if alike >= _LIKE_NAME else _SURVIVES):
                scored.append((survives + alike, before, after))
    pairs: dict[Declaration, Declaration] = {}
    taken = set()
    for _, before, after in sorted(scored, key=lambda entry: -entry[0]):
        if before not in taken and after not in pairs:
            taken.add(before)
            pairs[after] = before
    return pairs


def _phrases(declaration: Declaration) -> dict[tuple[str, str], None]:
    """Its pairs of neighbouring words. In order, so that the result does not depend on the hash seed."""
    return dict.fromkeys(pairwise(["", *_TOKEN.findall(_BOILERPLATE.sub("", declaration.body))]))
