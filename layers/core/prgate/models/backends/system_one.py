"""System One: the API of decision models such as Jev, which answer typed questions directly."""

from collections.abc import Mapping

from prgate.domain.questions import Question, State
from prgate.models.backend import Backend, Endpoint, Json, ModelRequest
from prgate.models.transport import post


class SystemOneBackend(Backend):
    def question_request(
        self, endpoint: Endpoint, state: State, questions: Mapping[str, Question]
    ) -> ModelRequest:
        return ModelRequest("/v1/systemone", request_body(endpoint.model, state, questions))

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        return post(endpoint, path, content, timeout)


def request_body(model: str, state: State, questions: Mapping[str, Question]) -> Json:
    asked = {
        name: {"type": q.stored_type, "instructions": q.instructions, "criteria": q.criteria}
        for name, q in questions.items()
    }
    return {"model": model, "state": state, "questions": asked}


SYSTEM_ONE = SystemOneBackend()
