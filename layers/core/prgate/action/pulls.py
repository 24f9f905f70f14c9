"""One run on one pull request: judge it or look at its sign-offs again, then publish."""

from contextlib import suppress
from dataclasses import replace

from prgate import pipeline
from prgate.action import signoffs, verdicts
from prgate.action.inputs import Inputs
from prgate.action.memory import Memory, fingerprint, name_of, own_runs, recall
from prgate.action.publishing import show_check, write_remarks
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.domain.config import Config
from prgate.domain.errors import GitHubError
from prgate.domain.evidence import Stage
from prgate.domain.record import Record
from prgate.github import Repo
from prgate.github.pulls import Pull, get_pull
from prgate.lifecycle import check_content
from prgate.lifecycle.items import CheckClaim, CheckContent, CheckTarget
from prgate.lifecycle.jobs import Job

JUDGMENTS = 3  # of a description that is edited during each
UNJUDGED = CheckContent(
    result="action_required",
    title="Not judged yet",
    summary="No run has judged this commit, base and description. `/prgate rejudge` asks for one.",
)


def judge_pull(repo: Repo, pull: Pull, inputs: Inputs) -> RunResult:
    for _ in range(JUDGMENTS):
        judged = verdicts.gather(repo, pull, inputs)
        if inputs.referees or not pull.is_open:
            return _outcome(judged)
        now = pull
        with suppress(GitHubError):
            now = get_pull(repo, pull.number)
        if fingerprint(now) == fingerprint(pull):
            return _publish_judgment(repo, now, judged, inputs)
        if (now.head.sha, now.base.ref) != (pull.head.sha, pull.base.ref):
            break
        pull = now
    return replace(_outcome(judged), warnings=("the pull request has changed, so a later run publishes",))


def fail_pull(repo: Repo, pull: Pull, error: GitHubError, inputs: Inputs) -> RunResult:
    """For when only the event's copy of the pull request can be had, which is enough to fail its check."""
    record = pipeline.failed_record(verdicts.subject_of(repo, pull), error)
    return _outcome(record) if inputs.referees else _publish_judgment(repo, pull, record, inputs)


def wake_pull(repo: Repo, pull: Pull, inputs: Inputs, override: Job | None = None) -> RunResult:
    """Someone has reviewed, or overridden. No model is asked, and an unjudged change stays unjudged."""
    memories = with_retries(lambda: recall(own_runs(repo, pull.head.sha, name_of(pull)), pull))
    memory = memories.get(pull.number)
    if memory and override:
        memory = signoffs.with_override(memory, override)
    try:
        memory, outcome, notice = with_retries(lambda: standing_of(repo, pull, memory, inputs))
    except GitHubError as error:
        if not (memory and memory.record and memory.record.signoffs):
            raise
        # This may have been the dismissal of the approval that passes the check.
        return _publish(repo, pull, _outcome(_unread(memory.record, error)), "", {}, inputs)
    return (
        _publish(repo, pull, outcome, notice, memories | {pull.number: memory}, inputs) if memory else outcome
    )


def standing_of(
    repo: Repo, pull: Pull, memory: Memory | None, inputs: Inputs
) -> tuple[Memory | None, RunResult, str]:
    """What an earlier run's evidence comes to now, and what to remember and remark of that."""
    if memory is None or memory.record is None or memory.judged != fingerprint(pull):
        return None, RunResult(UNJUDGED), ""
    evidence, config = verdicts.again(repo, pull, memory.record, inputs)
    memory, standing = signoffs.weigh(repo, pull, memory, config.self_override)
    record = pipeline.record_of(evidence, config, standing.signoffs)
    return memory.model_copy(update={"record": record}), _outcome(record), standing.notice


def _publish_judgment(repo: Repo, pull: Pull, judged: Record | Config, inputs: Inputs) -> RunResult:
    config = judged.config if isinstance(judged, Record) else judged
    try:
        memories = with_retries(lambda: recall(own_runs(repo, pull.head.sha, name_of(pull)), pull))
        blank = Memory(number=pull.number, head_sha=pull.head.sha, base_ref=pull.base_branch)
        earlier = memories.get(pull.number, blank)
        memory, standing = with_retries(
            lambda: signoffs.weigh(repo, pull, earlier, config.self_override, inputs)
        )
    except GitHubError as error:
        # Without its memory this run cannot know of a deny or a worse pull request, so it passes nothing.
        judged = _unread(judged, error) if isinstance(judged, Record) else judged
        return _publish(repo, pull, _outcome(judged), "", {}, inputs)
    if isinstance(judged, Record):
        judged = pipeline.record_of(verdicts.after(earlier, judged), config, standing.signoffs)
        memory = memory.model_copy(update={"record": judged, "judged": fingerprint(pull)})
    return _publish(repo, pull, _outcome(judged), standing.notice, memories | {pull.number: memory}, inputs)


def _publish(
    repo: Repo, pull: Pull, outcome: RunResult, notice: str, memories: dict[int, Memory], inputs: Inputs
) -> RunResult:
    place = CheckTarget(sha=pull.head.sha, base_ref=pull.base_branch, check=name_of(pull))
    claims = [CheckClaim(number=pull.number, place=place, report=outcome.report)]
    for number, memory in memories.items():
        if number != pull.number and memory.record and _still_at(repo, number, place):
            claims.append(
                CheckClaim(number=number, place=place, report=check_content.of_record(memory.record))
            )
    outcome = show_check(repo, place, claims, outcome, memories.get(pull.number))
    return write_remarks(repo, pull, outcome, notice, inputs)


def _still_at(repo: Repo, number: int, place: CheckTarget) -> bool:
    """Whether another pull request still shares the check. In doubt it does."""
    try:
        other = get_pull(repo, number)
    except GitHubError:
        return True
    return other.is_open and (other.head.sha, other.base_branch) == (place.sha, place.base_ref)


def _unread(record: Record, error: GitHubError) -> Record:
    stages = record.stages | {"read": Stage.failed(error)}
    return pipeline.record_of(record.model_copy(update={"stages": stages}), record.config)


def _outcome(judged: Record | Config) -> RunResult:
    if isinstance(judged, Config):
        return RunResult(check_content.of_draft(judged.mode))
    return RunResult(check_content.of_record(judged), judged)
