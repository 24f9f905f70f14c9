"""Findings that the two syntax trees prove: an error that no longer propagates, and a condition that is gone.

Each is reported only if nothing in the whole change could be the same code, moved or rewritten.
"""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from prgate.domain.referee import Finding, FindingKind
from prgate.referee.javascript.plan.changes import ChangedDefinition, line_after
from prgate.referee.javascript.protocol import SIDES, Side
from prgate.referee.javascript.syntax import (
    ERASED,
    FUNCTIONS,
    NAMES,
    children,
    field,
    text,
    tokens,
    unwrap,
    walk,
)

_PASSES_IT_ON = re.compile(
    r"\bthrow\b|\b(?:reject|exit|abort|fail|next|done|cb|callback|rethrow\w*|throw\w+)\("
)
# A test of the platform goes when support for one does, and says nothing about inputs.
_ENVIRONMENT = re.compile(r"\b(?:window|document|process|globalThis|global|navigator|__DEV__|import\.meta)\b")
_CONDITIONS = (
    "if_statement",
    "ternary_expression",
    "switch_case",
    "while_statement",
    "for_statement",
    "optional_chain",
)
_OWN_BODY = ERASED | FUNCTIONS


def structural_findings(changes: Sequence[ChangedDefinition]) -> list[Finding]:
    old, new = ([node for change in changes for node in _nodes(change, side)] for side in SIDES)
    kept = [change for change in changes if len(change.sides) == 2 and change.sides["new"].kind == "function"]
    findings: list[Finding] = []
    if len(list(_handlers(new))) > len(list(_handlers(old))):
        findings += [finding for change in kept for finding in _swallowed_errors(change)]
    if _count_conditions(new) < _count_conditions(old):
        added = {token.text for change in changes for token in change.changed["new"]}
        findings += [finding for change in kept for finding in _removed_branches(change, added)]
    return findings


def _nodes(change: ChangedDefinition, side: Side) -> list[Node]:
    return [node for root in change.sides[side].nodes for node in walk(root)] if side in change.sides else []


def _quote(node: Node | None) -> str:
    words = " ".join(text(node).split())
    return words if len(words) <= 100 else f"{words[:99]}…"


def _finding(kind: FindingKind, change: ChangedDefinition, line: int | None, **texts: str) -> Finding:
    fields = {"kind": kind, "path": change.pair.path, "name": change.name, "line": line}
    return Finding.model_validate(fields | texts)


def _handlers(nodes: list[Node]) -> Iterator[tuple[Node, Node]]:
    """Each handler that does not pass the error on, with the code that it guards."""
    for node in nodes:
        handler, guarded = field(node, "handler"), field(node, "body")
        if node.type == "call_expression" and text(field(field(node, "function"), "property")) == "catch":
            handler = next((one for one in children(field(node, "arguments")) if one.type in FUNCTIONS), None)
            guarded = field(field(node, "function"), "object")
        if handler and guarded and not _PASSES_IT_ON.search(text(field(handler, "body"))):
            yield handler, guarded


def _operations(nodes: Iterator[Node] | list[Node]) -> dict[str, Node]:
    """The calls and `throw` statements, by what they call."""
    return {
        "throw"
        if node.type == "throw_statement"
        else _quote(field(node, "function") or field(node, "constructor")): node
        for node in nodes
        if node.type in ("call_expression", "new_expression", "throw_statement")
    }


def _swallowed_errors(change: ChangedDefinition) -> Iterator[Finding]:
    old = _nodes(change, "old")
    guarded = _operations([node for _, body in _handlers(old) for node in walk(body)])
    exposed = _operations(old).keys() - guarded.keys()
    for handler, body in _handlers(_nodes(change, "new")):
        found = [node for name, node in _operations(walk(body, _OWN_BODY)).items() if name in exposed]
        if found:
            detail = f"an error from `{_quote(found[0])}` used to reach the caller, and now stops here"
            yield _finding(
                "swallowed-error", change, handler.start_point.row + 1, after=_quote(handler), detail=detail
            )


def _count_conditions(nodes: list[Node]) -> int:
    return sum(
        node.type in _CONDITIONS or text(field(node, "operator")) in ("&&", "||", "??") for node in nodes
    )


def _removed_branches(change: ChangedDefinition, added: set[str]) -> Iterator[Finding]:
    """`added` holds every token that the whole change adds."""
    new = _nodes(change, "new")
    # A call or a loop that is new may do the branch's work.
    is_rewritten = any(
        token.node.type in ("call_expression", "for_in_statement") for token in change.changed["new"]
    )
    if is_rewritten or len(change.changed["new"]) > 12:
        return
    remaining = "\0".join(token.text for token in change.sides["new"].tokens)
    for node in _nodes(change, "old"):
        if node.type not in ("if_statement", "ternary_expression") or not (test := field(node, "condition")):
            continue
        parts = tokens([test])
        # `if (a) return true; else return false` is commonly replaced by the value itself.
        if re.search(r"\btrue\b", text(node)) and re.search(r"\bfalse\b", text(node)):
            continue
        names = {token.text for token in parts if token.node.type in NAMES}
        is_kept = "\0".join(token.text for token in parts) in remaining and len(parts) > 1
        is_tested = any(
            names <= {text(one) for one in walk(other)}
            for branch in new
            if (other := field(branch, "condition"))
        )
        if names and not (is_kept or is_tested or names & added or _ENVIRONMENT.search(text(test))):
            condition = _quote(unwrap(test))
            detail = f"the condition `{condition}` is gone, and nothing in the change takes its place"
            yield _finding(
                "removed-branch", change, line_after(change, node), before=condition, detail=detail
            )
