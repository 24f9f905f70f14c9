"""Random calls that show whether a mutation changes behaviour. Independent of the referee's search."""

import ast
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from prgate.bench.mutations import Function

BATCH = 60
RAISED = "--"

# By the words of an annotation that admit them.
_VALUES = {
    "int|float|Number\\w*": ("0", "1", "2", "3", "-2", "7", "1100"),
    "float|Number\\w*": ("2.5", "-0.25"),
    "bool": ("True", "False"),
    "None|Optional": ("None",),
    "str": ("''", "'a'", "'banana'", "'Two words'", "'12'"),
    "bytes": ("b'xy'",),
    "[Ll]ist|Sequence|Iterable|Collection": (
        *("[]", "[5]", "[3, 1, 2]", "[4, 4, 9, 1, 4, 6, 9]", "['a', 'b']", "['pear', 'fig', 'plum']"),
        *("[[1, 4], [2, 3], []]", "[(1, 'a'), (2, 'b'), (1, 'c')]", "[{'a': 1}, {'a': 2, 'b': 0}]"),
    ),
    "[Tt]uple|Sequence|Iterable": ("(8, 0, 8)",),
    "[Ss]et|Collection": ("{2, 6}",),
    "Iterator|Iterable": ("iter([6, 5, 7])",),
    "[Dd]ict|Mapping": ("{}", "{'a': 1, 'b': 2}", "{1: 5, 2: 6, 3: 5}", "{'a': {'b': 3}}"),
    "Callable": (
        *("str", "len", "sum", "(lambda x: x)", "(lambda x: x % 2)", "(lambda x: x[0])", "(lambda x: -x)"),
        *("(lambda x, y: x - y)", "(lambda x, y=1: [x, y])", "(lambda *a, **k: (a, k))"),
    ),
}
_ANY = tuple(value for values in _VALUES.values() for value in values)
_ROUNDS, _TRIES, _KEPT = 3, 3 * BATCH, 90

# Runs in the sandbox, at the end of the module under test. Each outcome becomes two characters.
_HARNESS = """

def pool_outcomes(start, stop):
    import builtins as b, collections.abc as abc, itertools, re, zlib

    def shown(value, depth):
        if depth > 5 or b.callable(value):
            return "..."
        if b.isinstance(value, abc.Mapping):
            return b.sorted(b.repr(shown(item, depth + 1)) for item in value.items())
        if b.isinstance(value, abc.Set):
            return b.sorted(b.repr(shown(item, depth + 1)) for item in value)
        if b.isinstance(value, (b.list, b.tuple, abc.Iterator)):
            return [shown(item, depth + 1) for item in itertools.islice(value, 20)]
        if b.hasattr(value, "__dict__"):
            return shown({k: v for k, v in b.vars(value).items() if k[:1] != "_"}, depth + 1)
        return re.sub("0x[0-9a-f]+", "", b.repr(value))

    outcomes = ""
    for call in pool_calls[start:stop]:
        try:
            outcomes += "%02x" % (zlib.crc32(b.ascii(shown(call(), 0)).encode()) % 256)
        except b.Exception:
            outcomes += "--"
    return outcomes

"""


@dataclass(frozen=True, slots=True)
class Shape:
    """A call with `{}` for each value, and the values that each may take."""

    text: str
    slots: tuple[Sequence[str], ...] = ()

    def then(self, text: str, arguments: "Shape | None" = None) -> "Shape":
        if arguments is None:
            return Shape(self.text + text, self.slots)
        return Shape(f"{self.text}{text}({arguments.text})", self.slots + arguments.slots)


def with_harness(source: bytes, calls: Sequence[str]) -> bytes:
    listed = "".join(f"    lambda: {call},\n" for call in calls)
    return source + f"{_HARNESS}\npool_calls = [\n{listed}]\n".encode()


