"""Facts and findings as SARIF 2.1.0, for code scanning."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from prgate.domain.record import Record
from prgate.domain.version import __version__
from prgate.render import wording
from prgate.render.links import rule_url
from prgate.render.rule_docs import first_sentence, rule_entries
from prgate.render.text import printable

_LEVELS = {"deny": "error", "hold": "warning", "note": "note"}
_ON_FINDINGS = ("not_a_refactor", "referee_finding")
_ENTRY_OF = {"unconfirmed_finding": "confirmed_bug"}  # results that have no entry of their own in the manual


class _Result(NamedTuple):
    rule: str
    level: str
    path: str
    line: int | None
    text: list[str]


def sarif_log(record: Record) -> dict[str, Any]:
    results = list(_results(record))
    rules = [_rule(rule) for rule in dict.fromkeys(result.rule for result in results)]
    seen: Counter[str] = Counter()
    failures = [
        {"level": "error", "message": _message([stage.cause or "failed"])} for stage in record.failures
    ]
    run = {
        "tool": {"driver": {"name": "prgate", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": [_result(result, seen) for result in results],
        "properties": {"verdict": record.verdict},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _results(record: Record) -> Iterator[_Result]:
    levels = {(r.rule, path): _LEVELS[r.effect] for r in record.reasons for path in r.paths}
    for fact in record.facts:
        line = None if fact.kind.endswith("_removed") else fact.line  # that line is in the old file
        yield _Result(fact.kind, levels.get((fact.kind, fact.path), "note"), fact.path, line, [fact.detail])
    for found in record.referee.findings:
        level = next((levels[key] for rule in _ON_FINDINGS if (key := (rule, found.path)) in levels), "note")
        text = [found.name, *wording.evidence_lines(found), wording.finding_detail(found)]
        yield _Result(found.kind, level, found.path, found.line, text)
    for shown in (shown for shown in record.tests.findings if shown.path):
        rule = shown.kind.replace("-", "_")
        level = levels.get(("not_a_refactor", shown.path)) or levels.get((rule, shown.path), "note")
        yield _Result(rule, level, shown.path, shown.line, [shown.test, shown.detail])
    for seen in record.review.findings:
        rule = "confirmed_bug" if seen.status == "confirmed" else "unconfirmed_finding"
        text = [wording.review_title(seen), seen.problem, *wording.evidence_lines(seen)]
        line = seen.line if seen.side == "RIGHT" else None
        yield _Result(rule, levels.get((rule, seen.path), "note"), seen.path, line, text)


def _rule(rule: str) -> dict[str, Any]:
    """GitHub requires `fullDescription` and `help`: https://docs.github.com/code-security/reference/code-scanning"""
    entries = rule_entries()
    name = rule if rule in entries else _ENTRY_OF.get(rule, "referee_finding")
    url = rule_url(name)
    return {
        "id": rule,
        "shortDescription": {"text": rule.replace("_", " ")},
        "fullDescription": {"text": first_sentence(entries[name])},
        "help": {"text": entries[name], "markdown": entries[name]},
        **({"helpUri": url} if url else {}),
    }


def _result(result: _Result, seen: Counter[str]) -> dict[str, Any]:
    # The line number is left out, so that an alert keeps its identity when the code above it changes.
    digest = hashlib.sha256(ascii((result.rule, result.path, result.text[0])).encode()).hexdigest()[:16]
    seen[digest] += 1
    place = {"artifactLocation": {"uri": quote(result.path)}, "region": {"startLine": result.line or 1}}
    return {
        "ruleId": result.rule,
        "level": result.level,
        "message": _message(result.text if any(result.text) else [result.rule]),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
    }


def _message(lines: list[str]) -> dict[str, str]:
    # Even in SARIF's plain text, [words](target) is a link and {0} a placeholder.
    text = "\n".join(printable(line) for line in lines if line)
    return {"text": text.replace("](", "] (").replace("{", "{{").replace("}", "}}")}
