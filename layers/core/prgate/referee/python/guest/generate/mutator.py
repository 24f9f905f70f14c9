"""Makes a new program from an earlier one, by small edits to its text."""

import ast
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ..execute.programs import DEFINITIONS, WORD, Edit, Program, fresh_name, parse, removal, splice, split
from ..plan.definitions import is_private
from .arguments import FUNCTIONS, Arguments
from .callees import Callees
from .entry_points import EntryPoint, use, variable_for
from .literals import number_source
from .signatures import Parameter

Site = Callable[[], list[Edit]]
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
# The weights of edits, against 1 for replacing an argument.
DROP_ARGUMENT, RESIZE, WRAP_OBJECT, DROP_OR_REPEAT_STATEMENT = 0.4, 1.5, 0.4, 0.3
REPLACE_EVERYWHERE, CALL_TWICE, SUBCLASS, SUBCLASS_IN_FOCUS = 1.5, 0.15, 0.15, 6
PER_MISS = 0.6
PLAIN_HINTS = (str, int, bool, float, bytes, str | None, int | None, bool | None)
P_BREAK_HINT = 0.2
# Chances. Where one draw chooses among several ways, each is the upper end of that way's range.
ADD_OWN_WORD, ADD_USUAL_IN_FOCUS, ADD_USUAL = 0.15, 0.6, 0.8
NUMBER_NEAR, NUMBER_NEW, NUMBER_RETYPED = 0.5, 0.68, 0.75
TEXT_EMPTY, TEXT_ALTERED, TEXT_NEW, TEXT_OWN_WORD, TEXT_AS_ITERATOR = 0.08, 0.55, 0.7, 0.77, 0.8
P_FLIP, P_ALTER_LONG_TEXT, P_ALTER_BYTES, P_RESHAPE, P_NOT_A_VARIABLE = 0.7, 0.9, 0.75, 0.3, 0.95
P_TESTED_CLASS, P_OTHER_KIND, P_EQUAL_FLOAT = 0.2, 0.06, 0.3
P_TARGET_ON_RESULT, P_TARGET_ON_OBJECT, P_AS_DECORATOR, P_KEYWORD = 0.7, 0.5, 0.3, 0.1


