"""What the store keeps. docs/storage.md describes each item."""

from typing import Literal

from prgate.domain.frozen import Frozen
from prgate.domain.record import Record
from prgate.render import Annotation

Result = Literal["success", "neutral", "pending", "cancelled", "action_required", "failure"]


class Place(Frozen):
    """Where a check stands: its commit, and the base branch that gives it its name."""

    sha: str
    base_ref: str
    check: str


class Report(Frozen):
    """What a check says."""

    result: Result
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()


class Claim(Frozen):
    """What one pull request would have the check on a commit say. The worst claim is published."""

    number: int
    place: Place
    report: Report | None  # None once the pull request has left the commit


class Word(Frozen):
    """An approval or an override as it arrived. Whether it counts is worked out anew each time."""

    kind: Literal["approval", "override"]
    id: int  # of the review or the comment
    by: str
    head_sha: str
    base_ref: str
    reason: str = ""
    at: str = ""
    void: str = ""  # why it can never count. It is kept, so that a redelivery cannot bring it back


class PullState(Frozen):
    place: Place | None = None  # where it was last seen open
    groups: tuple[Place, ...] = ()  # the merge groups that hold it there
    revision: int = 0  # of its newest stored verdict
    inputs: str = ""  # a hash of all that the evidence of that verdict was gathered from
    # "judging" outlives a job only if the worker died. "waiting" is a judgment put off until the next try.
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
