"""When to retry a job or a failed verdict, and when to give up. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from prgate.domain.evidence import Stage

RETRY_WINDOW_SECONDS = 12 * 60  # leaves the last try time to end within 15 minutes
LONGEST_STEP_SECONDS = 300
LONGEST_LAG_SECONDS = 600  # of GitHub's reads behind its events
# After that, the sweeper retries a failed verdict: at each of its next runs, then hourly for two days.
QUICK_OUTAGES = 6
MAX_OUTAGES = QUICK_OUTAGES + 48


class RetryLater(Exception):
    """The job is to be retried after `delay` seconds."""

    def __init__(self, cause: str, delay: float) -> None:
        super().__init__(cause)
        self.delay = delay


@dataclass(frozen=True, slots=True)
class Attempts:
    receives: int  # this one included
    max_receives: int
    waited: float  # seconds since the first
    first_step: float

    def delay(self, retry_after: float | None = None) -> float:
        return max(retry_after or 0, min(self.first_step * 3.0 ** (self.receives - 1), LONGEST_STEP_SECONDS))

    def can_wait(self, retry_after: float | None = None, rule: str | None = None) -> bool:
        """Whether to retry. One receive is reserved for publishing the last attempt's verdict."""
        if rule == "github_error" and retry_after is not None:
            return self.receives < self.max_receives  # under a rate limit, nothing could be published
        in_time = self.waited + self.delay(retry_after) <= RETRY_WINDOW_SECONDS
        return in_time and self.receives < self.max_receives - 1


def retry_due(failures: Sequence[Stage], judged_at: float, outages: int) -> float | None:
    """When to judge again a pull request that was left with these failures."""
    waits = [stage.retry_after or 0 for stage in failures if stage.retry]
    if not waits or outages > MAX_OUTAGES:
        return None
    return judged_at + max(*waits, 0 if outages <= QUICK_OUTAGES else 3600)
