"""From evidence to a record. Pure, so that stored evidence can be decided again at no cost."""

from collections.abc import Iterable
from typing import Any

from prgate.domain.change import Subject
from prgate.domain.config import Config
from prgate.domain.errors import ConfigError
from prgate.domain.evidence import Evidence, Stage, StageName
from prgate.domain.record import Record, Signoff
from prgate.masking import mask
from prgate.policy import conclude, decide


def record_of(evidence: Evidence, config: Config, signoffs: Iterable[Signoff] = ()) -> Record:
    verdict = decide(evidence, config)
    masked = (signoff.model_copy(update={"reason": mask(signoff.reason)}) for signoff in signoffs)
    outcome = conclude(verdict, evidence, config, masked)
    kept = {name: getattr(evidence, name) for name in Evidence.model_fields}
    return Record(**kept, **dict(verdict), **dict(outcome), config=config)


def failed_record(
    subject: Subject, error: Exception, config: Config | None = None, signoffs: Iterable[Signoff] = ()
) -> Record:
    """For a change that could not even be read. Without its config, the mode counts as enforce."""
    stages: dict[StageName, Stage] = {"config": Stage(status="ok")} if config else {}
    stages["config" if isinstance(error, ConfigError) else "read"] = Stage.failed(error)
    return record_of(masked_evidence(Evidence(subject=subject, stages=stages)), config or Config(), signoffs)


def masked_evidence(evidence: Evidence) -> Evidence:
    """The same evidence with secrets masked in all of its text, whichever stage wrote it."""
    return Evidence.model_validate(_masked(evidence.model_dump()))


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return mask(value.encode(errors="backslashreplace").decode())  # JSON cannot hold a lone surrogate
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    return [_masked(item) for item in value] if isinstance(value, tuple | list) else value
