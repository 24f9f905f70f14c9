"""`prgate ui`."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from prgate.cli import options, org_options
from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.pipeline import load_config
from prgate.ui.page import Page
from prgate.ui.server import Server

app = typer.Typer()


@app.command()
def ui(
    repository: Annotated[
        Path | None, typer.Argument(help="Offer this clone's branches. Default: here.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. Default: any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    config_file: options.ConfigFile = None,
    org_config: org_options.OrgConfigFile = None,
    tests_report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this report of `prgate verify --out`.")
    ] = None,
    no_model: options.NoModel = False,
    no_referee: options.NoReferee = False,
    env_file: options.EnvFile = None,
) -> None:
    """Judge changes, see all the evidence and try other settings, in a browser."""
    try:
        clone = Clone(repository or Path())
    except InputError:
        if repository:
            raise
        clone = None
    org_file = org_options.org_file_from(org_config)
    if config_file:  # a broken file is reported here, and not first on the page
        load_config(config_file, org_file).require()
    if tests_report and not tests_report.is_file():
        raise InputError(f"{tests_report} is not a file")
    page = Page(options.gateway_for(no_model=no_model), None, clone, config_file, org_file, tests_report)
    page.runner = options.runner_for(no_referee=no_referee, on_progress=page.runs.announce)
    try:
        server = Server(page, port)
    except OSError as error:
        raise InputError(f"{error.filename or f'port {port}'}: {error.strerror}") from error
    with server, suppress(KeyboardInterrupt):
        print(f"prgate is at {server.url} (Ctrl-C stops it)", flush=True)
        if browser:  # a terminal's browser does not return until it is closed
            Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
