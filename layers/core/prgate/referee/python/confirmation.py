"""Runs a witness again as a person would paste it, before it is reported."""

from collections.abc import Mapping
from dataclasses import dataclass

from prgate.referee.protocol import FindingRow
from prgate.referee.python.guest.protocol import ConfirmRequest, Place, SpansByPath
from prgate.referee.python.session import SIDES, GuestSession, field


@dataclass(frozen=True, slots=True)
class Confirmed:
    setup: str
    call: str
    before: str
    after: str
    differs: bool

    def finding(self, path: str, name: str, line: int | None = None, disagreements: int = 1) -> FindingRow:
        return FindingRow(
            kind="behaviour-change",
            path=path,
            name=name,
            line=line,
            setup=self.setup,
            call=self.call,
            before=self.before,
            after=self.after,
            disagreements=disagreements,
        )


def confirm(
    session: GuestSession, place: Place, witness: object, watched: Mapping[str, SpansByPath] | None = None
) -> Confirmed | None:
    """Runs each version twice, each time alone in a fresh instance. None if one disagrees with itself."""
    setup, call = field(witness, "setup", str), field(witness, "call", str)
    keys, texts = [], []
    for side in SIDES:
        for perturbed in (False, True):
            request = ConfirmRequest(
                side=side,
                module=place["module"],
                roots=place["roots"],
                source=f"{setup}\n{call}",
                perturbed=perturbed,
                watched=watched[side] if watched else {},
            )
            session.restart()
            try:
                reply = session.ask("confirm", 1, request)
            finally:
                session.restart()
            keys.append(field(reply, "key", str))
            texts.append(field(reply, "text", str))
            if field(reply, "limit", str) or (perturbed and keys[-1] != keys[-2]):
                return None
    return Confirmed(setup, call, texts[0], texts[2], keys[0] != keys[2])
