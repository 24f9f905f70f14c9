"""`prgate report --org`: reads the stack's verdicts, and prints the owner's report."""

from collections.abc import Iterator
from datetime import datetime

from rich.console import Console

from prgate.aws.items import StoredVerdict
from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from prgate.cli.options import progress
from prgate.deployment.owner_report import OwnerReport, PullCounts, owner_report
from prgate.deployment.stack import Stack, aws_errors
from prgate.domain.errors import InputError
from prgate.render.terminal import plain
from prgate.replay.assessment import percent
from prgate.replay.report.blocks import TextTable, dollars
from prgate.replay.report.terminal_table import print_table

HOLDS_IN_A_ROW = 2
HOLDS_IN_TOTAL = 10
PROGRESS_EVERY = 2_000


def report_owner(owner: str, stack: Stack, since: datetime | None, as_json: bool) -> None:
    with aws_errors():
        store = Store(DynamoTable(stack.table, stack.session.client("dynamodb")))
        report = owner_report(owner, _with_progress(store.all_verdicts()), since)
    if report is None:
        when = f" since {since:%Y-%m-%d}" if since else ""
        raise InputError(f"the stack {stack.name} holds no verdict for a repository of {owner}{when}")
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        _print(report, Console())


def _with_progress(verdicts: Iterator[tuple[str, StoredVerdict]]) -> Iterator[tuple[str, StoredVerdict]]:
    for count, each in enumerate(verdicts, 1):
        if count % PROGRESS_EVERY == 0:
            progress(f"Read {count:,} verdicts.")
        yield each


def _print(report: OwnerReport, console: Console) -> None:
    total = report.total
    bases = ", ".join(f"{count:,} on {basis}" for basis, count in total.approved_by_basis.items())
    share = percent(total.share_approved)
    lead = (
        f"prgate approved {total.approved:,} of {total.pulls:,} pull requests ({share}) "
        f"of {report.owner}, from {report.first:%Y-%m-%d} to {report.last:%Y-%m-%d}{bases and ': '}{bases}. "
        f"The models cost {dollars(total.cost_usd)}."
    )
    console.print(plain(lead, "bold"))
    if shadow := sum(row.approved for row in report.repositories if row.mode == "shadow"):
        console.print(plain(f"Approvals in shadow mode, which save no review yet: {shadow:,}."))

    headings = ("Repository", "Commonest holds", "PRs", "Approved", "Denied", "Signed off", "Cost")
    rows = [
        (row.repo.partition("/")[2] + " (shadow)" * (row.mode == "shadow"), *_cells(row))
        for row in report.repositories
    ]
    print_table(TextTable(headings, rows, words=2), console)
    if total.holds:
        counts = [
            (each.rule, f"{each.pulls:,}", f"{each.alone:,}", f"{each.signed_off:,}")
            for each in total.holds[:HOLDS_IN_TOTAL]
        ]
        print_table(TextTable(("Rule", "Held or denied", "Alone", "Then signed off"), counts), console)
        advice = "Tune a rule that often holds alone and is then signed off. `prgate rules RULE` says how."
        console.print("", plain(advice, "dim"), sep="\n")


def _cells(counts: PullCounts) -> tuple[str, ...]:
    return (
        ", ".join(f"{each.rule} ({each.pulls:,})" for each in counts.holds[:HOLDS_IN_A_ROW]),
        f"{counts.pulls:,}",
        percent(counts.share_approved),
        f"{counts.denied:,}",
        f"{counts.signed_off:,}",
        dollars(counts.cost_usd),
    )
