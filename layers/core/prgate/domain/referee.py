"""What running the old and the new code showed."""

from typing import Literal

from pydantic import Field

from prgate.domain.errors import RefereeError
from prgate.domain.frozen import ConfigTable, Frozen

FindingKind = Literal[
    "behaviour-change", "swallowed-error", "widened-catch", "removed-branch", "weakened-tests"
]


class Function(Frozen):
    path: str
    name: str  # empty for a whole file, such as one in another language
    status: Literal["differs", "no-difference", "not-run"]
    reason: str | None = None
    inputs: int = 0  # how many reached the changed lines


class Finding(Frozen):
    kind: FindingKind
    path: str
    name: str
    line: int | None = None  # in the new file
    setup: str = ""  # the imports and definitions that `call` needs, to paste before it
    call: str = ""
    before: str = ""
    after: str = ""
    detail: str = ""
    disagreements: int = 0
    realistic: bool = True  # false for a witness whose input no working caller could pass


class RefereeReport(Frozen):
    functions: tuple[Function, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def witnesses(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.kind == "behaviour-change")


class PartialReportError(RefereeError):
    """An error kept some of the code from running. `report` has what the rest showed."""

    def __init__(self, cause: RefereeError, report: RefereeReport) -> None:
        super().__init__(str(cause), transient=cause.transient)
        self.report = report


class RefereeConfig(ConfigTable):
    enabled: bool = Field(True, description="Whether the old and the new code are run.")
    python: bool = Field(True, description="Whether Python is run.")
    javascript: bool = Field(True, description="Whether JavaScript and TypeScript are run.")
    fetch_packages: bool = Field(True, description="Whether the packages that the code imports are fetched.")
    budget_seconds: int = Field(60, ge=1, le=240, description="Stop, and say what was not reached.")
