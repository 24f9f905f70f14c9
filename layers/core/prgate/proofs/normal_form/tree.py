"""What the normal forms that are built on tree-sitter have in common."""

from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from prgate.languages.parsing import parse
from prgate.proofs.normal_form.directives import SourceComment, directives

CLOSERS = (")", "]", "}", ">", "|")
# A compiler reads the longest operator that it can. tree-sitter reads whichever one parses: `a--b`.
_FUSED = frozenset(b"++ -- && || ** // /* << <! <- .. == => -> :: <= != &^ ?? ?.".split())


def parse_whole(path: str, data: bytes) -> Node | None:
    """The root of the tree, or None if any of the text is an error or was not parsed."""
    tree = parse(path, data)
    if tree is None or tree.root_node.has_error or data[tree.root_node.end_byte :].strip():
        return None
    return tree.root_node


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


class TreeForm:
    """Keeps every node and token, unless a language's subclass says that it is redundant."""

    verbatim: frozenset[str] = frozenset()  # nodes whose text must stay the same to the byte
    trailing_comma: frozenset[str] = frozenset()  # lists whose last comma is optional
    whole_expression: frozenset[str] = frozenset()  # nodes in which brackets around an expression do nothing

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.data = text.encode()

    def build(self) -> object | None:
        root = parse_whole(self.path, self.data)
        return None if root is None else (self.shape(root), *self._spacing_and_directives(root))

    def shape(self, node: Node) -> object:
        if not node.child_count or self.is_verbatim(node):
            return self.token(node)
        return (node.type, *(self.shape(self.unwrapped(child, node)) for child in self.kept(node)))

    def token(self, node: Node) -> object:
        return node.type, self.text(node)

    def kept(self, node: Node) -> list[Node]:
        """The children that have a meaning."""
        children = self.code_in(node)
        ends_in_comma = len(children) > 3 and children[-2].type == "," and children[-1].type in CLOSERS
        if ends_in_comma and children[-3].type != "," and self.last_comma_is_optional(node, children[-3]):
            del children[-2]
        return children

    def last_comma_is_optional(self, node: Node, last: Node) -> bool:
        return node.type in self.trailing_comma

    def unwrapped(self, node: Node, parent: Node) -> Node:
        while node.type in ("parenthesized_expression", "parenthesized_type"):
            inside = self.code_in(node)
            if len(inside) != 3 or not self.brackets_are_redundant(inside[1], node, parent):
                break
            node = inside[1]
        return node

    def brackets_are_redundant(self, inner: Node, brackets: Node, parent: Node) -> bool:
        # Without its brackets, a literal in braces can be read as the block of an `if`.
        return parent.type in self.whole_expression and b"{" not in self.text(inner)

    def spacing(self, before: Node, after: Node, gap: bytes) -> str | None:
        """A label for the white space between two tokens, if the real compiler could give it a meaning."""
        return None

    def is_verbatim(self, node: Node) -> bool:
        return node.type in self.verbatim

    def is_comment(self, node: Node) -> bool:
        return node.type in ("comment", "line_comment", "block_comment")

    def comment_text(self, comment: Node) -> str:
        return self.text(comment).decode()

    def is_word(self, token: Node) -> bool:
        return token.is_named or token.type.isalpha()

    def code_in(self, node: Node) -> list[Node]:
        return [child for child in node.children if not self.is_comment(child)]

    def text(self, node: Node) -> bytes:
        return self.data[node.start_byte : node.end_byte]

    def line_break_between(self, before: Node, after: Node) -> bool:
        return b"\n" in self.data[before.end_byte : after.start_byte]

    def enclosing(self, before: Node, after: Node) -> str:
        """The type of the smallest node that holds both tokens."""
        node = before
        while node.end_byte < after.end_byte and node.parent:
            node = node.parent
        return node.type

    def _spacing_and_directives(self, root: Node) -> tuple[list[object], list[object]]:
        spacing: list[object] = []
        comments: list[SourceComment] = []
        word_lines: list[int] = []
        code: Node | None = None
        for previous, token in pairwise([None, *self._tokens(root)]):
            assert token
            # Text that the grammar gives no node for.
            if skipped := self.data[previous.end_byte if previous else 0 : token.start_byte].strip():
                spacing.append((len(word_lines), skipped))
            if self.is_comment(token):
                lines = token.start_point[0], token.end_point[0]
                comments.append(SourceComment(self.comment_text(token), *lines, len(word_lines)))
                continue
            if code and (label := self._label(code, token)):
                spacing.append((len(word_lines), label))
            word_lines += [token.start_point[0]] * self.is_word(token)
            code = token
        return spacing, directives(comments, word_lines)

    def _label(self, before: Node, after: Node) -> str | None:
        gap = self.data[before.end_byte : after.start_byte]
        if not gap and after.start_byte:
            pair = self.data[after.start_byte - 1 : after.start_byte + 1]
            if pair in _FUSED or (pair.isalnum() and self.is_word(before) and self.is_word(after)):
                return "fused"
        return self.spacing(before, after, gap)

    def _tokens(self, root: Node) -> Iterator[Node]:
        stack = [root]
        while stack:
            node = stack.pop()
            if node.child_count and not (self.is_verbatim(node) or self.is_comment(node)):
                stack += reversed(node.children)
            elif node.end_byte > node.start_byte and node is not root:
                yield node
