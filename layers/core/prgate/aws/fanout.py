"""Turns a job about a commit, a branch or a repository into one job for each pull request that it affects."""

from typing import Any

from prgate.aws.check_marks import put_mark
from prgate.aws.items import BasePush
from prgate.aws.store import RepoStore
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import GitHubError
from prgate.github import GitHubTree, Repo
from prgate.github.pulls import open_pulls, pulls_at
from prgate.lifecycle import jobs
from prgate.lifecycle.jobs import PullJob, QueueJob


def jobs_from(job: QueueJob, repo: Repo, store: RepoStore, app_id: int | None, now: float) -> list[PullJob]:
    def each(kind: type[PullJob], numbers: set[int], **facts: Any) -> list[PullJob]:
        return [kind(**job.origin, delivery=job.delivery, number=n, **facts) for n in sorted(numbers)]

    def pulls_on(sha: str) -> set[int]:
        # From the table, since GitHub's own look-ups by commit miss forks.
        return {claim.number for claim in store.claims(sha) if claim.report}

    match job:
        case jobs.CommitChecked():
            if job.id == app_id:  # prgate's own check suite
                return []
            if job.failed:  # before the claims are read: see `PullJudge._other_checks`
                put_mark(store.table, job.repo_id, job.sha, "failure")
            return each(jobs.OtherCheckEnded, pulls_on(job.sha), failed=job.failed, tests=job.tests)
        case jobs.CommitRerun():
            return each(jobs.Rejudge, pulls_on(job.sha) or {pull.number for pull in pulls_at(repo, job.sha)})
        case jobs.RejudgeRepository():
            return each(jobs.Rejudge, {pull.number for pull in open_pulls(repo)})
        case jobs.RepositoryChanged():
            # A check's name depends on the default branch, and the config on the owner.
            pulls = open_pulls(repo) if job.new_default_branch or job.new_owner else []
            return each(jobs.PullChanged, {pull.number for pull in pulls}, recheck=True)
        case jobs.BranchPushed():
            if job.before:
                store.put_base_push(job.branch, BasePush(at=now, before=job.before))
            if job.by:
                store.put_pusher(job.sha, job.branch, job.by)
            # If this event is late, whoever pushed may have approved already.
            signed = {number for number in pulls_on(job.sha) if store.signoff_events(number)}
            pushed = each(jobs.PusherKnown, signed)
            return pushed + each(jobs.PullChanged, _outdated_by(job, repo))
    raise ValueError(f"a {job.kind} job must name its pull request")


def _outdated_by(push: jobs.BranchPushed, repo: Repo) -> set[int]:
    """The pull requests whose config or merge base the push may have changed."""
    if not push.before or not open_pulls(repo, push.branch):
        return set()
    if not push.forced and not _changes_config(push, repo):
        return set()
    # A stacked pull request takes this branch's config without naming it as its base.
    return {pull.number for pull in open_pulls(repo) if push.branch in (pull.base_branch, pull.base.ref)}


def _changes_config(push: jobs.BranchPushed, repo: Repo) -> bool:
    try:
        before, after = (GitHubTree(repo, sha).entries().get(CONFIG_PATH) for sha in (push.before, push.sha))
    except GitHubError as error:
        if error.transient:
            raise
        return True  # a commit is gone, so assume a change
    return before != after
