"""Pull requests, commits, verdicts and reminders in the table. docs/storage.md gives the keys."""

from collections.abc import Iterator

from pydantic import ValidationError

from prgate.aws.items import PullState, Redeliveries, Reminder, StoredVerdict
from prgate.aws.table import DynamoTable
from prgate.lifecycle.items import CheckClaim, CheckTarget, SignoffEvent
from prgate.lifecycle.jobs import Job

KEEP_DAYS = 400  # a year of verdicts for `prgate report`
REMINDER_DAYS = 7


class Store:
    def __init__(self, table: DynamoTable) -> None:
        self.table = table

    def state(self, repo: str, number: int) -> PullState:
        text = self.table.get(_pull(repo, number), "state")
        return PullState.model_validate_json(text) if text else PullState()

    def put_state(self, repo: str, number: int, state: PullState) -> None:
        self.table.put(_pull(repo, number), "state", state.model_dump_json(), KEEP_DAYS)

    def words(self, repo: str, number: int) -> list[SignoffEvent]:
        return [
            SignoffEvent.model_validate_json(text)
            for _, text in self.table.query(_pull(repo, number), "word#")
        ]

    def put_word(self, repo: str, number: int, word: SignoffEvent, *, only_new: bool = False) -> None:
        sk = f"word#{word.kind}#{word.id}"
        self.table.put(_pull(repo, number), sk, word.model_dump_json(), KEEP_DAYS, only_new=only_new)

    def verdict(self, repo: str, number: int, revision: int) -> StoredVerdict | None:
        """None also for one that does not load, which would otherwise fail every job of its pull request."""
        text = self.table.get(f"verdicts#{repo.lower()}", f"{number:010}#{revision:06}")
        try:
            return StoredVerdict.model_validate_json(text) if text else None
        except ValidationError:
            return None

    def verdicts(self, repo: str, number: int | None = None) -> Iterator[StoredVerdict]:
        """By pull request, and oldest first within each."""
        rows = self.table.query(f"verdicts#{repo.lower()}", f"{number:010}#" if number else "")
        return (StoredVerdict.model_validate_json(text) for _, text in rows)

    def put_verdict(self, repo: str, number: int, revision: int, verdict: StoredVerdict) -> None:
        sk = f"{number:010}#{revision:06}"
        self.table.put(f"verdicts#{repo.lower()}", sk, verdict.model_dump_json(), KEEP_DAYS)

    def claims(self, repo: str, sha: str) -> list[CheckClaim]:
        return [
            CheckClaim.model_validate_json(text) for _, text in self.table.query(_commit(repo, sha), "claim#")
        ]

    def put_claim(self, repo: str, claim: CheckClaim, *, only_new: bool = False) -> None:
        pk, sk = _commit(repo, claim.place.sha), f"claim#{claim.number}#{claim.place.base_ref}"
        self.table.put(pk, sk, claim.model_dump_json(), KEEP_DAYS, only_new=only_new)

    def pushers(self, repo: str, sha: str, branch: str) -> set[str]:
        # No branch name holds a colon.
        return {login for _, login in self.table.query(_commit(repo, sha), f"pusher#{branch}:")}

    def put_pusher(self, repo: str, sha: str, branch: str, login: str) -> None:
        self.table.put(_commit(repo, sha), f"pusher#{branch}:{login}", login, KEEP_DAYS)

    def denial(self, repo: str, place: CheckTarget) -> tuple[str, ...]:
        """The rules by which this commit and base stand denied."""
        return tuple((self.table.get(_commit(repo, place.sha), f"deny#{place.base_ref}") or "").split())

    def put_denial(self, repo: str, place: CheckTarget, rules: tuple[str, ...]) -> None:
        pk, sk = _commit(repo, place.sha), f"deny#{place.base_ref}"
        if rules:
            self.table.put(pk, sk, " ".join(rules), KEEP_DAYS)
        else:
            self.table.delete(pk, sk)

    def remind(self, key: str, job: Job, due: float) -> None:
        reminder = Reminder(due=due, job=job.to_json())
        self.table.put("reminders", key, reminder.model_dump_json(), REMINDER_DAYS)

    def reminders(self) -> Iterator[tuple[str, Reminder]]:
        return ((key, Reminder.model_validate_json(text)) for key, text in self.table.query("reminders"))

    def forget(self, key: str, only_if: Reminder | None = None) -> None:
        self.table.delete("reminders", key, only_if=only_if.model_dump_json() if only_if else None)

    def redeliveries(self) -> Redeliveries | None:
        return next((Redeliveries.model_validate_json(text) for _, text in self.table.query("sweeper")), None)

    def put_redeliveries(self, redeliveries: Redeliveries) -> None:
        self.table.put("sweeper", "redeliveries", redeliveries.model_dump_json(), REMINDER_DAYS)


def _pull(repo: str, number: int) -> str:
    return f"pull#{repo.lower()}#{number}"


def _commit(repo: str, sha: str) -> str:
    return f"commit#{repo.lower()}#{sha}"
