"""The stored types that the stack and the Action share."""

from typing import Literal

from prgate.domain.frozen import Frozen
from prgate.render import Annotation

CheckResult = Literal["success", "neutral", "pending", "cancelled", "action_required", "failure"]


class CheckTarget(Frozen):
    """Where a check stands: its commit, and the base branch that gives it its name."""

    sha: str
    base_ref: str
    check: str


class CheckContent(Frozen):
    """What a check says."""

    result: CheckResult
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()


class CheckClaim(Frozen):
    """What one pull request would have the check on a commit say. The worst claim is published."""

    number: int
    place: CheckTarget
    report: CheckContent | None  # None once the pull request has left the commit


class SignoffEvent(Frozen):
    """An approval or an override as it arrived. Whether it counts is worked out anew each time."""

    kind: Literal["approval", "override"]
    id: int  # of the review or the comment
    by: str
    head_sha: str
    base_ref: str
    reason: str = ""
    at: str = ""
    void: str = ""  # why it can never count. It is kept, so that a redelivery cannot bring it back
