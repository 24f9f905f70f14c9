"""The gateway's `ReplyCache` over the data set."""

import json

from prgate.domain.replies import StoredReply
from prgate.replay.dataset.store import DataSet


class ParquetReplies:
    """Each reply is on disk before the gateway goes on.

    Which version a model serves is known only from this run. So the first call is live, and no reply of
    another version is ever found. With `afresh`, only this run's replies are, and they replace the older.
    """

    def __init__(self, data: DataSet, *, afresh: bool = False) -> None:
        self._data = data
        self._afresh = afresh
        self._served: dict[str, str] = {}
        self._new: dict[str, StoredReply] = {}

    def served(self, model: str) -> str | None:
        return self._served.get(model)

    def note_served(self, model: str, version: str) -> None:
        self._served[model] = version

    def find(self, repo: str, request_hash: str, version: str) -> StoredReply | None:
        key = _key(repo, request_hash, version)
        if key in self._new or self._afresh:
            return self._new.get(key)
        row = self._data.tables(repo).replies.get(key)
        return StoredReply.model_validate(row | {"body": json.loads(row["body"])}) if row else None

    def store(self, reply: StoredReply) -> None:
        if self.find(reply.repo, reply.request_hash, reply.version) is None:
            key = _key(reply.repo, reply.request_hash, reply.version)
            row = dict(reply) | {"key": key, "body": json.dumps(reply.body)}
            self._data.tables(reply.repo).replies.append([row])
            self._new[key] = reply


def _key(repo: str, request_hash: str, version: str) -> str:
    return f"{repo.lower()} {request_hash} {version}"
