"""OpenAI's Chat Completions API, which many other servers offer too."""

from urllib.parse import urlsplit

from prgate.domain.errors import ModelError
from prgate.models.backend import Endpoint, Json, ModelRequest, TokenUsage
from prgate.models.backends.chat_backend import ChatBackend, Prompt
from prgate.models.transport import post

_PATH = "/chat/completions"


class OpenAIBackend(ChatBackend):
    def base_url(self, url: str) -> str:
        """Adds the /v1 that a bare host, OpenRouter's /api and Groq's or Azure's /openai lack."""
        url = url.removesuffix(_PATH)
        return url + "/v1" if urlsplit(url).path in ("", "/api", "/openai") else url

    def chat_request(self, endpoint: Endpoint, prompt: Prompt) -> ModelRequest:
        schema = {"name": prompt.schema_name, "strict": True, "schema": prompt.schema}
        body = {
            "model": endpoint.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_tokens": prompt.max_tokens,
        }
        return ModelRequest(_PATH, body, max_output_tokens=prompt.max_tokens)

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        return post(endpoint, path, content, timeout)

    def usage(self, reply: Json) -> TokenUsage:
        return TokenUsage.read(reply.get("usage"), "prompt_tokens", "completion_tokens", "cost")

    def text(self, reply: Json) -> str:
        match reply.get("choices"):
            case [{"finish_reason": "length"}, *_]:
                raise ModelError("the chat model's reply was cut off at its token limit")
            case [{"message": {"content": str(text)}}, *_] if text.strip():
                return text
        raise ModelError("the chat model refused, or gave an empty reply")


OPENAI = OpenAIBackend()
