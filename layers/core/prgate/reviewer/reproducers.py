"""Decides which of a model's reproducers (a call and its expected result) may confirm a finding.

The sandbox makes any call safe to run. But a call that inspects the source or its environment can tell two
versions apart that behave alike, and would confirm a bug that does not exist.
"""

import ast
import builtins
import re
import warnings
from dataclasses import dataclass
from sys import stdlib_module_names

from prgate.languages import role_of
from prgate.referee.python.guest.plan.definitions import is_private
from prgate.reviewer.prompt import RawFinding
from prgate.reviewer.sanitize import MAX_CODE

_PLAIN_MODULES = frozenset(
    """
    __future__ abc argparse array asyncio base64 binascii bisect calendar cmath collections contextlib
    copy csv dataclasses datetime decimal email enum fractions functools hashlib heapq hmac html http io
    ipaddress itertools json math numbers pathlib re statistics string struct textwrap types typing
    unicodedata urllib uuid warnings zoneinfo
    """.split()  # noqa: SIM905
)
_INSPECTING_NAMES = frozenset(
    """
    open eval exec compile globals locals vars dir getattr hasattr setattr delattr help id breakpoint
    sys inspect importlib builtins traceback linecache attrgetter methodcaller get_type_hints
    """.split()  # noqa: SIM905
)
_INSPECTING_MEMBERS = frozenset(
    """
    sys inspect importlib builtins read_text read_bytes stat lstat getsize listdir scandir iterdir
    FileIO open_code attrgetter methodcaller get_type_hints
    """.split()  # noqa: SIM905
)
_FRAME_PREFIXES = ("co_", "tb_", "gi_", "cr_", "ag_", "f_code", "f_lineno", "f_globals", "f_locals", "f_back")
_PLAIN_DUNDERS = frozenset(("__init__", "__name__", "__enter__", "__exit__", "__cause__", "__future__"))


@dataclass(frozen=True, slots=True)
class Reproducer:
    """Normalised with `ast.unparse`, which removes the model's comments and spacing."""

    setup: str
    call: str
    expected: str


def reproducer_of(claim: RawFinding) -> Reproducer | None:
    """None unless the call is Python that uses the code as a caller would."""
    if len(claim.setup) + len(claim.call) + len(claim.expected) > 3 * MAX_CODE:
        return None
    expected = claim.expected.strip()
    error = expected.removeprefix("raises ").partition(":")[0] if expected.startswith("raises ") else None
    try:
        with warnings.catch_warnings(action="ignore"):
            trees = [
                ast.parse(claim.setup.strip()),
                ast.parse(claim.call.strip(), mode="eval"),
                ast.parse((error or expected).strip(), mode="eval"),
            ]
        setup, call, expected = map(ast.unparse, trees)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if any(_inspects(node) for tree in trees for node in ast.walk(tree)):
        return None
    if max(len(setup), len(call), len(expected)) > MAX_CODE:  # it could not be shown whole
        return None
    return Reproducer(setup, call, f"raises {expected}" if error else expected)


def can_confirm(proof: Reproducer, path: str) -> bool:
    """Whether the call uses only public names. A correct refactor may change private ones."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(f"{proof.setup}\n{proof.call}")))
    own = {name for node in nodes if (name := _defined(node))}
    imported = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    is_hidden = is_private(path.removesuffix(".py").replace("/", ".")) or role_of(path) == "test"

    def uses_internals(node: ast.AST) -> bool:
        match node:
            case ast.Name(id=name) if name not in own | imported:
                return is_private(name) or (is_hidden and name not in vars(builtins))
            case ast.alias(name=name) | ast.ImportFrom(module=str(name)):
                return is_private(name)
            case ast.Call(func=ast.Attribute(attr="open")):  # the source is a file
                return True
            case ast.Attribute(attr=name, ctx=ast.Load()):
                return is_private(name) and _root(node) not in ("self", "cls", "super")
            case ast.Attribute():  # a patch, which only one version may notice
                return _root(node) not in own
        return False

    return not any(map(uses_internals, nodes))


def _defined(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
            return name
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
    return None


def _root(node: ast.AST) -> str:
    """The name with which a chain of attributes, items and calls starts."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _inspects(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name):
            return name in _INSPECTING_NAMES or _is_internal(name)
        case ast.Attribute(value=ast.Name(id="io" | "os" | "codecs"), attr="open"):
            return True
        case ast.Attribute(attr=name) | ast.alias(name=name) if name in _INSPECTING_MEMBERS or _is_internal(
            name
        ):
            return True
        case ast.Import(names=names):
            return any(_is_off_limits(alias.name) for alias in names)
        case ast.ImportFrom(module=module, names=names):
            return _is_off_limits(module or "") or any(alias.name == "open" for alias in names)
        case ast.Constant(value=str(text)):
            return bool(re.search(r"\{[^{}]*\._|\.__", text))  # str.format follows attributes
    return False


def _is_internal(name: str) -> bool:
    dunder = name.startswith("__") and name.endswith("__")
    return (dunder and name not in _PLAIN_DUNDERS) or name.startswith(_FRAME_PREFIXES)


def _is_off_limits(module: str) -> bool:
    top = module.partition(".")[0]
    return top in stdlib_module_names and top not in _PLAIN_MODULES
