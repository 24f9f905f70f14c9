"""The options that several commands share, and what they build."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.runner import Runner
from prgate.models import DiskCache, Gateway, Models, cache_folder
from prgate.models.gateway import RETRY_SECONDS
from prgate.pipeline import load_config
from prgate.render.text import printable

ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Use this config, not the base branch's.")
]
ProfileName = Annotated[
    str | None, typer.Option("--profile", metavar="NAME", help="Use this profile, whatever the paths.")
]
NoModel = Annotated[bool, typer.Option("--no-model", help="Ask no model: facts and the referee only.")]
NoReferee = Annotated[bool, typer.Option("--no-referee", help="Do not run the old and the new code.")]
Native = Annotated[
    bool, typer.Option("--native", help="Run the code in this Python, for C extensions. This is NO sandbox.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]


def _load_env_file(path: Path | None) -> None:
    if path is not None:
        from dotenv import dotenv_values

        try:
            with path.open(encoding="utf-8-sig") as file:
                values = dotenv_values(stream=file, interpolate=False)
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8; save it as UTF-8") from error
        os.environ.update({name: value for name, value in values.items() if value})


# Naming the option is all that a command has to do: the file is read as the option is parsed.
EnvFile = Annotated[
    Path | None,
    typer.Option(
        "--env-file", metavar="FILE", callback=_load_env_file, help="Read variables from this file."
    ),
]


def progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def config_from(path: Path | None) -> Config | None:
    return load_config(path).require() if path else None


def gateway_for(*, no_model: bool = False) -> Gateway:
    return Gateway(Models() if no_model else Models.from_env(), DiskCache(), retry_seconds=RETRY_SECONDS)


def runner_for(
    *, no_referee: bool = False, native: bool = False, on_progress: Callable[[str], None] = progress
) -> Runner | None:
    if no_referee:
        return None
    from prgate.referee import NativeRunner, WasmRunner

    if native:
        progress(
            "warning: --native is no sandbox. The change's code runs as you, with your files and network."
        )
        return NativeRunner()
    return WasmRunner(cache_folder(), on_progress)
