"""Pairs a deployed stack's stored verdicts with what became of each pull request. Asks no model."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from prgate.domain.change import FileChange
from prgate.domain.config import Config
from prgate.domain.diff import parse_hunks
from prgate.domain.record import Record
from prgate.github import ApiError, Repo
from prgate.github.commits import compare
from prgate.github.pulls import Pull, get_pull
from prgate.policy import is_complete
from prgate.replay.flag_patterns import matching
from prgate.replay.history.from_github import GitHubHistory
from prgate.replay.history.labels import ClosedPull, Scheme, label_of
from prgate.replay.history.read_closed_pull import closed_at
from prgate.replay.judged_pull import Sample, Scorer, usual_questions_version
from prgate.replay.parallel import Workers
from prgate.replay.report.build import JudgedHistory


def shadow_run(
    records: Iterable[Record],
    history: GitHubHistory,
    config: Config,
    work: Workers,
    *,
    scheme: Scheme,
    since: datetime | None,
    most: int | None,
) -> JudgedHistory:
    """Each pull request's `records` come oldest first."""
    started = time.monotonic()
    stored: dict[int, list[Record]] = defaultdict(list)
    for record in records:
        stored[record.subject.number or 0].append(record)
    scorer = Scorer(config, usual_questions_version(each[-1] for each in stored.values()))
    read = work.each("reading", lambda number: _pull(history.api, number), list(stored))
    closed = (p for p in read if p and not p.is_open and (since is None or closed_at(p) >= since))
    pulls = sorted(closed, key=lambda pull: (closed_at(pull), pull.number))[-(most or 0) :]
    later = history.closed(closed_at(pulls[0]), None) if pulls else []
    prs = history.prs(pulls, {}, lambda _: None, later)

    def sample(pr: ClosedPull) -> Sample | None:
        record = _last(stored[pr.number or 0], pr)
        if not scorer.asks_the_same(record) and record.answers:
            return None
        patterns = _patterns(history.api, pr, record)
        return scorer.sample(pr, label_of(pr, scheme).label, record, patterns)

    found = work.each("comparing", sample, prs)
    skipped = Counter(
        {"other questions were asked then": found.count(None), "GitHub no longer has it": read.count(None)}
    )
    still_open = sum(bool(pull and pull.is_open) for pull in read)
    notes = [
        *([f"Still open, and so left out: {still_open:,}."] if still_open else []),
        "People saw these verdicts before they acted, so the verdicts may have shaped the labels.",
    ]
    samples = [each for each in found if each]
    seconds = time.monotonic() - started
    return JudgedHistory(
        history.repo, "stack", scheme, config, prs, samples, notes, dict(+skipped), seconds=seconds
    )


def _pull(repo: Repo, number: int) -> Pull | None:
    try:
        return get_pull(repo, number)
    except ApiError as error:
        if not error.absent:
            raise
        return None


def _last(records: list[Record], pr: ClosedPull) -> Record:
    """The last complete verdict on the commit that was merged or closed, or the nearest to that."""
    return max(
        reversed(records),
        key=lambda r: (r.subject.head_sha == pr.head_sha, is_complete(r)),
    )


def _patterns(repo: Repo, pr: ClosedPull, record: Record) -> frozenset[str] | None:
    """A record holds no diff, so GitHub is asked for it. It is matched here and goes nowhere."""
    if not record.answers:
        return None
    try:
        listed = compare(repo, record.subject.base_sha, record.subject.head_sha).files
    except ApiError as error:
        if error.transient:
            raise
        return None
    files = []
    for file in listed:
        with suppress(ValueError):  # GitHub cut its patch short
            files.append(FileChange(file.filename, file.filename, None, None, parse_hunks(file.patch or "")))
    return matching(record, pr.title, pr.description, files)
