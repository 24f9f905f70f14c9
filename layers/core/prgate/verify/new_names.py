"""Lets Python tests that import a new name load on the old code.

Otherwise that one import fails every test in the file, and an idle test looks like one that pins the change.
With the name declared, only the tests that use it fail for it, and the others get to their own assertions.
In the same way, old tests that import a removed name load on the new code.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prgate.domain.diff import decode
from prgate.domain.tree import Tree
from prgate.verify.checkout import Overlay
from prgate.verify.failures import NOT_YET_DEFINED
from prgate.verify.journal import FileState
from prgate.verify.plan import VerifyPlan

# Added to the end of the old module. A module's `__getattr__` is asked only for names that it lacks, so the
# old code itself sees no difference. Each name is an exception class, so that a test can expect or extend it.
_DECLARATION = """

def __getattr__(name, new={names!r}):
    from builtins import Exception, type
    if name.startswith("__") or (new and name not in new):
        raise AttributeError("module %r has no attribute %r" % (__name__, name))
    def use(*arguments, **options):
        raise NameError("name %r is not defined ({label})" % name)
    def attribute(cls, part):
        if part.startswith("_"):
            raise AttributeError(part)
        use()
    kind = type("{label}", (type,), dict(__call__=use, __getattr__=attribute))
    return kind("{label}", (Exception,), dict(__module__="builtins"))
"""


def old_source_with_new_names(plan: VerifyPlan) -> dict[str, FileState | None]:
    declared = _declare(plan.old_source, plan.change.base, plan.change.head, _modules(plan.new_tests))
    return {**plan.old_source, **{path: state for path, state, _ in declared}}


def new_source_with_old_names(plan: VerifyPlan) -> tuple[Mapping[str, FileState], set[str]]:
    """The files that gain a declaration, and the names that are declared.

    A test that reaches such a name can fail in any way. So there are none unless each use is plain to see
    in the body of a test.
    """
    tests, change = _modules(plan.old_tests), plan.change
    declared = list(_declare(plan.new_source, change.head, change.base, tests))
    names = {name for _, _, names in declared for name in names}
    if any(_used_outside_tests(module, names) for module in tests):
        return {}, set()
    return {path: state for path, state, _ in declared}, names


def _declare(
    files: Overlay, own: Tree, other: Tree, tests: list[ast.Module]
) -> Iterator[tuple[str, FileState, set[str]]]:
    """Each of `files`, from `own`, that lacks names which the tests import and `other` has. With those."""
    imports = {found for module in tests for found in _imports(module)}
    for path, data in other.read([path for path in files if path.endswith(".py")]).items():
        folder = path.removesuffix(".py").removesuffix("/__init__")
        dotted, old = "." + folder.replace("/", "."), files[path]
        names = {name for module, name in imports if dotted.endswith(f".{module}")}
        if old is None:
            is_imported = names or any(dotted.endswith(f".{module}.{name}") for module, name in imports)
            # In a package, the declaration would also answer for the modules inside it.
            if is_imported and not path.endswith("__init__.py"):
                yield path, FileState(_declaration(()), 0o644), names
        elif not re.search(rb"(?m)^(?:def )?__getattr__\b", old.data):
            existing = own.entries().keys()
            modules = {n for n in names if existing & {f"{folder}/{n}.py", f"{folder}/{n}/__init__.py"}}
            if new := (names & _words(data)) - _words(old.data) - modules:
                yield path, old._replace(data=old.data + _declaration(tuple(sorted(new)))), new


def _declaration(names: tuple[str, ...]) -> bytes:
    """With no `names`, it declares every name."""
    return _DECLARATION.format(names=names, label=NOT_YET_DEFINED).encode()


def _modules(files: Overlay) -> list[ast.Module]:
    modules = []
    for path, state in files.items():
        if state and path.endswith(".py"):
            with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
                modules.append(ast.parse(state.data))
    return modules


def _used_outside_tests(module: ast.Module, names: set[str]) -> bool:
    """Importing one under another name counts as such a use."""
    waiting: list[ast.AST] = [module]
    while waiting:
        match node := waiting.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node.name.startswith("test"):
                waiting += node.decorator_list
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name, asname=str()) if (
                name in names
            ):
                return True
            case _:
                waiting += ast.iter_child_nodes(node)
    return False


def _imports(module: ast.Module) -> Iterator[tuple[str, str]]:
    """The module and the name of each import that runs when the file loads."""
    for statement in module.body:
        if isinstance(statement, ast.ImportFrom) and statement.module:
            yield from ((statement.module, alias.name) for alias in statement.names)
        elif isinstance(statement, ast.Import):
            yield from ((alias.name, "") for alias in statement.names)


def _words(data: bytes) -> set[str]:
    return set(re.findall(r"\w+", decode(data)))
