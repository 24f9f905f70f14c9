"""The sentences that the comment, the terminal and the page share. Each of those escapes them."""

from collections.abc import Iterator
from typing import NamedTuple

from prgate.domain.approval import ProofKind
from prgate.domain.questions import Question
from prgate.domain.record import Reason, Record
from prgate.domain.referee import Finding
from prgate.domain.review import ReviewFinding
from prgate.policy.basis import proofs_in_force
from prgate.render.tests_report import tests_gaps
from prgate.render.text import clip
from prgate.rubric import questions_in_force

NOTHING_WRONG = "No problem was found"
_PROVEN: dict[ProofKind, str] = {
    "docs": "changes documentation",
    "formatting": "changes layout or comments",
    "translations": "changes translated strings",
    "added-tests": "adds tests",
    "dependency-patch": "moves dependencies by a patch version",
}
_WHOLE_FILE = ("", "<module>", "__main__", "__all__")  # the names of rows that stand for no function
_SIGNED = {"approval": "Signed off", "override": "Overridden", "self_override": "Overridden"}


class Gap(NamedTuple):
    """Something that was not checked, and the paths or functions that it concerns."""

    why: str
    names: tuple[str, ...] = ()


class AnswerRow(NamedTuple):
    name: str
    question: Question
    value: str
    effect: str
    fired: bool


def blocking(record: Record) -> list[Reason]:
    return [reason for reason in record.reasons if reason.effect != "note"]


def basis_line(record: Record) -> str | None:
    """Why the change is approved, and how much of its code was not run."""
    basis, missed = _basis(record), record.basis != "proof" and not_run_summary(record)
    return f"{basis} {missed[:1].upper()}{missed[1:]}." if basis and missed else basis


def _basis(record: Record) -> str | None:
    if record.basis == "proof":
        shown = [_PROVEN[proof.kind] for proof in proofs_in_force(record, record.config)]
        return f"Approved on proof: it only {' and '.join(shown)}."
    if record.basis == "risk" and (risk := record.risk):
        figures = f" ({risk.value:.1%}, and the limit is {risk.limit:.1%})" * record.config.show_scores
        read = "The model raised no red flag." if record.answers else "No model has read it."
        return f"Approved as low risk: changes like it are seldom fixed later{figures}. {read}"
    if record.basis == "model":
        figures = f" ({record.score:.2f}, and approval starts at {record.approve_at:g})"
        return f"Approved on the model's score{figures * record.config.show_scores}, and no rule holds it."
    return None


def is_quiet(record: Record) -> bool:
    return record.verdict == "approve" and not (
        record.referee.findings or record.review.findings or record.tests.findings
    )


def headline(record: Record) -> str:
    """One line for a check's title or a status. It contains no text from the pull request."""
    why = ", ".join(reason.rule for reason in blocking(record))
    why = why or (NOTHING_WRONG.lower() if is_quiet(record) else "the findings do not block it")
    why = f"proven harmless ({', '.join(p.kind for p in record.proofs)})" if record.basis == "proof" else why
    why = "low risk" if record.basis == "risk" else why
    if record.verdict == "approve" and record.basis != "proof" and (gap := not_run_summary(record)):
        why += f"; {gap}"
    signed = ", signed off" if record.signoffs and record.verdict != "approve" else ""
    shadow = " (shadow mode)" if record.mode == "shadow" else ""
    return clip(f"{record.verdict}{signed}{shadow}: {why}", 140)


def mode_line(record: Record) -> str:
    if record.mode == "shadow":
        would = "pass" if record.passes else "fail"
        return f"Shadow mode: nothing is blocked. In enforce mode this check would {would}."
    if record.passes:
        return "The check passes."
    if record.verdict == "deny":
        return "The check fails until this is fixed, or an admin overrides it."
    return "The check passes once someone else with write access approves this commit."


def signoff_lines(record: Record) -> Iterator[tuple[str, str, str]]:
    """What was done, by whom, and why."""
    return ((_SIGNED[signoff.kind], signoff.by, signoff.reason) for signoff in record.signoffs)


