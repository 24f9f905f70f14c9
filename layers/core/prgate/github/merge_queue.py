"""Which pull requests a merge group would merge."""

import re
from urllib.parse import quote

from pydantic import AliasPath, Field

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.commits import compare
from prgate.github.errors import ApiError

_QUEUE_REF = re.compile(r"(?:refs/heads/)?gh-readonly-queue/.+/pr-([0-9]{1,10})-([0-9a-f]+)")
_MERGED = re.compile(r"^Merge pull request #([0-9]{1,10}) |\(#([0-9]{1,10})\)$")


class MergeGroup(Frozen):
    """As in the `merge_group` webhook."""

    head_sha: str
    head_ref: str
    base_sha: str
    base_ref: str

    @property
    def base_branch(self) -> str:
        return self.base_ref.removeprefix("refs/heads/")


class _Ref(Frozen):
    ref: str
    sha: str = Field(validation_alias=AliasPath("object", "sha"))


def pulls_in_group(repo: Repo, group: MergeGroup) -> list[int]:
    """The pull request that the group is named for, then those ahead of it in the queue. Never empty."""
    own = _QUEUE_REF.fullmatch(group.head_ref)
    if not own:
        raise GitHubError("the merge group's branch names no pull request")
    return list(dict.fromkeys([int(own[1]), *_merged_in(repo, group), *_queued_ahead(repo, group)]))


def _merged_in(repo: Repo, group: MergeGroup) -> list[int]:
    """Only the merges on the first-parent line are GitHub's own. Other messages are the authors'."""
    commits = {commit.sha: commit for commit in compare(repo, group.base_sha, group.head_sha).commits}
    numbers, sha = [], group.head_sha
    while (commit := commits.pop(sha, None)) and commit.parents:
        if len(commit.parents) > 1 and (found := _MERGED.search(commit.message.partition("\n")[0])):
            numbers.append(int(found[1] or found[2]))
        sha = commit.parents[0].sha
    return numbers


def _queued_ahead(repo: Repo, group: MergeGroup) -> list[int]:
    """Each entry's branch is named for the commit that it builds on, which is the entry before it."""
    try:
        refs = repo.get(f"/git/matching-refs/heads/gh-readonly-queue/{quote(group.base_branch)}/", list[_Ref])
        entries = {ref.sha: found for ref in refs if (found := _QUEUE_REF.fullmatch(ref.ref))}
    except ApiError as error:
        if error.absent:
            return []
        raise
    numbers, sha = [], group.base_sha
    while found := entries.pop(sha, None):
        numbers.append(int(found[1]))
        sha = found[2]
    return numbers
