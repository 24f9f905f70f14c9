"""Small helpers over tree-sitter's JavaScript and TypeScript trees."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
FUNCTIONS = frozenset(
    {
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
NAMES = frozenset(
    {
        "identifier",
        "private_property_identifier",
        "property_identifier",
        "shorthand_property_identifier",
        "shorthand_property_identifier_pattern",
    }
)
# Syntax that is gone once the file is compiled.
ERASED = frozenset(
    {
        "abstract_method_signature",
        "accessibility_modifier",
        "ambient_declaration",
        "asserts_annotation",
        "comment",
        "function_signature",
        "implements_clause",
        "index_signature",
        "interface_declaration",
        "method_signature",
        "override_modifier",
        "type_alias_declaration",
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_predicate_annotation",
    }
)
CASTS = frozenset({"as_expression", "satisfies_expression", "non_null_expression"})
_CHAINED = frozenset({"member_expression", "subscript_expression", "call_expression", "non_null_expression"})
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,5})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))", re.S)
_SHORT_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "f": "\f", "v": "\v", "b": "\b", "\n": ""}


class Token(NamedTuple):
    text: str
    node: Node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def children(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def has_keyword(node: Node, keyword: str) -> bool:
    return any(child.type == keyword for child in node.children)


def walk(root: Node, skip: Container[str] = ERASED) -> Iterator[Node]:
    """The named nodes in source order, without those of the types in `skip` and what they contain."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += [child for child in reversed(node.named_children) if child.type not in skip]


def unwrap(node: Node) -> Node:
    """The expression inside parentheses and type casts."""
    while (node.type in CASTS or node.type == "parenthesized_expression") and children(node):
        node = children(node)[0]
    return node


def unescape(body: str) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2] or escape[3]
        return chr(int(digits, 16)) if digits else _SHORT_ESCAPES.get(escape[4], escape[4])

    return _ESCAPE.sub(character, body)


def key_of(node: Node | None) -> str:
    """The name of a property, or the value of a string."""
    return unescape(text(node)[1:-1]) if node and node.type == "string" else text(node)


def number_of(node: Node) -> float | None:
    digits = text(node).replace("_", "")
    try:
        value = (
            int(digits, 0) if re.fullmatch(r"-?(0[xob][\da-f]+|[1-9]\d*|0)", digits, re.I) else float(digits)
        )
    except ValueError:
        return None
    return value if abs(value) < 1e300 else None


def tokens(nodes: Iterable[Node]) -> list[Token]:
    """What is left of the code without types, comments and formatting. Equal tokens mean equal code."""
    found: list[Token] = []
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        kind = node.type
        if kind in _CHAINED and _ends_optional_chain(node.child(0)):
            found.append(Token("(", node))
        if kind in CASTS or kind == "parenthesized_expression":
            stack += children(node)[:1]
        elif kind == "string":
            found.append(Token(f'"{key_of(node)}', node))
        elif kind == "regex" or not node.child_count:
            if kind not in ERASED:
                found.append(Token(text(node), node))
        elif kind not in ERASED or _declares_field(node):
            # Operators bind differently without the parentheses, so the tree's shape is kept in their place.
            if kind not in ("formal_parameters", "required_parameter", "optional_parameter"):
                found.append(Token(f"<{kind}", node))
            stack += [child for child in reversed(node.children) if not _is_spare(child, kind)]
    return found


def _is_spare(node: Node, parent: str) -> bool:
    """Whether the code means the same without this word or mark. `parent` is its parent's type."""
    match node.type:
        case ",":  # it matters as an operator, and where it leaves a hole in an array
            is_hole = parent.startswith("array") and getattr(node.prev_sibling, "type", "") in (",", "[")
            return not is_hole and parent != "sequence_expression"
        case ")":  # it tells `f(g(a), b)` from `f(g(a, b))`
            return parent != "arguments"
        case "readonly":  # `constructor(readonly x)` assigns `this.x`
            return not parent.endswith("parameter") or bool(node.prev_sibling)
    return node.type in (";", "(", "?")


def _ends_optional_chain(node: Node | None) -> bool:
    """`(a?.b).c` throws where `a?.b.c` does not."""
    return node is not None and node.type == "parenthesized_expression" and "?." in text(node)


def _declares_field(node: Node) -> bool:
    """`constructor(private x)` assigns `this.x`."""
    return node.type == "accessibility_modifier" and bool(
        node.parent and node.parent.type.endswith("parameter")
    )


def end_of(node: Node) -> int:
    """Where the node ends, without a comment that the grammar counts as its last part."""
    while parts := [child for child in node.children if child.type != "comment"]:
        node = parts[-1]
    return node.end_byte


class Insertions:
    """Text to put around nodes of one file. Outer nodes must be added before the nodes inside them."""

    def __init__(self) -> None:
        self._pieces: list[tuple[int, int, bytes]] = []

    def around(self, start: int, end: int, before: str, after: str = "") -> None:
        order = len(self._pieces) + 1
        self._pieces += [(start, order, before.encode()), (end, -order, after.encode())]

    def apply(self, source: bytes) -> bytes:
        parts, done = [], 0
        for offset, _, piece in sorted(self._pieces):
            parts += [source[done:offset], piece]
            done = offset
        return b"".join([*parts, source[done:]])
