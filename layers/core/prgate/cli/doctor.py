"""`prgate doctor`"""

import json
import os
from dataclasses import asdict, replace
from typing import Annotated

import typer

from prgate.cli.stack_options import AwsProfile, Region
from prgate.deployment.diagnosis import Diagnosis
from prgate.deployment.doctor import Doctor
from prgate.deployment.stack import DEFAULT_NAME, NoStackError, find_stack
from prgate.masking import mask
from prgate.render.text import printable

app = typer.Typer()

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@app.command()
def doctor(
    stack: Annotated[
        str | None, typer.Option(envvar="PRGATE_STACK", help=f"The stack's name. [default: {DEFAULT_NAME}]")
    ] = None,
    region: Region = None,
    aws_profile: AwsProfile = None,
    repo: Annotated[
        list[str] | None, typer.Option(help="Check this owner/repo, not the first five. Can be repeated.")
    ] = None,
    local: Annotated[
        bool, typer.Option("--local", help="Check this machine, and look for no stack.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False,
) -> None:
    """Check a stack, or without one the local set-up, and say how to fix it. Exits 1 if a check fails."""

    def note(text: str) -> None:
        typer.echo(printable(text), err=True)

    found = None
    if not local:
        try:
            found = find_stack(stack or DEFAULT_NAME, region, aws_profile)
        except NoStackError as error:
            if stack:
                raise
            note(f"Checking this machine, since {error}.")
    checker = Doctor(repo or ())
    results = []
    for result in checker.examine_stack(found) if found else checker.examine_machine(os.environ, note):
        results.append(replace(result, detail=mask(result.detail)))
        if not as_json:
            _print(results[-1])
    if as_json:
        typer.echo(json.dumps([asdict(result) for result in results], indent=2))
    if any(result.status == "fail" for result in results):
        raise typer.Exit(1)


def _print(result: Diagnosis) -> None:
    status = typer.style(f"{result.status:4}", fg=_COLOURS[result.status], bold=True)
    typer.echo(f"{status}  {printable(f'{result.check}: {result.detail}')}")
    if result.fix:
        typer.echo(f"      {printable(result.fix)}")
