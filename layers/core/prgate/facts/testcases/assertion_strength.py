"""Finds the assertions in a test, in any framework, and says how much each one checks."""

import re
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from prgate.facts.testcases.guards import guarded_ranges
from prgate.facts.testcases.outline import Declaration

Kind = Literal["exact", "null", "boolean", "length", "partial", "truthy", "exists", "vacuous", "other"]

# What counts as a loosening of each kind. `assert x is True` to `assert x` does not.
LOOSER: dict[Kind, tuple[Kind, ...]] = {
    "exact": ("length", "partial", "truthy", "exists"),
    "length": ("partial", "truthy", "exists"),
    "boolean": ("exists",),
    "partial": ("exists",),
    "truthy": ("exists",),
}


class Assertion(NamedTuple):
    text: str  # with spaces only between words, and one style of quotes
    subject: str  # the expression that is checked, if that is known
    kind: Kind
    conditional: bool = False  # it is in an `if` that has no `else`


_START = re.compile(
    r"\b(?:(?:assert|refute|[Ee]xpect|Assert|XCTAssert|XCTUnwrap|XCTFail|EXPECT_|ASSERT_|REQUIRE|CHECK"
    r"|must_|wont_)"
    r"(?!ed|ion|ation)\w*+(?:\.\w++)?(?:!|<\w++>)?(?=\(|(?<!expect) [^=])"
    r"|should(?:[A-Z]\w*+)?(?=[(. ][^=])|is_expected"
    r"|require\.\w++\(|(?:raises|warns|verify|Should)\(|(?:self|pytest)\.fail\(|raise AssertionError"
    r"|(?:t|tb|tt)\.(?:Error|Fatal|Fail)\w*+\("
    r"|t\.(?:is|not|true|false|truthy|falsy|ok|deepEqual|like|equal|same|throws\w*|regex)\()"
)
_BRACKET = re.compile(r"[(\[{]|[)\]}]|;|\n(?!\s*+\.)|,|[=!<>]==?|\s(?:[<>]|is|not in|in)\s")
_LITERAL = re.compile(r"[\[{](?![\]}]).*(?:[\]}]|\Z)")
_SPACE = re.compile(r"(?<!\w) | (?!\w)")
_THE_ERROR = "the error"
_MAX_NESTING = 2
_MAX_LENGTH = 2000
_CONSTANT = r"""(?:[Tt]rue|!false|notFalse|[0-9]+|'[^']*')"""
_ALWAYS_TRUE = re.compile(
    r"(?:\bor |\|\| ?)(?:[Tt]rue|1)\b|^assert \(?(?:True|not False|1)\)?(?: or |,|$)|\.catch\(|(?:\blen\(.*\)"
    r"|\.length) >= 0\b(?!\.)|\.length\)\.toBeGreaterThanOrEqual\(0\)"
)
_FAILS = re.compile(
    r"(?:(?:self|pytest)\.fail|raise |t[bt]?\.(?:Error|Fatal|Fail)|XCTFail"
    r"|(?:expect|[Aa]ssert)\.(?:[Ff]ail|assertions|hasAssertions|unreachable))"
)
_THROWS = re.compile(r"[Rr]aises?|[Tt]hrows?|THROW")
_ANY_ERROR = re.compile(
    r"\((?:Base)?(?:Exception|Throwable|Error)(?:\.class)?\)|[Tt]hrow(?:Error)?\(\)|ANY_THROW|raise_error$"
)
# Tried in order, on an assertion whose subject is taken out.
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    (
        "exists",
        re.compile(
            r"is not None|!==? ?(?:None|null|nil|undefined)|(?i:not_?(?:none|null|nil))|(?<!not\.)toBeDefined"
            r"|not\.toBe(?:Null|Undefined)|(?:not_to|to_not) be_nil|refute_nil|(?i:is_?instance|instance_?of)"
            r"|\bbe_an?\b|toBeTypeOf|typeof|\.exists?\b|is_some|hasattr|Equal\(expect\.any|toBeAttached"
            r"|(?:ToNot|NotTo|ShouldNot)\(BeNil"
            r"|isArray|\btype\(|\bANY\b|not\.to(?:Be|Equal)\((?:null|undefined)"
        ),
    ),
    ("null", re.compile(r"(?:is|===?|\() ?(?:None|null|nil|undefined)\b|None|Null|Nil|_nil|Undefined")),
    (
        "truthy",
        re.compile(
            r"Truthy|truthy|(?<!not\.)toBeVisible|(?<!not\.)to(?:HaveBeen|Be)Called\(|assert_called(?:_once)?\(|be_present"
        ),
    ),
    (
        "boolean",
        re.compile(
            r"(?:is|===?|\(|,|be) ?(?:[Tt]rue|[Ff]alse)\b|^assert not\b|Fals[ey]|FALSE|Empty|empty"
            r"|Length\(0\)|== (?:0|\[\]|\{\})$"
        ),
    ),
    ("length", re.compile(r"(?<!not\.)toHave(?:Length|Count)\(|\.(?:To|Should)\(HaveLen\(")),
    (
        "partial",
        re.compile(
            r" (?:in|or|[<>]=?|!==?) |(?<![a-z])(?:be_within|include|match)\b|In\(|Contain|Greater|Less"
            r"|Regex|Almost|CloseTo|NotEqual"
            r"|toMatch(?:Object)?\(|not\.to(?:Be|Equal)\(|_(?:ne|NE|GT|GE|LT|LE|includes|match)\b"
            r"|(?i:(?:starts|ends)_?with)"
        ),
    ),
    (
        "exact",
        re.compile(
            r"==|(?i:equal|same|called_?(?:once_)?with)|_(?:eq|EQ)\b|\beq\b|\bis\b|\.to(?:Be\(|Have)|Snapshot"
        ),
    ),
)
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
            around.append((end, assertion.subject == _THE_ERROR or "{\n" in test.code[start.start() : end]))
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
        return Assertion(whole, "", "exact"), end
    edges = [opens + 1, *chain.from_iterable(cuts), end]
    parts = (
        _plain(text[a:b].removeprefix("typeof ").removeprefix("not "))
        for a, b in zip(edges[::2], edges[1::2], strict=True)
    )
    operands = [part for part in parts if part and part != "t"]  # Go passes `t` first
    subject = receiver or next((part for part in operands if not re.fullmatch(_CONSTANT, part)), "")
    # The kind shows in what is left without the first operand and the contents of lists and objects.
    form = statement
    if (
        cuts
        and not receiver
        and not re.match(
            r"not |isinstance|hasattr|type(?:of |\()|Array\.isArray", code[opens + 1 : opens + 16]
        )
    ):
        form = " ".join(f"{code[begin : opens + 1]} {code[cuts[0][0] : end]}".split())
    form = _LITERAL.sub("[ ]", form)
    if _THROWS.search(start[0]) or ".toThrow" in form or "raise_error" in form:
        any_error = _ANY_ERROR.search(statement) and ".not." not in form
        return Assertion(whole, _THE_ERROR, "exists" if any_error else "exact"), end
    if not receiver and _is_vacuous(statement, operands, form):
        return Assertion(whole, subject, "vacuous"), end
    kind = _kind_of(form)
    is_bare = _BARE.match(statement) and not re.search(r"==| is |\.equals", statement)
    return Assertion(whole, subject, kind or ("truthy" if is_bare else "other")), end


@lru_cache(maxsize=1024)  # a file has few different forms
def _kind_of(form: str) -> Kind | None:
    return next((kind for kind, pattern in _KINDS if pattern.search(form)), None)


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
    if _ALWAYS_TRUE.search(statement) or re.fullmatch(
        r"expect\( ?\)(?:\.toBe\w+)?", form
    ):  # no matcher is called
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
