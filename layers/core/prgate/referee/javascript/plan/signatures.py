"""The type of each export: a function's parameters, or the members of a class or an object."""

import re

from tree_sitter import Node

from prgate.languages.parsing import parse
from prgate.referee.javascript.plan.declared_types import ANY, OPAQUE, TypeReader, TypeScope
from prgate.referee.javascript.plan.definitions import ParsedModule, is_private
from prgate.referee.javascript.plan.index import Located, NameIndex
from prgate.referee.javascript.plan.usage import UNKNOWN, guess_pattern, literal_kind, unknown
from prgate.referee.javascript.protocol import TypeJson
from prgate.referee.javascript.syntax import (
    CLASSES,
    FUNCTIONS,
    children,
    field,
    has_keyword,
    key_of,
    text,
    unwrap,
)

_SIGNATURES = ("function_signature", "method_signature")
_JSDOC_PARAM = re.compile(r"@param\s+\{(.{1,200}?)(=?)\}\s+(\[?)([\w$]+)(?![\w$.])")
_NO_ARGUMENTS: TypeJson = {"params": [], "returns": UNKNOWN}


def parameters_of(function: Node) -> list[Node]:
    single = field(function, "parameter")
    found = [single] if single else children(field(function, "parameters"))
    return [one for one in found if text(field(one, "pattern")) != "this"]


def _exports_of_namespace(namespace: Node) -> list[Node]:
    declared = filter(None, (field(part, "declaration") for part in children(field(namespace, "body"))))
    return [one for node in declared for one in ([node] if field(node, "name") else children(node))]


