"""The items that only the stack stores. docs/storage.md describes each item."""

from typing import Literal

from prgate.domain.frozen import Frozen
from prgate.domain.record import Record
from prgate.domain.referee import RefereeReport
from prgate.github.reviews import PullReview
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
    retargeted_at: str = ""  # when its base branch or its merge base last changed
    merge_base: str = ""  # of its head, once that has been judged
    base_tip: str = ""  # the base branch's commit when `merge_base` was last read
    updated_at: str = ""  # the newest that GitHub has shown
    recheck_until: float = 0  # GitHub's reads may lag, so it is read again until then
    reviewed: bool = False  # whether prgate has ever tried to submit an approving review on it
    review: PullReview | None = None  # that review, while its verdict stands
    served: tuple[str, ...] = ()  # the latest deliveries that asked for a new judgment and got it


class StoredVerdict(Frozen):
    at: float  # seconds since the epoch
    record: Record


class RepoKey(Frozen):
    """Says, for a repository's id, which key its items are stored under."""

    key: str
    names: tuple[str, ...] = ()  # those that it is known to have had


class BasePush(Frozen):
    """A branch's latest push that may have changed its config, or that rewrote it."""

    at: float
    before: str


class OwnerState(Frozen):
    """The version of an owner's config that was seen last."""

    digest: str = ""  # empty while it has none
    replaced: str = ""  # the digest before that, which a lagging read may still give
    had_file: bool = False  # there was one, and it has not been seen to be deleted
    owed: bool = False  # its repositories have not all been told yet
    recheck_until: float = 0  # GitHub's reads may lag until then
    installation: int | None = None


class StoredReferee(Frozen):
    """The referee's report of a judgment that is to be retried."""

    inputs: str  # the fingerprint and the merge base
    report: RefereeReport


class Reminder(Frozen):
    """A job for the sweeper to enqueue, unless the worker withdraws it first."""

    due: float
    job: str


class Redeliveries(Frozen):
    since: float  # where the sweeper's next listing of deliveries starts
    attempts: dict[str, int] = {}  # by the id of each event that is still failing