class Mutator:
    def __init__(
        self, values: Arguments, entries: list[EntryPoint], focus: set[str], owner: type | None
    ) -> None:
        self.values, self.entries, self.focus = values, entries, focus
        self.owner, self.callees = owner, Callees(values.api, entries)
        self.wrappers: list[str] = []  # classes that the tests build around another object
        self.api, self.rng, self.literals = values.api, values.rng, values.literals
        self.last: tuple[list[float], list[int]] = [], []  # a program's weights, and the places last edited
        self.endless = self.api.names.endless_iterators()
        self.sites = functools.lru_cache(maxsize=512)(self._sites)

    def mutate(self, source: str) -> str:
        mutators, weights = self.sites(source)
        count = self.rng.choice((1, 1, 1, 2, 2, 3))
        chosen = list(dict.fromkeys(self.rng.choices(range(len(weights)), weights, k=count)))
        self.last = weights, chosen
        return splice(source, [edit for place in chosen for edit in mutators[place]()])

    def discourage(self) -> None:
        """Lowers the weight of the places last edited, since that program missed the changed lines."""
        weights, chosen = self.last
        for place in chosen:
            weights[place] *= PER_MISS ** (1 / len(chosen))

    def learn(self, source: str) -> None:
        """Keeps a test's arguments, to pass them elsewhere."""
        program = parse(source)
        defined = _defined(program)
        self.literals.strings.passed += [
            value for _, value in program.constants() if type(value) is str and len(value) > 3
        ]
        for call in (node for node in ast.walk(program.tree) if isinstance(node, ast.Call)):
            if call.args and all(self.callees.built(program, one) for one in (call, call.args[0])):
                self.wrappers += {program.text(call.func)} - {*self.wrappers, *defined}
            for node, parameter in [(call, None), *self.callees.arguments(program, call)]:
                text = program.text(node)
                is_value = node is not call or isinstance(self.callees.of(program, call.func), type)
                if is_value and len(text) < 200 and defined.isdisjoint(WORD.findall(text)):
                    self.values.remember(parameter.name if parameter else "", text)

    def _sites(self, source: str) -> tuple[list[Site], list[float]]:
        program = parse(source)
        sites = list(self._program_sites(program))
        last_line = program.tree.body[-1].lineno
        for node in ast.walk(program.tree):
            weight = 2 if getattr(node, "lineno", 0) >= last_line else 1
            sites += [(weight * share, mutator) for share, mutator in self._node_sites(program, node)]
        return [mutator for _, mutator in sites], [weight for weight, _ in sites]

    def _node_sites(self, program: Program, node: ast.AST) -> Iterator[tuple[float, Site]]:
        children: list[tuple[ast.expr, Parameter | None]] = []
        if isinstance(node, ast.Call):
            children = self.callees.arguments(program, node)
            parameters = self.callees.parameters(program, node)
            given = {parameter.name for _, parameter in children if parameter}
            for parameter in (spare := [one for one in parameters if one.name not in given or one.variadic]):
                share = FOCUSED if parameter.name in self.focus else min(1, 1.5 / len(spare))
                yield share, functools.partial(self._add_argument, program, node, parameter)
            if kind := self.callees.built(program, node):
                yield from self._object_sites(program, node, kind)
            if node.keywords or len(node.args) > 1:
                yield (
                    DROP_ARGUMENT,
                    lambda: [removal(program, node, self.rng.choice([*node.args[-1:], *node.keywords]))],
                )
        elif isinstance(node, (*COLLECTIONS, ast.Dict)) and not isinstance(
            getattr(node, "ctx", 0), ast.Store
        ):
            yield RESIZE, lambda: [(*program.span(node), self._resize(program, node))]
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
            if isinstance(text := getattr(child, "value", None), str):
                share *= min(1 + len(text) / 15, 5)  # a long text has more places to edit
            yield share, functools.partial(self._replace, program, child, parameter_given)

    def _object_sites(self, program: Program, call: ast.Call, kind: type) -> Iterator[tuple[float, Site]]:
        if self.wrappers:
            yield (
                WRAP_OBJECT,
                lambda: [(*program.span(call), f"{self.rng.choice(self.wrappers)}({program.text(call)})")],
            )
        # What the tests do with a sibling class can be done with the target's.
        related = self.owner and any(
            self.api.is_ours(base) and base in kind.__mro__ for base in self.owner.__mro__
        )
        if related and self.owner not in kind.__mro__ and (name := self.api.name_of(self.owner)):
            yield 0.3 if name in program.source else 10, lambda: [(*program.span(call), f"{name}()")]

    def _program_sites(self, program: Program) -> Iterator[tuple[float, Site]]:
        body, end = program.tree.body, len(program.source)
        for subject, kind, node in self._subjects(program):
            yield 2 if len(body) < 8 else 0.5, functools.partial(self._use, program, subject, kind, node)
        for statement in body[:-1]:
            if isinstance(statement, ast.Expr):
                start, stop = program.span(statement)
                yield DROP_OR_REPEAT_STATEMENT, functools.partial(list, [(start, stop + 1, "")])
                yield (
                    DROP_OR_REPEAT_STATEMENT,
                    functools.partial(list, [(start, start, program.text(statement) + "\n")]),
                )
        if alike := _repeated_constants(program):
            yield REPLACE_EVERYWHERE, lambda: self._replace_all(program, self.rng.choice(alike))
        if self.owner and (name := self.api.name_of(self.owner)) and f"class My{name}" not in program.source:
            named = [node for node in ast.walk(program.tree) if getattr(node, "id", "") == name]
            # Code that names its own class, or asks for it, treats a subclass in some way.
            share = SUBCLASS_IN_FOCUS if self.focus & {name, "cls", "type", "class__"} else SUBCLASS
            yield from [(share, functools.partial(self._subclass, program, name, named))] * bool(named)
        last = split(program.source)[1]
        yield CALL_TWICE, lambda: [(end, end, f"\n{last}")]  # what a first call left behind

    def _replace_all(self, program: Program, nodes: list[Any]) -> list[Edit]:
        """A key that is declared in one place and used in another must change in both."""
        text = program.text(nodes[0])
        new = self.rng.choice(
            (self._replace(program, nodes[0], None)[0][2],) * 4 + ("''", "None", f"({text}, 1)")
        )
        return [(*program.span(node), new) for node in nodes]

    def _subclass(self, program: Program, name: str, named: list[ast.AST]) -> list[Edit]:
        chosen = self.rng.choice((named, [self.rng.choice(named)]))
        edits = [(*program.span(node), f"My{name}") for node in chosen]
        return [
            (0, len(program.source), f"class My{name}({name}):\n    pass\n{splice(program.source, edits)}")
        ]

    def use_result(self, source: str, kind: type | None, member: str) -> str:
        """For a program whose result is a function, or else an object of the repository's class `kind`."""
        if kind:
            (head, last), subject = split(source), fresh_name("result", source)
            usable = hasattr(kind, member) and not is_private(member)
            chosen = member if usable and self.rng.random() < P_TARGET_ON_RESULT else None
            text = use(self.values, kind, subject, chosen or self.rng.choice(self.api.members(kind)))
            return f"{head}{subject} = {last}\n{text}"
        if self.rng.random() < P_AS_DECORATOR:
            source += f"({self.rng.choice(FUNCTIONS)})"
        arguments = [self.values.anything() for _ in range(self.rng.choice((0, 1, 1, 1, 2, 2, 3)))]
        return f"{source}({', '.join(arguments + ['a=1'] * (self.rng.random() < P_KEYWORD))})"

    def corners(self, source: str) -> Iterator[str]:
        """The program with each list as an iterator, and empty. These are always tried."""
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
                kind = self.callees.of(program, call.func)
                if not (isinstance(kind, type) and any(base in wanted for base in kind.__mro__)):
                    continue
                if isinstance(statement, ast.Assign) and statement.value is call:
                    yield program.text(statement.targets[0]), kind, None
                else:
                    yield fresh_name(variable_for(kind.__name__), program.source), kind, call

    def _use(self, program: Program, subject: str, kind: type, call: ast.expr | None) -> list[Edit]:
        aimed = [entry.member for entry in self.entries if entry.member and entry.thing in kind.__mro__]
        members = aimed if aimed and self.rng.random() < P_TARGET_ON_OBJECT else self.api.members(kind)
        if not members:
            return []
        text = use(self.values, kind, subject, self.rng.choice(members))
        start, end = program.span(program.tree.body[-1])
        if call:
            return [(start, end, f"{subject} = {program.text(call)}\n{text}")]
        return [self.rng.choice(((start, end, text), (end, end, f"\n{text}"), (start, start, f"{text}\n")))]

    def _add_argument(self, program: Program, call: ast.Call, parameter: Parameter) -> list[Edit]:
        roll = self.rng.random()
        text = self._own_word(program) if roll < ADD_OWN_WORD else self.values.argument(parameter)
        # Given, yet false: the case that `x or default` gets wrong.
        if roll > (ADD_USUAL_IN_FOCUS if parameter.name in self.focus else ADD_USUAL):
            text = self.rng.choice(("''", "''", "0", "False", "[]", "{}", "None"))
        if parameter.kind is inspect.Parameter.VAR_POSITIONAL and call.args:
            end = program.span(call.args[-1])[1]
            return [(end, end, ", " + self.rng.choice((text, program.text(call.args[-1]))))]
        if parameter.kind in (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY):
            text = f"{parameter.name}={text}"
        elif parameter.kind is inspect.Parameter.VAR_KEYWORD:
            text = f"{self.rng.choice([*self.values.keys, 'a', 'key', 'default'])}={text}"
        end = program.span(call)[1] - 1
        return [(end, end, f", {text}" if call.args or call.keywords else text)]

    def _own_word(self, program: Program) -> str:
        """A name or string from the program itself, since objects often refer to their fields by name."""
        words = _own_words(program) or ["a"]
        one, other = repr(self.rng.choice(words)), repr(self.rng.choice(words))
        return self.rng.choice((one, one, f"({one},)", f"({one}, {other})"))

    def _replace(self, program: Program, node: ast.expr, parameter: Parameter | None) -> list[Edit]:
        text, roll = program.text(node), self.rng.random()
        value = program.value(node)
        # Another type would most likely break the hint, and then the result would not count.
        may_retype = not (parameter and parameter.hint in PLAIN_HINTS) or self.rng.random() < P_BREAK_HINT
        if self.values.kinds and self.rng.random() < P_TESTED_CLASS:
            new = self.values.of(self.rng.choice(self.values.kinds), 1)
        elif value is not ... and may_retype and self.rng.random() < P_OTHER_KIND:
            new = self.rng.choice(("None", "[]", "{}", f"[{text}]", f"({text},)", *_as_bytes(value)))
        elif isinstance(value, bool) and roll < P_FLIP:
            new = repr(not value)
        elif isinstance(value, int | float) and roll < NUMBER_RETYPED:
            number = self.literals.near(value) if roll < NUMBER_NEAR else self.literals.number()
            new = number_source(number) if roll < NUMBER_NEW else self.rng.choice(RETYPES).format(value)
        elif isinstance(value, str) and len(value) > 20 and roll < P_ALTER_LONG_TEXT:
            new = repr(self.literals.strings.alter(value))
        elif isinstance(value, str) and roll < TEXT_AS_ITERATOR:
            altered = self.literals.strings.alter(value) if roll < TEXT_ALTERED else self.literals.text()
            new = (
                repr(altered)
                if roll < TEXT_NEW
                else self._own_word(program)
                if roll < TEXT_OWN_WORD
                else f"iter({text})"
            )
            if roll < TEXT_EMPTY:  # the empty string is the corner that code most often misses
                new = "''"
        elif isinstance(value, bytes) and roll < P_ALTER_BYTES:
            new = repr(self.literals.strings.alter(value.decode("latin-1")).encode("latin-1", "replace"))
        elif (
            value is ...
            and may_retype
            and roll < P_RESHAPE
            and not isinstance(node, ast.Lambda | ast.Slice)
            and not self.endless.search(text)
        ):
            new = self.rng.choice(RESHAPES).format(text)
        elif roll > P_NOT_A_VARIABLE and (defined := sorted(_defined(program))):
            new = self.rng.choice(defined)
        else:
            new = self.values.argument(parameter) if parameter else self.values.anything()
        return [(*program.span(node), new)]

    def _resize(self, program: Program, node: Any) -> str:
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            items = [
                (f"{program.text(key)}: " if key else "**") + program.text(value) for key, value in pairs
            ]
            key = self.rng.choice([*self.values.keys, *_own_words(program), self.literals.text(), "a"])
            new = f"{key!r}: {self.values.anything(1)}"
        else:
            items = [program.text(item) for item in node.elts]
            like = self.rng.choice(node.elts) if items else None
            new = self._replace(program, like, None)[0][2] if like else self.values.anything(1)
            if like and type(program.value(like)) is int and self.rng.random() < P_EQUAL_FLOAT:
                new = f"{program.text(like)}.0"  # equal to it, so that the order among equals shows
        at, sample = self.rng.randint(0, len(items)), self.rng.sample
        items = self.rng.choice(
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


def _as_bytes(value: object) -> list[str]:
    encoded = value.encode(errors="replace") if isinstance(value, str) else None
    return [repr(encoded), repr(encoded + b"\xff")] if encoded is not None else []


def _defined(program: Program) -> set[str]:
    names = {getattr(statement, "name", "") for statement in program.tree.body}
    for statement in program.tree.body:
        for target in getattr(statement, "targets", ()):
            names |= {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
    return names - {""}


def _repeated_constants(program: Program) -> list[list[Any]]:
    places: dict[str, list[Any]] = {}
    for node, value in program.constants():
        if type(value) is str:
            places.setdefault(value, []).append(node)
    return [nodes for nodes in places.values() if len(nodes) > 1]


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
