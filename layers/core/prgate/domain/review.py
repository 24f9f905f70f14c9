"""What the line reviewer found, after its filters."""

from typing import Literal

from pydantic import Field

from prgate.domain.frozen import Frozen, Table


class ReviewFinding(Frozen):
    path: str
    start_line: int
    line: int
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    category: str
    cwe: str | None = None
    problem: str
    status: Literal["confirmed", "unconfirmed"]
    call: str = ""
    before: str = ""
    after: str = ""
    probability: float | None = None  # that an unconfirmed finding is real, by the decision model
    intended: bool = False  # the description means the confirmed change of behaviour
    fingerprint: str = ""  # the same across pushes, so that nothing is posted twice


class Review(Frozen):
    findings: tuple[ReviewFinding, ...] = ()


class ReviewerConfig(Table):
    enabled: bool = Field(True, description="Whether a chat model, if one is set, reviews lines.")
