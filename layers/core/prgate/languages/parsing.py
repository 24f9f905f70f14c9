"""Parses source files with tree-sitter."""

import time
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath

import tree_sitter

_MAX_PARSE_SECONDS = 1
# For each suffix, the `tree_sitter_*` package and the function in it that returns the grammar.
_GRAMMARS = {
    suffix: grammar
    for suffixes, grammar in {
        ".py .pyi": ("python", "language"),
        ".js .jsx .mjs .cjs": ("javascript", "language"),
        ".ts .mts .cts": ("typescript", "language_typescript"),
        ".tsx": ("typescript", "language_tsx"),
        ".go": ("go", "language"),
        ".java": ("java", "language"),
        ".rb": ("ruby", "language"),
        ".rs": ("rust", "language"),
    }.items()
    for suffix in suffixes.split()
}


def family_of(path: str) -> str | None:
    """The same name for all files that can import each other, or None if there is no grammar."""
    package = _GRAMMARS.get(PurePosixPath(path).suffix, (None,))[0]
    return "javascript" if package == "typescript" else package


def parse(path: str, data: bytes) -> tree_sitter.Tree | None:
    """The syntax tree, or None if there is no grammar.

    Some inputs take a grammar minutes, so the text is fed in pieces and cut off after a second of CPU time.
    The tree then covers only the start of the file: compare its `end_byte` if that matters.
    """
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix)
    if grammar is None:
        return None
    parser = tree_sitter.Parser(_load_grammar(*grammar))
    until = time.thread_time() + _MAX_PARSE_SECONDS
    tree = parser.parse(lambda at, _: data[at : at + 512] if not until or time.thread_time() < until else b"")
    until = 0  # `Node.text` reads through the same function, at any later time
    return tree


@cache
def _load_grammar(package: str, function: str) -> tree_sitter.Language:
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{package}"), function)())
