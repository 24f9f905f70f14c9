"""Compares two versions of a test file statement by statement, for the `added-tests` proof."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from prgate.languages.parsing import family_of
from prgate.proofs.normal_form import python
from prgate.proofs.normal_form.directives import is_directive
from prgate.proofs.normal_form.tree import parse_whole
from prgate.proofs.side_effects import assigns_outside, is_unsafe


@dataclass(frozen=True, slots=True)
class _Syntax:
    """Patterns for the head of a statement: its text up to its block, with decorators and attributes."""

    test: str  # its group `name` must be new to the file
    suite: str
    imports: frozenset[str]  # node types
    inert: str = "(?!)"  # other statements that a new file or suite may have


_ARGUMENTS = r"(?:\((?s:.*)\))?"
_DECORATORS = (
    r"(?:@(?:pytest\.mark\.(?!skip|xfail|usefixtures)\w+|(?:mock\.|unittest\.mock\.)?patch(?:\.\w+)?|given|tag"
    r"|override_settings|override_config|freeze_time|time_machine\.travel|responses\.activate|parameterized\.expand)\b\n)*"
)
_TITLE = r"""(?P<name>"[^"\n]*"|'[^'\n]*'|`(?:[^`$\\]|\\`)*`)"""
_CALLBACK = r"\s*,\s*(?:async\s*)?(?:function\s*)?(?:\([^()=]*\)|\w+)\s*(?:=>\s*)?"
_SYNTAX = {
    "python": _Syntax(
        test=rf"{_DECORATORS}(?:async )?def (?P<name>test\w*)\([^=]*\)(?: -> None)?:\s*",
        suite=rf"{_DECORATORS}class (?P<name>Test\w*|\w+Test(?:s|Case)?)(?:\([\w\s.,]*\))?:\s*",
        imports=frozenset({"import_statement", "import_from_statement"}),
        inert=r'"""[^"]*"""|from __future__ import annotations',
    ),
    "javascript": _Syntax(
        test=rf"(?:it|test)\(\s*{_TITLE}{_CALLBACK}",
        suite=rf"(?:test\.)?(?:describe|context|suite)\(\s*{_TITLE}{_CALLBACK}",
        imports=frozenset({"import_statement"}),
    ),
    "go": _Syntax(
        test=r"func (?P<name>(?:Test|Benchmark|Fuzz)(?!Main\b)[A-Z_]\w*)\(\w+ \*testing\.[TBF]\)\s*",
        suite="(?!)",
        imports=frozenset({"import_declaration"}),
        inert=r"package \w+",
    ),
    "java": _Syntax(
        test=r"@Test\s+(?:@DisplayName\(\"[^\"]*\"\)\s+)?(?:public )?void (?P<name>\w+)\(\)[\w\s,]*",
        suite=r"(?:@Nested\s+)?(?:public |final )*class (?P<name>\w+)(?: extends \w+)?\s*",
        imports=frozenset({"import_declaration"}),
        inert=r"package [\w.]+;",
    ),
    "ruby": _Syntax(
        test=r"(?:def |(?:it|test|specify|scenario) )(?P<name>test_\w+|\"[^\"#\n]*\"|'[^'\n]*')(?: do)?\s*",
        suite=r"(?:RSpec\.)?(?:describe|context) (?P<name>[\w:]+|\"[^\"#\n]*\"|'[^'\n]*') do\s*"
        r"|class \w+Test < [\w:]+\s*",
        imports=frozenset(),
        inert=r"""require ["'](?:test|spec|rails)_helper["']""",
    ),
    "rust": _Syntax(
        test=r"#\[(?:tokio::)?test\]\s*(?:async )?fn (?P<name>\w+)\(\)\s*",
        suite=r"#\[cfg\(test\)\]\s*mod (?P<name>\w+)\s*",
        imports=frozenset({"use_declaration"}),
    ),
}
_BLOCKS = ("block", "statement_block", "class_body", "body_statement", "declaration_list")
# Base classes that have no tests of their own. In any other, a new test could replace an inherited one.
_HAS_NO_TESTS = re.compile(
    r"(?:\w++\.)*+(?:Simple|Transaction|API|IsolatedAsyncio|(?:Static)?LiveServer)?TestCase|object"
    r"|Base(?:Test(?:Case)?)?|(?:Minitest|Test::Unit|Acti(?:on|ve)\w++)::\w++"
)


