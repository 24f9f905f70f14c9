"""The interface that runs the referee's jobs: in WebAssembly, natively or in another Lambda function."""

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
    @property
    def isolated(self) -> bool:
        """Whether the code runs in a sandbox, away from the user's files, variables and network."""

    def run(self, job: Job) -> object:
        """The job's JSON reply, which is untrusted. Raises `RefereeError` if the runner itself fails."""
