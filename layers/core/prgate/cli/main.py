"""The `prgate` command. A subcommand is imported only when it runs, so that `--help` is instant."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from prgate.domain.errors import PrgateError
from prgate.domain.version import __version__

COMMANDS = {
    "judge": "Judge a local branch or a pull request.",
    "verify": "Run the project's own tests across a change.",
    "demo": "Judge some sample changes, with no key and no account.",
    "ui": "Judge changes and try other settings in a browser.",
    "init": "Write a commented config, and workflows for the Action.",
    "config": "Check a config, or print its schema.",
    "rules": "List the rules and questions, or explain one.",
    "setup": "Connect a deployed stack to GitHub and a model.",
    "doctor": "Check a stack or the local set-up, and say how to fix it.",
    "explain": "Show the stored verdicts of a pull request.",
    "rejudge": "Have a stack judge pull requests again.",
    "replay": "Show how prgate would do on a repository's history.",
    "report": "Report on the verdicts that a stack has stored.",
    "data": "Find or extend the data set that replay keeps.",
    "bench": "Measure the referee and the line reviewer.",
}
_EVAL_EXTRA = ("matplotlib", "numpy", "pyarrow", "scipy")


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands.update({name: TyperCommand(name, short_help=text) for name, text in COMMANDS.items()})

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            command: typer.Typer = import_module(f"prgate.cli.{name}").app
            command._add_completion = False
            command.rich_markup_mode = None
            self.commands[name] = typer.main.get_command(command)
        return super().resolve_command(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        print("prgate", __version__)
        raise typer.Exit


app = typer.Typer(cls=_LazyGroup, add_completion=False, rich_markup_mode=None, no_args_is_help=True)


@app.callback()
def prgate(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A pull request gate: approve, deny or needs-human, with the evidence."""


def main(args: list[str] | None = None) -> NoReturn:
    if sys.platform == "win32":
        _fail("prgate needs Linux or macOS. On Windows, run it in WSL.")
    if args is None:  # run as a program: garbage collection would take a tenth of a short run
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe or console that is not UTF-8, as on Windows
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(typer.main.get_command(app).main(args, prog_name="prgate", standalone_mode=False) or 0)
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        message = error.format_message()
        if message.startswith("Usage:"):  # a group that was given no command
            print(message, file=sys.stderr)
            sys.exit(2)
        _fail(message)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _EVAL_EXTRA:
            raise
        _fail(f"this command needs {error.name}: install prgate with its extra, as `.[eval]`")
    except PrgateError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    from prgate.masking import mask
    from prgate.render.text import printable

    print(f"prgate: {printable(mask(message))}", file=sys.stderr)
    sys.exit(2)
