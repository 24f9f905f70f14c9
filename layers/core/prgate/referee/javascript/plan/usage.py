"""Guesses the type of a parameter that has none, from its default, its use and its name."""

import re
from collections import Counter

from tree_sitter import Node

from prgate.referee.javascript.protocol import TypeJson
from prgate.referee.javascript.syntax import FUNCTIONS, children, field, key_of, text, unwrap, walk

MAX_DEPTH = 3
_METHODS = {
    "string": "charAt charCodeAt codePointAt endsWith match matchAll normalize padEnd padStart repeat replace"
    " replaceAll split startsWith substr substring toLowerCase toUpperCase trim trimEnd trimStart",
    "array": "every filter find findIndex flat flatMap forEach join map pop push reduce reverse shift"
    " some sort splice unshift",
    "number": "toFixed toPrecision",
    "Date": "getDate getDay getFullYear getHours getMonth getTime getUTCDate toISOString",
    "sequence": "at concat includes indexOf lastIndexOf length slice",
}
_KIND_OF_METHOD = {name: kind for kind, names in _METHODS.items() for name in names.split()}
_LITERALS = {
    "string": "string",
    "template_string": "string",
    "number": "number",
    "true": "boolean",
    "false": "boolean",
    "array": "array",
}
_NAMES = (
    (r"(?:^(?:is|has|should|can)[A-Z]|(?i:enabled|disabled|flag)$)", "boolean"),
    (
        r"(?:^[nij]$|(?i:count|index|size|length|amount|price|total|num|number|limit|offset|width|height|rate|qty|quantity)$)",
        "number",
    ),
    (
        r"(?i:^s$|str|text|name$|path$|url$|key$|title|label|prefix|suffix|message|email|slug|word$|href)",
        "string",
    ),
    (r"(?i:^arr|list$|items$|values$)", "array"),
    (r"(?i:^(?:fn|cb|callback|predicate|handler)$)", "function"),
)
UNKNOWN: TypeJson = {"kind": "unknown"}


def literal_kind(node: Node | None) -> str | None:
    inner = unwrap(node) if node else None
    if inner and inner.type == "unary_expression" and text(inner).startswith("-"):
        return "number"
    return _LITERALS.get(inner.type) if inner else None


def unknown(guess: TypeJson | None) -> TypeJson:
    return UNKNOWN | ({"guess": guess} if guess else {})


def guess_pattern(
    pattern: Node, body: Node | None, default: Node | None = None, depth: int = 0
) -> TypeJson | None:
    """For a parameter or a variable, which may be destructured."""
    if pattern.type == "object_pattern":
        return {"kind": "object", "props": _destructured(pattern, body, depth)}
    if pattern.type == "array_pattern":
        return {
            "kind": "tuple",
            "of": [unknown(guess_pattern(part, body, None, depth + 1)) for part in children(pattern)],
        }
    name = text(pattern)
    uses = [node for node in walk(body) if node.type == "identifier" and text(node) == name] if body else []
    return _guess(name, uses, body, literal_kind(default), depth)


def _destructured(pattern: Node, body: Node | None, depth: int) -> dict[str, TypeJson]:
    props = {}
    for part in children(pattern):
        inner = field(part, "value") or part
        default, target = field(inner, "right"), field(inner, "left") or inner
        if part.type != "rest_pattern":
            guess = guess_pattern(target, body, default, depth + 1)
            props[key_of(field(part, "key") or target)] = {"type": unknown(guess), "optional": bool(default)}
    return props


