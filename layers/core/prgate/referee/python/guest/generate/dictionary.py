"""Collects the constants, keys and classes in a target's source, from which inputs are built."""

import ast
import contextlib
import enum
import re
from collections.abc import Iterator
from inspect import Parameter
from types import FunctionType
from typing import Any

from ..protocol import PlannedTarget
from ..search.target import Target, parse_pieces
from .arguments import Arguments

POSITIONAL_CALLS = 12
REPORTING = ("warn", "warning", "debug", "info", "error", "exception")
PROSE = re.compile(r"\w+ [a-z]+ [a-z]+|^return$")
PART = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z]{4,}(?![a-z])")


def fill_dictionary(values: Arguments, target: Target) -> None:
    """Adds the constants and classes that the target holds or reads. Those on changed lines weigh more."""
    for node in _value_nodes(target.planned):
        values.literals.learn_code(node, changed=True)
    for tracer in (target.pair.old, target.pair.new):
        side, scope = tracer.version.name, target.scope(tracer)
        nodes = [node for top in target.nodes[side] for node in ast.walk(top)]
        values.literals.strings.side, messages = side, _messages(nodes)
        lines = set(target.planned["lines"][side])
        owner = getattr(scope.get(target.name.partition(".")[0]), "__dict__", {})
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            changed = getattr(node, "lineno", 0) in lines
            if node not in messages:
                values.literals.learn_code(node, changed=changed)
            if isinstance(node, ast.Name):
                _learn_global(values, scope.get(node.id), changed)
            elif isinstance(node, ast.Attribute):
                holder = getattr(node.value, "id", "self")
                _learn_global(values, getattr(scope.get(holder), "__dict__", owner).get(node.attr), changed)
                if holder not in ("self", "cls", *scope) and id(node) not in called:
                    _add(values.attributes, node.attr)
            elif isinstance(node, ast.Subscript):
                _add(values.keys, getattr(node.slice, "value", None))
            elif isinstance(node, ast.Call) and node.args:
                if getattr(node.func, "attr", "") in ("get", "pop"):
                    _add(values.keys, getattr(node.args[0], "value", None))
                elif changed and getattr(node.func, "id", "") == "isinstance":
                    values.kinds += _tested_kinds(values, target, node.args[-1], scope)


def _messages(nodes: list[ast.AST]) -> set[ast.AST]:
    """The texts of errors, logs and hints. They are no inputs, and would crowd out those that are."""
    tops: list[ast.AST] = [node for node in nodes if isinstance(node, ast.Raise)]
    tops += [node for node in nodes if getattr(getattr(node, "func", None), "attr", "") in REPORTING]
    tops += [
        hint for node in nodes for name in ("annotation", "returns") if (hint := getattr(node, name, None))
    ]
    return {node for top in tops for node in ast.walk(top) if type(getattr(node, "value", None)) is str}


def _learn_global(values: Arguments, known: Any, changed: bool) -> None:
    if isinstance(known, FunctionType) and values.api.is_ours(known):
        constants = known.__code__.co_consts
        values.literals.learn([one for one in constants if not (type(one) is str and PROSE.search(one))])
    else:
        values.literals.learn(known, changed=changed)


def _tested_kinds(values: Arguments, target: Target, node: ast.expr, scope: dict[str, Any]) -> list[type]:
    """The classes in an `isinstance`. Programs are written with the old version's."""
    kinds: list[Any] = []
    for one in getattr(node, "elts", [node]):
        for names in (target.scope(target.pair.old), scope):
            with contextlib.suppress(Exception):
                if re.fullmatch(r"[\w.]+", text := ast.unparse(one)):
                    found = eval(text, dict(names))
                    kinds += found if isinstance(found, tuple) else [found]
                    break
    return [kind for kind in kinds if isinstance(kind, type) and values.api.name_of(kind)]


