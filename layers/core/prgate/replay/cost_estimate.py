"""What `--dry-run` shows: the labels, and what judging them would cost."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Literal

from pydantic import Field

from prgate.domain.frozen import Frozen
from prgate.models import request_body
from prgate.models.gateway import BYTES_PER_TOKEN, encode
from prgate.models.settings import DEFAULT_MODEL, DEFAULT_PRICE
from prgate.replay.batch import UNREADABLE
from prgate.replay.evidence_store import EvidenceStore
from prgate.replay.history.labels import ClosedPull, Scheme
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
    endpoint = store.gateway.models.decision

    def tokens(pr: ClosedPull) -> int | None:
        with suppress(*UNREADABLE):
            if snapshot := store.snapshot(pr):
                model = endpoint.model if endpoint else DEFAULT_MODEL
                bodies = (request_body(model, r.state, r.questions) for r in snapshot.requests(store.config))
                return sum(len(encode(body)) for body in bodies) // BYTES_PER_TOKEN
        return None

    sizes = [size for size in work.each("measuring", tokens, spread(prs, _MEASURED)) if size is not None]
    total = round(fmean(sizes) * len(prs)) if sizes else 0
    return len(sizes), total, total * (endpoint.price if endpoint else DEFAULT_PRICE) / 1e6
