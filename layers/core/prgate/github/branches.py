"""A branch's tip, the checks that it requires, and which of a commit's checks have failed."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from pydantic import AliasChoices, AliasPath, Field

from prgate.domain.change import FailedCheck
from prgate.domain.frozen import Frozen
from prgate.github.checks import PASSING, CheckRun, is_our_check, list_check_runs, list_statuses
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


def failed_checks(
    repo: Repo, sha: str, branch: Branch | str, runs: Iterable[CheckRun] | None = None
) -> tuple[FailedCheck, ...]:
    """Other people's checks that ended badly. `runs` saves a request if the caller has listed them all."""
    with ThreadPoolExecutor(1) as pool:
        statuses = pool.submit(list_statuses, repo, sha)
        failed = [
            (run.name, run.app.id if run.app else None)
            for run in (list_check_runs(repo, sha) if runs is None else runs)
            if run.completed and run.conclusion not in PASSING
        ]
        failed += [(s.context, None) for s in statuses.result() if s.state in ("failure", "error")]
    failed = [(name, app_id) for name, app_id in failed if not is_our_check(name)]
    if not failed:
        return ()  # so the usual job never asks for the rules
    required = required_checks(repo, get_branch(repo, branch) if isinstance(branch, str) else branch)
    holding = {
        name
        for name, app_id in failed
        for check in required
        if check.context == name and (not check.pinned or app_id in (None, check.app_id))
    }
    return tuple(FailedCheck(name, name in holding) for name in sorted({name for name, _ in failed}))
