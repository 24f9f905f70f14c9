"""Which models to ask. These are settings of a deployment, and never a repository's config."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from prgate.domain.errors import InputError
from prgate.domain.loopback import is_loopback
from prgate.models.backend import Endpoint
from prgate.models.backends.openai import OPENAI
from prgate.models.backends.system_one import SYSTEM_ONE

DEFAULT_MODEL = "jev-1.13.0"
DEFAULT_PRICE = 0.042
# By the variable that holds its key: a provider's base URL, and its id for the default model.
_PROVIDERS = {
    "TYPESAFE_API_KEY": ("https://api.typesafe.ai", DEFAULT_MODEL),
    "OPENROUTER_API_KEY": ("https://openrouter.ai/api", "typesafe/jev-1.13"),
}


@dataclass(frozen=True, slots=True)
class Models:
    decision: Endpoint | None = None
    chat: tuple[Endpoint, ...] = ()  # the first choice, then its fallbacks
    embedding: Endpoint | None = None

    @classmethod
    def from_env(cls, env: Mapping[str, str] = os.environ) -> Self:
        """An empty variable counts as unset. Raises `InputError` for one that cannot be right."""
        values = {name: value.strip() for name, value in env.items() if value.strip()}
        names = [name.strip() for name in values.get("PRGATE_CHAT_MODEL", "").split(",") if name.strip()]
        embedding = values.get("PRGATE_EMBEDDING_MODEL")
        return cls(
            _decision(values),
            tuple(_chat(values, name) for name in names),
            _chat(values, embedding) if embedding else None,
        )


def _decision(values: Mapping[str, str]) -> Endpoint | None:
    # A provider's own key goes to that provider alone, whatever URL is set beside it.
    if "PRGATE_MODEL_URL" in values:
        key, url, model = "PRGATE_MODEL_KEY", _url(values, "PRGATE_MODEL_URL"), DEFAULT_MODEL
    elif key := next((name for name in _PROVIDERS if name in values), ""):
        url, model = _PROVIDERS[key]
    elif "PRGATE_MODEL_KEY" in values:
        raise InputError("PRGATE_MODEL_KEY is set, but PRGATE_MODEL_URL is not")
    else:
        return None
    return Endpoint(
        SYSTEM_ONE,
        url,
        values.get("PRGATE_MODEL", model),
        _key(values, key),
        _number(values, "PRGATE_MODEL_PRICE", DEFAULT_PRICE),
        timeout=_number(values, "PRGATE_MODEL_TIMEOUT", 20),
    )


def _chat(values: Mapping[str, str], model: str) -> Endpoint:
    if "PRGATE_CHAT_URL" in values:
        key, url = "PRGATE_CHAT_KEY", _url(values, "PRGATE_CHAT_URL")
    elif (key := "OPENROUTER_API_KEY") in values:
        url = _PROVIDERS[key][0] + "/v1"
    else:
        raise InputError(f"the model {model} needs PRGATE_CHAT_URL, or OPENROUTER_API_KEY")
    price, timeout = _number(values, "PRGATE_CHAT_PRICE", 0), _number(values, "PRGATE_CHAT_TIMEOUT", 90)
    return Endpoint(OPENAI, url, model, _key(values, key), price, price, timeout)


def _url(values: Mapping[str, str], name: str) -> str:
    url = values[name].rstrip("/")
    try:
        parts = urlsplit(url)
        plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query or parts.fragment)
        if plain and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(url))):
            return url
    except ValueError:
        pass
    raise InputError(f"{name} must be an https URL, or http on loopback, with no password or query")


def _key(values: Mapping[str, str], name: str) -> str:
    key = values.get(name, "")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name} holds a character that no key has: copy it again")
    return key


def _number(values: Mapping[str, str], name: str, default: float) -> float:
    try:
        number = float(values.get(name, default))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{name} must be a number from 0 up, such as 0.042")
    return number
