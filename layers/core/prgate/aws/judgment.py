"""The record that an open pull request should have now: a new one, the stored one decided again, or none."""

from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass

from prgate.aws.check_state import CheckState
from prgate.aws.items import StoredVerdict
from prgate.aws.job_context import JobContext
from prgate.aws.pull_reader import PullReader
from prgate.aws.retry import RetryLater
from prgate.aws.signoff_log import SignoffLog
from prgate.domain.change import FailedCheck
from prgate.domain.config import Config
from prgate.domain.errors import GitHubError, PrgateError
from prgate.domain.record import Record
from prgate.github.branches import failed_checks
from prgate.github.checks import list_check_runs
from prgate.lifecycle import check_content
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.items import CheckContent
from prgate.lifecycle.signoffs import SignoffStatus
from prgate.pipeline import failed_record, record_of
from prgate.policy import is_complete

CRASHED = "the worker stopped on every try, by a crash, a time-out or running out of memory"
UNFINISHED = "the job was left unfinished: the worker crashed, or could not reach GitHub"
REVIEWING = "The line reviewer is still running, and the check waits for it."
BROKEN_CONFIG = Config.model_construct(mode="enforce")


@dataclass(frozen=True, slots=True)
class Decided:
    record: Record
    inputs: str
    fresh: bool  # its evidence was gathered by this job
    notice: str = ""


