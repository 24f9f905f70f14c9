import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from prgate.domain.errors import BudgetError
from prgate.models.budget import RunBudget


def call(budget, reserved, spent):
    with suppress(BudgetError):
        budget.reserve(reserved)
        time.sleep(0.001)
        budget.settle(reserved, spent)


@pytest.mark.parametrize(("reserved", "spent", "total"), [(3, 1, 98), (1, 7, 98), (0, 7, 98)])
def test_many_calls_at_once_use_the_budget_up_and_never_pass_it(reserved, spent, total):
    budget = RunBudget(100)
    call(budget, reserved, spent)  # a run's first call is made alone
    with ThreadPoolExecutor(40) as pool:
        list(pool.map(lambda _: call(budget, reserved, spent), range(150)))
    assert budget.spent_usd == total
