"""The hunks of source that are worth undoing one at a time."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from prgate.domain.change import FileChange
from prgate.domain.diff import decode
from prgate.facts.testcases.frameworks import FRAMEWORKS
from prgate.languages import is_import, is_vendored, language_of
from prgate.verify.journal import FileState
from prgate.verify.plan import VerifyPlan

_DEFINITION = re.compile(r"\s*(?:@|(?:export |default |async |pub )*(?:def|class|function|func|fn)\b)")
_TYPE_ONLY = re.compile(r"\s*(?:export )?(?:type|interface) \w")


@dataclass(frozen=True, slots=True)
class SourceHunk:
    """A run of changed lines with no unchanged line among them."""

    file: FileChange
    line: int  # where it starts in the new file
    added: int
    old_lines: tuple[bytes, ...]

    @property
    def new_lines(self) -> range:
        return range(self.line, self.line + self.added)


def undone(hunks: Iterable[SourceHunk], new: dict[str, FileState]) -> dict[str, FileState]:
    """The files of `hunks`, as they would be without them."""
    files: dict[str, list[bytes]] = {}
    for hunk in sorted(hunks, key=lambda hunk: -hunk.line):
        lines = files.setdefault(hunk.file.path, _lines(new[hunk.file.path].data))
        lines[hunk.line - 1 : hunk.line - 1 + hunk.added] = hunk.old_lines
    return {path: new[path]._replace(data=b"".join(lines)) for path, lines in files.items()}


def source_hunks(plan: VerifyPlan) -> Iterator[SourceHunk]:
    """Leaves out what no test could notice: comments, layout, imports, types and deleted definitions."""
    new = plan.new_source
    for file in plan.sources:
        if file.path not in new or language_of(file.path) not in FRAMEWORKS or is_vendored(file.path):
            continue
        old = plan.old_source.get(file.old_path)
        old_lines, meaning = _lines(old.data if old else b""), None
        for hunk in file.hunks:
            for changed, group in groupby(hunk.numbered(), key=lambda row: row[0] != " "):
                rows = list(group)
                code = [text for _, _, _, text in rows if is_code(file.path, text)]
                added = sum(sign == "+" for sign, *_ in rows)
                if not (changed and code) or _TYPE_ONLY.match(code[0]):
                    continue
                if not added and _DEFINITION.match(code[0]):
                    continue
                removed = tuple(old_lines[rows[0][1] - 1 : rows[0][1] - 1 + len(rows) - added])
                found = SourceHunk(file, rows[0][2], added, removed)
                meaning = meaning or _meaning(file.path, new[file.path].data)
                if _meaning(file.path, undone([found], new)[file.path].data) != meaning:
                    yield found


def adds_code(file: FileChange) -> bool:
    """Whether the change adds more to the file than comments, imports and a new layout of its lines."""
    added, removed = (
        re.sub(r"[\s,'\"()]", "", "".join(text for _, text in lines if is_code(file.path, text)))
        for lines in (file.added(), file.removed())
    )
    return bool(added) and added != removed


def is_code(path: str, line: str) -> bool:
    """False for a blank line, a comment and an import."""
    language = language_of(path)
    return bool((language.code(line) if language else line).strip()) and not is_import(line)


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _meaning(path: str, data: bytes) -> str:
    """A form of the file that is the same whatever its comments and layout."""
    if path.endswith((".py", ".pyi")):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.dump(_WithoutProse().visit(ast.parse(data)))
        except (SyntaxError, ValueError, RecursionError):
            return decode(data)
    language, text = language_of(path), decode(data)
    assert language
    return "".join(char for char, code in zip(text, language.code(text), strict=True) if not code.isspace())


class _WithoutProse(ast.NodeTransformer):
    """Drops docstrings, imports and the annotations of results."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        return None

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)
