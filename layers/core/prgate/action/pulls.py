"""One run on one pull request: judge it or look at its sign-offs again, then publish."""

from contextlib import suppress
from dataclasses import replace

from prgate import pipeline
from prgate.action import verdicts
from prgate.action.inputs import Inputs
from prgate.action.memory import CheckRunStore, pull_hash, without_config
from prgate.action.publishing import show_check, write_approval, write_comments
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.action.signoffs import signoff_status
from prgate.action.verdicts import Gathered
from prgate.domain.errors import GitHubError
from prgate.domain.evidence import Stage
from prgate.domain.record import Record
from prgate.github import Repo
from prgate.github.comments import find_sticky
from prgate.github.pulls import Pull, get_pull
from prgate.lifecycle import check_reports
from prgate.lifecycle.fingerprint import place_of, subject_of
from prgate.lifecycle.items import CheckClaim, CheckPlace, CheckReport
from prgate.lifecycle.jobs import Override
from prgate.lifecycle.signoff_log import SignoffLog
from prgate.lifecycle.standing_deny import with_standing_deny
from prgate.render import MARKER

MAX_JUDGMENTS = 3  # in one run, if the description is edited during each
UNJUDGED = CheckReport(
    result="action_required",
    title="Not judged yet",
    summary="No run has judged this commit, base and description. `/prgate rejudge` asks for one.",
)


def judge_pull(repo: Repo, pull: Pull, inputs: Inputs) -> RunResult:
    for _ in range(MAX_JUDGMENTS):
        gathered = verdicts.gather(repo, pull, inputs)
        if inputs.referees or not pull.is_open:
            return _result(gathered)
        now = pull
        with suppress(GitHubError):
            now = get_pull(repo, pull.number)
        if pull_hash(now) == pull_hash(pull):
            return _publish_judgment(repo, now, gathered, inputs)
        if (now.head.sha, now.base.ref) != (pull.head.sha, pull.base.ref):
            break
        pull = now
    return replace(_result(gathered), warnings=("the pull request has changed, so a later run publishes",))


def fail_pull(repo: Repo, pull: Pull, error: GitHubError, inputs: Inputs) -> RunResult:
    """Fails the check when GitHub cannot be read. `pull` is the event's copy of the pull request."""
    record = pipeline.failed_record(subject_of(repo.name, pull), error)
    gathered = Gathered(record, record.config)
    return _result(gathered) if inputs.referees else _publish_judgment(repo, pull, gathered, inputs)


def update_signoffs(repo: Repo, pull: Pull, inputs: Inputs, override: Override | None = None) -> RunResult:
    """Publishes again after a review, an override or a rewritten base. An unjudged change stays so."""
    store = with_retries(lambda: CheckRunStore(repo, pull))
    if store.own.record is None and pull.is_open and with_retries(lambda: _was_judged(repo, pull)):
        judged = judge_pull(repo, pull, inputs)
        if not override:
            return judged
        store = with_retries(lambda: CheckRunStore(repo, pull))
    if override:
        SignoffLog(store, repo, pull).add_override(override, earlier_heads=None)
    stored = store.own.record
    try:
        result = with_retries(lambda: decide_again(repo, pull, store, inputs))
    except GitHubError as error:
        if stored is None:
            raise
        cause = f"#{pull.number} could not be brought up to date: {error}"
        if not stored.signoffs and (override or inputs.after_review):
            return RunResult(check_reports.of_record(stored), stored, errors=(cause,))  # no review can end it
        # This run may be for the dismissal, the force-push or the report that ends the check's pass.
        return _publish(repo, pull, replace(_result(_unread(stored, error)), errors=(cause,)), None, inputs)
    return result if result.report == UNJUDGED else _publish(repo, pull, result, store, inputs)


def _was_judged(repo: Repo, pull: Pull) -> bool:
    """Check runs expire with the repository's Actions logs. prgate's comment, which names the head, stays."""
    comment = find_sticky(repo, pull.number, MARKER)
    return bool(comment and f"`{pull.head.sha[:7]}`" in (comment.body or ""))


def decide_again(repo: Repo, pull: Pull, store: CheckRunStore, inputs: Inputs) -> RunResult:
    """What an earlier run's evidence comes to now."""
    if store.own.record is None or store.own.judged != pull_hash(pull):
        return RunResult(UNJUDGED)
    gathered = verdicts.refresh(repo, pull, store, inputs)
    return _decide(repo, pull, verdicts.with_tests(repo, pull, gathered, store.own.record, inputs), store)


def _decide(
    repo: Repo, pull: Pull, gathered: Gathered, store: CheckRunStore, inputs: Inputs | None = None
) -> RunResult:
    """Applies the sign-offs and any standing deny, and puts the verdict in the store."""
    status = signoff_status(repo, pull, store, gathered, inputs)
    if gathered.record is None:
        return _result(gathered)
    evidence = with_standing_deny(gathered.record, store, place_of(pull))
    record = pipeline.record_of(evidence, gathered.config, status.signoffs)
    kept = without_config(record) if gathered.private else record
    store.update(record=kept, judged=pull_hash(pull), inputs=gathered.fingerprint)
    notice = status.notice or (status.advice if record.verdict == "needs-human" else "")
    return RunResult(check_reports.of_record(record), record, notice=notice)


def _publish_judgment(repo: Repo, pull: Pull, gathered: Gathered, inputs: Inputs) -> RunResult:
    try:
        store = with_retries(lambda: CheckRunStore(repo, pull))
        tested = with_retries(lambda: verdicts.with_tests(repo, pull, gathered, store.own.record, inputs))
        result = with_retries(lambda: _decide(repo, pull, tested, store, inputs))
    except GitHubError as error:
        # Without the store this run cannot know of a deny or a worse pull request, so it must not pass.
        unread = _unread(gathered.record, error) if gathered.record else gathered
        return _publish(repo, pull, _result(unread), None, inputs)
    return _publish(repo, pull, result, store, inputs)


def _publish(
    repo: Repo, pull: Pull, result: RunResult, store: CheckRunStore | None, inputs: Inputs
) -> RunResult:
    place = place_of(pull)
    claims = [CheckClaim(number=pull.number, place=place, report=result.report)]
    for number, memory in store.memories.items() if store else ():
        if number != pull.number and memory.record and _still_shares(repo, number, place):
            report = check_reports.of_record(memory.record)
            claims.append(CheckClaim(number=number, place=place, report=report))
    result = show_check(repo, place, claims, result, store.own if store else None)
    return write_comments(repo, pull, write_approval(repo, pull.number, result), inputs)


def _still_shares(repo: Repo, number: int, place: CheckPlace) -> bool:
    """Whether another pull request still shares the check. If it cannot be read, assume that it does."""
    try:
        other = get_pull(repo, number)
    except GitHubError:
        return True
    return other.is_open and (other.head.sha, other.base_branch) == (place.sha, place.base_ref)


def _unread(record: Record, error: GitHubError) -> Gathered:
    stages = record.stages | {"read": Stage.failed(error)}
    failed = pipeline.record_of(record.model_copy(update={"stages": stages}), record.config)
    return Gathered(failed, record.config)


def _result(gathered: Gathered) -> RunResult:
    if gathered.record is None:
        return RunResult(check_reports.of_draft(gathered.config.mode))
    return RunResult(check_reports.of_record(gathered.record), gathered.record)
