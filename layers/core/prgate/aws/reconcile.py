"""One job on one pull request: read how things stand now, and bring the table and GitHub into line.

Any step may be the last, so each leaves a state from which the same job, run again, finishes the work.
"""

import logging
from concurrent.futures import Executor, Future, ThreadPoolExecutor

from prgate.aws.check_state import CheckState
from prgate.aws.items import PullState, StoredVerdict
from prgate.aws.job_context import JobContext
from prgate.aws.judgment import Decided, PullJudge
from prgate.aws.pull_reader import PullReader
from prgate.aws.retry import retry_due
from prgate.aws.signoff_log import SignoffLog
from prgate.domain.errors import GitHubError
from prgate.lifecycle import check_content
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.items import CheckContent
from prgate.lifecycle.jobs import Job
from prgate.policy import is_complete

REMEMBERED_REQUESTS = 10
log = logging.getLogger("prgate")


def reconcile(context: JobContext, number: int) -> None:
    job, store = context.job, context.store
    state = store.state(job.repo, number)
    if _changes_nothing(context, number, state):
        return
    with ThreadPoolExecutor(6) as pool:
        reader = PullReader(context.repo, number, job.base, pool)
        check_state, words = (
            CheckState(context, reader.pull, state),
            SignoffLog(store, context.repo, reader.pull),
        )
        shown = _take_place(job, check_state, words, is_open=reader.pull.is_open)
        if shown is None:
            store.forget(job.group)
            return
        commenter = Commenter(context.repo, number)
        commenter.look_ahead(pool)
        try:
            judgment = PullJudge(context, reader, check_state, words, commenter, pool)
            judged = judgment.run(
                shown, crashed=state.phase == "judging" and state.place == check_state.place
            )
            if isinstance(judged, CheckContent):
                check_state.save(phase="publishing")
                check_state.show(judged)
                _end(context, check_state, None)
            elif judged.fresh and not context.last_error and not job.deaths and reader.is_overtaken():
                check_state.save(phase="waiting")
                context.queue.send(context.follow_up())  # in case the event that says so is lost
            else:
                stored = _keep(context, number, check_state, judged, judgment.stored)
                _publish(context, reader, check_state, commenter, pool, stored, judged.notice)
        except Exception:
            if check_state.state.phase == "judging" and not job.deaths:
                check_state.save(phase="waiting")
            raise


def _take_place(
    job: Job, check_state: CheckState, words: SignoffLog, *, is_open: bool
) -> CheckContent | None:
    """Gives what the pull request has claimed for its head so far, or None if it is closed."""
    state = check_state.state
    words.keep(job, state)
    if job.kind == "retarget":
        check_state.save(retargeted_at=max(state.retargeted_at, job.at))
    if state.place and state.place != check_state.place:
        words.void(state.place)
    if state.place != check_state.place or not is_open:
        check_state.leave()
    shown = check_state.enter() if is_open else None
    if job.kind in ("merge_group", "group_member"):
        check_state.join_group()
    return shown


def _changes_nothing(context: JobContext, number: int, state: PullState) -> bool:
    """Most events are pushes and other checks that passed, and those cost no request to GitHub."""
    job = context.job
    if job.kind not in ("checks", "pushed") or job.failed or state.phase != "settled":
        return False
    stored = context.store.verdict(job.repo, number, state.revision)
    return not (stored and (stored.record.signoffs if job.kind == "pushed" else stored.record.failed_checks))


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
    check = pool.submit(check_state.show, check_content.of_record(record))
    written = [
        pool.submit(commenter.write_comment, record, notice),
        pool.submit(commenter.write_findings, record, lambda: reader.change().files),
        pool.submit(commenter.write_labels, record, pull),
    ]
    check.result()
    due = None if reader.is_resting else retry_due(record.failures, stored.at, check_state.state.outages)
    if False in [_is_done(context, write) for write in written]:
        due = context.clock()
    _end(context, check_state, due)


def _is_done(context: JobContext, write: Future[None]) -> bool:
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
        context.store.put_denial(job.repo, check_state.place, check_content.denying_rules(record))
    stored = StoredVerdict(at=context.clock(), record=record)
    context.store.put_verdict(job.repo, number, state.revision + 1, stored)
    outages = (state.outages if judged.inputs in (state.inputs, "") else 0) + judged.fresh
    served = (*state.served, job.delivery) if job.kind == "rejudge" and job.delivery else state.served
    check_state.save(
        phase="publishing",
        revision=state.revision + 1,
        inputs=judged.inputs,
        outages=outages if record.failures else 0,
        served=served[-REMEMBERED_REQUESTS:],
    )
    context.on_verdict(record, judged.fresh)
    return stored


def _end(context: JobContext, check_state: CheckState, due: float | None) -> None:
    job = context.job
    # Either a later push has its own event, or GitHub's answer lags this one and nothing else will come.
    if job.kind == "pull" and job.sha and job.sha not in check_state.state.heads:
        due = context.clock()
    if due is None:
        context.store.forget(job.group)
    else:
        context.store.remind(job.group, context.follow_up(), due)
    check_state.settle()
