"""`prgate report`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from prgate.cli import fitting, options
from prgate.cli.fitting import Fitted, Labels
from prgate.cli.options import progress
from prgate.cli.stack_options import AwsProfile, Region, StackName
from prgate.deployment.stack import DEFAULT_NAME, Stack, aws_errors, find_stack
from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.github import App, GitHub, Repo
from prgate.github.hosts import PUBLIC_API, is_repo_name
from prgate.github.org_file import org_file_of
from prgate.replay.parallel import Workers

app = typer.Typer()
_OWNER_OPTIONS = ("org", "since", "as_json", "stack", "region", "aws_profile", "env_file")


@app.command()
def report(
    context: typer.Context,
    target: Annotated[str, typer.Argument(help="owner/repo, or the path of its checkout.")] = ".",
    org: Annotated[
        str | None, typer.Option("--org", metavar="OWNER", help="Sum up all of this owner's repositories.")
    ] = None,
    since: fitting.Since = None,
    max_prs: fitting.MaxPrs = None,
    labels: fitting.Scheme = Labels.STRICT,
    config_file: options.ConfigFile = None,
    profile: options.ProfileName = None,
    max_false_approve: fitting.MaxFalseApprove = None,
    max_false_deny: fitting.MaxFalseDeny = None,
    fit_false_approve: fitting.FitFalseApprove = None,
    write: fitting.Write = False,
    as_json: options.Json = False,
    html: fitting.HtmlFile = None,
    markdown: fitting.MarkdownFile = None,
    stack: StackName = DEFAULT_NAME,
    region: Region = None,
    aws_profile: AwsProfile = None,
    jobs: fitting.Jobs = 4,
    env_file: options.EnvFile = None,
) -> None:
    """Report on a stack's stored verdicts and what became of those pull requests. No model is asked."""
    if org is not None:
        from prgate.cli.report_owner import report_owner

        _check_owner_options(context, org)
        report_owner(org, find_stack(stack, region, aws_profile), since, as_json)
        return

    from prgate.replay.dataset import report_folder
    from prgate.replay.history.from_github import GitHubHistory, wait_out_limits
    from prgate.replay.report.build import build_report
    from prgate.replay.stack_verdicts import shadow_run

    limits = fitting.limits_of(max_false_approve, max_false_deny, fit_false_approve)
    if labels.value == "fixed":
        raise InputError("--labels fixed needs a clone: run `prgate replay --labels fixed` in one")
    checkout = Path(target) if Path(target).exists() else None
    if not is_repo_name(name := Clone(checkout).name if checkout else target):
        raise InputError(f"{target} is neither owner/repo nor a checkout whose origin is one")
    written = (config_file or fitting.checkout_config(name, checkout or Path())) if write else None
    fitting.check_writable(html, markdown, written)

    found = find_stack(stack, region, aws_profile)
    with aws_errors():
        store = Store(DynamoTable(found.table, found.session.client("dynamodb")))
        records = [stored.record for stored in store.repo(name).verdicts()]
        if not records:
            raise InputError(f"the stack {stack} holds no verdict for {name}")
        repo = _repo(name, found)
    work = Workers(progress, jobs)
    wait_out_limits(repo.github, work)
    history = GitHubHistory(repo, work)
    fitted = Fitted.find(config_file, written, history.config, profile, org_file_of(repo))
    fitted.check_unlocked("calibration")
    run = shadow_run(records, history, fitted.config, work, scheme=labels.value, since=since, most=max_prs)
    made = build_report(run, limits)
    fitting.publish(made, as_json, html, markdown, report_folder(name) / "stack")
    fitting.store(made, fitted)


def _check_owner_options(context: typer.Context, owner: str) -> None:
    if not is_repo_name(f"{owner}/repo"):
        raise InputError(f"--org takes the name of a user or an organisation, not {owner!r}")
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if source and source.name == "COMMANDLINE" and option.name not in _OWNER_OPTIONS:
            given = "a repository" if option.name == "target" else option.opts[0]
            raise InputError(f"--org does not go with {given}, which is for the report on one repository")


def _repo(name: str, stack: Stack) -> Repo:
    """Uses the user's token, or the stack's own credentials if there is none."""
    its_own = stack.parameters.get("GitHubApiUrl") or PUBLIC_API
    github = GitHub.from_env(
        env={**os.environ, "GITHUB_API_URL": os.environ.get("GITHUB_API_URL") or its_own}
    )
    if github.anonymous and github.api_url == its_own.rstrip("/"):
        secrets = stack.secrets().get()
        if secrets.has_app:
            return App(its_own, secrets.github_app_id, secrets.github_private_key).repo(name)
        github = GitHub(its_own, secrets.github_token)
    return github.repo(name)
