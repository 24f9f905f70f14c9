"""Sums up a stack's verdicts for one owner: what the gate approves, what it holds and what it costs. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from prgate.aws.items import StoredVerdict
from prgate.domain.config import Mode
from prgate.domain.frozen import Frozen
from prgate.domain.record import Decision


class HoldCount(Frozen):
    rule: str
    pulls: int  # that it held or denied
    alone: int  # of those, where no other rule did
    signed_off: int  # of those, where a person then let it pass


class PullCounts(Frozen):
    """Each pull request counts once, by its latest verdict. The cost is that of all its judgments."""

    pulls: int
    approved: int
    share_approved: float
    approved_by_basis: dict[str, int]
    needs_human: int
    denied: int
    signed_off: int
    overridden: int  # of those signed off, by an override and not by an approving review
    cost_usd: float
    holds: tuple[HoldCount, ...]  # the commonest first


class RepoCounts(PullCounts):
    repo: str
    mode: Mode  # of its latest verdict


class OwnerReport(Frozen):
    owner: str
    first: datetime
    last: datetime
    total: PullCounts
    repositories: tuple[RepoCounts, ...]  # the busiest first


@dataclass(frozen=True, slots=True)
class _Latest:
    """What the report needs of a verdict, so that a year of records need not fit in memory."""

    at: float
    repo: str
    mode: Mode
    verdict: Decision
    basis: str
    rules: frozenset[str]
    signoffs: frozenset[str]


@dataclass(slots=True)
class _PullHistory:
    latest: _Latest
    first_at: float
    costs: dict[int, float] = field(default_factory=dict)  # by the hash of a judgment's calls


def owner_report(
    owner: str, verdicts: Iterable[tuple[str, StoredVerdict]], since: datetime | None = None
) -> OwnerReport | None:
    """`verdicts` come with their repository's key, in any order. None if the owner has none."""
    repos: dict[str, dict[int | None, _PullHistory]] = defaultdict(dict)
    for key, stored in verdicts:
        if since is None or stored.at >= since.timestamp():
            _add(repos[key], stored)
    rows: list[RepoCounts] = []
    owned: list[_PullHistory] = []
    for pulls in repos.values():
        # A repository that was renamed or transferred counts whole, under its latest name.
        newest = max((pull.latest for pull in pulls.values()), key=lambda latest: latest.at)
        if newest.repo.partition("/")[0].lower() == owner.lower():
            rows.append(RepoCounts(repo=newest.repo, mode=newest.mode, **dict(_count([*pulls.values()]))))
            owned += pulls.values()
    if not owned:
        return None
    return OwnerReport(
        owner=owner,
        first=datetime.fromtimestamp(min(pull.first_at for pull in owned), UTC),
        last=datetime.fromtimestamp(max(pull.latest.at for pull in owned), UTC),
        total=_count(owned),
        repositories=tuple(sorted(rows, key=lambda row: (-row.pulls, row.repo))),
    )


def _add(pulls: dict[int | None, _PullHistory], stored: StoredVerdict) -> None:
    record = stored.record
    latest = _Latest(
        stored.at,
        record.subject.repo,
        record.mode,
        record.verdict,
        record.basis or "",
        frozenset(reason.rule for reason in record.reasons if reason.effect != "note"),
        frozenset(each.kind for each in record.signoffs if record.passes and record.verdict != "approve"),
    )
    pull = pulls.setdefault(record.subject.number, _PullHistory(latest, stored.at))
    pull.first_at = min(pull.first_at, stored.at)
    if stored.at >= pull.latest.at:
        pull.latest = latest
    # A sign-off stores the same calls again, and they were paid for once.
    pull.costs[hash((record.subject.head_sha, record.model.model_dump_json()))] = record.model.cost_usd


def _count(pulls: Sequence[_PullHistory]) -> PullCounts:
    latest = [pull.latest for pull in pulls]
    verdicts = Counter(each.verdict for each in latest)
    held = Counter(rule for each in latest for rule in each.rules)
    alone = Counter(rule for each in latest if len(each.rules) == 1 for rule in each.rules)
    signed_off = Counter(rule for each in latest if each.signoffs for rule in each.rules)
    return PullCounts(
        pulls=len(latest),
        approved=verdicts["approve"],
        share_approved=round(verdicts["approve"] / len(latest), 4),
        approved_by_basis=dict(Counter(each.basis for each in latest if each.basis).most_common()),
        needs_human=verdicts["needs-human"],
        denied=verdicts["deny"],
        signed_off=sum(bool(each.signoffs) for each in latest),
        overridden=sum(bool(each.signoffs) and "approval" not in each.signoffs for each in latest),
        cost_usd=round(sum(cost for pull in pulls for cost in pull.costs.values()), 9),
        holds=tuple(
            HoldCount(rule=rule, pulls=count, alone=alone[rule], signed_off=signed_off[rule])
            for rule, count in sorted(held.items(), key=lambda pair: (-pair[1], pair[0]))
        ),
    )
