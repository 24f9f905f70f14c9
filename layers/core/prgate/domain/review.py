"""What the line reviewer found, after its filters."""

from typing import Literal

from pydantic import Field

from prgate.domain.frozen import ConfigTable, Frozen


class ReviewFinding(Frozen):
    """Its text is masked, and holds no mention, link, image or command. Its lines lie in one hunk."""

    path: str
    start_line: int
    line: int
    side: Literal["LEFT", "RIGHT"] = "RIGHT"  # LEFT for removed lines, by their old numbers
    category: str
    cwe: str | None = None
    problem: str
    status: Literal["confirmed", "unconfirmed"]
    setup: str = ""  # the statements that `call` needs, to paste before it
    call: str = ""
    expected: str = ""
    before: str = ""
    after: str = ""
    probability: float | None = None  # that an unconfirmed finding is real, by the decision model
    intended: bool = False  # the description says that this change of behaviour is intended
    fingerprint: str = ""  # the same across pushes, so that nothing is posted twice


class Review(Frozen):
    findings: tuple[ReviewFinding, ...] = ()  # the most certain first
    notes: tuple[str, ...] = ()  # what was not reviewed or not checked, and why


class FilterWeights(ConfigTable):
    """A logistic model over a finding's features, in place of the decision model's bare answer."""

    bias: float = Field(0.0, description="The log odds of a finding whose features are all 0.")
    answer: float = Field(0.0, description="The decision model's answer, as log odds.")
    security: float = Field(0.0, description="1 for a security category.")
    has_call: float = Field(0.0, description="1 if the finding came with a call that may be run.")
    same_result: float = Field(0.0, description="1 if its call gave the same on both versions.")
    other_result: float = Field(0.0, description="1 if its results differed, but were no proof.")
    on_changed_line: float = Field(0.0, description="1 if it quotes an added or removed line.")
    in_test: float = Field(0.0, description="1 in a test file.")
    rank: float = Field(0.0, description="Its place in the model's reply, from 0.")


class ReviewerConfig(ConfigTable):
    enabled: bool = Field(True, description="Whether a chat model, if one is set, reviews lines.")
    context: bool = Field(True, description="Show the model code from around the change.")
    context_tokens: int = Field(4000, ge=100, le=50_000, description="How much of it, for each chunk.")
    max_chunks: int = Field(8, ge=1, le=64, description="Review this many chunks, and name what is left.")
    check_quotes: bool = Field(
        True, description="Drop duplicates, and findings whose lines or quote are not in the change."
    )
    run_calls: bool = Field(True, description="Run each finding's call on both versions.")
    ask_decision_model: bool = Field(True, description="Ask whether each unconfirmed finding is real.")
    show_at: float = Field(0.5, ge=0, le=1, description="Show an unconfirmed finding from this probability.")
    weights: FilterWeights | None = Field(None, description="Written by `prgate bench train`.")
    time_limit_seconds: int = Field(120, ge=1, le=240, description="The check waits no longer for it.")
