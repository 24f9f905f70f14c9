"""Jobs about a commit, a branch or a repository. Each finds its pull requests and enqueues one job apiece."""

from prgate.aws.store import Store
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import GitHubError
from prgate.github import GitHubTree, Repo
from prgate.github.pulls import open_pulls, pulls_at
from prgate.lifecycle.jobs import Job, Kind


def jobs_from(job: Job, repo: Repo, store: Store, app_id: int | None) -> list[Job]:
    def each(kind: Kind, numbers: set[int]) -> list[Job]:
        return [
            Job(kind, job.repo, job.installation, number, failed=job.failed, delivery=job.delivery)
            for number in sorted(numbers)
        ]

    def claimants() -> set[int]:
        # GitHub's own ways from a commit to its pull requests miss forks.
        return {claim.number for claim in store.claims(job.repo, job.sha) if claim.report}

    match job.kind:
        case "commit_checked":
            return [] if job.id == app_id else each("checks", claimants())  # our own suite ends too
        case "commit_rerun":
            return each("rejudge", claimants() or {pull.number for pull in pulls_at(repo, job.sha)})
        case "repository":
            return each("rejudge", {pull.number for pull in open_pulls(repo)})
        case "push":
            if job.by:
                store.put_pusher(job.repo, job.sha, job.branch, job.by)
            # Whoever pushed may have approved already, if this event is late.
            return each("pushed", claimants()) + each("pull", _under_new_config(job, repo))
    raise ValueError(f"a {job.kind} job must name its pull request")


def _under_new_config(push: Job, repo: Repo) -> set[int]:
    if not push.before or not open_pulls(repo, push.branch):
        return set()
    try:
        before, after = (GitHubTree(repo, sha).entries().get(CONFIG_PATH) for sha in (push.before, push.sha))
        if before == after:
            return set()
    except GitHubError as error:
        if error.transient:  # otherwise there is no telling, as after a force-push, so assume a change
            raise
    # A stacked pull request takes this branch's config without naming it as its base.
    return {pull.number for pull in open_pulls(repo) if pull.base_branch == push.branch}
