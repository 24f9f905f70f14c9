"""What became of a closed pull request, and whether each labelling scheme calls it good or bad."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from prgate.domain.frozen import Frozen

Label = Literal["positive", "negative"]
Scheme = Literal["strict", "maintainer", "merged", "fixed"]
SCHEMES: tuple[Scheme, ...] = ("strict", "maintainer", "merged")
Token = Literal["none", "read", "write"]  # the access with which GitHub was read, least first
REVERT_WINDOW = timedelta(days=14)
FIX_WINDOW = timedelta(days=90)


class ClosedPull(Frozen):
    """`title` and `description` are masked, and as they stood when the pull request was closed."""

    repo: str
    source: Literal["github", "clone", "list"]
    number: int | None = None
    title: str = ""
    description: str = ""
    url: str = ""
    author: str = ""
    bot: bool = False
    maintainer: bool | None = None  # the author has write access; a clone cannot tell
    base_ref: str = ""
    base_sha: str = ""
    head_sha: str = ""
    merge_sha: str = ""
    closed_at: datetime
    updated_at: datetime | None = None
    merged: bool = False
    approved: bool = False  # by someone with write access
    changes_requested: bool = False
    lgtm: bool = False
    closed_by: Literal["author", "other", "stale", "unknown"] = "unknown"
    reverted_at: datetime | None = None
    reverted_by: str = ""
    # Only `--labels fixed` looks for these two.
    fixed_at: datetime | None = None
    fixed_by: str | None = None  # the fix's name and title
    listed_as: Label | None = None
    token: Token | None = None

    @property
    def key(self) -> str:
        """Its key in the data set. A clone's merge need not have a number."""
        return self.repo.lower() + (f"@{self.merge_sha}" if self.source == "clone" else f"#{self.number}")

    @property
    def name(self) -> str:
        if self.number is None:
            return self.merge_sha[:10]
        return f"{self.repo * (self.source == 'list')}#{self.number}"


class Labelled(NamedTuple):
    label: Label | None
    why: str


def label_of(pr: ClosedPull, scheme: Scheme) -> Labelled:
    if pr.listed_as:
        return Labelled(pr.listed_as, "listed")
    if scheme == "fixed" and pr.fixed_at and not pr.reverted_at:
        return Labelled("negative", "fixed later")
    if pr.source == "clone" or scheme == "merged":
        return _by_merge(pr)
    if pr.merged:
        if pr.reverted_at and pr.reverted_at - pr.closed_at <= REVERT_WINDOW:
            return Labelled("negative", "reverted")
        if pr.approved:
            return Labelled("positive", "approved and merged")
        if pr.lgtm and scheme == "maintainer":
            return Labelled("positive", "merged with the lgtm label")
        return Labelled(None, "merged without a maintainer's approval")
    if pr.changes_requested:
        return Labelled("negative", "closed after a request for changes")
    if pr.closed_by == "other":
        return Labelled("negative" if scheme == "maintainer" else None, "closed by someone else")
    whys = {"author": "closed by its author", "stale": "closed as stale or by a bot"}
    return Labelled(None, whys.get(pr.closed_by, "closed by nobody known"))


def caveats(prs: Iterable[ClosedPull]) -> Iterator[str]:
    tokens = [pr.token for pr in prs]
    if guessed := tokens.count("none") + tokens.count("read"):
        yield (
            f"Read with no right to see who has write access: {guessed:,}. Owners, members and "
            "collaborators, as GitHub marks them, stand in. That misses private members, and counts "
            "read-only ones."
        )
    if anonymous := tokens.count("none"):
        yield (
            f"Read without a token: {anonymous:,}. Their descriptions are today's, and a later edit may "
            "give the label away. Set GITHUB_TOKEN."
        )


def _by_merge(pr: ClosedPull) -> Labelled:
    if not pr.merged:
        return Labelled("negative", "closed unmerged")
    if pr.reverted_at:
        return Labelled("negative", "reverted")
    if pr.bot and pr.source != "clone":
        return Labelled(None, "merged, by a bot")
    return Labelled("positive", "merged")
