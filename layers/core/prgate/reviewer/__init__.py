"""Line findings from a chat model, each checked before it is shown."""

from prgate.reviewer.categories import CATEGORIES
from prgate.reviewer.driver import ReviewTrace, trace_review

__all__ = ["CATEGORIES", "ReviewTrace", "trace_review"]
