"""The questions to ask: the built-in ones as the config tunes them, and the config's own."""

from dataclasses import replace

from prgate.domain.config import Config, QuestionConfig, Threshold
from prgate.domain.questions import Question
from prgate.rubric import description_questions, diff_questions

# Raise it with any change to a question's wording or to the state, since answers then move.
VERSION = 1
BUILT_IN = diff_questions.QUESTIONS | description_questions.QUESTIONS
REVERSED = "_reversed"


def questions_in_force(config: Config) -> dict[str, Question]:
    questions = dict(BUILT_IN)
    for name, table in config.questions.items():
        if table.enabled:
            questions[name] = _tuned(BUILT_IN.get(name) or _own(name, table), table)
        else:
            questions.pop(name, None)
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
