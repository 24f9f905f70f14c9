"""The stored types that the stack and the Action share. Their field names are part of the stored format."""

from typing import Literal

from prgate.domain.frozen import Frozen
from prgate.render import Annotation

# From best to worst.
CheckResult = Literal["success", "neutral", "pending", "cancelled", "action_required", "failure"]


class CheckPlace(Frozen):
    """Identifies a check: its commit, its base branch, and the name that this branch gives it."""

    sha: str
    base_ref: str
    check: str


class CheckReport(Frozen):
    """What a check says."""

    result: CheckResult
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()


class CheckClaim(Frozen):
    """What one pull request wants a check to say. If several share a commit, the worst claim wins."""

    number: int
    place: CheckPlace
    report: CheckReport | None  # None once the pull request has left the commit


class SignoffEvent(Frozen):
    """An approval or an override, as it arrived. Whether it counts is worked out each time it is needed."""

    kind: Literal["approval", "override"]
    id: int  # of the review or the comment
    by: str
    head_sha: str
    base_ref: str
    reason: str = ""
    at: str = ""
    void: str = ""  # why it can never count. A void event is kept, so that a redelivery cannot revive it
