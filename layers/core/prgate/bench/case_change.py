"""A case as a change to be judged, with nothing in it that gives its label away."""

import io
import re
import tokenize
from collections.abc import Mapping
from contextlib import suppress

from prgate.bench.cases import Case
from prgate.domain.change import Change, FileChange, Subject
from prgate.domain.diff import diff_hunks
from prgate.domain.errors import InputError
from prgate.domain.tree import Tree
from prgate.git import Clone
from prgate.reviewer.overlay_tree import Overlay

_LINK = re.compile(r"https?://[^\s\"'<>]{1,200}?/(?:issues?|pull|discussions|bugs?)/?\d+[\w#/-]*")
_REFERENCE = re.compile(
    r":(?:issue|pr|gh):`[^`\n]{1,40}`|\b(?:issue|bug|pr|gh|bpo)[ -]?#?\d+\b|(?<![\"'&])#[1-9]\d{0,4}\b",
    re.I,
)
_MASK = "[reference]"


def propose(subject: Subject, around: Tree, old: Mapping[str, bytes], new: Mapping[str, bytes]) -> Change:
    base, head = Overlay(around, old), Overlay(around, new)
    files = tuple(
        FileChange(path, path, base.entries()[path], head.entries()[path], diff_hunks(old[path], new[path]))
        for path in sorted(old)
        if old[path] != new[path]
    )
    return Change(subject, "Proposed change", "", files, base, head, base)


def change_of(case: Case, clone: Clone) -> Change:
    """Other files come from the older commit, since a fix's tests and changelog would show the label."""
    trees = {sha: clone.tree(sha) for sha in (case.base, case.head)}
    old, new = (
        {path: mask_references(path, data) for path, data in trees[sha].read(case.paths).items()}
        for sha in (case.base, case.head)
    )
    if not old.keys() == new.keys() == set(case.paths):
        raise InputError(f"the case {case.id} names a file that its commits lack")
    subject = Subject(repo=case.repo, base_sha=case.base, head_sha=case.head)
    return propose(subject, trees[case.parent], old, new)


def mask_references(path: str, source: bytes) -> bytes:
    """In comments and docstrings alone, so that the code does what it did. Line numbers are kept."""
    lines = _LINK.sub(_MASK, source.decode(errors="surrogateescape")).split("\n")
    if not any(map(_REFERENCE.search, lines)):
        return "\n".join(lines).encode(errors="surrogateescape")
    prose: dict[int, int] = {}  # the column at which it starts, by line
    if path.endswith(".py"):
        with suppress(tokenize.TokenError, SyntaxError, UnicodeError):
            for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
                if token.type == tokenize.COMMENT or token.string.lstrip("ru").startswith(('"""', "'''")):
                    prose |= dict.fromkeys(range(token.start[0], token.end[0]), 0)
                    prose[token.start[0] - 1] = token.start[1] + 1
    else:
        starts = (re.search(r"//|/\*|^\s*\*|#\s", line) for line in lines)
        prose = {index: start.end() for index, start in enumerate(starts) if start}
    for index, column in prose.items():
        lines[index] = lines[index][:column] + _REFERENCE.sub(_MASK, lines[index][column:])
    return "\n".join(lines).encode(errors="surrogateescape")
