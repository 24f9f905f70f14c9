"""What one of the doctor's checks found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from prgate.deployment.stack import aws_errors
from prgate.domain.errors import PrgateError


@dataclass(frozen=True, slots=True)
class Diagnosis:
    check: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str = ""


class CheckFailed(Exception):
    def __init__(self, detail: str, fix: str) -> None:
        super().__init__(detail)
        self.fix = fix


class CheckWarning(CheckFailed):
    """Nothing is broken, but it may not be what the operator wants."""


def diagnose(check: str, examine: Callable[[], str], fix: str) -> Diagnosis:
    """Runs one check. `examine` returns a summary or raises; `fix` is the advice for an unexpected error."""
    try:
        with aws_errors():
            return Diagnosis(check, "ok", examine())
    except CheckFailed as problem:
        return Diagnosis(
            check, "warn" if isinstance(problem, CheckWarning) else "fail", str(problem), problem.fix
        )
    except (PrgateError, OSError) as error:
        transient = isinstance(error, PrgateError) and error.transient
        return Diagnosis(
            check, "fail", str(error), "This may be temporary: try again in a minute." if transient else fix
        )
