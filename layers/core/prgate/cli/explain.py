"""`prgate explain`: the verdicts that a deployed stack has stored for a pull request."""

import json
import time
from typing import Annotated

import typer
from rich.console import Console

from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from prgate.cli.options import ConfigFile, Json
from prgate.cli.org_options import OrgConfigFile, org_file_from
from prgate.cli.stack_options import AwsProfile, Region, StackName
from prgate.deployment.stack import DEFAULT_NAME, find_stack
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.record import Record
from prgate.github.hosts import parse_pull_ref
from prgate.pipeline import load_config, record_of
from prgate.render.terminal import plain, print_record

app = typer.Typer()


@app.command()
def explain(
    target: Annotated[str, typer.Argument(help="owner/repo#N, or the pull request's URL.")],
    config: ConfigFile = None,
    org_config: OrgConfigFile = None,
    as_json: Json = False,
    stack: StackName = DEFAULT_NAME,
    region: Region = None,
    aws_profile: AwsProfile = None,
) -> None:
    """Show a pull request's stored verdicts with their evidence, oldest first.

    With --config, also show what that config decides from the same evidence. No model is asked.
    """
    if (pull := parse_pull_ref(target)) is None:
        raise InputError(f"{target} is neither owner/repo#N nor a pull request's URL")
    if org_config and not config:
        raise InputError("--org-config needs --config: a stored verdict holds only the merged config")
    other = load_config(config, org_file_from(org_config)).require() if config else None
    found = find_stack(stack, region, aws_profile)
    store = Store(DynamoTable(found.table, found.session.client("dynamodb")))
    verdicts = list(store.repo(pull.repo).verdicts(pull.number))
    if not verdicts:
        raise InputError(f"the stack {stack} holds no verdict for {pull.repo}#{pull.number}")
    if as_json:
        records = [_under(other, each.record) if other else each.record for each in verdicts]
        print(json.dumps([record.model_dump(mode="json") for record in records], indent=2))
        return
    console = Console()
    for index, stored in enumerate(verdicts, 1):
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(stored.at))
        console.rule(plain(f"{index} of {len(verdicts)}, {when}: {_outcome(stored.record)}"), align="left")
        print_record(stored.record, console)
        if other:
            _print_under(other, str(config), stored.record, console)
        console.print()


def _under(config: Config, record: Record) -> Record:
    return record_of(record, config, record.signoffs)


def _outcome(record: Record) -> str:
    if record.mode == "shadow":
        return f"shadow mode, would {'pass' if record.passes else 'fail'}"
    return "passed" if record.passes else "failed"


def _print_under(config: Config, name: str, record: Record, console: Console) -> None:
    other = _under(config, record)
    score = "" if other.score is None else f", score {other.score:.2f}"
    console.print()
    console.print(plain(f"With {name}: {other.verdict}{score} ({_outcome(other)})", "bold"), soft_wrap=True)
    for reason in other.reasons:
        if reason.effect != "note":
            console.print(plain(f"  {reason.effect}  {reason.rule}  {reason.message}"))
    if config.exclude != record.config.exclude or config.questions.keys() - record.config.questions.keys():
        console.print(plain("  The evidence was gathered with the stored `exclude` and questions.", "dim"))
