"""Runs the review: asks the chat model, then passes each finding through three filters.

The filters check the finding's quote, run its reproducer, and ask the decision model whether it is real.
"""

import time
from dataclasses import dataclass

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.masked import Masked, MaskedChange
from prgate.domain.review import Review, ReviewerConfig
from prgate.domain.runner import Runner
from prgate.models import Session
from prgate.reviewer import filter_questions
from prgate.reviewer.ask_chat_model import Omissions, chunks_to_read, contexts_for, read
from prgate.reviewer.candidates import CandidateFinding, candidate_of, drop_duplicates, drop_repeats
from prgate.reviewer.deadline import each
from prgate.reviewer.fingerprints import add_fingerprints
from prgate.reviewer.run_reproducers import attach_reproducers, run_reproducers
from prgate.reviewer.sources import SourceReader

# The share of the time limit by which each step must end, so that a slow one leaves time for the next.
_CONTEXT, _READING, _CALLS = 0.2, 0.75, 0.92


@dataclass(frozen=True, slots=True)
class ReviewTrace:
    """A review, with what a benchmark needs beside it."""

    review: Review
    candidates: tuple[CandidateFinding, ...]  # every finding, dropped or not
    failures: tuple[PrgateError, ...]  # errors that did not stop the review


def trace_review(
    change: Change, masked: MaskedChange, session: Session, runner: Runner | None, config: Config
) -> ReviewTrace:
    """Raises `PrgateError` if no part of the change could be reviewed. Any lesser failure is a note."""
    settings, started = config.reviewer, time.monotonic()
    sources, omissions = SourceReader(change, config.exclude), Omissions()

    def by(share: float) -> float:
        return started + settings.time_limit_seconds * share

    chunks = chunks_to_read(masked.files, settings, omissions)
    contexts = [Masked("")] * len(chunks)
    if settings.context:
        contexts = contexts_for(chunks, sources, session, settings.context_tokens, by(_CONTEXT), omissions)
    candidates = [
        candidate_of(claim, rank, masked.files, settings.check_quotes)
        for claims in read(chunks, contexts, session, by(_READING), omissions)
        for rank, claim in enumerate(claims)
    ]
    add_fingerprints(_surviving(candidates), sources, by(_CALLS))
    if settings.check_quotes:
        drop_repeats(_surviving(candidates))
    runnable = attach_reproducers(_surviving(candidates))
    if runner and runnable and settings.run_calls and config.referee.enabled:
        try:
            run_reproducers(runnable, change, runner, config, by(_CALLS))
        except PrgateError as error:
            omissions.failed("The reviewer's findings could not be run", error)
    _ask_filter_questions(_surviving(candidates), masked, session, settings, by(1), omissions)
    if settings.check_quotes:
        drop_duplicates(_surviving(candidates))
    findings = tuple(candidate.finding for candidate in _surviving(candidates))
    notes = tuple(dict.fromkeys(omissions.notes))
    return ReviewTrace(Review(findings=findings, notes=notes), tuple(candidates), tuple(omissions.failures))


def _surviving(candidates: list[CandidateFinding]) -> list[CandidateFinding]:
    """Those not dropped, the most certain first."""
    return sorted(
        (candidate for candidate in candidates if not candidate.dropped_by),
        key=lambda c: (c.finding.status != "confirmed", c.finding.intended, -(c.finding.probability or 0)),
    )


def _ask_filter_questions(
    standing: list[CandidateFinding],
    masked: MaskedChange,
    session: Session,
    settings: ReviewerConfig,
    until: float,
    omissions: Omissions,
) -> None:
    """Without an answer a confirmed finding holds, and an unconfirmed one is withheld."""
    asked = [c for c in standing if c.finding.status == "confirmed" or settings.ask_decision_model]
    if session.models.decision is None:
        if any(candidate.finding.status == "unconfirmed" for candidate in asked):
            omissions.notes.append(
                "The reviewer's unconfirmed findings are unfiltered: no decision model is set"
            )
        return

    def answer_for(candidate: CandidateFinding) -> float:
        if candidate.finding.status == "confirmed":
            return filter_questions.ask_intended(candidate, masked, session)
        return filter_questions.ask_real(candidate, session)

    for candidate, answer in zip(asked, each(answer_for, asked, until, workers=8), strict=True):
        if candidate.finding.status == "confirmed":
            if isinstance(answer, PrgateError):
                omissions.failed("It could not be asked whether a confirmed finding is intended", answer)
            else:
                candidate.update(intended=answer >= filter_questions.INTENDED_AT)
        elif isinstance(answer, PrgateError):
            candidate.dropped_by = "decision"
            omissions.failed("The reviewer withheld findings that it could not check", answer)
        else:
            candidate.features = candidate.signals | {"answer": filter_questions.log_odds(answer)}
            real = (
                filter_questions.weighed(candidate.features, settings.weights) if settings.weights else answer
            )
            candidate.update(probability=real)
            candidate.dropped_by = None if real >= settings.show_at else "decision"
