"""`prgate setup`"""

import getpass
import os
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from prgate.cli.stack_options import AwsProfile, Region, StackName
from prgate.deployment.model_setup import ModelSetup
from prgate.deployment.setup import Setup
from prgate.deployment.stack import DEFAULT_NAME, aws_errors, find_stack
from prgate.domain.errors import InputError

app = typer.Typer()


@app.command()
def setup(
    stack: StackName = DEFAULT_NAME,
    region: Region = None,
    aws_profile: AwsProfile = None,
    org: Annotated[str | None, typer.Option(help="The organisation that will own the new App.")] = None,
    name: Annotated[str | None, typer.Option(help="The new App's name.")] = None,
    new_app: Annotated[bool, typer.Option("--new-app", help="Create an App even if one is stored.")] = False,
    app_id: Annotated[str | None, typer.Option(help="Use this existing App, by id or client id.")] = None,
    private_key: Annotated[Path | None, typer.Option(help="The file that holds that App's key.")] = None,
    token: Annotated[
        bool, typer.Option("--token", help="Use a token and plain webhooks, not an App.")
    ] = False,
    repo: Annotated[
        list[str] | None, typer.Option(help="Make a plain webhook on this owner/repo. Can be repeated.")
    ] = None,
    provider: Annotated[
        str | None,
        typer.Option(
            help="Use this provider: bedrock, anthropic, openai, typesafe, openrouter or system-one."
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Use this model, in place of the provider's default.")
    ] = None,
    model_url: Annotated[
        str | None, typer.Option(help="Use this server, such as Azure's or your own.")
    ] = None,
    rotate_keys: Annotated[bool, typer.Option("--rotate-keys", help="Replace the models' keys.")] = False,
    rotate_webhook_secret: Annotated[
        bool, typer.Option("--rotate-webhook-secret", help="Replace the webhook secret, here and on GitHub.")
    ] = False,
    no_input: Annotated[
        bool, typer.Option("--no-input", help="Never ask: take keys from the environment alone.")
    ] = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print addresses.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The loopback port for creating an App.")] = 0,
) -> None:
    """Connect a deployed stack to GitHub and a model.

    Keys come from the environment or a prompt without echo, and go only to the stack's secret.
    A second run keeps what is stored, and repairs the webhook's address and secret on GitHub.
    """
    if bool(app_id) != bool(private_key):
        raise InputError("--app-id and --private-key go together")
    if new_app + token + bool(app_id) > 1:
        raise InputError("choose one of --new-app, --app-id and --token")

    def show(url: str) -> None:
        typer.echo(f"Open {url}")
        if not no_browser:
            webbrowser.open(url)

    with aws_errors():
        found = find_stack(stack, region, aws_profile)
        steps = Setup(found, os.environ, typer.echo, (lambda _: "") if no_input else _ask, show)
        if app_id and private_key:
            steps.use_app(app_id, private_key.read_text("utf-8-sig", errors="replace"))
        elif token:
            steps.use_token()
        creating = new_app or not steps.stored.reaches_github
        if creating and repo:
            raise InputError("--repo makes a plain webhook, which needs --token")
        if creating and no_input and not new_app:  # a script would wait an hour for nobody
            raise InputError("a new App takes a person at a browser: give --app-id or --token, or --new-app")
        models = ModelSetup(steps, (lambda _: "") if no_input else _choose)
        models.run(provider, model, model_url, renew=rotate_keys)
        if creating:
            steps.create_app(name, org, port)
        else:
            if org or name:
                typer.echo(
                    "No App is created, since the stack can reach GitHub already. --new-app makes one."
                )
            steps.point_webhooks(repo or (), rotate=rotate_webhook_secret)
            steps.offer_installation()
    typer.echo(f"Next: prgate doctor --stack {found.name} --region {found.session.region_name}")


def _choose(prompt: str) -> str:
    return input(f"{prompt} (Enter skips): ") if sys.stdin.isatty() else sys.stdin.readline()


def _ask(prompt: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline()
    return getpass.getpass(f"{prompt} (not shown; Enter skips): ")