class PullJudge:
    def __init__(
        self,
        context: JobContext,
        reader: PullReader,
        check_state: CheckState,
        words: SignoffLog,
        commenter: Commenter,
        pool: Executor,
    ) -> None:
        self._context = context
        self._reading = reader
        self._presence = check_state
        self._words = words
        self._remarks = commenter
        self._pool = pool
        self._found = check_state.state  # as this job found it
        self.stored = self._stored()

    def run(self, shown: CheckContent, crashed: bool) -> Decided | CheckContent:
        """Returns a `CheckContent` for an unjudged draft. Raises `RetryLater` to wait for a provider."""
        job, error = self._context.job, self._context.last_error
        # A crash that a first try finds was the last try of the job before, which is now a dead letter.
        # That comes back behind every job in the queue, and each of them would die in turn.
        if error is None and (job.deaths or (crashed and self._context.attempts.receives == 1)):
            error = PrgateError(CRASHED if crashed else UNFINISHED, transient=not crashed)
        # A job that died twice may die on the stored verdict itself, so that is not touched again.
        if error and job.deaths > 1:
            return self._bare_failure(error)
        try:
            return self._run(shown, error)
        except GitHubError as unread:
            if self._context.last_error is None:
                raise
            return self._bare_failure(unread)

    def _run(self, shown: CheckContent, error: PrgateError | None) -> Decided | CheckContent:
        job, pull, state = self._context.job, self._reading.pull, self._found
        failed = self._pool.submit(self._failed_checks)
        if self.stored is None and not pull.draft and error is None:
            self._begin()  # certain to be judged, so the config is read along with the change
            self._reading.change()
        inputs = self._reading.inputs()
        config = self._reading.config or BROKEN_CONFIG
        current = self.stored.record if self.stored and state.inputs == inputs else None
        resting = self._reading.is_resting
        if resting and current is None:
            failed.result()
            return check_content.of_draft(config.mode)
        standing = self._words.weigh(self._presence.place, state.retargeted_at, config.self_override)
        asked = job.kind == "rejudge" and job.delivery not in state.served
        asked = asked and (not job.by or self._words.writes(job.by))
        had_failed = bool(current and any(stage.rule != "config_invalid" for stage in current.failures))
        # A sign-off or another check's result costs no model call, even after a failure.
        may_mend = bool(current and any(stage.retry for stage in current.failures))
        again = may_mend and job.kind in ("pull", "retarget") and error is None
        if current and (resting or not (asked or again or state.phase in ("judging", "waiting"))):
            return Decided(self._decide(current, failed.result(), standing), inputs, False, standing.notice)
        if error:
            evidence = failed_record(self._reading.subject, error, self._reading.config)
        else:
            signed = bool(self.stored and self._decide(self.stored.record, (), standing).signoffs)
            interim = check_content.while_judging(shown, config.mode, asked=asked, signed=signed)
            evidence = self._gather(interim if self.stored else check_content.PENDING, failed, standing)
            # Once the check has ended on a failure, it is not held open for that failure again.
            if asked or not had_failed:
                self._wait_if_worth_it(evidence)
        return Decided(self._decide(evidence, failed.result(), standing), inputs, True, standing.notice)

    def _gather(
        self, interim: CheckContent, failed: Future[tuple[FailedCheck, ...]], standing: SignoffStatus
    ) -> Record:
        def announce() -> None:
            failed.exception()  # wait for it, since it lists our own check too
            self._presence.show(interim)

        def preview(early: Record) -> None:
            if self.stored is None and not early.failures:
                with suppress(GitHubError):
                    self._remarks.write_comment(self._decide(early, failed.result(), standing), REVIEWING)

        self._begin()
        announced = self._pool.submit(announce)
        evidence = self._context.judge(self._reading.change(), self._reading.config, preview)
        if rules := check_content.denying_rules(evidence):  # at once: the next try may get no answer at all
            self._context.store.put_denial(self._context.job.repo, self._presence.place, rules)
        with suppress(GitHubError):  # the verdict takes its place
            announced.result()
        return evidence

    def _stored(self) -> StoredVerdict | None:
        """The newest verdict, if it is about this commit and base."""
        context, place, revision = self._context, self._presence.place, self._found.revision
        if not revision or not (
            stored := context.store.verdict(context.job.repo, self._reading.pull.number, revision)
        ):
            return None
        subject = stored.record.subject
        return stored if (subject.head_sha, subject.base_ref) == (place.sha, place.base_ref) else None

    def _begin(self) -> None:
        if self._presence.state.phase == "settled":
            self._presence.watch()
        self._presence.save(phase="judging")

    def _failed_checks(self) -> tuple[FailedCheck, ...]:
        repo, place = self._context.repo, self._presence.place
        runs = list_check_runs(repo, place.sha)
        self._presence.checks.saw(place, runs)
        return failed_checks(repo, place.sha, place.base_ref, runs)

    def _wait_if_worth_it(self, evidence: Record) -> None:
        attempts, stages = self._context.attempts, [stage for stage in evidence.failures if stage.retry]
        if stages and all(attempts.can_wait(stage.retry_after, stage.rule) for stage in stages):
            slowest = max(stages, key=lambda stage: stage.retry_after or 0)
            raise RetryLater(slowest.cause or "", attempts.delay(slowest.retry_after))

    def _decide(self, evidence: Record, failed: tuple[FailedCheck, ...], standing: SignoffStatus) -> Record:
        denial: tuple[str, ...] = ()
        if not is_complete(evidence):
            denial = self._context.store.denial(self._context.job.repo, self._presence.place)
            denial = denial or (check_content.denying_rules(self.stored.record) if self.stored else ())
        present = evidence.model_copy(update={"failed_checks": failed, "standing_deny": denial})
        return record_of(present, evidence.config, standing.signoffs)

    def _bare_failure(self, error: PrgateError) -> Decided | CheckContent:
        inputs, standing = "", SignoffStatus()
        with suppress(GitHubError):
            inputs = self._reading.inputs()
            config = self._reading.config or BROKEN_CONFIG
            if self._reading.is_resting:
                return check_content.of_draft(config.mode)
            standing = self._words.weigh(
                self._presence.place, self._found.retargeted_at, config.self_override
            )
        evidence = failed_record(self._reading.subject, error, self._reading.config)
        return Decided(self._decide(evidence, (), standing), inputs, True)
