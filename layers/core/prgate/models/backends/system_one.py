"""System One: the API of decision models such as Jev, which answer typed questions directly."""

from collections.abc import Mapping

from prgate.domain.questions import Question, State
from prgate.models.backend import Backend, Endpoint, Json, ModelRequest
from prgate.models.transport import bearer, post


class SystemOneBackend(Backend):
    name = "system-one"

    def question_request(
        self, endpoint: Endpoint, state: State, questions: Mapping[str, Question]
    ) -> ModelRequest:
        asked = {
            name: {"type": q.stored_type, "instructions": q.instructions, "criteria": q.criteria}
            for name, q in questions.items()
        }
        return ModelRequest("/v1/systemone", {"model": endpoint.model, "state": state, "questions": asked})

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        return post(endpoint.base_url + path, bearer(endpoint.key), content, timeout)


SYSTEM_ONE = SystemOneBackend()
