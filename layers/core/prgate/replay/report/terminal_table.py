"""A report's table on a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from prgate.render.terminal import plain
from prgate.replay.report.blocks import TextTable


def print_table(table: TextTable, console: Console) -> None:
    columns = (
        Column(
            plain(heading), justify="left" if at < table.words else "right", overflow="fold", no_wrap=at == 0
        )
        for at, heading in enumerate(table.headings)
    )
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in table.rows:
        grid.add_row(*map(plain, row))
    console.print("", grid, sep="\n")
