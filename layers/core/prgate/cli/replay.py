"""`prgate replay`."""

import gc
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prgate.cli import fitting, options, org_options, replay_risk
from prgate.cli.fitting import Fitted, Labels
from prgate.cli.options import progress
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import InputError
from prgate.domain.organisation import OrgFile
from prgate.git import Clone
from prgate.git.clone import work_tree_root
from prgate.github import GitHub
from prgate.github.hosts import is_repo_name
from prgate.models import Models, RunBudget
from prgate.replay.dataset import data_folder, report_folder
from prgate.replay.history.from_clone import CloneHistory
from prgate.replay.parallel import Workers
from prgate.rubric import VERSION, questions_version

if TYPE_CHECKING:
    from prgate.replay.cost_estimate import CostEstimate
    from prgate.replay.history.from_github import GitHubHistory

app = typer.Typer()
DEFAULT_MAX_FIXED = 0.02


@app.command()
def replay(
    target: Annotated[
        list[str] | None,
        typer.Argument(help="owner/repo, or a local clone. Several get one fit together. Default: ."),
    ] = None,
    since: fitting.Since = None,
    max_prs: fitting.MaxPrs = None,
    labels: fitting.Scheme = Labels.STRICT,
    branch: Annotated[
        str | None, typer.Option(metavar="REV", help="Local: the main line. Default: the default branch.")
    ] = None,
    config_file: options.ConfigFile = None,
    org_config: org_options.OrgConfigFile = None,
    profile: options.ProfileName = None,
    no_model: options.NoModel = False,
    no_referee: options.NoReferee = False,
    referee: Annotated[
        bool, typer.Option("--referee", help="With --labels fixed: run the referee too. It is slow.")
    ] = False,
    max_fixed: fitting.MaxFixed = None,
    max_false_approve: fitting.MaxFalseApprove = None,
    max_false_deny: fitting.MaxFalseDeny = None,
    fit_false_approve: fitting.FitFalseApprove = None,
    write: fitting.Write = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Label and estimate, and call no model.")
    ] = False,
    budget_usd: Annotated[float, typer.Option(metavar="USD", help="Stop before spending more.")] = 2.0,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use the data set, and make no GitHub call.")
    ] = False,
    rescore: Annotated[bool, typer.Option("--rescore", help="Ask the model again.")] = False,
    no_data: Annotated[bool, typer.Option("--no-data", help="Keep nothing on disk.")] = False,
    lists: Annotated[bool, typer.Option("--lists", help="Include what `prgate data pull` added.")] = False,
    perturb: Annotated[
        bool, typer.Option("--perturb", help="Also judge good ones that are made bad.")
    ] = False,
    perturb_count: Annotated[int, typer.Option(min=1, metavar="N", help="How many good ones.")] = 30,
    as_json: options.Json = False,
    html: fitting.HtmlFile = None,
    markdown: fitting.MarkdownFile = None,
    jobs: fitting.Jobs = 4,
    env_file: options.EnvFile = None,
) -> None:
    """Show how prgate would do on a repository's closed pull requests, and fit its thresholds to them."""
    from prgate.replay.dataset.store import DataSet
    from prgate.replay.pooling import pooled
    from prgate.replay.replay import Replay, ReplaySettings
    from prgate.replay.report.build import build_report
    from prgate.replay.report.risk_build import build_risk_report

    gc.set_threshold(100_000)  # thousands of records stay alive, and scanning them took a quarter of a run
    limits = fitting.limits_of(max_false_approve, max_false_deny, fit_false_approve)
    if not 0 <= budget_usd < math.inf:
        raise InputError("--budget-usd must be a number from 0 up")
    if dry_run and write:
        raise InputError("--dry-run makes no fit, so there is nothing for --write")
    targets, for_risk = target or ["."], labels is Labels.FIXED
    of_the_score: dict[str, object] = {
        "--max-false-approve": max_false_approve,
        "--max-false-deny": max_false_deny,
    }
    of_the_score |= {
        "--fit-false-approve": fit_false_approve,
        "--lists": lists or None,
        "--perturb": perturb or None,
    }
    of_the_risk = {"--max-fixed": max_fixed}
    for name, value in (of_the_score if for_risk else of_the_risk).items():
        if value is not None:
            raise InputError(f"{name} {'does not go with' if for_risk else 'needs'} --labels fixed")
    if for_risk and (missing := [each for each in targets if not Path(each).exists()]):
        raise InputError(f"--labels fixed reads a local clone, and {missing[0]} is no folder: clone it first")
    if targets[1:] and (lists or perturb):
        raise InputError(f"{'--lists' if lists else '--perturb'} takes one repository")
    models, work = Models() if no_model else Models.from_env(), Workers(progress, jobs)
    if rescore and not (dry_run or models.decision):
        raise InputError("--rescore needs a model: set PRGATE_PROVIDER")
    histories = [_history(each, branch, offline, work) for each in targets]
    history = histories[0]
    if no_data and (history is None or lists):
        raise InputError(
            f"{'--lists' if lists else '--offline'} reads the data set, which --no-data leaves alone"
        )
    names = [each.repo if each else name for each, name in zip(histories, targets, strict=True)]
    tips = [each.tip for each in histories if isinstance(each, CloneHistory)]
    if 0 < len(tips) < len(targets):
        raise InputError("give either clones or names on GitHub, since their labels differ")
    if len(set(tips or map(str.lower, names))) < len(targets):
        raise InputError(
            f"two of the {'clones' if tips else 'names'} hold the same history, which would count twice"
        )
    repo = names[0]
    checkout = Path(targets[0]) if isinstance(history, CloneHistory) else Path()
    shared = (
        org_config if targets[1:] and not config_file else None
    )  # a joint fit belongs to the organisation
    written = (config_file or shared or fitting.checkout_config(repo, checkout)) if write else None
    fitting.check_writable(html, markdown, written)
    # The first run comes right after `prgate init`, whose config is not committed yet.
    local = work_tree_root(checkout) / CONFIG_PATH
    given = config_file or (local if for_risk and local.is_file() else None)

    settings = ReplaySettings(
        labels.value, since, max_prs, budget_usd, offline, rescore, lists, perturb_count * perturb, no_model
    )
    budget = RunBudget(budget_usd)
    with DataSet(None if no_data else data_folder()) as data:
        sessions = [
            Replay(name, each, data, settings, work, budget)
            for name, each in zip(names, histories, strict=True)
        ]
        if shared:
            fitted = Fitted.of_organisation(shared, write, profile)
        else:
            org_file = org_options.org_file_from(org_config) or _org_file_of(history)
            fitted = Fitted.find(given, written, sessions[0].committed_config, profile, org_file)
        fitted.check_unlocked("risk" if for_risk else "calibration")
        if write and not for_risk and models.decision and questions_version(fitted.config) < VERSION:
            progress("The stored calibration is for older questions, so the new one is fitted to today's")
            fitted = replace(fitted, config=fitted.config.model_copy(update={"calibration": None}))
        runner = options.runner_for(no_referee=no_referee or (for_risk and not referee))
        if dry_run:
            for session in sessions:
                _print_estimate(
                    session.estimate(fitted.config, models, runner), limits.false_approve, as_json
                )
            return
        runs = [session.run(fitted.config, models, runner) for session in sessions]
    folder = None if no_data else report_folder(repo)
    if for_risk:
        risk = build_risk_report(runs, max_fixed or DEFAULT_MAX_FIXED)
        flags: dict[str, object] = {
            "--no-model": no_model,
            "--referee": referee,
            "--max-fixed": max_fixed,
            "--branch": branch,
        }
        flags |= {"--since": since and since.date(), "--max-prs": max_prs, "--config": config_file}
        flags["--org-config"] = org_config
        step = replay_risk.next_step(risk.answer, fitted, targets, flags)
        fitting.publish(risk.model_copy(update={"next_step": step}), as_json, html, markdown, folder)
        replay_risk.store(risk.answer, fitted)
    else:
        report = build_report(pooled(runs), limits)
        fitting.publish(report, as_json, html, markdown, folder)
        fitting.store(report, fitted)


def _history(
    target: str, branch: str | None, offline: bool, work: Workers
) -> "CloneHistory | GitHubHistory | None":
    from prgate.replay.history.from_github import GitHubHistory, wait_out_limits

    if Path(target).exists():
        return CloneHistory(Clone(target), branch)
    if not is_repo_name(target):
        raise InputError(f"{target} is neither a folder nor owner/repo")
    if branch:
        raise InputError("--branch is for a local clone")
    return None if offline else GitHubHistory(wait_out_limits(GitHub.from_env(), work).repo(target), work)


def _org_file_of(history: "CloneHistory | GitHubHistory | None") -> OrgFile | None:
    return None if history is None or isinstance(history, CloneHistory) else history.org_file()


def _print_estimate(estimate: "CostEstimate", limit: float, as_json: bool) -> None:
    from rich.console import Console

    from prgate.replay.report.terminal import print_estimate

    if as_json:
        print(estimate.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_estimate(estimate, limit, Console(highlight=False))
