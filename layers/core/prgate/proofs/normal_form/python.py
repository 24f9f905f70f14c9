"""The normal form of Python: the interpreter's own syntax tree, and the directives in comments."""

import ast
import inspect
import io
import re
import sys
import tokenize
import warnings

from prgate.proofs.normal_form.directives import SourceComment, directives

_FILE_NAME = "<judged by prgate>"
# Python 3.14 accepts `except A, B:`, which older versions refuse. Its brackets must stay.
_NEWEST_SYNTAX = min(sys.version_info[:2], (3, 13))
_OTHER_ENCODING = re.compile(r"(?:[^\n]*+\n)?[ \t]*+#[^\n]*?coding[:=][ \t]*+(?!utf-?8\b)", re.I)
_DEFINITIONS = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_WORDS = (tokenize.NAME, tokenize.NUMBER, tokenize.STRING, getattr(tokenize, "FSTRING_START", -1))

warnings.filterwarnings("ignore", module=_FILE_NAME)  # such as for a bad escape in the judged code


def parse(text: str) -> ast.Module | None:
    try:
        return (
            None
            if _OTHER_ENCODING.match(text)
            else ast.parse(text, _FILE_NAME, feature_version=_NEWEST_SYNTAX)
        )
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def normal_form(text: str) -> object | None:
    if (tree := parse(text)) is None:
        return None
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (SyntaxError, tokenize.TokenError):
        return None
    reads_docstrings = "__doc__" in text
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None  # the u of u"text"
        elif isinstance(node, _DEFINITIONS) and ast.get_docstring(node, False) and not reads_docstrings:
            _reindent(node.body[0])
    comments: list[SourceComment] = []
    word_lines: list[int] = []
    for token in tokens:
        if token.type == tokenize.COMMENT:
            comments.append(
                SourceComment(token.string, token.start[0] - 1, token.start[0] - 1, len(word_lines))
            )
        elif token.type in _WORDS:
            word_lines.append(token.start[0] - 1)
    try:
        return ast.dump(tree), directives(comments, word_lines), _needs_new_f_strings(tokens)
    except ValueError:  # an integer with too many digits to print
        return None


def _reindent(docstring: ast.stmt) -> None:
    """Drops the margin and the outer white space of a docstring, which formatters change."""
    assert isinstance(docstring, ast.Expr)
    assert isinstance(docstring.value, ast.Constant)
    text = inspect.cleandoc(str(docstring.value.value)).strip()
    # A doctest compares its output to the last space.
    docstring.value.value = re.sub(r"(?m)^ ++$" if ">>>" in text else r"(?m)(?<! ) ++$", "", text)


def _needs_new_f_strings(tokens: list[tokenize.TokenInfo]) -> bool:
    """Whether an f-string reuses its own quotes or breaks a line, which fails before Python 3.12."""
    quotes: list[str] = []
    for token in tokens:
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
        elif quotes and kind != "FSTRING_MIDDLE":
            breaks_line = "\n" in token.string and min(map(len, quotes)) == 1
            if breaks_line or kind == "COMMENT" or any(part in token.string for part in (*quotes, "\\")):
                return True
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
    return False
