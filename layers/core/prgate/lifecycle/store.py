"""What the life cycle needs from storage. The stack uses DynamoDB, and the Action its own check runs."""

from typing import Protocol

from prgate.lifecycle.items import CheckPlace, SignoffEvent


class StateStore(Protocol):
    """The state of one repository."""

    def signoff_events(self, number: int) -> list[SignoffEvent]:
        """The approvals and overrides of a pull request, void ones included."""

    def put_signoff_event(self, number: int, event: SignoffEvent, *, only_new: bool = False) -> None:
        """Replaces the event of the same kind and id, or with `only_new` leaves that one as it is."""

    def pushers(self, sha: str, branch: str) -> set[str]:
        """The logins of those who pushed this commit to this branch."""

    def denial(self, place: CheckPlace) -> tuple[str, ...]:
        """The rules by which this commit and base stand denied."""
