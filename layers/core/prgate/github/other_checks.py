"""The results of a commit's other checks: which have failed, and which of those its base branch requires."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from prgate.domain.change import FailedCheck
from prgate.domain.record import Record
from prgate.github.branches import Branch, get_branch, required_checks
from prgate.github.checks import PASSING, CheckRun, CommitStatus, is_our_check, list_check_runs, list_statuses
from prgate.github.client import Repo
from prgate.github.errors import ApiError

ONLY_STATUSES = "Check runs cannot be read with this token, so only commit statuses were read."


@dataclass(frozen=True, slots=True)
class CommitResults:
    runs: Sequence[CheckRun] | None  # the latest of each name and App; None if the token may not read them
    statuses: Sequence[CommitStatus]


@dataclass(frozen=True, slots=True)
class OtherChecks:
    failed: tuple[FailedCheck, ...] = ()  # includes the required checks that could not be read
    readable: tuple[str, ...] | None = None  # the names that were read; None if every check could be

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.readable is None else (ONLY_STATUSES,)

    def applied_to(self, record: Record) -> Record:
        """The record with these results in place of its own. It must then be decided again."""
        notes = (*(note for note in record.notes if note != ONLY_STATUSES), *self.notes)
        present = {"failed_checks": self.failed, "readable_checks": self.readable, "notes": notes}
        return record.model_copy(update=present)


def read_results(repo: Repo, sha: str) -> CommitResults:
    with ThreadPoolExecutor(1) as pool:
        statuses = pool.submit(list_statuses, repo, sha)
        return CommitResults(readable_runs(repo, sha), statuses.result())


def readable_runs(repo: Repo, sha: str) -> list[CheckRun] | None:
    """None for a token without the Checks permission, which a fine-grained token cannot be given."""
    try:
        return list_check_runs(repo, sha)
    except ApiError as error:
        if error.status == 403 and error.forbidden:
            return None
        raise


def other_checks(repo: Repo, branch: Branch | str, results: CommitResults) -> OtherChecks:
    failed = [
        (run.name, run.app.id if run.app else None)
        for run in results.runs or ()
        if run.completed and run.conclusion not in PASSING
    ]
    failed += [(status.context, None) for status in results.statuses if status.state in ("failure", "error")]
    failed = [(name, app_id) for name, app_id in failed if not is_our_check(name)]
    if not failed and results.runs is not None:
        return OtherChecks()  # so the usual job never asks for the branch's rules
    required = required_checks(repo, get_branch(repo, branch) if isinstance(branch, str) else branch)
    readable = None
    if results.runs is None:
        readable = tuple(sorted(each.context for each in results.statuses if not is_our_check(each.context)))
        names = (check.context for check in required)
        failed += [(name, None) for name in names if name not in readable and not is_our_check(name)]
    holding = {
        name
        for name, app_id in failed
        for check in required
        if check.context == name and (not check.pinned or app_id in (None, check.app_id))
    }
    names_failed = sorted({name for name, _ in failed})
    return OtherChecks(tuple(FailedCheck(name, name in holding) for name in names_failed), readable)
