"""The pure decision: evidence and config in, a verdict and its reasons out."""

from prgate.policy.completeness import is_complete
from prgate.policy.decision import conclude, decide
from prgate.policy.profiles import is_calibrated, pick_profile, profiles_in_force, questions_hash, score_of

__all__ = [
    "conclude",
    "decide",
    "is_calibrated",
    "is_complete",
    "pick_profile",
    "profiles_in_force",
    "questions_hash",
    "score_of",
]
