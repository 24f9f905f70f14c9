"""The money that one run may spend on models."""

import math
from threading import Condition

from prgate.domain.errors import BudgetError


class RunBudget:
    """Before it refuses a call, it waits for those under way: most cost a third of what they reserve.

    A provider can bill more than the configured price. After that, every reservation is scaled up
    by the same factor, and is at least the cost of the most expensive such call.
    """

    def __init__(self, limit_usd: float = math.inf) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        self.calls = 0
        self._under_way: list[float] = []
        self._markup = 1.0
        self._floor = 0.0
        self._changed = Condition()

    def reserve(self, usd: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way or self._has_room(usd))
            if not self._has_room(usd):
                raise BudgetError(f"the run's budget of ${self.limit_usd:g} is spent")
            self._under_way.append(usd)

    def settle(self, reserved: float, spent: float) -> None:
        with self._changed:
            self._under_way.remove(reserved)
            self.spent_usd += spent
            self.calls += 1
            if spent > reserved:
                self._markup = max(self._markup, spent / reserved if reserved else 1)
                self._floor = max(self._floor, spent)
            self._changed.notify_all()

    def _has_room(self, usd: float) -> bool:
        needed = sum(max(each * self._markup, self._floor) for each in (*self._under_way, usd))
        return self.spent_usd + needed <= self.limit_usd
