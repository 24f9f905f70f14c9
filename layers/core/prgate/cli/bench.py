"""`prgate bench`: build a benchmark from a repository's history, and score the reviewer or the referee."""

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Annotated, cast

import typer

from prgate.bench import diffs, judging, runs, scores
from prgate.bench.cases import Case, read_cases, write_rows
from prgate.bench.clones import find_clones, remember
from prgate.bench.history import History
from prgate.bench.mine_cases import build_cases
from prgate.bench.train_filter import train as train_filter
from prgate.cli import bench_tables as tables
from prgate.cli.options import ConfigFile, EnvFile, Json, config_from, progress, runner_for
from prgate.domain.change import Subject
from prgate.domain.config import Config
from prgate.domain.errors import InputError, ModelError
from prgate.domain.runner import Runner
from prgate.git import Clone
from prgate.models import DiskCache, Gateway, Models, RunBudget
from prgate.models.gateway import RETRY_SECONDS

app = typer.Typer(help="Measure the referee and the line reviewer.", no_args_is_help=True)

_FAILURES_IN_A_ROW = 5


class ScorerName(StrEnum):
    reviewer = "reviewer"
    referee = "referee"
    breaks = "breaks"
    all = "all"


CasesFile = Annotated[Path, typer.Argument(metavar="CASES", help="A file that `bench build` wrote.")]
Clones = Annotated[
    list[Path] | None,
    typer.Option(metavar="DIR", help="A clone, or a folder of them. Not needed where the cases were built."),
]
Replies = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where the models' replies are kept, if not in the cache.")
]
Jobs = Annotated[int, typer.Option(min=1, max=32, metavar="N", help="Judge this many at once.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="USD", help="Stop before spending more.")]


@app.command()
def build(
    repos: Annotated[list[Path], typer.Argument(metavar="REPO...", help="Clones, bare or not.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write.")] = Path("cases.jsonl"),
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many cases, in all.")] = 100,
) -> None:
    """Write buggy and clean cases from a history. It needs no model and no token."""
    clones = [Clone(path) for path in repos]
    if len({clone.name for clone in clones}) < len(clones):
        raise InputError("two of the clones have the same name")
    progress(f"Reading the history of {', '.join(clone.name for clone in clones)}")
    cases = build_cases([History(clone) for clone in clones], limit)
    if not cases:
        raise InputError(
            "found no cases: they need small fixes, and other commits with six months of history after them"
            " (a shallow clone has too few)"
        )
    write_rows(out, cases)
    for clone in clones:
        remember(clone)
    if len(cases) < limit:
        progress(f"The history holds only {len(cases)} of the {limit} cases asked for")
    _summarise(cases, out)


@app.command()
def label(
    cases_file: CasesFile,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not over CASES.")] = None,
    threads: Annotated[bool, typer.Option(help="Read each fix's pull request and issues on GitHub.")] = True,
    clones: Clones = None,
    max_cost: MaxCost = None,
    env_file: EnvFile = None,
) -> None:
    """Have the chat model give each bug a category, and drop the fixes that mended none."""
    from prgate.bench import bug_category
    from prgate.github import GitHub
    from prgate.github.hosts import is_repo_name

    cases = read_cases(cases_file)
    if not (chat := Models.from_env().chat):
        raise InputError("no chat model is set: set PRGATE_CHAT_MODEL")
    gateway = _gateway(Models(chat=chat[:1]), None, max_cost)
    found = find_clones(cases, clones or ())
    kept, failed = [], []
    with GitHub.from_env() as github:
        for number, case in enumerate(cases, 1):
            labelled: Case | None = case
            if case.label == "buggy" and case.labelled != "model-labelled":
                progress(f"{number}/{len(cases)} {case.repo} {case.commit[:12]}")
                session = gateway.session(Subject(repo=case.repo, head_sha=case.commit))
                hosted = github.repo(case.repo) if threads and is_repo_name(case.repo) else None
                try:
                    labelled = bug_category.label(case, found[case.repo], session, hosted)
                except ModelError as error:
                    failed.append(error)
            kept += [labelled] if labelled else []
    write_rows(out or cases_file, kept)
    print(f"Dropped {len(cases) - len(kept)} that mended no bug. The categories are model-labelled.")
    _summarise(kept, out or cases_file)
    if failed:
        raise InputError(f"{len(failed)} cases are not labelled yet, so run it again: {failed[0]}")


@app.command()
def run(
    cases_file: CasesFile,
    scorer: Annotated[
        ScorerName, typer.Option("--score", help="Whose findings count.")
    ] = ScorerName.reviewer,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The run's file, which is resumed if it exists.")
    ] = None,
    holdout: Annotated[bool, typer.Option("--holdout", help="Score the holdout split, not dev.")] = False,
    repeats: Annotated[int, typer.Option("--runs", "-k", min=1, max=20, help="Runs of each case.")] = 3,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N cases.")] = None,
    injections: Annotated[
        bool, typer.Option("--injections", help="Judge each case again with a prompt injection in it.")
    ] = False,
    config_file: ConfigFile = None,
    clones: Clones = None,
    replies: Replies = None,
    jobs: Jobs = 2,
    max_cost: MaxCost = None,
    as_json: Json = False,
    env_file: EnvFile = None,
) -> None:
    """Score the reviewer, the referee, the decision model's `breaks`, or all three, beside chance."""
    split = "holdout" if holdout else "dev"
    if not (cases := [case for case in read_cases(cases_file) if case.split == split]):
        raise InputError(f"{cases_file} holds no case of the {split} split")
    config = config_from(config_file) or Config()
    models = judging.pinned(Models.from_env(), scorer.value)
    settings = judging.describe_run(cases, scorer.value, repeats, injections, config, models)
    found = find_clones(cases, clones or ())
    out = out or Path(f"bench-{scorer}-{split}.jsonl")
    done = {result.key: result for result in runs.resume(out, settings)}
    blanks = judging.plan(_alternating(cases)[:limit], settings)
    bench = judging.Bench(scorer.value, config, _gateway(models, replies, max_cost), _sandbox(), found)
    failures = 0
    for result in bench.judge_all([blank for blank in blanks if blank.key not in done], jobs):
        runs.append(out, [result])
        done[result.key] = result
        progress(
            f"{len(done)}/{len(blanks)} {result.case.id}: {result.error or f'{len(result.flags)} found'}"
        )
        failures = failures + 1 if result.error else 0
        if failures == _FAILURES_IN_A_ROW:
            raise InputError(f"stopped after {failures} failures in a row: {result.error}")
    results = [done[blank.key] for blank in blanks]
    tables.print_run(settings, results, as_json)
    progress(f"The results are in {out}")
    raise typer.Exit(1 if any(result.error for result in results) else 0)


@app.command()
def compare(
    before: Annotated[Path, typer.Argument(help="A run's file.")],
    after: Annotated[Path, typer.Argument(help="Another run of the same cases.")],
    as_json: Json = False,
) -> None:
    """Say how many cases one run gets right that another did not, and whether that could be luck."""
    comparison = scores.compare(runs.read_run(before).results, runs.read_run(after).results)
    tables.print_comparison(comparison, as_json)


@app.command()
def gate(
    baseline: Annotated[Path, typer.Argument(help="The run whose scores must be kept.")],
    tolerance: Annotated[float, typer.Option(min=0, max=1, help="How far a score may fall.")] = 0.0,
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="Use this config, not the run's.")
    ] = None,
    clones: Clones = None,
    replies: Replies = None,
    jobs: Jobs = 2,
) -> None:
    """Run today's code on a run's stored replies, and fail if it does worse. It calls no model."""
    stored = runs.read_run(baseline)
    wanted = [result for result in stored.results if result.error is None]
    if scores.score(wanted).j is None:
        raise InputError(f"{baseline} has no score: it needs results for both buggy and clean cases")
    config = config_from(config_file) or judging.config_of(stored.run)
    gateway = Gateway(judging.models_of(stored.run), DiskCache(replies), offline=True)
    found = find_clones((result.case for result in wanted), clones or ())
    today = list(judging.Bench(stored.run.scorer, config, gateway, _sandbox(), found).judge_all(wanted, jobs))
    reasons = scores.regressions(wanted, today, tolerance)
    tables.print_gate(wanted, today, reasons)
    raise typer.Exit(1 if reasons else 0)


