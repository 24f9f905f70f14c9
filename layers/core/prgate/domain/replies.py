"""The two things that the gateway is handed: somewhere to keep replies, and money."""

from typing import Any, Protocol

from prgate.domain.frozen import Frozen


class StoredReply(Frozen):
    format: int = 1
    repo: str
    request_hash: str
    version: str
    sha: str
    body: dict[str, Any]  # only what passed validation


class ReplyCache(Protocol):
    """Safe to share between threads."""

    def served(self, model: str) -> str | None:
        """The version that this model, named with its server, served last."""

    def note_served(self, model: str, version: str) -> None: ...

    def find(self, repo: str, request_hash: str, version: str) -> StoredReply | None:
        """The first reply stored for this request and version, on any commit."""

    def store(self, reply: StoredReply) -> None: ...


class Budget(Protocol):
    """Safe to share between threads."""

    def reserve(self, usd: float) -> None:
        """Set money aside for one call, or raise `BudgetError`."""

    def settle(self, reserved: float, spent: float) -> None: ...
