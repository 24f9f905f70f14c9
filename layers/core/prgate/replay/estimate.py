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
from prgate.replay.archive import Archive
from prgate.replay.history.labels import Fate, Scheme
from prgate.replay.judging import UNREADABLE, spread
from prgate.replay.parallel import Work
from prgate.replay.report.figures import Pull

_MEASURED = 40  # each costs several requests to GitHub


class Estimate(Frozen):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    repo: str
    labels: Scheme | Literal["clone"]
    pulls: list[Pull]
    to_judge: int
    measured: int  # how many diffs the estimate rests on
    input_tokens: int
    cost_usd: float
    budget_usd: float
    notes: list[str]


def tokens_and_cost(archive: Archive, fates: Sequence[Fate], work: Work) -> tuple[int, int, float]:
    """How many diffs were measured, and what the decision model would read and cost for all."""
    endpoint = archive.gateway.models.decision

    def tokens(fate: Fate) -> int | None:
        with suppress(*UNREADABLE):
            if snapshot := archive.snapshot(fate):
                model = endpoint.model if endpoint else DEFAULT_MODEL
                bodies = (
                    request_body(model, r.state, r.questions) for r in snapshot.requests(archive.config)
                )
                return sum(len(encode(body)) for body in bodies) // BYTES_PER_TOKEN
        return None

    sizes = [size for size in work.each("measuring", tokens, spread(fates, _MEASURED)) if size is not None]
    total = round(fmean(sizes) * len(fates)) if sizes else 0
    return len(sizes), total, total * (endpoint.price if endpoint else DEFAULT_PRICE) / 1e6
