"""Which models to ask. These are settings of a deployment, and never a repository's config."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlsplit

from prgate.domain.errors import InputError
from prgate.domain.loopback import is_loopback
from prgate.models.backend import Backend, Endpoint
from prgate.models.backends.anthropic import ANTHROPIC
from prgate.models.backends.bedrock import BedrockBackend
from prgate.models.backends.chat_backend import ChatBackend
from prgate.models.backends.openai import OPENAI, OPENAI_COMPATIBLE, OpenAIBackend
from prgate.models.backends.system_one import SYSTEM_ONE
from prgate.models.known_models import facts_of
from prgate.models.question_prompt import PROMPT_ID

DEFAULT_MODEL = "jev-1.13.0"
DEFAULT_PRICE = 0.042
_MIN_WINDOW = 6000  # the questions and their answers alone take about this many tokens
_OUTPUT_MARKUP = 5  # output usually costs up to five times as much as input


@dataclass(frozen=True, slots=True)
class Provider:
    backend: Backend | None  # None for Bedrock, whose backend and URL depend on the region
    url: str
    model: str
    key_variable: str


PROVIDERS = {
    "bedrock": Provider(None, "", "global.anthropic.claude-haiku-5-5", "AWS_BEARER_TOKEN_BEDROCK"),
    "anthropic": Provider(ANTHROPIC, "https://api.anthropic.com", "claude-haiku-5-5", "ANTHROPIC_API_KEY"),
    "openai": Provider(OPENAI, "https://api.openai.com/v1", "gpt-6-luna", "OPENAI_API_KEY"),
    "typesafe": Provider(SYSTEM_ONE, "https://api.typesafe.ai", DEFAULT_MODEL, "TYPESAFE_API_KEY"),
    "openrouter": Provider(
        SYSTEM_ONE, "https://openrouter.ai/api", "typesafe/jev-1.13", "OPENROUTER_API_KEY"
    ),
    "system-one": Provider(SYSTEM_ONE, "", DEFAULT_MODEL, "PRGATE_MODEL_KEY"),
}
BACKENDS = {
    each.name: each for each in (SYSTEM_ONE, OPENAI, OPENAI_COMPATIBLE, ANTHROPIC, BedrockBackend(""))
}


@dataclass(frozen=True, slots=True)
class Models:
    decision: Endpoint | None = None
    chat: tuple[Endpoint, ...] = ()  # the first choice, then its fallbacks
    embedding: Endpoint | None = None

    @classmethod
    def from_env(cls, env: Mapping[str, str] = os.environ) -> Self:
        """An empty variable counts as unset. Raises `InputError` for one that cannot be right."""
        values = _set_variables(env)
        decision = _decision(values)
        names = [name.strip() for name in values.get("PRGATE_CHAT_MODEL", "").split(",") if name.strip()]
        name = values.get("PRGATE_EMBEDDING_MODEL")
        embedding = _chat(values, name, decision) if name else None
        if embedding and not isinstance(embedding.backend, OpenAIBackend):
            raise InputError("PRGATE_EMBEDDING_MODEL needs PRGATE_PROVIDER=openai, or PRGATE_CHAT_URL")
        return cls(decision, tuple(_chat(values, name, decision) for name in names), embedding)

    @property
    def decision_or_default(self) -> Endpoint:
        """For showing or pricing requests without sending them."""
        model = os.environ.get("PRGATE_MODEL") or DEFAULT_MODEL
        return self.decision or Endpoint(SYSTEM_ONE, "", model, price=DEFAULT_PRICE)


def provider_of(env: Mapping[str, str]) -> str | None:
    """The provider that is named, or else the one that a System One URL or key implies.

    Other providers' keys are often set for other programs, so they never choose a provider.
    """
    values = _set_variables(env)
    if name := values.get("PRGATE_PROVIDER", "").lower():
        if name not in PROVIDERS:
            raise InputError(
                f"PRGATE_PROVIDER must be one of {', '.join(PROVIDERS)}. "
                "For Azure, vLLM, Ollama or llama.cpp, use openai and set PRGATE_MODEL_URL"
            )
        return name
    if "PRGATE_MODEL_URL" in values:
        return "system-one"
    return next((name for name in ("typesafe", "openrouter") if PROVIDERS[name].key_variable in values), None)


def _set_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in env.items() if value.strip()}


def _decision(values: Mapping[str, str]) -> Endpoint | None:
    if (name := provider_of(values)) is None:
        if "PRGATE_MODEL_KEY" in values:
            raise InputError("PRGATE_MODEL_KEY is set, but neither PRGATE_PROVIDER nor PRGATE_MODEL_URL is")
        return None
    provider = PROVIDERS[name]
    custom_url = _url(values, "PRGATE_MODEL_URL") if "PRGATE_MODEL_URL" in values else ""
    backend, url = (
        (provider.backend, custom_url or provider.url) if provider.backend else _bedrock(values, custom_url)
    )
    if not url:
        raise InputError(f"PRGATE_PROVIDER={name} needs PRGATE_MODEL_URL")
    model, key = values.get("PRGATE_MODEL", provider.model), _model_key(values, name, url)
    if not isinstance(backend, ChatBackend):
        price = _number(values, "PRGATE_MODEL_PRICE", DEFAULT_PRICE)
        output_price = _number(values, "PRGATE_MODEL_OUTPUT_PRICE", 0)
        return Endpoint(
            backend, url, model, key, price, output_price, _number(values, "PRGATE_MODEL_TIMEOUT", 20)
        )
    # Many providers share OpenAI's format, so for that one the host says which it is.
    host = urlsplit(url).hostname
    served_by = host if name == "openai" and host != urlsplit(provider.url).hostname else name
    return Endpoint(
        backend,
        url,
        model,
        key,
        *_prices(values, "PRGATE_MODEL", model, _OUTPUT_MARKUP),
        timeout=_number(values, "PRGATE_MODEL_TIMEOUT", 60),
        window=_window(values, model),
        version_suffix=f" ({served_by}, prompt {PROMPT_ID})",
    )


def _bedrock(values: Mapping[str, str], url: str) -> tuple[Backend, str]:
    in_url = re.search(r"\bbedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.", url)
    region = (
        in_url[1]
        if in_url
        else values.get("AWS_REGION") or values.get("AWS_DEFAULT_REGION") or _profile_region()
    )
    if not (region and re.fullmatch(r"[a-z0-9-]+", region)):
        raise InputError("PRGATE_PROVIDER=bedrock needs a region: set AWS_REGION, such as to us-east-1")
    for name in ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"):
        url = url or (_url(values, name) if name in values else "")
    return BedrockBackend(region), url or f"https://bedrock-runtime.{region}.amazonaws.com"


def _profile_region() -> str | None:
    import boto3
    from botocore.exceptions import BotoCoreError

    try:
        return boto3.Session().region_name
    except BotoCoreError as error:
        raise InputError(f"AWS: {error}") from error


def _model_key(values: Mapping[str, str], name: str, url: str) -> str:
    """A provider's own key goes only to that provider, or to a proxy for it on this machine."""
    provider, host = PROVIDERS[name], urlsplit(url).hostname or ""
    if "PRGATE_MODEL_KEY" in values and ("PRGATE_PROVIDER" in values or name == "system-one"):
        return _key(values, "PRGATE_MODEL_KEY")
    is_own = host.endswith(".amazonaws.com") if name == "bedrock" else host == urlsplit(provider.url).hostname
    key = _key(values, provider.key_variable) if is_own or is_loopback(url) else ""
    if is_own and not key and name != "bedrock":
        raise InputError(f"PRGATE_PROVIDER={name} needs a key in {provider.key_variable} or PRGATE_MODEL_KEY")
    return key


