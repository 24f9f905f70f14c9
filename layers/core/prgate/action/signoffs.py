"""Finds the approvals that were given on the present commit and base.

A workflow gets no trustworthy event for a review, and a force-push can move a review's `commit_id` to the
new head. So a review counts only if it is newer than the last push or change of base.
"""

from prgate.action.inputs import Inputs
from prgate.action.memory import CheckRunStore
from prgate.action.verdicts import Gathered
from prgate.domain.frozen import Frozen
from prgate.github import ApiError, Repo
from prgate.github.commits import commit_authors
from prgate.github.pulls import Pull, User, issue_events
from prgate.github.reviews import list_reviews
from prgate.github.text import timestamp
from prgate.lifecycle.items import SignoffEvent
from prgate.lifecycle.signoff_log import SignoffLog
from prgate.lifecycle.signoffs import NEW_MERGE_BASE, SignoffStatus
from prgate.policy import is_complete

EARLIER = "it was given before the last push or change of base"
APPROVE_AGAIN = (
    "An earlier approval cannot be tied to this commit and diff, so it does not count. Approve again."
)
FORK_REVIEWS = (
    "GitHub may hold a fork's review workflow until someone approves its run. "
    "If it does, comment `/prgate rejudge` after approving, and after taking an approval back."
)
FIRST_TIME_FORK = (
    "A review does not pass this check, since GitHub holds the workflows that report a first-time "
    "contributor's reviews. An admin can pass it with the comment `/prgate override SHA REASON`."
)
HISTORY_LOST = (
    "A review does not pass this check yet, since an earlier deny may have expired with its check run. "
    "Comment `/prgate rejudge` once the model answers, push a commit, or have an admin override."
)
_NEWCOMERS = ("FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "NONE")
_MOVES = ("head_ref_force_pushed", "base_ref_changed", "automatic_base_change_succeeded")


class _Event(Frozen):
    action: str = ""
    pull_request: Pull | None = None
    changes: dict[str, object] | None = None
    sender: User | None = None


def signoff_status(
    repo: Repo, pull: Pull, store: CheckRunStore, gathered: Gathered, inputs: Inputs | None = None
) -> SignoffStatus:
    """Adds new approvals to the store, and says who has signed off. A judging run passes its `inputs`."""
    log, reviews = SignoffLog(store, repo, pull), list_reviews(repo, pull.number)
    approvals = [
        SignoffEvent(
            kind="approval",
            id=review.id,
            by=review.user.login,
            head_sha=pull.head.sha,
            base_ref=pull.base_branch,
            at=timestamp(review.submitted_at),
        )
        for review in reviews
        if review.state.upper() == "APPROVED" and review.commit_id == pull.head.sha
        if review.user and not review.user.is_bot
    ]
    if inputs:
        _note_arrival(repo, store, log, pull, approvals, _Event.model_validate(inputs.payload))
    record = gathered.record
    if record and record.subject.base_sha:
        if store.merge_base not in ("", record.subject.base_sha):
            for approval in approvals:
                log.add(approval)
            log.void(NEW_MERGE_BASE)
        store.update(merge_base=record.subject.base_sha, lost=store.own.lost and not is_complete(record))
    signers, known = log.signers(), {event.id for event in log.events() if event.kind == "approval"}
    for approval in approvals:
        if approval.id not in known and not signers.is_author(approval.by) and signers.can_write(approval.by):
            log.add(approval)
    if not all(event.void for event in log.events()):
        # GitHub may have dropped the run that would have seen a move, so its event log is read too.
        moved = _last_move(repo, pull)
        log.void(EARLIER, only=lambda event: "" < event.at < moved)
    status = log.status(gathered.config.self_override, reviews=reviews)
    if refusal := _why_no_approval_counts(pull, store, log):
        kept = tuple(signoff for signoff in status.signoffs if signoff.kind != "approval")
        return SignoffStatus(kept, status.notice, "" if kept else refusal)
    voided = (event.by for event in log.events() if event.kind == "approval" and event.void)
    if not (status.signoffs or status.notice) and any(map(log.can_write, voided)):
        return SignoffStatus(advice=APPROVE_AGAIN)
    return SignoffStatus(status.signoffs, status.notice, FORK_REVIEWS if pull.from_fork else "")


def _why_no_approval_counts(pull: Pull, store: CheckRunStore, log: SignoffLog) -> str:
    # https://docs.github.com/actions/how-tos/manage-workflow-runs/approve-runs-from-forks
    if pull.from_fork and pull.author_association in _NEWCOMERS and not log.can_write(pull.author):
        return FIRST_TIME_FORK  # the run for a dismissal would wait too, and leave the pass in place
    return HISTORY_LOST if store.own.lost else ""


def _note_arrival(
    repo: Repo,
    store: CheckRunStore,
    log: SignoffLog,
    pull: Pull,
    approvals: list[SignoffEvent],
    event: _Event,
) -> None:
    """Voids earlier sign-offs: on the first run on this commit, and after each push or change of base."""
    then = event.pull_request
    if then and (then.number, then.head.sha, then.base.ref) != (pull.number, pull.head.sha, pull.base.ref):
        then = None  # the pull request has changed since the event
    pushed = then and event.action == "synchronize"
    retargeted = then and event.action == "edited" and "base" in (event.changes or {})
    at = timestamp(then.updated_at) if then else ""
    arrival = f"{event.action} {at}"
    if store.own.arrival and (store.own.arrival == arrival or not (pushed or retargeted)):
        return

    def is_earlier(signoff: SignoffEvent) -> bool:
        return not at or signoff.at <= at  # only a sign-off that is provably later counts

    for approval in filter(is_earlier, approvals):
        log.add(approval)
    log.void(EARLIER, only=is_earlier)
    pushers: tuple[str, ...] = (event.sender.login,) if pushed and event.sender else ()
    if not (store.own.arrival or pushed or retargeted or (then and event.action == "opened")):
        # An earlier run must have been dropped, or has expired together with its deny and its pushers.
        pushers = commit_authors(repo, pull.head.sha)
        store.update(lost=True)
    store.update(arrival=arrival, pushers=(*store.own.pushers, *pushers))


def _last_move(repo: Repo, pull: Pull) -> str:
    try:
        events = issue_events(repo, pull.number)
    except ApiError as error:
        if error.absent:
            return ""
        raise
    return max((timestamp(event.created_at) for event in events if event.event in _MOVES), default="")
