"""Runs a given call on both versions, and judges it by the same rules as the search's own inputs."""

import ast
import builtins
from collections.abc import Iterator
from typing import Any

from ..execute.loader import Version
from ..execute.programs import Names, split
from ..execute.results import LONG_STEPS, Execution, compiles, disagreement, run
from ..execute.snapshots import difference
from ..execute.tracing import Tracer
from ..plan.definitions import SourceTree, is_private
from ..protocol import CallReply, CallRequest, Place
from .witnesses import VersionPair, present


def locate(job: str, paths: list[str]) -> dict[str, Place]:
    """Each file's module, and what must be on the path to import it."""
    sources = SourceTree(f"{job}/new", [])
    places = {}
    for path in paths:
        root, module = sources.module_of(path)
        places[path] = Place(module=module, roots=sources.roots(root, path))
    return places


def try_call(versions: list[Version], request: CallRequest) -> CallReply:
    try:
        tree = ast.parse(f"{request['setup']}\n{request['call'].strip()}")
        source = ast.unparse(tree)
    except (SyntaxError, ValueError, RecursionError):
        source = ""
    if not source or not isinstance(tree.body[-1], ast.Expr) or not compiles(source):
        return {"failure": "the call is not a Python expression"}
    module, expected = request["module"], request["expected"].strip()
    names = Names({name: [module, name] for version in versions for name in vars(version.load(module))})
    for version in versions:
        version.names, version.known_names = dict(vars(builtins)), 0
        names.table = {name: home for name, home in names.table.items() if name[:2] != "__"}
        names.bind(version)
    pair = VersionPair(*(Tracer(version, {}) for version in versions))
    old, new = pair.run(source)
    if old.limit or new.limit:
        return {"failure": old.limit or new.limit}
    for side, error in (("old", old.error), ("new", new.error)):
        if error and error.unfit:
            return {"failure": f"the call does not fit the {side} version: {error.text}"}
    proves = disagreement(old, new) and pair.admissible(source, old, new) and not any(_private_uses(tree))
    exposed = pair.expose(source) if proves and not pair.is_chance(source, old, new) else None
    lazy = all(isinstance(one.value, tuple) and one.value[0] == "iterator" for one in (old, new))
    head, last = split(source)
    return {
        "failure": "",
        "witness": present(
            exposed or (f"{head}list(islice({last}, 40))" if lazy else source), names, (old, new)
        ),
        "differs": bool(exposed),
        "old_as_expected": _as_expected(pair.old, head, expected, old),
        "new_as_expected": _as_expected(pair.new, head, expected, new),
    }


def _private_uses(tree: ast.Module) -> Iterator[str]:
    """An input that no caller can pass proves nothing."""
    for statement in tree.body:
        for node in () if isinstance(statement, ast.ClassDef) else ast.walk(statement):
            called = getattr(node, "func", None)
            name = getattr(called, "id", None) or getattr(node, "attr", None)
            if name and is_private(name):
                yield name


def _as_expected(tracer: Tracer, head: str, expected: str, outcome: Execution) -> bool:
    if expected.startswith("raises"):
        wanted = (
            expected.removeprefix("raises").partition(":")[0].partition("(")[0].strip().rpartition(".")[2]
        )
        return bool(outcome.error) and (not wanted or wanted in outcome.error.kinds)  # type: ignore[union-attr]
    if outcome.error or outcome.value is None or "\n" in expected or not compiles(head + expected):
        return False
    hoped, value = run(tracer, head + expected, LONG_STEPS), outcome.value
    if isinstance(value, tuple) and value[0] == "iterator" and not value[2]:
        value = ("list", value[1], len(value[1]))
    if hoped.error or hoped.value is None:
        return False
    return difference(_loosened(hoped.value), _loosened(value)) is None


def _loosened(node: Any) -> Any:
    """Whoever expects 90 is not wrong about 90.0."""
    if isinstance(node, tuple):
        return tuple(map(_loosened, node))
    return f"{node}.0" if isinstance(node, str) and len(node) < 16 and node.lstrip("-").isdigit() else node
