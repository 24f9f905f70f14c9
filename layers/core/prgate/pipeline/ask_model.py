"""Puts requests to the decision model side by side, and lets the worst answer count."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from prgate.domain.errors import PrgateError, TooLongError
from prgate.domain.evidence import Answer
from prgate.models import Session, ask
from prgate.rubric.chunks import MAX_CHUNKS
from prgate.rubric.state import Request

# A provider that finds everything too long must not be asked for ever.
_MAX_SPLITS = 5
_MAX_CALLS = 128


def ask_all(session: Session, requests: Iterable[Request], stage: str, answers: dict[str, Answer]) -> None:
    """Fills `answers` even when it raises, since what one call answered can deny though another failed."""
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
    """A transient error speaks for the stage, since its call may yet bring a deny."""
    return (error.transient, error.retry_after or 0) if isinstance(error, PrgateError) else (False, 0)
