"""A typed question for the decision model, and what its answer does."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Literal, Self

from prgate.domain.facts import FactKind
from prgate.domain.masked import Masked

# What a question is asked about, by the field names that its instructions put in backticks.
State = Mapping[str, Masked | Sequence[Masked]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    type: Literal["boolean", "score", "choice"] = "boolean"
    instructions: str
    criteria: dict[str, str] | tuple[str, ...]  # by "true" and "false", by label, or levels from the lowest
    sees: Literal["diff", "all", "witnesses"] = "all"
    bad: Literal["high", "low"] = "high"
    ranking: tuple[str, ...] = ()  # a choice's labels, from the lowest
    hold_at: float | None = None
    deny_at: float | None = None
    hold_at_given: tuple[tuple[FactKind, ...], float] | None = None  # a stricter hold when a fact agrees
    gate: bool = False
    weighted: bool = False  # also asked with its levels reversed, to see whether the score is steady
    problem: str = ""
    remedy: str = ""

    @property
    def top(self) -> int:
        return 1 if self.type == "boolean" else len(self.criteria) - 1

    @property
    def stored_type(self) -> str:
        """The type as System One names it. Cached replies and calibration hashes use this name."""
        return "noul" if self.type == "boolean" else self.type

    def given(self, facts: Set[FactKind]) -> Self:
        """This question with its stricter `hold_at`, if one of these facts calls for it."""
        if self.hold_at_given and not facts.isdisjoint(self.hold_at_given[0]):
            return replace(self, hold_at=min(self.hold_at_given[1], self.hold_at or 0))
        return self

    def accepts(self, value: object) -> bool:
        if self.type == "choice":
            return isinstance(value, str) and value in self.criteria
        return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= self.top

    def goodness(self, value: float | str) -> float:
        """An answer on a scale from 0 (worst) to 1 (best)."""
        share = (self.ranking.index(value) if isinstance(value, str) else value) / self.top
        return share if self.bad == "low" else 1 - share

    def reaches(self, value: float, threshold: float | None) -> bool:
        return threshold is not None and (value >= threshold if self.bad == "high" else value <= threshold)
