"""A pull request's conversation, our one comment in it, and its labels."""

from collections.abc import Collection, Iterable
from datetime import datetime
from urllib.parse import quote

from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.errors import ApiError
from prgate.github.pulls import Pull, User
from prgate.github.text import fit


class Comment(Frozen):
    id: int
    body: str | None = None
    user: User | None = None
    html_url: str = ""
    created_at: datetime | None = None
    updated_at: datetime | None = None


def list_comments(repo: Repo, number: int) -> list[Comment]:
    """Oldest first."""
    return list(repo.pages(f"/issues/{number}/comments", Comment))


def add_comment(repo: Repo, number: int, body: str) -> Comment:
    return repo.call("POST", f"/issues/{number}/comments", {"body": fit(body)}, Comment)


def find_sticky(
    repo: Repo, number: int, marker: str, listed: Iterable[Comment] | None = None
) -> Comment | None:
    """Our oldest comment that starts with `marker`. Anyone can type a marker, so the author must match."""
    for comment in repo.pages(f"/issues/{number}/comments", Comment) if listed is None else listed:
        marked = (comment.body or "").startswith(marker)
        if marked and comment.user and comment.user.login.lower() == repo.github.login().lower():
            return comment
    return None


def write_sticky(repo: Repo, number: int, body: str, found: Comment | None) -> Comment:
    """Makes our comment say `body`. `found` is what `find_sticky` gave, which may be read ahead of time.

    After a failure, find it again before writing again: the write may have taken effect.
    """
    body = fit(body)
    if found is None:
        return add_comment(repo, number, body)
    if (found.body or "").replace("\r\n", "\n").strip() == body.strip():
        return found
    try:
        return repo.call("PATCH", f"/issues/comments/{found.id}", {"body": body}, Comment)
    except ApiError as error:
        if not error.absent:
            raise
        return add_comment(repo, number, body)


def put_sticky(repo: Repo, number: int, marker: str, body: str) -> Comment:
    return write_sticky(repo, number, body, find_sticky(repo, number, marker))


def set_labels(repo: Repo, pull: Pull, wanted: Collection[str], ours: Iterable[str]) -> None:
    """Of the labels in `ours`, leaves just `wanted` on the pull request. Others are not touched."""
    present = {label.name for label in pull.labels}
    for name in sorted(present.intersection(ours).difference(wanted)):
        try:
            repo.send("DELETE", f"/issues/{pull.number}/labels/{quote(name, safe='')}")
        except ApiError as error:
            if not error.absent:
                raise
    if missing := sorted(set(wanted) - present):
        try:
            repo.send("POST", f"/issues/{pull.number}/labels", {"labels": missing})
        except ApiError as error:
            if error.transient or "create labels" not in str(error):
                raise
            advice = "grant the permission `issues: write`, or create it by hand"
            raise ApiError(f"the label {missing[0]!r} does not exist: {advice}", 403) from None
