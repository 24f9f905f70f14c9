"""Regex lexers that tell code from comments and strings, for when a full parse would be too slow.

Every pattern accepts an unterminated token. None can fail after a long scan, so lexing takes linear time.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

_SLASHES = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_HASH = r"#[^\n]*"
_DOUBLE = r'"(?:[^"\\\n]++|\\(?s:.))*+"?'
_SINGLE = r"'(?:[^'\\\n]++|\\(?s:.))*+'?"
_QUOTED = f"{_DOUBLE}|{_SINGLE}"
_LONG_DOUBLE = r'"(?:[^"\\]++|\\(?s:.))*+"?'
_LONG_SINGLE = r"'(?:[^'\\]++|\\(?s:.))*+'?"
_TRIPLE = r'"""(?s:.*?)(?:"{3,5}|\Z)'
# A slash starts a regular expression only where a value is due.
_REGEX = (
    r"/(?:(?<=[(,=:!\[]/)|(?<=[(,=:;&|?>~] /))(?![>\s])(?:[^/\\\n\[]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\]?)*+/?"
)
_IMPORT = re.compile(
    r"\s*(?:import\b|from \S+ import\b|use |using |require[ (]|export .* from\b|\w* ?\"[\w./-]+\"$)"
)


@dataclass(frozen=True, slots=True)
class Language:
    extensions: str
    comment: str
    string: str = _QUOTED

    def code(self, text: str) -> str:
        """The text with comments blanked and strings filled with quotes. Every offset stays as it was."""
        return self._tokens().sub(_blank, text)

    def comments(self, line: str) -> list[str]:
        return [token[0] for token in self._tokens().finditer(line) if token["comment"] is not None]

    def _tokens(self) -> re.Pattern[str]:
        return re.compile(f"(?=[\"'`#/<=@r%-])(?:(?P<comment>{self.comment})|{self.string})")


def _blank(token: re.Match[str]) -> str:
    filler = '"' if token["comment"] is None else " "
    return filler * (token.end() - token.start())


PYTHON = Language(
    "py pyi pyx",
    _HASH,
    r'"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+(?:""")?|' + r"'''(?:[^'\\]++|\\(?s:.)|'(?!''))*+(?:''')?|" + _QUOTED,
)
JAVASCRIPT = Language(
    "js jsx mjs cjs ts tsx mts cts vue svelte",
    _SLASHES,
    rf"{_DOUBLE}|'(?<!\w')(?:[^'\\\n]++|\\(?s:.))*+'?|`(?:[^`\\]++|\\(?s:.))*+`?|{_REGEX}",
)
GO = Language("go", _SLASHES, f"{_QUOTED}|`[^`]*+`?")
RUST = Language(
    "rs",
    _SLASHES,
    rf"""r(?<![^\Wb]r)(?P<fence>#{{0,8}})"(?s:.*?)(?:"(?P=fence)|\Z)|{_LONG_DOUBLE}|'(?:[^'\\\n]|\\.)'""",
)
JVM = Language("java kt kts groovy gradle scala", _SLASHES, f"{_TRIPLE}|{_QUOTED}|`[^`\\n]*+`?")
RUBY = Language(
    "rb rake gemspec",
    rf"{_HASH}|=begin(?<![^\n]=begin)(?s:.*?)(?:\n=end|\Z)",
    r"""<<[~-]?['"]?(?P<tag>[A-Z_]{2,40}+)(?s:.*?)(?:\n[ \t]*+(?P=tag)\b|\Z)|"""
    r"%r\{(?:[^{}\n]++|\{[^{}\n]*+\})*+\}?|" + f"{_QUOTED}|{_REGEX}",
)
CSHARP = Language("cs", _SLASHES, rf'{_TRIPLE}|@\$?"(?:[^"]++|"")*+"?|{_QUOTED}')
PHP = Language(
    "php",
    rf"{_SLASHES}|#(?!\[)[^\n]*",
    r"""<<<['"]?(?P<tag>\w{1,40}+)(?s:.*?)(?:\n[ \t]*+(?P=tag)\b|\Z)|""" + f"{_LONG_DOUBLE}|{_LONG_SINGLE}",
)
SWIFT = Language("swift", _SLASHES, f"{_TRIPLE}|{_DOUBLE}")
CPP = Language("c h cc cpp cxx hpp m mm", _SLASHES)
_OTHERS = (
    Language("dart proto css scss less zig sol", _SLASHES),
    Language("sh bash zsh ps1 pl r ex exs yml yaml toml cfg tf mk cmake nix dockerfile makefile", _HASH),
    Language("sql lua hs", r"--[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"),
    Language("html xml erb csproj", r"<(?:!--|%#)(?s:.*?)(?:-->|%>|\Z)", _DOUBLE),
)
_BY_EXTENSION = {
    extension: language
    for language in (PYTHON, JAVASCRIPT, GO, RUST, JVM, RUBY, CSHARP, PHP, SWIFT, CPP, *_OTHERS)
    for extension in language.extensions.split()
}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(path.rpartition("/")[2].rpartition(".")[2].lower())


def is_import(line: str) -> bool:
    """Whether a line starts an import, in any language, or is one in Go's list of imports."""
    return bool(_IMPORT.match(line))


class Lines:
    """Turns offsets in a text into line numbers."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def start(self, offset: int) -> int:
        return self._starts[self.number(offset) - 1]
