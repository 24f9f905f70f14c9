"""Renders a record for people and tools. `terminal` is imported separately, since rich is slow to load."""

from prgate.render.check_run import Annotation, CheckOutput, check_output
from prgate.render.markdown import MARKER, comment, finding_comment, summary
from prgate.render.wording import headline

__all__ = [
    "MARKER",
    "Annotation",
    "CheckOutput",
    "check_output",
    "comment",
    "finding_comment",
    "headline",
    "summary",
]
