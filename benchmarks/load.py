"""What one pull request asks of GitHub, the provider, the queue and the table: python -m benchmarks.load

It is opened with ten files, pushed to twice, approved and merged. Ten other checks pass on each commit.
It is counted twice: approved by prgate, and held until a person approves.
"""

import json
import logging
import math
from collections import Counter

import tests.conftest  # noqa: F401 (no real key or host)
from prgate.models.backend import BYTES_PER_TOKEN
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.fakes.stack import CONFIG, ENFORCE, Stack, answer_by_marks

PUSHES, CHECKS = 2, 10


def files(version: int) -> dict[str, str]:
    """Each version changes 400 lines."""
    page = "".join(f"Line {line} of the manual, as it stands in version {version}.\n" for line in range(20))
    return {f"manual/{n}.txt": f"# {n}\n{page}" for n in range(10)}


def live(stack: Stack, repo, first: int, held: bool = False) -> None:
    pull = repo.open_pull(files(first), "Bring the manual up to date", "VAGUE" * held)
    for version in range(first, first + PUSHES + 1):
        if version > first:
            pull.push(files(version))
        repo.emit("push", "author", {"ref": f"refs/heads/{pull.branch}", "after": pull.head})
        stack.run()
        for check in range(CHECKS):
            repo.ci(pull.head, f"check {check}")
        stack.run()
    pull.review("reviewer")
    stack.run()
    assert (stack.check(pull), stack.records(pull)[-1].verdict != "approve") == ("success", held)
    pull.merge()
    stack.run()


def count_write_units(table, units: Counter[str]) -> None:
    """By the kind of partition. DynamoDB counts a write for each started kilobyte."""

    def counted(write):
        def call(pk, sk, *args, **options):
            text = args[0] if args and isinstance(args[0], str) else ""
            units[pk.partition("#")[0]] += math.ceil(len((pk + sk + text).encode()) / 1024)
            return write(pk, sk, *args, **options)

        return call

    table.put, table.delete, table.add = map(counted, (table.put, table.delete, table.add))


def count(github: FakeGitHub, held: bool) -> None:
    github.reset()
    model = FakeModel()
    answer_by_marks(model)
    stack = Stack(github, model)
    repo = github.repo("octo/shop", files(0) | {CONFIG: ENFORCE})
    live(stack, repo, 1)  # warms the worker
    for seen in (github.requests, github.deliveries, model.requests):
        seen.clear()
    units: Counter[str] = Counter()
    count_write_units(stack.table, units)
    before = next(stack.sqs.ids)
    live(stack, repo, 11, held)

    tokens = sum(len(json.dumps(request)) // BYTES_PER_TOKEN for request in model.requests)
    graphql = len(github.asked(path="/graphql"))
    writes = Counter(f"{write.method} {write.path.split('/')[4]}" for write in github.writes)
    print("Held, then approved by a person:" if held else "Approved:")
    print(f"  {len(github.deliveries)} deliveries, {next(stack.sqs.ids) - before - 1} jobs")
    print(f"  GitHub: {len(github.requests) - graphql} REST requests and {graphql} to GraphQL")
    print("    of which writes:", dict(writes))
    print(f"  the provider: {len(model.requests)} calls, {tokens} tokens")
    print("  the table's write units:", dict(units))
    stack.close()


def main() -> None:
    logging.getLogger("prgate").setLevel(logging.ERROR)
    with FakeGitHub() as github:
        for held in (False, True):
            count(github, held)


if __name__ == "__main__":
    main()
