"""`prgate demo`."""

import json

import typer
from rich.console import Console

from prgate import pipeline
from prgate.cli import options
from prgate.pipeline.demo import prepare
from prgate.pipeline.demo_samples import SAMPLES
from prgate.render.terminal import plain, print_record

app = typer.Typer()


@app.command()
def demo(
    no_referee: options.NoReferee = False, as_json: options.Json = False, env_file: options.EnvFile = None
) -> None:
    """Judge some sample changes. With a model's key it is asked; without one its answers are scripted."""
    gateway, runner = options.gateway_for(), options.runner_for(no_referee=no_referee)
    console = Console(highlight=False, quiet=as_json)
    records = []
    for sample in SAMPLES:
        record = pipeline.judge(*prepare(sample, gateway), runner)
        records.append(record.model_dump(mode="json"))
        console.rule(plain(sample.title, "bold"), align="left", style="dim")
        print_record(record, console, answers=False)
        console.print()
    if as_json:
        print(json.dumps(records, indent=2))
    console.print("Next: `prgate judge` on a branch of your own, or `prgate ui` to see these in a browser.")
