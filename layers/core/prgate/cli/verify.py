"""`prgate verify`."""

from pathlib import Path
from typing import Annotated

import typer

from prgate.cli import options, org_options
from prgate.cli.options import progress
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.verify import MAX_REPORT_BYTES, VerifyReport
from prgate.git import Clone
from prgate.git.selection import local_change
from prgate.pipeline.refactor_title import claims_refactor
from prgate.pipeline.run_tests import run_tests
from prgate.pipeline.tests_report import read_report
from prgate.render.tests_report import report_lines
from prgate.render.text import printable
from prgate.verify import recover

app = typer.Typer()


@app.command()
def verify(
    repository: Annotated[Path, typer.Argument(help="The checkout in which the tests run.")] = Path(),
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="The branch to merge into. Default: the main one.")
    ] = None,
    head: Annotated[str, typer.Option(metavar="REV", help="The commit to verify.")] = "HEAD",
    title: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Tells a fix from a refactor. Default: from the commits."),
    ] = None,
    config_file: options.ConfigFile = None,
    org_config: org_options.OrgConfigFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report, for `judge --tests-report`.")
    ] = None,
    as_json: options.Json = False,
    only_recover: Annotated[
        bool, typer.Option("--recover", help="Only restore the files that a killed run had swapped.")
    ] = False,
) -> None:
    """Run the project's own tests on the old and the new code. They run as you, with NO sandbox."""
    clone = Clone(repository)
    recover(clone, progress)
    if only_recover:
        return
    if out and not out.parent.is_dir():
        raise InputError(f"{out} cannot be written: {out.parent} is not a folder")
    if out and out.is_dir():
        raise InputError(f"{out} cannot be written: it is a folder")
    change = org_options.under(local_change(clone, base, head, title), org_options.org_file_from(org_config))
    report = run_tests(clone, change, org_options.config_for(change, config_file), progress)
    text = report.model_dump_json(indent=1, ensure_ascii=True)
    if out:
        out.write_text(text + "\n", "utf-8")
    print(text if as_json else "\n".join(map(printable, report_lines(report))))
    if report.errors:
        raise typer.Exit(2)
    holds = any(finding.kind in ("failing-test", "proves-nothing") for finding in report.findings)
    if holds or (report.witnesses and claims_refactor(change.title)):
        raise typer.Exit(1)


def report_for(
    change: Change, config: Config | None, clone: Clone | None, run: bool, report: Path | None
) -> VerifyReport:
    """For `prgate judge --verify` and `--tests-report`. `clone` is None for a pull request on GitHub."""
    if run and report:
        raise InputError("give either --verify or --tests-report")
    if report:
        with report.open("rb") as file:
            return read_report(file.read(MAX_REPORT_BYTES + 1), change.subject)
    if clone is None:
        raise InputError("--verify needs a local checkout: check the branch out, and judge that")
    return run_tests(clone, change, config, progress)
