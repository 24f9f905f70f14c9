"""Numbers worth trying: corner cases, the change's own constants, and their neighbours."""

import ast
import math
import random
import re
from typing import Any

from .strings import Strings

INTEGERS = (0, 1, -1, 2, 3, 4, 5, 7, 10, -2, -5, 11, 12, 13, 21, 60, 99, 100, 101, 255, 256)
FLOATS = (0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -0.5, 0.1, 0.25, 2.675, 0.001, 1e-7, 99.99, 1234.5678, -1234.5)
EXTREMES = (
    *(math.inf, -math.inf, math.nan, 1e308, 5e-324, 1e16, 1e22, 1e-30),
    *(2**53 + 1, 10**20, -(10**20), 10**400),
)
POWER = re.compile(r"\d{1,6} (\*\*|<<|\*) \d{1,2}")
LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dwsb.]|[\])][*+?{]|^\^|\.[*+]")

# One draw chooses a number's kind. Each of these is the upper end of that kind's range.
CONSTANT, NEAR_CONSTANT, EXTREME, POWER_OF_TEN, SMALL_INTEGER, INTEGER = 0.12, 0.45, 0.5, 0.57, 0.7, 0.87
P_POWER_NEAR_CONSTANTS = 0.5
P_TEXT_OF_KNOWN_LENGTH = 0.04


def number_source(number: float) -> str:
    if isinstance(number, float) and not math.isfinite(number):
        return f"float('{number}')"
    text = repr(number)
    if isinstance(number, int) and len(text) > 15 and len(digits := text.rstrip("0")) < 5:
        power = f"10 ** {len(text) - len(digits)}"
        return power if digits == "1" else f"{digits} * {power}"
    return text


class Literals:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.numbers: list[float] = []  # with repeats, which are their weights
        self.strings = Strings(rng, self.near)
        self.cautious = False  # large numbers have proved to be sizes

    def learn(self, value: Any, *, changed: bool = False, weight: int = 1, depth: int = 0) -> None:
        weight = 4 if changed else weight
        if type(value) in (int, float):
            if abs(value) < 10**400 and self.numbers.count(value) < weight:
                self.numbers += [value] * weight
        elif isinstance(value, bytes):
            self.learn(value.decode("latin-1"), changed=changed, weight=weight)
        elif isinstance(value, re.Pattern):
            self.strings.learn_pattern(value.pattern, value.flags, changed)
        elif type(value) is str:
            self.strings.learn(value, changed)
            if weight > 1 and LOOKS_LIKE_A_PATTERN.search(value):
                self.strings.learn_pattern(value, 0, changed)
        elif type(value) in (list, tuple, set, frozenset, dict) and depth < 2:
            for item in (sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value))[:30]:
                # A table that a changed line reads has not itself changed, so its numbers stay light.
                self.learn(item, changed=changed and type(item) is str, depth=depth + 1)

    def learn_code(self, node: ast.AST, *, changed: bool) -> None:
        if isinstance(node, ast.Constant):
            self.learn(node.value, changed=changed, weight=2)
        elif isinstance(node, ast.BinOp) and POWER.fullmatch(text := ast.unparse(node)):
            self.learn(eval(text), changed=changed, weight=2)

    def integer(self) -> int:
        number = self.number()
        return int(number) if isinstance(number, int) or abs(number) < 1e30 else self.rng.choice(INTEGERS)

    def number(self) -> float:
        roll = self.rng.random()
        if roll < NEAR_CONSTANT and self.numbers:
            known = self.rng.choice(self.numbers)
            return self._bounded(known) if roll < CONSTANT else self.near(known)
        if roll < POWER_OF_TEN and (largest := max(map(abs, self.numbers), default=0)) >= 1000:
            # Code that knows large numbers often treats each order of magnitude in its own way.
            digits = len(str(int(largest))) + 3 if self.rng.random() < P_POWER_NEAR_CONSTANTS else 40
            power = 10 ** self.rng.randint(0, digits)
            return self._bounded(power - self.rng.choice((0, 0, 1, power // 10**4, power // 10**5)))
        if roll < EXTREME:
            return self._bounded(self.rng.choice(EXTREMES))
        return self.rng.choice(INTEGERS[: 7 if roll < SMALL_INTEGER else None] if roll < INTEGER else FLOATS)

    def near(self, number: float) -> float:
        choose = self.rng.choice
        other = choose(self.numbers or INTEGERS)
        try:
            # Just short of a round figure is where rounding carries.
            sliver = choose((1, 4, 5, 6)) * 10.0 ** -self.rng.randint(1, 7)
            scale = choose((other, 10, 1000, 1024)) if abs(other) > 1 else 10
            step = self.rng.randint(1, 4 if abs(scale) > 10 else 12)
            nearby = choose(
                (
                    *(number + 1, number - 1, number + 1, number - 1, -number, number * 2, number // 2, 0),
                    *(number + choose((0.5, -0.5, 0.01, -0.01)), float(number), round(number)),
                    *(number + other, number - other, number * other, number + self.rng.randint(-12, 12)),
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
        return self.rng.choice(INTEGERS) if most < abs(number) < math.inf else number

    def text(self) -> str:
        if self.numbers and self.rng.random() < P_TEXT_OF_KNOWN_LENGTH:  # a number may be a limit on length
            return "a" * min(abs(self.integer()), 300)
        return self.strings.text()
