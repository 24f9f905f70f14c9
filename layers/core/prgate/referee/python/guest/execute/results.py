"""Runs a program on one version, and decides whether two such runs disagree."""

import ast
import errno
import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..frameworks import NEEDS_DJANGO
from ..protocol import ConfirmReply
from .environment import LimitReached, environment
from .loader import UNCONFIGURED
from .programs import split
from .snapshots import UNKNOWN, Node, Snapshotter, Step, difference, scrub, show
from .stand_ins import ValueUnknown
from .tracing import PROGRAM, Tracer, origin_of, platform_limit

IN_SANDBOX = sys.platform == "wasi"
STEPS = 20_000
STATE_NODES = 60
NODE_STEPS = 3  # what it costs to look at one container or object
LONG_STEPS = 1_000_000
CHANGEABLE = (ast.List, ast.Dict, ast.Set, ast.Call, ast.ListComp, ast.DictComp)
ERROR_NUMBER = re.compile(r"(?<=\[Errno )\d{1,3}(?=\])")
LACKING = "it asks the system for what the sandbox lacks"
PARTIAL_MODULES = ("hashlib", "os", "select", "signal", "socket", "time")  # WASI lacks some of their names
REFUSALS = ("can't start new thread", "Could not determine home", "No username set", "No time zone found")
POSIX_NUMBERS = {errno.ENOENT: 2, errno.EEXIST: 17, errno.ENOTDIR: 20, errno.EISDIR: 21}  # WASI has its own
WRONG_CALL = re.compile(r"unexpected keyword argument '(\w+)'|positional argument|keyword-only argument")


class Raised(NamedTuple):
    text: str
    own: bool  # by a `raise` in the repository
    unfit: bool  # the program asks for a name or a parameter that this version does not have
    kinds: tuple[str, ...]


@dataclass(slots=True)
class Execution:
    value: Node | None = None
    error: Raised | None = None
    printed: str = ""
    state: dict[str, Node] = field(default_factory=dict)
    shown: str = ""
    kind: type = object  # of the result
    kept: object = None  # so that a second run's objects get other addresses
    has_tree: bool = False  # the result holds nodes that only a deep snapshot shows
    limit: str = ""
    seeding: list[str] = field(default_factory=list)  # empty unless it drew random numbers
    steps: int = 0
    arcs: dict[tuple[str, int, int], int] = field(default_factory=dict)

    @property
    def lines(self) -> set[tuple[str, int]]:
        return {(file, line) for file, _, line in self.arcs}

    @property
    def meaningful(self) -> bool:
        return not self.limit and (not self.error or self.error.own)


@functools.lru_cache(maxsize=256)
def _compile_head(head: str) -> CodeType:
    return compile(head, PROGRAM, "exec", dont_inherit=True)


@functools.lru_cache(maxsize=16)
def _compile_last(last: str) -> CodeType:
    """Arguments and receivers are kept under names such as `@3:9`, their span, to be looked at afterwards."""

    def keep(node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Call):
            visit(node)
        if not isinstance(node, CHANGEABLE):
            return node
        name = ast.copy_location(ast.Name(f"@{node.col_offset}:{node.end_col_offset}", ast.Store()), node)
        return ast.copy_location(ast.NamedExpr(name, node), node)

    def visit(call: ast.Call) -> None:
        call.args = [keep(argument) for argument in call.args]
        for keyword in call.keywords:
            keyword.value = keep(keyword.value)
        if isinstance(call.func, ast.Attribute):
            call.func.value = keep(call.func.value)

    tree = ast.parse(last, mode="eval")
    if isinstance(tree.body, ast.Call):
        visit(tree.body)
    return compile(tree, PROGRAM, "eval", dont_inherit=True)


def compiles(source: str) -> bool:
    try:
        head, last = split(source)
        return bool(_compile_head(head) and _compile_last(last))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def run(tracer: Tracer, source: str, steps: int | None = STEPS, *, plain: bool = False) -> Execution:
    """A `plain` run sees what a person sees who pastes it. Without `steps`, nothing is traced."""
    head, last = split(source)
    statements, expression = _compile_head(head), _compile_last(last)
    tracer.version.activate()
    environment.reset()
    scope = {"__builtins__": tracer.version.names, "__name__": "__main__"}
    outcome = Execution(kept=scope)
    environment.running = True
    if steps:
        tracer.start(steps)
    try:
        try:
            exec(statements, scope)
            value = scope["__result__"] = eval(expression, scope)
            if plain:
                outcome.shown, outcome.value = show(value), show(value, ordered=False)
            else:
                _observe(value, scope, outcome, tracer, source)
        except LimitReached:
            pass
        except BaseException as error:
            outcome.error = _raised(error, tracer, source)
    except BaseException:
        environment.limit = environment.limit or "its error cannot be read"
    finally:
        if steps:
            tracer.stop()
        environment.running = False
    outcome.seeding = environment.seeding()
    outcome.printed = scrub(environment.output.decode(errors="replace"))
    outcome.limit, outcome.steps, outcome.arcs = environment.limit, max(tracer.steps, 0), tracer.arcs
    return outcome


