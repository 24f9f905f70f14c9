"""Makes a new program from one that did something new, by small edits to its text."""

import ast
import functools
import inspect
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from .api import Parameter
from .entries import Entry, use, variable_for
from .literals import spell_number
from .programs import DEFINITIONS, WORD, Edit, Program, fresh_name, parse, removal, splice, split
from .values import FUNCTIONS, Values

Mutator = Callable[[], list[Edit]]
COLLECTIONS = (ast.List, ast.Tuple, ast.Set)
# The same items in another shape, and equal values of another type.
RESHAPES = (
    "iter({})",
    "iter({})",
    "list({})",
    "tuple({})",
    "set({})",
    "[{}]",
    "[{0}, {0}]",
    "list({})[::-1]",
)
RETYPES = ("float({})", "'{}'", "'{}'", "Decimal('{}')", "Fraction({})", "[{}]")
FOCUSED = 3  # how much more often an option that the changed lines name is tried
ENDLESS_ITERATOR = re.compile(r"(?<![.\w])(count|cycle|repeat)\(")


class Mutation:
    def __init__(self, values: Values, entries: list[Entry], focus: set[str], owner: type | None) -> None:
        self.values, self.entries, self.focus = values, entries, focus
        self.owner = owner
        self.wrappers: list[str] = []  # classes that the tests build around another object
        self.api, self.dice, self.literals = values.api, values.dice, values.literals
        self.sites = functools.lru_cache(maxsize=512)(self._sites)

    def mutate(self, source: str) -> str:
        mutators, weights = self.sites(source)
        chosen = self.dice.choices(mutators, cum_weights=weights, k=self.dice.choice((1, 1, 1, 2, 2, 3)))
        return splice(source, [edit for mutator in dict.fromkeys(chosen) for edit in mutator()])

    def learn(self, source: str) -> None:
        """Keeps a test's arguments, to pass them elsewhere."""
        program = parse(source)
        defined = _defined(program)
        for call in (node for node in ast.walk(program.tree) if isinstance(node, ast.Call)):
            if call.args and all(self._built(program, one) for one in (call, call.args[0])):
                self.wrappers += {program.text(call.func)} - {*self.wrappers, *defined}
            for node, parameter in [(call, None), *self._arguments(program, call)]:
                text = program.text(node)
                is_value = node is not call or isinstance(self._callee(program, call.func), type)
                if is_value and len(text) < 200 and defined.isdisjoint(WORD.findall(text)):
                    self.values.remember(parameter.name if parameter else "", text)

    def _built(self, program: Program, node: ast.expr) -> type | None:
        """The repository's class of which the expression builds an object."""
        kind = self._callee(program, node.func) if isinstance(node, ast.Call) else None
        return kind if isinstance(kind, type) and self.api.is_ours(kind) else None

    def _sites(self, source: str) -> tuple[list[Mutator], list[float]]:
        program = parse(source)
        sites = list(self._program_sites(program))
        last_line = program.tree.body[-1].lineno
        for node in ast.walk(program.tree):
            weight = 2 if getattr(node, "lineno", 0) >= last_line else 1
            sites += [(weight * share, mutator) for share, mutator in self._node_sites(program, node)]
        return [mutator for _, mutator in sites], list(itertools.accumulate(weight for weight, _ in sites))

    def _node_sites(self, program: Program, node: ast.AST) -> Iterator[tuple[float, Mutator]]:
        children: list[tuple[ast.expr, Parameter | None]] = []
        if isinstance(node, ast.Call):
            children = self._arguments(program, node)
            parameters = self._parameters(program, node)
            given = {parameter.name for _, parameter in children if parameter}
            for parameter in (spare := [one for one in parameters if one.name not in given or one.variadic]):
                share = FOCUSED if parameter.name in self.focus else min(1, 1.5 / len(spare))
                yield share, functools.partial(self._add_argument, program, node, parameter)
            if kind := self._built(program, node):
                yield from self._object_sites(program, node, kind)
            if node.keywords or len(node.args) > 1:
                yield (
                    0.4,
                    lambda: [removal(program, node, self.dice.choice([*node.args[-1:], *node.keywords]))],
                )
        elif isinstance(node, (*COLLECTIONS, ast.Dict)) and not isinstance(
            getattr(node, "ctx", 0), ast.Store
        ):
            yield 1.5, lambda: [(*program.span(node), self._resize(program, node))]
            items = [*filter(None, node.keys), *node.values] if isinstance(node, ast.Dict) else node.elts
            for item in items:
                yield min(1, 3 / len(items)), functools.partial(self._replace, program, item, None)
        elif (
            isinstance(node, ast.Assign | ast.Return) and node.value and not isinstance(node.value, ast.Call)
        ):
            children = [(node.value, None)]
        elif isinstance(node, ast.Subscript | ast.Compare | ast.Slice):
            children = [
                (child, None) for child in ast.iter_child_nodes(node) if isinstance(child, ast.Constant)
            ]
        for child, parameter_given in children:
            share = FOCUSED if parameter_given and parameter_given.name in self.focus else 1
            yield share, functools.partial(self._replace, program, child, parameter_given)

    def _object_sites(self, program: Program, call: ast.Call, kind: type) -> Iterator[tuple[float, Mutator]]:
        if self.wrappers:
            yield (
                0.4,
                lambda: [(*program.span(call), f"{self.dice.choice(self.wrappers)}({program.text(call)})")],
            )
        # What the tests do with a sibling class can be done with the target's.
        related = self.owner and any(
            self.api.is_ours(base) and base in kind.__mro__ for base in self.owner.__mro__
        )
        if related and self.owner not in kind.__mro__ and (name := self.api.name_of(self.owner)):
            yield 0.3 if name in program.source else 10, lambda: [(*program.span(call), f"{name}()")]

    def _program_sites(self, program: Program) -> Iterator[tuple[float, Mutator]]:
        body, end = program.tree.body, len(program.source)
        for subject, kind, node in self._subjects(program):
            yield 2 if len(body) < 8 else 0.5, functools.partial(self._use, program, subject, kind, node)
        for statement in body[:-1]:
            if isinstance(statement, ast.Expr):
                start, stop = program.span(statement)
                yield 0.3, functools.partial(list, [(start, stop + 1, "")])
                yield 0.3, functools.partial(list, [(start, start, program.text(statement) + "\n")])
        last = split(program.source)[1]
        yield 0.15, lambda: [(end, end, f"\n{last}")]  # what a first call left behind

    def use_result(self, source: str, kind: type | None, member: str) -> str:
        """For a program whose result is a function, or else an object of the repository's class `kind`."""
        if kind:
            (head, last), subject = split(source), fresh_name("result", source)
            chosen = member if self.dice.random() < 0.7 and hasattr(kind, member) else None
            text = use(self.values, kind, subject, chosen or self.dice.choice(self.api.members(kind)))
            return f"{head}{subject} = {last}\n{text}"
        if self.dice.random() < 0.3:  # perhaps a decorator
            source += f"({self.dice.choice(FUNCTIONS)})"
        arguments = [self.values.anything() for _ in range(self.dice.choice((0, 1, 1, 1, 2, 2, 3)))]
        return f"{source}({', '.join(arguments + ['a=1'] * (self.dice.random() < 0.1))})"

    def corners(self, source: str) -> Iterator[str]:
        """Too often decisive to leave to chance: each list that is passed in as an iterator, and empty."""
        program = parse(source)
        statements = [node for node in reversed(program.tree.body) if not isinstance(node, DEFINITIONS)]
        lists = [
            node for top in statements for node in ast.walk(top) if isinstance(node, ast.List | ast.ListComp)
        ]
        for form in ("iter({})", "[]"):
            yield from (
                splice(source, [(*program.span(node), form.format(program.text(node)))]) for node in lists[:3]
            )

    def _subjects(self, program: Program) -> Iterator[tuple[str, type, ast.expr | None]]:
        """The program's objects of the classes of interest: its variables, and those built in passing."""
        wanted = tuple(entry.thing for entry in self.entries if isinstance(entry.thing, type))
        for statement in program.tree.body if wanted else ():
            calls = ast.walk(statement) if isinstance(statement, ast.Expr | ast.Assign) else ()
            for call in (node for node in calls if isinstance(node, ast.Call)):
                kind = self._callee(program, call.func)
                if not (isinstance(kind, type) and any(base in wanted for base in kind.__mro__)):
                    continue
                if isinstance(statement, ast.Assign) and statement.value is call:
                    yield program.text(statement.targets[0]), kind, None
                else:
                    yield fresh_name(variable_for(kind.__name__), program.source), kind, call

    def _use(self, program: Program, subject: str, kind: type, call: ast.expr | None) -> list[Edit]:
        aimed = [entry.member for entry in self.entries if entry.member and entry.thing in kind.__mro__]
        members = aimed if aimed and self.dice.random() < 0.5 else self.api.members(kind)
        if not members:
            return []
        text = use(self.values, kind, subject, self.dice.choice(members))
        start, end = program.span(program.tree.body[-1])
        if call:
            return [(start, end, f"{subject} = {program.text(call)}\n{text}")]
        return [self.dice.choice(((start, end, text), (end, end, f"\n{text}"), (start, start, f"{text}\n")))]

    def _callee(self, program: Program, function: ast.expr) -> Any:
        """A class that the program defines counts as its first base from the repository."""
        if isinstance(function, ast.Attribute):
            return getattr(self._callee(program, function.value), function.attr, None)
        name = getattr(function, "id", None)
        for statement in program.tree.body:
            if isinstance(statement, ast.ClassDef) and statement.name == name:
                bases = [base for base in statement.bases if getattr(base, "id", None) != name]
                return next(filter(None, (self._callee(program, base) for base in bases)), None)
        self.api.names.bind(self.api.version)
        return self.api.version.names.get(name or "")

    def _parameters(self, program: Program, call: ast.Call) -> list[Parameter]:
        if (callee := self._callee(program, call.func)) is not None:
            return self.api.parameters(callee) if self.api.is_ours(callee) else _standard_parameters(callee)
        if isinstance(call.func, ast.Attribute):
            named = (
                self._callee(program, node) for node in ast.walk(call.func) if isinstance(node, ast.Name)
            )
            elsewhere = (self.api.version.names.get(word) for word in WORD.findall(program.source))
            for kind in itertools.chain(named, (entry.thing for entry in self.entries), elsewhere):
                if isinstance(kind, type) and hasattr(kind, call.func.attr) and self.api.is_ours(kind):
                    return self.api.method_parameters(kind, call.func.attr)
        return []

    def _arguments(self, program: Program, call: ast.Call) -> list[tuple[ast.expr, Parameter | None]]:
        parameters = self._parameters(program, call)
        by_name = {parameter.name: parameter for parameter in parameters}
        places = [one for one in parameters if one.kind <= inspect.Parameter.VAR_POSITIONAL]
        rest = itertools.repeat(places[-1] if places and places[-1].variadic else None)
        nodes = [node.value if isinstance(node, ast.Starred) else node for node in call.args]
        named = [
            (word.value, by_name.get(word.arg) or Parameter(word.arg)) for word in call.keywords if word.arg
        ]
        return [*zip(nodes, itertools.chain(places, rest), strict=False), *named]

    def _add_argument(self, program: Program, call: ast.Call, parameter: Parameter) -> list[Edit]:
        roll = self.dice.random()
        text = self._own_word(program) if roll < 0.15 else self.values.argument(parameter)
        if roll > 0.8:  # given, yet false: the case that `x or default` gets wrong
            text = self.dice.choice(("''", "''", "0", "False", "[]", "{}", "None"))
        if parameter.kind is inspect.Parameter.VAR_POSITIONAL and call.args:
            end = program.span(call.args[-1])[1]
            return [(end, end, ", " + self.dice.choice((text, program.text(call.args[-1]))))]
        if parameter.kind in (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY):
            text = f"{parameter.name}={text}"
        elif parameter.kind is inspect.Parameter.VAR_KEYWORD:
            text = f"{self.dice.choice([*self.values.keys, 'a', 'key', 'default'])}={text}"
        end = program.span(call)[1] - 1
        return [(end, end, f", {text}" if call.args or call.keywords else text)]

    def _own_word(self, program: Program) -> str:
        """Objects refer to their fields, and to one another, by name."""
        words = _own_words(program) or ["a"]
        one, other = repr(self.dice.choice(words)), repr(self.dice.choice(words))
        return self.dice.choice((one, one, f"({one},)", f"({one}, {other})"))

    def _replace(self, program: Program, node: ast.expr, parameter: Parameter | None) -> list[Edit]:
        text, roll = program.text(node), self.dice.random()
        value = program.value(node)
        if isinstance(value, bool) and roll < 0.7:
            new = repr(not value)
        elif isinstance(value, int | float) and roll < 0.75:
            number = self.literals.near(value) if roll < 0.5 else self.literals.number()
            new = spell_number(number) if roll < 0.68 else self.dice.choice(RETYPES).format(value)
        elif isinstance(value, str) and roll < 0.8:
            altered = self.literals.alter(value) if roll < 0.55 else self.literals.text()
            new = repr(altered) if roll < 0.7 else self._own_word(program) if roll < 0.77 else f"iter({text})"
            if roll < 0.08:  # the empty string is the corner that code most often misses
                new = "''"
        elif isinstance(value, bytes) and roll < 0.75:
            new = repr(self.literals.alter(value.decode("latin-1")).encode("latin-1", "replace"))
        elif (
            value is ...
            and roll < 0.3
            and not isinstance(node, ast.Lambda | ast.Slice)
            and not ENDLESS_ITERATOR.search(text)
        ):
            new = self.dice.choice(RESHAPES).format(text)
        elif roll > 0.95 and (defined := sorted(_defined(program))):
            new = self.dice.choice(defined)
        else:
            new = self.values.argument(parameter) if parameter else self.values.anything()
        return [(*program.span(node), new)]

    def _resize(self, program: Program, node: Any) -> str:
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            items = [
                (f"{program.text(key)}: " if key else "**") + program.text(value) for key, value in pairs
            ]
            key = self.dice.choice([*self.values.keys, *_own_words(program), self.literals.text(), "a"])
            new = f"{key!r}: {self.values.anything(1)}"
        else:
            items = [program.text(item) for item in node.elts]
            like = self.dice.choice(node.elts) if items else None
            new = self._replace(program, like, None)[0][2] if like else self.values.anything(1)
            if like and type(program.value(like)) is int and self.dice.random() < 0.3:
                new = f"{program.text(like)}.0"  # equal to it, so that the order among equals shows
        at, sample = self.dice.randint(0, len(items)), self.dice.sample
        items = self.dice.choice(
            (
                *(
                    [],
                    items[:1],
                    items[:at],
                    items[at:],
                    items[:at] + items[at + 1 :],
                    sample(items, len(items)),
                ),
                *([*items[:at], new, *items[at:]], [*items, new], [new, *items], [*items, *items][:40]),
                *(items[: at + 1] + items[at:], (items * 40)[: min(abs(self.literals.integer()), 120)]),
            )
        )
        body = ", ".join(items)
        if isinstance(node, ast.Tuple):
            return f"({body},)" if len(items) == 1 else f"({body})"
        return f"[{body}]" if isinstance(node, ast.List) else f"{{{body}}}"


def _standard_parameters(callee: Any) -> list[Parameter]:
    """Those that matter of classes written in C, which have no signature to read."""
    names = {"datetime": ["tzinfo"], "time": ["tzinfo"], "timedelta": ["days", "seconds", "microseconds"]}
    if getattr(callee, "__module__", None) != "datetime":
        return []
    hint = inspect.getmodule(callee).tzinfo  # type: ignore[union-attr]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return [
        Parameter(name, hint if name == "tzinfo" else int, 0, keyword)
        for name in names.get(callee.__name__, ())
    ]


def _defined(program: Program) -> set[str]:
    names = {getattr(statement, "name", "") for statement in program.tree.body}
    for statement in program.tree.body:
        for target in getattr(statement, "targets", ()):
            names |= {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
    return names - {""}


@functools.lru_cache(maxsize=64)
def _own_words(program: Program) -> list[str]:
    words = []
    for node in ast.walk(program.tree):
        if isinstance(node, ast.ClassDef):
            targets = [target for statement in node.body for target in getattr(statement, "targets", ())]
            words += [target.id for target in targets if isinstance(target, ast.Name)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 30:
            words.append(node.value)
    return words
