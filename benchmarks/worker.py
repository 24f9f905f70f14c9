"""The warm worker's delay and requests, and how its work grows: python -m benchmarks.worker

The fakes run in this process, so their own CPU counts against the worker.
"""

import logging
import statistics
import time
import tracemalloc
from dataclasses import replace
from itertools import count

import tests.conftest  # noqa: F401 (no real key or host)
from prgate.referee import WasmRunner
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.fakes.sandbox import KEPT
from tests.fakes.stack import CONFIG, ENFORCE, GOOD, Stack

GITHUB_SECONDS, MODEL_SECONDS, TABLE_SECONDS = 0.08, 1.7, 0.004
RUNS = 9
serial = count(1)


def modules(limit: int) -> dict[str, str]:
    body = 'def clamp_{n}(value: int) -> int:\n    """Keep it in range."""\n    return min(value, {limit})\n'
    return {f"shop/part_{n}.py": body.format(n=n, limit=limit + n) for n in range(10)}


def delay(github: FakeGitHub, model: FakeModel, runner: WasmRunner | None) -> None:
    """Each run is a new commit, and the worker has seen neither its merge base nor the base's tip."""
    github.reset()
    stack = Stack(github, model, runner=runner)
    repo = github.repo("octo/shop", modules(0) | {CONFIG: ENFORCE, "shop/__init__.py": ""})
    github.latency, model.latency = GITHUB_SECONDS, MODEL_SECONDS
    table_calls = []
    stack.table.step = lambda: (table_calls.append(1), time.sleep(TABLE_SECONDS))
    rows = []
    for _ in range(RUNS + 1):
        repo.push({"notes.txt": str(next(serial))})
        github.take_events()
        pull = repo.open_pull(modules(10 * next(serial)), "Raise the limits")
        opened = github.take_events()
        repo.push({"notes.txt": str(next(serial))})
        github.take_events(), github.requests.clear(), table_calls.clear(), pull.files()
        stack.deliver(*opened)
        started = time.monotonic()
        stack.work()
        published = max(request.ended for request in github.writes) - started
        requests, calls = len(github.requests), len(table_calls)
        record = stack.records(pull)[-1]
        assert not record.failures and stack.check(pull) != "pending" and stack.comments(pull)
        assert bool(record.referee.witnesses) == bool(runner)
        baseline = max(MODEL_SECONDS, record.timings_ms.get("referee", 0) / 1000) + MODEL_SECONDS * bool(
            runner
        )
        rows.append((published - baseline, baseline, requests, calls))
    more, baseline, requests, calls = zip(*rows[1:], strict=True)
    print(
        f"{'with' if runner else 'no'} referee: {statistics.median(more):.2f} s "
        f"({min(more):.2f} to {max(more):.2f}) over a baseline of {statistics.median(baseline):.2f} s; "
        f"{max(requests)} requests to GitHub, {max(calls)} to the table"
    )
    github.latency = model.latency = 0
    stack.close()


def delay_on_proof(github: FakeGitHub, model: FakeModel) -> None:
    """Ten pages of documentation, with no model set. The worker has seen neither commit."""
    github.reset()
    stack = Stack(github, model, PRGATE_MODEL_URL="", PRGATE_MODEL="")
    stack.secrets = replace(stack.secrets, model_key="")

    def pages(version: int) -> dict[str, str]:
        return {f"docs/page-{n}.md": f"# Page {n}\n\nThis is version {version}.\n" for n in range(10)}

    repo = github.repo("octo/shop", pages(0) | {CONFIG: ENFORCE + '[approve]\nproofs = ["docs"]\n'})
    github.latency, stack.table.step = GITHUB_SECONDS, lambda: time.sleep(TABLE_SECONDS)
    seconds = []
    for _ in range(RUNS + 1):
        repo.push({"notes.txt": str(next(serial))})
        github.take_events()
        pull = repo.open_pull(pages(next(serial)), "Update the manual")
        github.requests.clear(), pull.files(), stack.deliver()
        started = time.monotonic()
        stack.work()
        seconds.append(max(request.ended for request in github.writes) - started)
        assert (stack.check(pull), stack.records(pull)[-1].basis) == ("success", "proof")
    print(
        f"approval on proof, no model: {statistics.median(seconds[1:]):.2f} s "
        f"({min(seconds[1:]):.2f} to {max(seconds[1:]):.2f}); {len(github.requests)} requests to GitHub"
    )
    github.latency = 0
    stack.close()


def among_comments(stack: Stack, repo, size: int) -> None:
    pull = repo.open_pull(GOOD)
    for _ in range(size):
        pull.comment("reviewer", "A remark of ordinary length. " * 10)


def among_open_pulls(stack: Stack, repo, size: int) -> None:
    for _ in range(size):
        repo.open_pull(GOOD, str(next(serial)))
    repo.hub.take_events()
    repo.open_pull(GOOD)


def new_config_for_open_pulls(stack: Stack, repo, size: int) -> None:
    for _ in range(size):
        repo.open_pull(GOOD, str(next(serial)))
    repo.hub.take_events()
    repo.push({CONFIG: ENFORCE})


def cost(github: FakeGitHub, model: FakeModel, prepare, size: int, *, memory: bool) -> float:
    """CPU seconds for all the jobs, or the most bytes that any one of them held."""
    github.reset()
    stack = Stack(github, model)
    prepare(stack, github.repo("octo/shop", {"app.txt": "one\n"}), size)
    stack.deliver()
    started, peak = time.process_time(), 0
    while stack.sqs.queues["jobs"]:
        if memory:
            tracemalloc.start()
        stack.work()
        peak = max(peak, tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    spent = time.process_time() - started
    stack.close()
    return peak if memory else spent


def growth(github: FakeGitHub, model: FakeModel, prepare, size: int) -> None:
    sizes = (size, 10 * size)
    cpu = [min(cost(github, model, prepare, n, memory=False) for _ in range(3)) for n in sizes]
    peak = [cost(github, model, prepare, n, memory=True) / 1e6 for n in sizes]
    print(
        f"{prepare.__name__.replace('_', ' ')}, {size} to {10 * size}: "
        f"CPU {cpu[0]:.2f} to {cpu[1]:.2f} s (x{cpu[1] / cpu[0]:.1f}), "
        f"memory {peak[0]:.1f} to {peak[1]:.1f} MB (x{peak[1] / peak[0]:.1f})"
    )


def main() -> None:
    logging.getLogger("prgate").setLevel(logging.ERROR)
    with FakeGitHub() as github:
        model = FakeModel()
        delay(github, model, None)
        delay_on_proof(github, model)
        delay(github, model, WasmRunner(KEPT))
        growth(github, model, among_comments, 200)
        growth(github, model, among_open_pulls, 100)
        growth(github, model, new_config_for_open_pulls, 20)


if __name__ == "__main__":
    main()