class _Statement(NamedTuple):
    node: Node
    text: str  # with the attributes and directives above it
    head: str
    block: Node | None
    tail: str


def only_gains_tests(path: str, old: str, new: str) -> bool:
    family = family_of(path)
    roots = [parse_whole(path, text.encode()) for text in (old, new)]
    if family not in _SYNTAX or roots[0] is None or roots[1] is None:
        return False
    if family == "python" and python.parse(new) is None:
        return False
    comparison = _Comparison(family, old, roots[1])
    try:
        return comparison.only_gains(roots[0], roots[1]) and comparison.tests_added > 0
    except RecursionError:
        return False


class _Comparison:
    def __init__(self, family: str, old: str, new_root: Node) -> None:
        self._family = family
        self._syntax = _SYNTAX[family]
        self._old_words = set(re.findall(r"\w+", old))
        if family == "ruby":
            self._old_words.update(map(_method_name, re.findall(r"""\btest (".*"|'.*')""", old)))
        code = (node for node in new_root.children if node.type not in self._syntax.imports)
        self._used = {word for node in code for word in _words(node)}
        self.tests_added = 0

    def only_gains(self, old: Node | None, new: Node) -> bool:
        """Whether every old statement is still there, in order, and each other one is a test or an import."""
        waiting = list(_statements(old))[::-1] if old else []
        for statement in _statements(new):
            before = waiting[-1] if waiting else None
            if before and before.text == statement.text:
                waiting.pop()
            elif before and self._is_same_suite(before, statement) and statement.block:
                if not self.only_gains(waiting.pop().block, statement.block):
                    return False
            elif statement.node.type in self._syntax.imports:
                extended = before is not None and _extends(before, statement)
                if not self._is_safe_import(statement, waiting.pop() if extended else None):
                    return False
            elif not self._is_safe_addition(statement, in_new_scope=old is None or not old.child_count):
                return False
        return not waiting

    def _is_same_suite(self, old: _Statement, new: _Statement) -> bool:
        is_class = new.node.type in ("class_definition", "class_declaration", "class", "module")
        same = _outside_block(old) == _outside_block(new)
        if not is_class and new.node.type != "decorated_definition":
            return same and bool(re.fullmatch(self._syntax.suite, new.head))
        found = re.search(r"\bclass [\w:]++([^{]*)", new.head)
        bases = re.findall(r"\w[\w.]*+(?:::\w++)*+", found[1]) if found else ()
        inherits_tests = not all(_HAS_NO_TESTS.fullmatch(base) for base in bases if base != "extends")
        return same and not inherits_tests and (is_class or bool(re.fullmatch(self._syntax.suite, new.head)))

    def _is_safe_import(self, statement: _Statement, old: _Statement | None) -> bool:
        """It binds a name that the new tests use, and no name that the old tests use."""
        text = statement.text
        for word in re.findall(r"[\w./@-]+", old.text) if old else ():
            text = re.sub(rf"(?<![\w./@-]){re.escape(word)}(?![\w./@-])", "", text)
        unnamed = r"[_.] +[\"`]" if self._family == "go" else r"\*(?! as)|\Aimport\s*[\"']"
        if is_unsafe(text) or re.search(unnamed, text):
            return False
        bound = re.sub(
            r"\Afrom\s+\S*\s+import|\bfrom\s*[\"'].*|[\w.]+(?:/|::|\.)|\b(?:import|use|as|type|static)\b",
            " ",
            text,
        )
        names = set(re.findall(r"\w+", bound))
        # An import that no test uses is there for its effect on the old tests, as an autouse fixture is.
        if self._old_words and self._family in ("python", "javascript"):
            local = set(re.findall(r"\w+", re.sub(r"\w+\s+as\b", "", text))) & names
            if not local or not local <= self._used:
                return False
        return self._old_words.isdisjoint(names)

    def _is_safe_addition(self, statement: _Statement, *, in_new_scope: bool) -> bool:
        if in_new_scope and re.fullmatch(self._syntax.inert, statement.text):
            return True
        test, suite = (
            re.fullmatch(pattern, statement.head) for pattern in (self._syntax.test, self._syntax.suite)
        )
        found = test or suite
        if not found or not statement.block or not re.fullmatch(r"[\s);]*(?:end)?", statement.tail):
            return False
        # A second definition of a name would replace the first. A title is no name.
        name = found["name"] or ""
        if self._family == "ruby" and statement.head.startswith("test "):
            name = _method_name(name)
        if name in self._old_words or (not name and self._old_words):
            return False
        if not test:
            return not is_unsafe(_outside_block(statement)[0]) and self.only_gains(None, statement.block)
        self.tests_added += 1
        code = statement.text.replace(test["name"], "", 1)
        return not is_unsafe(code) and not assigns_outside(statement.node, self._family)


