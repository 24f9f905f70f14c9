"""A judged pull request with its label, and the functions that score and decide it for the report."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from prgate.domain.config import Config
from prgate.domain.evidence import ASKING, Evidence, ModelUse, Stage
from prgate.domain.questions import Question
from prgate.domain.record import Record, Verdict
from prgate.domain.review import Review
from prgate.policy import decide, pick_profile, profiles_in_force, score_of
from prgate.replay.history.labels import ClosedPull, Label
from prgate.rubric import questions_in_force, questions_version, with_reversed


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    pr: ClosedPull
    label: Label | None
    evidence: Evidence
    score: float | None  # None unless every question was answered
    lines: int
    patterns: frozenset[str] | None = None  # None if its diff could not be read


class Scorer:
    """Scores evidence under one config, over the profiles as they are picked."""

    def __init__(self, config: Config, version: int | None = None) -> None:
        self._config = config
        self._version = version or questions_version(config)
        self._questions = questions_in_force(config, self._version)
        self._profiles = profiles_in_force(config)
        self._needed = {n for n, q in with_reversed(self._questions).items() if q.sees != "witnesses"}
        self._worded_alike: list[tuple[object, bool]] = []

    def sample(
        self, pr: ClosedPull, label: Label | None, evidence: Evidence, patterns: frozenset[str] | None = None
    ) -> Sample:
        score = None
        if not evidence.failures and self._needed <= evidence.answers.keys():
            profile = self._profiles[pick_profile(evidence.files, self._config)]
            score = score_of(evidence.answers, profile, self._questions)
        lines = sum(file.added + file.removed for file in evidence.files)
        return Sample(pr, label, evidence, score, lines, patterns)

    def asks_the_same(self, record: Record) -> bool:
        """Whether each question in force was put, in the same words, when this record was made."""
        if record.answers and record.questions_version != self._version:
            return False
        for tables, alike in self._worded_alike:
            if tables == record.config.questions:
                return alike
        then = _wording(questions_in_force(record.config, self._version))
        alike = all(then.get(name) == words for name, words in _wording(self._questions).items())
        self._worded_alike.append((record.config.questions, alike))
        return alike


def decider(config: Config, bands: tuple[float, float] | None) -> Callable[[Evidence], Verdict]:
    """The real `decide`, with nothing to fire `uncalibrated`, `model_version` or `required_check_failed`.

    The first two ask for a replay, and today's state of an old commit's checks is not what it was then.
    """
    settings: dict[str, object] = {"mode": "shadow", "calibration": None}
    if bands:
        settings |= {"approve_at": bands[0], "deny_at": bands[1]}
        unset = {"approve_at": None, "deny_at": None}
        settings["profiles"] = {name: p.model_copy(update=unset) for name, p in config.profiles.items()}
    in_force = config.model_copy(update=settings)

    def verdict_of(evidence: Evidence) -> Verdict:
        if evidence.failed_checks or evidence.model.versions[1:]:
            model = evidence.model.model_copy(update={"versions": evidence.model.versions[:1]})
            evidence = evidence.model_copy(update={"failed_checks": (), "model": model})
        return decide(evidence, in_force)

    return verdict_of


def without_answers(evidence: Evidence) -> Evidence:
    """The evidence as it would be had no model been set."""
    stages = {name: stage for name, stage in evidence.stages.items() if name not in ASKING}
    stages["questions"] = Stage(status="off", rule="no_model")
    return evidence.model_copy(
        update={"stages": stages, "answers": {}, "model": ModelUse(), "review": Review()}
    )


def versions_of(samples: Iterable[Sample]) -> list[str]:
    return sorted(
        {v for sample in samples if sample.score is not None for v in sample.evidence.model.versions}
    )


def usual_questions_version(evidence: Iterable[Evidence]) -> int | None:
    """The version of the questions that most of these were asked, for a run that cannot ask again."""
    counts = Counter(each.questions_version for each in evidence if each.answers)
    return max(counts, key=lambda version: (counts[version], version), default=None)


def is_flagged(question: Question, value: float | str) -> bool:
    """At its hold or deny threshold or, for a question that has none, on the bad half of its scale."""
    limits = [limit for limit in (question.hold_at, question.deny_at) if limit is not None]
    if limits and not isinstance(value, str):
        return any(question.reaches(value, limit) for limit in limits)
    return question.goodness(value) <= 0.5


def _wording(questions: dict[str, Question]) -> dict[str, object]:
    # `bad` too, since it picks the worst of several chunks.
    return {name: (q.type, q.sees, q.bad, q.instructions, q.criteria) for name, q in questions.items()}
