"""`.github/prgate.toml` as types. The descriptions become the JSON Schema that editors show."""

from typing import Annotated, Literal

from pydantic import Field

from prgate.domain.approval import ApproveConfig
from prgate.domain.frozen import ConfigTable
from prgate.domain.referee import RefereeConfig
from prgate.domain.review import ReviewerConfig
from prgate.domain.risk import RiskFit
from prgate.domain.verify import VerifyConfig

CONFIG_PATH = ".github/prgate.toml"

Mode = Literal["shadow", "enforce"]
Effect = Literal["deny", "hold", "note"]
Share = Annotated[float, Field(ge=0, le=1)]
Threshold = float | bool | None


class ProfileConfig(ConfigTable):
    weights: dict[str, Share] | None = Field(None, description="Weights by question id. They sum to 1.")
    approve_at: Share | None = Field(None, description="Approve from this score.")
    deny_at: Share | None = Field(None, description="Deny at this score or less.")
    paths: tuple[str, ...] = Field((), description="Pick this profile when every changed path matches.")


class QuestionConfig(ConfigTable):
    enabled: bool = Field(True, description="Whether the question is asked.")
    hold_at: Threshold = Field(
        None, description="Hold when the answer is this bad or worse; false for never."
    )
    deny_at: Threshold = Field(
        None, description="Deny when the answer is this bad or worse; false for never."
    )
    gate: bool = Field(False, description="Cap the score at this answer, scaled so that 1 is best.")
    type: Literal["boolean", "noul", "score"] | None = Field(
        None, description="New questions: yes or no, or levels. noul is another name for boolean."
    )
    sees: Literal["diff", "all"] | None = Field(
        None, description="New questions: the diff alone, or the title and description too."
    )
    bad: Literal["high", "low"] | None = Field(None, description="New questions: which answers are bad.")
    instructions: str | None = Field(None, description="New questions: what the model is asked.")
    criteria: dict[Literal["true", "false"], str] | tuple[str, ...] | None = Field(
        None, description="New questions: what true and false mean, or the levels from the lowest."
    )


class RuleConfig(ConfigTable):
    effect: Effect | None = Field(None, description="What the rule does when it fires.")
    ignore_paths: tuple[str, ...] = Field((), description="Paths on which the rule does not fire.")


class Calibration(ConfigTable):
    approve_at: Share = Field(description="Replaces every profile's approve_at.")
    deny_at: Annotated[float, Field(ge=-1, le=1)] = Field(
        description="Replaces every profile's deny_at. Below 0, the score never denies."
    )
    model_version: str = Field(description="The model version that the thresholds were fitted on.")
    questions_hash: str = Field(description="A hash of the questions and profiles at the time of the fit.")


class Config(ConfigTable):
    mode: Mode = Field("shadow", description="Shadow blocks nothing. Enforce passes only an approve.")
    profile: str | None = Field(None, description="Use this profile, whatever the changed paths.")
    approve_at: Share | None = Field(None, description="Approve from this score.")
    deny_at: Share | None = Field(None, description="Deny at this score or less.")
    borderline_margin: Share = Field(0.05, description="Recheck scores this close above approve_at.")
    max_changed_lines: int = Field(1000, ge=1, description="Hold a change with more lines than this.")
    exclude: tuple[str, ...] = Field((), description="Paths whose content reaches no model or sandbox.")
    sensitive_paths: tuple[str, ...] = Field((), description="More paths that always need a person.")
    lockfile_registries: tuple[str, ...] = Field((), description="Package sources that lockfiles may use.")
    ci_required: tuple[str, ...] = Field((), description="More checks whose failure holds.")
    trust_forks: bool = Field(False, description="Let a fork by an outsider be approved.")
    judge_drafts: bool = Field(False, description="Judge draft pull requests too.")
    show_scores: bool = Field(True, description="Show the model's answers in the comment.")
    comment: Literal["always", "problems", "never"] = Field("always", description="When to comment.")
    labels: bool = Field(False, description="Label each pull request with its verdict.")
    self_override: bool = Field(False, description="Let a maintainer sign off their own work.")
    allow_uncalibrated: bool = Field(False, description="Enforce without a current [calibration].")
    fail_on_finding: bool = Field(False, description="Hold on any finding of the referee.")
    profiles: dict[str, ProfileConfig] = Field({}, description="New profiles, and changes to built-in ones.")
    questions: dict[str, QuestionConfig] = Field(
        {}, description="New questions, and changes to built-in ones."
    )
    rules: dict[str, RuleConfig] = Field({}, description="Changes to the rules about paths and facts.")
    approve: ApproveConfig = Field(ApproveConfig.model_construct(), description="Ways to approve.")
    referee: RefereeConfig = Field(RefereeConfig.model_construct(), description="The referee.")
    reviewer: ReviewerConfig = Field(ReviewerConfig.model_construct(), description="The line reviewer.")
    tests: VerifyConfig = Field(VerifyConfig.model_construct(), description="The project's own tests.")
    calibration: Calibration | None = Field(None, description="Written by `prgate replay --write`.")
    risk: RiskFit | None = Field(None, description="Written by `prgate replay --labels fixed --write`.")
