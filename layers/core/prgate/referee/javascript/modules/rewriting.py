"""Rewrites what only an ES module can do, since every file is compiled to CommonJS."""

import re

from prgate.languages.parsing import parse
from prgate.referee.javascript.syntax import FUNCTIONS, end_of, walk

_OWN_REQUIRE = re.compile(rb"\b((?:const|let|var) )(?=require\s*=[^;\n]{0,40}createRequire)")
_KEYWORD = len(b"await")


def for_commonjs(path: str, source: bytes) -> bytes:
    """The loader's `require` replaces one from `createRequire`, and top-level `await` becomes `$await()`."""
    source = _OWN_REQUIRE.sub(rb"\1$", source)
    tree = parse(path, source) if b"await" in source else None
    if tree is None:
        return source
    edits = []
    for node in walk(tree.root_node, FUNCTIONS):
        if node.type == "await_expression":
            edits += [(node.start_byte, _KEYWORD, b"$await("), (end_of(node), 0, b")")]
    for offset, length, written in sorted(edits, reverse=True):
        source = source[:offset] + written + source[offset + length :]
    return source
