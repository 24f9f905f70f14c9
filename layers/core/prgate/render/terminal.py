"""A record on a terminal. All text goes in as `Text`, which rich never reads as markup."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from prgate.domain.record import Record
from prgate.render import wording
from prgate.render.tests_report import finding_place, tests_headline
from prgate.render.text import clip, printable

STYLES = {"approve": "green", "needs-human": "yellow", "deny": "red", "hold": "yellow", "note": "dim"}
_MOST = 20
_NOTES_SHOWN = ("reviewer_error", "proof_available")


def print_record(record: Record, console: Console, *, answers: bool = True) -> None:
    _heading(record, console)
    _reasons(record, console)
    _findings(record, console)
    _table(console, tests_headline(record.tests), [(test,) for test in record.tests.fail_before])
    facts = [(f.kind, f"{f.path}:{f.line}" if f.line else f.path, f.detail) for f in record.facts]
    _table(console, "Facts", facts)
    _table(
        console,
        "Packages",
        [(m.kind, m.name, " → ".join(filter(None, (m.before, m.after)))) for m in record.packages],
    )
    ran = (f for f in record.referee.functions if f.status != "not-run")
    rows = [(f.status, f"{f.path}::{f.name}", f"{f.inputs:,} inputs") for f in ran]
    _table(console, wording.referee_line(record) or "", rows)
    if answers:
        _answers(record, console)
    gaps = [(f"{gap.why}: {_names(gap.names)}" if gap.names else gap.why,) for gap in wording.gaps(record)]
    _table(console, "Not checked", gaps)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(clip(text, 2000)), style, overflow="fold")


def _heading(record: Record, console: Console) -> None:
    subject = record.subject
    name = f"{subject.repo}#{subject.number}" if subject.number else subject.repo
    added, removed = sum(f.added for f in record.files), sum(f.removed for f in record.files)
    size = f"{len(record.files):,} file{'s' * (len(record.files) != 1)}, +{added:,} -{removed:,}"
    branches = f"{subject.head_ref} into {subject.base_ref}".strip() if subject.base_ref else ""
    commits = f"{subject.base_sha[:7]}..{subject.head_sha[:7]}"
    about = "".join(f"  {part}" for part in (name, branches, commits, size if record.files else "") if part)
    console.print(plain(record.verdict, f"bold {STYLES[record.verdict]}") + plain(about, "not bold default"))
    if basis := wording.basis_line(record):
        _indented(console, plain(basis), 0)
    for done, by, why in wording.signoff_lines(record):
        console.print(plain(f"{done} by {by}" + (f": {why}" if why else "")))


def _reasons(record: Record, console: Console) -> None:
    # The other notes are shown below, as the facts and findings that they are.
    shown = [r for r in record.reasons if r.effect != "note" or r.rule in _NOTES_SHOWN]
    for reason in shown:
        effect = plain(reason.effect, STYLES[reason.effect])
        console.print(Text.assemble("\n", effect, "  ", plain(reason.rule, "bold")))
        lines = [
            plain(reason.message),
            plain(_names(reason.paths), "cyan"),
            plain(f"→ {reason.remedy}", "dim"),
        ]
        for line in filter(None, lines):
            _indented(console, line)


def _findings(record: Record, console: Console) -> None:
    shown: list[tuple[str, str, list[str]]] = [
        (f.kind, f"{f.path}::{f.name}", [*wording.evidence_lines(f), wording.finding_detail(f)])
        for f in record.referee.findings
    ]
    shown += ((found.kind, finding_place(found), [found.detail]) for found in record.tests.findings)
    for seen in record.review.findings:
        proof = wording.evidence_lines(seen) if seen.status == "confirmed" else []
        shown.append((wording.review_title(seen), f"{seen.path}:{seen.line}", [seen.problem, *proof]))
    for kind, where, lines in shown:
        console.print(
            Text.assemble("\n", plain(kind, "bold magenta"), "  ", plain(where, "cyan")), soft_wrap=True
        )
        for line in filter(None, lines):
            console.print(plain(f"  {line}"), soft_wrap=True)  # unwrapped, so that a call can be pasted


def _answers(record: Record, console: Console) -> None:
    if rows := wording.answer_rows(record):
        cells = []
        for row in rows:
            style = "bold yellow" if row.fired else ""
            cells.append([plain(row.name, style), plain(row.value, style), plain(row.effect, "dim")])
        use = record.model
        cost = "cached" if use.cached else f"${use.cost_usd:.5f}"
        console.print(Text("\n") + plain(wording.score_line(record) or "Answers", "bold"))
        _columns(console, cells)
        console.print(plain(f"  {', '.join(use.versions)}, {use.input_tokens:,} tokens, {cost}", "dim"))


def _table(console: Console, title: str, rows: Sequence[Sequence[str]]) -> None:
    if rows:
        console.print(Text("\n") + plain(title, "bold"))
        _columns(console, [list(map(plain, row)) for row in rows[:_MOST]])
    if len(rows) > _MOST:
        console.print(plain(f"  and {len(rows) - _MOST:,} more, which --json lists", "dim"))


def _columns(console: Console, rows: Sequence[Sequence[Text]]) -> None:
    """A last cell that does not fit goes below its row, so that no path or name is squeezed."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for *first, last in rows:
        start = Text()
        for cell, width in zip(first, widths, strict=False):
            start += Text.assemble(cell, " " * (width - cell.cell_len + 2))
        if first and start.cell_len + last.cell_len + 2 > console.width:
            _indented(console, start)
            _indented(console, last, 4)
        else:
            _indented(console, start + last)


def _indented(console: Console, text: Text, by: int = 2) -> None:
    for part in text.wrap(console, max(console.width - by, 20)):
        part.rstrip()
        if part:
            console.print(Text(" " * by) + part, soft_wrap=True)


def _names(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
