"""The input of every rule: the evidence, the config, and what follows from them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from prgate.domain.config import Config
from prgate.domain.evidence import Evidence
from prgate.domain.globs import matches
from prgate.domain.questions import Question
from prgate.policy.profiles import Profile, is_calibrated, pick_profile, profile_named, score_of
from prgate.rubric import questions_in_force


@dataclass(frozen=True, slots=True)
class RuleContext:
    evidence: Evidence
    config: Config
    questions: dict[str, Question]
    profile_name: str
    profile: Profile
    calibrated: bool
    score: float | None
    names: dict[str, tuple[str, ...]]  # both names of each renamed file, by either

    @classmethod
    def of(cls, evidence: Evidence, config: Config) -> Self:
        # Evidence that names no version of the questions is from the first.
        questions = questions_in_force(config, evidence.questions_version or 1)
        name = pick_profile(evidence.files, config)
        profile = profile_named(name, config)
        if (calibrated := is_calibrated(evidence, config)) and (fit := config.calibration):
            profile = replace(profile, approve_at=fit.approve_at, deny_at=fit.deny_at)
        score = score_of(evidence.answers, profile, questions)
        names = {path: file.names for file in evidence.files for path in file.names if file.old_path}
        return cls(evidence, config, questions, name, profile, calibrated, score, names)

    def ignores(self, rule: str, path: str) -> bool:
        """Whether `ignore_paths` exempts a file from a rule. Both names of a renamed file must match."""
        table = self.config.rules.get(rule)
        if table is None or not path:
            return False
        return all(matches(table.ignore_paths, name) for name in self.names.get(path, (path,)))


def unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for item in items if item))


def listed(items: Iterable[str], most: int = 3) -> str:
    names = unique(items)
    return "; ".join(names[:most]) + (f"; and {len(names) - most} more" if len(names) > most else "")
