"""Compares the assertions of each test that stays, and reports those that are lost or made weaker."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from operator import attrgetter
from typing import TypeVar

from prgate.domain.facts import Fact
from prgate.facts.testcases.assertion_kinds import LOOSER
from prgate.facts.testcases.assertion_strength import THE_ERROR, Assertion, assertions_in
from prgate.facts.testcases.outline import Declaration, TestOutline

_WORD = re.compile(r"\w+")
_VALUE = re.compile(r'"+|[0-9]+')
_PUNCTUATION = str.maketrans("", "", ";,")  # that a formatter may add
_CALL = re.compile(r"\b(\w++)\(")
_SYNTAX = re.compile(r"(?i:assert|expect|xctassert)\w*|to[A-Z]\w*|self|this|await|to|eq|is|not|in|t|[Tt]rue")
_T = TypeVar("_T")
_place = attrgetter("file", "line")
_NOT_NULL = re.compile(r"(?i:none|null|nil|defined)")
_CALL_WITH_VALUE = re.compile(r"\w\(['0-9]")
_IS_THERE = re.compile(r"expect\([\w.]++\)\.toBe(?:Defined|Truthy)\(\)|assert [\w.]++ is not None")
_GUARDS = ("truthy", "exists")
_ESCAPE = re.compile(r" ?(?:or|if|unless|rescue)\b")
_ERROR = re.compile(r"(?:str\()?(?:e|err|error|exc?)\b|\Z")
_CATCHES = re.compile(r"\b(?:catch|except|rescue)\b")
_GO_ERRORS = re.compile(r"\b(?:err|_) :?= ")
# How much of the edited tests is compared, both versions together. The more there was to read, the less.
_MIN_CHARACTERS, _MAX_CHARACTERS = 150_000, 500_000
_MAX_COMPARED = 200  # changed assertions of one test that are matched with each other


def find_weakened_assertions(
    old: Sequence[TestOutline], new: Sequence[TestOutline], pairs: Mapping[Declaration, Declaration]
) -> Iterator[Fact]:
    """`old` and `new` are the changed test files. `pairs` maps a new test to its old one."""
    # Most edits change only values or layout, and finding those is quicker than reading assertions.
    edited = [
        (before, after)
        for after, before in pairs.items()
        if after.code != before.code and _shape(after) != _shape(before)
    ]
    limit = max(_MAX_CHARACTERS - sum(len(test.code) for test in pairs) // 4, _MIN_CHARACTERS)
    compared = _within(limit, edited, lambda pair: len(pair[0].code) + len(pair[1].code))
    if left := edited[len(compared) :]:
        detail = f"{len(left):,} edited tests are past the limit of what is compared, and may be weaker"
        yield Fact(kind="assertion_weakened", path=left[0][1].file, line=left[0][1].line, detail=detail)
    read = cache(assertions_in)
    suspects = []
    for before, after in compared:
        was, now = Counter(read(before)), Counter(read(after))
        gone = [one for one in (was - now).elements() if one.kind != "vacuous"]
        come = list((now - was).elements())
        weaker = _weaker(_still_needed(gone, come, before, after), come, before, after)
        if found := [(one, why) for one, why in weaker if not _is_implied(one, read(after))]:
            suspects.append((before, after, found))
    if not suspects:
        return
    moves = _Moves(old, new, pairs, compared, read)
    for before, after, found in suspects:
        new_calls = Counter(_CALL.findall(after.code)) - Counter(_CALL.findall(before.code))
        delegates = any(map(moves.is_checking_helper, new_calls))
        reasons = [
            why
            for one, why in found
            if not (moves.has_moved(one, after) or (delegates and why.startswith("loses")))
        ]
        if reasons:
            more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
            detail = f"{after.name} {reasons[0]}{more}"
            yield Fact(kind="assertion_weakened", path=after.file, line=after.line, detail=detail)


class _Moves:
    """Where a test's assertion may have gone: to a helper, to the body of a table, or to another test."""

    def __init__(
        self,
        old: Sequence[TestOutline],
        new: Sequence[TestOutline],
        pairs: Mapping[Declaration, Declaration],
        compared: Sequence[tuple[Declaration, Declaration]],
        read: Callable[[Declaration], list[Assertion]],
    ) -> None:
        def gained(was: list[Declaration], now: list[Declaration]) -> Counter[Assertion]:
            """Negative for an assertion that there are now fewer of."""
            same, counts = {one.body for one in was} & {one.body for one in now}, Counter[Assertion]()
            for side, count in ((was, counts.subtract), (now, counts.update)):
                changed = [one for one in side if one.body not in same]
                for one in _within(_MIN_CHARACTERS, changed, lambda one: len(one.code)):
                    count(read(one))
            return counts

        paired = {*pairs, *pairs.values()}
        old_shared, shared = ([one for file in side for one in _shared_code(file)] for side in (old, new))
        unpaired = ([t for file in side for t in file.cases if t not in paired] for side in (old, new))
        in_new_tests = gained(*unpaired)
        self._read = read
        self._in_shared = gained(old_shared, shared)
        self._gained = self._in_shared.copy()
        self._gained.update(in_new_tests)
        for before, after in compared:
            self._gained.subtract(read(before))
            self._gained.update(read(after))
        # `fee(99)` is the same thing in any test, and `result` is not.
        self._split_off = {one.subject: one for one in +in_new_tests if _CALL_WITH_VALUE.search(one.subject)}
        self._helpers = {one.name: one for one in shared}
        self._shared = sorted(shared, key=_place)

    def is_checking_helper(self, name: str) -> bool:
        return name in self._helpers and any(one.kind != "vacuous" for one in self._read(self._helpers[name]))

    def has_moved(self, lost: Assertion, test: Declaration) -> bool:
        others = [self._split_off[lost.subject]] if lost.subject in self._split_off else []
        if not self._read(test):
            others += self._new_around(test)
        return self._gained[lost] >= 0 or any(
            _same_subject(lost, other) and other.kind != "vacuous" and not _is_looser(lost, other)
            for other in others
        )

    def _new_around(self, test: Declaration) -> list[Assertion]:
        """The new assertions of the block that `test` follows, as a row follows the body of its table."""
        block = self._shared[bisect_right(self._shared, _place(test), key=_place) - 1]
        return [one for one in self._read(block)[:_MAX_COMPARED] if self._in_shared[one] > 0]


