"""The gateway's reply cache, in the table."""

from prgate.aws.table import DynamoTable
from prgate.domain.replies import StoredReply

# Longer than a pull request's life, since asking again may give a different answer.
REPLY_DAYS = 90


class TableCache:
    """Made anew for each job, which reads and writes the served version at most once."""

    def __init__(self, table: DynamoTable, repo_key: str) -> None:
        self._repo_key = repo_key  # not the name that the gateway gives, which a rename changes
        self._table = table
        self._served: dict[str, str | None] = {}

    def served(self, model: str) -> str | None:
        if model not in self._served:
            self._served.setdefault(model, self._table.get(f"model#{model}", "served"))
        return self._served[model]

    def note_served(self, model: str, version: str) -> None:
        # Every job reads this one item, so it is written only when it changes.
        if self.served(model) != version:
            self._table.put(f"model#{model}", "served", version, days=10 * 365)
            self._served[model] = version

    def find(self, repo: str, request_hash: str, version: str) -> StoredReply | None:
        text = self._table.get(f"reply#{self._repo_key}#{request_hash}", f"version#{version}")
        return StoredReply.model_validate_json(text) if text else None

    def store(self, reply: StoredReply) -> None:
        # Only the first reply for a version is ever looked up. It names its commit.
        pk, sk = f"reply#{self._repo_key}#{reply.request_hash}", f"version#{reply.version}"
        self._table.put(pk, sk, reply.model_dump_json(), REPLY_DAYS, only_new=True)
