"""Parses and edits programs, and keeps the names that they may use without importing them."""

import ast
import builtins
import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from .loader import Version

WORD = re.compile(r"[^\W\d]\w*")
DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
NUMBER = re.compile(r"-\d[\d.]*(e[-+]\d+)?|(-?\d{1,4} \* )?\d{1,4} \*\* \d{1,3}")
Span = tuple[int, int]
Edit = tuple[int, int, str]

STANDARD = {
    "collections": "Counter OrderedDict defaultdict deque",
    "copy": "copy deepcopy",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "io": "BytesIO StringIO",
    "itertools": "islice",
    "pathlib": "Path",
    "types": "SimpleNamespace",
    "uuid": "UUID",
}


class Program:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tree = ast.parse(source)
        self._lines = source.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]

    def span(self, node: ast.AST) -> Span:
        first, column = node.lineno, node.col_offset  # type: ignore[attr-defined]
        if decorators := getattr(node, "decorator_list", None):
            first = decorators[0].lineno
        return self._offset(first, column), self._offset(node.end_lineno, node.end_col_offset)  # type: ignore[attr-defined]

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.source[start:end]

    def constants(self) -> Iterator[tuple[ast.AST, Any]]:
        """Each literal with its value. `-1` and `10 ** 20` are one literal each."""
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            if (value := self.value(node)) is not ...:
                yield node, value
            elif not isinstance(node, ast.JoinedStr):
                nodes += ast.iter_child_nodes(node)

    def value(self, node: ast.AST) -> Any:
        """`...` if the node is no literal."""
        if isinstance(node, ast.UnaryOp | ast.BinOp) and NUMBER.fullmatch(self.text(node)):
            return eval(self.text(node), {})
        return node.value if isinstance(node, ast.Constant) else ...

    def _offset(self, line: int, column: int) -> int:
        text = self._lines[line - 1]
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))


parse = functools.lru_cache(maxsize=1024)(Program)


def splice(source: str, edits: Iterable[Edit]) -> str:
    """An edit that overlaps one further on is dropped."""
    limit = len(source)
    for start, end, text in sorted(edits, reverse=True):
        if end <= limit:
            source, limit = source[:start] + text + source[end:], start
    return source


def removal(program: Program, parent: ast.AST, child: ast.AST) -> Edit:
    """Takes out one argument or item, with its comma."""
    start, end = program.span(child)
    if isinstance(parent, ast.Dict):
        end = program.span(parent.values[parent.keys.index(child)])[1]  # type: ignore[arg-type]
    if program.source[end : end + 2] == ", ":
        return start, end + 2, ""
    if program.source[start - 2 : start] == ", ":
        return start - (1 if isinstance(parent, ast.Tuple) and len(parent.elts) == 2 else 2), end, ""
    return start, end + (program.source[end] == ","), ""


def split(source: str) -> tuple[str, str]:
    """The statements, each with its line break, and the last expression."""
    head, newline, last = source.rpartition("\n")
    return head + newline, last


def fresh_name(wanted: str, source: str) -> str:
    taken = set(WORD.findall(source))
    return next(name for n in itertools.count(1) if (name := f"{wanted}{n if n > 1 else ''}") not in taken)


class Names:
    """Each name's module and attribute. With no attribute, the name is the module itself."""

    def __init__(self, table: dict[str, list[str]] | None = None) -> None:
        self.table = {name: [module, name] for module, names in STANDARD.items() for name in names.split()}
        self.table |= {"asyncio": ["asyncio", ""], "re": ["re", ""]} | (table or {})

    def add(self, module: str, attribute: str, avoid: Iterable[str] = ()) -> str:
        wanted = attribute or module.rpartition(".")[2]
        for name in itertools.chain([wanted], (f"{wanted}_{n}" for n in itertools.count(2))):
            free = name not in avoid and not hasattr(builtins, name)
            if free and self.table.setdefault(name, [module, attribute]) == [module, attribute]:
                break
        return name

    def endless_iterators(self) -> re.Pattern[str]:
        """Matches a call of `itertools.count` and the like, but not of a function that shares its name."""
        homes = [["itertools", name] for name in ("count", "cycle", "repeat")]
        names = [name for name, home in self.table.items() if home in homes]
        return re.compile(rf"(?<![.\w])({'|'.join(names) or '(?!)'})\(")

    def bind(self, version: Version) -> None:
        """A name that one version lacks stays unbound there."""
        if version.known_names == len(self.table):
            return
        for name, (module, attribute) in list(self.table.items())[version.known_names :]:
            with contextlib.suppress(BaseException):
                loaded = version.load(module)
                version.names[name] = getattr(loaded, attribute) if attribute else loaded
        version.known_names = len(self.table)

    def imports(self, source: str) -> list[str]:
        nodes = [node for node in ast.walk(parse(source).tree) if isinstance(node, ast.Name)]
        lines: dict[str, list[str]] = {}
        for name in sorted({node.id for node in nodes if isinstance(node.ctx, ast.Load)} & self.table.keys()):
            module, attribute = self.table[name]
            alias = "" if name == (attribute or module) else f" as {name}"
            if attribute:
                lines.setdefault(f"from {module} import ", []).append(attribute + alias)
            else:
                lines[f"import {module}{alias}"] = []
        return sorted(start + ", ".join(names) for start, names in lines.items())
