"""Compares the assertions of each test that stays, and reports those that are lost or made weaker."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import TypeVar

from prgate.domain.facts import Fact
from prgate.facts.testcases.assertion_strength import LOOSER, Assertion, assertions_in, has_assertion
from prgate.facts.testcases.outline import Declaration

_WORD = re.compile(r"\w+")
_VALUE = re.compile(r'"+|[0-9]+')
_PUNCTUATION = str.maketrans("", "", ";,")  # that a formatter may add
_CALL = re.compile(r"\b(\w++)\(")
_SYNTAX = re.compile(r"(?i:assert|expect|xctassert)\w*|to[A-Z]\w*|self|this|await|to|eq|is|not|in|t|[Tt]rue")
_T = TypeVar("_T")
_MAX_CHARACTERS = 150_000  # of edited tests, both versions together
_MAX_COMPARED = 200  # changed assertions of one test that are matched with each other


def find_weakened_assertions(
    old: Sequence[Declaration], new: Sequence[Declaration], pairs: Mapping[Declaration, Declaration]
) -> Iterator[Fact]:
    """`old` and `new` are the changed files' tests and helpers. `pairs` maps a new test to its old one."""
    # Most edits change only values or layout, and finding those is quicker than reading assertions.
    edited = [
        (before, after)
        for after, before in pairs.items()
        if after.code != before.code and _shape(after) != _shape(before)
    ]
    compared = _within_limit(edited, lambda pair: len(pair[0].code) + len(pair[1].code))
    if left := edited[len(compared) :]:
        detail = f"{len(left):,} edited tests are past the limit of what is compared, and may be weaker"
        yield Fact(kind="assertion_weakened", path=left[0][1].file, line=left[0][1].line, detail=detail)
    read = cache(assertions_in)
    suspects = []
    for before, after in compared:
        was, now = Counter(read(before)), Counter(read(after))
        gone = [one for one in (was - now).elements() if one.kind != "vacuous"]
        if weaker := list(_weaker(gone, list((now - was).elements()), before, after)):
            suspects.append((before, after, weaker))
    if not suspects:
        return
    # An assertion may have moved to a helper, to a test of its own, or to another one.
    unchanged = {one.body for one in old} & {one.body for one in new}
    paired = {*pairs, *pairs.values()}
    had, has = Counter[Assertion](), Counter[Assertion]()
    for counts, side, index in ((had, old, 0), (has, new, 1)):
        others = [one for one in side if one not in paired and one.body not in unchanged]
        for one in (*(pair[index] for pair in compared), *_within_limit(others, lambda one: len(one.code))):
            counts.update(read(one))
    helpers = {one.name for one in new if one not in paired and has_assertion(one)}
    for before, after, weaker in suspects:
        new_calls = Counter(_CALL.findall(after.code)) - Counter(_CALL.findall(before.code))
        delegates = not helpers.isdisjoint(new_calls)
        reasons = [
            why for one, why in weaker if has[one] < had[one] and not (delegates and why.startswith("loses"))
        ]
        if reasons:
            more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
            detail = f"{after.name} {reasons[0]}{more}"
            yield Fact(kind="assertion_weakened", path=after.file, line=after.line, detail=detail)


def _shape(test: Declaration) -> str:
    return _VALUE.sub("0", "".join(test.code.translate(_PUNCTUATION).split()))


def _within_limit(items: list[_T], size: Callable[[_T], int]) -> list[_T]:
    return items[: bisect_right(list(accumulate(map(size, items))), _MAX_CHARACTERS)]


def _weaker(
    gone: list[Assertion], come: list[Assertion], before: Declaration, after: Declaration
) -> Iterator[tuple[Assertion, str]]:
    """Each old assertion that no new one of the same strength replaces, and what became of it."""
    real = [one for one in come if one.kind != "vacuous"]
    unmatched = gone[_MAX_COMPARED:]
    spare = len(real)
    in_all = set().union(*map(_words, real)) if len(real) > 1 else set()
    for one in gone[:_MAX_COMPARED]:
        about_it = [other for other in real[:_MAX_COMPARED] if _same_subject(one, other)]
        if about_it and all(_is_looser(one, other) for other in about_it):
            # What it no longer checks may now be checked piece by piece.
            in_these = set().union(*map(_words, about_it))
            if _is_covered(one, in_these) or not _is_covered(one, in_all):
                yield one, "has a looser assertion" + _about(one)
        spare -= bool(about_it)
        unmatched += [] if about_it else [one]
    if real and len(unmatched) > max(spare, 0):
        # Several assertions can be merged into one, or become the rows of a table.
        new_lines = set(after.body.split("\n")) - set(before.body.split("\n"))
        commented = set(_WORD.findall(" ".join(one.text for one in come if one.kind == "vacuous")))
        words = set(
            _WORD.findall(" ".join(line for line in new_lines if not line.lstrip().startswith(("#", "//"))))
        )
        unmatched = [one for one in unmatched if not _is_covered(one, words - commented)]
    for one in unmatched[max(spare, 0) :]:
        yield (
            one,
            ("has an assertion that cannot fail" if len(real) < len(come) else "loses an assertion")
            + _about(one),
        )


def _is_looser(old: Assertion, new: Assertion) -> bool:
    if old.text == new.text:
        return new.conditional and not old.conditional
    if old.subject == new.subject and old.text.endswith(".toBe(true)"):
        return new.kind in ("truthy", "exists")
    # A partial match of a whole object may check as much as an exact match of one field, if it names a value.
    if new.kind in ("partial", "length") and old.subject not in new.subject and not _words(new) < _words(old):
        return False
    return new.kind in LOOSER.get(old.kind, ())


def _words(assertion: Assertion) -> set[str]:
    return {word for word in _WORD.findall(assertion.text) if not _SYNTAX.fullmatch(word)}


def _same_subject(old: Assertion, new: Assertion) -> bool:
    """`rows[0].name` and `len(rows)` are both about `rows`."""
    if not (old.subject and new.subject):
        return False
    shorter, longer = sorted((old.subject, new.subject), key=len)
    before, found, rest = longer.partition(shorter)
    return bool(found) and not _WORD.match(before[-1:]) and not _WORD.match(rest)


def _is_covered(assertion: Assertion, words: set[str]) -> bool:
    own = _words(assertion)
    return len(own & words) >= 0.7 * len(own)


def _about(assertion: Assertion) -> str:
    return f" on {assertion.subject}" if 0 < len(assertion.subject) <= 60 else ""
