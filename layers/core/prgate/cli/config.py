"""`prgate config`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from prgate.cli.options import config_from
from prgate.domain.config import CONFIG_PATH
from prgate.git.clone import work_tree_root
from prgate.policy.config_checks import config_schema
from prgate.render.text import printable

app = typer.Typer(name="config", help="Check a config, or print its schema.", no_args_is_help=True)


@app.command()
def validate(
    file: Annotated[Path | None, typer.Argument(help=f"Default: this repository's {CONFIG_PATH}.")] = None,
) -> None:
    """Check a config. Exits 2 with the line and the key of what is wrong."""
    file = file or work_tree_root(Path()) / CONFIG_PATH
    config_from(file)
    print(printable(f"{file} is valid"))


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor."""
    print(json.dumps(config_schema(), indent=2))
