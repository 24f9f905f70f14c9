"""Every figure of the `--labels fixed` report, in the shape that `--json` prints."""

from typing import Literal

from pydantic import Field

from prgate.domain.frozen import Frozen
from prgate.domain.risk import RiskFit
from prgate.replay.report.schema import PullRow, RuleCount


class Approvals(Frozen):
    """How many of some pull requests one method approves, and how many of those were fixed or reverted."""

    pulls: int
    approved: int
    wrong: int
    wrong_bound: float  # the one-sided 95% upper bound on wrong / approved


class LimitPoint(Frozen):
    at: float  # a risk or, for the baseline, a number of lines
    approved: int
    wrong: int


class RepoResult(Frozen):
    repo: str
    everything: Approvals
    gate: Approvals
    size_baseline: Approvals | None


class ModelValue(Frozen):
    """What the model adds, by its answers' weights and by its holds."""

    without: Approvals  # fitted and decided with no model
    auc_without: float | None
    earned_its_cost: bool
    cost_usd: float


class RiskAnswer(Frozen):
    enforce: bool
    max_fixed: float
    low_risk: Literal["with-model", "always"]  # the setting that the figures assume
    fit: RiskFit | None
    unwritable: str | None  # why there is no fit
    fitted_on: Approvals
    everything: Approvals  # this and the rest are of the newer pull requests, or of all with no fit
    gate: Approvals
    by_proof: Approvals
    by_risk: Approvals
    size_baseline: Approvals | None
    baseline_lines: int | None
    auc: float | None
    baseline_auc: float | None


class RiskReport(Frozen):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    repo: str
    source: Literal["clone"] = "clone"
    labels: Literal["fixed"] = "fixed"
    answer: RiskAnswer
    next_step: str = ""
    repos: list[RepoResult]
    model: ModelValue | None
    stopped: str | None
    skipped: dict[str, int]
    thresholds: list[LimitPoint]
    size_thresholds: list[LimitPoint]
    rules: list[RuleCount]
    never_low_risk: dict[str, int]  # pull requests under the limit that low risk may not approve, by why
    limits: list[str]
    pulls: list[PullRow]
