"""OpenAI's Chat Completions API, which Azure, vLLM, Ollama, llama.cpp and others offer too."""

import re
from urllib.parse import urlsplit

from prgate.models.backend import Endpoint, Json, ModelRequest, TokenUsage
from prgate.models.backends.chat_backend import ChatBackend, Prompt, stopped_early
from prgate.models.transport import bearer, post

_PATH = "/chat/completions"
_REFUSES_MAX_TOKENS = re.compile(r"gpt-[5-9]|o\d")


class OpenAIBackend(ChatBackend):
    def __init__(self, name: str, limit_key: str) -> None:
        self.name = name
        self._limit_key = limit_key

    def base_url(self, url: str) -> str:
        """Adds the /v1 that a bare host, OpenRouter's /api and Groq's or Azure's /openai lack."""
        url = url.removesuffix(_PATH)
        url += "/openai" if url.endswith((".azure.com", ".azure.us", ".azure.cn")) else ""
        return url + "/v1" if urlsplit(url).path in ("", "/api", "/openai") else url

    def chat_request(self, endpoint: Endpoint, prompt: Prompt) -> ModelRequest:
        schema = {"name": prompt.schema_name, "strict": True, "schema": prompt.schema}
        limit_key = "max_completion_tokens" if _REFUSES_MAX_TOKENS.match(endpoint.model) else self._limit_key
        body = {
            "model": endpoint.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            limit_key: prompt.max_tokens,
        }
        return ModelRequest(_PATH, body, max_output_tokens=prompt.max_tokens)

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        return post(endpoint.base_url + path, bearer(endpoint.key), content, timeout)

    def usage(self, reply: Json) -> TokenUsage:
        return TokenUsage.read(reply.get("usage"), "prompt_tokens", "completion_tokens", "cost")

    def text(self, reply: Json) -> str:
        match reply.get("choices"):
            case [{"message": {"refusal": str(refusal)}}, *_] if refusal:
                raise stopped_early("refusal")
            case [{"finish_reason": reason}, *_] if reason not in ("stop", "eos", None):
                raise stopped_early(reason)
            case [{"message": {"content": str(text)}}, *_]:
                return text
        raise stopped_early(None)


OPENAI = OpenAIBackend("openai", "max_completion_tokens")
# For PRGATE_CHAT_URL, whose cached replies are keyed by requests with the older name.
OPENAI_COMPATIBLE = OpenAIBackend("openai-compatible", "max_tokens")
