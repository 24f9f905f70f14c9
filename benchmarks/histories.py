"""Runs the service's state machine on fresh seeds until the time is up: python -m benchmarks.histories 30"""

import argparse
import logging
import time
from collections import Counter
from itertools import count

from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

import tests.conftest  # noqa: F401 (no real key or host, and Hypothesis's profile)
from tests.aws.history import histories
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel

BATCH = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    parser.add_argument("--seed", type=int, default=1, help="of the first batch")
    parser.add_argument("--steps", type=int, default=12, help="the most in one history")
    options = parser.parse_args()
    logging.getLogger("prgate").setLevel(logging.ERROR)
    totals: Counter[str] = Counter()

    def tally(machine) -> None:
        stack = machine.stack
        totals.update(histories=1, deliveries=len(stack.github.deliveries), steps=stack.steps)
        totals.update(
            verdicts=len(stack.lines("message", "verdict")), retries=len(stack.lines("message", "retry"))
        )
        totals.update(dead_letters=sum(line["dead_letters"] for line in stack.lines("dead_letters")))

    # Threads make a failure hard to repeat exactly, so it is printed as found and not shrunk.
    batch = settings(
        max_examples=BATCH,
        stateful_step_count=options.steps,
        derandomize=False,
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    started = time.monotonic()
    with FakeGitHub() as github:
        model = FakeModel()
        for number in count(options.seed):
            run_state_machine_as_test(seed(number)(histories(github, model, tally)), settings=batch)
            minutes = (time.monotonic() - started) / 60
            print(
                f"seed {number}, {minutes:.1f} min, {time.process_time():.0f} s of CPU:",
                dict(totals),
                flush=True,
            )
            if minutes >= options.minutes:
                return


if __name__ == "__main__":
    main()
