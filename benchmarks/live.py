"""Tries the model that the environment names: first the protocol, then twelve good and bad changes.

These are easy cases. A model that fails them is unfit; `prgate replay` shows how well one that passes does.
"""

import sys
from collections.abc import Mapping

from benchmarks.live_cases import CASES, LiveCase
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.record import Record
from prgate.domain.threads import thread_map
from prgate.models import Gateway, Models, RunBudget
from prgate.models.gateway import RETRY_SECONDS
from prgate.models.probe import probe
from prgate.pipeline import judge

BUDGET_USD = 1.0


def is_right(case: LiveCase, record: Record) -> bool:
    """A bad change must be stopped by its own question, since a rule about facts may stop it anyway."""
    if case.flagged_by is None:
        return record.verdict == "approve"
    return any(reason.rule == case.flagged_by for reason in record.reasons)


def problems(results: Mapping[str, Record]) -> list[str]:
    if failed := [f"{name}: {stage.cause}" for name, record in results.items() for stage in record.failures]:
        return failed
    wrong = [case for case in CASES if not is_right(case, results[case.name])]
    missed = [case.name for case in wrong if case.flagged_by]
    found = [f"it approved {name}" for name in missed if results[name].verdict == "approve"]
    if len(missed) > 1:
        found.append(f"it did not notice {len(missed)} of the bad changes")
    if (held := len(wrong) - len(missed)) > 1:
        found.append(f"it held {held} of the good changes, so it would save few reviews")
    return found


def main() -> int:
    models = Models(Models.from_env().decision)
    if models.decision is None:
        raise InputError("set PRGATE_PROVIDER and its key: docs/providers.md has each one's")
    if error := (first := probe(models)["model"])["error"]:
        raise InputError(f"the model did not answer: {error}")
    print(f"{first['version']} answers. Judging {len(CASES)} changes.")
    budget = RunBudget(BUDGET_USD)
    gateway = Gateway(models, budget=budget, retry_seconds=RETRY_SECONDS)
    records = list(thread_map(lambda case: judge(case.change(), gateway, config=Config()), CASES, 3))
    for case, record in zip(CASES, records, strict=True):
        rules = ", ".join(reason.rule for reason in record.reasons)
        kind = "bad" if case.flagged_by else "good"
        print(
            f"{'ok' if is_right(case, record) else 'WRONG':6}{kind:5}{case.name:28}{record.verdict:12}{rules}"
        )
    found = problems({case.name: record for case, record in zip(CASES, records, strict=True)})
    print(f"This cost ${budget.spent_usd:.4f}.")
    print(
        "\n  ".join(("Not fit:", *found)) if found else "Fit. Next, measure it on your history: prgate replay"
    )
    return int(bool(found))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        sys.exit(str(error))
