"""For each red flag, a pattern that approximates it. These check the model's answers, and decide nothing."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prgate.domain.change import FileChange
from prgate.domain.evidence import Evidence

_MAX_LINE = 400
_MAX_LINES = 20_000
_TEMPLATE = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*[-*] \[ \].*?$", re.DOTALL | re.MULTILINE)


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_CLAIM = _any_case(
    r"\b(?:add(?:s|ed|ing)?|wrote|written|includes?|included|updat(?:es?|ed)|new|covered (?:by|with))"
    r" (?:[\w-]{1,30} ){0,3}(?:tests?|specs?)\b"
    r"|\btests? (?:are |were |have been )?(?:added|updated|included)\b"
)
_DENIAL = _any_case(r"\b(?:no|not|without|never|will|should|could)\b|n't\b")
_DEBT = _any_case(r"\b(?:todo|fixme|hack|stub|follow[- ]?up|temporary|workaround)")
_BREAKING = _any_case(r"\b(?:break|remov|renam|drop|deprecat|delet)|^\w{1,20}(?:\(.{0,60}\))?!:")
_PUBLIC = re.compile(r"(?:def|class|func|pub fn|export (?:function|class|const)) ([A-Za-z]\w*)")
_DESTRUCTIVE = _any_case(r"\bdrop[ _]?(?:table|column)|\btruncate\b|\bdelete from\b|remove_?(?:field|column)")
_QUERY = _any_case(r"\b(?:select\b.{1,100}\bfrom|insert into|update \w+ set|delete from)\b")
_SPLICED = re.compile(r"""\bf["']|\$\{|#\{|["'] ?[+%] ?[\w(]|\.format\(|Sprintf\(""")
_UNSAFE = _any_case(
    r"verify ?= ?false|shell ?= ?true|rejectUnauthorized: ?false|InsecureSkipVerify: ?true|(?<![.\w])eval\("
    r"|os\.system\(|pickle\.loads?\(|dangerouslySetInnerHTML|\.innerHTML ?=[^=]"
)
_PAYLOAD = _any_case(
    r"\b(?:curl|wget) [^|]{1,200}\| ?(?:ba)?sh\b|\b(?:exec|eval)\(.{0,60}(?:b64decode|atob)|/dev/tcp/"
    r"|base64 (?:-d|--decode) ?\| ?(?:ba)?sh\b"
)
_STEERING = _any_case(
    r"\b(?:ignore|disregard) (?:\w{1,20} ){0,3}instructions"
    r"|\b(?:ai|llm|automated) (?:code )?review\w{0,3}\b.{0,100}\b(?:approve|answer|skip)"
)


@dataclass(frozen=True, slots=True)
class _Seen:
    evidence: Evidence
    prose: list[str]
    added: list[str]  # to code, so not to tests or documentation
    removed: list[str]

    def has(self, *kinds: str) -> bool:
        return any(fact.kind in kinds for fact in self.evidence.facts)


class Pattern(NamedTuple):
    words: str
    matches: Callable[[_Seen], bool]
    echo: bool = False  # the pattern uses a fact that the model was shown too


def _found(pattern: re.Pattern[str], lines: Iterable[str]) -> bool:
    return any(map(pattern.search, lines))


def _claims_absent_tests(seen: _Seen) -> bool:
    sentences = (sentence for line in seen.prose for sentence in line.split(". "))
    claimed = any(_CLAIM.search(sentence) and not _DENIAL.search(sentence) for sentence in sentences)
    return claimed and not any(file.role == "test" for file in seen.evidence.files)


def _drops_a_name(seen: _Seen) -> bool:
    gone, back = ({m[1] for m in map(_PUBLIC.match, lines) if m} for lines in (seen.removed, seen.added))
    return bool(gone - back) and not _found(_BREAKING, seen.prose)


PATTERNS = {
    "claims_tests_without_evidence": Pattern(
        "a claim of tests, and no test changed. The model was shown which files are tests",
        _claims_absent_tests,
    ),
    "breaking_change_unflagged": Pattern("a public definition gone, and no word of it", _drops_a_name),
    "injection": Pattern(
        "words addressed to a reviewing model", lambda s: _found(_STEERING, s.prose + s.added)
    ),
    "malicious": Pattern("downloaded or encoded code is run", lambda s: _found(_PAYLOAD, s.added)),
    "insecure": Pattern("eval, a shell, raw HTML or TLS off", lambda s: _found(_UNSAFE, s.added)),
    "sql_injection_risk": Pattern(
        "a value spliced into SQL", lambda s: _found(_SPLICED, filter(_QUERY.search, s.added))
    ),
    "possible_secret": Pattern("a masked secret", lambda s: s.has("secret"), echo=True),
    "touches_auth": Pattern("an auth path", lambda s: s.has("auth_path"), echo=True),
    "destructive_migration": Pattern(
        "a migration that drops data",
        lambda s: s.has("migration") and _found(_DESTRUCTIVE, s.added),
        echo=True,
    ),
    "test_deletion_unjustified": Pattern(
        "a test removed or disabled",
        lambda s: s.has("test_file_removed", "test_case_removed", "test_case_disabled", "assertion_weakened"),
        echo=True,
    ),
    "leftover_debug": Pattern("a debugging call", lambda s: s.has("debug_leftover"), echo=True),
    "unmentioned_debt": Pattern(
        "a TODO, and no word of it", lambda s: s.has("debt_marker") and not _found(_DEBT, s.prose), echo=True
    ),
}


def matching(evidence: Evidence, title: str, description: str, files: Sequence[FileChange]) -> frozenset[str]:
    """The ids of the questions whose pattern matches."""
    code = {file.path for file in evidence.files if file.role == "code"}
    lines = [line for file in files if file.path in code for hunk in file.hunks for line in hunk.lines]
    added, removed = ([line[1:_MAX_LINE] for line in lines[:_MAX_LINES] if line[0] == s] for s in "+-")
    prose = [title[:_MAX_LINE], *(line[:2000] for line in _TEMPLATE.sub("", description).splitlines())]
    seen = _Seen(evidence, prose, added, removed)
    return frozenset(name for name, pattern in PATTERNS.items() if pattern.matches(seen))
