"""Runs one job from the queue, and decides whether an error means a retry."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from prgate.aws.budget import DailyBudget
from prgate.aws.fanout import jobs_from
from prgate.aws.github_access import GitHubAccess
from prgate.aws.job_context import JobContext
from prgate.aws.organisation import Organisations
from prgate.aws.pacing import judge_again
from prgate.aws.queue import Queue
from prgate.aws.reconcile import reconcile
from prgate.aws.reply_cache import TableCache
from prgate.aws.retry import Attempts, RetryLater
from prgate.aws.settings import WorkerSettings
from prgate.aws.store import Store
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import GitHubError, PrgateError, log_unexpected
from prgate.domain.record import Record
from prgate.domain.referee import RefereeReport
from prgate.domain.runner import Runner
from prgate.domain.verify import VerifyReport
from prgate.github import ApiError, App, Repo
from prgate.github.errors import NotInstalledError
from prgate.github.pulls import current_name, get_repo
from prgate.lifecycle.jobs import OrgChanged, OrgConfigApplies, PullJob, QueueJob
from prgate.models import Gateway, Models
from prgate.models.probe import ProbeResult, probe
from prgate.pipeline import judge

BRIEF_ERROR_ATTEMPTS = 3
log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Worker:
    settings: WorkerSettings
    environ: Mapping[str, str] = field(repr=False)  # names the models
    access: GitHubAccess
    store: Store
    queue: Queue
    runner: Runner | None = None
    clock: Callable[[], float] = time.time

    def work(self, job: QueueJob, attempts: Attempts, on_verdict: Callable[[Record, bool], None]) -> None:
        """Raises `RetryLater` for a job that is to come back."""
        allowed = self.settings.allowed
        if not (
            allowed.allows_any_of(job.owner) if isinstance(job, OrgChanged) else allowed.allows(job.repo)
        ):
            log.warning("a job is dropped, since the stack may not be used for its repository")
            return
        try:
            try:
                self._attempt(job, attempts, on_verdict)
            except PrgateError as error:
                self._wait_for_new_keys(attempts)
                if _absent(error) and (renamed := self._renamed(job)):
                    self.queue.send(renamed)
                    return
                brief = not error.transient and _may_be_brief(error)
                retryable = error.transient or (brief and attempts.receives <= BRIEF_ERROR_ATTEMPTS)
                if retryable and attempts.can_wait(error.retry_after, error.rule):
                    raise
                error.transient |= brief  # so that the sweeper retries the hold
                self._attempt(job, attempts, on_verdict, error)
        except PrgateError as error:
            if not _absent(error) or attempts.receives < attempts.max_receives:
                raise RetryLater(str(error), attempts.delay(error.retry_after)) from error
            log.error("a job is dropped, since %s", error)

    def probe_models(self) -> dict[str, ProbeResult]:
        """Tries each model with the worker's own role and network, for `prgate doctor`."""
        return probe(Models.from_env({**self.environ, **self.access.latest_secrets().environment()}))

    def _attempt(
        self,
        job: QueueJob,
        attempts: Attempts,
        on_verdict: Callable[[Record, bool], None],
        last_error: PrgateError | None = None,
    ) -> None:
        def gather(
            change: Change,
            config: Config | None,
            on_preview: Callable[[Record], None],
            report: RefereeReport | None,
            tests: VerifyReport | None,
        ) -> Record:
            table, limits = self.store.table, self.settings.limits
            budget = DailyBudget(table, limits, store.key, fork=change.untrusted_fork, now=self.clock())
            models = Models.from_env({**self.environ, **self.access.secrets.environment()})
            gateway = Gateway(models, TableCache(table, store.key), budget)
            record = judge(
                change,
                gateway,
                self.runner,
                config=config,
                on_preview=on_preview,
                referee_report=report,
                tests=tests,
            )
            if record.failures or models.decision is None:
                self._wait_for_new_keys(attempts)
            return record

        settings = self.settings
        organisations = Organisations(
            self.access, self.store, self.queue, settings.allowed, settings.require_org_config
        )
        try:
            if isinstance(job, OrgChanged):
                organisations.follow(job, self.clock(), last_attempt=last_error is not None)
                return
            repo, app_id = self._connect(job)
            if not job.repo_id:
                # Sent again with the id, so that it joins the FIFO group of its pull request's other jobs.
                self.queue.send(replace(job, repo_id=get_repo(repo).id))
                return
            store = self.store.repo_by_id(job.repo_id, job.repo)
            if isinstance(job, OrgConfigApplies):
                judge_again(job, repo, store, self.queue, self.clock())
                return
            if not isinstance(job, PullJob):
                for each in jobs_from(job, repo, store, app_id, self.clock()):
                    self.queue.send(each)
                return
            context = JobContext(
                job,
                attempts,
                store,
                self.store,
                self.queue,
                repo,
                app_id,
                gather,
                on_verdict,
                self.clock,
                organisations,
            )
            reconcile(replace(context, last_error=last_error), job.number)
        except (PrgateError, RetryLater):
            raise
        except Exception as error:
            raise PrgateError(log_unexpected(error, "the worker"), transient=True) from None

    def _connect(self, job: QueueJob) -> tuple[Repo, int | None]:
        """The job's repository, and the App's id unless the stack uses a plain token."""
        github = self.access.connect()
        if isinstance(github, App):
            return github.repo(job.repo, job.installation, job.repo_id), github.id()
        return github.repo(job.repo), None

    def _renamed(self, job: QueueJob) -> QueueJob | None:
        """The job under its repository's new name. An old name stops redirecting once it is used again."""
        with suppress(GitHubError):
            if job.repo_id and (name := current_name(self._connect(job)[0], job.repo_id)) != job.repo:
                return replace(job, repo=name)
        return None

    def _wait_for_new_keys(self, attempts: Attempts) -> None:
        if attempts.can_wait() and self.access.has_changed():
            raise RetryLater("the stack's secret has changed", 0)


def _absent(error: PrgateError) -> bool:
    return isinstance(error, NotInstalledError) or (isinstance(error, ApiError) and error.absent)


def _may_be_brief(error: PrgateError) -> bool:
    """A `GitHubError` with no status is, for one, a refusal to give the App a token."""
    return error.may_be_brief if isinstance(error, ApiError) else isinstance(error, GitHubError)
