"""The questions, and the state that is sent with them."""

from prgate.rubric.catalogue import (
    BUILT_IN,
    REVERSED,
    VERSION,
    questions_in_force,
    questions_version,
    with_reversed,
)

__all__ = ["BUILT_IN", "REVERSED", "VERSION", "questions_in_force", "questions_version", "with_reversed"]
