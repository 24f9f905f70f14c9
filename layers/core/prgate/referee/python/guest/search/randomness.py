"""Tells a real difference from two versions that only draw other values from the same random seed."""

import contextlib
import itertools
from collections.abc import Iterator

from ..execute.environment import environment
from ..execute.results import LONG_STEPS, Execution, run
from ..execute.snapshots import UNKNOWN
from ..execute.tracing import Tracer

SEEDS = 20


def differs_for_every_seed(old: Tracer, new: Tracer, source: str) -> bool:
    """Whether some part of the result tells the versions apart, whichever seed each was given."""
    before, after = (_samples(tracer, source) for tracer in (old, new))
    return any(
        _are_apart([sample.get(path, "") for sample in before], [sample.get(path, "") for sample in after])
        for path in {**before[0], **after[0]}
    )


def _samples(tracer: Tracer, source: str) -> list[dict[str, str]]:
    samples = []
    try:
        for environment.seed in range(SEEDS):
            samples.append(dict(_leaves(_observed(run(tracer, source, LONG_STEPS)), "")))
    finally:
        environment.seed = 0
    return samples


def _observed(result: Execution) -> tuple[object, ...]:
    return result.value, result.error and result.error.text, result.printed, tuple(result.state.items())


def _leaves(node: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, tuple):
        for place, item in enumerate(node):
            yield from _leaves(item, f"{path}/{place}")
    else:
        yield path, str(node)


def _are_apart(before: list[str], after: list[str]) -> bool:
    """Numbers by their ranges, and texts by their lengths or by a fixed beginning or end."""
    if UNKNOWN in before + after or set(before) & set(after):
        return False
    with contextlib.suppress(ValueError):
        one, other = ([float(text) for text in texts] for texts in (before, after))
        return max(one) < min(other) or max(other) < min(one)
    if not set(map(len, before)) & set(map(len, after)) or len(set(before)) == 1 or len(set(after)) == 1:
        return True
    return any(_shared_start(before, step) != _shared_start(after, step) for step in (1, -1))


def _shared_start(texts: list[str], step: int) -> list[str]:
    columns = zip(*(text[::step] for text in texts), strict=False)
    return [column[0] for column in itertools.takewhile(lambda column: len(set(column)) == 1, columns)]