def _shared_code(file: TestOutline) -> Iterator[Declaration]:
    """The helpers, and each block of tests as far as its first test."""
    starts = [case.line for case in file.cases]
    for scope in (*file.scopes, *file.helpers):
        first = bisect_right(starts, scope.line)
        if first == len(starts):
            yield scope
        else:
            end = len("\n".join(scope.code.split("\n", count := starts[first] - scope.line)[:count]))
            yield replace(scope, body=scope.body[:end], code=scope.code[:end])


def _is_implied(lost: Assertion, kept: list[Assertion]) -> bool:
    """`rows is not None` adds nothing to `rows[0] == 5`."""
    is_null_check = lost.kind == "exists" and _NOT_NULL.search(lost.text.replace(lost.subject, ""))
    return bool(is_null_check) and any(
        one.kind in ("exact", "length")
        and not one.conditional
        and lost.subject in one.subject
        and _same_subject(lost, one)
        for one in kept[:_MAX_COMPARED]
    )


def _still_needed(
    gone: list[Assertion], come: list[Assertion], before: Declaration, after: Declaration
) -> list[Assertion]:
    """Leaves out the checks of errors that the test no longer handles by hand, and of setup that is gone."""

    def fewer(pattern: re.Pattern[str]) -> int:
        return max(len(pattern.findall(before.code)) - len(pattern.findall(after.code)), 0)

    if any(one.kind in _GUARDS and one.subject.isidentifier() for one in gone):
        # A variable that was set, checked and then used is setup, and not what the test is about.
        uses, kept = Counter(_WORD.findall(before.code)), set(_WORD.findall(after.code))
        gone = [
            one for one in gone if one.kind not in _GUARDS or uses[one.subject] < 3 or one.subject in kept
        ]
    on_errors = [one for one in gone if _ERROR.match(one.subject)]
    if not on_errors:
        return gone
    if fewer(_CATCHES):  # a `try` is now an assertion that the call throws, or lets the error fail the test
        expects_error = any(one.subject == THE_ERROR for one in come)
        needless = [one for one in on_errors if expects_error or not one.subject]
    else:  # Go checks each call's error, so the check goes with the call
        checks = [one for one in on_errors if one.kind == "null" or "NoError" in one.text]
        needless = checks[: fewer(_GO_ERRORS)]
    return list((Counter(gone) - Counter(needless)).elements())


