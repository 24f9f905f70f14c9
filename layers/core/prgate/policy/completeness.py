"""The one test of whether a judgment's evidence is complete."""

from prgate.domain.evidence import Evidence


def is_complete(evidence: Evidence) -> bool:
    """Whether no stage failed and the model answered. With no model set, nothing fails, yet this is false.

    Only a complete judgment may replace a deny, or answers that were paid for.
    """
    questions = evidence.stages.get("questions")
    return not evidence.failures and questions is not None and questions.status == "ok"
