"""All that the model is told of a change, so that it can be asked again with no repository at hand."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.evidence import ASKING, Answer, ChangedFile, Evidence, ModelUse, Stage
from prgate.domain.facts import Fact
from prgate.domain.masked import Masked, MaskedChange
from prgate.facts import summarise_lockfiles
from prgate.masking import mask
from prgate.models import Session
from prgate.pipeline.ask_model import ask_all
from prgate.pipeline.prepare import prepare
from prgate.pipeline.records import sealed
from prgate.pipeline.stages import Stages
from prgate.rubric import VERSION, questions_in_force, with_reversed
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
        summaries = {str(mask(path)): mask(text) for path, text in summarise_lockfiles(found.visible).items()}
        # This goes to disk, so paths and facts are masked too. A summary stands for its lockfile's lines.
        named = (replace(f, path=mask(f.path), old_path=mask(f.old_path)) for f in found.masked.files)
        files = tuple(replace(file, hunks=()) if file.path in summaries else file for file in named)
        safe = sealed(Evidence(subject=change.subject, files=found.files, facts=found.facts))
        return Snapshot(replace(found.masked, files=files), summaries, safe.files, safe.facts)

    @staticmethod
    def from_json(data: Any) -> "Snapshot":
        return _adapter().validate_python(data)

    def to_json(self) -> Any:
        return _adapter().dump_python(self)

    def brief(self) -> Brief:
        return brief_of(self.masked, self.files, self.facts, split(self.masked.files, self.summaries)[0])

    def requests(self, config: Config) -> list[Request]:
        return self.brief().requests(with_reversed(questions_in_force(config))) if self.files else []


def ask_again(evidence: Evidence, snapshot: Snapshot, session: Session, config: Config) -> Evidence:
    """The same evidence, with the decision model's answers to the questions now in force."""
    stages = Stages(None)
    answers: dict[str, Answer] = {}
    if not snapshot.files:
        return evidence.model_copy(update={"questions_version": VERSION})
    if session.models.decision is None:
        stages.skip("questions", "none is set, or it is switched off", rule="no_model")
    else:
        stages.run("questions", lambda: ask_all(session, snapshot.requests(config), "questions", answers))
    if stages.ended["questions"] == Stage(status="ok") and (witnesses := evidence.referee.witnesses):
        later = list(snapshot.brief().follow_ups(questions_in_force(config), witnesses))
        stages.run("follow_up", lambda: ask_all(session, later, "follow_up", answers))
    calls = (*session.calls, *(call for call in evidence.model.calls if call.stage not in ASKING))
    use = ModelUse.of(calls)
    kept = {name: stage for name, stage in evidence.stages.items() if name not in ASKING}
    return evidence.model_copy(
        update={"stages": kept | stages.ended, "answers": answers, "model": use, "questions_version": VERSION}
    )


@cache
def _adapter() -> TypeAdapter[Snapshot]:
    return TypeAdapter(Snapshot)
