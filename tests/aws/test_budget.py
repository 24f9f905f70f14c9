import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from prgate.aws.budget import BudgetLimits, DailyBudget
from prgate.aws.table import DAY, DynamoTable
from prgate.domain.errors import BudgetError
from tests.fakes.aws import Clock, MemoryTable

LIMITS = BudgetLimits(daily_usd=1.0, repo_share=0.5, fork_share=0.1)
NOW = 20_000 * DAY + 3600


def calls_granted(budget, usd=0.05):
    for count in range(1000):
        try:
            budget.reserve(usd)
        except BudgetError:
            return count
    raise AssertionError("the budget never ends")


@pytest.fixture
def budget():
    table = MemoryTable(Clock(NOW))
    return lambda repo, fork=False, now=NOW: DailyBudget(table, LIMITS, repo, fork=fork, now=now)


def test_forks_spend_within_their_repositorys_share_and_repositories_within_the_whole(budget):
    spenders = budget("o/a", fork=True), budget("O/A"), budget("o/b"), budget("o/c")
    assert [calls_granted(each) for each in spenders] == [2, 8, 10, 0]


def test_the_forks_of_all_repositories_have_one_share_between_them(budget):
    assert [calls_granted(budget(repo, fork=True)) for repo in ("o/a", "o/b")] == [2, 0]


def test_what_a_call_did_not_spend_comes_back_and_a_refusal_takes_nothing(budget):
    first, second, third = budget("o/a"), budget("o/b"), budget("o/c")
    first.reserve(0.5)
    second.reserve(0.5)
    with pytest.raises(BudgetError, match=r"^the daily model budget \(\$1\)") as raised:
        third.reserve(0.3)

    first.settle(0.5, 0)
    assert calls_granted(third) == 10
    assert raised.value.retry_after == 23 * 3600


def test_each_day_has_its_own(budget):
    assert [calls_granted(budget("o/a", now=now)) for now in (NOW, NOW + 3600, NOW + DAY)] == [10, 0, 10]


@pytest.mark.slow
def test_twenty_workers_racing_for_the_end_of_the_budget_never_pass_it(moto_aws):
    class OneRequestAtATime:
        """DynamoDB applies a request atomically, and moto does not. Workers interleave between them."""

        lock = threading.Lock()

        def __getattr__(self, name):
            def call(**request):
                with self.lock:
                    return getattr(moto_aws.dynamodb, name)(**request)

            return call

    table, start, granted = DynamoTable(moto_aws.table, OneRequestAtATime()), threading.Barrier(20), []

    def work(number):
        start.wait()
        for _ in range(2):
            with suppress(BudgetError):
                DailyBudget(table, LIMITS, f"o/r{number % 5}", fork=False, now=NOW).reserve(0.07)
                granted.append(number % 5)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(work, range(20)))

    counts = {item["sk"]["S"]: int(item["count"]["N"]) for item in moto_aws.items()}
    assert len(granted) == 14  # of 40 calls, as many as a dollar pays for
    assert counts.pop("all") == sum(counts.values()) == 14 * 70_000_000
