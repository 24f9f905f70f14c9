"""Says which files are a package's source, and which of their lines are logic."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator

from prgate.languages import role_of

_LANGUAGES = (".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".go", ".rs", ".rb", ".java")
_BESIDE_THE_PACKAGE = re.compile(
    r"(?:^|/)(?:\.[^/]*|docs?(?:_src)?|examples?|samples?|scripts?|bench(?:marks?)?|perf\w*|_?vendor)/"
    r"|^(?:tools|bin|ci)/|(?:^|/)(?:setup|conftest|noxfile|_?version|__about__)\.py$|^(?:tasks|fabfile)\.py$"
    r"|\.(?:d\.ts|min\.js)$"
)
_INERT_LINE = re.compile(rb"\s*(?:$|#|//|/\*|\* |\*/|\*$|import |from \S+ import |use )")
_TYPING_CALLS = {"TypeVar", "ParamSpec", "TypeVarTuple", "NewType"}


def _is_source(path: str) -> bool:
    return path.endswith(_LANGUAGES) and not _BESIDE_THE_PACKAGE.search(path) and role_of(path) == "code"


def package_sources(paths: Iterable[str]) -> set[str]:
    """Beside a package, Python files at the root are its tools. Without one, they are the product."""
    sources = set(filter(_is_source, paths))
    if any(path.endswith("/__init__.py") for path in sources):
        return {path for path in sources if "/" in path or not path.endswith(".py")}
    return sources


def parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def docstrings(module: ast.AST) -> Iterator[ast.Expr]:
    return (node for node in ast.walk(module) if isinstance(node, ast.Expr) and _is_text(node.value))


def code_lines(path: str, source: bytes) -> set[int]:
    """The numbers of the lines that are not blank, comments, docstrings or imports."""
    lines = {number for number, line in enumerate(source.split(b"\n"), 1) if not _INERT_LINE.match(line)}
    if path.endswith(".py") and (module := parse(source)):
        imports = (node for node in ast.walk(module) if isinstance(node, ast.Import | ast.ImportFrom))
        for node in (*docstrings(module), *imports):
            lines -= set(range(node.lineno, (node.end_lineno or 0) + 1))
    return lines


def logic(path: str, source: bytes) -> list[str] | None:
    """Equal for two versions that differ in layout, docs, types, imports or wording. None if unreadable."""
    if not path.endswith(".py"):
        return [repr(line.split()) for line in source.split(b"\n") if not _INERT_LINE.match(line)]
    module = parse(source)
    try:
        return [ast.dump(node) for node in _LogicAlone().visit(module).body] if module else None
    except RecursionError:
        return None


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _LogicAlone(ast.NodeTransformer):
    def __init__(self) -> None:
        self._in_message = False

    def visit(self, node: ast.AST) -> ast.Module:
        return self._reduced(node)  # type: ignore[return-value]

    def _reduced(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.AnnAssign(value=None):
                return None
            case ast.Expr(ast.Constant()):
                return None
            case ast.If(test) if _name(test) == "TYPE_CHECKING":
                return None
            case ast.Assign([ast.Name("__version__" | "__all__" | "__author__")]):
                return None
            case ast.Assign(value=ast.Call(maker)) if _name(maker) in _TYPING_CALLS:
                return None
            case ast.AnnAssign(target, _, ast.expr() as value):
                node = ast.Assign([target], value)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                if any(_name(decorator) == "overload" for decorator in node.decorator_list):
                    return None
                node.returns = None
            case ast.arg():
                node.annotation = None
            case ast.Call(function, [_, value]) if _name(function) == "cast":
                return self._reduced(value)
            case ast.Constant(str(text)) if self._in_message and " " in text:
                return ast.Constant("")
        outer = self._in_message
        self._in_message |= isinstance(node, ast.Raise) or _name(getattr(node, "func", node)) == "warn"
        reduced = self.generic_visit(node)
        self._in_message = outer
        return reduced
