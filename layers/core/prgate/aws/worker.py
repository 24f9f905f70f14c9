"""A job from the queue to its end, or to its next try."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from prgate.aws.access import Access
from prgate.aws.budget import DailyBudget
from prgate.aws.context import Context
from prgate.aws.fanout import jobs_from
from prgate.aws.jobs import Job
from prgate.aws.queue import Queue
from prgate.aws.reconcile import reconcile
from prgate.aws.replies import TableCache
from prgate.aws.retry import NotYet, Tries
from prgate.aws.settings import Settings
from prgate.aws.store import Store
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError, log_unexpected
from prgate.domain.record import Record
from prgate.domain.runner import Runner
from prgate.github import ApiError, App
from prgate.models import Gateway, Models
from prgate.pipeline import judge

log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Worker:
    settings: Settings
    environ: Mapping[str, str] = field(repr=False)  # names the models
    access: Access
    store: Store
    queue: Queue
    runner: Runner | None = None
    clock: Callable[[], float] = time.time

    def work(self, job: Job, tries: Tries, on_verdict: Callable[[Record, bool], None]) -> None:
        """Raises `NotYet` for a job that is to come back. The queue decides when it has come too often."""
        if not self.settings.allowed.allows(job.repo):
            log.warning("a job is dropped, since the stack may not be used for its repository")
            return
        try:
            try:
                self._attempt(job, tries, on_verdict)
            except PrgateError as error:
                self._wait_for_new_keys(tries)
                # A pull request that has only just been opened can be absent for a moment.
                patient = error.transient or (_absent(error) and tries.receives == 1)
                if patient and tries.can_wait(error.retry_after, error.rule):
                    raise
                self._attempt(job, tries, on_verdict, error)
        except PrgateError as error:
            if not _absent(error) or tries.receives == 1:
                raise NotYet(str(error), tries.delay(error.retry_after)) from error
            log.error("a job is dropped, since %s", error)

    def _attempt(
        self,
        job: Job,
        tries: Tries,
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
                self._wait_for_new_keys(tries)
            return record

        try:
            github = self.access.connect()
            app = github if isinstance(github, App) else None
            repo = app.repo(job.repo, job.installation) if app else github.repo(job.repo)
            app_id = app.id() if app else None
            if job.number is None:
                for each in jobs_from(job, repo, self.store, app_id):
                    self.queue.send(each)
                return
            context = Context(
                job, tries, self.store, self.queue, repo, app_id, gather, on_verdict, self.clock
            )
            reconcile(replace(context, last_error=last_error), job.number)
        except (PrgateError, NotYet):
            raise
        except Exception as error:
            raise PrgateError(log_unexpected(error, "the worker"), transient=True) from None

    def _wait_for_new_keys(self, tries: Tries) -> None:
        if tries.can_wait() and self.access.has_changed():
            raise NotYet("the stack's secret has changed", 0)


def _absent(error: PrgateError) -> bool:
    return isinstance(error, ApiError) and error.absent
