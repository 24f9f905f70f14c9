"""Anthropic's Messages API."""

from prgate.models.backend import Endpoint, Json, ModelRequest
from prgate.models.backends.chat_backend import ChatBackend, Prompt, stopped_early, thinking_off
from prgate.models.transport import bearer, post

API_VERSION = "2026-10-21"  # that of the SDK against whose types the requests are tested


class AnthropicBackend(ChatBackend):
    name = "anthropic"

    def base_url(self, url: str) -> str:
        return url.removesuffix("/messages").removesuffix("/v1")

    def chat_request(self, endpoint: Endpoint, prompt: Prompt) -> ModelRequest:
        body = {
            "model": endpoint.model,
            "max_tokens": prompt.max_tokens,
            "system": prompt.system,
            "messages": [{"role": "user", "content": prompt.user}],
            "output_config": {"format": {"type": "json_schema", "schema": prompt.schema}},
            **thinking_off(endpoint.model),
        }
        return ModelRequest("/v1/messages", body, max_output_tokens=prompt.max_tokens)

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        headers = {"anthropic-version": API_VERSION, **bearer(endpoint.key)}
        return post(endpoint.base_url + path, headers, content, timeout)

    def text(self, reply: Json) -> str:
        blocks = reply.get("content")
        if reply.get("stop_reason") != "end_turn" or not isinstance(blocks, list):
            raise stopped_early(reply.get("stop_reason"))
        texts = (block.get("text") for block in blocks if isinstance(block, dict))  # thinking has no `text`
        return "".join(text for text in texts if isinstance(text, str))


ANTHROPIC = AnthropicBackend()
