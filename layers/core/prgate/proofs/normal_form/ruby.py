"""The normal form of Ruby."""

import re

from tree_sitter import Node

from prgate.proofs.normal_form.tree import TreeForm, names

_BODIES = names(
    "program body_statement block_body then else do begin ensure block do_block parenthesized_statements"
    " method singleton_method class singleton_class module if unless elsif case case_match when in_clause"
    " rescue while until for"
)
# After a name, these start an argument or are operators, by the spaces around them and by whether the name
# is a local variable. tree-sitter does not know the variables.
_AMBIGUOUS = frozenset(b"-+*&[(/<%:?")
_SINGLE_QUOTED = re.compile(rb"'(?:[^\\']|\\.)*+'")
# No interpolation, and no escape but that of a quote or a backslash.
_PLAIN_DOUBLE_QUOTED = re.compile(rb'''"(?:[^\\"#]|\\[\\"']|#(?![{$@]))*+"''')


class RubyForm(TreeForm):
    verbatim = names(
        "string regex subshell heredoc_body delimited_symbol character bare_string bare_symbol uninterpreted"
    )
    trailing_comma = names("array hash argument_list")

    def token(self, node: Node) -> object:
        text = self.text(node)
        if node.type == "string" and _SINGLE_QUOTED.fullmatch(text):
            return "plain string", re.sub(rb"\\([\\'])", rb"\1", text[1:-1])
        if node.type == "string" and _PLAIN_DOUBLE_QUOTED.fullmatch(text):
            return "plain string", re.sub(rb"\\(.)", rb"\1", text[1:-1])
        return node.type, text

    def kept(self, node: Node) -> list[Node]:
        return [child for child in super().kept(node) if child.type != ";" or node.type not in _BODIES]

    def last_comma_is_optional(self, node: Node, last: Node) -> bool:
        return node.type in self.trailing_comma and last.type not in ("block_argument", "forward_argument")

    def spacing(self, before: Node, after: Node, gap: bytes) -> str | None:
        if b"\n" in gap:
            if before.type in ("..", "...") and after.type not in (")", "]"):
                return "range goes on"
            ends_a_value = self.is_word(before) or before.type in (")", "]", "}", "->")
            if not ends_a_value or after.type in (")", "]", "}") or self.enclosing(before, after) in _BODIES:
                return None
            # A chain goes on at a leading dot, but not across a blank line.
            chained = after.type in (".", "&.") and not re.search(rb"\n\s*?\n", gap)
            return None if chained else "line break"
        if gap and before.type in ("identifier", "constant", "super", "yield", "defined?"):
            first, following = self.data[after.start_byte], self.data[after.end_byte : after.end_byte + 1]
            if first in _AMBIGUOUS and (first in b"[(" or after.is_named or not following.isspace()):
                return "argument"
        is_unseparated = before.is_named and after.is_named and self.enclosing(before, after) in _BODIES
        return "no separator" if is_unseparated else None
