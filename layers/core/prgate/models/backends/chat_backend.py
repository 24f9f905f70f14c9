"""What the backends of all chat models share."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from prgate.domain.errors import ModelError
from prgate.domain.masked import Masked
from prgate.domain.questions import Question, State
from prgate.models.backend import Backend, Endpoint, Json, ModelRequest

# Some servers leave a model's reasoning, or its code fence, around the JSON.
_REASONING = re.compile(r"\A\s*<(think|reasoning)>.*?</\1>", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Prompt:
    """One question to a chat model, whose reply must be JSON that fits `schema`."""

    system: str
    user: Masked
    schema_name: str
    schema: Json
    max_tokens: int


class ChatBackend(Backend):
    @abstractmethod
    def chat_request(self, endpoint: Endpoint, prompt: Prompt) -> ModelRequest: ...

    @abstractmethod
    def text(self, reply: Json) -> str:
        """The model's message, if the model ended it normally."""

    def json_text(self, reply: Json) -> str:
        bare = _REASONING.sub("", self.text(reply)).strip()
        return bare.removeprefix("```json").removeprefix("```").removesuffix("```")

    def question_request(
        self, endpoint: Endpoint, state: State, questions: Mapping[str, Question]
    ) -> ModelRequest:
        raise ModelError(f"{endpoint.model} is a chat model, and is not asked typed questions")
