"""Cuts, out of a running test, the smallest program that makes the call it is making now.

Plain data is written out as it is at this moment. Objects are built by the test's own statements, classes and
functions come with their source, and everything public is imported.
"""

import ast
import builtins
import contextlib
import copy
import inspect
from dataclasses import dataclass
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from ..execute.programs import WORD, splice
from ..generate.signatures import EMPTY, PublicApi
from ..plan.definitions import is_private
from .slicer_syntax import (
    acts_on,
    assigned_by,
    definitions_in,
    first_line,
    references_in,
    running_expression,
    statements_before,
    tidy,
)
from .suite import Suite
from .to_source import NoSourceError, to_source

MAX_STATEMENTS = 30
MAX_FOLLOW_UPS = 8


@dataclass(frozen=True)
class Namespace:
    names: dict[str, Any]
    file: str
    line: int  # only the statements above it have run


class Slicer:
    def __init__(self, api: PublicApi, suite: Suite) -> None:
        self.api, self.suite = api, suite
        self.statements: list[str] = []
        self.taken: set[ast.AST] = set()
        self.bound: set[str] = set()
        self.building: list[int] = []
        self.here = Namespace({}, "", 0)

    def program(self, frame: FrameType) -> str:
        file, names = frame.f_code.co_filename, dict(frame.f_globals)
        outer = [frame]
        while (caller := outer[-1].f_back) and "<locals>" in outer[-1].f_code.co_qualname:
            outer.append(caller)  # a lambda's names are those of the test around it
        for one in reversed([one for one in outer if one.f_code.co_filename == file]):
            names |= one.f_locals
        node = running_expression(self._tree(file), frame.f_code, frame.f_lasti)
        self.here = Namespace(names, file, node.lineno)
        if isinstance(node, ast.ClassDef):
            self._take(node, self.here)
            return "\n".join([*self.statements, f"{node.name}()"])
        last = self._rewrite(node, self.here)
        if isinstance(node, ast.stmt):  # such as `cart["a"] = 1`, which shows in `cart`
            last += "\n" + WORD.findall(last.removeprefix("del "))[0]
        return tidy("\n".join([*self.statements, last]))

    def _tree(self, file: str) -> ast.Module:
        path = file.removeprefix(self.api.version.folder)
        return self.suite.trees.get(file) or self.suite.sources.outline(path).tree

    def _is_test(self, file: object) -> bool:
        return file in self.api.tests or file in self.suite.trees

    def _rewrite(self, node: ast.AST, scope: Namespace) -> str:
        text, references = references_in(node)
        edits = []
        for parts, start, ends in references:
            new, used = self._resolve(parts, scope)
            edits.append((start, ends[used - 1], new))
        return splice(text, edits)

    def _resolve(self, parts: list[str], scope: Namespace) -> tuple[str, int]:
        """What stands for a dotted name, and how many of its parts that takes up."""
        name, used = parts[0], 1
        if name in self.bound or (name not in scope.names and hasattr(builtins, name)):
            return name, 1
        value = scope.names[name]
        while used < len(parts) and (isinstance(value, ModuleType) or (name == "self" and used == 1)):
            holder, value, used = value, getattr(value, parts[used]), used + 1
            shared = isinstance(holder, ModuleType) and not isinstance(
                value, ModuleType | type | FunctionType
            )
            if shared and not is_private(f"{holder.__name__}.{parts[used - 1]}") and self._importable(holder):
                return self.api.names.add(holder.__name__, parts[used - 1]), used
        with contextlib.suppress(NoSourceError):
            text = to_source(value)
            return (f"({text})" if text[0] == "-" or " ** " in text[:12] else text), used
        is_object = not isinstance(
            value, ModuleType | type | FunctionType | MethodType
        ) and not self._is_record(value)
        if used == 1 and is_object and self._build(name, scope):
            return name, 1
        text = to_source(value, self._object)
        if text.isidentifier() or isinstance(value, FunctionType):
            return text, used
        if (variable := parts[used - 1]) not in self.bound:
            self.bound.add(variable)
            self.statements.append(f"{variable} = {text}")
            if is_object:
                self._follow(variable, statements_before(self._tree(scope.file), scope.line), scope)
        return variable, used

    def _importable(self, module: ModuleType) -> bool:
        return not self._is_test(getattr(module, "__file__", None)) and "prgate_guest" not in module.__name__

    def _build(self, name: str, scope: Namespace) -> bool:
        """Takes the statement that last assigned a variable, and those that have used it since."""
        earlier = statements_before(self._tree(scope.file), scope.line)
        places = [place for place, statement in enumerate(earlier) if name in assigned_by(statement)]
        if not places:
            return False
        made = earlier[places[-1]]
        self._take(made, Namespace(scope.names, scope.file, made.lineno))
        self._follow(name, earlier[places[-1] + 1 :], scope)
        return True

    def _follow(self, name: str, statements: list[ast.stmt], scope: Namespace) -> None:
        for statement in [one for one in statements if acts_on(one, name)][:MAX_FOLLOW_UPS]:
            self._take(statement, Namespace(scope.names, scope.file, statement.lineno))

    def _is_record(self, value: object) -> bool:
        """An object of the tests' own that only holds data. Its attributes say more than its class does."""
        kinds = type(value).__mro__[:-1]
        members = [name for kind in kinds for name, member in vars(kind).items() if callable(member)]
        homes = [getattr(inspect.getmodule(kind), "__file__", None) for kind in kinds]
        plain = set(members) <= {"__init__", "__repr__", "__str__", "__annotate_func__"}
        return plain and bool(getattr(value, "__dict__", None)) and all(map(self._is_test, homes))

    def _take(self, statement: ast.stmt, scope: Namespace) -> None:
        if statement not in self.taken:
            self.taken.add(statement)
            self.bound |= assigned_by(statement)
            if len(self.taken) > MAX_STATEMENTS:
                raise NoSourceError
            self.statements.append(self._rewrite(statement, scope))

    def _object(self, value: Any) -> str:
        if isinstance(value, ModuleType):
            if is_private(value.__name__) or not self._importable(value):
                raise NoSourceError
            return self.api.names.add(value.__name__, "")
        if isinstance(value, MethodType) and value.__self__ is self.here.names.get("self"):
            return self._test_method(value)
        if isinstance(value, MethodType) and not is_private(value.__name__):
            return f"{to_source(value.__self__, self._object)}.{value.__name__}"
        if self._is_record(value):
            return self._construct(value)
        if isinstance(value, type | FunctionType) and (defined := self._definition(value)):
            return defined
        shadowed = frozenset(name for name in self.bound if self.here.names.get(name) is not value)
        if "prgate_guest" not in str(getattr(value, "__module__", "")) and (
            name := self.api.name_of(value, shadowed)
        ):
            return name
        if callable(value) and hasattr(value, "__name__"):
            raise NoSourceError
        return self._construct(value)

    def _definition(self, value: Any) -> str | None:
        """For a class or a function of the tests' own."""
        code = inspect.unwrap(value).__code__ if isinstance(value, FunctionType) else None
        if code:
            function = inspect.unwrap(value)
            file, names = code.co_filename, function.__globals__ | inspect.getclosurevars(function).nonlocals
        elif self.here.file.endswith(">") and value.__module__ == "__main__":
            file, names = self.here.file, {}
        else:
            names = vars(inspect.getmodule(value) or builtins)
            file = names.get("__file__", "")
        if not self._is_test(file):
            return None
        nearby = file == self.here.file and ("<locals>" in value.__qualname__ or file.endswith(">"))
        nodes = definitions_in(self._tree(file)).get(value.__name__, [])
        if code:
            nodes = [node for node in nodes if first_line(node) == code.co_firstlineno]
        elif nearby:
            nodes = [node for node in nodes if node.lineno <= self.here.line][-1:] or nodes
        else:
            nodes = [node for node in nodes if not node.col_offset] or nodes
        scope = Namespace(
            (self.here.names | names if code else self.here.names) if nearby else names, file, nodes[0].lineno
        )
        if isinstance(nodes[0], ast.Lambda):
            return f"({self._rewrite(nodes[0], scope)})"
        self._take(nodes[0], scope)
        return str(value.__name__)

    def _test_method(self, method: MethodType) -> str:
        """A method of the test's own class becomes a function, since the class is no part of the call."""
        code = method.__func__.__code__
        if not self._is_test(code.co_filename):
            raise NoSourceError
        if (name := f"do_{code.co_name.lstrip('_')}") not in self.bound:
            nodes = definitions_in(self._tree(code.co_filename))[code.co_name]
            node = copy.deepcopy(next(node for node in nodes if first_line(node) == code.co_firstlineno))
            node.name, node.decorator_list = name, []
            names = method.__func__.__globals__ | {node.args.args.pop(0).arg: method.__self__}
            self._take(node, Namespace(names, code.co_filename, node.lineno))
        return name

    def _construct(self, value: object) -> str:
        """A fixture or a parameter: its class, called with the attributes that bear its parameters' names."""
        if id(value) in self.building or len(self.building) > 2:
            raise NoSourceError
        self.building.append(id(value))
        try:
            if self._is_record(value):
                fields = []
                for name in (name for name in dir(value) if name[0] != "_"):
                    with contextlib.suppress(Exception):
                        fields.append(f"{name}={to_source(getattr(value, name), self._object)}")
                return f"SimpleNamespace({', '.join(fields)})"
            name, arguments = self._object(type(value)), []
            for parameter in self.api.parameters(type(value)):
                held = getattr(value, parameter.name, getattr(value, f"_{parameter.name}", parameter.default))
                if not parameter.variadic and held is not parameter.default:
                    with contextlib.suppress(*([NoSourceError] if parameter.default is not EMPTY else [])):
                        text = to_source(held, self._object)
                        if parameter.default is EMPTY or (held and text != repr(parameter.default)):
                            arguments.append(f"{parameter.name}={text}")
            return f"{name}({', '.join(arguments)})"
        finally:
            self.building.pop()
