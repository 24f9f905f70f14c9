"""Says how much an assertion checks, from its form: its code without the subject. New matchers go here."""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["exact", "null", "boolean", "length", "partial", "truthy", "exists", "vacuous", "other"]

# What counts as a loosening of each kind. `assert x is True` to `assert x` does not.
LOOSER: dict[Kind, tuple[Kind, ...]] = {
    "exact": ("length", "partial", "truthy", "exists"),
    "length": ("partial", "truthy", "exists"),
    "boolean": ("exists",),
    "partial": ("exists",),
    "truthy": ("exists",),
    "other": ("exists",),
}

# The value that an equality expects. Its names say nothing of the assertion, unless it is one of these.
_EXPECTED = re.compile(
    r"(== |[Ee]quals?[( ] ?, |(?:\.toBe|(?<!Not)Equal|EqualTo|With|_with|\beq)\((?! ?,))"
    r"(?!(?:None|null|nil|undefined|[Tt]rue|[Ff]alse|0|(?:mock\.)?ANY)\b|\[\]|\{\}"
    r"|expect\.\w++(?:(?<=Containing)|\([^()]*+\),? ?\)))(?:\([^()]*+\)|(?! or ).)*+"
)
# Tried in order.
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    (
        "exists",
        re.compile(
            r"is not None|!==? ?(?:None|null|nil|undefined)|(?i:not_?(?:none|null|nil))|(?<!not\.)toBeDefined"
            r"|not\.toBe(?:Null|Undefined|NaN)|(?:not_to|to_not) be_nil|refute_nil"
            r"|(?i:is_?instance|instance_?of)|kind_of|\bbe[_.]an?\b|toBeTypeOf|typeof|(?<!not)\.exists?\b"
            r"|is_some|hasattr|(?:Equal|With)\(expect\.any|toBeAttached|(?:ToNot|NotTo|ShouldNot)\(BeNil"
            r"|isArray|\btype\(|\bANY\b|not\.to(?:Be|Equal)\((?:null|undefined)|not\.be\.(?:null|undefined)"
            r"|IsType|\.Error\( ?,|not\.toThrow"
        ),
    ),
    ("null", re.compile(r"(?:is|===?|\() ?(?:None|null|nil|undefined)\b|None|Null|Nil|_nil|Undefined")),
    (
        "truthy",
        re.compile(
            r"Truthy|truthy|(?<!not\.)toBeVisible|(?<!not\.)to(?:HaveBeen|Be)Called\(|Not(?:Empty|Zero|Blank)"
            r"|assert_(?:called|awaited)\(|be_present|\.be\.ok\b"
        ),
    ),
    (
        "boolean",
        re.compile(
            r"(?:is|===?|\(|,|be|equal) ?(?:[Tt]rue|[Ff]alse)\b|^assert not\b|Fals[ey]|FALSE|Empty|empty"
            r"|Length\(0\)|== (?:0|\[\]|\{\})$"
        ),
    ),
    (
        "length",
        re.compile(
            r"(?<!not\.)toHave(?:Length|Count|BeenCalledTimes)\(|\.(?:To|Should)\(HaveLen\(|\.Len\(|hasSize\("
            r"|_once\("
        ),
    ),
    (
        "partial",
        re.compile(
            r" (?:in|or|[<>]=?|!==?) |(?<![a-z])(?:be_within|include|match)\b|In\(|Contain|Greater|Less"
            r'|Regex|Almost|CloseTo|NotEqual|toHaveProperty\("+\)'
            r"|toMatch(?:Object)?\(|not\.to(?:Be|Equal)\(|_(?:ne|NE|GT|GE|LT|LE|includes|match)\b"
            r"|(?i:(?:starts|ends)_?with)"
        ),
    ),
    (
        "exact",
        re.compile(
            r"==|(?i:equal|same|(?:called|awaited)_?(?:once_)?with)|_(?:eq|EQ)\b|\beq\b|\bis\b|Snapshot"
            r"|\.to(?:Be\(|Have)|containsExactly|have_http_status|Redirects|\.value\("
        ),
    ),
)
_ANY_ERROR = re.compile(
    r"[( ](?:Base|Runtime(?=Exception)|Standard)?(?:Exception|Throwable|Error)(?:\.class)?[,)]"
    r"|[Tt]hrow(?:Error)?\(\)|ANY_THROW|raise_error$|rejects\.toBe(?:Defined|Truthy)"
)
_ERROR_MESSAGE = re.compile(r'match=|Message|Regex|(?:Throw|Error|_error)\((?:[\w:]++, )?"')
_COUNT = re.compile(r"len\(.*\)|.*(?:\.|\.call_)(?:length|size|count)(?:\(\))?")


def kind_of(form: str, subject: str) -> Kind | None:
    kind = _kind_of_form(form)
    if kind == "exact" and _COUNT.fullmatch(subject):
        return "length"
    return "exists" if " instanceof " in subject else kind


def kind_of_error_check(statement: str) -> Kind:
    """Whether an assertion that something throws names the message, only the type, or neither."""
    if _ERROR_MESSAGE.search(statement):
        return "exact"
    return "exists" if _ANY_ERROR.search(statement) else "partial"


@lru_cache(maxsize=1024)  # a file has few different forms
def _kind_of_form(form: str) -> Kind | None:
    form = _EXPECTED.sub(r"\1x", form)
    return next((kind for kind, pattern in _KINDS if pattern.search(form)), None)
