"""One POST to a model's server, and what its failure means.

No error quotes the server's reply, which can echo the diff.
"""

import json
import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from threading import Lock
from typing import Any

import httpx

from prgate.domain.errors import ModelError, TooLongError
from prgate.domain.loopback import is_loopback
from prgate.models.backend import Endpoint, UnansweredError

_MAX_REPLY_BYTES = 16 << 20
_FINAL = {
    400: "the provider refused the request, perhaps for an unknown model id",
    401: "the provider refused the key",
    402: "the provider's account is out of credit",
    403: "the provider refused the key",
    404: "the provider has no such model or URL",
    422: "the provider refused the request's shape",
}
_TOO_LONG = (
    b"max_tokens_exceeded",
    b"context_length_exceeded",
    b"exceed_context_size",
    b"maximum context length",
)
_connecting = Lock()


def post(endpoint: Endpoint, path: str, content: bytes, timeout: float) -> dict[str, Any]:
    headers = {"Content-Type": "application/json", "User-Agent": "prgate"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    with _connecting:
        client = _client(endpoint.url.startswith("https:"), is_loopback(endpoint.url))
    # httpx times each read alone, so a very slow reply would never time out.
    deadline = time.monotonic() + timeout
    data = bytearray()
    try:
        url = endpoint.base_url + path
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
    return _checked(response, bytes(data))


@cache
def _client(tls: bool, loopback: bool) -> httpx.Client:
    # Loading the certificates is a good part of a short run, and plain http has no use for them.
    return httpx.Client(verify=tls, trust_env=not loopback)


def _checked(response: httpx.Response, data: bytes) -> dict[str, Any]:
    try:
        body = json.loads(data, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        body = None
    status = response.status_code
    if status == 200 and not isinstance(body, dict):
        raise UnansweredError("the provider's reply is empty, cut short or not JSON", transient=True)
    if status == 200 and body.get("error") is None:
        return dict(body)
    if status == 200:
        code = body["error"].get("code") if isinstance(body["error"], dict) else None
        status = code if type(code) is int and 400 <= code < 600 else 502
    if status == 413 or (status == 400 and any(sign in data for sign in _TOO_LONG)):
        raise TooLongError(f"the provider found the request too long (HTTP {status})")
    if status == 403 and body is None:
        raise ModelError("the provider's firewall refused this diff for its content (HTTP 403)")
    if status in (408, 429) or status >= 500:
        cause = "is limiting our rate" if status == 429 else "is unavailable"
        wait = _retry_after(response.headers)
        raise ModelError(f"the provider {cause} (HTTP {status})", transient=True, retry_after=wait)
    raise ModelError(f"{_FINAL.get(status, 'the provider gave no answer')} (HTTP {status})")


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
