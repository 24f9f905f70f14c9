"""Takes in the report of `prgate verify`. The pull request's own code could have written it."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable

from pydantic import ValidationError

from prgate.domain.change import Subject
from prgate.domain.config import Config
from prgate.domain.globs import matches
from prgate.domain.verify import MAX_REPORT_BYTES, VerifyError, VerifyFinding, VerifyReport
from prgate.languages import role_of
from prgate.masking import mask
from prgate.pipeline.refactor_title import claims_refactor

# With these limits a report stays under MAX_REPORT_BYTES, and a record stays small.
_MAX_LISTED = 100
_MAX_OF_A_KIND = 40
_MAX_TEXT = 300

_OTHER_LABEL = re.compile(r"\W{0,3}(?:tests?|docs?|chore|ci|build|perf|style)(?:\([^)]{0,60}\))?!?[:\]]")
_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bug|regression|crash|resolve[sd]?|corrects?|prevents?|handle)\b|🐛"
)
# A fix of the tests themselves, or of something that no test can see.
_NOT_BEHAVIOUR = re.compile(
    r"\bfix\w*\W+(?:[\w-]+ ){0,2}?(?<!and )(?<!add )(?<!with )(?:tests?|specs?|flak\w+|typos?|spelling"
    r"|lint\w*|mypy|pyright|ruff|flake8|typing|type (?:hints?|annotations?)|docs?|docstrings?|comments?|ci"
    r"|formatting|(?:deprecation )?warnings?)\b"
)
_ABOUT_TESTS = re.compile(r"\b(?:tests?|test_\w+|testing|specs?|flak\w+|ci|fixtures?|mock\w*|coverage)\b")
_SAME_RESULTS = re.compile(
    r"\b(?:perf(?:ormance)?|optimi[sz]\w+|speed\w*|faster|renam\w+|extract\w*|inline|rewrite|typing)\b"
)


def read_report(data: bytes, subject: Subject) -> VerifyReport:
    """Anything but a report about this very head and merge base becomes a report of that error."""
    try:
        report = parse_report(data)
        if why := mismatch(report, subject):
            raise VerifyError(why)
    except VerifyError as error:
        return failed_report(subject, str(error))
    return report


def parse_report(data: bytes) -> VerifyReport:
    if len(data) > MAX_REPORT_BYTES:
        raise VerifyError(f"the report is larger than the limit of {MAX_REPORT_BYTES >> 20} MB")
    try:
        return VerifyReport.model_validate_json(data.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])[:100]
        raise VerifyError(f"the report is not one of `prgate verify`: {where}{first['msg']}") from error


def mismatch(report: VerifyReport, subject: Subject) -> str | None:
    """Why the report is about another change, if it is."""
    pairs = (("head", report.head_sha, subject.head_sha), ("merge base", report.base_sha, subject.base_sha))
    for name, theirs, ours in pairs:
        if theirs != ours:
            return f"the report is for the {name} {theirs[:12] or '(none)'}, not {ours[:12]}"
    return None


def failed_report(subject: Subject, cause: str) -> VerifyReport:
    return VerifyReport(head_sha=subject.head_sha, base_sha=subject.base_sha, errors=(cause,))


def as_evidence(report: VerifyReport, title: str, paths: Iterable[str], config: Config) -> VerifyReport:
    """Applies the pull request's present title, and drops whatever could quote an excluded file.

    The title can change after the tests have run, so `proves-nothing` is derived again from the idle tests.
    """
    findings = [f for f in report.findings if f.kind != "proves-nothing" or not report.idle]
    is_fix = _claims_fix(title, paths)
    # A fix need not call itself one. So new tests must depend on new code, unless the title says why not.
    if report.idle and (is_fix or (report.idle_added and not _claims_no_new_behaviour(title))):
        test, count = (report.idle_added or report.idle)[0], len(report.idle)
        tests = "its new or changed test does not fail"
        if count > 1:
            tests = f"none of its {count} new or changed tests fails"
        detail = f"this {'is called a fix' if is_fix else 'changes code'}, but {tests} on the old code"
        path = test.partition("::")[0]
        findings.append(VerifyFinding(kind="proves-nothing", test=test, path=path, detail=detail))
    hidden = {"test": "", "detail": "the file is excluded by the config"}
    shown = (f.model_copy(update=hidden) if matches(config.exclude, f.path) else f for f in findings)
    return _bounded(report, list(shown))


def _bounded(report: VerifyReport, findings: list[VerifyFinding]) -> VerifyReport:
    """Masks and shortens every text and list. Each kind of finding has its own limit."""
    kept, seen = [], Counter[str]()
    for found in sorted(findings, key=lambda found: found.follows_rename):
        seen[found.kind] += 1
        if seen[found.kind] <= _MAX_OF_A_KIND:
            texts = {name: _short(getattr(found, name)) for name in ("test", "path", "detail")}
            kept.append(found.model_copy(update=texts))
    cut = [f"Only the first {_MAX_OF_A_KIND} findings of each kind are listed"] * (len(kept) < len(findings))
    names = ("fail_before", "missing_before", "idle", "idle_added", "errors")
    lists = {name: getattr(report, name) for name in names}
    lists["notes"] = [*cut, *report.notes]
    short = {name: tuple(dict.fromkeys(map(_short, texts[:_MAX_LISTED]))) for name, texts in lists.items()}
    return report.model_copy(update={**short, "findings": tuple(dict.fromkeys(kept))})


def _short(text: str) -> str:
    return mask(text.encode(errors="backslashreplace").decode())[:_MAX_TEXT]


def _claims_no_new_behaviour(title: str) -> bool:
    title = title[:500].lower()
    patterns = (_NOT_BEHAVIOUR, _ABOUT_TESTS, _SAME_RESULTS)
    return claims_refactor(title) or bool(_OTHER_LABEL.match(title)) or any(p.search(title) for p in patterns)


def _claims_fix(title: str, paths: Iterable[str]) -> bool:
    title = title[:500].lower()
    if claims_refactor(title) or _OTHER_LABEL.match(title) or _NOT_BEHAVIOUR.search(title):
        return False
    only_tests = all(role_of(path) != "code" for path in paths)
    return bool(_FIX.search(title)) and not (only_tests and _ABOUT_TESTS.search(title))
