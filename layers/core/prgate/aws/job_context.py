"""Everything that one job on one pull request works with."""

from collections.abc import Callable
from dataclasses import dataclass

from prgate.aws.organisation import Organisations
from prgate.aws.queue import Queue
from prgate.aws.retry import Attempts
from prgate.aws.store import RepoStore, Store
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.record import Record
from prgate.domain.referee import RefereeReport
from prgate.domain.verify import VerifyReport
from prgate.github import Repo
from prgate.lifecycle.jobs import PullChanged, PullJob


@dataclass(frozen=True, slots=True)
class JobContext:
    job: PullJob
    attempts: Attempts
    store: RepoStore
    reminders: Store
    queue: Queue
    repo: Repo
    app_id: int | None  # None with a plain token
    # Takes the change, its config, a callback for a preview, and a referee's report to reuse.
    judge: Callable[
        [Change, Config | None, Callable[[Record], None], RefereeReport | None, VerifyReport | None], Record
    ]
    on_verdict: Callable[[Record, bool], None]  # the second argument says whether its evidence is new
    clock: Callable[[], float]
    organisations: Organisations
    last_error: PrgateError | None = None  # set when no attempts are left, and the check must be ended

    def follow_up(self, deaths: int = 0) -> PullChanged:
        """A job that looks at the same pull request again."""
        return PullChanged(**self.job.origin, number=self.job.number, deaths=deaths)

    def remind(self, due: float | None, deaths: int = 0) -> None:
        """Has the sweeper enqueue a follow-up at `due`. None cancels the pull request's reminder."""
        if due is None:
            self.reminders.forget(self.job.group)
        else:
            self.reminders.remind(self.job.group, self.follow_up(deaths), due)
