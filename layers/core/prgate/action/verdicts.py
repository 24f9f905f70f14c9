"""A pull request's evidence: gathered now, or taken from an earlier run and brought up to date."""

from dataclasses import dataclass, replace

from prgate import pipeline
from prgate.action.inputs import Inputs
from prgate.action.memory import CheckRunStore
from prgate.action.organisation import org_file_for
from prgate.action.retry import with_retries
from prgate.domain.config import Config
from prgate.domain.errors import GitHubError
from prgate.domain.evidence import Stage
from prgate.domain.organisation import OrgFile
from prgate.domain.record import Record
from prgate.domain.runner import Runner
from prgate.github import GitHubTree, Repo, read_change
from prgate.github.branches import Branch
from prgate.github.change import base_branch_of
from prgate.github.other_checks import other_checks, read_results
from prgate.github.pulls import Pull
from prgate.lifecycle.fingerprint import fingerprint, merge_base_of, subject_of
from prgate.lifecycle.next_step import next_step
from prgate.lifecycle.report_inbox import ReportInbox
from prgate.models import DiskCache, Gateway, cache_folder
from prgate.pipeline.config_source import LoadedConfig

MODEL_RETRY_SECONDS = 30.0


@dataclass(frozen=True, slots=True)
class Gathered:
    record: Record | None  # None for a draft that is not judged
    config: Config
    fingerprint: str = ""  # empty if the config could not be read
    private: bool = False  # the config holds an organisation's file that not every reader may see


def config_of(repo: Repo, branch: Branch, inputs: Inputs) -> tuple[LoadedConfig, OrgFile]:
    """The config with the Action's inputs applied, and the organisation's file that went into it."""
    org_file = org_file_for(repo, inputs)
    loaded = pipeline.load_config(GitHubTree(repo, branch.sha), org_file)
    flags = {"profile": inputs.profile, "fail_on_finding": inputs.fail_on_finding, "comment": inputs.comment}
    return loaded.with_flags(**flags), org_file


def in_shadow(repo: Repo, branch: Branch, inputs: Inputs) -> bool:
    config = config_of(repo, branch, inputs)[0].config
    return config is not None and config.mode == "shadow"


def gather(repo: Repo, pull: Pull, inputs: Inputs, earlier: Record | None = None) -> Gathered:
    """`earlier` is current evidence with new witnesses from the tests. Its referee's report is used again."""
    config, judged_from, private = None, "", False
    try:
        branch = with_retries(lambda: base_branch_of(repo, pull))
        # If the config is broken, the pipeline reads it again and turns the error into a hold.
        loaded, org_file = with_retries(lambda: config_of(repo, branch, inputs))
        config, judged_from = loaded.config, fingerprint(pull, loaded.digest)
        private = org_file.private and loaded.org is not None
        if config and pull.draft and not config.judge_drafts:
            return Gathered(None, config)
        failed = () if inputs.referees else None  # that job publishes nothing, and needs fewer permissions
        change = with_retries(lambda: read_change(repo, pull, branch=branch, failed=failed))
    except GitHubError as error:
        record = pipeline.failed_record(subject_of(repo.name, pull), error, config)
    else:
        change = replace(change, org_file=lambda: org_file)
        gateway = Gateway(inputs.models, DiskCache(), retry_seconds=MODEL_RETRY_SECONDS)
        tests = referee = None
        if earlier and earlier.subject.base_sha == change.subject.base_sha:
            ran = earlier.config == config and earlier.stages.get("referee") == Stage(status="ok")
            tests, referee = earlier.tests, earlier.referee if ran else None
        record = pipeline.judge(
            change, gateway, _referee(), config=config, tests=tests, referee_report=referee
        )
    return Gathered(record, record.config, judged_from, private)


def refresh(repo: Repo, pull: Pull, store: CheckRunStore, inputs: Inputs) -> Gathered:
    """The stored evidence with today's checks, or new evidence if the config or the merge base changed."""
    branch = base_branch_of(repo, pull)
    loaded, org_file = config_of(repo, branch, inputs)
    config, memory = loaded.config, store.own
    record, now = memory.record, fingerprint(pull, loaded.digest)
    is_current = memory.inputs == now if memory.inputs else bool(record and record.config == config)
    is_current = is_current and (
        not store.merge_base or store.merge_base == merge_base_of(repo, pull, branch.sha)
    )
    if record is None or next_step(record if is_current else None, "other") != "decide_again":
        return gather(repo, pull, inputs)
    checks = other_checks(repo, branch, read_results(repo, pull.head.sha))
    record = record.model_copy(update={"config": config or loaded.fallback})  # the memory may have only part
    return Gathered(
        checks.applied_to(record), record.config, now, org_file.private and loaded.org is not None
    )


def with_tests(repo: Repo, pull: Pull, gathered: Gathered, stored: Record | None, inputs: Inputs) -> Gathered:
    """Adds the CI job's reports. They are read last, since one can arrive during a judgment."""
    if (record := gathered.record) is None:
        return gathered
    inbox = ReportInbox(repo, pull, stored)
    if inbox.has_new_witnesses(record):
        gathered = gather(repo, pull, inputs, inbox.apply(record))
    return replace(
        gathered, record=gathered.record and inbox.apply(gathered.record, job_ended=inputs.after_verify)
    )


def _referee() -> Runner:
    """Beside a key, a pull request's code runs in WebAssembly alone."""
    from prgate.referee import WasmRunner

    return WasmRunner(cache_folder())
