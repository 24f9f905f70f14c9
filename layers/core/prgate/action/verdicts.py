"""A pull request's verdict: gathered now, or recalled from an earlier run and decided again."""

from contextlib import suppress

from prgate import pipeline
from prgate.action.inputs import Inputs
from prgate.action.memory import Memory
from prgate.action.retry import with_retries
from prgate.domain.change import Subject
from prgate.domain.config import Config
from prgate.domain.errors import ConfigError, GitHubError
from prgate.domain.evidence import Evidence, Stage
from prgate.domain.record import Record
from prgate.domain.runner import Runner
from prgate.github import GitHubTree, Repo, read_change
from prgate.github.branches import Branch, failed_checks
from prgate.github.change import base_branch_of
from prgate.github.pulls import Pull
from prgate.lifecycle.check_content import denying_rules
from prgate.models import DiskCache, Gateway, cache_folder
from prgate.policy import is_complete

MODEL_RETRY_SECONDS = 30.0


def config_of(repo: Repo, branch: Branch, inputs: Inputs) -> Config:
    config = pipeline.load_config(GitHubTree(repo, branch.sha)).require()
    return pipeline.overridden(config, profile=inputs.profile, fail_on_finding=inputs.fail_on_finding)


def gather(repo: Repo, pull: Pull, inputs: Inputs) -> Record | Config:
    """A draft that is not to be judged gives only the config that says so."""
    config = None
    try:
        branch = with_retries(lambda: base_branch_of(repo, pull))
        with suppress(ConfigError):  # the gate meets it again, and makes it a hold
            config = with_retries(lambda: config_of(repo, branch, inputs))
        if config and pull.draft and not config.judge_drafts:
            return config
        failed = () if inputs.referees else None  # that job decides nothing, so it needs fewer permissions
        change = with_retries(lambda: read_change(repo, pull, branch=branch, failed=failed))
    except GitHubError as error:
        return pipeline.failed_record(subject_of(repo, pull), error, config)
    gateway = Gateway(inputs.models, DiskCache(), retry_seconds=MODEL_RETRY_SECONDS)
    return pipeline.judge(change, gateway, _referee() if inputs.referees else None, config=config)


def after(earlier: Memory | None, record: Record) -> Record:
    """A deny stands for its commit and base until a judgment with no failed stage replaces it."""
    denial = denying_rules(earlier.record) if earlier and earlier.record and not is_complete(record) else ()
    return record.model_copy(update={"standing_deny": denial})


def again(repo: Repo, pull: Pull, record: Record, inputs: Inputs) -> tuple[Evidence, Config]:
    """Stored evidence beside today's config and checks, so that no pass outlives a change to either."""
    branch = base_branch_of(repo, pull)
    present: dict[str, object] = {"failed_checks": failed_checks(repo, pull.head.sha, branch)}
    try:
        return record.model_copy(update=present), config_of(repo, branch, inputs)
    except ConfigError as error:
        present["stages"] = record.stages | {"config": Stage.failed(error)}
        return record.model_copy(update=present), record.config


def subject_of(repo: Repo, pull: Pull) -> Subject:
    return Subject(repo=repo.name, number=pull.number, base_ref=pull.base_branch, head_sha=pull.head.sha)


def _referee() -> Runner:
    from prgate.referee import WasmRunner

    return WasmRunner(cache_folder())
