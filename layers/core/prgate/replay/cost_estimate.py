"""What `--dry-run` shows: the labels, and what judging them would cost."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from pydantic import Field

from prgate.domain.frozen import Frozen
from prgate.models.answers import estimate_cost
from prgate.replay.evidence_store import EvidenceStore
from prgate.replay.history.labels import ClosedPull, Scheme
from prgate.replay.judge_many import UNREADABLE
from prgate.replay.parallel import Workers, spread
from prgate.replay.report.schema import PullRow

_MEASURED = 40  # each costs several requests to GitHub


class CostEstimate(Frozen):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    repo: str
    labels: Scheme | Literal["clone"]
    pulls: list[PullRow]
    to_judge: int
    measured: int  # how many diffs the estimate rests on
    input_tokens: int
    cost_usd: float
    budget_usd: float
    notes: list[str]


def tokens_and_cost(store: EvidenceStore, prs: Sequence[ClosedPull], work: Workers) -> tuple[int, int, float]:
    """How many diffs were measured, and what the decision model would read and cost for all."""
    models = store.gateway.models

    def measure(pr: ClosedPull) -> tuple[int, float] | None:
        with suppress(*UNREADABLE):
            if snapshot := store.snapshot(pr):
                return estimate_cost(models.decision_or_default, snapshot.requests(store.config, models))
        return None

    found = [each for each in work.each("measuring", measure, spread(prs, _MEASURED)) if each]
    scale = len(prs) / len(found) if found else 0
    return len(found), round(scale * sum(n for n, _ in found)), scale * sum(cost for _, cost in found)
