"""Turns a demo sample into a change for the real pipeline. Without a model, answers are scripted."""

from dataclasses import replace

from prgate.domain.change import Change
from prgate.domain.in_memory import change_between
from prgate.models import Endpoint, Gateway, Models
from prgate.models.backends.scripted import ScriptedBackend
from prgate.pipeline.demo_samples import SHOP, SampleChange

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


def prepare(sample: SampleChange, gateway: Gateway) -> tuple[Change, Gateway]:
    """The sample as a change, and the gateway with which to judge it."""
    old, new = (
        {path: text.encode() for path, text in files.items()} for files in (SHOP, SHOP | sample.edits)
    )
    change = change_between(old, new, "demo/shop", sample.title, sample.description)
    if gateway.models.decision or sample.script is None:
        return change, gateway
    backend = ScriptedBackend(_CLEAN | sample.script)
    return replace(change, notes=(SCRIPTED_NOTE,)), Gateway(Models(Endpoint(backend, "", SCRIPTED)))
