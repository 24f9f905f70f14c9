"""The items that only the stack stores. docs/storage.md describes each item."""

from typing import Literal

from prgate.domain.frozen import Frozen
from prgate.domain.record import Record
from prgate.lifecycle.items import CheckPlace


class PullState(Frozen):
    place: CheckPlace | None = None  # where it was last seen open
    groups: tuple[CheckPlace, ...] = ()  # the merge groups that hold it there
    revision: int = 0  # of its newest stored verdict
    inputs: str = ""  # the `fingerprint` of that verdict
    # A job finds "judging" only if the last worker died. "waiting" means that a judgment is to be retried.
    phase: Literal["judging", "waiting", "publishing", "settled"] = "settled"
    outages: int = 0  # judgments in a row that failed and were worth another try
    heads: tuple[str, ...] = ()  # its latest commits, to tell when a short SHA is ambiguous
    retargeted_at: str = ""
    served: tuple[str, ...] = ()  # the latest deliveries that asked for a new judgment and got it


class StoredVerdict(Frozen):
    at: float  # seconds since the epoch
    record: Record


class Reminder(Frozen):
    """A job for the sweeper to enqueue, unless the worker withdraws it first."""

    due: float
    job: str


class Redeliveries(Frozen):
    since: float  # where the sweeper's next listing of deliveries starts
    attempts: dict[str, int] = {}  # by the id of each event that is still failing
