"""What the calls in a program refer to, and which parameter each argument fills."""

import ast
import inspect
import itertools
from typing import Any

from ..execute.programs import WORD, Program
from .entry_points import EntryPoint
from .signatures import Parameter, PublicApi


class Callees:
    def __init__(self, api: PublicApi, entries: list[EntryPoint]) -> None:
        self.api, self.entries = api, entries

    def of(self, program: Program, function: ast.expr) -> Any:
        """A class that the program defines counts as its first base from the repository."""
        if isinstance(function, ast.Attribute):
            return getattr(self.of(program, function.value), function.attr, None)
        name = getattr(function, "id", None)
        for statement in program.tree.body:
            if isinstance(statement, ast.ClassDef) and statement.name == name:
                bases = [base for base in statement.bases if getattr(base, "id", None) != name]
                return next(filter(None, (self.of(program, base) for base in bases)), None)
        self.api.names.bind(self.api.version)
        return self.api.version.names.get(name or "")

    def parameters(self, program: Program, call: ast.Call) -> list[Parameter]:
        if (callee := self.of(program, call.func)) is not None:
            return self.api.parameters(callee) if self.api.is_ours(callee) else _standard_parameters(callee)
        if isinstance(call.func, ast.Attribute):
            named = (self.of(program, node) for node in ast.walk(call.func) if isinstance(node, ast.Name))
            elsewhere = (self.api.version.names.get(word) for word in WORD.findall(program.source))
            for kind in itertools.chain(named, (entry.thing for entry in self.entries), elsewhere):
                if isinstance(kind, type) and hasattr(kind, call.func.attr) and self.api.is_ours(kind):
                    return self.api.method_parameters(kind, call.func.attr)
        return []

    def arguments(self, program: Program, call: ast.Call) -> list[tuple[ast.expr, Parameter | None]]:
        parameters = self.parameters(program, call)
        by_name = {parameter.name: parameter for parameter in parameters}
        places = [one for one in parameters if one.kind <= inspect.Parameter.VAR_POSITIONAL]
        rest = itertools.repeat(places[-1] if places and places[-1].variadic else None)
        nodes = [node.value if isinstance(node, ast.Starred) else node for node in call.args]
        named = [
            (word.value, by_name.get(word.arg) or Parameter(word.arg)) for word in call.keywords if word.arg
        ]
        return [*zip(nodes, itertools.chain(places, rest), strict=False), *named]

    def built(self, program: Program, node: ast.expr) -> type | None:
        """The repository's class of which the expression builds an object."""
        kind = self.of(program, node.func) if isinstance(node, ast.Call) else None
        return kind if isinstance(kind, type) and self.api.is_ours(kind) else None


def _standard_parameters(callee: Any) -> list[Parameter]:
    """Those that matter of classes written in C, which have no signature to read."""
    names = {
        "datetime": ["tzinfo"],
        "time": ["tzinfo"],
        "timedelta": ["days", "seconds", "milliseconds", "microseconds"],
    }
    if getattr(callee, "__module__", None) != "datetime":
        return []
    hint = inspect.getmodule(callee).tzinfo  # type: ignore[union-attr]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return [
        Parameter(name, hint if name == "tzinfo" else int, 0, keyword)
        for name in names.get(callee.__name__, ())
    ]
