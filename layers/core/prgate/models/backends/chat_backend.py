"""What the backends of all chat models share."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from prgate.domain.errors import ModelError, TooLongError
from prgate.domain.masked import Masked
from prgate.domain.questions import Question, State
from prgate.models.backend import BYTES_PER_TOKEN, Backend, Endpoint, Json, ModelRequest
from prgate.models.question_prompt import parse_answers, reply_schema, system_text, user_text

_ANSWER_TOKENS = 4000  # the answers take about 300, and a model's reasoning counts too
_QUESTIONS_BYTES = 11_000  # what the instructions and the built-in questions take of a request
_MAX_STATE_BYTES = 96_000  # even in a large window, since models overlook more in a longer text
# Some servers leave a model's reasoning, or its code fence, around the JSON.
_REASONING = re.compile(r"\A\s*<(think|reasoning)>.*?</\1>", re.DOTALL)
# Why a model stopped early, under the names of all three APIs.
_STOPS = {
    "the model's reply was cut off at its token limit": ("length", "max_tokens"),
    "the model refused to answer": ("refusal",),
    "the provider's content filter blocked the reply": (
        "content_filter",
        "content_filtered",
        "guardrail_intervened",
    ),
    "the model's reply is not the JSON that was asked for": (
        "malformed_model_output",
        "malformed_tool_use",
        "schema_enforcement_failed",
    ),
}


@dataclass(frozen=True, slots=True)
class Prompt:
    """One message to a chat model, whose reply must be JSON that fits `schema`."""

    system: str
    user: Masked
    schema_name: str
    schema: Json
    max_tokens: int


class ChatBackend(Backend):
    @abstractmethod
    def chat_request(self, endpoint: Endpoint, prompt: Prompt) -> ModelRequest:
        """A request whose reply `text` can read."""

    @abstractmethod
    def text(self, reply: Json) -> str:
        """The model's message, if the model ended it normally."""

    def json_text(self, reply: Json) -> str:
        if not (bare := _REASONING.sub("", self.text(reply)).strip()):
            raise ModelError("the model gave an empty reply")
        return bare.removeprefix("```json").removeprefix("```").removesuffix("```")

    def question_request(
        self, endpoint: Endpoint, state: State, questions: Mapping[str, Question]
    ) -> ModelRequest:
        system, user, max_tokens = system_text(questions), user_text(state), reply_tokens(endpoint)
        size = len((system + user).encode(errors="replace"))
        request = self.chat_request(
            endpoint, Prompt(system, user, "answers", reply_schema(questions), max_tokens)
        )

        def parse(reply: Json) -> Json:
            is_ollama = reply.get("system_fingerprint") == "fp_ollama"
            _check_whole_prompt_was_read(size, self.usage(reply).input_tokens, is_ollama)
            return parse_answers(self.json_text(reply), questions)

        return ModelRequest(request.path, request.body, parse, max_tokens, size // BYTES_PER_TOKEN)

    def max_state_bytes(self, endpoint: Endpoint) -> int | None:
        if endpoint.window is None:
            return None
        room = (endpoint.window - reply_tokens(endpoint)) * BYTES_PER_TOKEN - _QUESTIONS_BYTES
        return min(room, _MAX_STATE_BYTES)

    def version(self, endpoint: Endpoint, reply: Json) -> str:
        """Where the reply names no version, as Bedrock's never does, the requested id stands in."""
        return endpoint.model if reply.get("model") in (None, "") else super().version(endpoint, reply)


def stopped_early(reason: object) -> ModelError:
    """The error for a reply that did not end normally."""
    if reason == "model_context_window_exceeded":
        return TooLongError("the request and its reply do not fit in the model's window")
    causes = (cause for cause, reasons in _STOPS.items() if reason in reasons)
    return ModelError(next(causes, "the model's reply is empty, or did not end normally"))


def thinking_off(model: str) -> Json:
    """Haiku 5.5 thinks by default, which multiplies the time and the cost of an answer."""
    return {"thinking": {"type": "disabled"}} if "claude-haiku-5-5" in model else {}


def reply_tokens(endpoint: Endpoint, wanted: int = _ANSWER_TOKENS) -> int:
    """A server refuses a request whose limit for the reply leaves no room in the window."""
    return min(wanted, endpoint.window // 4) if endpoint.window else wanted


def _check_whole_prompt_was_read(size: int, tokens: float | None, is_ollama: bool) -> None:
    """Ollama silently cuts a long prompt to its window, and would then answer about part of the diff.

    The signs are a token count that is about a power of two, and one that is too small for the prompt.
    Where the reply says that it is Ollama's, either is enough. A proxy can hide that.
    """
    if not tokens:
        return
    fills_a_window = any(abs(tokens - 2**power) <= 8 for power in range(10, 18))
    if (fills_a_window and (is_ollama or tokens * 5 < size)) or (is_ollama and tokens * 8 < size):
        raise TooLongError("the server cut the prompt short: raise its window, and set PRGATE_MODEL_WINDOW")