def evidence_lines(found: Finding | ReviewFinding) -> list[str]:
    """The call and both results. The set-up and the call can be pasted into Python."""
    lines = [*found.setup.splitlines()[:40], *found.call.splitlines()[:20]]
    results = (("before ", found.before), ("after  ", found.after))
    lines += [f"{label} {text}" for label, text in results if text]
    return [clip(line, 1000) for line in lines]


def finding_detail(found: Finding) -> str:
    count = found.disagreements
    return found.detail or (
        f"{count} {'inputs disagree' if count > 1 else 'input disagrees'}" if count else ""
    )


def review_title(found: ReviewFinding) -> str:
    status = "confirmed by running it" if found.status == "confirmed" else "unconfirmed"
    kind = f"{found.category} ({found.cwe})" if found.cwe else found.category
    return f"{kind}, {status}{', and described as intended' * found.intended}"


def not_run_summary(record: Record) -> str | None:
    """How much of the changed code the referee did not run. None if it ran all of it."""
    rows = record.referee.functions
    missed = [row for row in rows if row.status == "not-run"]
    files = len({row.path for row in missed if row.name in _WHOLE_FILE})
    functions = sum(row.name not in _WHOLE_FILE for row in missed)
    total = sum(row.name not in _WHOLE_FILE for row in rows)
    parts = [f"{functions} of {total} changed function{'s' * (total > 1)}"] if functions else []
    parts += [f"code in {files} file{'s' * (files > 1)}"] if files else []
    verb = "were" if functions > 1 or len(parts) > 1 else "was"
    return f"{' and '.join(parts)} {verb} not run" if parts else None


def referee_line(record: Record) -> str | None:
    ran = [function for function in record.referee.functions if function.status != "not-run"]
    if not ran:
        return None
    result = "" if record.referee.findings else f": {NOTHING_WRONG.lower()}"
    gap = f"; {missed}" if (missed := not_run_summary(record)) else ""
    functions = f"{len(ran)} changed function{'s' * (len(ran) > 1)}"
    return f"The referee ran {functions} on {sum(f.inputs for f in ran):,} inputs{result}{gap}."


def gaps(record: Record) -> list[Gap]:
    found = []
    if (stage := record.stages.get("referee")) and stage.status == "off":
        found.append(Gap(f"The code was not run: {stage.cause or 'the referee is switched off'}"))
    groups: dict[str, list[str]] = {}
    held = {path for reason in blocking(record) if reason.rule == "unseen" for path in reason.paths}
    for part in record.unseen:
        if part.path and part.path not in held:
            groups.setdefault(f"Not read ({part.why})", []).append(part.path)
    for function in record.referee.functions:
        if function.status == "not-run":
            name = f"{function.path}::{function.name}" if function.name else function.path
            groups.setdefault(f"Not run ({function.reason})", []).append(name)
    found += (Gap(why, tuple(names)) for why, names in groups.items())
    return found + [
        Gap(note[:1].upper() + note[1:])
        for note in (*record.notes, *record.review.notes, *tests_gaps(record.tests))
    ]


def answer_rows(record: Record) -> list[AnswerRow]:
    fired, kinds = {reason.rule for reason in record.reasons}, {fact.kind for fact in record.facts}
    return [
        AnswerRow(
            name, question, _value(answer.value, question), _effect(question.given(kinds)), name in fired
        )
        for name, question in questions_in_force(record.config, record.questions_version).items()
        if (answer := record.answers.get(name))
    ]


def score_line(record: Record) -> str | None:
    if record.score is None:
        return None
    bands = f"approve from {record.approve_at:g}" + (
        f", deny at {record.deny_at:g} or less" * (record.deny_at >= 0)
    )
    return f"Score {record.score:.3g} under the {record.profile} profile ({bands})"


def _value(value: float | str, question: Question) -> str:
    return (
        value
        if isinstance(value, str)
        else f"{value:.2f}" + f" of {question.top}" * (question.type == "score")
    )


def _effect(question: Question) -> str:
    limits = (("deny", question.deny_at), ("hold", question.hold_at))
    when = "from {:g}" if question.bad == "high" else "at {:g} or less"
    effects = [f"{effect} {when.format(limit)}" for effect, limit in limits if limit is not None]
    effects += ["caps the score"] * question.gate + ["weighted"] * question.weighted
    return ", ".join(effects) or "shown"
