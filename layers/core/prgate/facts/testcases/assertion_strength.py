"""Finds the assertions in a test, in any framework, with what each one checks and how strictly."""

import re
from itertools import chain
from typing import NamedTuple

from prgate.facts.testcases.assertion_kinds import Kind, kind_of, kind_of_error_check
from prgate.facts.testcases.guards import guarded_ranges
from prgate.facts.testcases.outline import Declaration


class Assertion(NamedTuple):
    text: str  # with spaces only between words, and one style of quotes
    subject: str  # the expression that is checked, if that is known
    kind: Kind
    other: str = ""  # what the subject is compared with. Frameworks disagree on which comes first
    conditional: bool = False  # it is in an `if` that has no `else`


_START = re.compile(
    r"\b(?!expect\.(?:any|assertions|hasAssertions|extend|closeTo|stringMatching|\w++(?<=Containing)))"
    r"(?:(?:assert|refute|[Ee]xpect|Assert|XCTAssert|XCTUnwrap|XCTFail|EXPECT_|ASSERT_|REQUIRE|CHECK"
    r"|must_|wont_)"
    r"(?!ed|ion|ation)\w*+(?:\.\w++)?(?:!|<\w++>)?(?=\(|(?<!expect) [^=])"
    r"|should(?:[A-Z]\w*+)?(?=[(. ][^=])|is_expected|expect(?= \{| do\b)|andExpect(?=\()"
    r"|s(?:uite)?\.(?:(?:Require|Assert)\(\)\.)?(?:No|Not)?(?:Equal|True|False|Nil|Error|Len|Empty|Contains)"
    r"\w*+\((?!\))"
    r"|require\.\w++\(|(?:raises|warns|verify(?:No\w++)?|Should)\(|(?:self|pytest)\.fail\("
    r"|raise AssertionError|(?:t|tb|tt)\.(?:Error|Fatal|Fail)\w*+\("
    r"|t\.(?:is|not|true|false|truthy|falsy|ok|deepEqual|like|equal|same|throws\w*|regex)\()"
)
_BRACKET = re.compile(r"[(\[{]|[)\]}]|;|\n(?!\s*+\.)|,|[=!<>]==?|\s(?:[<>]|is|not in|in)\s")
_LITERAL = re.compile(r"[\[{](?![\]}]).*(?:[\]}]|\Z)")
_SPACE = re.compile(r"(?<!\w) | (?!\w)")
THE_ERROR = "the error"
_MAX_NESTING = 2
_MAX_LENGTH = 2000
_CONSTANT = r"""(?:[Tt]rue|!false|notFalse|[0-9]+|'[^']*')"""
_NOT_A_SUBJECT = re.compile(r"[Tt]rue|!false|notFalse|[0-9][\w.]*|'.*'|(?:expected|want)\w*")
_ALWAYS_TRUE = re.compile(
    r"(?:\bor |\|\| ?)(?:[Tt]rue\b|1$)|^assert \(?(?:True|not False|1)\)?(?: or |,|$)|(?:\blen\(.*\)"
    r"|\.length) >= 0\b(?!\.)|\.length\)\.toBeGreaterThanOrEqual\(0\)"
    r"|(?: in|In\(.*,) [(\[{]True, False[)\]}]"
    r"|(False|None|Null|Nil)\((?:t, )?(?i:\1)\)$|atLeast\(0\)"
    r"|^expect\((?:[-+* 0-9]++\)|(true|false|null)\).*(?i:\2|falsy))"
)
_FAILS = re.compile(
    r"(?:(?:self|pytest)\.fail|raise |t[bt]?\.(?:Error|Fatal|Fail)|XCTFail"
    r"|(?:expect|[Aa]ssert)\.(?:[Ff]ail|unreachable)|expect\(true\)\.toBe\(false)"
)
# Go states an assertion as the condition under which the test fails.
_FAILS_IF = re.compile(
    r"\bif (?:[^;\n]*+; )?(?:!\w++\.\w*Equal\((?P<equal>[^,\n]++),.*"
    r"|(?P<subject>[^\n]*?) (?P<sign>[!=]= nil|[!=]=|[<>]=?)(?: .*)?) \{\s*+\Z"
)
_FAILURE_KINDS: dict[str | None, Kind] = {None: "exact", "!=": "exact", "!= nil": "null", "== nil": "exists"}
# A link of a chain, as in supertest and MockMvc. Rust's `.expect("…")` is none.
_LINK = re.compile(r'(?<=[)\s]\.)(?:expect|andExpect)\((?!")')
_THROWS = re.compile(r"[Rr]aises?|[Tt]hrows?|THROW")
_BARE = re.compile(
    r"(?:assert(?:True|\.ok|\.True|!)?|XCTAssert(?:True)?|Assert\.(?:Is)?True|(?:EXPECT|ASSERT)_TRUE"
    r"|CHECK|REQUIRE)[( ]"
)


def assertions_in(test: Declaration) -> list[Assertion]:
    found = []
    dead, conditional = guarded_ranges(test.code)
    around: list[tuple[int, bool]] = []  # where each enclosing assertion ends, and whether it can hold others
    for start in _START.finditer(test.code):
        around = [outer for outer in around if outer[0] > start.start()]
        if len(around) < _MAX_NESTING and all(holds_others for _, holds_others in around):
            assertion, end = _read(test.body, test.code, start)
            around.append((end, assertion.subject == THE_ERROR or "{\n" in test.code[start.start() : end]))
            if start.start() in dead:
                assertion = assertion._replace(kind="vacuous")
            found.append(assertion._replace(conditional=True) if start.start() in conditional else assertion)
    return found


