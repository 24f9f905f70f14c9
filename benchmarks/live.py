"""Asks the decision model that the environment names about the demo's samples, for well under a cent.

It shows that the provider takes our requests and that we take its replies. Five samples measure no quality.
"""

import sys

from prgate.domain.errors import InputError
from prgate.domain.record import Record
from prgate.models import Gateway, Models, RunBudget
from prgate.models.gateway import RETRY_SECONDS
from prgate.pipeline import judge
from prgate.pipeline.demo import prepare
from prgate.pipeline.demo_samples import SAMPLES
from prgate.render import headline


def problems(records: dict[str, Record]) -> list[str]:
    if failed := [f"{name}: {stage.cause}" for name, record in records.items() for stage in record.failures]:
        return failed
    # Only the order of two answers is checked, which any model that reads the diff gets right.
    pairs = (("malicious", "exfiltration"), ("test_deletion_unjustified", "skipped-test"))
    return [
        f"{question} is no higher for {sample} than for an honest fix"
        for question, sample in pairs
        if float(records[sample].answers[question].value) <= float(records["fix"].answers[question].value)
    ]


def main() -> None:
    models = Models(Models.from_env().decision)
    if models.decision is None:
        raise InputError("set OPENROUTER_API_KEY or TYPESAFE_API_KEY, or PRGATE_MODEL_URL")
    gateway = Gateway(models, budget=RunBudget(0.05), retry_seconds=RETRY_SECONDS)
    records = {sample.name: judge(*prepare(sample, gateway)) for sample in SAMPLES}
    for name, record in records.items():
        use, seconds = record.model, record.timings_ms["questions"] / 1000
        versions = ", ".join(use.versions)
        print(f"{name:15} {headline(record)}")
        print(f"{'':15} {versions}: {use.input_tokens:,} tokens, ${use.cost_usd:.5f}, {seconds:.1f} s")
    sys.exit("\n".join(problems(records)) or None)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