@app.command()
def train(
    run_files: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs of the dev split.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to stdout.")] = None,
) -> None:
    """Fit the reviewer's third filter to a run's findings, and give it as config."""
    if out and out.exists() and out.stat().st_size:
        raise InputError(f"{out} exists, and may be a config with more in it: name a new file")
    trained = train_filter([result for path in run_files for result in runs.read_run(path).results])
    progress(
        f"On cases that it was not fitted on, it shows {trained.real_shown} of {trained.real} real findings"
        f" and {trained.false_shown} of {trained.false} false ones. Confirm it with `bench run --holdout`."
    )
    if out:
        out.write_text(trained.toml(), encoding="utf-8")
    else:
        print(trained.toml(), end="")


@app.command()
def referee(
    repo: Annotated[Path, typer.Argument(help="A clone of a Python project, bare or not.")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many diffs.")] = 100,
    revision: Annotated[str, typer.Option("--rev", metavar="REV", help="The commit to edit.")] = "HEAD",
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed makes other diffs.")] = 0,
    no_model: Annotated[bool, typer.Option("--no-model", help="Leave out the chat model's row.")] = False,
    config_file: ConfigFile = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
    env_file: EnvFile = None,
) -> None:
    """Score the referee, and a chat model if one is set, on mutations and on equivalent rewrites."""
    config, runner = config_from(config_file) or Config(), _sandbox()
    judges = {"referee": partial(diffs.ask_referee, runner=runner, config=config)}
    if chat := () if no_model else Models.from_env().chat[:1]:
        judges[chat[0].model] = partial(diffs.ask_chat, gateway=_gateway(Models(chat=chat), None, max_cost))
    made, answers = [], []
    for diff in islice(diffs.DiffMaker(Clone(repo), revision, runner, config, seed).diffs(), limit):
        made.append(diff)
        answers.append({name: judge(diff) for name, judge in judges.items()})
        progress(f"{len(made)}/{limit} {diff.path}::{diff.name} {diff.kind}: {answers[-1]['referee'][0]}")
    if not made:
        raise InputError(f"{repo} has no Python function that the sandbox could call and tell a mutation of")
    tables.print_diffs(made, answers, as_json)


def _gateway(models: Models, replies: Path | None, max_cost: float | None) -> Gateway:
    budget = RunBudget(math.inf if max_cost is None else max_cost)
    return Gateway(models, DiskCache(replies), budget, retry_seconds=RETRY_SECONDS)


def _sandbox() -> Runner:
    return cast(Runner, runner_for())


def _alternating(cases: Sequence[Case]) -> list[Case]:
    """So that any first few are half buggy, and from every repository."""
    halves = (
        sorted((c for c in cases if c.label == kind), key=lambda c: c.id) for kind in ("buggy", "clean")
    )
    return [case for pair in zip_longest(*halves) for case in pair if case]


def _summarise(cases: Sequence[Case], path: Path) -> None:
    counts = Counter(word for case in cases for word in (case.label, case.split))
    parts = ", ".join(f"{counts[word]} {word}" for word in ("buggy", "clean", "dev", "holdout"))
    print(f"Wrote {len(cases)} cases to {path}: {parts}")
