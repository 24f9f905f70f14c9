"""Pull requests, commits, verdicts and reminders in the table. docs/storage.md gives the keys."""

from collections.abc import Iterator

from pydantic import ValidationError

from prgate.aws.items import (
    BasePush,
    OwnerState,
    PullState,
    Redeliveries,
    Reminder,
    RepoKey,
    StoredReferee,
    StoredVerdict,
)
from prgate.aws.table import DynamoTable
from prgate.lifecycle.items import CheckClaim, CheckPlace, SignoffEvent
from prgate.lifecycle.jobs import QueueJob

KEEP_DAYS = 400  # a year of verdicts for `prgate report`
REMINDER_DAYS = 7
KEY_DAYS = 36_500


class Store:
    """The items that belong to the whole stack."""

    def __init__(self, table: DynamoTable) -> None:
        self.table = table

    def repo(self, name: str) -> "RepoStore":
        """For a reader who knows only a name: the repository that was last given it."""
        return RepoStore(self.table, self.table.get(f"name#{name.lower()}", "key") or name.lower())

    def repo_by_id(self, repo_id: int, name: str) -> "RepoStore":
        """A repository keeps its key through a rename or a transfer.

        The key is the first name under which the id is seen, so that items that were stored by name are
        still read. If another repository has had that name, the key is the id.
        """
        pk, name = f"repo#{repo_id}", name.lower()
        if (text := self.table.get(pk, "key")) is None:
            self.table.put(f"name#{name}", "first", str(repo_id), KEY_DAYS, only_new=True)
            key = name if self.table.get(f"name#{name}", "first") == str(repo_id) else str(repo_id)
            self.table.put(pk, "key", RepoKey(key=key).model_dump_json(), KEY_DAYS, only_new=True)
            text = self.table.get(pk, "key") or ""  # another worker may have been first
        known = RepoKey.model_validate_json(text)
        if name not in known.names:
            self.table.put(f"name#{name}", "key", known.key, KEY_DAYS)
            self.table.put(f"owner#{name.partition('/')[0]}", str(repo_id), name, KEY_DAYS)
            self.table.put(
                pk, "key", RepoKey(key=known.key, names=(*known.names, name)).model_dump_json(), KEY_DAYS
            )
        return RepoStore(self.table, known.key)

    def repositories_of(self, owner: str) -> dict[str, int]:
        """The ids, by name, of the owner's repositories that have had a job."""
        return {name: int(repo_id) for repo_id, name in self.table.query(f"owner#{owner.lower()}")}

    def owner(self, owner: str) -> OwnerState:
        text = self.table.get("owners", owner.lower())
        return OwnerState.model_validate_json(text) if text else OwnerState()

    def owners(self) -> Iterator[tuple[str, OwnerState]]:
        return ((name, OwnerState.model_validate_json(text)) for name, text in self.table.query("owners"))

    def put_owner(self, owner: str, state: OwnerState) -> None:
        self.table.put("owners", owner.lower(), state.model_dump_json(), KEY_DAYS)

    def take_place(self, owner: str, window: int, limit: int) -> bool:
        """Counts one more judgment in a window of time, unless `limit` are counted there already."""
        return self.table.add(f"pace#{owner.lower()}", str(window), 1, REMINDER_DAYS, limit=limit)

    def reminder(self, key: str) -> Reminder | None:
        text = self.table.get("reminders", key)
        return Reminder.model_validate_json(text) if text else None

    def all_verdicts(self) -> Iterator[tuple[str, StoredVerdict]]:
        """Every repository's, each with that repository's key."""
        for pk, text in self.table.scan("verdicts#"):
            yield pk.removeprefix("verdicts#"), StoredVerdict.model_validate_json(text)

    def remind(self, key: str, job: QueueJob, due: float) -> None:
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


