"""Reads TypeScript's types, and follows their names across imports. There is no type checker behind it:
a type that has to be computed is reported as unknown, and then nothing is made up for it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from prgate.referee.javascript.plan.definitions import WHOLE, ParsedModule
from prgate.referee.javascript.plan.index import Located, NameIndex
from prgate.referee.javascript.protocol import TypeJson
from prgate.referee.javascript.syntax import CLASSES, children, field, has_keyword, key_of, number_of, text

MAX_TYPES = 600
MAX_DEPTH = 24
ANY: TypeJson = {"kind": "any"}
OPAQUE: TypeJson = {"kind": "unknown", "declared": True}
_NULL: TypeJson = {"kind": "literal", "value": None}
_SIMPLE: dict[str, TypeJson] = {
    **{kind: {"kind": kind} for kind in ("string", "number", "boolean", "bigint", "symbol", "undefined")},
    "any": ANY,
    "unknown": ANY,
    "void": {"kind": "undefined"},
    "null": _NULL,
    "PropertyKey": {"kind": "key"},
    **{name: {"kind": "object", "props": {}, "index": ANY} for name in ("object", "Object")},
    **{word: {"kind": "literal", "value": word == "true"} for word in ("true", "false")},
    "never": {"kind": "union", "of": []},
    "Function": {"kind": "function", "overloads": []},
    "ReactNode": {"kind": "union", "of": [{"kind": "string"}, {"kind": "number"}, _NULL]},
}
_BUILTINS = """
Date Error Headers Iterable Map Promise RegExp Request Response Set URL URLSearchParams Uint8Array
"""
_MEMBERS = ("property_signature", "method_signature")


class TypeScope(NamedTuple):
    file: ParsedModule
    variables: Mapping[str, TypeJson] = {}


def union(parts: list[TypeJson]) -> TypeJson:
    return parts[0] if len(parts) == 1 else {"kind": "union", "of": parts}


class TypeReader:
    """`signature` and `instance` read a function and a class, which `signatures` knows how to do."""

    def __init__(
        self,
        index: NameIndex,
        signature: Callable[[Node, TypeScope], TypeJson],
        instance: Callable[[Located], TypeJson],
    ) -> None:
        self._index, self._signature, self._instance = index, signature, instance
        self.named: dict[str, TypeJson] = {}
        self._depth = 0

    def define(self, key: str, read: Callable[[], TypeJson]) -> TypeJson:
        """Reads a type once under a name, so that it can refer to itself."""
        if key not in self.named:
            if len(self.named) >= MAX_TYPES:
                return OPAQUE
            self.named[key] = OPAQUE
            self.named[key] = read()
        return {"kind": "named", "id": key}

    def resolve(self, found: TypeJson) -> TypeJson:
        for _ in range(10):
            found = self.named[found["id"]] if found["kind"] == "named" else found
        return found

    def with_parameters(
        self, node: Node, scope: TypeScope, arguments: list[TypeJson] | None = None
    ) -> TypeScope:
        """Binds a declaration's type parameters: to the arguments, or else to their constraints."""
        for number, parameter in enumerate(children(field(node, "type_parameters"))):
            name = text(field(parameter, "name"))
            bound = field(parameter, "value") if arguments is not None else None
            bound = bound or field(parameter, "constraint")
            if arguments and number < len(arguments):
                found = arguments[number]
            else:
                found = self.read(children(bound)[0], scope) if bound else {"kind": "variable", "name": name}
            scope = TypeScope(scope.file, {**scope.variables, name: found})
        return scope

    def read(self, node: Node | None, scope: TypeScope) -> TypeJson:
        if node is None or self._depth > MAX_DEPTH:
            return OPAQUE
        self._depth += 1
        try:
            return self._read(node, scope)
        finally:
            self._depth -= 1

    def _read(self, node: Node, scope: TypeScope) -> TypeJson:
        parts = children(node)
        match node.type:
            case "type_annotation" | "parenthesized_type" | "readonly_type" if parts:
                return self.read(parts[0], scope)
            case "type_predicate_annotation" | "type_predicate":
                return _SIMPLE["boolean"]
            case "literal_type" if parts[0].type == "string":
                return {"kind": "literal", "value": key_of(parts[0])}
            case "literal_type" if (number := number_of(node)) is not None:
                return {"kind": "literal", "value": number}
            case "predefined_type" | "literal_type":
                return _SIMPLE.get(text(node), OPAQUE)
            case "array_type":
                return {"kind": "array", "of": self.read(parts[0], scope)}
            case "tuple_type" if not any(
                "optional" in part.type or "..." in text(part)[:3] for part in parts
            ):
                return {
                    "kind": "tuple",
                    "of": [self.read(field(part, "type") or part, scope) for part in parts],
                }
            case "union_type":
                members: list[Node] = []
                while parts[0].type == "union_type":
                    members, parts = parts[1:] + members, children(parts[0])
                return union([self.read(part, scope) for part in parts + members])
            case "intersection_type":
                return self._merge([self.read(part, scope) for part in parts])
            case "object_type" | "interface_body":
                return self._object(parts, scope)
            case "function_type":
                return {"kind": "function", "overloads": [self._signature(node, scope)]}
            case "type_identifier" | "nested_type_identifier" | "identifier":
                return self._reference(text(node), [], scope)
            case "generic_type":
                arguments = [self.read(part, scope) for part in children(field(node, "type_arguments"))]
                return self._reference(text(field(node, "name")), arguments, scope)
            case "index_type_query":
                owner = self.resolve(self.read(parts[0], scope))
                keys = [{"kind": "literal", "value": key} for key in owner.get("props", ())]
                return union(keys) if keys else OPAQUE if owner == OPAQUE else {"kind": "key"}
            case "lookup_type":
                owner, key = (self.resolve(self.read(part, scope)) for part in parts)
                if owner["kind"] in ("array", "tuple") and key["kind"] == "number":
                    return owner["of"] if owner["kind"] == "array" else union(owner["of"])
                if owner["kind"] in ("any", "variable") or owner.get("index") == ANY:
                    return ANY
                return dict(owner.get("props", {}).get(key.get("value"), {}).get("type", OPAQUE))
            case "type_query":
                return self._constant(text(parts[0]), scope)
        return OPAQUE

    def _constant(self, name: str, scope: TypeScope) -> TypeJson:
        """`typeof X`, for a list or a table of literals."""
        found = self._index.local(scope.file, name)
        value = found.file.declarations.get(found.name, [scope.file.root])[-1] if found else scope.file.root

        def literal(node: Node | None) -> TypeJson:
            is_literal = node and (
                node.type == "string" or (node.type == "number" and number_of(node) is not None)
            )
            return (
                {"kind": "literal", "value": key_of(node) if node.type == "string" else number_of(node)}
                if node and is_literal
                else OPAQUE
            )

        if value.type == "array":
            return {"kind": "tuple", "of": [literal(part) for part in children(value)]}
        if value.type in ("object", "enum_declaration"):
            pairs = [
                part for part in children(field(value, "body") or value) if part.type != "spread_element"
            ]
            props = {
                key_of(field(part, "key") or field(part, "name") or part): {
                    "type": literal(field(part, "value"))
                }
                for part in pairs
            }
            return {"kind": "object", "props": props}
        return OPAQUE

    def _object(self, members: list[Node], scope: TypeScope) -> TypeJson:
        found: TypeJson = {"kind": "object", "props": {}}
        if calls := [self._signature(member, scope) for member in members if member.type == "call_signature"]:
            return {"kind": "function", "overloads": calls}
        for member in members:
            if member.type == "index_signature":
                if any(part.type == "mapped_type_clause" for part in children(member)):
                    return OPAQUE
                found["index"] = self.read(field(member, "type"), scope)
            elif member.type in _MEMBERS:
                if member.type == "method_signature":
                    value = {"kind": "function", "overloads": [self._signature(member, scope)]}
                else:
                    value = self.read(field(member, "type"), scope)
                found["props"][key_of(field(member, "name"))] = {
                    "type": value,
                    "optional": has_keyword(member, "?"),
                }
        return found

    def _merge(self, parts: list[TypeJson]) -> TypeJson:
        resolved = [self.resolve(part) for part in parts]
        if len(parts) == 1 or any(part["kind"] != "object" for part in resolved):
            return parts[0] if len(parts) == 1 else OPAQUE
        props = {key: prop for part in resolved for key, prop in part["props"].items()}
        return {key: value for part in resolved for key, value in part.items()} | {"props": props}

    def _reference(self, name: str, arguments: list[TypeJson], scope: TypeScope) -> TypeJson:
        if name in scope.variables:
            return scope.variables[name]
        space, _, last = name.rpartition(".")
        binding = scope.file.bindings.get(space)
        if binding and binding.name == WHOLE:
            found = self._index.exported(
                self._index.resolver.resolve(binding.specifier, scope.file.path), last
            )
        else:
            found = self._index.local(scope.file, name)
        nodes = [
            node
            for node in (found.file.declarations.get(found.name, []) if found else [])
            if node.type in CLASSES
            or node.type in ("interface_declaration", "type_alias_declaration", "enum_declaration")
        ]
        if not found or not nodes:
            return (
                self._standard(last, arguments)
                if name not in scope.file.bindings or last == "ReactNode"
                else OPAQUE
            )
        if nodes[0].type in CLASSES:
            return self._instance(found)
        key = f"{found.file.path}#{found.name}{arguments or ''}"
        if len(key) > 2000:
            return OPAQUE
        return self.define(
            key, lambda: self._merge([self._declared(node, arguments, found.file) for node in nodes])
        )

    def _declared(self, node: Node, arguments: list[TypeJson], file: ParsedModule) -> TypeJson:
        scope = self.with_parameters(node, TypeScope(file), arguments)
        if node.type == "type_alias_declaration":
            return self.read(field(node, "value"), scope)
        if node.type == "interface_declaration":
            bases = [
                base
                for clause in children(node)
                if clause.type == "extends_type_clause"
                for base in children(clause)
            ]
            return self._merge([self.read(part, scope) for part in (*bases, field(node, "body"))])
        values: list[str | float] = []
        for member in children(field(node, "body")):
            given = field(member, "value")
            previous = values[-1] if values else -1
            value = (
                (key_of(given) if given.type == "string" else number_of(given))
                if given
                else None
                if isinstance(previous, str)
                else previous + 1
            )
            if value is None:
                return OPAQUE
            values.append(value)
        return union([{"kind": "literal", "value": value} for value in values])

    def _standard(self, name: str, arguments: list[TypeJson]) -> TypeJson:
        """The types that TypeScript itself declares."""
        first, second = (self.resolve(part) for part in [*arguments, ANY, ANY][:2])
        keys = [
            self.resolve(part).get("value")
            for part in (second["of"] if second["kind"] == "union" else [second])
        ]
        props = first.get("props", {})
        match name:
            case "Array" | "ReadonlyArray" | "ArrayLike":
                return {"kind": "array", "of": next(iter(arguments), ANY)}
            case "Readonly" | "NoInfer":
                return first
            case "NonNullable" if first["kind"] == "union":
                return union([part for part in first["of"] if part not in (_NULL, _SIMPLE["undefined"])])
            case "Record" if first["kind"] in ("string", "key", "any", "variable") or _SIMPLE[
                "string"
            ] in first.get("of", ()):
                return {"kind": "object", "props": {}, "index": second}
            case "Record":
                names = [
                    self.resolve(part).get("value")
                    for part in (first["of"] if first["kind"] == "union" else [first])
                ]
                return (
                    OPAQUE
                    if None in names
                    else {"kind": "object", "props": {str(key): {"type": second} for key in names}}
                )
            case "Partial" | "Required" if first["kind"] == "object":
                return first | {
                    "props": {key: prop | {"optional": name == "Partial"} for key, prop in props.items()}
                }
            case "Pick" | "Omit" if first["kind"] == "object" and None not in keys:
                return first | {
                    "props": {key: prop for key, prop in props.items() if (key in keys) == (name == "Pick")}
                }
        builtin = name.removeprefix("Readonly").removesuffix("Like")
        return (
            {"kind": "builtin", "name": builtin, "of": arguments}
            if builtin in _BUILTINS.split()
            else _SIMPLE.get(name, OPAQUE)
        )
