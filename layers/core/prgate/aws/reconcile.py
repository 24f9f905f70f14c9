"""One job on one pull request: read how things stand now, and bring the table and GitHub into line.

Any step may be the last, so each leaves a state from which the same job, run again, finishes the work.
"""

import logging
from concurrent.futures import Executor, Future, ThreadPoolExecutor

from prgate.aws import reports
from prgate.aws.check_state import Presence
from prgate.aws.comments import Remarks
from prgate.aws.context import Context
from prgate.aws.items import PullState, Report, StoredVerdict
from prgate.aws.jobs import Job
from prgate.aws.judgment import Judged, Judgment
from prgate.aws.reading import Reading
from prgate.aws.retry import retry_due
from prgate.aws.signoff_log import Words
from prgate.domain.errors import GitHubError
from prgate.policy import is_complete

REMEMBERED_REQUESTS = 10
log = logging.getLogger("prgate")


def reconcile(context: Context, number: int) -> None:
    job, store = context.job, context.store
    state = store.state(job.repo, number)
    if _changes_nothing(context, number, state):
        return
    with ThreadPoolExecutor(6) as pool:
        reading = Reading(context.repo, number, job.base, pool)
        presence, words = Presence(context, reading.pull, state), Words(store, context.repo, reading.pull)
        shown = _take_place(job, presence, words, is_open=reading.pull.is_open)
        if shown is None:
            store.forget(job.group)
            return
        remarks = Remarks(context.repo, number)
        remarks.look_ahead(pool)
        try:
            judgment = Judgment(context, reading, presence, words, remarks, pool)
            judged = judgment.run(shown, crashed=state.phase == "judging" and state.place == presence.place)
            if isinstance(judged, Report):
                presence.save(phase="publishing")
                presence.show(judged)
                _end(context, presence, None)
            elif judged.fresh and not context.last_error and not job.deaths and reading.is_overtaken():
                presence.save(phase="waiting")
                context.queue.send(context.follow_up())  # in case the event that says so is lost
            else:
                stored = _keep(context, number, presence, judged, judgment.stored)
                _publish(context, reading, presence, remarks, pool, stored, judged.notice)
        except Exception:
            if presence.state.phase == "judging" and not job.deaths:
                presence.save(phase="waiting")
            raise


def _take_place(job: Job, presence: Presence, words: Words, *, is_open: bool) -> Report | None:
    """Gives what the pull request has claimed for its head so far, or None if it is closed."""
    state = presence.state
    words.keep(job, state)
    if job.kind == "retarget":
        presence.save(retargeted_at=max(state.retargeted_at, job.at))
    if state.place and state.place != presence.place:
        words.void(state.place)
    if state.place != presence.place or not is_open:
        presence.leave()
    shown = presence.enter() if is_open else None
    if job.kind in ("merge_group", "group_member"):
        presence.join_group()
    return shown


def _changes_nothing(context: Context, number: int, state: PullState) -> bool:
    """Most events are pushes and other checks that passed, and those cost no request to GitHub."""
    job = context.job
    if job.kind not in ("checks", "pushed") or job.failed or state.phase != "settled":
        return False
    stored = context.store.verdict(job.repo, number, state.revision)
    return not (stored and (stored.record.signoffs if job.kind == "pushed" else stored.record.failed_checks))


def _publish(
    context: Context,
    reading: Reading,
    presence: Presence,
    remarks: Remarks,
    pool: Executor,
    stored: StoredVerdict,
    notice: str,
) -> None:
    record, pull = stored.record, reading.pull
    check = pool.submit(presence.show, reports.of_record(record))
    written = [
        pool.submit(remarks.write_comment, record, notice),
        pool.submit(remarks.write_findings, record, lambda: reading.change().files),
        pool.submit(remarks.write_labels, record, pull),
    ]
    check.result()
    due = None if reading.is_resting else retry_due(record.failures, stored.at, presence.state.outages)
    if False in [_is_done(context, write) for write in written]:
        due = context.clock()
    _end(context, presence, due)


def _is_done(context: Context, write: Future[None]) -> bool:
    """A remark that GitHub will not take, in a locked conversation say, takes no verdict back."""
    try:
        write.result()
    except GitHubError as error:
        if error.transient and not context.last_error:
            raise
        log.warning("a remark is left out, since %s", error)
        return not error.transient
    return True


def _keep(
    context: Context, number: int, presence: Presence, judged: Judged, stored: StoredVerdict | None
) -> StoredVerdict:
    """A verdict is stored before it is published, so that no check passes without one."""
    job, record, state = context.job, judged.record, presence.state
    if stored and not judged.fresh and stored.record == record:
        if state.phase != "settled":
            presence.save(phase="publishing")
        return stored
    was_denied = bool(stored and stored.record.verdict == "deny")
    if record.verdict == "deny" or (is_complete(record) and (judged.fresh or was_denied)):
        context.store.put_denial(job.repo, presence.place, reports.denying_rules(record))
    stored = StoredVerdict(at=context.clock(), record=record)
    context.store.put_verdict(job.repo, number, state.revision + 1, stored)
    outages = (state.outages if judged.inputs in (state.inputs, "") else 0) + judged.fresh
    served = (*state.served, job.delivery) if job.kind == "rejudge" and job.delivery else state.served
    presence.save(
        phase="publishing",
        revision=state.revision + 1,
        inputs=judged.inputs,
        outages=outages if record.failures else 0,
        served=served[-REMEMBERED_REQUESTS:],
    )
    context.on_verdict(record, judged.fresh)
    return stored


def _end(context: Context, presence: Presence, due: float | None) -> None:
    job = context.job
    # Either a later push has its own event, or GitHub's answer lags this one and nothing else will come.
    if job.kind == "pull" and job.sha and job.sha not in presence.state.heads:
        due = context.clock()
    if due is None:
        context.store.forget(job.group)
    else:
        context.store.remind(job.group, context.follow_up(), due)
    presence.settle()
