"""Line findings from a chat model, each checked before it is shown."""

from prgate.reviewer.categories import CATEGORIES
from prgate.reviewer.pipeline import Trace, review, trace_review

__all__ = ["CATEGORIES", "Trace", "review", "trace_review"]
