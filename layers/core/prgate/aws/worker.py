"""Runs one job from the queue, and decides whether an error means a retry."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from prgate.aws.budget import DailyBudget
from prgate.aws.fanout import jobs_from
from prgate.aws.github_access import GitHubAccess
from prgate.aws.job_context import JobContext
from prgate.aws.queue import Queue
from prgate.aws.reconcile import reconcile
from prgate.aws.reply_cache import TableCache
from prgate.aws.retry import Attempts, RetryLater
from prgate.aws.settings import WorkerSettings
from prgate.aws.store import Store
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError, log_unexpected
from prgate.domain.record import Record
from prgate.domain.runner import Runner
from prgate.github import ApiError, App
from prgate.lifecycle.jobs import PullJob, QueueJob
from prgate.models import Gateway, Models
from prgate.pipeline import judge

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
        if not self.settings.allowed.allows(job.repo):
            log.warning("a job is dropped, since the stack may not be used for its repository")
            return
        try:
            try:
                self._attempt(job, attempts, on_verdict)
            except PrgateError as error:
                self._wait_for_new_keys(attempts)
                # A pull request that has only just been opened can be absent for a moment.
                retryable = error.transient or (_absent(error) and attempts.receives == 1)
                if retryable and attempts.can_wait(error.retry_after, error.rule):
                    raise
                self._attempt(job, attempts, on_verdict, error)
        except PrgateError as error:
            if not _absent(error) or attempts.receives == 1:
                raise RetryLater(str(error), attempts.delay(error.retry_after)) from error
            log.error("a job is dropped, since %s", error)

    def _attempt(
        self,
        job: QueueJob,
        attempts: Attempts,
        on_verdict: Callable[[Record, bool], None],
        last_error: PrgateError | None = None,
    ) -> None:
        def gather(change: Change, config: Config | None, on_preview: Callable[[Record], None]) -> Record:
            table, limits = self.store.table, self.settings.limits
            budget = DailyBudget(table, limits, job.repo, fork=change.untrusted_fork, now=self.clock())
            models = Models.from_env({**self.environ, **self.access.secrets.environment()})
            gateway = Gateway(models, TableCache(table), budget)
            record = judge(change, gateway, self.runner, config=config, on_preview=on_preview)
            if record.failures or models.decision is None:
                self._wait_for_new_keys(attempts)
            return record

        try:
            github = self.access.connect()
            app = github if isinstance(github, App) else None
            repo = app.repo(job.repo, job.installation) if app else github.repo(job.repo)
            app_id = app.id() if app else None
            store = self.store.repo(job.repo)
            if not isinstance(job, PullJob):
                for each in jobs_from(job, repo, store, app_id):
                    self.queue.send(each)
                return
            context = JobContext(
                job, attempts, store, self.store, self.queue, repo, app_id, gather, on_verdict, self.clock
            )
            reconcile(replace(context, last_error=last_error), job.number)
        except (PrgateError, RetryLater):
            raise
        except Exception as error:
            raise PrgateError(log_unexpected(error, "the worker"), transient=True) from None

    def _wait_for_new_keys(self, attempts: Attempts) -> None:
        if attempts.can_wait() and self.access.has_changed():
            raise RetryLater("the stack's secret has changed", 0)


def _absent(error: PrgateError) -> bool:
    return isinstance(error, ApiError) and error.absent
