"""A deny stands for its commit and base until a complete judgment replaces it.

Otherwise an outage would soften a deny into needs-human, which one approval can lift.
"""

from prgate.domain.record import Record
from prgate.lifecycle.items import CheckPlace
from prgate.lifecycle.store import StateStore
from prgate.policy import is_complete


def denying_rules(record: Record) -> tuple[str, ...]:
    """The rules by which a record denies, including those of an earlier deny that still stands."""
    rules = {reason.rule for reason in record.reasons if reason.effect == "deny"} - {"standing_deny"}
    return tuple(sorted(rules.union(record.standing_deny)))


def with_standing_deny(
    evidence: Record, store: StateStore, place: CheckPlace, previous: Record | None = None
) -> Record:
    """The evidence with any deny that still stands. `previous` is the last verdict at this place."""
    rules: tuple[str, ...] = ()
    if not is_complete(evidence):
        rules = store.denial(place) or (denying_rules(previous) if previous else ())
    return evidence.model_copy(update={"standing_deny": rules})
