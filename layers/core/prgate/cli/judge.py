"""`prgate judge`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prgate import pipeline
from prgate.cli import options, org_options
from prgate.cli.options import progress
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.evidence import Stage, StageName
from prgate.domain.record import SEVERITY, Record
from prgate.git import Clone, local_change
from prgate.git.selection import Uncommitted
from prgate.models import Models
from prgate.models.gateway import encode
from prgate.pipeline.request_log import Transcript
from prgate.policy.fixable import fixable_items
from prgate.render.text import printable

if TYPE_CHECKING:
    from prgate.github import Repo

app = typer.Typer()


class FailOn(StrEnum):
    NONE = "none"
    DENY = "deny"
    NEEDS_HUMAN = "needs-human"
    FIXABLE = "fixable"


@app.command()
def judge(
    target: Annotated[
        str, typer.Argument(help="A local repository, a pull request's URL, or owner/repo#N.")
    ] = ".",
    base: Annotated[
        str | None,
        typer.Option(metavar="REV", help="Local: the branch to merge into. Default: the main one."),
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="REV", help="Local: the commit to judge. Default: HEAD.")
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Local: include the staged changes.")] = False,
    worktree: Annotated[
        bool, typer.Option("--worktree", help="Local: include all uncommitted work, new files too.")
    ] = False,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Local: default from the commits.")
    ] = None,
    body: Annotated[str | None, typer.Option(metavar="TEXT", help="Local: default from the commits.")] = None,
    config_file: options.ConfigFile = None,
    org_config: org_options.OrgConfigFile = None,
    profile: options.ProfileName = None,
    no_model: options.NoModel = False,
    no_referee: options.NoReferee = False,
    native: options.Native = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Local: run the project's tests across the change. NO sandbox.")
    ] = False,
    tests_report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this report of `prgate verify --out`.")
    ] = None,
    as_json: options.Json = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the evidence as one page.")] = None,
    sarif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write facts and findings for code scanning.")
    ] = None,
    dump_request: Annotated[
        bool, typer.Option("--dump-request", help="Print the request bodies, one a line, and call no model.")
    ] = False,
    post: Annotated[bool, typer.Option("--post", help="Write the comment, as the token's user.")] = False,
    fail_on: Annotated[
        FailOn | None,
        typer.Option(
            help="Exit 1 from this verdict, or on what the author can fix (for hooks). "
            "Default: none in shadow mode, needs-human in enforce."
        ),
    ] = None,
    fail_on_finding: Annotated[
        bool, typer.Option("--fail-on-finding", help="Exit 1 on any finding of the referee.")
    ] = False,
    env_file: options.EnvFile = None,
) -> None:
    """Judge a local branch or a pull request: approve, deny or needs-human."""
    org_file = org_options.org_file_from(org_config)
    for path in filter(None, (html, sarif)):
        if not path.parent.is_dir():  # checked first, so that no model call is wasted
            raise InputError(f"{path} cannot be written: {path.parent} is not a folder")
    gateway = options.gateway_for(no_model=no_model)
    if Path(target).exists() or not ("#" in target or "://" in target):
        if post:
            raise InputError("--post needs a pull request: give its URL, or owner/repo#N")
        if staged + worktree + bool(head) > 1:
            raise InputError("give only one of --staged, --worktree and --head")
        uncommitted: Uncommitted | None = "staged" if staged else "worktree" if worktree else None
        change, repo = local_change(Clone(target), base, head, title, body, uncommitted), None
    elif (base, head, title, body) != (None,) * 4 or staged or worktree:
        raise InputError(
            "--base, --head, --title, --body, --staged and --worktree are for a local repository"
        )
    else:
        change, repo = _from_github(target, post)
    change = org_options.under(change, org_file)
    config = org_options.config_for(change, config_file, profile=profile, fail_on_finding=fail_on_finding)
    if dump_request:
        _dump(change, config or pipeline.load_config(change.tip, change.org_file()).require(), gateway.models)
        return

    tests = None
    if verify or tests_report:
        from prgate.cli.verify import report_for

        tests = report_for(change, config, None if repo else Clone(target), verify, tests_report)
    transcript = Transcript()
    record = pipeline.judge(
        change,
        transcript.watching(gateway),
        options.runner_for(no_referee=no_referee, native=native),
        config=config,
        profile=None if config else profile,  # otherwise it holds the flags that no lock refused
        fail_on_finding=fail_on_finding and not config,
        tests=tests,
        on_stage=None if fail_on == FailOn.FIXABLE else _report_stage,
    )
    # Files come before stdout, whose reader may leave early, as `head` does.
    if html:
        from prgate.render.html import document

        html.write_text(document(transcript.view(change, record)), "utf-8")
    if sarif:
        from prgate.render.sarif import sarif_log

        sarif.write_text(json.dumps(sarif_log(record), indent=2) + "\n", "utf-8")
    if fail_on == FailOn.FIXABLE and not as_json:
        _print_fixable(record)
    else:
        _print(record, as_json)
    if repo and post:
        _post(repo, record)
    if _fails(record, fail_on) or (fail_on_finding and record.referee_objects):
        raise typer.Exit(1)


def _from_github(target: str, post: bool) -> tuple[Change, "Repo"]:
    from prgate.github import GitHub, parse_pull_ref, read_change

    if (pull := parse_pull_ref(target)) is None:
        raise InputError(f"{target} is not a folder, a pull request's URL or owner/repo#N")
    github = GitHub.from_env(host=pull.host)
    if post and github.anonymous:
        raise InputError("--post needs a token: set GITHUB_TOKEN, or run `gh auth login`")
    repo = github.repo(pull.repo)
    return read_change(repo, pull.number), repo


def _dump(change: Change, config: Config, models: Models) -> None:
    for body in pipeline.requests_for(change, config, models.decision_or_default):
        sys.stdout.buffer.write(encode(body) + b"\n")


def _report_stage(name: StageName, stage: Stage, ms: int) -> None:
    if name != "config" and stage.status != "off":
        progress(f"{name}: {stage.status}, {ms / 1000:.1f} s")


def _print(record: Record, as_json: bool) -> None:
    if as_json:
        print(record.model_dump_json(indent=2, ensure_ascii=True))
        return
    from rich.console import Console

    from prgate.render.terminal import print_record

    print_record(record, Console(highlight=False))


def _print_fixable(record: Record) -> None:
    for note in record.notes:
        progress(note)
    for item in fixable_items(record):
        place = f"{item.path}:{item.line or 1}: " if item.path else ""
        print(
            printable(" ".join(f"{place}{item.rule}: {item.message.rstrip('.')}. {item.remedy}".splitlines()))
        )


def _post(repo: "Repo", record: Record) -> None:
    from prgate.github.comments import put_sticky
    from prgate.render import MARKER, comment

    assert record.subject.number
    put_sticky(repo, record.subject.number, MARKER, comment(record))
    progress("the comment is posted")


def _fails(record: Record, fail_on: FailOn | None) -> bool:
    if fail_on == FailOn.FIXABLE:
        # Exit 0 says that nothing is left to fix, which a check that did not finish cannot say.
        causes = [stage.cause for stage in record.failures]
        causes += (part.why for part in record.unseen if not part.path)
        if causes:
            raise InputError(f"the change was not fully checked: {causes[0]}")
        return bool(fixable_items(record))
    fail_on = fail_on or (FailOn.NEEDS_HUMAN if record.mode == "enforce" else FailOn.NONE)
    return (
        fail_on != FailOn.NONE
        and SEVERITY[record.verdict] >= SEVERITY["deny" if fail_on == FailOn.DENY else "needs-human"]
    )
