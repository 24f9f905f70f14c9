"""What one job has to work with."""

from collections.abc import Callable
from dataclasses import dataclass

from prgate.aws.queue import Queue
from prgate.aws.retry import Attempts
from prgate.aws.store import Store
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.record import Record
from prgate.github import Repo
from prgate.lifecycle.jobs import Job


@dataclass(frozen=True, slots=True)
class JobContext:
    job: Job
    attempts: Attempts
    store: Store
    queue: Queue
    repo: Repo
    app_id: int | None  # None with a plain token
    judge: Callable[[Change, Config | None, Callable[[Record], None]], Record]  # the last takes a preview
    on_verdict: Callable[[Record, bool], None]  # and whether its evidence is new
    clock: Callable[[], float]
    last_error: PrgateError | None = None  # the attempts are spent: end the check with what there is

    def follow_up(self, deaths: int = 0) -> Job:
        """A plain prompt to look at the same pull request again."""
        return Job("pull", self.job.repo, self.job.installation, self.job.number, deaths=deaths)