def direct_checks(values: Arguments, target: Target) -> list[str]:
    """Programs that show what the statements of a module or a class set up, which no function need read."""
    planned, names = target.planned, values.api.names
    if planned["kind"] == "module":
        return [f"{names.add(planned['module'], '')}.{name}" for name in planned["reads"]]
    if (
        planned["kind"] == "function"
        or not (owner := target.owner())
        or not (name := values.api.name_of(owner))
    ):
        return []
    if issubclass(owner, enum.Enum):
        members = [
            member
            for member in owner.__members__
            if target.name in (owner.__name__, f"{owner.__name__}.{member}")
        ]
        return [f"{name}.{member}.value" for member in members[:100]]
    return [*_subclass_checks(values, target), *_positional_calls(values, owner, name)]


def _positional_calls(values: Arguments, owner: type, name: str) -> list[str]:
    """The search passes optional arguments by keyword, which hides a change in their order."""
    parameters = [one for one in values.api.parameters(owner) if one.kind is Parameter.POSITIONAL_OR_KEYWORD]
    calls = (", ".join(values.argument(one) for one in parameters) for _ in range(POSITIONAL_CALLS))
    return [f"{name}({arguments})" for arguments in calls]


def _subclass_checks(values: Arguments, target: Target) -> list[str]:
    """Programs that test an exception class's bases, which decide the handlers that catch it."""
    kinds = [target.scope(tracer).get(target.name) for tracer in (target.pair.new, target.pair.old)]
    errors = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseException)]
    if len(errors) < 2 or not (name := values.api.name_of(errors[1])):
        return []
    known = target.scope(target.pair.old)
    bases = [known.get(base.__name__, base) for error in errors for base in error.__mro__[1:-2]]
    return [f"issubclass({name}, {base})" for base in dict.fromkeys(map(values.api.name_of, bases)) if base]


def focus_words(planned: PlannedTarget, *, everywhere: bool = False) -> set[str]:
    """The names on the changed lines, which are often those of the options that matter."""
    nodes = _all_nodes(planned) if everywhere else _changed_nodes(planned)
    names = (getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes)
    return {name.lstrip("_") for name in names if name} - {"self", ""}


def words_for(target: PlannedTarget) -> list[str]:
    """The names by which a test would call a target."""
    names = [name for _, dotted in target["entries"] for name in dotted.split(".")]
    names += target["name"].split(".")[:-1]
    return list(dict.fromkeys(name for name in names if not name.startswith("_")))


def topics(planned: PlannedTarget) -> dict[str, float]:
    """Pieces of text, with weights, by which to know a test that reaches the target without naming it."""
    stem = planned["module"].rpartition(".")[2]
    names = " ".join([stem, planned["name"], *_downstream_names(planned)])
    found = {part.removesuffix("s"): 2.0 for part in map(str.lower, PART.findall(names))}
    changed = [*_changed_nodes(planned), *_value_nodes(planned)]
    for nodes, weight in ((_all_nodes(planned), 0.5), (changed, 2.0)):
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is str]
        found |= {text.lower(): weight for text in texts[:30] if 0 < len(text.strip()) < 30}
    return found


def _downstream_names(planned: PlannedTarget) -> Iterator[str]:
    """The methods and keywords to which the variables that the changed lines set are passed."""
    names = (node for node in _changed_nodes(planned) if isinstance(node, ast.Name))
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    for call in (node for node in _all_nodes(planned) if isinstance(node, ast.Call)):
        given = [(getattr(call.func, "attr", None), argument) for argument in call.args]
        for name, argument in [*given, *((word.arg, word.value) for word in call.keywords)]:
            if name and getattr(argument, "id", None) in assigned:
                yield name


def _all_nodes(planned: PlannedTarget) -> Iterator[ast.AST]:
    return (node for top in parse_pieces(planned["source"]["old"]) for node in ast.walk(top))


def _value_nodes(planned: PlannedTarget) -> Iterator[ast.AST]:
    return (node for top in parse_pieces([(1, text) for text in planned["values"]]) for node in ast.walk(top))


def _changed_nodes(planned: PlannedTarget) -> Iterator[ast.AST]:
    for side, pieces in planned["source"].items():
        lines = set(planned["lines"][side])
        nodes = (node for top in parse_pieces(pieces) for node in ast.walk(top))
        yield from (node for node in nodes if getattr(node, "lineno", 0) in lines)


def _add(names: list[str], name: object) -> None:
    if isinstance(name, str) and name not in names and name[:1] != "_":
        names.append(name)