def _method_name(title: str) -> str:
    """The method that Rails defines for `test "a title"`."""
    return "test_" + "_".join(title[1:-1].split())


def _statements(block: Node) -> Iterator[_Statement]:
    above = ""
    for node in block.named_children:
        text = _text(node)
        if node.type == "attribute_item" or (node.type.endswith("comment") and is_directive(text)):
            above += text.rstrip() + "\n"
        elif not node.type.endswith("comment"):
            yield _split(node, above)
            above = ""
    if above:
        yield _Statement(block, above, above, None, "")


def _split(node: Node, above: str) -> _Statement:
    """Divides a statement at its block: the body of a definition, or of the callback that ends a call."""
    data, block = node.text or b"", node
    while block.type not in _BLOCKS and (code := [c for c in block.named_children if not c.is_extra]):
        block = code[-1]
    if block.type not in _BLOCKS:
        return _Statement(node, above + data.decode(), "", None, "")
    start, end = block.start_byte - node.start_byte, block.end_byte - node.start_byte
    head = data[:start].decode()
    if node.type == "decorated_definition":  # each decorator by its name alone, on a line of its own
        *decorators, definition = (child for child in node.named_children if not child.is_extra)
        head = "".join(re.findall(r"@[\w.]*", _text(decorator))[0] + "\n" for decorator in decorators)
        head += data[definition.start_byte - node.start_byte : start].decode()
    return _Statement(node, above + data.decode(), above + head, block, data[end:].decode())


def _extends(old: _Statement, new: _Statement) -> bool:
    """Whether an import keeps its source and binds all that it did, in the same way."""
    if old.node.type != new.node.type:
        return False
    structure = r"\bfrom\s*\S+|\w+\s+as\s+\w+|\btype\s+\S+|[{}]"
    words = iter(re.findall(r"[\w./@*-]+|[{}]", new.text))
    keeps_words = all(word in words for word in re.findall(r"[\w./@*-]+|[{}]", old.text))
    return keeps_words and re.findall(structure, old.text) == re.findall(structure, new.text)


def _outside_block(statement: _Statement) -> tuple[str, str]:
    """The text before and after its block. Unlike `head`, it has the arguments of decorators."""
    inside = _text(statement.block) if statement.block else ""
    return statement.text.removesuffix(statement.tail).removesuffix(inside).rstrip(), statement.tail.strip()


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _words(node: Node) -> list[str]:
    return re.findall(r"\w+", _text(node))
