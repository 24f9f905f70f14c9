"""Chooses the test files that may reach a change, and rewrites them to record their calls."""

import math
import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from tree_sitter import Node

from prgate.languages import is_named_as_test, is_test_path
from prgate.languages.parsing import parse
from prgate.referee.javascript.modules.imports import imports_of
from prgate.referee.javascript.plan.definitions import ParsedModule
from prgate.referee.javascript.plan.index import NameIndex, stem_of
from prgate.referee.javascript.syntax import CLASSES, ERASED, FUNCTIONS, Insertions, end_of, field, text

MAX_TESTS = 4
MAX_KEPT_BYTES = 16 << 10
MAX_TEST_BYTES = 500 << 10
MAX_FUNCTION_BYTES = 1500
_DECLARES_TESTS = re.compile(rb"\b(?:test|it|describe|suite)\b[.(]|\bassert\b")
_FRAMEWORK_CALL = re.compile(rb"(?:\w+\.)?(?:test|it|describe|suite|context|before\w*|after\w*)\b")
_TEST_CALL = re.compile(rb"(?:\w+\.)?(?:test|it|describe|suite|context)\b")
_GROUP_CALL = re.compile(rb"describe|suite|context")
_NOT_REWRITTEN = ERASED | {
    "import_statement",
    "decorator",
    "jsx_closing_element",
    "method_definition",
    "string",
    "ERROR",
}
_MARKED = FUNCTIONS | CLASSES
_WRAPPING = ("member_expression", "subscript_expression", "call_expression", "new_expression")

Key = TypeVar("Key")


def _scores(texts: Mapping[Key, bytes], words: Iterable[str]) -> dict[Key, float]:
    """How much each text mentions the words. A word that few texts have counts for more."""
    scores = dict.fromkeys(texts, 0.0)
    for word in list(dict.fromkeys(word.encode(errors="replace").lower() for word in words if len(word) > 2))[
        :40
    ]:
        counts = {key: count for key, source in texts.items() if (count := source.count(word))}
        for key, count in counts.items():
            scores[key] += (1 + math.log(count) / 3) / math.sqrt(len(counts))
    return scores


def _subject(name: str) -> str:
    """`stopNodes_spec` and `stop-node` name the same thing."""
    return re.sub(r"^test[-_]|[-_](?:spec|test)s?\Z|s?(?=[-_](?:spec|test)|\Z)|[-_ ]", "", name.lower())


def choose_tests(
    index: NameIndex, changed: Collection[str], callers: Collection[str], words: Collection[str]
) -> list[str]:
    """The tests most likely to run the changed files. `words` are names and strings of the changed code."""
    tests = {
        path: source
        for path, source in index.texts.items()
        if is_test_path(path)
        and len(source) <= MAX_TEST_BYTES
        and not re.search(r"e2e|\.cy\.|-d\.ts|\.d\.ts|/types\.ts|bench|fixture", path)
        and (is_named_as_test(path) or _DECLARES_TESTS.search(source))
    }
    scores = _scores({path: source.lower() for path, source in tests.items()}, words)
    stems = {_subject(word) for word in (*map(stem_of, changed), *words)}
    homes = {index.files.package_of(path) for path in changed}
    for rank, path in enumerate(tests):
        scores[path] += 2 * (_subject(stem_of(path)) in stems) + 0.5 / (1 + rank)
    scores = {path: scores[path] for path in sorted(scores, key=lambda path: -scores[path])[:30]}
    for path in scores:
        imported = {index.resolver.resolve(one.specifier, path) for one in imports_of(tests[path])} - {None}
        scores[path] += 3 * bool(imported & set(changed)) + 1.5 * bool(imported & set(callers))
        if not imported or (index.files.package_of(path) not in homes and not imported & set(changed)):
            scores[path] /= 10
    best = sorted(scores, key=lambda path: -scores[path])[:MAX_TESTS]
    return [path for path in best if scores[path] >= scores[best[0]] / 3]


