"""One tiny call to each model, to show that it can be used. Setup, the doctor and the worker share it."""

from collections.abc import Callable
from typing import TypedDict

from prgate.domain.change import Subject
from prgate.domain.errors import PrgateError
from prgate.domain.frozen import Frozen
from prgate.domain.masked import Masked
from prgate.domain.questions import Question
from prgate.models.answers import ask
from prgate.models.chat import complete
from prgate.models.gateway import Gateway, Session
from prgate.models.settings import Models

PROBE_EVENT = {"prgate": "probe-models"}  # the doctor invokes the worker with this
_GREETS = Question(
    instructions="Is `text` a greeting?", criteria={"true": "It greets.", "false": "It does not greet."}
)


class ProbeResult(TypedDict):
    """The version that answered, or else an error. Plain data, since the worker returns it as JSON."""

    version: str
    error: str
    transient: bool


class _Echo(Frozen, title="Echo"):
    word: str


def probe(models: Models) -> dict[str, ProbeResult]:
    """A result for "model" and for "chat model", where each is set."""
    results = {}
    if models.decision:
        results["model"] = _try(
            models, lambda s: ask(s, {"text": Masked("Hello.")}, {"greets": _GREETS}, "probe")
        )
    if models.chat:
        results["chat model"] = _try(
            models, lambda s: complete(s, "Repeat the user's word.", Masked("hello"), _Echo, "probe")
        )
    return results


def _try(models: Models, call: Callable[[Session], object]) -> ProbeResult:
    session = Gateway(models).session(Subject(repo="prgate/probe"))
    try:
        call(session)
    except PrgateError as error:
        return {"version": "", "error": str(error), "transient": error.transient}
    return {"version": session.calls[0].version, "error": "", "transient": False}
