"""Writes the check on a commit. Pull requests can share one, so the worst of their claims is shown."""

import hashlib

from prgate.aws.store import RepoStore
from prgate.github import Repo
from prgate.github.checks import (
    CheckOutput,
    CheckRun,
    CommitStatus,
    State,
    find_check,
    list_statuses,
    put_check,
    put_status,
)
from prgate.github.other_checks import CommitResults
from prgate.github.text import fit
from prgate.lifecycle import check_reports
from prgate.lifecycle.items import CheckClaim, CheckPlace, CheckReport, CheckResult

_STATES: dict[CheckResult, State] = {
    "success": "success",
    "neutral": "success",
    "pending": "pending",
    "cancelled": "error",
    "action_required": "failure",
    "failure": "failure",
}
Shown = CheckRun | CommitStatus | None


class CheckPublisher:
    """Acts for one pull request, in one job. An App writes check runs, and a plain token statuses."""

    def __init__(self, store: RepoStore, repo: Repo, app_id: int | None, number: int, link: str) -> None:
        self._store = store
        self._repo = repo
        self._app_id = app_id
        self._number = number
        self._link = link
        self._shown: dict[CheckPlace, Shown] = {}

    def claims(self, place: CheckPlace) -> list[CheckClaim]:
        return [c for c in self._store.claims(place.sha) if c.place.check == place.check]

    def own(self, place: CheckPlace) -> CheckReport | None:
        return next((claim.report for claim in self.claims(place) if claim.number == self._number), None)

    def claim(self, place: CheckPlace, report: CheckReport | None) -> None:
        self._store.put_claim(CheckClaim(number=self._number, place=place, report=report))

    def remember(self, place: CheckPlace, results: CommitResults) -> None:
        """Takes the commit's checks from a caller who has read them, which saves a request."""
        if self._app_id is None:
            self._shown[place] = next((s for s in results.statuses if s.context == place.check), None)
        elif results.runs is not None:
            ours = (r for r in results.runs if r.name == place.check and r.app and r.app.id == self._app_id)
            self._shown[place] = next(ours, None)

    def is_absent(self, place: CheckPlace) -> bool:
        """Whether the commit is known to have no such check yet."""
        return place in self._shown and self._shown[place] is None

    def show(self, place: CheckPlace, report: CheckReport | None) -> None:
        """Claim `report`, or with None withdraw the claim, and update the check to match."""
        claims = self.claims(place)
        if CheckClaim(number=self._number, place=place, report=report) not in claims:
            self.claim(place, report)
            claims = self.claims(place)
        # Workers on other pull requests write here too. Whoever writes last sees every claim afterwards.
        while True:
            # The remembered run is dropped first, since a write that returns an error may take effect.
            known = place in self._shown and len(claims) == 1
            shown = self._shown.pop(place, None)
            self._shown[place] = self._write(place, claims, shown if known else self._read(place))
            claims, written = self.claims(place), claims
            if claims == written:
                return

    def _read(self, place: CheckPlace) -> Shown:
        if self._app_id is not None:
            return find_check(self._repo, place.sha, place.check, self._app_id)
        return next((s for s in list_statuses(self._repo, place.sha) if s.context == place.check), None)

    def _write(self, place: CheckPlace, claims: list[CheckClaim], shown: Shown) -> Shown:
        wanted = check_reports.worst(claims)
        if wanted is None and not _unfinished(shown):
            return shown
        number, report = wanted or (self._number, check_reports.ABANDONED)
        if self._app_id is None:
            state, description = _STATES[report.result], fit(report.title, 140)
            if isinstance(shown, CommitStatus) and (shown.state, shown.description) == (state, description):
                return shown
            return put_status(self._repo, place.sha, place.check, state, description, self._link or None)
        run = shown if isinstance(shown, CheckRun) else None
        conclusion = None if report.result == "pending" else report.result
        external_id = f"{number}:{hashlib.sha256(report.model_dump_json().encode()).hexdigest()[:16]}"
        if run and run.conclusion == conclusion and (conclusion is None or run.external_id == external_id):
            return run
        output = CheckOutput(report.title, report.summary, report.annotations)
        return put_check(
            self._repo,
            place.sha,
            place.check,
            conclusion,
            output,
            run=run,
            external_id=external_id,
            details_url=self._link or None,
        )


def _unfinished(shown: Shown) -> bool:
    if isinstance(shown, CheckRun):
        return not shown.completed
    return shown is not None and shown.state == "pending"
