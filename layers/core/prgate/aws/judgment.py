"""Works out an open pull request's verdict: from new evidence, or from the stored evidence."""

from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass

from prgate.aws.check_state import CheckState
from prgate.aws.items import StoredVerdict
from prgate.aws.job_context import JobContext
from prgate.aws.pull_reader import PullReader
from prgate.aws.retry import RetryLater
from prgate.domain.change import FailedCheck
from prgate.domain.config import Config
from prgate.domain.errors import GitHubError, PrgateError
from prgate.domain.record import Record
from prgate.github.branches import failed_checks
from prgate.github.checks import list_check_runs
from prgate.lifecycle import check_reports, jobs
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.items import CheckReport
from prgate.lifecycle.next_step import Trigger, next_step
from prgate.lifecycle.signoff_log import SignoffLog
from prgate.lifecycle.signoffs import SignoffStatus
from prgate.lifecycle.standing_deny import denying_rules, with_standing_deny
from prgate.pipeline import failed_record, record_of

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
        signoff_log: SignoffLog,
        commenter: Commenter,
        pool: Executor,
    ) -> None:
        self._context = context
        self._reader = reader
        self._check_state = check_state
        self._signoff_log = signoff_log
        self._commenter = commenter
        self._pool = pool
        self._found = check_state.state  # as this job found it
        self.stored = self._stored()

    def run(self, shown: CheckReport, crashed: bool) -> Decided | CheckReport:
        """Returns a `CheckReport` for an unjudged draft. Raises `RetryLater` to wait for a provider."""
        job, error = self._context.job, self._context.last_error
        # If a first attempt finds a crash, the previous job died on its last attempt. Judging again would
        # kill every job in the queue in turn, so the check ends with an error.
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

    def _run(self, shown: CheckReport, error: PrgateError | None) -> Decided | CheckReport:
        pull, state = self._reader.pull, self._found
        failed = self._pool.submit(self._failed_checks)
        if self.stored is None and not pull.draft and error is None:
            self._begin()  # certain to be judged, so the config is read along with the change
            self._reader.change()
        inputs = self._reader.fingerprint()
        config = self._reader.config or BROKEN_CONFIG
        current = self.stored.record if self.stored and state.inputs == inputs else None
        trigger = self._trigger()
        step = next_step(
            current,
            trigger,
            skips_draft=self._reader.skips_draft,
            interrupted=state.phase in ("judging", "waiting"),
            out_of_attempts=error is not None,
        )
        if step == "skip_draft":
            failed.result()
            return check_reports.of_draft(config.mode)
        status = self._signoff_log.status(config.self_override, state.retargeted_at)
        if step == "decide_again" and current:
            return Decided(self._decide(current, failed.result(), status), inputs, False, status.notice)
        if step == "fail" and error:
            evidence = failed_record(self._reader.subject, error, self._reader.config)
        else:
            signed = bool(self.stored and self._decide(self.stored.record, (), status).signoffs)
            interim = check_reports.while_judging(
                shown, config.mode, asked=trigger == "rejudge", signed=signed
            )
            evidence = self._gather(interim if self.stored else check_reports.PENDING, failed, status)
            if step == "judge":
                self._retry_if_transient(evidence)
        return Decided(self._decide(evidence, failed.result(), status), inputs, True, status.notice)

    def _trigger(self) -> Trigger:
        job = self._context.job
        if isinstance(job, jobs.Rejudge) and job.delivery not in self._found.served:
            return "rejudge" if not job.by or self._signoff_log.can_write(job.by) else "other"
        return "change" if isinstance(job, jobs.PullChanged | jobs.Retargeted) else "other"

    def _gather(
        self, interim: CheckReport, failed: Future[tuple[FailedCheck, ...]], status: SignoffStatus
    ) -> Record:
        def announce() -> None:
            failed.exception()  # wait for it, since it lists our own check too
            self._check_state.show(interim)

        def preview(early: Record) -> None:
            if self.stored is None and not early.failures:
                with suppress(GitHubError):
                    self._commenter.write_comment(self._decide(early, failed.result(), status), REVIEWING)

        self._begin()
        announced = self._pool.submit(announce)
        evidence = self._context.judge(self._reader.change(), self._reader.config, preview)
        if rules := denying_rules(evidence):  # stored now, since a retry may get no answer at all
            self._context.store.put_denial(self._check_state.place, rules)
        with suppress(GitHubError):  # the verdict is about to replace the pending check
            announced.result()
        return evidence

    def _stored(self) -> StoredVerdict | None:
        """The newest verdict, if it is about this commit and base."""
        context, place, revision = self._context, self._check_state.place, self._found.revision
        if not revision or not (stored := context.store.verdict(self._reader.pull.number, revision)):
            return None
        subject = stored.record.subject
        return stored if (subject.head_sha, subject.base_ref) == (place.sha, place.base_ref) else None

    def _begin(self) -> None:
        if self._check_state.state.phase == "settled":
            self._check_state.watch()
        self._check_state.save(phase="judging")

    def _failed_checks(self) -> tuple[FailedCheck, ...]:
        repo, place = self._context.repo, self._check_state.place
        runs = list_check_runs(repo, place.sha)
        self._check_state.checks.remember_runs(place, runs)
        return failed_checks(repo, place.sha, place.base_ref, runs)

    def _retry_if_transient(self, evidence: Record) -> None:
        attempts, stages = self._context.attempts, [stage for stage in evidence.failures if stage.retry]
        if stages and all(attempts.can_wait(stage.retry_after, stage.rule) for stage in stages):
            slowest = max(stages, key=lambda stage: stage.retry_after or 0)
            raise RetryLater(slowest.cause or "", attempts.delay(slowest.retry_after))

    def _decide(self, evidence: Record, failed: tuple[FailedCheck, ...], status: SignoffStatus) -> Record:
        previous = self.stored.record if self.stored else None
        present = with_standing_deny(evidence, self._context.store, self._check_state.place, previous)
        present = present.model_copy(update={"failed_checks": failed})
        return record_of(present, evidence.config, status.signoffs)

    def _bare_failure(self, error: PrgateError) -> Decided | CheckReport:
        inputs, status = "", SignoffStatus()
        with suppress(GitHubError):
            inputs = self._reader.fingerprint()
            config = self._reader.config or BROKEN_CONFIG
            if self._reader.skips_draft:
                return check_reports.of_draft(config.mode)
            status = self._signoff_log.status(config.self_override, self._found.retargeted_at)
        evidence = failed_record(self._reader.subject, error, self._reader.config)
        return Decided(self._decide(evidence, (), status), inputs, True)
