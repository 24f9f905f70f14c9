"""The strings, numbers, patterns and names in a piece of code, for the search to try."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from prgate.referee.javascript.protocol import Constants
from prgate.referee.javascript.syntax import Token, children, field, number_of, text, tokens, unescape

MAX_EACH = 60
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dsw]|\[.+\][*+?{]|\(\?[:=!]")


def constants_of(code: Iterable[Token]) -> Constants:
    strings: list[str] = []
    patterns: list[str] = []
    numbers, names, keys = [], [], []
    for token in code:
        written, node = token
        if node.type in ("string", "string_fragment", "escape_sequence"):
            value = written[1:] if node.type == "string" else unescape(written)
            if node.parent and node.parent.type == "subscript_expression":
                names.append(value)
                keys.append(value)
            elif _is_error_message(node):
                names.append(value)
            elif not text(node.parent).startswith("typeof "):
                (patterns if _LOOKS_LIKE_A_PATTERN.search(value) else strings).append(value)
        elif node.type == "number" and (number := number_of(node)) is not None:
            numbers.append(number)
        elif node.type == "regex":
            patterns.append(text(field(node, "pattern")))
        elif "identifier" in node.type and (node.type != "identifier" or _may_be_an_option(node)):
            names.append(written)
            keys += [written] * (is_read(token) and written != "length")
    return {
        "strings": list(dict.fromkeys(one for one in strings if len(one) <= 80))[:MAX_EACH],
        "numbers": list(dict.fromkeys(numbers))[:MAX_EACH],
        "patterns": list(dict.fromkeys(one for one in patterns if len(one) <= 2000))[:MAX_EACH],
        "names": list(dict.fromkeys(names))[:MAX_EACH],
        "keys": list(dict.fromkeys(keys))[:MAX_EACH],
    }


def is_read(token: Token) -> bool:
    """Whether the token names a property that is read, and not called as a method."""
    member = token.node.parent if "property_identifier" in token.node.type else None
    return bool(
        member and member.parent and member.type != "pair" and field(member.parent, "function") != member
    )


def conditions_above(code: Iterable[Token]) -> list[Token]:
    """The conditions that decide whether these tokens are run, the innermost first."""
    seen: set[int] = set()
    conditions = []
    for token in code:
        node = token.node.parent
        while node and node.id not in seen:
            seen.add(node.id)
            if condition := field(node, "value" if node.type == "switch_case" else "condition"):
                conditions.append(condition)
            elif text(field(node, "operator")) == "&&":
                conditions += children(node)[:1]
            node = node.parent
    return tokens(conditions)


def _may_be_an_option(variable: Node) -> bool:
    return len(text(variable)) > 3 and field(variable.parent, "function") != variable


def _is_error_message(string: Node) -> bool:
    node = string.parent
    while node and node.type in ("template_string", "binary_expression", "arguments"):
        node = node.parent
    return text(field(node, "constructor")).endswith("Error")
