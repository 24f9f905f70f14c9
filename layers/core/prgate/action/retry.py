"""Retries GitHub's transient errors in place, since the Action has no queue."""

import time
from collections.abc import Callable
from typing import TypeVar

from prgate.domain.errors import GitHubError
from prgate.github import ApiError

T = TypeVar("T")

PAUSES = (0.5, 3.0)
LONGEST_WAIT = 120.0


def with_retries(work: Callable[[], T]) -> T:
    """`work` must read before it writes, since a write that returned an error may have taken effect."""
    for pause in PAUSES:
        try:
            return work()
        except GitHubError as error:
            brief = error.transient or (isinstance(error, ApiError) and error.may_be_brief)
            if not brief or (error.retry_after or 0) > LONGEST_WAIT:
                raise
            time.sleep(error.retry_after or pause)
    return work()
