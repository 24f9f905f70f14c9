"""The estimate of a change's chance of being fixed later: its fit in the config, and its value."""

from typing import Annotated, Literal

from pydantic import Field

from prgate.domain.frozen import ConfigTable, Frozen

RiskFeature = Literal["changes_code", "changed_lines", "files", "needs_fix", "breaks", "witness"]


class RiskFit(ConfigTable):
    limit: Annotated[float, Field(ge=0, le=1)] = Field(description="A higher chance than this is high risk.")
    bias: Annotated[float, Field(ge=-50, le=50)] = Field(description="The log-odds when all features are 0.")
    # None is negative, so that more of anything never lowers the risk.
    weights: dict[RiskFeature, Annotated[float, Field(ge=0, le=50)]] = Field(
        description="What each feature adds to the log-odds."
    )
    answers_from: str | None = Field(None, description="The model and questions whose answers it weighs.")


class Risk(Frozen):
    value: float
    limit: float

    @property
    def is_low(self) -> bool:
        return self.value <= self.limit
