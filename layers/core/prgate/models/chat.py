"""Asks a chat model for a reply of a given shape, falling back to the next model if one fails."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from prgate.domain.errors import ModelError, TooLongError
from prgate.domain.masked import Masked
from prgate.models.backend import Endpoint, Json
from prgate.models.backends.chat_backend import ChatBackend, Prompt, reply_tokens
from prgate.models.gateway import Session

MAX_TOKENS = 8000  # a model's reasoning counts against it too

Shape = TypeVar("Shape", bound=BaseModel)


def complete(
    session: Session, system: str, user: Masked, shape: type[Shape], stage: str, until: float | None = None
) -> Shape:
    """The first valid reply of the chat models, in their order. Raises `ModelError` or `BudgetError`.

    `until` is a deadline on `time.monotonic`. Each model but the last gets two thirds of the time left.
    """
    failures: list[ModelError] = []
    for place, endpoint in enumerate(session.models.chat, 1):
        if until is not None:
            if (left := until - time.monotonic()) <= 0:
                break
            share = 1 if place == len(session.models.chat) else 2 / 3
            endpoint = replace(endpoint, timeout=min(endpoint.timeout, left * share))
        try:
            return _ask(session, endpoint, system, user, shape, stage)
        except ModelError as error:
            failures.append(error)
    if not failures:
        raise ModelError("no time was left to ask" if session.models.chat else "no chat model is set")
    raise next((error for error in failures if isinstance(error, TooLongError)), failures[0])


def _ask(
    session: Session, endpoint: Endpoint, system: str, user: Masked, shape: type[Shape], stage: str
) -> Shape:
    def parsed(reply: Json) -> Shape:
        match reply.get("choices"):
            case [{"message": {"content": str(text)}}]:
                with suppress(ValidationError):
                    return shape.model_validate_json(text)
        raise ModelError("the chat model's reply is not the JSON that was asked for")

    backend = endpoint.backend
    if not isinstance(backend, ChatBackend):
        raise ModelError(f"{endpoint.model} answers typed questions only, and is not a chat model")
    schema = shape.model_json_schema()
    prompt = Prompt(
        system, user, schema["title"].lower(), _strict(schema), reply_tokens(endpoint, MAX_TOKENS)
    )
    request = replace(
        backend.chat_request(endpoint, prompt), parse=lambda reply: _cached_form(backend.json_text(reply))
    )
    return parsed(
        session.call(endpoint, request, stage, lambda r: _cached_form(parsed(r).model_dump_json())).body
    )


def _cached_form(text: str) -> Json:
    return {"choices": [{"message": {"content": text}}]}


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