def _observe(value: object, scope: dict[str, Any], outcome: Execution, tracer: Tracer, source: str) -> None:
    snapshotter = Snapshotter(deep=tracer.deep)
    outcome.value, outcome.kind = snapshotter.take(value), type(value)
    outcome.has_tree = snapshotter.skipped_a_tree
    if snapshotter.error and outcome.value[0] == "iterator" and outcome.value[2] == UNKNOWN:
        outcome.error = _raised(snapshotter.error, tracer, source)
        return
    tracer.steps += snapshotter.nodes * NODE_STEPS
    snapshotter.nodes = before = max(snapshotter.nodes, snapshotter.max_nodes - STATE_NODES)
    for name, held in reversed(list(scope.items())):
        # Callers cannot rely on how far an unfinished iterator has read ahead.
        if name[:2] != "__" and not isinstance(held, (type, FunctionType)):
            outcome.state[name] = (
                UNKNOWN if snapshotter.cut and isinstance(held, Iterator) else snapshotter.take(held)
            )
    tracer.steps += (snapshotter.nodes - before) * NODE_STEPS


def _raised(error: BaseException, tracer: Tracer, source: str) -> Raised:
    environment.limit = environment.limit or platform_limit(error)
    code, by_raise = origin_of(error)
    assert code
    own = by_raise and tracer.version.owns(code.co_filename)
    if isinstance(error, ModuleNotFoundError) and error.name and tracer.version.is_foreign(error.name):
        environment.limit = environment.limit or tracer.version.need_of(error.name)  # which its users have
    message = scrub(str(error))
    if type(error).__name__ in UNCONFIGURED and not own:
        environment.limit = environment.limit or NEEDS_DJANGO
    if isinstance(error, ValueUnknown):  # from a module that the call imports
        environment.limit = environment.limit or message
    if IN_SANDBOX and _is_unsupported(error):
        environment.limit = environment.limit or LACKING
    if IN_SANDBOX and (number := ERROR_NUMBER.search(message)) and not (own and isinstance(error, OSError)):
        if int(number[0]) not in POSIX_NUMBERS:
            environment.limit = environment.limit or LACKING
        message = ERROR_NUMBER.sub(str(POSIX_NUMBERS.get(int(number[0]))), message)
    unfit = code.co_filename == PROGRAM and isinstance(error, NameError | AttributeError | ImportError)
    if isinstance(error, TypeError) and not own and (wrong := WRONG_CALL.search(message)):
        unfit = f"{wrong[1]}=" in source if wrong[1] else code.co_filename == PROGRAM
    kinds = tuple([kind.__name__ for kind in type(error).__mro__])
    return Raised(kinds[0] + (f": {message}" if message else ""), own, unfit, kinds)


def _is_unsupported(error: BaseException) -> bool:
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType) and error.obj.__name__ in PARTIAL_MODULES
    return any(isinstance(said, str) and said.startswith(REFUSALS) for said in error.args[:1])


def disagreement(old: Execution, new: Execution) -> tuple[str, list[Step]] | None:
    """What differs ("" for the result, else a variable's name) and the path to the difference in it."""
    # No caller of the old version can have used what only the new one offers.
    if old.limit or new.limit or (old.error and old.error.unfit):
        return None
    if new.error and new.error.unfit and new.error.kinds[0] == "NameError":  # renamed, and listed as removed
        return None
    both_yield = old.value is not None and new.value is not None
    if both_yield and (way := difference(old.value or "", new.value or "")) is not None:
        return "", way
    if old.error and new.error:
        later = (old.value is None) != (new.value is None)  # one raises at once, the other as it is drained
        differs = old.error.text != new.error.text or later
        return ("", []) if differs and (old.error.own or new.error.own) else None
    if old.error or new.error or old.printed != new.printed:
        return "", []
    for name, node in old.state.items():
        if (way := difference(node, new.state.get(name, UNKNOWN))) is not None:
            return name, way
    return None


def same(one: Execution, other: Execution) -> bool:
    errors = [outcome.error and outcome.error.text for outcome in (one, other)]
    seen = [(outcome.value, outcome.printed, outcome.state) for outcome in (one, other)]
    return errors[0] == errors[1] and seen[0] == seen[1]


def describe(outcome: Execution) -> ConfirmReply:
    """The result of a plain run, for the host."""
    printed = f"prints {outcome.printed!r}, then " if outcome.printed else ""
    raised = f"raises {outcome.error.text}" if outcome.error else ""
    return {
        "text": (printed + (raised or outcome.shown))[:2000],
        "key": (printed + (raised or str(outcome.value)))[:100_000],
        "limit": outcome.limit,
    }
