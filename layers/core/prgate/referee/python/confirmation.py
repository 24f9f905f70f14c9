"""Runs a witness again as a person would paste it, before it is reported."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from prgate.referee.protocol import FindingRow
from prgate.referee.python.guest.protocol import RUNAWAYS, ConfirmRequest, Place, SpansByPath
from prgate.referee.python.session import SIDES, GuestSession, field
from prgate.referee.runtimes.child import StoppedError


@dataclass(frozen=True, slots=True)
class Confirmed:
    setup: str
    call: str
    before: str
    after: str
    differs: bool

    def finding(
        self, path: str, name: str, line: int | None = None, disagreements: int = 1, caveat: str = ""
    ) -> FindingRow:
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
            detail=caveat,
            realistic=not caveat,
        )


def confirm(
    session: GuestSession,
    place: Place,
    witness: object,
    watched: Mapping[str, SpansByPath] | None = None,
    *,
    preload: bool = True,
) -> Confirmed | None:
    """Runs each version twice, each time alone in a fresh instance. None if one disagrees with itself."""
    setup, call = field(witness, "setup", str), field(witness, "call", str)
    keys, texts = [], []
    for side in SIDES:
        for perturbed in (False, True):
            request = _request(place, side, f"{setup}\n{call}")
            request |= {
                "perturbed": perturbed,
                "watched": watched[side] if watched else {},
                "preload": preload,
            }
            reply = _run_alone(session, request)
            keys.append(field(reply, "key", str))
            texts.append(field(reply, "text", str))
            if field(reply, "limit", str) or (perturbed and keys[-1] != keys[-2]):
                return None
    return Confirmed(setup, call, texts[0], texts[2], keys[0] != keys[2])


def confirm_runaway(session: GuestSession, place: Place, witness: object) -> Confirmed | None:
    """Runs each version with no limit on steps. None unless one returns and the other does not."""
    setup, call = field(witness, "setup", str), field(witness, "call", str)
    texts, runaways = [], 0
    for side in SIDES:
        try:
            reply = _run_alone(session, _request(place, side, f"{setup}\n{call}") | {"runaway": True})
            text, limit = field(reply, "text", str), field(reply, "limit", str)
        except StoppedError as stopped:
            text, limit = "", str(stopped)
        if limit and limit not in RUNAWAYS:
            return None
        texts.append(RUNAWAYS.get(limit, text))
        runaways += bool(limit)
    return Confirmed(setup, call, texts[0], texts[1], True) if runaways == 1 else None


def confirm_lost_name(session: GuestSession, place: Place, call: str) -> Confirmed | None:
    """For the import of a name that is a stand-in in the old version, such as a Django model.

    Only its value is unknown there, so the import is a witness if the new version lacks the name.
    """
    limit = field(_run_alone(session, _request(place, "old", call)), "limit", str)
    if not limit.startswith("it needs"):
        return None
    reply = _run_alone(session, _request(place, "new", call))
    if field(reply, "limit", str):
        return None
    return Confirmed("", call, "imports it", field(reply, "text", str), True)


def raises(session: GuestSession, place: Place, source: str) -> bool:
    """One run on the new version, to see whether a full confirmation is worth its time."""
    return "raises " in field(_run_alone(session, _request(place, "new", source)), "text", str)


def _request(place: Place, side: str, source: str) -> ConfirmRequest:
    return ConfirmRequest(
        side=side,
        module=place["module"],
        roots=place["roots"],
        source=source,
        perturbed=False,
        watched={},
        runaway=False,
        preload=True,
    )


def _run_alone(session: GuestSession, request: ConfirmRequest) -> dict[str, Any]:
    session.restart()
    try:
        return session.ask("confirm", 1, request)
    finally:
        session.restart()