def trimmed(file: ParsedModule, words: Iterable[str]) -> bytes:
    """Shortens a long test file by dropping the tests that mention the fewest of the words."""
    if len(file.source) <= MAX_KEPT_BYTES:
        return file.source
    spans, stack = [], [file.root]
    while stack:
        node = stack.pop()
        start, end = node.byte_range
        is_statement = node.type == "expression_statement"
        if (
            is_statement
            and _TEST_CALL.match(file.source, start)
            and (end - start < 3000 or not _GROUP_CALL.match(file.source, start))
        ):
            spans.append((start, end))
        elif end - start > 1500:
            stack += node.named_children
    bodies = {span: file.source[slice(*span)].lower() for span in spans}
    scores = _scores(bodies, words)
    room, dropped = MAX_KEPT_BYTES, []
    # The hash spreads the tests that mention nothing over the whole file.
    for start, end in sorted(spans, key=lambda span: (-scores[span], zlib.crc32(bodies[span]))):
        if end - start > room and room < MAX_KEPT_BYTES:
            dropped.append((start, end))
        else:
            room -= end - start
    edges = [0, *(edge for span in sorted(dropped) for edge in span), len(file.source)]
    return b";".join(file.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def recording_source(path: str, source: bytes) -> bytes:
    """Sends calls through `$call`, member accesses through `$on`, and marks functions with `$function`."""
    tree = parse(path, source)
    namespaces = set(re.findall(rb"import \* as ([\w$]+)", source))
    insertions = Insertions()
    # Each node comes with what its parent wants around it, so that outer text is always added first.
    stack: list[tuple[Node, tuple[str, str] | None]] = [(tree.root_node, None)] if tree else []
    while stack:
        node, around = stack.pop()
        kind = node.type
        if around:
            insertions.around(*node.byte_range, *around)
        # An object's method cannot be marked. It is left as it is, so that its own source can be used.
        if kind in _NOT_REWRITTEN:
            continue
        if kind in _MARKED and _is_value(node, source):
            original = source[node.start_byte : end_of(node)].decode(errors="replace")
            rest = f", () => {original}, ($name) => eval($name))"
            marks = (
                ("", f";$function({text(field(node, 'name'))}{rest};")
                if kind.endswith("declaration")
                else (" $function(", rest)
            )
            insertions.around(node.start_byte, end_of(node), *marks)
        inner, wanted = _wrapped_part(node, source, namespaces) if kind in _WRAPPING else (None, None)
        parts = node.named_children[kind.startswith(("jsx_opening", "jsx_self")) :]
        stack += [(child, wanted if wanted and child == inner else None) for child in reversed(parts)]
    return insertions.apply(source)


def _is_value(function: Node, source: bytes) -> bool:
    """Whether the test might pass this function to the code. A test's own body is not."""
    call = function.parent and function.parent.parent
    is_body = call and call.type == "call_expression" and _FRAMEWORK_CALL.match(source, call.start_byte)
    return not is_body and function.end_byte - function.start_byte <= MAX_FUNCTION_BYTES


def _wrapped_part(
    node: Node, source: bytes, namespaces: set[bytes]
) -> tuple[Node | None, tuple[str, str] | None]:
    part = node.named_child(0)
    if part is None or part.type in ("super", "import", "meta_property"):
        return None, None
    written = source[part.start_byte : part.end_byte]
    if node.type == "new_expression":
        return part, ("($call(", "))")
    if node.type == "call_expression":
        is_method = part.type in _WRAPPING[:2] and written.rpartition(b".")[0] not in namespaces
        return part, None if is_method or written in (b"require", b"expect") else (" $call(", ")")
    is_special = (
        b"?." in written or written in (b"module", b"exports") or source.startswith(b".#", part.end_byte)
    )
    return part, None if is_special or written.startswith(b"expect(") else (" $on(", ")")
