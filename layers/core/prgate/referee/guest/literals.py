"""Numbers and strings worth trying: corner cases, the change's own constants, and their neighbours."""

import ast
import contextlib
import math
import random
import re
import string
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

INTEGERS = (0, 1, -1, 2, 3, 4, 5, 7, 10, -2, -5, 11, 12, 13, 21, 60, 99, 100, 101, 255, 256)
FLOATS = (0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -0.5, 0.1, 0.25, 2.675, 0.001, 1e-7, 99.99, 1234.5678, -1234.5)
EXTREMES = (
    math.inf,
    -math.inf,
    math.nan,
    1e308,
    5e-324,
    1e16,
    1e22,
    1e-30,
    2**53 + 1,
    10**20,
    -(10**20),
    10**400,
)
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
        "a_b",
    ),
    *("a/b", "a=b", "a:b", "a\nb", "a\n", "a\r\nb", "\t", "0", "1", "-1", "1.5", "007", "1e3", "é", "ß", "İ"),
    *(
        "日本語",
        "٣",
        "²",
        "camelCase",
        "a@example.com",
        "http://example.com/a?b=c#d",
        "2020-02-29",
        "<a>",
        "'",
        "%s",
        "{}",
    ),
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


def spell_number(number: float) -> str:
    if isinstance(number, float) and not math.isfinite(number):
        return f"float('{number}')"
    text = repr(number)
    if isinstance(number, int) and len(text) > 15 and len(digits := text.rstrip("0")) < 5:
        power = f"10 ** {len(text) - len(digits)}"
        return power if digits == "1" else f"{digits} * {power}"
    return text


