"""Line findings from a chat model, each checked before it is shown."""

from prgate.reviewer.categories import CATEGORIES
from prgate.reviewer.pipeline import Trace, review, trace_review
from prgate.reviewer.version import code_fingerprint

__all__ = ["CATEGORIES", "Trace", "code_fingerprint", "review", "trace_review"]