class RepoStore:
    """One repository's items. This is the stack's `StateStore`."""

    def __init__(self, table: DynamoTable, key: str) -> None:
        self.table = table
        self.key = key

    def state(self, number: int) -> PullState:
        text = self.table.get(self._pull(number), "state")
        return PullState.model_validate_json(text) if text else PullState()

    def put_state(self, number: int, state: PullState) -> None:
        self.table.put(self._pull(number), "state", state.model_dump_json(), KEEP_DAYS)

    def signoff_events(self, number: int) -> list[SignoffEvent]:
        rows = self.table.query(self._pull(number), "word#")
        return [SignoffEvent.model_validate_json(text) for _, text in rows]

    def put_signoff_event(self, number: int, event: SignoffEvent, *, only_new: bool = False) -> None:
        sk = f"word#{event.kind}#{event.id}"
        self.table.put(self._pull(number), sk, event.model_dump_json(), KEEP_DAYS, only_new=only_new)

    def verdict(self, number: int, revision: int) -> StoredVerdict | None:
        """None also for one that does not load, which would otherwise fail every job of its pull request."""
        text = self.table.get(f"verdicts#{self.key}", f"{number:010}#{revision:06}")
        try:
            return StoredVerdict.model_validate_json(text) if text else None
        except ValidationError:
            return None

    def verdicts(self, number: int | None = None) -> Iterator[StoredVerdict]:
        """By pull request, and oldest first within each."""
        rows = self.table.query(f"verdicts#{self.key}", f"{number:010}#" if number else "")
        return (StoredVerdict.model_validate_json(text) for _, text in rows)

    def put_verdict(self, number: int, revision: int, verdict: StoredVerdict) -> None:
        sk = f"{number:010}#{revision:06}"
        self.table.put(f"verdicts#{self.key}", sk, verdict.model_dump_json(), KEEP_DAYS)

    def claims(self, sha: str) -> list[CheckClaim]:
        rows = self.table.query(self._commit(sha), "claim#")
        return [CheckClaim.model_validate_json(text) for _, text in rows]

    def put_claim(self, claim: CheckClaim, *, only_new: bool = False) -> None:
        pk, sk = self._commit(claim.place.sha), f"claim#{claim.number}#{claim.place.base_ref}"
        self.table.put(pk, sk, claim.model_dump_json(), KEEP_DAYS, only_new=only_new)

    def pushers(self, sha: str, branch: str) -> set[str]:
        # No branch name holds a colon.
        return {login for _, login in self.table.query(self._commit(sha), f"pusher#{branch}:")}

    def put_pusher(self, sha: str, branch: str, login: str) -> None:
        self.table.put(self._commit(sha), f"pusher#{branch}:{login}", login, KEEP_DAYS)

    def denial(self, place: CheckPlace) -> tuple[str, ...]:
        return tuple((self.table.get(self._commit(place.sha), f"deny#{place.base_ref}") or "").split())

    def put_denial(self, place: CheckPlace, rules: tuple[str, ...]) -> None:
        pk, sk = self._commit(place.sha), f"deny#{place.base_ref}"
        if rules:
            self.table.put(pk, sk, " ".join(rules), KEEP_DAYS)
        else:
            self.table.delete(pk, sk)

    def base_push(self, branch: str) -> BasePush | None:
        text = self.table.get(f"branch#{self.key}#{branch}", "push")
        return BasePush.model_validate_json(text) if text else None

    def put_base_push(self, branch: str, push: BasePush) -> None:
        self.table.put(f"branch#{self.key}#{branch}", "push", push.model_dump_json(), days=1)

    def referee(self, number: int) -> StoredReferee | None:
        text = self.table.get(self._pull(number), "referee")
        return StoredReferee.model_validate_json(text) if text else None

    def put_referee(self, number: int, referee: StoredReferee) -> None:
        self.table.put(self._pull(number), "referee", referee.model_dump_json(), REMINDER_DAYS)

    def _pull(self, number: int) -> str:
        return f"pull#{self.key}#{number}"

    def _commit(self, sha: str) -> str:
        return f"commit#{self.key}#{sha}"
