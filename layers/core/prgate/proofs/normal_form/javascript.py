"""The normal form of JavaScript, TypeScript and JSX."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from prgate.proofs.normal_form.tree import TreeForm, names

_STATEMENT_LISTS = names("program statement_block switch_case switch_default")
_MEMBER_LISTS = names("class_body object_type interface_body")
_ENDS_WITH_SEMICOLON = names(
    "expression_statement lexical_declaration variable_declaration return_statement throw_statement"
    " break_statement continue_statement debugger_statement do_statement import_statement export_statement"
    " type_alias_declaration function_signature import_alias"
)
# A statement without a semicolon runs on into a line that starts with one of these.
_CONTINUES = re.compile(rb"[-+*/%<>=?,.(\[`&|^]|(?:in|instanceof)\b")
_MODIFIERS = (b"get", b"set", b"static")
# https://tc39.es/ecma262/#sec-rules-of-automatic-semicolon-insertion, and TypeScript's additions
_NO_BREAK_AFTER = names(
    "return throw yield await break continue async using type declare abstract namespace module interface"
    " readonly public private protected override accessor asserts"
)
_NO_BREAK_BEFORE = names("++ -- => ! as satisfies is")
_NOT_AN_EXPRESSION_AT_THE_START = re.compile(rb"\{|(?:async\s++)?function\b|class\b|let\b")
_PRIMARY = names(
    "identifier this true false null undefined string template_string regex array object function_expression"
    " call_expression member_expression subscript_expression new_expression parenthesized_expression"
)
_CHAINS = names("call_expression member_expression subscript_expression non_null_expression")
_RELATIONS = names("< > <= >= >> >>> in instanceof")
_TYPE_SUFFIX = re.compile(rb"\s*+(?:<|!(?!=)|/[/*]|as\b|satisfies\b)")
_KEEPS_BRACKETS = names("new_expression decorator for_in_statement yield_expression")
_OPERATIONS = names("binary_expression unary_expression await_expression update_expression")
_SIMPLE_TYPES = names(
    "type_identifier predefined_type generic_type literal_type object_type tuple_type array_type lookup_type"
    " nested_type_identifier parenthesized_type"
)
_WHOLE_TYPE = names("type_annotation type_alias_declaration type_arguments parenthesized_type")
_CSS_TAG = re.compile(rb"styled[.(]|(?:css|keyframes|createGlobalStyle)`")
_HAS_KEY = names("pair pair_pattern property_signature")


class JavaScriptForm(TreeForm):
    verbatim = names("string regex")
    trailing_comma = names(
        "array object arguments formal_parameters named_imports export_clause object_pattern array_pattern"
        " enum_body tuple_type type_parameters"
    )
    whole_expression = names(
        "variable_declarator return_statement throw_statement expression_statement export_statement arguments"
        " array pair spread_element arrow_function jsx_expression template_substitution field_definition"
        " public_field_definition parenthesized_expression computed_property_name"
    )

    def shape(self, node: Node) -> object:
        kind = node.type
        if kind == "jsx_element":
            return (kind, *self._jsx_children(node))
        if kind == "jsx_attribute" and node.children[-1].type == "string":  # it has no escapes
            return kind, self.text(node.children[0]), self.text(node.children[-1])[1:-1]
        tagged = node.parent if kind == "template_string" else None
        if tagged and tagged.type == "call_expression" and _CSS_TAG.match(self.data, tagged.start_byte):
            return kind, *map(self._css_part, node.children)
        if kind == "union_type" and len(members := self.code_in(node)) == 2:  # a leading |
            return self.shape(self.unwrapped(members[1], node))
        if kind == "formal_parameters" and node.parent and node.parent.type == "arrow_function":
            inside = self.kept(node)[1:-1]
            if len(inside) == 1 and re.fullmatch(rb"[\w$]+", name := self.text(inside[0])):
                return "identifier", name  # (x) => and x =>
        shape = super().shape(node)
        if kind in _HAS_KEY and isinstance(shape, tuple) and shape[1][0] == "string":
            is_name = re.fullmatch(rb"[A-Za-z_$][\w$]*", shape[1][1])
            return (kind, ("property_identifier", shape[1][1]), *shape[2:]) if is_name else shape
        if kind in ("expression_statement", "arrow_function", "export_statement"):
            return shape, self._how_it_starts(node)
        if kind in _STATEMENT_LISTS or kind in _MEMBER_LISTS:
            return shape, tuple(self._missing_semicolons(node))
        return shape

    def token(self, node: Node) -> object:
        text = self.text(node)
        if node.type == "string":
            return "string", re.sub(rb"""\\(['"])|(\\.)""", rb"\1\2", text[1:-1], flags=re.S)
        if node.type == "number" and (parts := re.fullmatch(rb"(0|[1-9]\d*|)\.(\d*?)0*", text)):
            return "number", (parts[1] or b"0") + (b"." + parts[2] if parts[2] else b"")
        return node.type, text.lower() if node.type == "number" else text

    def kept(self, node: Node) -> list[Node]:
        children, kind = super().kept(node), node.type
        if kind in _STATEMENT_LISTS:
            return [child for child in children if child.type != "empty_statement"]
        if kind in _MEMBER_LISTS or kind in _ENDS_WITH_SEMICOLON:
            separators = (";", ",") if kind in _MEMBER_LISTS else (";",)
            in_for = children[-1].type == ";" and node.parent and node.parent.type == "for_statement"
            return [child for child in children if in_for or child.type not in separators]
        if kind == "new_expression" and children[-1].type == "arguments" and children[-1].child_count == 2:
            return children[:-1]  # new A() and new A
        return children

    def last_comma_is_optional(self, node: Node, last: Node) -> bool:
        if node.type == "type_parameters" and self.path.endswith(".tsx") and node.named_child_count == 1:
            return False  # <T,> is not a tag
        after_rest = self.text(last).startswith(b"...") and node.type.endswith(("_pattern", "_parameters"))
        return node.type in self.trailing_comma and not after_rest

    def brackets_are_redundant(self, inner: Node, brackets: Node, parent: Node) -> bool:
        kind, around = inner.type, parent.type
        if brackets.type == "parenthesized_type":
            in_union = around == "union_type" and kind == "intersection_type"
            return kind in _SIMPLE_TYPES or around in _WHOLE_TYPE or in_union
        if kind == "sequence_expression" or self.text(inner) in (b"let", b"async"):
            return False
        if (comment := brackets.prev_sibling) and self.is_comment(comment) and b"@" in self.text(comment):
            return False  # a cast in JSDoc
        if around not in self.whole_expression and self._may_be_misread(inner, brackets):
            return False
        operator = _operator(inner)
        if operator == "in" or (operator == "<" and around in ("arguments", "array")):
            return False  # without brackets, these can be read as `for (a in b)` or as type arguments
        if around.endswith(("assignment_expression", "assignment_pattern")):
            return brackets != parent.children[0]
        if around in self.whole_expression or (
            around == "ternary_expression" and brackets != parent.children[0]
        ):
            return True
        if kind.startswith("jsx_"):
            return _operator(parent) in ("&&", "||", "??")
        if kind in _PRIMARY:
            return around not in _KEEPS_BRACKETS and not _is_optional(inner)
        if around == "binary_expression":
            both = {operator, _operator(parent)}
            refused = "**" in both or ("??" in both and both & {"&&", "||"}) or both <= _RELATIONS
            return kind in _OPERATIONS and not refused
        return around == "ternary_expression" and kind in _OPERATIONS

    def spacing(self, before: Node, after: Node, gap: bytes) -> str | None:
        if b"\n" not in gap or after.type == ";":
            return None
        if before.type in _NO_BREAK_AFTER and before.parent and before.parent.end_byte > after.start_byte:
            return "line break"
        is_suffix = after.type in _NO_BREAK_BEFORE or (
            after.type == "[" and after.parent and after.parent.type in ("array_type", "lookup_type")
        )
        return "line break" if is_suffix and after.prev_sibling else None

    def is_word(self, token: Node) -> bool:
        is_space = token.type == "string" and self.text(token)[1:-1] == b" "
        return super().is_word(token) and token.type != "jsx_text" and not is_space

    def _may_be_misread(self, inner: Node, brackets: Node) -> bool:
        """tree-sitter binds `<T>`, `!` and `as` too loosely: it reads `await a<T>()` as `(await a)<T>()`."""
        start = inner
        while start.type in _CHAINS:
            start = start.children[0]
        if start.type in _PRIMARY and start.type != "new_expression":
            return False
        has_cast = inner.type in _OPERATIONS and re.search(rb"\b(?:as|satisfies)\b", self.text(inner))
        return bool(start != inner or has_cast or _TYPE_SUFFIX.match(self.data, brackets.end_byte))

    def _css_part(self, part: Node) -> object:
        """Formatters indent the CSS in a styled component, where indentation means nothing."""
        is_plain = part.type == "string_fragment"
        return re.sub(rb"\n[ \t]++", b"\n", self.text(part)) if is_plain else self.shape(part)

    def _how_it_starts(self, node: Node) -> object:
        """Brackets at the start of a statement tell an object from a block, and a string from a directive."""
        body = [child for child in self.code_in(node) if child.is_named][-1:]
        if node.type == "expression_statement" and body[0].type == "string":
            return self.text(body[0])[1:-1]
        return bool(body and _NOT_AN_EXPRESSION_AT_THE_START.match(self.data, body[0].start_byte))

    def _missing_semicolons(self, node: Node) -> Iterator[bytes]:
        """Where tree-sitter ends a statement that the language might not end."""
        for first, second in pairwise(self.code_in(node)):
            last = first
            while last.child_count and (code := self.code_in(last)):
                last, first = code[-1], last if last.type in _ENDS_WITH_SEMICOLON else first
            is_member = node.type in _MEMBER_LISTS and first.type.endswith(("field_definition", "_signature"))
            if last.type == ";" or not second.is_named or second.type == "empty_statement":
                continue
            if (
                first.type == "export_statement"
                and last.type == "}"
                and first.child_by_field_name("declaration")
            ):
                continue
            if is_member or first.type in _ENDS_WITH_SEMICOLON:
                runs_on = _CONTINUES.match(self.data, second.start_byte) or self.text(last) in _MODIFIERS
                if runs_on or not self.line_break_between(last, second):
                    yield self.text(last)

    def _jsx_children(self, node: Node) -> Iterator[object]:
        """The tags, expressions and rendered text. `{" "}` is a space, unless the element counts children."""
        counts_children = re.match(rb"<Trans\b", self.data[node.start_byte : node.start_byte + 7])
        text, at = b"", node.start_byte
        for child in node.children:
            if child.type in ("jsx_text", "html_character_reference"):
                continue
            text += _rendered(self.data[at : child.start_byte])
            at = child.end_byte
            inside = (
                [self.text(part) for part in self.code_in(child)[1:-1]]
                if child.type == "jsx_expression"
                else None
            )
            if inside in ([], [b'" "'], [b"' '"]) and not counts_children:
                text += b" " if inside else b""
                continue
            yield text
            yield self.shape(child)
            text = b""


def _rendered(text: bytes) -> bytes:
    """JSX drops white space that contains a line break, and joins the lines of a text with one space."""
    return b" ".join(filter(None, re.split(rb"(?<![ \t])[ \t]*+\n[ \t\n]*+", text)))


def _operator(node: Node) -> str | None:
    operator = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    return operator.type if operator else None


def _is_optional(node: Node) -> bool:
    """Whether this is a chain with `?.`, at which brackets stop the short circuit."""
    while node.child_count:
        if any(child.type in ("optional_chain", "?.") for child in node.children):
            return True
        node = node.children[node.type == "parenthesized_expression"]
    return False
