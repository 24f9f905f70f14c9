"""The OpenAI-compatible chat API, for replies of a given shape."""

import re
import time
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from prgate.domain.errors import ModelError, TooLongError
from prgate.domain.masked import Masked
from prgate.models.gateway import Session
from prgate.models.settings import Endpoint

PATH = "/chat/completions"
MAX_TOKENS = 8000  # a model's reasoning counts against it too

Shape = TypeVar("Shape", bound=BaseModel)

# Some servers leave a model's reasoning, or its code fence, around the JSON.
_REASONING = re.compile(r"\A\s*<(think|reasoning)>.*?</\1>", re.DOTALL)


def versioned(endpoint: Endpoint) -> Endpoint:
    """Adds the /v1 that a bare host, OpenRouter's /api and Groq's or Bedrock's /openai are known to lack."""
    url = endpoint.url.removesuffix(PATH)
    return replace(endpoint, url=url + "/v1" if urlsplit(url).path in ("", "/api", "/openai") else url)


def complete(
    session: Session, system: str, user: Masked, shape: type[Shape], stage: str, until: float | None = None
) -> Shape:
    """The first valid reply of the chat models, in their order. Raises `ModelError` or `BudgetError`.

    `until` is a time of `time.monotonic`. A model that hangs leaves part of it to those after it.
    """
    failures: list[ModelError] = []
    for place, endpoint in enumerate(session.models.chat, 1):
        if until is not None:
            if (left := until - time.monotonic()) <= 0:
                break
            share = 1 if place == len(session.models.chat) else 2 / 3
            endpoint = replace(endpoint, timeout=min(endpoint.timeout, left * share))
        try:
            return _ask(session, versioned(endpoint), system, user, shape, stage)
        except ModelError as error:
            failures.append(error)
    if not failures:
        raise ModelError("no time was left to ask" if session.models.chat else "no chat model is set")
    raise next((error for error in failures if isinstance(error, TooLongError)), failures[0])


def _ask(
    session: Session, endpoint: Endpoint, system: str, user: Masked, shape: type[Shape], stage: str
) -> Shape:
    def validate(reply: dict[str, Any]) -> dict[str, Any]:
        try:
            kept = shape.model_validate_json(_content(reply))
        except ValidationError:
            raise ModelError("the chat model's reply is not the JSON that was asked for") from None
        return {"choices": [{"message": {"content": kept.model_dump_json()}}]}

    schema = {"name": shape.__name__.lower(), "strict": True, "schema": _strict(shape.model_json_schema())}
    body = {
        "model": endpoint.model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_tokens": MAX_TOKENS,
    }
    return shape.model_validate_json(_content(session.call(endpoint, PATH, body, stage, validate).body))


def _content(reply: dict[str, Any]) -> str:
    match reply.get("choices"):
        case [{"finish_reason": "length"}, *_]:
            raise ModelError("the chat model's reply was cut off at its token limit")
        case [{"message": {"content": str(text)}}, *_] if text.strip():
            bare = _REASONING.sub("", text).strip()
            return bare.removeprefix("```json").removeprefix("```").removesuffix("```")
    raise ModelError("the chat model refused, or gave an empty reply")


def _strict(schema: dict[str, Any], shared: dict[str, Any] | None = None) -> dict[str, Any]:
    """The part of JSON Schema that every provider takes: no references, no bounds, every key required."""
    shared = schema.get("$defs", {}) if shared is None else shared
    if "$ref" in schema:
        return _strict(shared[schema["$ref"].rpartition("/")[2]], shared)
    plain: dict[str, Any] = {key: schema[key] for key in ("type", "enum", "description") if key in schema}
    if "anyOf" in schema:
        plain["anyOf"] = [_strict(option, shared) for option in schema["anyOf"]]
    if "items" in schema:
        plain["items"] = _strict(schema["items"], shared)
    if "properties" in schema:
        members = {name: _strict(member, shared) for name, member in schema["properties"].items()}
        plain |= {"properties": members, "required": list(members), "additionalProperties": False}
    return plain
