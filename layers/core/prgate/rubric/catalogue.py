"""The questions to ask: the built-in ones as the config tunes them, and the config's own."""

import re
from dataclasses import replace

from prgate.domain.config import Config, QuestionConfig, Threshold
from prgate.domain.questions import Question
from prgate.rubric import description_questions, diff_questions, wording_v1

# Raise it with any change to a question's wording or to the state, since answers then move. Keep the old
# wording, as `wording_v1` does, for the configs that are calibrated to it.
VERSION = 2
BUILT_IN = diff_questions.QUESTIONS | description_questions.QUESTIONS
REVERSED = "_reversed"
_BUILT_IN_V1 = wording_v1.as_in_v1(BUILT_IN)


def questions_version(config: Config) -> int:
    """The version of the questions that this config is asked: 1 while it has a calibration from then."""
    fit = config.calibration
    return 1 if fit and re.fullmatch(r"[0-9a-f]{16}", fit.questions_hash) else VERSION


def versioned_hash(digest: str, version: int) -> str:
    """A calibration's `questions_hash`, which names the version from version 2 on."""
    return digest if version == 1 else f"v{version}-{digest}"


def is_own_question(name: str, table: QuestionConfig) -> bool:
    """A config that defined a question before prgate had one of that name keeps its own."""
    return name not in BUILT_IN or (name in wording_v1.ADDED_LATER and table.instructions is not None)


def questions_in_force(config: Config, version: int | None = None) -> dict[str, Question]:
    """`version` is a record's `questions_version`, to get the questions that the record was asked."""
    questions = dict(_BUILT_IN_V1 if (version or questions_version(config)) == 1 else BUILT_IN)
    for name, table in config.questions.items():
        if not table.enabled:
            questions.pop(name, None)
        elif question := _own(name, table) if is_own_question(name, table) else questions.get(name):
            questions[name] = _tuned(question, table)
    return questions


def with_reversed(questions: dict[str, Question]) -> dict[str, Question]:
    return questions | {name + REVERSED: _reversed(q) for name, q in questions.items() if q.weighted}


def _reversed(question: Question) -> Question:
    return Question(
        type="score",
        instructions=question.instructions,
        criteria=tuple(reversed(question.criteria)),
        sees=question.sees,
        bad="high" if question.bad == "low" else "low",
    )


def _own(name: str, table: QuestionConfig) -> Question:
    criteria = table.criteria or ()
    return Question(
        type="score" if table.type == "score" else "boolean",
        instructions=table.instructions or "",
        criteria={str(key): text for key, text in criteria.items()}
        if isinstance(criteria, dict)
        else criteria,
        sees=table.sees or "all",
        bad=table.bad or "high",
        weighted=table.type == "score",
        problem=f"This repository's question {name} has a bad answer",
        remedy=f"Change what it asks about: {table.instructions}",
    )


def _tuned(question: Question, table: QuestionConfig) -> Question:
    hold_at = _threshold(table.hold_at, question.hold_at)
    # A config that loosens a hold also drops the stricter threshold that applies beside a fact.
    loosened = hold_at is None or hold_at > (question.hold_at or 0)
    return replace(
        question,
        hold_at=hold_at,
        deny_at=_threshold(table.deny_at, question.deny_at),
        hold_at_given=None if loosened else question.hold_at_given,
        gate=table.gate,
    )


def _threshold(given: Threshold, default: float | None) -> float | None:
    return default if given is None else None if given is False else given
