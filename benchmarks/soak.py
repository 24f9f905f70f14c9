"""2,000 deliveries over 200 pull requests, while a fifth of all calls fail: python -m benchmarks.soak"""

import argparse
import logging
import random
import sys
import time
from collections import Counter

import tests.conftest  # noqa: F401 (no real key or host)
from tests.aws.world import World
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel, Fault
from tests.fakes.stack import Stack

PULLS, DELIVERIES, FAILING, REPEATED = 200, 2000, 0.2, 0.1
MARKS = ["good", "fine", "RISKY", "RISKY", "EVIL"]


class FlakyModel(FakeModel):
    def __init__(self, dice: random.Random) -> None:
        super().__init__()
        self.dice = dice
        self.failed = 0

    def respond(self, path, authorization, data):
        fault, body = super().respond(path, authorization, data)
        if self.dice.random() >= FAILING:
            return fault, body
        self.failed += 1
        faults = [Fault(500), Fault(503), Fault(429, headers={"retry-after": "20"}), Fault(cut=True)]
        return self.dice.choice(faults), body


def act(world: World, dice: random.Random) -> None:
    if len(world.pulls) < PULLS and (not world.pulls or dice.random() < 0.2):
        share = dice.choice(world.pulls) if world.pulls and dice.random() < 0.05 else None
        traits = {trait: dice.random() < 0.1 for trait in ("fork", "draft", "vague")}
        world.open(dice.choice(MARKS), share=share, **traits)
        return
    pull = dice.choice(world.pulls)
    if pull.state != "open":
        world.close_or_reopen(pull)
        return
    acts = {
        lambda: world.push(pull, dice.choice(MARKS), dice.choice(["author", "author", "reviewer"])): 6,
        lambda: world.review(pull, dice.choice(["reviewer", "maintainer", "stranger"]), "APPROVED"): 5,
        lambda: world.end_tests(pull, dice.random() < 0.3): 3,
        lambda: pull.edit(body=dice.choice(["", "", "VAGUE"])): 2,
        lambda: world.review(pull, "reviewer", "CHANGES_REQUESTED"): 1,
        lambda: world.dismiss(pull): 1,
        lambda: world.override(pull, dice.choice(["maintainer", "reviewer"])): 1,
        lambda: pull.comment("reviewer", "/prgate rejudge"): 1,
        lambda: pull.set_draft(not pull.draft): 0.5,
        lambda: world.retarget(pull): 0.5,
        lambda: world.close_or_reopen(pull): 0.5,
    }
    dice.choices(list(acts), list(acts.values()))[0]()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    logging.getLogger("prgate").setLevel(logging.ERROR)
    dice, model = random.Random(seed), FlakyModel(random.Random(seed))
    with FakeGitHub() as github:
        # An alias, so that every judgment meets the failing provider and no stored reply spares it.
        stack = Stack(github, model, PRGATE_MODEL="jev-latest")
        world = World(stack)
        github.flaky(FAILING, seed)
        sent, late, swept = [], [], stack.clock()
        while len(sent) < DELIVERIES:
            act(world, dice)
            world.tick()
            late += [event for event in github.take_events() if not is_echo(event)]
            late += [dice.choice(sent)] if sent and dice.random() < REPEATED else []
            dice.shuffle(late)
            while len(late) > 5 and len(sent) + len(late) < DELIVERIES:
                sent.append(late.pop())
                stack.deliver(sent[-1])
            if len(sent) + len(late) >= DELIVERIES:
                sent += late
                stack.deliver(*late)
            for _ in range(3):
                stack.work(dice.randrange(100))
            stack.skip(5)
            if stack.clock() - swept >= 300:
                swept = stack.clock()
                stack.sweep()
        last_sent = stack.clock()
        stack.settle()  # with the failures still on

        problems = list(world.violations())
        summarise(world, len(sent), stack.clock() - last_sent)
    print("\n".join(problems) or "none lost, none pending, none wrongly passed or failed, no second comment")
    sys.exit(bool(problems))


def summarise(world: World, deliveries: int, seconds_to_quiet: float) -> None:
    stack = world.stack
    checks = Counter(stack.check(pull) for pull in world.pulls if pull.state == "open")
    verdicts = stack.lines("message", "verdict")
    statuses = [request.status for request in stack.github.requests]
    failed = sum(status in (None, 500, 502, 503) for status in statuses)
    print(f"{deliveries} deliveries over {len(world.pulls)} pull requests")
    print(f"GitHub failed {failed} of {len(statuses)} calls")
    print(f"the provider failed {stack.model.failed} of {len(stack.model.requests)} calls")
    print(f"{len(verdicts)} verdicts, {sum(bool(line['failed_stages']) for line in verdicts)} on an error")
    print(f"{len(stack.lines('message', 'retry'))} retries")
    print(f"{sum(line['dead_letters'] for line in stack.lines('dead_letters'))} dead letters")
    print(f"quiet {seconds_to_quiet / 60:.0f} simulated minutes after the last delivery")
    print(f"{time.process_time():.0f} s of CPU; open pull requests by check: {dict(checks)}")


def is_echo(event) -> bool:
    """prgate's own writes raise events too. They ask for no work, so they would only pad the count."""
    return event.payload["sender"]["login"] == "prgate-test[bot]"


if __name__ == "__main__":
    main()
