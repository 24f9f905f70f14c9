"""Keeps the approving review in step with a pull request's state in the table."""

import logging

from prgate.aws.check_state import CheckState
from prgate.aws.job_context import JobContext
from prgate.domain.errors import GitHubError
from prgate.domain.record import Record
from prgate.github import ApiError
from prgate.lifecycle.approving_review import approval_tag, sync_approval

RECHECK_SECONDS = 600
log = logging.getLogger("prgate")


def update_approval(context: JobContext, number: int, check_state: CheckState, record: Record | None) -> None:
    """With no record, it dismisses the review. An error here never keeps the check from being written."""
    state, wanted = check_state.state, bool(approval_tag(record))
    if not (wanted or state.reviewed):
        return
    check_state.save(reviewed=True)  # first, so that a crash after the write cannot hide the review
    try:
        check_state.save(review=sync_approval(context.repo, number, record, state.review))
    except GitHubError as error:
        log.warning("the approving review was not updated, since %s", error)
        # A write that failed may still have landed, and a review must not outlive its verdict. Only a
        # plain refusal of the first review, as for the token's own pull request, is not tried again.
        refused = isinstance(error, ApiError) and error.status in (403, 422) and not error.transient
        if state.reviewed or not refused:
            check_state.recheck_until(context.clock() + RECHECK_SECONDS)
