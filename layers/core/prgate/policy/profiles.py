"""The profiles, how one is picked, and the score that it gives."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from prgate.config import nearest
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.evidence import Answer, ChangedFile, Evidence
from prgate.domain.globs import matches
from prgate.domain.questions import Question
from prgate.rubric import REVERSED, questions_in_force, questions_version
from prgate.rubric.catalogue import versioned_hash


@dataclass(frozen=True, slots=True)
class Profile:
    weights: Mapping[str, float] | None = None  # without them, the score is the least of the gates
    approve_at: float = 0.75
    deny_at: float = 0.25
    gates: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


def _weighted(scope: float, tests: float, safety: float, description: float) -> Profile:
    names = ("scope_adherence", "test_evidence", "blast_radius", "description_quality")
    return Profile(dict(zip(names, (scope, tests, safety, description), strict=True)))


BUILT_IN = {
    "balanced": _weighted(0.35, 0.25, 0.15, 0.25),
    "hotfix": _weighted(0.30, 0.35, 0.30, 0.05),
    "refactor": _weighted(0.40, 0.35, 0.15, 0.10),
    "docs": _weighted(0.40, 0.05, 0.05, 0.50),
    "dependencies": _weighted(0.50, 0, 0.35, 0.15),
    "strict": Profile(approve_at=0.9, deny_at=0.1, gates=("aligned", "scoped")),
}


def profiles_in_force(config: Config) -> dict[str, Profile]:
    return {name: profile_named(name, config) for name in config.profiles | BUILT_IN}


def profile_named(name: str, config: Config) -> Profile:
    """Applies the config to a profile. Its own table wins, then the top-level keys, then the defaults."""
    if name not in BUILT_IN and name not in config.profiles:
        raise InputError(f"profile names no profile: {name}{nearest(name, [*BUILT_IN, *config.profiles])}")
    given = {"approve_at": config.approve_at, "deny_at": config.deny_at}
    own = {key: value for key, value in config.profiles.get(name, ()) if value is not None}
    changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None} | own
    return replace(BUILT_IN.get(name, BUILT_IN["balanced"]), **changes)


def pick_profile(files: Sequence[ChangedFile], config: Config) -> str:
    """Picks a profile from the config and the changed paths, never from text that the author writes."""
    if config.profile:
        return config.profile
    if not files:
        return "balanced"
    for name, table in config.profiles.items():
        if all(matches(table.paths, path) for file in files for path in file.names):
            return name
    roles = {"code" if file.settings_changed else file.role for file in files}
    return (
        "docs" if roles == {"docs"} else "dependencies" if roles <= {"manifest", "lockfile"} else "balanced"
    )


def parts_of(profile: Profile, questions: Mapping[str, Question]) -> tuple[dict[str, float], list[str]]:
    """The weights and the gates, without the questions that are switched off."""
    weights = {name: w for name, w in (profile.weights or {}).items() if w and name in questions}
    return weights, [name for name, q in questions.items() if q.gate or name in profile.gates]


def failing_gates(
    answers: Mapping[str, Answer], profile: Profile, questions: Mapping[str, Question]
) -> list[str]:
    """The gates whose answer is below `approve_at`. A gate holds only by capping the score."""
    values = {name: answers[name].value for name in parts_of(profile, questions)[1] if name in answers}
    return [
        name
        for name, value in values.items()
        if not questions[name].accepts(value)
        or round(questions[name].goodness(value), 6) < profile.approve_at
    ]


def score_of(
    answers: Mapping[str, Answer],
    profile: Profile,
    questions: Mapping[str, Question],
    *,
    reverse: bool = False,
) -> float | None:
    """The score, or None if an answer is missing. `reverse` uses the answers with levels in reverse order."""
    weights, gates = parts_of(profile, questions)
    goodness = {}
    for name in (*weights, *gates):
        question = questions[name]
        flipped = reverse and question.weighted
        answer = answers.get(name + REVERSED if flipped else name)
        if answer and question.accepts(answer.value):
            value = question.goodness(answer.value)
            goodness[name] = 1 - value if flipped else value
        elif question.sees != "witnesses" or name in weights:  # that one is asked only with a witness
            return None
    caps = [goodness[name] for name in gates if name in goodness]
    if weights:
        caps.append(sum(goodness[name] * weight for name, weight in weights.items()) / sum(weights.values()))
    return round(min(caps), 6) if caps else None


def questions_hash(config: Config, version: int | None = None) -> str:
    """Hashes all that affects a score. Thresholds are left out, so tuning them keeps a calibration valid."""
    version = version or questions_version(config)
    questions = questions_in_force(config, version)
    asked = {
        name: (q.stored_type, q.sees, q.bad, q.instructions, q.criteria) for name, q in questions.items()
    }
    profiles = {name: parts_of(profile, questions) for name, profile in profiles_in_force(config).items()}
    picks = [(name, table.paths) for name, table in config.profiles.items() if table.paths]
    text = json.dumps([version, asked, profiles, picks, config.profile], sort_keys=True)
    return versioned_hash(hashlib.sha256(text.encode()).hexdigest()[:16], version)


def is_calibrated(evidence: Evidence, config: Config) -> bool:
    fit = config.calibration
    if fit is None or not set(evidence.model.versions) <= {fit.model_version}:
        return False
    return fit.questions_hash == questions_hash(config, evidence.questions_version)
