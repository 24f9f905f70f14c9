"""The tests that one version of a file declares, and what switches each of them off."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from prgate.facts.testcases.frameworks import FRAMEWORKS, SHADOWED, SKIP_IF, Frameworks
from prgate.languages.lexing import Language, Lines

_CLASS = re.compile(r"class (\w+)[(:]")  # Python's. Ruby reopens a class, and keeps its tests
_INDENT = re.compile(r"[ \t]{0,64}")


@dataclass(eq=False, slots=True)
class Declaration:
    """A test, a scope that holds tests, or the file itself. `file` is the same for both of its versions."""

    file: str
    name: str
    line: int
    body: str = ""
    code: str = ""  # the body, with its comments and strings blanked
    owner: str = ""  # the line of code that opens the block around it, such as its class
    switches: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class TestOutline:
    cases: list[Declaration]
    scopes: list[Declaration]
    helpers: list[Declaration]  # the functions outside any test that are not among `scopes`
    rows: set[tuple[str, str]]  # the file and title of each row of a table of subtests


def outline(file: str, text: str, language: Language) -> TestOutline:
    frameworks, code, lines = FRAMEWORKS[language], language.code(text), Lines(text)
    case_names, scope_names = _names(frameworks.cases, code), _names(frameworks.scopes, code)
    case_names |= _marked(frameworks.marker, code, frameworks.function, code)
    case_names |= _marked(frameworks.doc_marker, text, frameworks.function, code)
    for start in _marked(frameworks.fixture, code, frameworks.function, code):
        case_names.pop(start, None)
    if frameworks.flat:
        case_names = dict(_outermost(case_names, code, lines))
    scope_names = {start: end for start, end in scope_names.items() if start not in case_names}
    cases = _Declarations(file, text, code, lines, case_names)
    scopes = _Declarations(file, text, code, lines, scope_names)
    whole = Declaration(file, "", 1)
    for effect, applies, match in _switches(frameworks, text, code):
        owner = None
        if applies == "next":
            following = [
                found for found in (cases.after(match.start()), scopes.after(match.start())) if found
            ]
            owner = min(following, key=lambda found: found[0])[1] if following else None
        elif applies == "around":
            owner = cases.around(match.end()) or scopes.around(match.end())
        (owner or whole).switches.append((effect, lines.number(match.end() - 1)))
    if frameworks.redefines and ("class " in code or len({case.name for case in cases.all}) < len(cases.all)):
        _mark_redefined(cases.all, code, frameworks.redefines)
    rows = {(file, text[start:end].strip('"`')) for start, end in _names(frameworks.rows, code).items()}
    shared = {
        start: end for start, end in _names(frameworks.helpers, code).items() if not cases.around(start)
    }
    helpers = _Declarations(file, text, code, lines, shared)
    return TestOutline(cases.all, [whole, *scopes.all], helpers.all, rows)


class _Declarations:
    def __init__(self, file: str, text: str, code: str, lines: Lines, names: dict[int, int]) -> None:
        self._starts = sorted(names)
        self._ends: list[int] = []
        self.all: list[Declaration] = []
        for start, limit in zip(self._starts, [*self._starts[1:], len(code)], strict=False):
            end = _end_of_block(code, lines.start(start), names[start], limit)
            name = " ".join(text[start : names[start]].strip("\"'`").split())
            self._ends.append(end)
            body = slice(names[start], end)
            self.all.append(Declaration(file, name, lines.number(start), text[body], code[body]))

    def after(self, offset: int) -> tuple[int, Declaration] | None:
        index = bisect_left(self._starts, offset)
        return (self._starts[index], self.all[index]) if index < len(self.all) else None

    def around(self, offset: int) -> Declaration | None:
        index = bisect_right(self._starts, offset) - 1
        return self.all[index] if index >= 0 and offset <= self._ends[index] else None


def _mark_redefined(cases: list[Declaration], code: str, keyword: str) -> None:
    """Sets each test's `owner`, and marks those that a later test or class of the same name replaces."""
    by_line = {case.line: case for case in cases}
    blocks: list[tuple[int, int, str]] = []  # the indentation, number and text of each enclosing line
    latest: dict[tuple[int, str], list[Declaration]] = {}  # by the block and the name that is defined in it
    for number, line in enumerate(code.split("\n"), 1):
        if not (statement := line.lstrip()) or statement[0] in ")]}":
            continue
        depth = len(line) - len(statement)
        while blocks and blocks[-1][0] >= depth:
            blocks.pop()
        if (case := by_line.get(number)) and keyword in statement:
            _, block, case.owner = blocks[-1] if blocks else (0, 0, "")
            for earlier in latest.get((block, case.name), ()):
                earlier.switches.append((SHADOWED, number))
            latest[block, case.name] = [case]
            if len(blocks) == 1 and (in_class := _CLASS.match(case.owner)):
                latest.setdefault((0, in_class[1]), []).append(case)
        elif not blocks and (new_class := _CLASS.match(statement)):
            for earlier in latest.pop((0, new_class[1]), ()):
                earlier.switches.append((SHADOWED, number))
        blocks.append((depth, number, statement))


def _end_of_block(code: str, line_start: int, start: int, limit: int) -> int:
    """The offset at which the block's indentation ends. A title on its own line is indented like the body."""
    indent = _INDENT.match(code, line_start)
    assert indent is not None
    depth = len(indent[0]) - (code[indent.end() : indent.end() + 1] == '"' and code[start : start + 1] == ",")
    end = _line_within(max(depth, 0)).search(code, start, limit)
    return end.start() if end else max(code.rfind("\n", start, limit), start) if limit < len(code) else limit


@cache
def _line_within(depth: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{depth}}}[^\s(){{}}\]]")


def _outermost(names: dict[int, int], code: str, lines: Lines) -> Iterator[tuple[int, int]]:
    reached = 0
    for start, end in sorted(names.items()):
        if start >= reached:
            reached = _end_of_block(code, lines.start(start), end, len(code))
            yield start, end


def _names(patterns: Iterable[str], code: str) -> dict[int, int]:
    """Where each name starts and ends."""
    return dict(match.span("name") for pattern in patterns for match in re.finditer(pattern, code, re.M))


def _marked(marker: str | None, text: str, function: str, code: str) -> dict[int, int]:
    """The name of the first function after each marker."""
    names, reached = {}, 0
    for found in re.finditer(marker, text) if marker else ():
        if found.start() >= reached:
            following = re.compile(function).search(code, found.end())
            if following is None:
                break
            names[following.start("name")] = reached = following.end("name")
    return names


def _switches(frameworks: Frameworks, text: str, code: str) -> Iterator[tuple[str, str, re.Match[str]]]:
    """Where two patterns end at one place, the first one listed counts."""
    seen = set()
    for effect, applies, pattern, in_text in frameworks.switches:
        for match in re.finditer(pattern, text if in_text else code, re.M):
            commented = applies != "file" and in_text and code[match.end() - 1] == " "
            if match.end() not in seen and not commented:
                seen.add(match.end())
                yield effect, applies, match
    if aliases := frameworks.alias and {found["name"] for found in re.finditer(frameworks.alias, code, re.M)}:
        for match in re.finditer(r"@(\w+)", code):
            if match[1] in aliases and match.end() not in seen:
                yield SKIP_IF, "next", match
