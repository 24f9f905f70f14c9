"""Strings worth trying, and edits to them by character, word and line."""

import contextlib
import random
import re
import string
from collections.abc import Callable, Sequence
from re import _parser  # type: ignore[attr-defined]
from typing import Any

MAX_LENGTH = 1200
STRINGS = (
    *(
        "",
        "a",
        "b",
        "ab",
        "abc",
        "A",
        "Hello World",
        "aa",
        " ",
        " a ",
        "a b",
        "a  b",
        "a,b",
        "a.b",
        "a-b",
    ),
    *("a_b", "a/b", "a=b", "a:b", "a\nb", "a\n", "\na", "a\r\nb", "\t", "0", "1", "-1", "1.5", "007", "1e3"),
    *("é", "ß", "İ", "日本語", "٣", "²", "camelCase", "a@example.com", "http://example.com/a?b=c#d"),
    *("2020-02-29", "<a>", "'", "%s", "{}"),
)
# What may be a credential is used whole or not at all, since a part of one would not be masked.
TOKEN = re.compile(r"(?=[A-Za-z]{0,15}\d)(?=\d{0,15}[A-Za-z])[A-Za-z\d]{16}")
MARKS = " .,-_/:;=+*#@%&?!'\"\\()[]{}<>\n\t\r\0" + "0aZé"
CLASSES = {
    "DIGIT": "019",
    "WORD": "aZ0_",
    "SPACE": " \t\n",
    "NOT_DIGIT": "a -",
    "NOT_WORD": " -.",
    "NOT_SPACE": "a1-",
}
BRACKETS = ("[]", "()", "{}", "<>", "''", '""')
UNITS = re.compile(r"\w+|\s+|.", re.S)

# Chances. Where one draw chooses among several ways, each is the upper end of that way's range.
TEXT_FROM_PATTERN, TEXT_FROM_CONSTANTS = 0.3, 0.6
ONE_CONSTANT, WITHOUT_BRACKETS = 0.65, 0.85
P_ALTER_NEW_TEXT = 0.3
P_CHANGED_CONSTANT = 0.5
P_INSERT_CONSTANT = 0.6
P_ALTER_NUMBER_IN_SHORT, P_ALTER_NUMBER_IN_LONG = 0.35, 0.1
P_BY_WORD_IN_SHORT, P_BY_WORD_IN_LONG = 0.4, 0.75
P_BY_LINE = 0.4
P_AT_KNOWN_WORD = 0.5
P_CROSSOVER = 0.25


