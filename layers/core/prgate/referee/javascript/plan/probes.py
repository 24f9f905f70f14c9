"""Puts coverage probes into a changed file. A probe sets one byte of the guest's `$hits`."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from prgate.referee.javascript.plan.definitions import ParsedModule
from prgate.referee.javascript.syntax import ERASED, FUNCTIONS, Insertions, children, end_of, field, text

_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_SHORT_CIRCUITS = ("&&", "||", "??")


class ProbedFile:
    """Probes are numbered from `first`, in source order. Only code in functions under `roots` gets any."""

    def __init__(self, file: ParsedModule, roots: Iterable[Node], first: int) -> None:
        wraps: list[tuple[int, int, str, str]] = []
        regions: list[tuple[int, int]] = []
        stack = [(root, False) for root in roots]
        while stack:
            node, inside = stack.pop()
            inside = inside or node.type in FUNCTIONS
            for region, wrap in _probes_of(node) if inside else ():
                regions.append((region.start_byte, region.end_byte))
                wraps.append(wrap)
            stack += [
                (child, inside) for child in children(node) if child.type not in ERASED and not child.is_error
            ]
        order = sorted(range(len(regions)), key=lambda index: (regions[index][0], -regions[index][1], index))
        insertions = Insertions()
        for number, index in enumerate(order, first):
            start, end, before, after = wraps[index]
            insertions.around(start, end, before.replace("@", f"$hits[{number}]=1"), after)
        self.source = insertions.apply(file.source)
        self.first, self.end = first, first + len(order)
        self._regions = [regions[index] for index in order]

    def within(self, nodes: Iterable[Node]) -> range:
        """The probes from the first of these nodes to the last."""
        spans = [(node.start_byte, node.end_byte) for node in nodes] or [(0, 0)]
        start, end = (bisect_left(self._regions, (offset,)) for offset in (min(spans)[0], max(spans)[1]))
        return range(self.first + start, self.first + end)

    def around(self, node: Node) -> int | None:
        """The innermost probe whose code holds the start of this node. None outside any function."""
        return next(self.enclosing(node), None)

    def enclosing(self, node: Node) -> Iterator[int]:
        """Every probe whose code holds the start of this node, the innermost first."""
        offset = node.start_byte
        for index in reversed(range(bisect_left(self._regions, (offset + 1,)))):
            if self._regions[index][1] > offset:
                yield self.first + index


def _probes_of(node: Node) -> list[tuple[Node, tuple[int, int, str, str]]]:
    """For each probe directly in this node: the code that it stands for, and the text to insert."""

    def expression(
        part: Node | None, region: Node | None = None
    ) -> list[tuple[Node, tuple[int, int, str, str]]]:
        return [(region or part, (part.start_byte, end_of(part), "(@,", ")"))] if part else []

    def branch(part: Node | None) -> list[tuple[Node, tuple[int, int, str, str]]]:
        return (
            [(part, (part.start_byte, end_of(part), "{@;", "}"))]
            if part and part.type != "statement_block"
            else []
        )

    kind = node.type
    if kind in FUNCTIONS and (body := field(node, "body")):
        if body.type != "statement_block":
            return expression(body, node)
        start = next((one.end_byte for one in children(body)[:1] if _is_directive(one)), body.start_byte + 1)
        return [(node, (start, start, ";@;", ""))]
    if kind in ("statement_block", "switch_case", "switch_default"):
        statements = children(node) if kind == "statement_block" else node.children_by_field_name("body")
        return [
            (one, (one.start_byte, one.end_byte, "@;", ""))
            for one in statements
            if one.type not in ERASED and not one.is_error and not _is_directive(one)
        ]
    if kind == "if_statement":
        return branch(field(node, "consequence"))
    if kind == "else_clause":
        return branch(children(node)[0])
    if kind in _LOOPS:
        return branch(field(node, "body"))
    if kind == "ternary_expression":
        return expression(field(node, "consequence")) + expression(field(node, "alternative"))
    if kind == "binary_expression" and text(field(node, "operator")) in _SHORT_CIRCUITS:
        return expression(field(node, "right"))
    return []


def _is_directive(statement: Node) -> bool:
    return statement.type == "expression_statement" and children(statement)[0].type == "string"
