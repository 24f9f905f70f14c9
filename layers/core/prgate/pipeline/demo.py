"""Takes a sample down the real road. Only where no model is set are its answers scripted."""

from dataclasses import replace

from prgate.domain.change import Change
from prgate.domain.in_memory import change_between
from prgate.domain.replies import StoredReply
from prgate.models import Endpoint, Gateway, Models
from prgate.pipeline.demo_samples import SHOP, Sample
from prgate.rubric import BUILT_IN, REVERSED

SCRIPTED = "scripted"
SCRIPTED_NOTE = "no model was asked: its answers here are scripted"
_CLEAN: dict[str, float | str] = {
    "aligned": 0.95,
    "scoped": 0.95,
    "tested": 0.9,
    "scope_adherence": 2.9,
    "test_evidence": 2.8,
    "description_quality": 2.8,
    "blast_radius": 1.0,
    "reviewer_effort": 0.4,
    "verdict": "approve",
}


def prepare(sample: Sample, gateway: Gateway) -> tuple[Change, Gateway]:
    """The sample as a change, and the gateway with which to judge it."""
    old, new = (
        {path: text.encode() for path, text in files.items()} for files in (SHOP, SHOP | sample.edits)
    )
    change = change_between(old, new, "demo/shop", sample.title, sample.description)
    if gateway.models.decision:
        return change, gateway
    scripted = Gateway(Models(Endpoint(url="", model=SCRIPTED)), _Script(sample), offline=True)
    return replace(change, notes=(SCRIPTED_NOTE,)), scripted


class _Script:
    """A reply cache that has one reply for every request, which the gateway then checks like any other."""

    def __init__(self, sample: Sample) -> None:
        self._answers: dict[str, object] = {}
        for name, question in BUILT_IN.items():
            value = (_CLEAN | sample.script).get(name, 0.03)
            self._answers[name] = {"type": question.type, question.type: value}
            if question.weighted:
                self._answers[name + REVERSED] = {
                    "type": "score",
                    "score": round(question.top - float(value), 2),
                }

    def served(self, model: str) -> str:
        return SCRIPTED

    def find(self, repo: str, request_hash: str, version: str) -> StoredReply:
        body = {"answers": self._answers}
        return StoredReply(repo=repo, request_hash=request_hash, version=version, sha="", body=body)

    def note_served(self, model: str, version: str) -> None:
        pass

    def store(self, reply: StoredReply) -> None:
        pass
