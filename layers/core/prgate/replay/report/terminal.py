"""The report on a terminal."""

from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from prgate.render.text import clip, printable
from prgate.replay.assessment import fewest_negatives, percent
from prgate.replay.cost_estimate import CostEstimate
from prgate.replay.report.blocks import PullList, TextTable, dollars
from prgate.replay.report.risk_schema import RiskReport
from prgate.replay.report.schema import ReplayReport
from prgate.replay.report.sections import document, label_table
from prgate.replay.report.terminal_table import print_table
from prgate.replay.score_fit import MIN_NEGATIVES

_LISTED = 5


def print_report(report: ReplayReport | RiskReport, console: Console) -> None:
    text = document(report)
    head = text.head
    if head.lead:
        console.print(_text(head.lead, "bold"), "", sep="\n", soft_wrap=True)  # its command stays whole
    console.print(_text(f"prgate on {report.repo}", "bold"), _text(text.subtitle, "dim"), "", sep="\n")
    for figure, words in head.figures:
        console.print(Text.assemble((figure, "bold"), " ", words))
    style = "bold green" if head.enforce else "bold yellow"
    console.print(
        Text.assemble("\n" * bool(head.figures), (head.advice + ".", style), " ", printable(head.why))
    )
    for section in text.sections:
        console.print("", _text(section.title, "bold underline"), sep="\n")
        under_a_table = False
        for block in section.shown:
            if under_a_table and not isinstance(block, TextTable):
                console.print()
            under_a_table = isinstance(block, TextTable)
            if isinstance(block, TextTable):
                print_table(block, console)
            elif isinstance(block, PullList):
                _print_listing(block, console)
            elif isinstance(block, list):
                grid = Grid.grid(padding=(0, 1))
                for item in block:
                    grid.add_row("-", _text(item))
                console.print(grid)
            else:
                console.print(_text(block))
    # The top has scrolled away by now.
    ending = f"{head.advice}: {head.lead or 'the reasons are at the top.'}"
    console.print("", _text(ending, style), sep="\n", soft_wrap=True)


def print_estimate(estimate: CostEstimate, limit: float, console: Console) -> None:
    console.print(_text(f"{len(estimate.pulls):,} pull requests of {estimate.repo}", "bold"))
    print_table(label_table(estimate.pulls), console)
    negatives = sum(pull.label == "negative" for pull in estimate.pulls)
    needs = f" A fit needs {MIN_NEGATIVES}, and showing a rate under {percent(limit)} "
    needs += f"at least {fewest_negatives(limit):,}."
    lines = [
        f"Negatives: {negatives:,}.{needs * (estimate.labels != 'fixed')}",
        f"To judge: {estimate.to_judge:,}, at an estimated {estimate.input_tokens:,} tokens and "
        f"{dollars(estimate.cost_usd)}, by the size of {estimate.measured:,} diffs. "
        f"The budget is {dollars(estimate.budget_usd)}"
        + (", so the run would stop early." if estimate.cost_usd > estimate.budget_usd else "."),
        *estimate.notes,
        "No model was called.",
    ]
    console.print("", *map(_text, lines), sep="\n")


def _print_listing(listing: PullList, console: Console) -> None:
    console.print(_text(f"{listing.title} ({len(listing.pulls):,}):", "bold"))
    for pull, remark in listing.pulls[:_LISTED]:
        console.print(
            Text.assemble(
                printable(f"  {pull.name} {clip(pull.title, 50)} "), (printable(f"({remark})"), "dim")
            )
        )
    if listing.pulls[_LISTED:]:
        console.print(
            _text(f"  and {len(listing.pulls) - _LISTED:,} more in the Markdown and the page", "dim")
        )


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
