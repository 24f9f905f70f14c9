"""Finds the comments that direct a compiler, a linter or an interpreter, and the code that each applies to.

There are too many tools to list, so any comment that has the shape of a directive counts as one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_DELIMITERS = re.compile(r"\A(?:#|//|/\*\*?)|\*/\Z")
_SHAPE = re.compile(
    r"\A[!#+/<$:%@?\[]"  # #!, ///, //#, // +build, /*: flow */, # %%
    r"|\A\s*+(?:[!+<$%\[]\S|: |-\*-|/// |#__)"
    r"|\A\s*+(?!(?:note|todo|fixme|see|https?|e\.g\.|example|default|args|returns)[:=])[a-z][\w.-]*+ ?:"
    r"|\A\s*+(?:[a-z][\w/]*+[-_])++(?:disable|enable|ignore|env|skip|expect|nocheck|off|on|start|end|allow)"
    r"|(?<![\w.])@[A-Za-z_]|\\u"  # Java reads \u000a as a line break, even in a comment
    r"|\A\s*+(?:eslint|jshint|jslint|globals?|exported|istanbul|[cv]8|pragma|noinspection|codeql|lgtm|webpack[A-Z])"
    r"(?:\b|(?<=[A-Z]))"
    r"|\A(?:export|extern|line|sys|sysnb) |\A\s*+(?:GraphQL|HTML|html|css|sql|SQL|language=\w++)\s*+\Z"
)
# A sentence starts with a plain word. These start with a sign, a name in capitals, a tool's name or a call.
_NO_SENTENCE = re.compile(
    r"\A[=~|]|\A-\{|\A\s*+#[a-z]|^[ \t*]*+(?:= ?(?:require|link|stub|depend)|eslint\b)"
    r"|\A\s*+(?!(?:TODO|FIXME|NOTE|XXX|HACK|BUG)\b)"
    r"(?:[A-Z]{3,}+(?![a-z])|\w++(?:-\w++){2}|\w++[(\[=]|\w++ ?\")"
    r"|\A\s*+(?:[a-z][\w-]*+\s*+\Z|[a-zA-Z]++_\w++:|\S++ (?:ignore|disable|skip|suppress)\b)"
    r"|\s# ?[a-z][\w-]*+:",  # a directive after a reason
    re.M,
)
_WORDS = re.compile(
    r"\bno-?(?:qa|sec|lint|sonar|pmd|semgrep|cov|doc|scan)|\bskipcq\b|\bfalls? ?through\b|\bno default\b"
    r"|coding[:=]|\bfrozen.string.literal\b|\b(?:checkstyle|spotless|gitleaks|pylint|ruff|flake8|isort):"
    r"|\b(?:type|pragma|mypy|pyright|fmt): ?(?:ignore|no|off|on|skip|allow)|\bSuppressWarnings"
    r"|\bDO NOT EDIT\b"
    r"|\bDeprecated:|\bSPDX-|\bcopyright\b|\blicen[cs]e|\bSAFETY:|_EXCL_|\btranslators:",
    re.I,
)
# These start a block that goes on in ordinary-looking comments: inline script metadata, Go's examples,
# API specifications, and generators.
_OPENS_BLOCK = re.compile(
    r"\A# /// \w|\A// *+(?:[Uu]nordered )?[Oo]utput:|\A(?:#|//).*swagger[:\s]|\[\[\[cog|\A#:"
)
_SUPPRESSES = re.compile(
    r"no-?(?:qa|sec|lint|sonar|pmd|semgrep|cov)|ignore|disable|expect|pragma|skip|allow|fixme", re.I
)
_ONLY_AT_THE_TOP = re.compile(r"\A#!|coding[:=]")


class SourceComment(NamedTuple):
    text: str
    first_line: int  # from 0
    last_line: int
    words_before: int  # names, keywords and literals; formatting changes only the punctuation between them


def is_directive(comment: str) -> bool:
    body = _DELIMITERS.sub("", comment.strip())
    return any(shape.search(body) for shape in (_SHAPE, _NO_SENTENCE, _WORDS)) or bool(
        _OPENS_BLOCK.search(comment)
    )


def directives(comments: Sequence[SourceComment], word_lines: Iterable[int]) -> list[object]:
    """Each directive with its place in the code. `word_lines` has the line of each word of the code."""
    words_on = Counter(word_lines)
    all_count = any(_OPENS_BLOCK.search(c.text) and not c.text.startswith("#:") for c in comments)
    found: list[object] = []
    for comment in comments:
        if not (all_count or is_directive(comment.text)):
            continue
        found += [_tidy(comment.text), comment.words_before]
        if _SUPPRESSES.search(comment.text) and comment.first_line == comment.last_line:
            # It covers its own line or the next one, so no code may move into or out of that line.
            found.append(
                (
                    words_on[comment.first_line],
                    words_on[comment.first_line] or words_on[comment.last_line + 1],
                )
            )
        if _ONLY_AT_THE_TOP.search(comment.text):
            found.append(min(comment.first_line, 2))
    return found


def _tidy(comment: str) -> str:
    """Without what formatters change: the indentation of a block's stars, and the space after a #."""
    lines = (re.sub(r"^\s++(?=\*)", "", line).rstrip() for line in comment.split("\n"))
    return re.sub(r"\A# (?=\w)", "#", "\n".join(lines))
