"""Asks typed questions, and checks every answer.

Every backend parses its reply to System One's form, which is also what the cache holds:
`{"answers": {id: {"type": kind, kind: value, "confidence": ..., "probabilities": ...}}}`.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from prgate.domain.errors import ModelError
from prgate.domain.evidence import Answer
from prgate.domain.questions import Question, State
from prgate.models.backend import BYTES_PER_TOKEN, Endpoint, Json
from prgate.models.gateway import Session, encode
from prgate.rubric.state import Request

_TOKENS_PER_NUMBER = 12  # in a reply, with its key and punctuation
_ROUNDING = 0.011  # of one probability, which has two decimals


def ask(session: Session, state: State, questions: Mapping[str, Question], stage: str) -> dict[str, Answer]:
    """A valid answer to every question, or a `ModelError` or `BudgetError`."""
    endpoint = session.models.decision
    if endpoint is None:
        raise ModelError("no decision model is set")

    def validate(reply: Json) -> Json:
        answers = reply.get("answers")
        if not isinstance(answers, dict):
            raise ModelError("the provider's reply has no answers")
        return {"answers": {name: _checked(name, q, answers.get(name)) for name, q in questions.items()}}

    request = endpoint.backend.question_request(endpoint, state, questions)
    return {
        name: Answer(
            value=given[given["type"]], confidence=given["confidence"], probabilities=given["probabilities"]
        )
        for name, given in session.call(endpoint, request, stage, validate).body["answers"].items()
    }


def estimate_cost(endpoint: Endpoint, requests: Iterable[Request]) -> tuple[int, float]:
    """The input tokens that these requests would take, and their cost in dollars with their answers."""
    read = written = 0
    for request in requests:
        body = endpoint.backend.question_request(endpoint, request.state, request.questions).body
        read += len(encode(body)) // BYTES_PER_TOKEN
        written += sum(
            _TOKENS_PER_NUMBER * (1 if q.type == "boolean" else 2) for q in request.questions.values()
        )
    return read, endpoint.cost(read, written)


def _checked(name: str, question: Question, answer: object) -> Json:
    if not isinstance(answer, dict):
        raise ModelError(f"the model gave no answer to {name}")
    if answer.get("type") == "refusal":
        raise ModelError(f"the model refused to answer {name}")
    if answer.get("type") != (kind := question.stored_type):
        raise ModelError(f"the model's answer to {name} is not of the type asked")
    value = answer.get(kind)
    if not question.accepts(value):
        raise ModelError(f"the model's answer to {name} is missing, mistyped or out of range")
    confidence, spread = None, None
    if question.type != "boolean":
        confidence, spread = answer.get("confidence"), answer.get("probabilities")
    if not (confidence is None or _is_share(confidence)):
        raise ModelError(f"the model's confidence in {name} is out of range")
    if not (spread is None or _supports(spread, question, value)):
        raise ModelError(f"the model's answer to {name} contradicts its own probabilities")
    return {"type": kind, kind: value, "confidence": confidence, "probabilities": spread}


def _is_share(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1


def _supports(spread: object, question: Question, value: Any) -> bool:
    """Whether the probabilities are valid and agree with the answer. This catches a wrong scale."""
    size = len(question.criteria)
    labels = set(question.criteria) if question.type == "choice" else {str(level) for level in range(size)}
    if not (isinstance(spread, dict) and labels.issuperset(spread) and all(map(_is_share, spread.values()))):
        return False
    if abs(sum(spread.values()) - 1) > 0.05 + _ROUNDING * size:
        return False
    if question.type == "choice":
        return bool(spread.get(value, 0) + _ROUNDING >= max(spread.values()))
    mean = sum(int(level) * share for level, share in spread.items())
    return bool(abs(mean - value) <= 0.5)
