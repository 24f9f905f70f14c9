"""The comment: the verdict, why, what clears it, and what was not checked. The rest is folded away.

It shows no time, cost or cache state, so the same judgment gives the same text and needs no edit.
"""

from collections.abc import Iterator, Sequence

from prgate.domain.record import Reason, Record
from prgate.domain.review import ReviewFinding
from prgate.render import wording
from prgate.render.links import rule_url
from prgate.render.tests_report import finding_place, hunks_line, tests_headline
from prgate.render.text import block, code, prose
from prgate.rubric import BUILT_IN

MARKER = "<!-- prgate -->"
MAX_BYTES = 60_000
_TITLES = {
    "approve": "✅ prgate: approve",
    "needs-human": "✋ prgate: needs-human",
    "deny": "❌ prgate: deny",
}
_OPEN = 3  # findings and gaps that are shown unfolded
_CUT = "More is left out for length. `prgate judge --json` gives all of it."


def comment(record: Record) -> str:
    return f"{MARKER}\n{summary(record)}"


def summary(record: Record) -> str:
    """Under `MAX_BYTES`. Only whole blocks are left out, so that no fence or fold is left open."""
    room = MAX_BYTES - 1000
    kept: list[str] = []
    cut = False
    for title, blocks in _sections(record):
        fitting = []
        for text in blocks:
            if (size := len(text.encode()) + 2) <= room:
                fitting.append(text)
                room -= size
            else:
                cut = True
        if fitting:
            kept += [f"<details><summary>{title}</summary>", *fitting, "</details>"] if title else fitting
    return "\n\n".join([*kept, *[_CUT] * cut]) + "\n"


def finding_comment(found: ReviewFinding) -> str:
    text = f"**Line review:** {prose(wording.review_title(found))}. {prose(found.problem, 1000)}"
    return f"{text}\n\n{block(wording.evidence_lines(found))}" if found.status == "confirmed" else text


def _sections(record: Record) -> Iterator[tuple[str, Sequence[str]]]:
    findings, gaps = list(_findings(record)), [_gap(gap) for gap in wording.gaps(record)]
    yield "", [f"### {_TITLES[record.verdict]}", *_opening(record)]
    yield "", [_reason(record, reason) for reason in wording.blocking(record)]
    yield "", [f"{tests_headline(record.tests)}."] if record.tests.fail_before else []
    yield "", findings[:_OPEN]
    yield "", ["\n".join(["**Not checked**", *gaps[:_OPEN]])] if gaps else []
    yield f"{len(findings) - _OPEN} more findings", findings[_OPEN:]
    yield "More that was not checked", _lists(gaps[_OPEN:])
    yield "Evidence", list(_evidence(record))


def _opening(record: Record) -> Iterator[str]:
    sha = record.subject.head_sha
    if basis := wording.basis_line(record):
        yield prose(basis)
    yield f"Judged at {code(sha[:7])}. {wording.mode_line(record)}"
    if record.mode == "enforce" and not record.passes and record.verdict == "deny":
        yield f"An admin overrides it with {code(f'/prgate override {sha} REASON')}."
    for done, by, why in wording.signoff_lines(record):
        yield f"**{done}** by {code(by)}" + (f": {prose(why)}" if why else ".")


def _reason(record: Record, reason: Reason) -> str:
    is_own = reason.rule in record.config.questions and reason.rule not in BUILT_IN
    url = rule_url("your-own-questions" if is_own else reason.rule)
    link = f"[{code(reason.rule)}]({url})" if url else code(reason.rule)
    paths = f" In {_names(reason.paths)}." if reason.paths else ""
    remedy = f"<br>→ {prose(reason.remedy)}" if reason.effect != "note" else ""
    return f"- **{reason.effect}** {link}: {prose(reason.message.rstrip('.'), 1500)}.{paths}{remedy}"


def _names(names: Sequence[str]) -> str:
    return ", ".join(map(code, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _gap(gap: wording.Gap) -> str:
    # Text that starts with a digit or a sign could open a nested list, so it goes into a code span.
    why = prose(gap.why, 300) if gap.why[:1].isalpha() else code(gap.why, 300)
    return f"- {why}: {_names(gap.names)}" if gap.names else f"- {why}"


def _findings(record: Record) -> Iterator[str]:
    for found in record.referee.findings:
        detail = wording.finding_detail(found)
        text = f"**{found.kind}** {code(f'{found.path}::{found.name}')}" + (
            f": {prose(detail)}" if detail else ""
        )
        yield f"{text}\n\n{block(lines)}" if (lines := wording.evidence_lines(found)) else text
    for shown in record.tests.findings:
        yield f"**{shown.kind}** {code(finding_place(shown))}: {prose(shown.detail)}"
    for seen in record.review.findings:
        yield f"{code(f'{seen.path}:{seen.line}')} {finding_comment(seen)}"


def _evidence(record: Record) -> Iterator[str]:
    if notes := [reason for reason in record.reasons if reason.effect == "note"]:
        yield "\n".join(_reason(record, reason) for reason in notes)
    yield from _lists([f"- {code(test)}: fails on the old code" for test in record.tests.fail_before])
    if line := hunks_line(record.tests):
        yield f"{line}."
    if line := wording.referee_line(record):
        yield line
    ran = (f for f in record.referee.functions if f.status != "not-run")
    yield from _lists([f"- {code(f'{f.path}::{f.name}')}: {f.status}, {f.inputs:,} inputs" for f in ran])
    if record.config.show_scores and (rows := wording.answer_rows(record)):
        versions = _names(record.model.versions)
        yield f"{prose(wording.score_line(record) or 'There is no score')}. The answers are by {versions}."
        cells = (f"| `{r.name}` | {f'**{r.value}**' if r.fired else r.value} | {r.effect} |" for r in rows)
        yield "\n".join(["| Question | Answer | Effect |", "|---|---|---|", *cells])
    facts = [
        f"- `{f.kind}` {code(f'{f.path}:{f.line}' if f.line else f.path)} {prose(f.detail, 200)}".rstrip()
        for f in record.facts[:100]
    ]
    if facts:
        yield "**Facts**" + (f", the first 100 of {len(record.facts):,}" if len(record.facts) > 100 else "")
    yield from _lists(facts)


def _lists(items: list[str]) -> list[str]:
    return ["\n".join(items[at : at + 25]) for at in range(0, len(items), 25)]
