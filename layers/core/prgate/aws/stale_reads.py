"""GitHub's reads can lag behind its events, so a job may see a state that is already over.

No further event would correct the verdict. So a job that has cause for doubt sets `recheck_until`, and the
sweeper has the pull request read again until then.
"""

from prgate.aws.check_state import CheckState
from prgate.aws.job_context import JobContext
from prgate.aws.pull_reader import PullReader
from prgate.aws.retry import LONGEST_LAG_SECONDS, RetryLater
from prgate.domain.record import Record
from prgate.github.pulls import Pull
from prgate.github.text import timestamp
from prgate.lifecycle import jobs

USUAL_LAG_SECONDS = 60


def check_pull(context: JobContext, check_state: CheckState, pull: Pull) -> None:
    """Compares the pull request with the job's event and with earlier reads. Call it before any write."""
    job, state = context.job, check_state.state
    updated_at, head = timestamp(pull.updated_at), pull.head.sha
    event_at = job.at if isinstance(job, jobs.PullChanged | jobs.Retargeted) else ""
    is_older = updated_at < max(event_at, state.updated_at)
    if is_older:
        _wait(context, "GitHub shows the pull request as it was before its last change")
    if isinstance(job, jobs.PullChanged) and job.sha:
        doubtful = head != job.sha and job.before in (head, "")
    else:
        doubtful = bool(state.place and head != state.place.sha and head in state.heads)
    if is_older or doubtful:
        check_state.recheck_until(context.clock() + LONGEST_LAG_SECONDS)
    elif isinstance(job, jobs.PullChanged) and job.recheck:
        check_state.recheck_until(context.clock() + USUAL_LAG_SECONDS)
    check_state.update(updated_at=max(updated_at, state.updated_at))


def check_base(context: JobContext, check_state: CheckState, reader: PullReader) -> None:
    """Doubts the base branch for a while after a push that changed its config or rewrote it."""
    push = context.store.base_push(reader.pull.base_branch)
    if push and context.clock() < push.at + LONGEST_LAG_SECONDS:
        if reader.tip_sha == push.before:
            _wait(context, "GitHub shows the base branch as it was before its last push")
        check_state.recheck_until(push.at + LONGEST_LAG_SECONDS)


def check_org_config(context: JobContext, check_state: CheckState, reader: PullReader) -> None:
    """Compares the organisation's config with the version that was seen last. Either may be the older one."""
    owner, now = reader.pull.owner(context.repo), context.clock()
    digest, installation = reader.org_file().digest, context.repo.github.installation_id()
    known = context.reminders.owner(owner)
    if digest != known.digest or (digest and installation != known.installation):
        context.queue.send(jobs.OrgChanged.of(owner, installation))
    if digest != known.digest:
        if digest == known.replaced and now < known.recheck_until:
            _wait(context, "GitHub shows the organisation's config as it was before its last change")
        check_state.recheck_until(now + LONGEST_LAG_SECONDS)


def check_outcome(context: JobContext, check_state: CheckState, before: Record | None, after: Record) -> None:
    """Doubts the lists of reviews, checks and artifacts if an event that should change the record did not."""
    match job := context.job:
        case jobs.Reviewed():
            could_matter = after.verdict != "approve" and bool(job.sha or after.signoffs)
            changed = after.signoffs != (before.signoffs if before else ())
            doubtful = could_matter and not (changed and (job.sha or before))
        case jobs.OtherCheckEnded():
            could_matter = job.failed or bool(after.failed_checks)
            doubtful = could_matter and after.failed_checks == (before.failed_checks if before else ())
            if job.tests and after.config.tests.suites:  # its report may not be listed yet
                doubtful |= not after.tests.head_sha or bool(before and before.tests == after.tests)
        case _:
            doubtful = False
    if doubtful:
        check_state.recheck_until(context.clock() + USUAL_LAG_SECONDS)


def _wait(context: JobContext, cause: str) -> None:
    """Most lags are short, so the first two attempts wait in the queue."""
    attempts = context.attempts
    if attempts.receives <= 2 and attempts.can_wait() and context.last_error is None:
        raise RetryLater(cause, attempts.delay())
