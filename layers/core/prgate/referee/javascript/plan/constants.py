"""The strings, numbers, patterns and names in a piece of code, for the search to try."""

import re
from collections.abc import Iterable

from prgate.referee.javascript.protocol import Constants
from prgate.referee.javascript.syntax import Token, field, number_of, text, unescape

MAX_EACH = 60
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dsw]|\[.+\][*+?{]|\(\?[:=!]")


def constants_of(tokens: Iterable[Token]) -> Constants:
    strings: list[str] = []
    patterns: list[str] = []
    numbers, names = [], []
    for written, node in tokens:
        if node.type in ("string", "string_fragment", "escape_sequence"):
            value = written[1:] if node.type == "string" else unescape(written)
            (patterns if _LOOKS_LIKE_A_PATTERN.search(value) else strings).append(value)
        elif node.type == "number" and (number := number_of(node)) is not None:
            numbers.append(number)
        elif node.type == "regex":
            patterns.append(text(field(node, "pattern")))
        elif "property_identifier" in node.type:
            names.append(written)
    return {
        "strings": list(dict.fromkeys(one for one in strings if len(one) <= 80))[:MAX_EACH],
        "numbers": list(dict.fromkeys(numbers))[:MAX_EACH],
        "patterns": list(dict.fromkeys(one for one in patterns if len(one) <= 2000))[:MAX_EACH],
        "names": list(dict.fromkeys(names))[:MAX_EACH],
    }
