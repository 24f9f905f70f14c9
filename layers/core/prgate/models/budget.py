"""The money that one run may spend."""

import math
from threading import Lock

from prgate.domain.errors import BudgetError


class RunBudget:
    def __init__(self, limit_usd: float = math.inf) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        self._reserved = 0.0
        self._lock = Lock()

    def reserve(self, usd: float) -> None:
        with self._lock:
            if self.spent_usd + self._reserved + usd > self.limit_usd:
                raise BudgetError(f"the run's budget of ${self.limit_usd:g} is spent")
            self._reserved += usd

    def settle(self, reserved: float, spent: float) -> None:
        with self._lock:
            self._reserved -= reserved
            self.spent_usd += spent
