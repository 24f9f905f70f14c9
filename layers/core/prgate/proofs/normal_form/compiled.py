"""The normal forms of Go, Java and Rust."""

import re
from itertools import pairwise

from tree_sitter import Node

from prgate.proofs.normal_form.tree import CLOSERS, TreeForm, names

_GO_LISTS = names(
    "source_file statement_list import_spec_list var_spec_list const_declaration type_declaration"
    " field_declaration_list interface_type"
)
_GO_BLOCKS = names(
    "block expression_switch_statement type_switch_statement select_statement expression_case type_case"
    " default_case communication_case"
)
_GO_ENDS_A_LINE = names("break continue fallthrough return ++ -- ) ] }")  # https://go.dev/ref/spec#Semicolons
# The standard macros whose arguments are ordinary code. Any other macro may read its white space.
_RUST_MACROS = re.compile(
    rb"vec|e?print(?:ln)?|format|write(?:ln)?|panic|(?:debug_)?assert(?:_eq|_ne)?|matches|todo|unreachable"
    rb"|unimplemented"
)


_RUST_PLAIN = names("call_expression macro_invocation try_expression binary_expression struct_expression")


class GoForm(TreeForm):
    verbatim = names("interpreted_string_literal raw_string_literal rune_literal")
    trailing_comma = names("argument_list parameter_list literal_value type_arguments type_parameter_list")
    whole_expression = names(
        "argument_list expression_list if_statement for_statement expression_switch_statement"
        " parenthesized_expression"
    )

    def build(self) -> object | None:
        if re.search(rb'^\s*+(?:import\s*+\(?\s*+)?["`]C["`]|\bimport\b[^\n]{0,200}"C"', self.data, re.M):
            return None  # cgo compiles the comments
        # A build constraint counts only at the start of a line, and the old kind only before a blank line.
        constraints = re.findall(
            rb"^([^\n]*?)(//go:build|// ?\+build|//line )[^\n]*+((?:\n//[^\n]*+)*+\n\n)?", self.data, re.M
        )
        form = super().build()
        return form and (form, [(bool(start), kind, bool(blank)) for start, kind, blank in constraints])

    def shape(self, node: Node) -> object:
        if node.type not in _GO_LISTS:
            return super().shape(node)
        run_together = [
            first.is_named and second.is_named and not self.line_break_between(first, second)
            for first, second in pairwise(self.code_in(node))
        ]
        return super().shape(node), sum(run_together)

    def kept(self, node: Node) -> list[Node]:
        return [child for child in super().kept(node) if child.type != ";" or node.type not in _GO_LISTS]

    def spacing(self, before: Node, after: Node, gap: bytes) -> str | None:
        """Go ends the statement at this line break. tree-sitter reads on if that parses."""
        if not (before.is_named or before.type in _GO_ENDS_A_LINE):
            return None
        if b"\n" not in gap and after.type in ("case", "default"):
            return "no semicolon"
        if b"\n" in gap:
            around = self.enclosing(before, after)
            if around not in _GO_LISTS | _GO_BLOCKS or (
                after.type in ("{", ":", ";") and around != "statement_list"
            ):
                return "semicolon"
        return None


class JavaForm(TreeForm):
    verbatim = names("string_literal character_literal")
    trailing_comma = names("array_initializer element_value_array_initializer enum_body")
    whole_expression = names("return_statement variable_declarator argument_list parenthesized_expression")

    def comment_text(self, comment: Node) -> str:
        """Formatters wrap Javadoc anew and mark its paragraphs. Its words and tags must stay."""
        text = super().comment_text(comment)
        # An escape can end the comment, and `@deprecated` counts only at the start of a line.
        if not text.startswith("/**") or "\\u" in text:
            return text
        body = re.sub(r"(?m)^[ \t]*+\*++", "", text[2:-2])
        body = re.sub(r"(?m)^[ \t]*+(?=@)", "@", body)
        return "/** " + " ".join(re.sub(r"</?p>", " ", body).split()) + " */"


class RustForm(TreeForm):
    verbatim = names("string_literal raw_string_literal char_literal macro_definition")
    trailing_comma = names(
        "arguments parameters array_expression field_initializer_list field_declaration_list "
        "enum_variant_list"
        " ordered_field_declaration_list use_list struct_pattern tuple_struct_pattern slice_pattern"
        " type_arguments type_parameters"
    )
    whole_expression = names("return_expression arguments parenthesized_expression")

    def is_comment(self, node: Node) -> bool:
        """A doc comment is an attribute: it holds doc tests, and macros make help texts of it."""
        return super().is_comment(node) and not node.child_by_field_name("doc")

    def is_verbatim(self, node: Node) -> bool:
        if node.type == "macro_invocation":
            used = [self.text(node.children[0]), *re.findall(rb"\b(\w++)!\s*+[(\[{]", self.text(node))]
            return not all(map(_RUST_MACROS.fullmatch, used))
        return node.type in self.verbatim or node.type.endswith("_comment")

    def kept(self, node: Node) -> list[Node]:
        children = super().kept(node)
        # The comma after an arm is optional after a block, and after the last arm.
        if node.type in ("match_arm", "where_clause") and children[-1].type == ",":
            return children[:-1]
        return children

    def shape(self, node: Node) -> object:
        if node.type != "match_block":
            return super().shape(node)
        # Only the last arm, and an arm that ends in a brace, can do without its comma.
        arms = self.code_in(node)[1:-2]
        return super().shape(node), all(self.text(arm).endswith((b",", b"}")) for arm in arms)

    def unwrapped(self, node: Node, parent: Node) -> Node:
        """Also drops the braces that rustfmt puts around a long arm or closure that is one expression."""
        is_body = parent.type == "match_arm" or (
            parent.type == "closure_expression" and not parent.child_by_field_name("return_type")
        )
        inside = self.code_in(node) if is_body and node.type == "block" else []
        if len(inside) == 3 and inside[1].type in _RUST_PLAIN:
            return inside[1]
        return super().unwrapped(node, parent)

    def last_comma_is_optional(self, node: Node, last: Node) -> bool:
        if node.type in ("tuple_expression", "tuple_type", "tuple_pattern"):
            return sum(child.type == "," for child in node.children) > 1  # (a,) is a tuple and (a) is not
        if node.type == "token_tree":
            return node.parent is not None and node.parent.type == "macro_invocation"
        return node.type in self.trailing_comma and last.type != "base_field_initializer"

    def spacing(self, before: Node, after: Node, gap: bytes) -> str | None:
        # tree-sitter does not parse a macro's arguments, so it cannot tell `a < -b` from `a <- b`.
        touching = not gap and not (self.is_word(before) or self.is_word(after))
        if touching and not {before.type, after.type} & {*CLOSERS[:3], *"([{,;"}:
            return "joined" if self.enclosing(before, after) == "token_tree" else None
        return None
