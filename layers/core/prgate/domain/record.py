"""The verdict, and the record in which it is printed, stored and replayed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, model_validator

from prgate.domain.approval import Basis
from prgate.domain.config import Config, Effect, Mode
from prgate.domain.evidence import UNREAD, Evidence
from prgate.domain.frozen import Frozen
from prgate.domain.masked import MaskedChange
from prgate.domain.risk import Risk

Decision = Literal["approve", "needs-human", "deny"]
SEVERITY: dict[Decision, int] = {"approve": 0, "needs-human": 1, "deny": 2}


class Reason(Frozen):
    """`message` and `remedy` are plain text, never markup: a renderer escapes them."""

    rule: str
    effect: Effect
    message: str
    remedy: str = ""
    paths: tuple[str, ...] = ()


class Verdict(Frozen):
    verdict: Decision
    basis: Basis | None = None  # set for an approve, and for nothing else
    risk: Risk | None = None  # set if the config has a fit
    profile: str
    score: float | None
    approve_at: float
    deny_at: float
    reasons: tuple[Reason, ...]


class Signoff(Frozen):
    """A person's approval or override of one commit and base. The caller has checked their permission."""

    kind: Literal["approval", "override", "self_override"]
    by: str
    head_sha: str
    base_ref: str
    reason: str = ""


class Outcome(Frozen):
    mode: Mode
    passes: bool  # whether an enforced check passes; shadow mode reports it and blocks nothing
    signoffs: tuple[Signoff, ...] = ()


class Record(Evidence, Outcome, Verdict):
    """A verdict with its evidence and config, so `decide(record, record.config)` gives it again."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    config: Config

    @model_validator(mode="before")
    @classmethod
    def _add_basis(cls, data: Any) -> Any:
        """A record that was stored without `basis` dates from when only the model could approve."""
        approved = isinstance(data, dict) and data.get("verdict") == "approve"
        return {"basis": "model", **data} if approved else data

    @property
    def referee_objects(self) -> bool:
        """Whether `--fail-on-finding` fails: the referee has a finding, failed, or never got the change."""
        if any(reason.rule == "referee_finding" and reason.effect != "note" for reason in self.reasons):
            return True
        stage = self.stages.get("referee")
        return stage is None or stage.status == "failed" or stage.cause == UNREAD


@dataclass(frozen=True, slots=True)
class Sent:
    """One request that a stage sent to a model."""

    stage: str
    body: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class View:
    """A record with the masked diff and requests behind it, for the HTML page. It is never stored."""

    record: Record
    change: MaskedChange
    requests: tuple[Sent, ...]