def _guess(
    name: str, uses: list[Node], body: Node | None, default: str | None, depth: int
) -> TypeJson | None:
    if depth > MAX_DEPTH:
        return None
    votes = Counter({default: 5} if default else {})
    members: dict[str, list[Node]] = {}
    props: dict[str, TypeJson] = {}
    items: list[TypeJson | None] = []
    for use in uses[:60]:
        parent = use.parent
        if parent is None:
            continue
        if parent.type == "member_expression":
            key = text(field(parent, "property"))
            if key in _KIND_OF_METHOD:
                votes[_KIND_OF_METHOD[key]] += 3
                items.append(_callback_item(parent, key, depth))
            else:
                members.setdefault(key, []).append(parent)
        elif parent.type == "subscript_expression" and field(parent, "object") == use:
            votes["sequence"] += 1
            items.append(_guess("", [parent], body, None, depth + 1))
        elif (
            parent.type == "for_in_statement"
            and " of " in text(parent)[:80]
            and (left := field(parent, "left"))
        ):
            votes["array"] += 2
            items.append(guess_pattern(left, field(parent, "body"), None, depth + 1))
        elif (
            parent.type == "variable_declarator"
            and (pattern := field(parent, "name"))
            and pattern.type == "object_pattern"
        ):
            props |= _destructured(pattern, body, depth)
        elif kind := _kind_of_use(use, parent):
            votes[kind] += 1
    for key, found in members.items():
        is_tested = any(
            one.parent and one.parent.type in ("parenthesized_expression", "unary_expression")
            for one in found
        )
        props[key] = {"type": unknown(_guess(key, found, body, None, depth + 1)), "optional": is_tested}
    if props and not any(count >= 3 for count in votes.values()):
        return {"kind": "object", "props": props}
    named = next((kind for pattern, kind in _NAMES if re.search(pattern, name)), None)
    weak = [kind for kind in ("sequence", "boolean") if votes.pop(kind, 0)]
    kind = votes.most_common(1)[0][0] if votes else named or next(iter(weak), None)
    item = next(filter(None, items), None)
    if kind in ("array", "sequence"):
        array = {"kind": "array", "of": unknown(item)}
        return array if kind == "array" or item else {"kind": "union", "of": [array, {"kind": "string"}]}
    if kind == "Date":
        return {"kind": "builtin", "name": kind, "of": []}
    return {"kind": kind} | ({"overloads": []} if kind == "function" else {}) if kind else None


def _callback_item(member: Node, method: str, depth: int) -> TypeJson | None:
    """The type of an array's items, from the callback that is given them."""
    callback = next(iter(children(field(member.parent, "arguments"))), None)
    if callback is None or callback.type not in FUNCTIONS:
        return None
    params = children(field(callback, "parameters")) or [field(callback, "parameter") or callback]
    item = params[min(method == "reduce", len(params) - 1)]
    return guess_pattern(field(item, "pattern") or item, field(callback, "body"), None, depth + 1)


def _kind_of_use(use: Node, parent: Node) -> str | None:
    operator = text(field(parent, "operator"))
    if parent.type == "call_expression":
        return "function"
    if parent.type == "arguments":
        callee = text(field(parent.parent, "function"))
        if callee.startswith("Math.") or callee in ("Number.isInteger", "Number.isFinite"):
            return "number"
        if callee.endswith((".test", ".exec", "URIComponent", "JSON.parse", "parseInt", "parseFloat")):
            return "string"
        return "array" if callee == "Array.isArray" else None
    if operator == "typeof" and parent.parent:
        tested = next((key_of(part) for part in children(parent.parent) if part.type == "string"), "")
        return tested if tested in ("string", "number", "boolean", "function") else None
    if operator.rstrip("=") in ("-", "*", "/", "%", "**", "<", ">", "++", "--", "<<", ">>", "&", "|"):
        return "number"
    if operator in ("+", "+=", "===", "!==", "==", "!=", "||", "??"):
        other = next((part for part in children(parent) if part != use), None)
        return literal_kind(other) or ("number" if operator[0] == "+" else None)
    if parent.type == "template_substitution":
        return "string"
    is_condition = parent.type == "ternary_expression" and field(parent, "condition") == use
    return "boolean" if operator == "!" or is_condition or parent.type == "parenthesized_expression" else None
