"""One job on one pull request: read its present state, and update the table and GitHub to match.

The worker can die at any step, so each leaves a state from which the same job, run again, finishes the work.
"""

import logging
from concurrent.futures import Executor, Future, ThreadPoolExecutor

from prgate.aws import stale_reads
from prgate.aws.approval import update_approval
from prgate.aws.check_state import CheckState
from prgate.aws.items import PullState, StoredVerdict
from prgate.aws.job_context import JobContext
from prgate.aws.judgment import Decided, PullJudge
from prgate.aws.pull_reader import PullReader
from prgate.aws.retry import retry_due
from prgate.domain.errors import GitHubError
from prgate.lifecycle import check_reports, jobs, signoffs
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.items import CheckReport, SignoffEvent
from prgate.lifecycle.signoff_log import SignoffLog
from prgate.lifecycle.standing_deny import denying_rules
from prgate.policy import is_complete

REMEMBERED_REQUESTS = 10
log = logging.getLogger("prgate")


def reconcile(context: JobContext, number: int) -> None:
    job, store = context.job, context.store
    state = store.state(number)
    if _changes_nothing(context, number, state):
        return
    with ThreadPoolExecutor(6) as pool:
        reader = PullReader(context, pool)
        check_state, signoff_log = (
            CheckState(context, reader.pull, state),
            SignoffLog(store, context.repo, reader.pull),
        )
        stale_reads.check_pull(context, check_state, reader.pull)
        shown = _record_event(context, check_state, signoff_log, is_open=reader.pull.is_open)
        if shown is None:
            check_state.remind(None)
            return
        commenter = Commenter(context.repo, number)
        commenter.prefetch(pool, reader.snapshot.comments if reader.snapshot else None)
        try:
            judgment = PullJudge(context, reader, check_state, signoff_log, commenter, pool)
            judged = judgment.run(
                shown, crashed=state.phase == "judging" and state.place == check_state.place
            )
            if isinstance(judged, CheckReport):
                check_state.save(phase="publishing")
                check_state.show(judged)
                update_approval(context, number, check_state, None)
                _end(check_state, None)
            elif judged.fresh and not context.last_error and not job.deaths and reader.has_changed():
                check_state.save(phase="waiting")
                context.queue.send(context.follow_up())  # in case the event that says so is lost
            else:
                before = judgment.stored.record if judgment.stored else None
                stale_reads.check_outcome(context, check_state, before, judged.record)
                stored = _store_verdict(context, number, check_state, judged, judgment.stored)
                _publish(context, reader, check_state, commenter, pool, stored, judged.notice)
        except Exception:
            if check_state.state.phase == "judging" and not job.deaths:
                check_state.save(phase="waiting")
            raise


def _record_event(
    context: JobContext, check_state: CheckState, signoff_log: SignoffLog, *, is_open: bool
) -> CheckReport | None:
    """Stores the job's fact, and moves the claims. Returns the claim on the head, or None if it is closed."""
    job, state = context.job, check_state.state
    match job:
        case jobs.PullChanged() if job.by and job.sha:
            context.store.put_pusher(job.sha, job.branch, job.by)
        case jobs.Reviewed() if job.sha:
            signoff_log.add(_approval(job))
        case jobs.Override():
            retargeted = state.place and state.place.base_ref != check_state.place.base_ref
            signoff_log.add_override(job, state.heads, signoffs.RETARGETED if retargeted else "")
        case jobs.Retargeted():
            check_state.save(retargeted_at=max(state.retargeted_at, job.at))
    if check_state.has_moved:
        signoff_log.void("the pull request has been pushed to or retargeted since", state.place)
    if state.place != check_state.place or not is_open:
        check_state.leave()
    shown = check_state.enter() if is_open else None
    if isinstance(job, jobs.GroupMember):
        check_state.join_group(job)
    return shown


def _approval(job: jobs.Reviewed) -> SignoffEvent:
    return SignoffEvent(
        kind="approval", id=job.id, by=job.by, head_sha=job.sha, base_ref=job.branch, at=job.at
    )


def _changes_nothing(context: JobContext, number: int, state: PullState) -> bool:
    """Tells from the stored verdict, with no request to GitHub, that the event cannot change the check."""
    job, place = context.job, state.place
    if state.phase != "settled" or not isinstance(
        job, jobs.OtherCheckEnded | jobs.PusherKnown | jobs.Reviewed
    ):
        return False
    if (stored := context.store.verdict(number, state.revision)) is None:
        return False
    record = stored.record
    if isinstance(job, jobs.OtherCheckEnded):
        return not (job.failed or job.tests or record.failed_checks or record.readable_checks is not None)
    if isinstance(job, jobs.PusherKnown):
        return not record.signoffs
    if record.verdict != "approve" or not place or (job.sha, job.branch) != (place.sha, place.base_ref):
        return False
    context.store.put_signoff_event(number, _approval(job), only_new=True)  # it counts if a hold follows
    return True


def _publish(
    context: JobContext,
    reader: PullReader,
    check_state: CheckState,
    commenter: Commenter,
    pool: Executor,
    stored: StoredVerdict,
    notice: str,
) -> None:
    record, pull = stored.record, reader.pull
    check = pool.submit(check_state.show, check_reports.of_record(record))
    wait = record.tests_wait.until if record.tests_wait else None
    if check_reports.awaits_tests(record):  # no comment or label yet, since the verdict is about to change
        check.result()
        update_approval(context, pull.number, check_state, record)
        _end(check_state, wait)
        return
    written = [
        pool.submit(commenter.write_comment, record, notice),
        pool.submit(commenter.write_findings, record, lambda: reader.change().files),
        pool.submit(commenter.write_labels, record, pull),
    ]
    check.result()
    update_approval(context, pull.number, check_state, record)
    due = None if reader.skips_draft else retry_due(record.failures, stored.at, check_state.state.outages)
    if False in [_is_written(context, write) for write in written]:
        due = context.clock()
    _end(check_state, min(filter(None, (due, wait)), default=None))


def _is_written(context: JobContext, write: Future[None]) -> bool:
    """False if the write is to be retried later. A refusal, as in a locked conversation, is only logged."""
    try:
        write.result()
    except GitHubError as error:
        if error.transient and not context.last_error:
            raise
        log.warning("a comment or label is left out, since %s", error)
        return not error.transient
    return True


def _store_verdict(
    context: JobContext, number: int, check_state: CheckState, judged: Decided, stored: StoredVerdict | None
) -> StoredVerdict:
    """A verdict is stored before it is published, so that no check passes without one."""
    job, record, state = context.job, judged.record, check_state.state
    if stored and not judged.fresh and stored.record == record:
        if state.phase != "settled":
            check_state.save(phase="publishing")
        return stored
    was_denied = bool(stored and stored.record.verdict == "deny")
    if record.verdict == "deny" or (is_complete(record) and (judged.fresh or was_denied)):
        context.store.put_denial(check_state.place, denying_rules(record))
    stored = StoredVerdict(at=context.clock(), record=record)
    context.store.put_verdict(number, state.revision + 1, stored)
    outages = (state.outages if judged.inputs in (state.inputs, "") else 0) + judged.fresh
    served = (*state.served, job.delivery) if isinstance(job, jobs.Rejudge) and job.delivery else state.served
    check_state.save(
        phase="publishing",
        revision=state.revision + 1,
        inputs=judged.inputs,
        outages=outages if record.failures else 0,
        served=served[-REMEMBERED_REQUESTS:],
    )
    context.on_verdict(record, judged.fresh)
    return stored


def _end(check_state: CheckState, due: float | None) -> None:
    check_state.remind(due)
    check_state.settle()
