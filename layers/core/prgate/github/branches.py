"""A branch's tip, and the checks that it requires."""

from urllib.parse import quote

from pydantic import AliasChoices, AliasPath, Field

from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.errors import ApiError


class RequiredCheck(Frozen):
    context: str
    app_id: int | None = Field(None, validation_alias=AliasChoices("app_id", "integration_id"))

    @property
    def pinned(self) -> bool:
        """Whether only one App may report it."""
        return self.app_id not in (None, -1)


class _Classic(Frozen):
    enforcement_level: str | None = None
    contexts: tuple[str, ...] = ()
    checks: tuple[RequiredCheck, ...] = ()


class Branch(Frozen):
    name: str
    sha: str = Field(validation_alias=AliasPath("commit", "sha"))
    classic: _Classic | None = Field(None, validation_alias=AliasPath("protection", "required_status_checks"))


class BranchRule(Frozen):
    """One rule of a ruleset, such as required_status_checks or merge_queue."""

    type: str
    checks: tuple[RequiredCheck, ...] = Field(
        (), validation_alias=AliasPath("parameters", "required_status_checks")
    )
    # These are set in a rule of the type pull_request.
    approvals: int = Field(0, validation_alias=AliasPath("parameters", "required_approving_review_count"))
    code_owners: bool = Field(False, validation_alias=AliasPath("parameters", "require_code_owner_review"))
    dismisses_stale: bool = Field(
        False, validation_alias=AliasPath("parameters", "dismiss_stale_reviews_on_push")
    )


def get_branch(repo: Repo, name: str) -> Branch:
    return repo.get(f"/branches/{quote(name)}", Branch)


def branch_rules(repo: Repo, name: str) -> list[BranchRule]:
    try:
        return list(repo.pages(f"/rules/branches/{quote(name)}", BranchRule))
    except ApiError as error:
        # Older servers, and private repositories on the free plan, have no rulesets.
        if error.absent or (error.forbidden and "upgrade" in str(error).lower()):
            return []
        raise


def required_checks(repo: Repo, branch: Branch) -> list[RequiredCheck]:
    """From rulesets and from classic protection, ours included."""
    required = [check for rule in branch_rules(repo, branch.name) for check in rule.checks]
    if branch.classic and branch.classic.enforcement_level != "off":
        named = {check.context for check in branch.classic.checks}
        required += branch.classic.checks
        required += [RequiredCheck(context=c, app_id=None) for c in branch.classic.contexts if c not in named]
    return list(dict.fromkeys(required))