class Strings:
    def __init__(self, rng: random.Random, near: Callable[[float], float]) -> None:
        self.rng, self.near = rng, near
        self.known: list[str] = []  # from the target, and from what it reads
        self.changed: list[str] = []  # those of them on the changed lines
        self.passed: list[str] = []  # by the tests
        self.samples: list[str] = []  # that stand in the tests' files
        self.patterns: list[Any] = []
        self.side = "new"  # the version whose source is being learnt
        self.by_side: dict[str, dict[str, None]] = {"old": {}, "new": {}}
        self.patterns_by_side: dict[str, dict[str, int]] = {"old": {}, "new": {}}  # with their flags

    def learn(self, text: str, changed: bool) -> None:
        self.by_side[self.side][text] = None
        for texts in (self.known, self.changed)[: 1 + changed]:
            if len(text) <= 60 and text not in texts:
                texts.append(text)

    def learn_pattern(self, pattern: str | bytes, flags: int, changed: bool) -> None:
        with contextlib.suppress(Exception):
            self.patterns += [_parser.parse(pattern, flags)] * (3 if changed else 1)
            if isinstance(pattern, str):
                self.patterns_by_side[self.side].setdefault(pattern, flags)

    def around_patterns(self, patterns: Sequence[re.Pattern[str]], count: int) -> list[str]:
        """Short texts that match one of the patterns, or nearly do."""
        parsed = [_parser.parse(pattern.pattern, pattern.flags) for pattern in patterns]
        texts = [self._sample(self.rng.choice(parsed)) for _ in range(count // 2)]
        return list(dict.fromkeys(text[:40] for text in (*texts, *map(self.alter, texts))))

    def text(self) -> str:
        roll = self.rng.random()
        if roll < TEXT_FROM_PATTERN and self.patterns:
            sample = self._sample(self.rng.choice(self.patterns))
        elif roll < TEXT_FROM_CONSTANTS and self.known:
            sample = self._piece()
        else:
            sample = self.rng.choice(STRINGS)
        return self.alter(sample) if self.rng.random() < P_ALTER_NEW_TEXT else sample

    def _constant(self) -> str:
        use_changed = self.changed and self.rng.random() < P_CHANGED_CONSTANT
        return self.rng.choice(self.changed if use_changed else self.known or MARKS)

    def _piece(self) -> str:
        """A constant, or several in a row, as a parser that reads by character or by word needs them."""
        roll, choose = self.rng.random(), self.rng.choice
        if roll < ONE_CONSTANT:
            return self._constant()
        parts = [choose((self._constant(), self._constant(), "a")) for _ in range(choose((2, 2, 3, 4)))]
        joined = (" " if all(part.isalpha() for part in parts) else "").join(parts)
        pairs = [pair for pair in BRACKETS if pair[0] in self.known or pair[1] in self.known]
        return joined.join(choose(pairs)) if pairs and roll > WITHOUT_BRACKETS else joined

    def alter(self, text: str) -> str:
        choose, roll = self.rng.choice, self.rng.random()
        piece = self._piece() if self.known and self.rng.random() < P_INSERT_CONSTANT else choose(MARKS)
        if TOKEN.search(text) or TOKEN.search(piece):
            return text
        digits = list(re.finditer(r"\d{1,20}(\.\d{1,20})?", text))
        if digits and roll < (P_ALTER_NUMBER_IN_SHORT if len(text) < 30 else P_ALTER_NUMBER_IN_LONG):
            found = choose(digits)
            number = self.near(float(found[0]) if found[1] else int(found[0]))
            return f"{text[: found.start()]}{number}{text[found.end() :]}"[:MAX_LENGTH]
        units = UNITS.findall(text)
        if len(units) > 1 and self.rng.random() < P_CROSSOVER and (crossed := self._crossed(units)):
            return crossed[:MAX_LENGTH]
        if len(units) > 1 and self.rng.random() < (
            P_BY_WORD_IN_SHORT if len(units) < 6 else P_BY_WORD_IN_LONG
        ):
            by_line = "\n" in text[:-1] and self.rng.random() < P_BY_LINE
            return "".join(self._rearranged(text.splitlines(True) if by_line else units, piece))[:MAX_LENGTH]
        at, end = sorted(self.rng.randint(0, len(text)) for _ in range(2))
        return choose(
            (
                *("", text + piece, piece + text, piece + text + piece, text + piece + text, text * 2),
                *(text[:at] + piece + text[at:], text[:at] + piece + text[end:], text[:at] + text[end:]),
                *(text[:-1], text[1:], text[:at], text[:end] + text[at:], text + piece + choose(STRINGS)),
                choose((text.lower(), text.upper())),
                choose((text.title(), text.swapcase(), text.strip(), f"\n{text}", f"{text}\n")),
            )
        )[:MAX_LENGTH]

    def _crossed(self, units: list[str]) -> str:
        """Joins the text to one of the tests' at a separator that both have, which tends to keep it valid."""
        choose = self.rng.choice
        marks = [place for place, unit in enumerate(units) if not unit[0].isalnum()]
        for _ in range(6 if marks and self.passed else 0):
            at, other = choose(marks), choose(choose((self.passed, self.samples or self.passed)))
            theirs = UNITS.findall(other)
            if units[at] in theirs and not TOKEN.search(other):
                there = choose([place for place, unit in enumerate(theirs) if unit == units[at]])
                tail = [*units[:at], *theirs[there:]]
                head = [*theirs[:there], *units[at:]]
                one_token = [*units[: at + 1], *theirs[there + 1 : there + 2], *units[at + 2 :]]
                both = [*units, "\n" if "\n" in other else units[at], other]
                return "".join(choose((tail, head, one_token, both)))
        return ""

    def _rearranged(self, units: list[str], piece: str) -> list[str]:
        """Whole words or lines change, so that a text in some language is likely to stay in it."""
        choose = self.rng.choice
        at = choose([place for place, unit in enumerate(units) if not unit.isspace()] or [0])
        # The target's own words in the text are where its decisions are made.
        telling = [place for place, unit in enumerate(units) if unit.strip() and unit in self.known]
        at = choose(telling) if telling and self.rng.random() < P_AT_KNOWN_WORD else at
        end = at + choose((1, 1, 2, 2, 3))
        before, span, after = units[:at], units[at:end], units[end:]
        other = choose(self.passed) if self.passed else ""
        borrowed = other.splitlines(True) if units[0].endswith("\n") else UNITS.findall(other)
        start = self.rng.randrange(len(borrowed) or 1)
        gap = " " * piece.isalpha()
        return choose(
            (
                [*before, *span, *span, *after],
                [*before, *after],
                [*before, piece, *units[at + 1 :]],
                [*units[: at + 1], gap, piece, *units[at + 1 :]],
                [*before, piece, gap, *span, *after],
                [*before, *map(str.swapcase, span), *after],
                [*before, *after, *span],
                [*before, *borrowed[start : start + choose((1, 2, 3, 8))], *choose((span, [])), *after],
                choose(([*before, *span], [*span, *after], ["".join(units).rstrip()])),
            )
        )

    def _sample(self, pattern: Any) -> str:
        """A string that a parsed regular expression is likely to match."""
        choose, parts = self.rng.choice, []
        for operation, argument in pattern:
            name = str(operation)
            if name == "LITERAL":
                parts.append(chr(argument))
            elif name == "RANGE":
                parts.append(chr(choose((*argument, self.rng.randint(*argument)))))
            elif name == "CATEGORY":
                parts.append(choose(CLASSES.get(str(argument).removeprefix("CATEGORY_"), "a")))
            elif name == "IN" and str(argument[0][0]) != "NEGATE":
                parts.append(self._sample([choose(argument)]))
            elif name in ("IN", "ANY", "NOT_LITERAL"):
                parts.append(choose(string.ascii_lowercase[:3] * 4 + MARKS))
            elif name == "BRANCH":
                parts.append(self._sample(choose(argument[1])))
            elif name == "SUBPATTERN":
                parts.append(self._sample(argument[-1]))
            elif name.endswith("REPEAT") and sum(map(len, parts)) < 200:
                least, most, inner = argument
                count = choose((least, min(least + 1, most), most if most < 70 else least + 2))
                parts.append(self._sample(inner)[:20] * min(count, 70) if count > 4 else "")
                parts += [self._sample(inner) for _ in range(count if count <= 4 else 0)]
        return "".join(parts)[:400]
