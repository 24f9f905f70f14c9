"""Lets Python tests that import a new name load on the old code.

Otherwise that one import fails every test in the file, and an idle test looks like one that pins the change.
With the name declared, only the tests that use it fail for it, and the others get to their own assertions.
"""

import ast
import re
import warnings
from collections.abc import Iterator

from prgate.domain.diff import decode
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
        raise NameError("name %r is not defined" % name)
    def attribute(cls, part):
        if part.startswith("_"):
            raise AttributeError(part)
        use()
    kind = type("{label}", (type,), dict(__call__=use, __getattr__=attribute))
    return kind("{label}", (Exception,), dict(__module__="builtins"))
"""


def old_source_with_new_names(plan: VerifyPlan) -> dict[str, FileState | None]:
    files = dict(plan.old_source)
    tests = (state.data for path, state in plan.new_tests.items() if state and path.endswith(".py"))
    imports = {found for data in tests for found in _imports(data)}
    for path, data in plan.change.head.read([path for path in files if path.endswith(".py")]).items():
        folder = path.removesuffix(".py").removesuffix("/__init__")
        dotted, old = "." + folder.replace("/", "."), files[path]
        names = {name for module, name in imports if dotted.endswith(f".{module}")}
        if old is None:
            is_imported = names or any(dotted.endswith(f".{module}.{name}") for module, name in imports)
            # In a package, the declaration would also answer for the modules inside it.
            if is_imported and not path.endswith("__init__.py"):
                files[path] = FileState(_declaration(()), 0o644)
        elif not re.search(rb"(?m)^(?:def )?__getattr__\b", old.data):
            existing = plan.change.base.entries().keys()
            modules = {n for n in names if existing & {f"{folder}/{n}.py", f"{folder}/{n}/__init__.py"}}
            if new := (names & _words(data)) - _words(old.data) - modules:
                files[path] = old._replace(data=old.data + _declaration(tuple(sorted(new))))
    return files


def _declaration(names: tuple[str, ...]) -> bytes:
    """With no `names`, it declares every name."""
    return _DECLARATION.format(names=names, label=NOT_YET_DEFINED).encode()


def _imports(data: bytes) -> Iterator[tuple[str, str]]:
    """The module and the name of each import that runs when the file loads."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(data).body
    except (SyntaxError, ValueError, RecursionError):
        return
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.module:
            yield from ((statement.module, alias.name) for alias in statement.names)
        elif isinstance(statement, ast.Import):
            yield from ((alias.name, "") for alias in statement.names)


def _words(data: bytes) -> set[str]:
    return set(re.findall(r"\w+", decode(data)))