def outcomes(shown: str, count: int) -> list[str | None]:
    """From the text of what `pool_outcomes` returned. None for each call of a batch that did not end."""
    found = re.fullmatch(rf"['\"]([0-9a-f-]{{{2 * count}}})['\"]", shown.partition("\n")[0])
    return [found and found[1][2 * at : 2 * at + 2] for at in range(count)]


def shapes_of(function: Function, owner: ast.ClassDef | None) -> list[Shape]:
    one = Shape("{}", (_ANY,))
    if owner is None:
        calls = [Shape("").then(function.name, arguments) for arguments in _argument_lists(function, 0)]
        # What it gives may be a function, whose behaviour shows only when that is called.
        return [*calls, *calls, *(call.then("", one) for call in calls)]
    decorators = {getattr(node, "id", None) or getattr(node, "attr", "") for node in function.decorator_list}
    start = next((n for n in owner.body if isinstance(n, Function) and n.name == "__init__"), None)
    objects = [Shape("").then(owner.name, a) for a in (_argument_lists(start, 1) if start else [Shape("")])]
    if function is start:
        return [*objects, *(made.then("", one) for made in objects)]
    if decorators & {"property", "cached_property"}:
        return [made.then(f".{function.name}") for made in objects]
    lists = list(_argument_lists(function, "staticmethod" not in decorators))
    return [made.then(f".{function.name}", arguments) for made in objects for arguments in lists]


def gather(
    shapes: Sequence[Shape], run: Callable[[list[str]], list[str | None]], rng: random.Random
) -> list[str]:
    """Random calls, and variations of those that return. Empty if none does."""
    working: list[tuple[Shape, list[str]]] = []
    refused: list[str] = []
    tried: set[str] = set()
    for _ in range(_ROUNDS if shapes else 0):
        batch = {}
        for _ in range(_TRIES):
            shape = rng.choice(shapes)
            kin = dict(enumerate(rng.choice(working)[1])) if working and rng.random() < 0.8 else {}
            values = [
                kin[at] if kin.get(at) in slot and rng.random() < 0.7 else rng.choice(slot)
                for at, slot in enumerate(shape.slots)
            ]
            batch[shape.text.format(*values)] = (shape, values)
        calls = [call for call in batch if call not in tried]
        tried.update(calls)
        for call, outcome in zip(calls, run(calls), strict=True):
            if outcome == RAISED:
                refused.append(call)
            elif outcome:
                working.append(batch[call])
        if len(working) >= BATCH:
            break
    good = [shape.text.format(*values) for shape, values in rng.sample(working, min(_KEPT, len(working)))]
    # Some that raise too, since a mutation may drop a refusal.
    return good and good + refused[-30:]


def _argument_lists(function: Function, bound: int) -> Iterator[Shape]:
    def listing(by_place: Sequence[ast.arg], by_name: Sequence[ast.arg]) -> Shape:
        text = ", ".join(["{}"] * len(by_place) + [f"{each.arg}={{}}" for each in by_name])
        return Shape(text, tuple(map(_values_for, (*by_place, *by_name))))

    signature = function.args
    positional = [*signature.posonlyargs, *signature.args][bound:]
    least = max(0, len(positional) - len(signature.defaults))
    keywords = list(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
    needed = [name for name, default in keywords if default is None]
    every = positional + ([signature.vararg] * 3 if signature.vararg else [])
    yield from (listing(every[:count], needed) for count in range(least, len(every) + 1))
    optional = [*positional[least + 1 :], *(name for name, default in keywords if default is not None)]
    yield from (listing(positional[:least], [*needed, name]) for name in optional)


def _values_for(parameter: ast.arg) -> Sequence[str]:
    """A value that its annotation rules out would prove nothing."""
    hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
    # What a container holds is no alternative to the container.
    outer = re.sub(r"(?<!Optional)(?<!Union)\[.*\]", "", hint)
    kinds = [values for words, values in _VALUES.items() if re.search(rf"\b(?:{words})\b", outer)]
    return [value for values in kinds for value in values] if kinds not in ([], [("None",)]) else _ANY
