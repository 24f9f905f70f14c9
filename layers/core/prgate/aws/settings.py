"""The worker's settings, which the template sets from the stack's parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from prgate.aws.allow_list import AllowList
from prgate.aws.budget import BudgetLimits
from prgate.domain.errors import InputError


@dataclass(frozen=True, slots=True)
class WorkerSettings:
    allowed: AllowList
    limits: BudgetLimits
    max_receives: int  # as in the queue's redrive policy
    retry_seconds: float
    require_org_config: bool = False

    @classmethod
    def from_env(cls, environ: Mapping[str, str]) -> Self:
        def number(name: str, default: float) -> float:
            try:
                value = float(environ.get(name) or default)
            except ValueError:
                value = math.nan
            if not 0 <= value < math.inf:
                raise InputError(f"{name} must be a number from 0 up")
            return value

        return cls(
            AllowList.from_env(environ),
            BudgetLimits(
                number("PRGATE_DAILY_BUDGET_USD", 5),
                number("PRGATE_REPO_SHARE", 0.5),
                number("PRGATE_FORK_SHARE", 0.1),
            ),
            int(number("PRGATE_MAX_RECEIVES", 6)),
            number("PRGATE_RETRY_SECONDS", 15),
            environ.get("PRGATE_REQUIRE_ORG_CONFIG", "").strip().lower() not in ("", "false"),
        )
