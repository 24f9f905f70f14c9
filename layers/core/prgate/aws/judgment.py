"""Works out an open pull request's verdict: from new evidence, or from the stored evidence."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event

from prgate.aws import stale_reads
from prgate.aws.approval import update_approval
from prgate.aws.check_marks import CheckMark, put_mark, read_mark
from prgate.aws.check_state import CheckState
from prgate.aws.items import StoredReferee, StoredVerdict
from prgate.aws.job_context import JobContext
from prgate.aws.pull_reader import PullReader
from prgate.aws.retry import RetryLater
from prgate.domain.config import Config
from prgate.domain.errors import GitHubError, PrgateError
from prgate.domain.record import Record
from prgate.github.other_checks import OtherChecks, other_checks, read_results
from prgate.github.text import timestamp
from prgate.lifecycle import check_reports, jobs
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.fingerprint import merge_base_of
from prgate.lifecycle.items import CheckReport
from prgate.lifecycle.next_step import Trigger, next_step
from prgate.lifecycle.report_inbox import ReportInbox
from prgate.lifecycle.signoff_log import SignoffLog
from prgate.lifecycle.signoffs import NEW_MERGE_BASE, SignoffStatus
from prgate.lifecycle.standing_deny import denying_rules, with_standing_deny
from prgate.pipeline import failed_record, record_of

CRASHED = "the worker stopped on every try, by a crash, a time-out or running out of memory"
UNFINISHED = "the job was left unfinished: the worker crashed, or could not reach GitHub"
REVIEWING = "The line reviewer is still running, and the check waits for it."
PENDING_AFTER_SECONDS = 10.0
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
        self._inbox = ReportInbox(context.repo, reader.pull, self.stored.record if self.stored else None)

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
        failed = self._pool.submit(self._other_checks)
        stale_reads.check_base(self._context, self._check_state, self._reader)
        self._check_merge_base()
        if self.stored is None and not pull.draft and error is None:
            self._begin()  # certain to be judged, so the config is read along with the change
            self._reader.change()
        stale_reads.check_org_config(self._context, self._check_state, self._reader)
        inputs = self._reader.fingerprint()
        config = self._reader.config or BROKEN_CONFIG
        current = self.stored.record if self.stored and self._check_state.state.inputs == inputs else None
        if current and self._inbox.has_new_witnesses(current):
            current = None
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
        status = self._signoff_status(config)
        if step == "decide_again" and current:
            return Decided(self._decide(current, failed.result(), status), inputs, False, status.notice)
        if step == "fail" and error:
            evidence = failed_record(self._reader.subject, error, self._reader.config)
        else:
            signed = bool(self.stored and self._decide(self.stored.record, OtherChecks(), status).signoffs)
            interim = check_reports.while_judging(
                shown, config.mode, asked=trigger == "rejudge", signed=signed
            )
            evidence = self._gather(interim if self.stored else check_reports.PENDING, failed, status)
            if step == "judge":
                self._retry_if_transient(evidence)
        return Decided(self._decide(evidence, failed.result(), status), inputs, True, status.notice)

    def _check_merge_base(self) -> None:
        """Outdates the verdict and voids the sign-offs if the merge base has changed."""
        state, tip, pull = self._check_state.state, self._reader.tip_sha, self._reader.pull
        # The first release stored it only in the record.
        known = state.merge_base or (self.stored and self.stored.record.subject.base_sha)
        if not known or (state.base_tip == tip and pull.base.ref == pull.base_branch):
            return
        present = merge_base_of(self._context.repo, pull, tip)
        if present != known:
            self._signoff_log.void(NEW_MERGE_BASE)
            now = timestamp(datetime.fromtimestamp(self._context.clock(), UTC))
            self._check_state.save(inputs="", retargeted_at=max(state.retargeted_at, now))
        self._check_state.update(merge_base=present, base_tip=tip)

    def _signoff_status(self, config: Config) -> SignoffStatus:
        return self._signoff_log.status(config.self_override, self._check_state.state.retargeted_at)

    def _trigger(self) -> Trigger:
        job = self._context.job
        if isinstance(job, jobs.Rejudge) and job.delivery not in self._found.served:
            return "rejudge" if not job.by or self._signoff_log.can_write(job.by) else "other"
        return "change" if isinstance(job, jobs.PullChanged | jobs.Retargeted) else "other"

    def _gather(self, interim: CheckReport, failed: Future[OtherChecks], status: SignoffStatus) -> Record:
        def announce() -> None:
            failed.exception()  # wait for it, since it lists our own check too
            # A missing check blocks a merge as a pending one does, so a quick verdict saves this write.
            if self._check_state.checks.is_absent(self._check_state.place):
                ended.wait(PENDING_AFTER_SECONDS)
                if evidence and not evidence.failures:
                    return
            self._check_state.show(interim)

        def preview(early: Record) -> None:
            if self.stored is None and not early.failures:
                with suppress(GitHubError):
                    self._commenter.write_comment(self._decide(early, failed.result(), status), REVIEWING)

        self._begin()
        if self._check_state.state.review:  # its verdict is about to be replaced
            update_approval(self._context, self._reader.pull.number, self._check_state, None)
        ended = Event()
        evidence: Record | None = None
        announced = self._pool.submit(announce)
        try:
            evidence = self._run_stages(preview)
        finally:
            ended.set()
        if rules := denying_rules(evidence):  # stored now, since a retry may get no answer at all
            self._context.store.put_denial(self._check_state.place, rules)
        with suppress(GitHubError):  # the verdict is about to replace the pending check
            announced.result()
        return evidence

    def _run_stages(self, preview: Callable[[Record], None]) -> Record:
        """The referee's report is kept for a retry, since a provider can be down for days."""
        context, change, number = self._context, self._reader.change(), self._reader.pull.number
        self._check_state.update(merge_base=change.subject.base_sha, base_tip=self._reader.tip_sha)
        inputs = f"{self._reader.fingerprint()} {change.subject.base_sha}"
        is_retry = context.attempts.receives > 1 or (self._found.outages and self._trigger() != "rejudge")
        kept = context.store.referee(number) if is_retry else None
        report = kept.report if kept and kept.inputs == inputs else None
        tests = self._inbox.report_for(change.subject, self._reader.config)
        evidence = _with_github_retried(context.judge(change, self._reader.config, preview, report, tests))
        referee = evidence.stages.get("referee")
        if report is None and referee and referee.status == "ok" and evidence.failures:
            context.store.put_referee(number, StoredReferee(inputs=inputs, report=evidence.referee))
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

    def _other_checks(self) -> OtherChecks:
        context, place, snapshot = self._context, self._check_state.place, self._reader.snapshot
        table, repo_id = context.store.table, context.job.repo_id
        # The snapshot is older than the claim. The job of a check that failed in between found no claim,
        # but it left its mark first.
        mark = read_mark(table, repo_id, place.sha)
        if snapshot and snapshot.head_sha == place.sha and mark != "failure":
            results = snapshot.results
        else:
            results = read_results(context.repo, place.sha)
        self._check_state.checks.remember(place, results)
        checks = other_checks(context.repo, place.base_ref, results)
        now: CheckMark = "no-failure" if checks == OtherChecks() else "failure"
        if mark not in (now, "failure"):
            put_mark(table, repo_id, place.sha, now)
        return checks

    def _retry_if_transient(self, evidence: Record) -> None:
        attempts, stages = self._context.attempts, [stage for stage in evidence.failures if stage.retry]
        if stages and all(attempts.can_wait(stage.retry_after, stage.rule) for stage in stages):
            slowest = max(stages, key=lambda stage: stage.retry_after or 0)
            raise RetryLater(slowest.cause or "", attempts.delay(slowest.retry_after))

    def _decide(self, evidence: Record, failed: OtherChecks, status: SignoffStatus) -> Record:
        previous = self.stored.record if self.stored else None
        job_ended = isinstance(job := self._context.job, jobs.OtherCheckEnded) and job.tests
        evidence = self._inbox.apply(evidence, now=self._context.clock(), job_ended=job_ended)
        present = with_standing_deny(evidence, self._context.store, self._check_state.place, previous)
        return record_of(failed.applied_to(present), evidence.config, status.signoffs)

    def _bare_failure(self, error: PrgateError) -> Decided | CheckReport:
        inputs, status = "", SignoffStatus()
        with suppress(GitHubError):
            inputs = self._reader.fingerprint()
            config = self._reader.config or BROKEN_CONFIG
            if self._reader.skips_draft:
                return check_reports.of_draft(config.mode)
            self._check_merge_base()
            status = self._signoff_status(config)
        evidence = failed_record(self._reader.subject, error, self._reader.config)
        return Decided(self._decide(evidence, OtherChecks(), status), inputs, True)


def _with_github_retried(evidence: Record) -> Record:
    """Marks every stage that failed on GitHub for a retry, since even its 404s can be brief."""
    stages = {
        name: stage.model_copy(update={"retry": True}) if stage.rule == "github_error" else stage
        for name, stage in evidence.stages.items()
    }
    return evidence.model_copy(update={"stages": stages})
