"""Judges a clone's pull requests with no model and no referee. Worker processes run this."""

from collections.abc import Callable, Sequence

from prgate import pipeline
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.record import Record
from prgate.models import Gateway, Models
from prgate.replay.history.labels import ClosedPull


def judge_without_model(
    read: Callable[[ClosedPull], Change], config: Config, prs: Sequence[ClosedPull]
) -> list[Record | InputError]:
    """Each pull request's record, or the error that reading it raised."""
    gateway = Gateway(Models())
    results: list[Record | InputError] = []
    for pr in prs:
        try:
            results.append(pipeline.judge(read(pr), gateway, config=config))
        except InputError as error:
            results.append(error)
    return results
