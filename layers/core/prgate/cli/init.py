"""`prgate init`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from prgate.action import next_steps, workflows
from prgate.action.workflow_files import VERIFY_WORKFLOW, verify_steps
from prgate.domain.config import CONFIG_PATH
from prgate.git.clone import work_tree_root
from prgate.render.text import printable
from prgate.verify.proposals import propose_suites

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The repository.", exists=True, file_okay=False)] = Path(),
    action: Annotated[
        bool, typer.Option("--action", help="Also write the GitHub Action's workflows.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Also write the CI job that runs `prgate verify`.")
    ] = False,
    action_ref: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO@SHA", help="The Action to use. Default: this copy's.")
    ] = None,
) -> None:
    """Write a commented .github/prgate.toml. Nothing that exists is overwritten."""
    folder = work_tree_root(folder)
    wanted = {CONFIG_PATH: files("prgate.config").joinpath("prgate.toml").read_text("utf-8")}
    suites = propose_suites(folder)
    wanted[CONFIG_PATH] += suites
    if action := action or bool(action_ref and not verify):
        wanted |= workflows(action_ref)
    if verify:
        wanted |= workflows(action_ref, (VERIFY_WORKFLOW,))
    for name, text in wanted.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
            print(printable(f"wrote {path}"))
        except FileExistsError:
            print(printable(f"kept {path}, which exists already"))
            if name == CONFIG_PATH and suites and "tests.suites" not in path.read_text("utf-8", "replace"):
                print("For `prgate verify`, add this to it:", *map(printable, suites.splitlines()), sep="\n")
    steps = next_steps(action_ref) if action else []
    if verify and not suites:
        steps.append(f"No test runner was recognised, so add [[tests.suites]] to {CONFIG_PATH} yourself.")
    for step in (*steps, *(verify_steps(action_ref) if verify else ())):
        print(f"Next: {step}")
