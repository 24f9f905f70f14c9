"""One POST to a model's server, with a deadline and a limit on the reply's size."""

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from threading import Lock
from typing import Any

import httpx

from prgate.domain.errors import ModelError
from prgate.domain.loopback import is_loopback
from prgate.models.backend import UnansweredError
from prgate.models.http_errors import error_for

_MAX_REPLY_BYTES = 16 << 20
_connecting = Lock()


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def post(url: str, own_headers: Mapping[str, str], content: bytes, timeout: float) -> dict[str, Any]:
    """The reply's JSON object. Raises `ModelError`."""
    headers = {"Content-Type": "application/json", "User-Agent": "prgate", **own_headers}
    with _connecting:
        client = _client(url.startswith("https:"), is_loopback(url))
    # httpx times each read alone, so a very slow reply would never time out.
    deadline = time.monotonic() + timeout
    data = bytearray()
    try:
        with client.stream("POST", url, content=content, headers=headers, timeout=timeout) as response:
            for part in response.iter_bytes():
                data += part
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow")
                if len(data) > _MAX_REPLY_BYTES:
                    raise UnansweredError("the provider's reply is too large to be an answer")
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise ModelError("the provider cannot be reached", transient=True) from error
    except httpx.TimeoutException as error:
        raise UnansweredError(f"the provider timed out after {timeout:.0f} s", transient=True) from error
    except httpx.HTTPError as error:
        raise UnansweredError("the provider's reply was cut short", transient=True) from error
    return _checked(response, bytes(data), has_key="Authorization" in headers)


@cache
def _client(tls: bool, loopback: bool) -> httpx.Client:
    # Loading the certificates is a good part of a short run, and plain http has no use for them.
    return httpx.Client(verify=tls, trust_env=not loopback)


def parse_json(text: str | bytes) -> Any:
    """None for text that is not JSON, or that repeats a key."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None


def _checked(response: httpx.Response, data: bytes, has_key: bool) -> dict[str, Any]:
    body, status = parse_json(data), response.status_code
    if status == 200 and not isinstance(body, dict):
        raise UnansweredError("the provider's reply is empty, cut short or not JSON", transient=True)
    if status == 200 and body.get("error") is None:
        return dict(body)
    if status == 200:  # OpenRouter can send an error inside a 200
        code = body["error"].get("code") if isinstance(body["error"], dict) else None
        status = code if type(code) is int and 400 <= code < 600 else 502
    if status == 401 and not has_key:
        raise ModelError("the server wants a key: set PRGATE_MODEL_KEY, or PRGATE_CHAT_KEY (HTTP 401)")
    raise error_for(status, data, is_json=body is not None, retry_after=_retry_after(response.headers))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("of two answers under one key, neither can be trusted")
    return members


def _retry_after(headers: httpx.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if 0 <= (seconds := float(headers.get(name, "")) * unit) < math.inf:
                return seconds
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(str(headers.get("retry-after"))).timestamp() - time.time())
    return None
