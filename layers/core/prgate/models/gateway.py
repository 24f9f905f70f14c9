"""Every model call goes through here, for caching, budgets and retries. Backends do the rest."""

import hashlib
import json
import logging
import os
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from prgate.domain.change import Subject
from prgate.domain.errors import ModelError, TooLongError
from prgate.domain.evidence import ModelCall
from prgate.domain.replies import Budget, ReplyCache, StoredReply
from prgate.models.backend import BYTES_PER_TOKEN, Endpoint, Json, ModelRequest, TokenUsage, UnansweredError
from prgate.models.budget import RunBudget
from prgate.models.settings import Models

RETRY_SECONDS = 10.0  # for callers that have no queue to retry a job later
_MAX_ATTEMPTS = 8

# Checks a parsed or a cached reply, and returns the part to keep. Raises `ModelError`.
Validator = Callable[[Json], Json]
log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Gateway:
    models: Models
    cache: ReplyCache | None = None
    budget: Budget = field(default_factory=RunBudget)
    retry_seconds: float = 0.0  # how long a transient error is retried
    offline: bool = False  # use only cached replies, even for an alias
    on_request: Callable[[str, Mapping[str, Any]], None] | None = None  # gets each stage and request body

    def session(self, subject: Subject, salt: str = "") -> "Session":
        """`salt` is added to every cache key, so that a benchmark's repeated runs share no replies."""
        return Session(self, subject, salt)


@dataclass(frozen=True, slots=True)
class Reply:
    body: Json
    call: ModelCall
    source: str  # the endpoint's `served_key`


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

    def call(self, endpoint: Endpoint, request: ModelRequest, stage: str, validate: Validator) -> Reply:
        """Only a reply that passes `validate` is cached. Raises `ModelError` or `BudgetError`."""
        if self._gateway.on_request:
            self._gateway.on_request(stage, request.body)
        content = encode(request.body)
        key = hashlib.sha256(
            f"{endpoint.base_url}{request.path} {self._salt}\n".encode() + content
        ).hexdigest()
        reply = self._replies.get(key) or self._from_cache(endpoint, key, stage, validate)
        if reply is None:
            reply = self._from_provider(endpoint, request, content, stage, validate)
            self._store(endpoint, key, reply)
        with self._lock:
            return self._replies.setdefault(key, reply)

    def forget_outdated(self) -> bool:
        """Drops cached replies whose model has since served another version. True if any were dropped."""
        with self._lock:
            fresh = {
                reply.source: reply.call.version for reply in self._replies.values() if not reply.call.cached
            }
            outdated = [
                key
                for key, reply in self._replies.items()
                if reply.call.cached and fresh.get(reply.source, reply.call.version) != reply.call.version
            ]
            for key in outdated:
                del self._replies[key]
        return bool(outdated)

    def _from_cache(self, endpoint: Endpoint, key: str, stage: str, validate: Validator) -> Reply | None:
        cache = self._gateway.cache
        if cache is None or (endpoint.is_alias and not self._gateway.offline):
            return None
        version = cache.served(served_key(endpoint))
        if version and (stored := cache.find(self._subject.repo, key, version)):
            with suppress(ModelError):  # a damaged entry is asked again
                usage = TokenUsage.read(stored.body.get("usage"), "input_tokens", "output_tokens")
                call = ModelCall(
                    stage=stage,
                    model=endpoint.model,
                    version=version,
                    input_tokens=int(usage.input_tokens or 0),
                    output_tokens=int(usage.output_tokens or 0),
                    cached=True,
                )
                return Reply(validate(stored.body), call, served_key(endpoint))
        return None

    def _from_provider(
        self, endpoint: Endpoint, request: ModelRequest, content: bytes, stage: str, validate: Validator
    ) -> Reply:
        if self._gateway.offline:
            raise ModelError("no reply is stored for this request, and the model may not be asked")
        if endpoint.window and request.prompt_tokens + request.max_output_tokens > endpoint.window:
            raise TooLongError(
                f"the request does not fit in the model's window of {endpoint.window:,} tokens"
            )
        if os.environ.get("PRGATE_DEBUG") == "1":
            log.warning("request to %s: %s", endpoint.model, content.decode())
        backend, estimate = endpoint.backend, len(content) // BYTES_PER_TOKEN
        # A token is at least a byte, so no call costs more than is reserved.
        reserved = endpoint.cost(len(content), request.max_output_tokens)
        started = time.monotonic()
        give_up_at = started + self._gateway.retry_seconds
        # A chat model can need longer for one answer than the time in which retries may start.
        deadline = max(give_up_at, started + endpoint.timeout) if request.max_output_tokens else give_up_at
        for attempt in range(_MAX_ATTEMPTS):
            self._gateway.budget.reserve(reserved)
            spent = 0.0
            try:
                timeout = max(1.0, deadline - time.monotonic()) if attempt else endpoint.timeout
                raw = backend.send(endpoint, request.path, content, min(endpoint.timeout, timeout))
                usage = backend.usage(raw)
                read = estimate if usage.input_tokens is None else int(usage.input_tokens)
                written = (
                    request.max_output_tokens if usage.output_tokens is None else int(usage.output_tokens)
                )
                spent = endpoint.cost(read, written) if usage.cost_usd is None else usage.cost_usd
                version = backend.version(endpoint, raw) + endpoint.version_suffix
                body = validate(request.parse(raw))
                break
            except ModelError as error:
                if isinstance(error, UnansweredError):
                    spent = endpoint.cost(estimate, request.max_output_tokens)
                wait = max(error.retry_after or 0, 0.25 * 2**attempt * random.uniform(0.75, 1))
                out_of_time = time.monotonic() + wait + 1 > give_up_at
                if not error.transient or attempt == _MAX_ATTEMPTS - 1 or out_of_time:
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
        return Reply(body, call, served_key(endpoint))

    def _store(self, endpoint: Endpoint, key: str, reply: Reply) -> None:
        if (cache := self._gateway.cache) is not None:
            repo, sha, version = self._subject.repo, self._subject.head_sha, reply.call.version
            usage = {"input_tokens": reply.call.input_tokens, "output_tokens": reply.call.output_tokens}
            body = reply.body | {"model": version, "usage": usage}
            cache.store(StoredReply(repo=repo, request_hash=key, version=version, sha=sha, body=body))
            cache.note_served(served_key(endpoint), version)


def encode(body: Mapping[str, Any]) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def served_key(endpoint: Endpoint) -> str:
    """The key under which the cache notes the version that this endpoint served last."""
    return f"{endpoint.base_url} {endpoint.model}{endpoint.version_suffix}"
