"""`prgate data`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from prgate.cli import options
from prgate.cli.options import progress
from prgate.domain.config import Config
from prgate.replay.dataset import data_folder

app = typer.Typer(help="Find or extend the data set that replay keeps.", no_args_is_help=True)


class ListLabel(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"


@app.command("dir")
def folder(env_file: options.EnvFile = None) -> None:
    """Print the data set's folder."""
    print(data_folder().absolute())


@app.command()
def pull(
    list_file: Annotated[
        Path,
        typer.Option("--list", metavar="FILE", help="A pull request's URL, or owner/repo#N, on each line."),
    ],
    label: Annotated[ListLabel, typer.Option(help="Whether they are known to be good or bad.")],
    config_file: Annotated[
        Path | None,
        typer.Option("--config", metavar="FILE", help="The config whose `exclude` replay will use."),
    ] = None,
    env_file: options.EnvFile = None,
) -> None:
    """Add known good or bad pull requests, for `prgate replay --lists`. No model is asked."""
    from prgate.github import GitHub
    from prgate.replay.dataset.store import DataSet
    from prgate.replay.history.from_github import wait_out_limits
    from prgate.replay.known_pulls import add_listed, read_list
    from prgate.replay.parallel import Workers

    refs, config, work = read_list(list_file), options.config_from(config_file) or Config(), Workers(progress)
    for host in {ref.host for ref in refs}:  # each must be the one that the token is for
        github = wait_out_limits(GitHub.from_env(host), work)
    with DataSet(data_folder()) as data:
        problems = add_listed(refs, label.value, github, config, data, work)
    print(f"Added {len(refs) - len(problems):,} of {len(refs):,} as {label.value}.")
    for problem in problems:
        progress(f"prgate: {problem}")
    if problems:
        raise typer.Exit(2)
