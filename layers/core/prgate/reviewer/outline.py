"""The definitions and names in one source file, by tree-sitter."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import Literal

from tree_sitter import Language, Node, Parser, Query, QueryCursor

Kind = Literal["function", "class", "value", "import"]

# By suffix: the grammar's package, and its function. Files of one package can use each other's names.
_GRAMMARS = {
    suffix: grammar
    for suffixes, grammar in {
        ".py .pyi": ("python", "language"),
        ".js .jsx .mjs .cjs": ("javascript", "language"),
        ".ts .mts .cts": ("typescript", "language_typescript"),
        ".tsx": ("typescript", "language_tsx"),
        ".go": ("go", "language"),
        ".java": ("java", "language"),
        ".rb": ("ruby", "language"),
        ".rs": ("rust", "language"),
    }.items()
    for suffix in suffixes.split()
}
# The grammars name their nodes alike enough for one table.
_TYPES: dict[Kind, str] = {
    "function": "function_definition function_declaration generator_function_declaration method_definition "
    "method_declaration constructor_declaration function_item macro_definition method singleton_method",
    "class": "class_definition class_declaration abstract_class_declaration interface_declaration class "
    "enum_declaration record_declaration type_spec struct_item enum_item trait_item impl_item module",
    "value": "assignment assignment_expression variable_declarator const_spec var_spec const_item static_item "
    "type_item type_alias_declaration public_field_definition field_declaration enum_variant enum_constant",
    "import": "import_statement import_from_statement import_declaration use_declaration",
}
_KINDS = {node: kind for kind, nodes in _TYPES.items() for node in nodes.split()}
_NAMES = "identifier type_identifier property_identifier field_identifier constant instance_variable"
_MEMBER_FIELDS = {"attribute": "attribute", "method_invocation": "name", "call": "method"}
_TARGET = re.compile(r"(?P<owner>self\.|this\.|exports\.|module\.exports\.)?(?P<name>@?[\w$]+)")


@dataclass(frozen=True, slots=True)
class Definition:
    kind: Kind
    name: str  # empty for an import
    start: int  # lines, from 1, with any decorators
    end: int
    line: int  # where the name is
    parent: "Definition | None" = None

    @property
    def qualified(self) -> str:
        return f"{self.parent.qualified}.{self.name}" if self.parent else self.name


@dataclass(frozen=True, slots=True)
class Use:
    name: str
    line: int
    member: bool  # it follows a dot


def family_of(path: str) -> str | None:
    package = _GRAMMARS.get(PurePosixPath(path).suffix, (None,))[0]
    return "javascript" if package == "typescript" else package


class Outline:
    """Empty for a language without a grammar. Code that does not parse gives what does."""

    def __init__(self, path: str, text: str) -> None:
        self._grammar = _GRAMMARS.get(PurePosixPath(path).suffix)
        self.definitions: list[Definition] = []
        if self._grammar:
            self._tree = Parser(_language(*self._grammar)).parse(text.encode(errors="replace"))
            self.definitions = list(_definitions(self._nodes(" ".join(_KINDS))))

    def enclosing(self, line: int) -> Definition | None:
        """The outermost function around a line, or else the innermost definition."""
        around = [d for d in self.definitions if d.start <= line <= d.end and d.kind != "import"]
        return next((d for d in around if d.kind == "function"), around[-1] if around else None)

    def uses(self, lines: Collection[int]) -> list[Use]:
        """The names in the code on these lines: not in comments or strings."""
        nodes = self._nodes(_NAMES) if lines else ()
        return [Use(_text(n), at, _is_member(n)) for n in nodes if (at := n.start_point[0] + 1) in lines]

    def _nodes(self, types: str) -> list[Node]:
        if not self._grammar:
            return []
        found = QueryCursor(_query(self._grammar, types)).captures(self._tree.root_node).get("node", [])
        return sorted(found, key=lambda node: (node.start_byte, -node.end_byte))


@cache
def _language(package: str, function: str) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


@cache
def _query(grammar: tuple[str, str], types: str) -> Query:
    language = _language(*grammar)
    known = " ".join(f"({name})" for name in types.split() if language.id_for_node_kind(name, True))
    return Query(language, f"[{known}] @node")


def _definitions(nodes: list[Node]) -> Iterator[Definition]:
    open_: list[tuple[int, Definition]] = []  # each with the byte at which it ends
    for node in nodes:
        while open_ and open_[-1][0] <= node.start_byte:
            open_.pop()
        if len(open_) < 20 and (definition := _definition(node, open_[-1][1] if open_ else None)):
            yield definition
            if definition.kind in ("function", "class"):
                open_.append((node.end_byte, definition))


def _definition(node: Node, parent: Definition | None) -> Definition | None:
    kind, start, end = _KINDS[node.type], node.start_point[0] + 1, node.end_point[0] + 1
    if kind == "import":
        return Definition(kind, "", start, end, start, parent)
    fields = ("name", "left", "type") if node.type == "impl_item" else ("name", "left")
    name = next((child for field in fields if (child := node.child_by_field_name(field))), None)
    if name is None or not (target := _TARGET.match(_text(name))):
        return None
    if kind == "value":
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        local = parent is not None and parent.kind == "function"
        if target.end() < len(target.string):
            return None
        if value and "function" in value.type:
            kind = "function"
        elif parent and local and (target["owner"] or target["name"][0] == "@"):
            parent = parent.parent  # an attribute belongs to the class
        elif local:
            return None
    elif (outer := node.parent) and outer.type == "decorated_definition":
        start = outer.start_point[0] + 1
    return Definition(kind, target["name"], start, end, name.start_point[0] + 1, parent)


def _is_member(node: Node) -> bool:
    if node.type in ("property_identifier", "field_identifier", "instance_variable"):
        return True
    outer = node.parent
    field = _MEMBER_FIELDS.get(outer.type) if outer else None
    return bool(outer and field and outer.child_by_field_name(field) == node)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
