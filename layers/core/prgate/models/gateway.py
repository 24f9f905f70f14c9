"""Look up, reserve, call, validate, settle, store."""

import hashlib
import json
import logging
import math
import os
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from prgate.domain.change import Subject
from prgate.domain.errors import ModelError
from prgate.domain.evidence import ModelCall
from prgate.domain.replies import Budget, ReplyCache, StoredReply
from prgate.models.budget import RunBudget
from prgate.models.settings import Endpoint, Models
from prgate.models.transport import UnansweredError, post

BYTES_PER_TOKEN = 3  # there is no public tokenizer
PATIENCE = 10.0  # seconds of retrying, where no queue will try again later

# Takes a reply and gives what to keep of it, which it must accept in turn. Raises `ModelError`.
Validator = Callable[[dict[str, Any]], dict[str, Any]]
log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Gateway:
    models: Models
    cache: ReplyCache | None = None
    budget: Budget = field(default_factory=RunBudget)
    patience: float = 0.0  # seconds for which a transient error is retried in place
    offline: bool = False  # serve stored replies alone, for an alias too
    on_request: Callable[[str, Mapping[str, Any]], None] | None = None  # told each stage's request bodies

    def session(self, subject: Subject, salt: str = "") -> "Session":
        """`salt` joins every request's hash, so that a benchmark's runs are each asked afresh."""
        return Session(self, subject, salt)


@dataclass(frozen=True, slots=True)
class Reply:
    body: dict[str, Any]
    call: ModelCall


class Session:
    """The calls of one judgment. Safe to share between threads."""

    def __init__(self, gateway: Gateway, subject: Subject, salt: str) -> None:
        self.models = gateway.models
        self._gateway = gateway
        self._subject = subject
        self._salt = salt
        self._replies: dict[str, Reply] = {}
        self._lock = Lock()

    @property
    def calls(self) -> tuple[ModelCall, ...]:
        with self._lock:
            return tuple(reply.call for _, reply in sorted(self._replies.items()))

    def call(
        self, endpoint: Endpoint, path: str, body: Mapping[str, Any], stage: str, validate: Validator
    ) -> Reply:
        """`body` holds masked text only. Raises `ModelError` or `BudgetError`."""
        if self._gateway.on_request:
            self._gateway.on_request(stage, body)
        content = encode(body)
        key = hashlib.sha256(f"{endpoint.url}{path} {self._salt}\n".encode() + content).hexdigest()
        reply = self._replies.get(key) or self._stored(endpoint, key, stage, validate)
        if reply is None:
            reply = self._fresh(endpoint, path, content, body.get("max_tokens", 0), stage, validate)
            self._store(endpoint, key, reply)
        with self._lock:
            return self._replies.setdefault(key, reply)

    def forget_outdated(self) -> bool:
        """Drop the cached replies of a model that has just named another version. Were there any?"""
        fresh = {call.model: call.version for call in self.calls if not call.cached}
        with self._lock:
            outdated = [
                key
                for key, reply in self._replies.items()
                if reply.call.cached and fresh.get(reply.call.model, reply.call.version) != reply.call.version
            ]
            for key in outdated:
                del self._replies[key]
        return bool(outdated)

    def _stored(self, endpoint: Endpoint, key: str, stage: str, validate: Validator) -> Reply | None:
        cache = self._gateway.cache
        if cache is None or (endpoint.is_alias and not self._gateway.offline):
            return None
        version = cache.served(served_key(endpoint))
        if version and (stored := cache.find(self._subject.repo, key, version)):
            with suppress(ModelError):  # a damaged entry is asked again
                kept = validate(stored.body) | {key: stored.body.get(key) for key in ("model", "usage")}
                tokens = _usage(kept, 0)[:2]
                call = ModelCall(
                    stage=stage,
                    model=endpoint.model,
                    version=version,
                    input_tokens=tokens[0],
                    output_tokens=tokens[1],
                    cached=True,
                )
                return Reply(kept, call)
        return None

    def _fresh(
        self, endpoint: Endpoint, path: str, content: bytes, most: int, stage: str, validate: Validator
    ) -> Reply:
        if self._gateway.offline:
            raise ModelError("no reply is stored for this request, and the model may not be asked")
        if os.environ.get("PRGATE_DEBUG") == "1":
            log.warning("request to %s: %s", endpoint.model, content.decode())
        per_token = endpoint.price / 1e6
        guess = len(content) // BYTES_PER_TOKEN
        # A token is at least a byte, so no call costs more than is reserved.
        reserved = (len(content) + most) * per_token
        started = time.monotonic()
        give_up_at = math.inf
        for attempt in range(8):
            self._gateway.budget.reserve(reserved)
            spent = 0.0
            try:
                timeout = max(1.0, give_up_at - time.monotonic())
                raw = post(endpoint, path, content, min(endpoint.timeout, timeout))
                read, written, cost = _usage(raw, guess)
                billed = read if endpoint.output_is_free else read + written
                spent = billed * per_token if cost is None else cost
                version = _version(raw)
                kept = validate(raw)
                break
            except ModelError as error:
                if isinstance(error, UnansweredError):
                    spent = guess * per_token
                give_up_at = started + self._gateway.patience
                wait = max(error.retry_after or 0, 0.25 * 2**attempt * random.uniform(0.75, 1))
                if not error.transient or attempt == 7 or time.monotonic() + wait + 1 > give_up_at:
                    raise
            finally:
                self._gateway.budget.settle(reserved, spent)
            time.sleep(wait)
        call = ModelCall(
            stage=stage,
            model=endpoint.model,
            version=version,
            input_tokens=read,
            output_tokens=written,
            cost_usd=spent,
            ms=round((time.monotonic() - started) * 1000),
        )
        return Reply(
            kept | {"model": version, "usage": {"input_tokens": read, "output_tokens": written}}, call
        )

    def _store(self, endpoint: Endpoint, key: str, reply: Reply) -> None:
        if (cache := self._gateway.cache) is not None:
            repo, sha, version = self._subject.repo, self._subject.head_sha, reply.call.version
            cache.store(StoredReply(repo=repo, request_hash=key, version=version, sha=sha, body=reply.body))
            cache.note_served(served_key(endpoint), version)


def encode(body: Mapping[str, Any]) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def served_key(endpoint: Endpoint) -> str:
    return f"{endpoint.url} {endpoint.model}"


def _version(reply: Mapping[str, Any]) -> str:
    version = reply.get("model")
    if not (isinstance(version, str) and version.strip() and version.isprintable() and len(version) <= 200):
        raise ModelError("the provider's reply does not name the model's version")
    return version


def _usage(reply: Mapping[str, Any], guess: int) -> tuple[int, int, float | None]:
    """Tokens in, tokens out and the cost, under System One's names or OpenAI's."""
    usage = reply.get("usage")
    given = usage.items() if isinstance(usage, dict) else ()
    sane = {name: value for name, value in given if type(value) in (int, float) and 0 <= value < 1e9}
    read = sane.get("input_tokens", sane.get("prompt_tokens", guess))
    return int(read), int(sane.get("output_tokens", sane.get("completion_tokens", 0))), sane.get("cost")