class Literals:
    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.numbers: list[float] = []  # with repeats, which are their weights
        self.strings: list[str] = []
        self.patterns: list[Any] = []
        self.cautious = False  # large numbers have proved to be sizes

    def learn(self, value: object, weight: int = 1, depth: int = 0) -> None:
        if type(value) in (int, float) and abs(value) < 10**400 and self.numbers.count(value) < weight:  # type: ignore[arg-type]
            self.numbers += [value] * weight  # type: ignore[list-item]
        elif isinstance(value, bytes):
            self.learn(value.decode("latin-1"), weight)
        elif isinstance(value, re.Pattern):
            self._learn_pattern(value.pattern, value.flags)
        elif type(value) is str:
            if len(value) <= 60 and self.strings.count(value) < weight:
                self.strings += [value] * weight
            if weight > 1 and re.search(r"\\[dwsb.]|[\])][*+?{]|^\^|\.[*+]", value):
                self._learn_pattern(value, 0)
        elif type(value) in (list, tuple, set, frozenset, dict) and depth < 2:
            items: Any = value
            for item in (sorted(items, key=repr) if isinstance(value, set | frozenset) else list(items))[:30]:
                self.learn(item, weight, depth + 1)

    def learn_code(self, nodes: Iterable[ast.AST], weight: int) -> None:
        for node in nodes:
            if isinstance(node, ast.Constant):
                self.learn(node.value, weight)
            elif isinstance(node, ast.BinOp) and re.fullmatch(
                r"\d{1,6} (\*\*|<<|\*) \d{1,2}", ast.unparse(node)
            ):
                self.learn(eval(ast.unparse(node)), weight)

    def _learn_pattern(self, pattern: str | bytes, flags: int) -> None:
        with contextlib.suppress(Exception):
            self.patterns.append(_parser.parse(pattern, flags))

    def integer(self) -> int:
        number = self.number()
        return int(number) if isinstance(number, int) or abs(number) < 1e30 else self.dice.choice(INTEGERS)

    def number(self) -> float:
        roll = self.dice.random()
        if roll < 0.45 and self.numbers:
            known = self.dice.choice(self.numbers)
            return self._bounded(known) if roll < 0.12 else self.near(known)
        if roll < 0.57 and (largest := max(map(abs, self.numbers), default=0)) >= 1000:
            # Code that knows large numbers often treats each order of magnitude in its own way.
            power = 10 ** self.dice.randint(0, len(str(int(largest))) + 3 if self.dice.random() < 0.5 else 40)
            return self._bounded(power - self.dice.choice((0, 0, 1, power // 10**4, power // 10**5)))
        if roll < 0.5:
            return self._bounded(self.dice.choice(EXTREMES))
        return self.dice.choice(INTEGERS[: 7 if roll < 0.7 else None] if roll < 0.87 else FLOATS)

    def near(self, number: float) -> float:
        choose = self.dice.choice
        other = choose(self.numbers or INTEGERS)
        try:
            # Just short of a round figure is where rounding carries.
            sliver = choose((1, 4, 5, 6)) * 10.0 ** -self.dice.randint(1, 7)
            scale = choose((other, 10, 1000, 1024)) if abs(other) > 1 else 10
            step = self.dice.randint(1, 4 if abs(scale) > 10 else 12)
            nearby = choose(
                (
                    *(number + 1, number - 1, number + 1, number - 1, -number, number * 2, number // 2, 0),
                    *(number + choose((0.5, -0.5, 0.01, -0.01)), float(number), round(number)),
                    *(number + other, number - other, number * other, number + self.dice.randint(-12, 12)),
                    *(number * scale**step, number / scale**step, scale**step - choose((0, 1, 1))),
                    *(
                        float(f"{number * (1 - sliver):.12g}"),
                        int(number * scale ** (step - 1) * (1 - sliver)),
                    ),
                    float(f"{scale ** choose((step, -step, 0)) * (1 - sliver):.12g}"),
                )
            )
        except (ArithmeticError, ValueError):
            return choose(INTEGERS)
        return self._bounded(nearby)

    def _bounded(self, number: float) -> float:
        most = 300 if self.cautious else 10**500
        return self.dice.choice(INTEGERS) if most < abs(number) < math.inf else number

    def text(self) -> str:
        roll = self.dice.random()
        if roll < 0.3 and self.patterns:
            sample = self._sample(self.dice.choice(self.patterns))
        elif roll < 0.6 and self.strings:
            sample = self.dice.choice(self.strings)
        elif roll > 0.96 and self.numbers:
            sample = "a" * min(abs(self.integer()), 300)
        else:
            sample = self.dice.choice(STRINGS)
        return self.alter(sample) if self.dice.random() < 0.3 else sample

    def alter(self, text: str) -> str:
        choose = self.dice.choice
        piece = choose(self.strings) if self.strings and self.dice.random() < 0.5 else choose(MARKS)
        if TOKEN.search(text) or TOKEN.search(piece):
            return text
        at, end = sorted(self.dice.randint(0, len(text)) for _ in range(2))
        digits = list(re.finditer(r"\d{1,20}(\.\d{1,20})?", text))
        if digits and self.dice.random() < 0.35:
            found = choose(digits)
            number = self.near(float(found[0]) if found[1] else int(found[0]))
            return f"{text[: found.start()]}{number}{text[found.end() :]}"[:400]
        return choose(
            (
                *("", text + piece, piece + text, piece + text + piece, text + piece + text, text * 2),
                *(text[:at] + piece + text[at:], text[:at] + piece + text[end:], text[:at] + text[end:]),
                *(text[:-1], text[1:], text[:at], text[:end] + text[at:], text + piece + choose(STRINGS)),
                choose((text.upper(), text.lower(), text.title(), text.swapcase())),
            )
        )[:400]

    def _sample(self, pattern: Any) -> str:
        """A string that a parsed regular expression is likely to match."""
        choose, parts = self.dice.choice, []
        for operation, argument in pattern:
            name = str(operation)
            if name == "LITERAL":
                parts.append(chr(argument))
            elif name == "RANGE":
                parts.append(chr(choose((*argument, self.dice.randint(*argument)))))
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