class Signatures:
    def __init__(self, index: NameIndex) -> None:
        self._index = index
        self.reader = TypeReader(index, self._signature, self._instance)
        self.exports: dict[str, TypeJson] = {}
        self.classes: list[
            tuple[str, str]
        ] = []  # the exports that make the instances which the types mention

    def add_export(self, module: str, name: str) -> None:
        done = len(self.classes)
        self._add(module, name)
        while done < len(self.classes):
            self._add(*self.classes[done])
            done += 1

    def _add(self, module: str, name: str) -> None:
        key = f"{module}#{name}"
        if key in self.exports:
            return
        self.exports[key] = UNKNOWN
        file = self._index.file(module)
        if found := self._index.exported(module, name):
            self.exports[key] = self._value(found)
        elif name == "default" and file and file.is_commonjs:
            self.exports[key] = {"kind": "object", "props": {}}
        # In CommonJS, the other exports are members of the default one.
        if name == "default" and file and file.is_commonjs:
            members = {
                other: self._index.exported(module, other)
                for other in list(file.exports)[:80]
                if other != name
            }
            props = {other: {"type": self._value(one)} for other, one in members.items() if one}
            whole = self.reader.resolve(self.exports[key])
            self.exports[key] = whole | {"props": whole.get("props", {}) | props}

    def _value(self, found: Located) -> TypeJson:
        return self.reader.define(f"{found.file.path}#value {found.name}", lambda: self._read_value(found))

    def _read_value(self, found: Located) -> TypeJson:
        scope = TypeScope(found.file)
        nodes = found.file.declarations.get(found.name, [])
        annotated = next((node for node in nodes if node.type == "variable_declarator"), None)
        values = [
            node
            for node in nodes
            if node != annotated and not node.type.startswith(("interface", "type_alias"))
        ]
        if not values:
            return UNKNOWN
        if values[-1].type in CLASSES or f"{found.name}.prototype" in found.file.declarations:
            return self._class(found, values[-1])
        own = self._expression(values, scope)
        annotation = field(annotated, "type")
        declared = self.reader.resolve(self.reader.read(annotation, scope)) if annotation else UNKNOWN
        # `const Button: FC<Props> = (props) => ...`
        if own["kind"] == "function" and re.match(
            r": *(?:React\.)?(?:FC|FunctionComponent)<", text(annotation)
        ):
            props = self.reader.read(children(field(children(annotation)[0], "type_arguments"))[0], scope)
            return {"kind": "function", "overloads": [{"params": [{"type": props}], "returns": UNKNOWN}]}
        return declared if declared["kind"] == "function" else own

    def _expression(self, nodes: list[Node], scope: TypeScope, depth: int = 0) -> TypeJson:
        """Several nodes are a function's overloads, which hide the signature of its implementation."""
        node = unwrap(nodes[-1])
        if node.type in FUNCTIONS or node.type in _SIGNATURES:
            overloads = [one for one in nodes if one.type in _SIGNATURES] or [node]
            return {"kind": "function", "overloads": [self._signature(one, scope) for one in overloads[:20]]}
        if node.type == "regex":
            return {"kind": "builtin", "name": "RegExp", "of": []}
        if node.type in ("identifier", "shorthand_property_identifier"):
            found = self._index.local(scope.file, text(node))
            return self._value(found) if found else UNKNOWN
        if node.type == "new_expression" and (
            found := self._index.local(scope.file, text(field(node, "constructor")))
        ):
            return self._instance(found)
        if node.type in ("object", "internal_module") and depth < 2:
            members = {
                key_of(field(part, "key") or field(part, "name") or part): field(part, "value") or part
                for part in (children(node) if node.type == "object" else _exports_of_namespace(node))[:80]
            }
            props = {
                key: {"type": self._expression([value], scope, depth + 1)} for key, value in members.items()
            }
            return {
                "kind": "object",
                "props": {key: prop for key, prop in props.items() if prop["type"] != UNKNOWN},
            }
        return UNKNOWN

    def _signature(self, function: Node, outer: TypeScope) -> TypeJson:
        scope = self.reader.with_parameters(function, outer)
        body = field(function, "body")
        documented = _documented(function) if body and not scope.file.path.endswith(("ts", "tsx")) else {}
        params = [self._parameter(one, body, scope, documented) for one in parameters_of(function)]
        if body and re.search(rb"\barguments\b", body.text or b""):
            params.append({"type": UNKNOWN, "rest": True})
        if annotation := field(function, "return_type"):
            returns = self.reader.read(annotation, scope)
        else:
            returns = self._expression([body], scope) if body and unwrap(body).type in FUNCTIONS else UNKNOWN
        return {"params": params, "returns": returns}

    def _parameter(
        self, node: Node, body: Node | None, scope: TypeScope, documented: dict[str, tuple[Node, bool]]
    ) -> TypeJson:
        pattern = field(node, "pattern") or field(node, "left") or node
        default = field(node, "value") or field(node, "right")
        is_rest = pattern.type == "rest_pattern"
        pattern = children(pattern)[0] if is_rest else pattern
        annotation, optional = documented.get(
            text(pattern), (field(node, "type"), node.type == "optional_parameter")
        )
        found = self.reader.read(annotation, scope) if annotation else UNKNOWN
        is_typescript = scope.file.path.endswith(("ts", "tsx"))
        if (
            not annotation
            and is_typescript
            and (kind := literal_kind(default)) in ("string", "number", "boolean")
        ):
            found = {"kind": kind}
        resolved = self.reader.resolve(found)
        if is_rest:
            found = (
                resolved["of"]
                if resolved["kind"] == "array"
                else ANY
                if resolved == ANY
                else OPAQUE
                if annotation
                else UNKNOWN
            )
        elif resolved["kind"] == "unknown" or (resolved == ANY and not scope.variables):
            # In TypeScript, a parameter with no annotation gets its type from elsewhere.
            guess = unknown(guess_pattern(pattern, body, default))
            found = (
                guess | OPAQUE if is_typescript and resolved != ANY else guess if resolved != ANY else found
            )
        return {"type": found, "optional": optional or bool(default), "rest": is_rest} | (
            {} if annotation or is_typescript else {"untyped": True}
        )

    def _class(self, found: Located, node: Node) -> TypeJson:
        scope = self.reader.with_parameters(node, TypeScope(found.file))
        own = (
            [part for part in children(field(node, "body")) if text(field(part, "name")) == "constructor"]
            if node.type in CLASSES
            else [node]
        )
        base = self._base(found.file, node)
        inherited = self.reader.resolve(self._value(base)) if base else {}
        if own:
            overloads = [] if is_private(own[-1], "") else self._expression(own, scope).get("overloads", [])
        else:
            overloads = inherited.get("overloads", [_NO_ARGUMENTS])
        instance = self._instance(found)
        constructors = (
            []
            if node.type == "abstract_class_declaration"
            else [one | {"returns": instance} for one in overloads]
        )
        props = inherited.get("props", {}) | self._members(found, node, scope, static=True)
        return {"kind": "class", "overloads": constructors, "props": props}

    def _instance(self, found: Located) -> TypeJson:
        def read() -> TypeJson:
            file = found.file
            node = next(
                (
                    one
                    for one in file.declarations.get(found.name, [])
                    if one.type in CLASSES or one.type in FUNCTIONS
                ),
                None,
            )
            if node is None:
                return OPAQUE
            name = next((name for name, local in file.exports.items() if local == found.name), "")
            base = self._base(file, node)
            props = self.reader.resolve(self._instance(base)).get("props", {}) if base else {}
            props = props | self._members(
                found, node, self.reader.with_parameters(node, TypeScope(file)), static=False
            )
            self.classes += [(file.path, name)] if name else []
            return {"kind": "instance", "module": file.path, "name": name, "props": props}

        return self.reader.define(f"{found.file.path}#instance {found.name}", read)

    def _base(self, file: ParsedModule, node: Node) -> Located | None:
        heritage = next((part for part in children(node) if part.type == "class_heritage"), None)
        name = re.match(r"extends\s+([\w$]+)", text(heritage))
        return self._index.local(file, name[1]) if name else None

    def _members(self, found: Located, node: Node, scope: TypeScope, static: bool) -> dict[str, TypeJson]:
        groups: dict[str, list[Node]] = {}
        for part in children(field(node, "body")) if node.type in CLASSES else ():
            name = key_of(field(part, "name") or field(part, "property"))
            is_public = (
                name and name != "constructor" and not is_private(part, name) and not name.startswith("[")
            )
            if is_public and has_keyword(part, "static") == static and not has_keyword(part, "set"):
                groups.setdefault(name, []).append(part)
        for assignment in found.file.declarations.get(
            f"{found.name}.{'static' if static else 'prototype'}", []
        ):
            groups[text(field(field(assignment, "left"), "property"))] = [
                field(assignment, "right") or assignment
            ]
        props = {}
        for name, parts in groups.items():
            last = parts[-1]
            if annotation := field(last, "type") or (has_keyword(last, "get") and field(last, "return_type")):
                props[name] = {"type": self.reader.read(annotation, scope)}
            else:
                value = field(last, "value")
                props[name] = {
                    "type": UNKNOWN
                    if has_keyword(last, "get")
                    else self._expression([value] if value else parts, scope)
                }
        return props


def _documented(function: Node) -> dict[str, tuple[Node, bool]]:
    """The types in the function's JSDoc comment, and whether each parameter is optional."""
    statement = function
    while statement.parent and statement.parent.type not in (
        "program",
        "class_body",
        "object",
        "statement_block",
    ):
        statement = statement.parent
    comment = statement.prev_sibling
    found = {}
    for written, equals, bracket, name in _JSDOC_PARAM.findall(
        text(comment) if comment and comment.type == "comment" else ""
    ):
        written = (
            re.sub(r"\b(String|Number|Boolean)\b", lambda word: word[0].lower(), written)
            .replace(".<", "<")
            .replace("*", "any")
        )
        source = f"type T = {written}".encode()
        tree = parse("comment.ts", source)
        if tree and not tree.root_node.has_error and (node := field(tree.root_node.children[0], "value")):
            found[name] = (node, bool(equals or bracket))
    return found
