"""The daily spending limit for models, shared by every worker."""

import math
import time
from dataclasses import dataclass

from prgate.aws.table import DAY, DynamoTable
from prgate.domain.errors import BudgetError

BUDGET_DAYS = 35


@dataclass(frozen=True, slots=True)
class BudgetLimits:
    daily_usd: float
    repo_share: float
    fork_share: float  # for all untrusted forks together, and counted within their repositories' shares


class DailyBudget:
    """Made anew for each job, so that a call is settled on the day (UTC) on which it was reserved."""

    def __init__(
        self, table: DynamoTable, limits: BudgetLimits, repo: str, *, fork: bool, now: float
    ) -> None:
        self._table = table
        self._day = time.strftime("%Y-%m-%d", time.gmtime(now))
        self._seconds_left = DAY - now % DAY
        # The forks' bucket is first, so that a flood from forks is refused before it reserves elsewhere.
        self._buckets = [
            ("forks", limits.daily_usd * limits.fork_share, "the untrusted forks' share of the"),
            (f"repo#{repo.lower()}", limits.daily_usd * limits.repo_share, "this repository's share of the"),
            ("all", limits.daily_usd, "the"),
        ][0 if fork else 1 :]

    def reserve(self, usd: float) -> None:
        # One conditional write for each bucket, since transactions on a shared item cancel each other.
        # A crash between two of them leaves too much reserved, never too little.
        for index, (bucket, limit, whose) in enumerate(self._buckets):
            if not self._add(bucket, _nano(usd), limit=math.floor(round(limit * 1e9, 3))):
                for taken, _, _ in self._buckets[:index]:
                    self._add(taken, -_nano(usd))
                raise BudgetError(
                    f"{whose} daily model budget (${limit:g}) is spent until 00:00 UTC",
                    transient=True,
                    retry_after=self._seconds_left,
                )

    def settle(self, reserved: float, spent: float) -> None:
        if difference := _nano(spent) - _nano(reserved):
            for bucket, _, _ in self._buckets:
                self._add(bucket, difference)

    def _add(self, bucket: str, amount: int, limit: int | None = None) -> bool:
        return self._table.add(f"budget#{self._day}", bucket, amount, BUDGET_DAYS, limit=limit)


def _nano(usd: float) -> int:
    return math.ceil(round(usd * 1e9, 3))
