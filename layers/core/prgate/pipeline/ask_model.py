"""Asks the decision model. Requests run in parallel, and for each question the worst answer counts."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from prgate.domain.config import Config
from prgate.domain.errors import PrgateError, TooLongError
from prgate.domain.evidence import Answer
from prgate.domain.referee import Finding
from prgate.domain.verify import VerifyFinding
from prgate.models import Session, ask
from prgate.pipeline.stages import Stages
from prgate.rubric import questions_in_force, with_reversed
from prgate.rubric.chunks import MAX_CHUNKS
from prgate.rubric.state import Brief, Request

# These end the splitting when a provider calls every request too long.
_MAX_SPLITS = 5
_MAX_CALLS = 128


def ask_model(
    stages: Stages,
    session: Session,
    brief: Brief,
    config: Config,
    findings: Callable[[], Sequence[Finding | VerifyFinding]],
    only: str | None = None,
) -> dict[str, Answer]:
    """Runs the `questions` stage, then `follow_up` about the referee's findings and the tests' witnesses.

    `findings` may wait for the referee. With `only`, just the requests that hold that question are sent.
    """
    answers: dict[str, Answer] = {}
    if session.models.decision is None:
        stages.skip("questions", "none is set, or it is switched off", rule="no_model")
        return answers
    brief = brief.fitted(session.models.decision.max_state_bytes)
    questions = questions_in_force(config) if only else with_reversed(questions_in_force(config))
    first = [request for request in brief.requests(questions) if only is None or only in request.questions]

    def ask_both() -> None:
        answers.clear()
        stages.run("questions", lambda: ask_all(session, first, "questions", answers))
        later = list(brief.follow_ups(questions, findings()))
        if later and stages.ended["questions"].status == "ok":
            stages.run("follow_up", lambda: ask_all(session, later, "follow_up", answers))

    ask_both()
    if session.forget_outdated():  # some answers were cached from a version that is no longer served
        ask_both()
    return answers


def ask_all(session: Session, requests: Iterable[Request], stage: str, answers: dict[str, Answer]) -> None:
    """Fills `answers` even when it raises, since one call's answer can deny although another call failed."""
    errors: list[Exception] = []
    waiting = list(requests)
    with ThreadPoolExecutor(2 * MAX_CHUNKS) as pool:
        for splits in range(_MAX_SPLITS + 1):
            running = [(r, pool.submit(ask, session, r.state, r.questions, stage)) for r in waiting]
            waiting = []
            for request, future in running:
                try:
                    _keep_worst(answers, future.result(), request)
                except TooLongError as error:
                    halves = request.halves() if splits < _MAX_SPLITS and len(running) < _MAX_CALLS else []
                    waiting += halves
                    errors += [] if halves else [error]
                except Exception as error:
                    errors.append(error)
    if errors:
        raise max(errors, key=_worth_retrying)


def _keep_worst(answers: dict[str, Answer], new: dict[str, Answer], request: Request) -> None:
    for name, answer in new.items():
        goodness = request.questions[name].goodness
        if name not in answers or goodness(answer.value) < goodness(answers[name].value):
            answers[name] = answer


def _worth_retrying(error: Exception) -> tuple[bool, float]:
    """Ranks transient errors first: the stage is then retried, and the retry may bring a deny."""
    return (error.transient, error.retry_after or 0) if isinstance(error, PrgateError) else (False, 0)
