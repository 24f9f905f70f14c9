"""`prgate rules`: prints the manual's entry for a rule or a question."""

import shutil
import textwrap
from typing import Annotated

import typer

from prgate.config import nearest
from prgate.domain.errors import InputError
from prgate.render.rule_docs import first_sentence, rule_entries

app = typer.Typer()


@app.command()
def rules(
    rule: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A rule or a question, as a verdict names it.")
    ] = None,
) -> None:
    """List the rules and questions, or explain one."""
    entries = rule_entries()
    if rule is None:
        column = max(map(len, entries)) + 2
        room = max(shutil.get_terminal_size((120, 24)).columns - column, 30)
        for name, entry in entries.items():
            print(name.ljust(column) + textwrap.shorten(first_sentence(entry), room, placeholder="..."))
    elif (name := rule.strip().lower().replace("-", "_")) in entries:
        print(f"{name}\n\n{entries[name]}")
    else:
        raise InputError(f"{rule} is not a built-in rule or question{nearest(name, entries)}")
