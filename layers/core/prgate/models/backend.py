"""The interface between the gateway and a provider's wire format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from prgate.domain.errors import ModelError
from prgate.domain.questions import Question, State
from prgate.models.known_models import is_alias

Json = dict[str, Any]
BYTES_PER_TOKEN = 3  # a cautious estimate, since tokenizers differ and some are not public


class UnansweredError(ModelError):
    """The request may have been served, and so billed, though no usable reply came."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One model at one provider."""

    backend: "Backend"
    url: str
    model: str
    key: str = field(default="", repr=False)
    price: float = 0.0  # dollars per million input tokens
    output_price: float = 0.0
    timeout: float = 20.0
    window: int | None = None  # the tokens that a request and its reply may take, if that is known
    version_suffix: str = ""  # names the provider and the prompt, which move a chat model's answers too
    pinned: bool = False  # treat an alias as a fixed id, once a run has seen which version it serves

    @property
    def base_url(self) -> str:
        return self.backend.base_url(self.url)

    @property
    def is_alias(self) -> bool:
        """Whether the id can come to mean another model, so that a cached reply may be out of date."""
        return is_alias(self.model) and not self.pinned

    @property
    def max_state_bytes(self) -> int | None:
        return self.backend.max_state_bytes(self)

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return input_tokens * (self.price / 1e6) + output_tokens * (self.output_price / 1e6)


@dataclass(frozen=True, slots=True)
class ModelRequest:
    path: str
    body: Json  # holds masked text only
    parse: Callable[[Json], Json] = dict  # turns the provider's reply into the form that is cached
    max_output_tokens: int = 0
    prompt_tokens: int = 0  # an estimate, where the request must fit a window


@dataclass(frozen=True, slots=True)
class TokenUsage:
    """What the provider says that a call used. None where it does not say."""

    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: float | None = None

    @staticmethod
    def read(usage: object, *keys: str) -> "TokenUsage":
        """Reads the fields, in order, from these keys of a reply's usage. Implausible numbers are ignored."""
        values = map(usage.get, keys) if isinstance(usage, dict) else ()
        return TokenUsage(*(v if type(v) in (int, float) and 0 <= (v or 0) < 1e9 else None for v in values))


class Backend(ABC):
    """One wire format. Every method raises `ModelError` for a reply that cannot be used."""

    name: str  # stored with a benchmark's run, so that its cached replies can be found again

    def base_url(self, url: str) -> str:
        return url

    @abstractmethod
    def question_request(
        self, endpoint: Endpoint, state: State, questions: Mapping[str, Question]
    ) -> ModelRequest:
        """A request whose reply parses to the form that `prgate.models.answers` checks."""

    @abstractmethod
    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        """Makes one attempt, and returns the provider's reply."""

    def max_state_bytes(self, endpoint: Endpoint) -> int | None:
        """How much of a change fits in one request. None keeps the usual size of a chunk."""
        return None

    def usage(self, reply: Json) -> TokenUsage:
        return TokenUsage.read(reply.get("usage"), "input_tokens", "output_tokens", "cost")

    def version(self, endpoint: Endpoint, reply: Json) -> str:
        """The model version that served the reply."""
        name = reply.get("model")
        if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= 200):
            raise ModelError("the provider's reply does not name the model's version")
        return name
