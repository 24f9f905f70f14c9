"""The functions, classes, values and imports that a source file defines, and the names that it uses."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from prgate.languages.parsing import parse

Kind = Literal["function", "class", "value", "import"]

_MAX_DEPTH = 100
# The grammars name their nodes alike enough for one table.
_TYPES: dict[Kind, str] = {
    "function": "function_definition function_declaration generator_function_declaration method_definition "
    "method_declaration constructor_declaration function_item macro_definition method singleton_method",
    "class": "class_definition class_declaration abstract_class_declaration interface_declaration class "
    "enum_declaration record_declaration type_spec struct_item enum_item trait_item impl_item module",
    "value": "assignment assignment_expression variable_declarator const_spec var_spec const_item "
    "static_item type_item type_alias_declaration public_field_definition field_declaration enum_variant "
    "enum_constant",
    "import": "import_statement import_from_statement import_declaration use_declaration",
}
_KINDS = {node: kind for kind, nodes in _TYPES.items() for node in nodes.split()}
_NAMES = frozenset(
    """
    identifier type_identifier property_identifier field_identifier constant instance_variable
    """.split()  # noqa: SIM905
)
_MEMBER_FIELDS = {"attribute": "attribute", "method_invocation": "name", "call": "method"}
_TARGET = re.compile(r"(?P<owner>self\.|this\.|exports\.|module\.exports\.)?(?P<name>@?[\w$]+)")


@dataclass(frozen=True, slots=True)
class Symbol:
    kind: Kind
    name: str  # empty for an import
    start: int  # lines, from 1, with any decorators
    end: int
    line: int  # where the name is
    parent: "Symbol | None" = None

    @property
    def qualified(self) -> str:
        return f"{self.parent.qualified}.{self.name}" if self.parent else self.name


@dataclass(frozen=True, slots=True)
class Use:
    name: str
    line: int
    member: bool  # it follows a dot


class SymbolTable:
    """Empty for a language without a grammar. A file with syntax errors gives the parts that parse."""

    def __init__(self, path: str, text: str) -> None:
        self._data = text.encode(errors="replace")
        self._tree = parse(path, self._data)
        self.definitions = list(self._definitions())

    def enclosing(self, line: int) -> Symbol | None:
        """The outermost function around a line, or else the innermost definition."""
        around = [d for d in self.definitions if d.start <= line <= d.end and d.kind != "import"]
        return next((d for d in around if d.kind == "function"), around[-1] if around else None)

    def uses(self, lines: Collection[int]) -> list[Use]:
        """The names in the code on these lines: not in comments or strings."""
        ordered = sorted(lines)

        def touches(node: Node) -> bool:
            return bisect_left(ordered, node.start_point[0] + 1) < bisect_right(
                ordered, node.end_point[0] + 1
            )

        return [
            Use(self._text(node), node.start_point[0] + 1, _is_member(node, outer))
            for node, outer in self._walk(touches)
            if node.type in _NAMES
        ]

    def _walk(self, wanted: Callable[[Node], bool]) -> Iterator[tuple[Node, Node]]:
        """Each node with its parent, in order. A query would be quadratic on deeply nested code."""
        stack = [(self._tree.root_node, self._tree.root_node, 0)] if self._tree else []
        while stack:
            node, outer, depth = stack.pop()
            yield node, outer
            if depth < _MAX_DEPTH:
                stack += ((child, node, depth + 1) for child in node.named_children[::-1] if wanted(child))

    def _definitions(self) -> Iterator[Symbol]:
        around: list[tuple[int, Symbol]] = []  # each with the byte at which it ends
        for node, outer in self._walk(lambda node: node.named_child_count > 0):
            if node.type not in _KINDS:
                continue
            while around and around[-1][0] <= node.start_byte:
                around.pop()
            if definition := self._definition(node, outer, around[-1][1] if around else None):
                yield definition
                if definition.kind in ("function", "class"):
                    around.append((node.end_byte, definition))

    def _definition(self, node: Node, outer: Node, parent: Symbol | None) -> Symbol | None:
        first = outer if outer.type == "decorated_definition" else node
        kind, start, end = _KINDS[node.type], first.start_point[0] + 1, node.end_point[0] + 1
        if kind == "import":
            return Symbol(kind, "", start, end, start, parent)
        fields = ("type",) if node.type == "impl_item" else ("name", "left")
        name = next((child for field in fields if (child := node.child_by_field_name(field))), None)
        if name is None or not (target := _TARGET.match(self._text(name))):
            return None
        if kind == "value":
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if target.end() < len(target.string) or (node.type, target[0]) == ("var_spec", "_"):
                return None
            if value and "function" in value.type:
                kind = "function"
            elif parent and parent.kind == "function":
                if not (target["owner"] or target["name"][0] == "@"):
                    return None
                parent = parent.parent  # an attribute belongs to the class
        return Symbol(kind, target["name"], start, end, name.start_point[0] + 1, parent)

    def _text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode(errors="replace")


def _is_member(node: Node, outer: Node) -> bool:
    if node.type in ("property_identifier", "field_identifier", "instance_variable"):
        return True
    return outer.type in _MEMBER_FIELDS and outer.child_by_field_name(_MEMBER_FIELDS[outer.type]) == node