def _read(text: str, code: str, start: re.Match[str]) -> tuple[Assertion, int]:
    """The assertion that starts here, and where it ends."""
    begin, opens = start.start(), start.end() - start[0].endswith("(")
    end, cuts = _statement(code, opens)
    statement, receiver = " ".join(code[begin:end].split()), _receiver(text, code, start)
    whole = (f"{receiver}." if receiver else "") + _plain(text[begin:end])
    if _FAILS.match(statement):
        if guard := _FAILS_IF.search(code, max(begin - 200, 0), begin):
            subject = _plain(text[slice(*guard.span("equal" if guard["equal"] else "subject"))])
            condition = _plain(text[slice(*guard.span())])
            return Assertion(condition, subject, _FAILURE_KINDS.get(guard["sign"], "partial")), end
        return Assertion(whole, "", "exact"), end
    if _LINK.match(code, begin) and cuts:
        link = _plain(text[begin : (end := cuts[-1][1])])
        return Assertion(
            link, link[opens - begin + 1 :].partition(").")[0], kind_of(link, "") or "other"
        ), end
    edges = [opens + 1, *chain.from_iterable(cuts), end]
    parts = (
        _plain(text[a:b].removeprefix("typeof ").removeprefix("not "))
        for a, b in zip(edges[::2], edges[1::2], strict=True)
    )
    operands = [part for part in parts if part]
    if operands[:1] == ["t"] and "." in start[0]:  # Go passes `t` first
        del operands[0]
    named = [part for part in operands[:2] if not _NOT_A_SUBJECT.fullmatch(part) and part[0] != "."]
    subject, other, *_ = *([receiver] if receiver else named), "", ""
    if subject.startswith("[") and operands[-1].startswith(".toContain("):
        subject = operands[-1].removeprefix(".toContain(")[:-1]
    # The kind shows in what is left without the first operand and the contents of lists and objects.
    form = statement
    if (
        cuts
        and not receiver
        and not re.match(
            r"not |isinstance|hasattr|type(?:of |\()|Array\.isArray|(?:true|false|nil),",
            code[opens + 1 : opens + 16],
        )
    ):
        form = " ".join(f"{code[begin : opens + 1]} {code[cuts[0][0] : end]}".split())
    if _THROWS.search(start[0]) or re.search(r"(?<!not)\.toThrow|raise_error|\.rejects\.", form):
        return Assertion(whole, THE_ERROR, kind_of_error_check(statement)), end
    form = _LITERAL.sub("[ ]", form)
    if not receiver and _is_vacuous(statement, operands, form):
        return Assertion(whole, subject, "vacuous"), end
    kind = kind_of(form, subject)
    is_bare = _BARE.match(statement) and not re.search(r"==| is |\.equals", statement)
    return Assertion(whole, subject, kind or ("truthy" if is_bare else "other"), other), end


def _receiver(text: str, code: str, start: re.Match[str]) -> str:
    """The subject, where it comes first, as in `send.assert_called()` and `total.should eq(5)`."""
    begin = start.start()
    if code[begin - 1 : begin] != "." or not start[0].startswith(("assert_", "should", "Should")):
        return ""
    before = text[max(begin - 200, 0) : begin - 1].rpartition("\n")[2]
    return _plain(before) if before.strip() != "self" else ""


def _statement(code: str, start: int) -> tuple[int, list[tuple[int, int]]]:
    """Where the statement ends, and the commas, comparisons and bracket that separate its operands."""
    cuts: list[tuple[int, int]] = []
    depth, level = 0, int(code[start : start + 1] == "(")
    limit = min(start + _MAX_LENGTH, len(code))
    for token in _BRACKET.finditer(code, start, limit):
        sign = token[0]
        if sign in "([{":
            depth += 1
        elif sign in ")]}":
            if (depth := depth - 1) < 0:
                return token.start(), cuts
            if depth == 0 and level == 1:
                cuts.append(token.span())
                level = -1
        elif sign in ";\n":
            if depth == 0:
                return token.start(), cuts
        elif depth == level:
            cuts.append(token.span())
    return limit, cuts


def _is_vacuous(statement: str, operands: list[str], form: str) -> bool:
    calls_no_matcher = re.fullmatch(r"expect\( ?\)(?:\.toBe\w+)?", form)
    if calls_no_matcher or ".catch(" in form or _ALWAYS_TRUE.search(statement):
        return True
    first, second, *_ = *operands, "", ""
    if statement.startswith("assert (") and statement.endswith('")') and len(operands) == 1:
        return bool(re.search(r', f?"+\)\Z', statement))  # a tuple of the condition and its message
    if matcher := re.fullmatch(r"\.to(?:Be|Equal|StrictEqual|\.equal|eq)\((.*)\)", second):
        return first == matcher[1]
    if re.fullmatch(_CONSTANT, first) and (not second or second.startswith((".toBeTruthy", ".toBeDefined"))):
        return bool(second or _BARE.match(statement))
    return first == second != "" and bool(re.search(r"[Ee]qual|==|_EQ|_eq| is ", form))


def _plain(text: str) -> str:
    """The same for two layouts of one expression."""
    text = _SPACE.sub("", " ".join(text.split())).replace(",)", ")").replace(",]", "]").replace(",}", "}")
    return text.replace('"', "'").rstrip(":,;")
