"""What one file defines, imports and exports."""

import re
from dataclasses import dataclass
from dataclasses import field as attribute
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Node

from prgate.referee.javascript.protocol import MODULE
from prgate.referee.javascript.syntax import (
    CLASSES,
    ERASED,
    FUNCTIONS,
    Token,
    children,
    field,
    has_keyword,
    key_of,
    text,
    tokens,
    unwrap,
    walk,
)

WHOLE = "*"  # in place of an export's name, the module itself
_WORD = re.compile(r"#?[\w$]+")
_EXPORTED = re.compile(r"(?:module\.)?exports\.([\w$]+)")
_MEMBER = re.compile(r"([\w$]+)\.(prototype\.)?([\w$]+)")

Kind = Literal["function", "class", "value"]


class Binding(NamedTuple):
    specifier: str
    name: str


@dataclass
class ModuleDefinition:
    """A member is named `Owner.member`. A getter and its setter are one definition."""

    name: str
    kind: Kind
    nodes: list[Node] = attribute(default_factory=list)
    private: bool = False

    @property
    def owner(self) -> str:
        return self.name.partition(".")[0]

    @property
    def member(self) -> str:
        return self.name.partition(".")[2]

    @cached_property
    def tokens(self) -> list[Token]:
        return tokens(self.nodes)

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Every word in its source, which is much quicker to find than every name, and seldom differs."""
        return frozenset(word for node in self.nodes for word in _WORD.findall(text(node)))


class ParsedModule:
    def __init__(self, path: str, source: bytes, root: Node) -> None:
        self.path, self.source, self.root = path, source, root
        self.definitions: dict[str, ModuleDefinition] = {}
        self.bindings: dict[str, Binding] = {}
        self.exports: dict[str, str] = {}  # the local name for each exported one
        self.stars: list[str] = []  # the specifiers of `export * from`
        self.declarations: dict[
            str, list[Node]
        ] = {}  # by name: types, and the nodes that give a value its type
        self.is_commonjs = False
        for statement in children(root):
            self._statement(statement)

    @cached_property
    def code(self) -> list[str]:
        """The tokens of the whole file in their order, without its imports, exports and types."""
        statements = (
            field(node, "declaration") or field(node, "value") if node.type == "export_statement" else node
            for node in children(self.root)
            if node.type != "import_statement"
        )
        return [token.text for token in tokens(filter(None, statements))]

    @cached_property
    def only_types(self) -> set[str]:
        """The names that are imported or exported with `type`, and so do not exist when the code runs."""
        return {
            key_of(field(node, "alias") or field(node, "name"))
            for statement in children(self.root)
            if statement.type in ("import_statement", "export_statement")
            if not field(statement, "declaration") and not field(statement, "value")
            for node in walk(statement)
            if node.type.endswith("_specifier")
            and (has_keyword(statement, "type") or has_keyword(node, "type"))
        }

    @cached_property
    def unguarded_loads(self) -> list[str]:
        """The specifiers in each `import()` and `require()` whose failure the file does not catch."""
        return [
            key_of(argument)
            for node in walk(self.root, ERASED | {"try_statement"})
            if node.type == "call_expression" and text(field(node, "function")) in ("import", "require")
            if not _is_caught(node)
            for argument in children(field(node, "arguments"))[:1]
            if argument.type == "string"
        ]

    def _define(self, name: str, kind: Kind, node: Node, private: bool = False) -> None:
        self.definitions.setdefault(name, ModuleDefinition(name, kind, private=private)).nodes.append(node)

    def _declare(self, name: str, node: Node) -> None:
        self.declarations.setdefault(name, []).append(node)

    def _statement(self, node: Node) -> list[str]:
        """Returns the names that the statement declares."""
        name = text(field(node, "name"))
        match node.type:
            case "import_statement":
                self._import(node)
            case "export_statement":
                self._export(node)
            case "lexical_declaration" | "variable_declaration":
                return [name for declarator in children(node) for name in self._variable(declarator)]
            case "expression_statement" if self._assignment(unwrap(children(node)[0])):
                pass
            case kind if name and kind in ERASED:
                self._declare(name, node)
                return [name]
            case _ if name:
                self._value(name, node)
                return [name]
            case kind if kind not in ERASED and kind not in ("hash_bang_line", "empty_statement"):
                self._define(MODULE, "value", node)
        return []

    def _import(self, node: Node) -> None:
        specifier = key_of(field(node, "source"))
        clauses = [part for clause in children(node) if clause.type != "string" for part in children(clause)]
        if not clauses:
            self._define(MODULE, "value", node)
        for part in clauses:
            if part.type == "identifier":
                self.bindings[text(part)] = Binding(specifier, "default")
            elif part.type == "namespace_import":
                self.bindings[text(children(part)[0])] = Binding(specifier, WHOLE)
            for one in children(part) if part.type == "named_imports" else ():
                name = key_of(field(one, "name"))
                self.bindings[text(field(one, "alias")) or name] = Binding(specifier, name)

    def _export(self, node: Node) -> None:
        specifier = key_of(field(node, "source"))
        clause = next((part for part in children(node) if part.type == "export_clause"), None)
        if declaration := field(node, "declaration"):
            for name in self._statement(declaration):
                self.exports["default" if has_keyword(node, "default") else name] = name
        elif clause:
            for one in children(clause):
                name = key_of(field(one, "name"))
                alias = key_of(field(one, "alias")) or name
                self.exports[alias] = f"export {alias}" if specifier else name
                if specifier:
                    self.bindings[f"export {alias}"] = Binding(specifier, name)
        elif specifier and (
            space := next((part for part in children(node) if part.type == "namespace_export"), None)
        ):
            alias = text(space).split()[-1]
            self.exports[alias], self.bindings[f"export {alias}"] = (
                f"export {alias}",
                Binding(specifier, WHOLE),
            )
        elif specifier:
            self.stars.append(specifier)
        elif children(node):
            self._export_value("default", children(node)[-1])

    def _export_value(self, name: str, value: Node) -> None:
        inner = unwrap(value)
        if inner.type in ("identifier", "shorthand_property_identifier"):
            self.exports[name] = text(inner)
        elif binding := _required(inner):
            self.exports[name], self.bindings[f"export {name}"] = f"export {name}", binding
        else:
            self.exports[name] = name
            self._value(name, inner)

    def _variable(self, declarator: Node) -> list[str]:
        pattern, value = field(declarator, "name"), field(declarator, "value")
        if pattern is None:
            return []
        names = [
            text(node)
            for node in walk(pattern)
            if node.type in ("identifier", "shorthand_property_identifier_pattern")
        ]
        binding = _required(unwrap(value)) if value else None
        if binding and pattern.type == "identifier":
            self.bindings[names[0]] = binding
        elif binding:
            for part in children(pattern):
                local = text(field(part, "value") or part)
                self.bindings[local] = Binding(binding.specifier, key_of(field(part, "key") or part))
        elif value and pattern.type == "identifier":
            if field(declarator, "type"):
                self._declare(names[0], declarator)
            inner = unwrap(value)
            # As in `const api = (module.exports = {})`.
            if inner.type == "assignment_expression" and "exports" in text(field(inner, "left")):
                exported = _EXPORTED.fullmatch(text(field(inner, "left")))
                self.exports[exported[1] if exported else "default"], self.is_commonjs = names[0], True
                inner = field(inner, "right") or inner
            self._value(names[0], inner)
        else:
            for name in names:
                self._define(name, "value", declarator)
        return names

    def _assignment(self, node: Node) -> bool:
        """Reads CommonJS exports and members that are assigned. False for any other statement."""
        left, right = text(field(node, "left")), field(node, "right")
        if node.type != "assignment_expression" or right is None:
            return False
        while right.type == "assignment_expression" and "exports" in (also := text(field(right, "left"))):
            left, right = max(left, also, key=len), field(right, "right") or right
        if exported := _EXPORTED.fullmatch(left):
            self.is_commonjs = True
            self._export_value(exported[1], right)
        elif left == "module.exports":
            self.is_commonjs = True
            parts = children(right) if right.type == "object" else []
            if not parts or any(part.type == "spread_element" for part in parts):
                self._export_value("default", right)
                return True
            for part in parts:
                self._export_value(
                    key_of(field(part, "key") or field(part, "name") or part), field(part, "value") or part
                )
        elif (member := _MEMBER.fullmatch(left)) and member[1] in self.definitions:
            name = f"{member[1]}.{member[3]}"
            self._define(
                name,
                "function" if unwrap(right).type in FUNCTIONS else "value",
                right,
                member[3].startswith("_"),
            )
            self._declare(f"{member[1]}.{'prototype' if member[2] else 'static'}", node)
        else:
            return False
        return True

    def _value(self, name: str, node: Node) -> None:
        self._declare(name, node)
        if node.type not in CLASSES:
            self._define(name, "function" if node.type in FUNCTIONS else "value", node)
            return
        heading = [part for part in children(node) if part.type in ("class_heritage", "decorator")]
        self.definitions[name] = ModuleDefinition(name, "class", heading)
        for part in children(field(node, "body")):
            member = key_of(field(part, "name") or field(part, "property"))
            if part.type in ERASED:
                continue
            if member:
                value = field(part, "value")
                is_function = part.type in FUNCTIONS or (value and unwrap(value).type in FUNCTIONS)
                self._define(
                    f"{name}.{member}", "function" if is_function else "value", part, is_private(part, member)
                )
            else:
                self._define(name, "class", part)


def is_private(member: Node, name: str) -> bool:
    modifiers = [text(part) for part in member.children if part.type == "accessibility_modifier"]
    return name.startswith(("#", "_")) or modifiers not in ([], ["public"])


def _is_caught(promise: Node) -> bool:
    """Whether a `.catch` follows in the same chain of calls."""
    node = promise.parent
    while node and node.type in ("member_expression", "call_expression"):
        if text(field(node, "property")) == "catch":
            return True
        node = node.parent
    return False


def _required(node: Node) -> Binding | None:
    """Reads `require("a")` and `require("a").b`."""
    name = WHOLE
    if node.type == "member_expression":
        name, node = text(field(node, "property")), field(node, "object") or node
    arguments = children(field(node, "arguments"))
    if text(field(node, "function")) == "require" and arguments and arguments[0].type == "string":
        return Binding(key_of(arguments[0]), name)
    return None
