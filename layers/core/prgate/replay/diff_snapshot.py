"""The masked text of a change, stored so that the model can be asked again without the repository."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.evidence import ChangedFile, Evidence
from prgate.domain.facts import Fact
from prgate.domain.masked import Masked, MaskedChange
from prgate.facts import summarise_files
from prgate.masking import mask
from prgate.models import Models
from prgate.pipeline.prepare import prepare
from prgate.pipeline.records import masked_evidence
from prgate.rubric import questions_in_force, with_reversed
from prgate.rubric.chunks import split
from prgate.rubric.state import Brief, Request, brief_of


@dataclass(frozen=True, slots=True)
class Snapshot:
    masked: MaskedChange  # without the excluded files
    summaries: dict[str, Masked]  # of lockfiles, by path
    files: tuple[ChangedFile, ...]
    facts: tuple[Fact, ...]

    @staticmethod
    def of(change: Change, config: Config) -> "Snapshot":
        found = prepare(change, config)
        summaries = {str(mask(path)): mask(text) for path, text in summarise_files(found.visible).items()}
        # This goes to disk, so paths and facts are masked too. A summary stands for its lockfile's lines.
        named = (replace(f, path=mask(f.path), old_path=mask(f.old_path)) for f in found.masked.files)
        files = tuple(replace(file, hunks=()) if file.path in summaries else file for file in named)
        safe = masked_evidence(Evidence(subject=change.subject, files=found.files, facts=found.facts))
        return Snapshot(replace(found.masked, files=files), summaries, safe.files, safe.facts)

    @staticmethod
    def from_json(data: Any) -> "Snapshot":
        return _adapter().validate_python(data)

    def to_json(self) -> Any:
        return _adapter().dump_python(self)

    def brief(self) -> Brief:
        return brief_of(self.masked, self.files, self.facts, split(self.masked.files, self.summaries)[0])

    def requests(self, config: Config, models: Models) -> list[Request]:
        brief = self.brief().fitted(models.decision_or_default.max_state_bytes)
        return brief.requests(with_reversed(questions_in_force(config))) if self.files else []


@cache
def _adapter() -> TypeAdapter[Snapshot]:
    return TypeAdapter(Snapshot)
