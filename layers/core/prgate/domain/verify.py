"""The settings of `prgate verify`, and its report of what the project's own tests showed."""

from typing import Annotated, Literal

from pydantic import Field

from prgate.domain.errors import PrgateError
from prgate.domain.frozen import ConfigTable, Frozen

MAX_REPORT_BYTES = 1 << 20

VerifyFindingKind = Literal["expectation-changed", "proves-nothing", "failing-test", "untested-change"]
Count = Annotated[int, Field(ge=0, le=1_000_000)]


class VerifyError(PrgateError):
    """The tests gave no result, or their report cannot be used."""

    rule = "tests_error"


class SuiteConfig(ConfigTable):
    paths: tuple[str, ...] = Field(min_length=1, description="This suite's test files and their helpers.")
    command: tuple[str, ...] = Field(
        min_length=1,
        description="Run with no shell. {junit} is the report to write, and {coverage} an optional one. "
        "{files} becomes one argument for each test file, and {dirs} one for each of their folders.",
    )
    directory: str = Field(".", description="The folder of the repository in which the command runs.")
    env: dict[str, str] = Field({}, description="More variables. They may hold {junit} and {coverage}.")
    timeout_seconds: int = Field(600, ge=1, le=7200, description="Stop one run of the command after this.")


class VerifyConfig(ConfigTable):
    suites: tuple[SuiteConfig, ...] = Field((), description="The commands that `prgate verify` runs.")
    budget_seconds: int = Field(
        120, ge=0, le=7200, description="The time for undoing the change's hunks one by one."
    )
    required: bool = Field(False, description="A live verdict waits for the CI job's report.")
    wait_minutes: int = Field(30, ge=1, le=360, description="Hold if a required report takes longer.")


class VerifyFinding(Frozen):
    kind: VerifyFindingKind
    test: str = ""
    path: str = ""
    line: Annotated[int, Field(ge=0, lt=1 << 31)] | None = None  # in the new file
    detail: str = ""
    follows_rename: bool = False  # the old test fails only because a name or a signature changed


class HunkCounts(Frozen):
    """What happened when each changed hunk of source was undone."""

    noticed: Count = 0
    unnoticed: Count = 0
    inseparable: Count = 0  # the code does not load or compile without the hunk
    unchecked: Count = 0  # the budget ran out, or no related test could run


class VerifyReport(Frozen):
    """A test is named `path::name`. The tests that this report is about could have written it."""

    head_sha: str = ""  # empty in a record that has no report
    base_sha: str = ""  # the merge base
    fail_before: tuple[str, ...] = ()  # tests that pass on the new code and fail on the old
    missing_before: tuple[str, ...] = ()  # those of `fail_before` that fail for a name that is new
    idle: tuple[str, ...] = ()  # the new and changed tests, when none of them depends on the change
    idle_added: tuple[str, ...] = ()  # those of `idle` that are new, if the change edits code too
    findings: tuple[VerifyFinding, ...] = ()
    hunks: HunkCounts = HunkCounts.model_construct()
    errors: tuple[str, ...] = ()  # suites that could not start, timed out or wrote no report
    notes: tuple[str, ...] = ()  # what was not checked
    runs: Count = 0  # of the suites' commands, hunks aside

    @property
    def witnesses(self) -> tuple[VerifyFinding, ...]:
        """The old tests which show that behaviour changed."""
        return tuple(f for f in self.findings if f.kind == "expectation-changed" and not f.follows_rename)


class ReportWait(Frozen):
    """`[tests] required` is set, and the CI job's report has not arrived."""

    until: float | None = None  # the check is pending up to this time; None if it is not pending
    cause: str = ""
