"""The doctor's check that prgate's approving review counts towards a branch's required approvals.

GitHub counts only reviewers with write access, which for an App means write access to contents:
https://docs.github.com/repositories/configuring-branches-and-merges-in-your-repository/managing-protected-branches/about-protected-branches#require-pull-request-reviews-before-merging
"""

from prgate.deployment.diagnosis import CheckFailed, CheckWarning
from prgate.domain.config import Config
from prgate.github import App, Repo
from prgate.github.branches import Branch, branch_rules, required_checks
from prgate.github.checks import CHECK
from prgate.github.pulls import permission_of
from prgate.lifecycle.signoffs import WRITERS


def check_review(repo: Repo, branch: Branch, config: Config, app: App | None) -> str:
    """`app` is None for a plain token."""
    if config.mode != "enforce":
        return "no review is submitted in shadow mode"
    rules = f"In the rules of {branch.name}"
    if not any(check.context == CHECK for check in required_checks(repo, branch)):
        raise CheckFailed(
            "the check is not required, so a push could be merged before prgate dismisses its review",
            f"{rules}, require the status check {CHECK}.",
        )
    if app and not _writes_contents(app, repo):
        raise CheckFailed(
            "the App's review does not count, since it cannot write to the repository",
            "In the App's settings grant Contents: write, and accept that in its installation. "
            "Or require no approvals, and let the required check decide.",
        )
    if not app and permission_of(repo, login := repo.github.login()) not in WRITERS:
        raise CheckFailed(f"a review by {login} does not count", f"Give {login} write access.")
    reviews = [rule for rule in branch_rules(repo, branch.name) if rule.type == "pull_request"]
    if not any(rule.approvals for rule in reviews):
        return "it counts; no ruleset requires approvals, and classic protection's count cannot be read"
    if (needed := max(rule.approvals for rule in reviews)) > 1:
        raise CheckWarning(f"it counts as one of {needed} required approvals", f"{rules}, require one.")
    if any(rule.code_owners for rule in reviews):
        raise CheckWarning(
            "it counts, but a file with a code owner still needs that owner's review",
            "Take the paths that prgate may approve out of CODEOWNERS.",
        )
    if not any(rule.dismisses_stale for rule in reviews):
        raise CheckWarning(
            "it counts, but only prgate dismisses it after a push",
            f"{rules}, dismiss stale approvals when new commits are pushed.",
        )
    return f"it counts as the approval that {branch.name} requires"


def _writes_contents(app: App, repo: Repo) -> bool:
    owner = repo.name.partition("/")[0].lower()
    return any(
        each.account and each.account.login.lower() == owner and each.permissions.get("contents") == "write"
        for each in app.installations()
    )
