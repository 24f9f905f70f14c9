"""A pull request as a `Change`, in three round trips after the pull request itself."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache
from math import ceil

from prgate.domain import change as limits
from prgate.domain.change import Change, FailedCheck, Files, Subject, past_limits
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import GitHubError
from prgate.github.branches import Branch, get_branch
from prgate.github.changed_files import changed_files, differing
from prgate.github.client import PAGE, Repo, side_by_side
from prgate.github.commits import (
    MAX_COMPARED_COMMITS,
    MAX_COMPARED_FILES,
    Commit,
    CommitComparison,
    ListedFile,
    branch_commits,
    compare,
)
from prgate.github.errors import ApiError
from prgate.github.issues import LinkedIssue, linked_issues
from prgate.github.org_file import read_org_file
from prgate.github.other_checks import OtherChecks, other_checks, read_results
from prgate.github.pulls import Pull, can_write, get_pull
from prgate.github.tree import GitHubTree


def read_change(
    repo: Repo,
    pull: Pull | int,
    *,
    branch: Branch | None = None,
    failed: Sequence[FailedCheck] | None = None,
    untrusted_fork: bool | None = None,
    linked: Sequence[LinkedIssue | None] | None = None,
) -> Change:
    """Raises `GitHubError`. What the caller already holds is not read again.

    `branch` is `pull.base_branch`; a branch named with `pull.base.sha` spares a closed pull request a look
    at today's tip. `failed=()` reads no checks.
    """
    pull = get_pull(repo, pull) if isinstance(pull, int) else pull
    head = GitHubTree(repo, pull.head.sha)
    with ThreadPoolExecutor(6) as pool:
        issues = pool.submit(linked_issues, repo, pull.number, linked)
        trust = pool.submit(_trust, repo, pull, untrusted_fork)
        found = pool.submit(lambda: branch or base_branch_of(repo, pull))
        results = pool.submit(read_results, repo, pull.head.sha) if failed is None else None
        tip = GitHubTree(repo, found.result().sha)
        base, (files, incomplete), commits = _diff(pool, pull, head, tip, prefetch=branch is None)
        failure = None
        try:
            titles, issues_note = issues.result()
        except GitHubError as error:  # the diff is still judged, and may be denied
            titles, issues_note, failure = (), None, error
        untrusted, trust_note = trust.result()
        checks = (
            other_checks(repo, found.result(), results.result())
            if results
            else OtherChecks(tuple(failed or ()))
        )
        return Change(
            subject=Subject(
                repo=repo.name,
                number=pull.number,
                base_ref=pull.base_branch,
                base_sha=base.sha,
                head_sha=head.sha,
                head_ref=pull.head.ref,
            ),
            author=_sole_author(pull, commits),
            title=pull.title,
            description=pull.body or "",
            files=files,
            base=base,
            head=head,
            tip=tip,
            issue_titles=titles,
            incomplete=incomplete,
            notes=tuple(note for note in (issues_note, trust_note, *checks.notes) if note),
            failure=failure,
            untrusted_fork=untrusted,
            base_date=lambda: next((commit.date for commit in branch_commits(repo, base.sha)), None),
            failed_checks=checks.failed,
            readable_checks=checks.readable,
            org_file=cache(lambda: read_org_file(repo.github.for_owner(), pull.owner(repo))),
        )


def base_branch_of(repo: Repo, pull: Pull) -> Branch:
    """The branch whose config applies, as it is now. A closed pull request may have outlived it."""
    try:
        return get_branch(repo, pull.base_branch)
    except ApiError as error:
        if pull.is_open or not error.absent:
            raise
        return Branch(name=pull.base_branch, sha=pull.base.sha)


def _diff(
    pool: Executor, pull: Pull, head: GitHubTree, tip: GitHubTree, *, prefetch: bool
) -> tuple[GitHubTree, Files, Sequence[Commit]]:
    repo = head.repo
    oversized = (pull.changed_files or 0) > limits.MAX_FILES
    # Every caller reads the config next. It will find it in memory, or meet the error itself.
    if prefetch:
        pool.submit(tip.read, [CONFIG_PATH])
    listing = None if oversized else pool.submit(head.entries)
    comparison = compare(repo, compared_with(repo, pull, tip.sha), head.sha)
    base = next((t for t in (tip, head) if t.sha == comparison.merge_base), None)
    base = base or GitHubTree(repo, comparison.merge_base)
    if listing is None:
        return base, Files((), past_limits(files=pull.changed_files or 0)), ()
    paths = differing(base.entries(), listing.result())
    if len(paths) > 2 * limits.MAX_FILES:  # even if every one is half of a rename
        return base, Files((), past_limits(files=len(paths))), ()
    if any(f.filename not in paths for f in comparison.files if f.status != "unchanged"):
        files = changed_files(base, head, ()).files
        return base, Files(files, "GitHub lists changed files that the commits' trees do not show"), ()
    return base, changed_files(base, head, _listed(repo, pull, comparison, len(paths))), comparison.commits


def _sole_author(pull: Pull, commits: Sequence[Commit]) -> str | None:
    """Anyone with write access can push to a bot's branch. Merges of the base branch do not count."""
    authors = {commit.author for commit in commits if len(commit.parents) < 2}
    return pull.author if authors == {pull.author} and len(commits) < MAX_COMPARED_COMMITS else None


def compared_with(repo: Repo, pull: Pull, tip: str) -> str:
    """The commit that the head is compared with. `tip` is that of `pull.base_branch`."""
    if not pull.is_open:
        return pull.base.sha  # today's tip may hold the head itself
    return tip if pull.base.ref == pull.base_branch else get_branch(repo, pull.base.ref).sha


def _listed(repo: Repo, pull: Pull, comparison: CommitComparison, paths: int) -> list[ListedFile]:
    """A comparison is of two commits but stops short. The longer list is of whatever the head is by now."""
    if len(comparison.files) < MAX_COMPARED_FILES:
        return list(comparison.files)
    path = f"/pulls/{pull.number}/files"
    numbers = range(1, ceil(min(paths, limits.MAX_FILES) / PAGE) + 1)
    pages = side_by_side(lambda n: repo.get(path, list[ListedFile], {"per_page": PAGE, "page": n}), numbers)
    now = get_pull(repo, pull.number)
    if (now.head.sha, now.base.ref, now.base.sha) != (pull.head.sha, pull.base.ref, pull.base.sha):
        return list(comparison.files)
    patched = {file.filename for file in comparison.files if file.patch}
    return [*comparison.files, *(file for page in pages for file in page if file.filename not in patched)]


def _trust(repo: Repo, pull: Pull, known: bool | None) -> tuple[bool, str | None]:
    """Whether this is a fork by an author without write access, and a note if that had to be assumed."""
    if known is not None or not pull.from_fork:
        return bool(known), None
    note = "The author's access could not be read with this token, so the fork counts as untrusted."
    if repo.github.anonymous:
        return True, "The author's access cannot be read without a token, so the fork counts as untrusted."
    try:
        return not (pull.user and can_write(repo, pull.user.login)), None
    except ApiError as error:
        if not error.forbidden:
            raise
        return True, note
