"""Read the change, then put every claim through the three filters."""

import time
from dataclasses import dataclass

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.masked import Masked, MaskedChange
from prgate.domain.review import Review, ReviewerConfig
from prgate.domain.runner import Runner
from prgate.models import Session
from prgate.reviewer import questions
from prgate.reviewer.candidates import Candidate, candidate_of, drop_duplicates, drop_repeats
from prgate.reviewer.deadline import each
from prgate.reviewer.fingerprints import add_fingerprints
from prgate.reviewer.reading import Gaps, chunks_to_read, contexts_for, read
from prgate.reviewer.sources import Sources
from prgate.reviewer.trials import attach_proofs, run_proofs

# The share of the time limit by which each step must end, so that a slow one leaves time for the next.
_CONTEXT, _READING, _CALLS = 0.2, 0.75, 0.92


@dataclass(frozen=True, slots=True)
class Trace:
    """A review, with what a benchmark needs beside it."""

    review: Review
    candidates: tuple[Candidate, ...]  # every claim, dropped or not
    failures: tuple[PrgateError, ...]  # those that the review survived


def review(
    change: Change, masked: MaskedChange, session: Session, runner: Runner | None, config: Config
) -> Review:
    """Raises `PrgateError` if no part of the change could be reviewed. Any lesser failure is a note."""
    return trace_review(change, masked, session, runner, config).review


def trace_review(
    change: Change, masked: MaskedChange, session: Session, runner: Runner | None, config: Config
) -> Trace:
    settings, started = config.reviewer, time.monotonic()
    sources, gaps = Sources(change, config.exclude), Gaps()

    def by(share: float) -> float:
        return started + settings.time_limit_seconds * share

    chunks = chunks_to_read(masked.files, settings, gaps)
    contexts = [Masked("")] * len(chunks)
    if settings.context:
        contexts = contexts_for(chunks, sources, session, settings.context_tokens, by(_CONTEXT), gaps)
    candidates = [
        candidate_of(claim, rank, masked.files, settings.check_quotes)
        for claims in read(chunks, contexts, session, by(_READING), gaps)
        for rank, claim in enumerate(claims)
    ]
    add_fingerprints(_standing(candidates), sources, by(_CALLS))
    if settings.check_quotes:
        drop_repeats(_standing(candidates))
    proven = attach_proofs(_standing(candidates))
    if runner and proven and settings.run_calls and config.referee.enabled:
        try:
            run_proofs(proven, change, runner, config, by(_CALLS))
        except PrgateError as error:
            gaps.failed("The reviewer's findings could not be run", error)
    _put_questions(_standing(candidates), masked, session, settings, by(1), gaps)
    if settings.check_quotes:
        drop_duplicates(_standing(candidates))
    findings = tuple(candidate.finding for candidate in _standing(candidates))
    notes = tuple(dict.fromkeys(gaps.notes))
    return Trace(Review(findings=findings, notes=notes), tuple(candidates), tuple(gaps.failures))


def _standing(candidates: list[Candidate]) -> list[Candidate]:
    """Those not dropped, the most certain first."""
    return sorted(
        (candidate for candidate in candidates if not candidate.dropped_by),
        key=lambda c: (c.finding.status != "confirmed", c.finding.intended, -(c.finding.probability or 0)),
    )


def _put_questions(
    standing: list[Candidate],
    masked: MaskedChange,
    session: Session,
    settings: ReviewerConfig,
    until: float,
    gaps: Gaps,
) -> None:
    """Without an answer a confirmed finding holds, and an unconfirmed one is withheld."""
    asked = [c for c in standing if c.finding.status == "confirmed" or settings.ask_decision_model]
    if session.models.decision is None:
        if any(candidate.finding.status == "unconfirmed" for candidate in asked):
            gaps.notes.append("The reviewer's unconfirmed findings are unfiltered: no decision model is set")
        return

    def answer_for(candidate: Candidate) -> float:
        if candidate.finding.status == "confirmed":
            return questions.ask_intended(candidate, masked, session)
        return questions.ask_real(candidate, session)

    for candidate, answer in zip(asked, each(answer_for, asked, until, workers=8), strict=True):
        if candidate.finding.status == "confirmed":
            if isinstance(answer, PrgateError):
                gaps.failed("It could not be asked whether a confirmed finding is intended", answer)
            else:
                candidate.update(intended=answer >= questions.INTENDED_AT)
        elif isinstance(answer, PrgateError):
            candidate.dropped_by = "decision"
            gaps.failed("The reviewer withheld findings that it could not check", answer)
        else:
            candidate.features = candidate.signals | {"answer": questions.log_odds(answer)}
            real = questions.weighed(candidate.features, settings.weights) if settings.weights else answer
            candidate.update(probability=real)
            candidate.dropped_by = None if real >= settings.show_at else "decision"
