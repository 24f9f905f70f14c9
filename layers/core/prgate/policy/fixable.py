"""Picks what the author can fix before anyone is asked to review, for `prgate judge --fail-on fixable`."""

from collections.abc import Iterator
from typing import NamedTuple

from prgate.domain.record import Reason, Record
from prgate.policy.path_rules import RULES
from prgate.rubric import questions_in_force

# These are notes by default, since a model or a person decides. The author should still see them.
_SHORTCUTS = {
    "test_file_removed",
    "test_case_removed",
    "test_case_disabled",
    "assertion_weakened",
    "debug_leftover",
}
# These count when they hold or deny. Other rules ask for a person's review, which no edit replaces.
_MISTAKES = {
    "secret",
    "foreign_registry",
    "hidden_unicode",
    "check_weakened",
    "suppression_added",
    "debt_marker",
    "not_a_refactor",
    "referee_finding",
    "referee_note",
    "confirmed_bug",
    "breaks_config",
    "failing_test",
    "expectation_changed",
    "proves_nothing",
    "untested_change",
}
_ON_REFEREE_FINDINGS = ("not_a_refactor", "referee_finding", "referee_note")


class Fixable(NamedTuple):
    path: str  # empty when the item is about the whole change
    line: int | None
    rule: str
    message: str
    remedy: str


def fixable_items(record: Record) -> list[Fixable]:
    return [item for reason in record.reasons if _counts(record, reason) for item in _items(record, reason)]


def _counts(record: Record, reason: Reason) -> bool:
    if reason.effect == "note":  # a config that says `effect = "note"` itself opts out
        table = record.config.rules.get(reason.rule)
        return reason.rule in _SHORTCUTS and not (table and table.effect)
    return reason.rule in _SHORTCUTS | _MISTAKES or reason.rule in questions_in_force(record.config)


def _items(record: Record, reason: Reason) -> Iterator[Fixable]:
    places = [place for place in _places(record, reason.rule) if place[0] in reason.paths]
    for path, line, detail in places:
        yield Fixable(path, line, reason.rule, f"{RULES[reason.rule].message}: {detail}", reason.remedy)
    if not places:
        for path in reason.paths or ("",):
            yield Fixable(path, None, reason.rule, reason.message, reason.remedy)


def _places(record: Record, rule: str) -> Iterator[tuple[str, int | None, str]]:
    yield from ((fact.path, fact.line, fact.detail or rule) for fact in record.facts if fact.kind == rule)
    if rule in _ON_REFEREE_FINDINGS:
        for found in record.referee.witnesses if rule == "not_a_refactor" else record.referee.findings:
            shown = f"{found.call} gave {found.before}, and now {found.after}" if found.call else found.detail
            yield found.path, found.line, f"{found.name}: {shown}"
    for test in record.tests.witnesses if rule == "not_a_refactor" else record.tests.findings:
        if rule in ("not_a_refactor", test.kind.replace("-", "_")):
            yield test.path, test.line, ": ".join(filter(None, (test.test, test.detail)))
    if rule == "confirmed_bug":
        bugs = (bug for bug in record.review.findings if bug.status == "confirmed" and not bug.intended)
        yield from ((bug.path, bug.line, bug.problem) for bug in bugs)
