"""Whether any other check has failed on a commit. The webhook function imports this: no pydantic.

Most deliveries say that another check has passed. That can only lift a hold for a failed check, so the
webhook enqueues nothing for a commit that is marked as having had no failure.
"""

from typing import Literal

from prgate.aws.table import DynamoTable

CheckMark = Literal["no-failure", "failure"]
# A commit whose mark has expired only costs jobs.
MARK_DAYS = 30


def read_mark(table: DynamoTable, repo_id: int, sha: str) -> str | None:
    return table.get(f"checks#{repo_id}#{sha}", "mark")


def put_mark(table: DynamoTable, repo_id: int, sha: str, mark: CheckMark) -> None:
    """A failure is never overwritten, so the order of two writers does not matter."""
    table.put(f"checks#{repo_id}#{sha}", "mark", mark, MARK_DAYS, only_new=mark == "no-failure")
