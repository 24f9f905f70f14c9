"""The seam through which the referee's jobs are run: in WebAssembly, natively or in another function."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

JOB_FORMAT = 1  # of a request and its reply


@dataclass(frozen=True, slots=True)
class Job:
    """Self-contained, so that it can be run where there is no repository, network or secret."""

    files: Mapping[str, bytes]  # all that the code may see, under old/, new/, both/ and deps/
    request: Mapping[str, Any]  # JSON
    seconds: float


class Runner(Protocol):
    def run(self, job: Job) -> object:
        """The job's JSON reply, which is untrusted. Raises `RefereeError` if the runner itself fails."""
