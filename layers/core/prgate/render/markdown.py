"""The comment: the verdict, why, what clears it, and where to look. The rest is folded away.

It shows no time, cost or cache state, so the same judgment gives the same text and needs no edit.
"""

from collections.abc import Iterator, Sequence

from prgate.domain.record import Reason, Record
from prgate.domain.review import ReviewFinding
from prgate.render import wording
from prgate.render.links import rule_url
from prgate.render.markdown_guide import PACKAGES_SHOWN, guide, link, package_move, packages_line, some_of
from prgate.render.review_guide import Location, locations_of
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
_OPEN = 3  # findings that are shown unfolded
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
    hints = [reason for reason in record.reasons if reason.rule == "proof_available"]
    yield "", [f"### {_TITLES[record.verdict]}", *_opening(record)]
    yield "", [_reason(record, reason) for reason in wording.blocking(record)]
    yield "", [prose(f"{hint.message}. {hint.remedy}") for hint in hints]
    yield "", findings[:_OPEN]
    yield "", list(guide(record)) if record.verdict != "approve" and not hints else []
    yield "", [packages_line(record.packages)] if record.packages else []
    if record.tests.runs or record.tests.fail_before:
        yield "", [f"**Tests:** {tests_headline(record.tests)}."]
    yield f"{len(findings) - _OPEN} more findings", findings[_OPEN:]
    yield "More packages", _lists([f"- {package_move(move)}" for move in record.packages[PACKAGES_SHOWN:]])
    yield _gaps_title(record), _lists(gaps)
    yield "Evidence", list(_evidence(record))


def _opening(record: Record) -> Iterator[str]:
    sha = record.subject.head_sha
    if basis := wording.basis_line(record):
        yield prose(basis)
    names = (record.subject.head_ref, record.subject.base_ref)
    branches = f"{' into '.join(map(code, names))} " if all(names) else ""
    yield f"Judged {branches}at {code(sha[:7])}. {wording.mode_line(record)}"
    if record.mode == "enforce" and not record.passes and record.verdict == "deny":
        yield f"An admin overrides it with {code(f'/prgate override {sha} REASON')}."
    for done, by, why in wording.signoff_lines(record):
        yield f"**{done}** by {code(by)}" + (f": {prose(why)}" if why else ".")


def _reason(record: Record, reason: Reason) -> str:
    is_own = reason.rule in record.config.questions and reason.rule not in BUILT_IN
    url = rule_url("your-own-questions" if is_own else reason.rule)
    rule = f"[{code(reason.rule)}]({url})" if url else code(reason.rule)
    places = [link(record, location) for location in locations_of(record, reason)[:_OPEN]]
    paths = f" In {some_of(places, len(reason.paths))}." if places else ""
    remedy = f"<br>→ {prose(reason.remedy)}" if reason.effect != "note" else ""
    return f"- **{reason.effect}** {rule}: {prose(reason.message.rstrip('.'), 1500)}.{paths}{remedy}"


def _names(names: Sequence[str]) -> str:
    return some_of([code(name) for name in names[:_OPEN]], len(names))


def _gaps_title(record: Record) -> str:
    count = sum(function.status == "not-run" for function in record.referee.functions)
    return (
        "Not checked"
        + f": {count:,} changed {'function or file was' if count == 1 else 'functions or files were'} not run"
        * bool(count)
    )


def _gap(gap: wording.Gap) -> str:
    # Text that starts with a digit or a sign could open a nested list, so it goes into a code span.
    why = prose(gap.why, 300) if gap.why[:1].isalpha() else code(gap.why, 300)
    return f"- {why}: {_names(gap.names)}" if gap.names else f"- {why}"


def _findings(record: Record) -> Iterator[str]:
    for found in record.referee.findings:
        detail = wording.finding_detail(found)
        place = link(record, Location(found.path, found.line), f"{found.path}::{found.name}")
        text = f"**{found.kind}** {place}" + (f": {prose(detail)}" if detail else "")
        yield f"{text}\n\n{block(lines)}" if (lines := wording.evidence_lines(found)) else text
    for shown in record.tests.findings:
        place = link(record, Location(shown.path, shown.line), finding_place(shown))
        yield f"**{shown.kind}** {place}: {prose(shown.detail)}"
    for seen in record.review.findings:
        yield f"{link(record, Location(seen.path, seen.line, seen.side == 'LEFT'))} {finding_comment(seen)}"


def _evidence(record: Record) -> Iterator[str]:
    if record.reasons and not rule_url(""):
        yield "`prgate rules ID` explains a rule."
    if notes := [
        reason for reason in record.reasons if reason.effect == "note" and reason.rule != "proof_available"
    ]:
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