def _shape(test: Declaration) -> str:
    return _VALUE.sub("0", "".join(test.code.translate(_PUNCTUATION).split()))


def _within(limit: int, items: list[_T], size: Callable[[_T], int]) -> list[_T]:
    return items[: bisect_right(list(accumulate(map(size, items))), limit)]


def _weaker(
    gone: list[Assertion], come: list[Assertion], before: Declaration, after: Declaration
) -> Iterator[tuple[Assertion, str]]:
    """Each old assertion that no new one of the same strength replaces, and what became of it."""
    real = [one for one in come if one.kind != "vacuous"]
    about = [_about_the_same(one, real[:_MAX_COMPARED]) for one in gone[:_MAX_COMPARED]]
    used = {new for _, about_it in about for new in about_it}
    unused_exact = sum(one.kind == "exact" and one not in used for one in real)
    unmatched = gone[_MAX_COMPARED:]
    matched = 0
    in_all = set().union(*map(_words, real)) if len(real) > 1 else set()
    for one, (seen, about_it) in zip(gone, about, strict=False):
        is_looser = about_it and all(_is_looser(seen, new) for new in about_it)
        if is_looser and unused_exact and all(new.subject != seen.subject for new in about_it):
            unused_exact -= 1  # `row.a == 1` became `row.b == 1`, with a null check of `row` beside it
        elif is_looser:
            # What it no longer checks may now be checked piece by piece.
            in_these = set().union(*map(_words, about_it))
            if _is_covered(one, in_these) or not _is_covered(one, in_all):
                yield one, "has a looser assertion" + _about(seen)
        matched += bool(about_it)
        unmatched += [] if about_it else [one]
    # A new check that some other value is merely there does not stand in for a stricter one.
    stricter = all(one.kind in ("exact", "length", "other") for one in unmatched)
    spare = sum(one not in used and not (stricter and _IS_THERE.fullmatch(one.text)) for one in real)
    spare += max(sum(one in used for one in real) - matched, 0)
    if unused_exact:  # one equality can replace several partial checks of one value
        by_value = {one.subject if one.kind == "partial" else n: one for n, one in enumerate(unmatched)}
        unmatched = list(by_value.values())
    if real and len(unmatched) > spare:
        # Several assertions can be merged into one, or become the rows of a table.
        new_lines = set(after.body.split("\n")) - set(before.body.split("\n"))
        commented = set(_WORD.findall(" ".join(one.text for one in come if one.kind == "vacuous")))
        words = set(
            _WORD.findall(" ".join(line for line in new_lines if not line.lstrip().startswith(("#", "//"))))
        )
        unmatched = [one for one in unmatched if not _is_covered(one, words - commented)]
    for one in unmatched[spare:]:
        yield (
            one,
            ("has an assertion that cannot fail" if len(real) < len(come) else "loses an assertion")
            + _about(one),
        )


def _about_the_same(old: Assertion, come: list[Assertion]) -> tuple[Assertion, list[Assertion]]:
    """The old assertion, with whichever operand is the subject of new ones, and those new ones."""
    if found := [new for new in come if _same_subject(old, new)]:
        return old, found
    return old._replace(subject=old.other), [new for new in come if old.other == new.subject != ""]


def _is_looser(old: Assertion, new: Assertion) -> bool:
    if old.text == new.text:
        return new.conditional and not old.conditional
    if new.text.startswith(old.text) and _ESCAPE.match(new.text, len(old.text)):
        return True
    if new.subject == THE_ERROR and new.kind == "partial":  # another type is not looser, but no message is
        return old.kind == "exact" and _words(new) < _words(old)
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