def _chat(values: Mapping[str, str], model: str, decision: Endpoint | None) -> Endpoint:
    """The line reviewer's model: at its own URL, at the decision model's provider, or at OpenRouter."""
    price, output_price = _prices(values, "PRGATE_CHAT", model, 1)
    if "PRGATE_CHAT_URL" in values:
        base = Endpoint(
            OPENAI_COMPATIBLE, _url(values, "PRGATE_CHAT_URL"), model, _key(values, "PRGATE_CHAT_KEY")
        )
    elif decision and isinstance(decision.backend, ChatBackend):
        window = decision.window if model == decision.model else None
        base = Endpoint(decision.backend, decision.url, model, decision.key, window=window)
        if model == decision.model and not values.keys() & {"PRGATE_CHAT_PRICE", "PRGATE_CHAT_OUTPUT_PRICE"}:
            price, output_price = decision.price, decision.output_price
    elif "OPENROUTER_API_KEY" in values:
        url = PROVIDERS["openrouter"].url + "/v1"
        base = Endpoint(OPENAI_COMPATIBLE, url, model, _key(values, "OPENROUTER_API_KEY"))
    else:
        raise InputError(
            f"the model {model} needs PRGATE_PROVIDER (bedrock, anthropic or openai), "
            "PRGATE_CHAT_URL or OPENROUTER_API_KEY"
        )
    return replace(
        base, price=price, output_price=output_price, timeout=_number(values, "PRGATE_CHAT_TIMEOUT", 90)
    )


def _prices(values: Mapping[str, str], prefix: str, model: str, markup: float) -> tuple[float, float]:
    """The prices in and out. If only the first is given, the second is `markup` times that."""
    listed = facts_of(model)
    price = _number(values, f"{prefix}_PRICE", listed.price)
    output_price = price * markup if f"{prefix}_PRICE" in values else listed.output_price
    return price, _number(values, f"{prefix}_OUTPUT_PRICE", output_price)


def _window(values: Mapping[str, str], model: str) -> int | None:
    if "PRGATE_MODEL_WINDOW" not in values:
        return facts_of(model).window
    given = values["PRGATE_MODEL_WINDOW"]
    if not (re.fullmatch(r"[0-9]{1,9}", given) and int(given) >= _MIN_WINDOW):
        raise InputError(f"PRGATE_MODEL_WINDOW must be a whole number of tokens, from {_MIN_WINDOW} up")
    return int(given)


def _url(values: Mapping[str, str], name: str) -> str:
    url = values[name].rstrip("/")
    try:
        parts = urlsplit(url)
        plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query or parts.fragment)
        if plain and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(url))):
            return url
    except ValueError:
        pass
    hint = ". For Azure, give only the host, and the deployment as the model" * ("api-version=" in url)
    raise InputError(f"{name} must be an https URL, or http on loopback, with no password or query{hint}")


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
