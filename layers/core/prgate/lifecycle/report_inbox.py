"""Brings the reports of the `prgate verify` CI job into a pull request's evidence.

The job uploads its report as an artifact named after the head commit. The pull request's code can upload
one too. So all reports for a change are added together, and none replaces or removes what another showed.
"""

from functools import cached_property

from prgate.domain.change import Subject
from prgate.domain.config import Config
from prgate.domain.record import Record
from prgate.domain.verify import MAX_REPORT_BYTES, ReportWait, VerifyError, VerifyReport
from prgate.github import ApiError, Repo
from prgate.github.artifacts import Artifact, artifacts_of, read_artifact
from prgate.github.pulls import Pull
from prgate.pipeline.tests_report import as_evidence, failed_report, mismatch, parse_report

_MAX_REPORTS = 20
_FORBIDDEN = "prgate cannot read the CI job's report, because it lacks the permission `actions: read`"
_EXPIRED = "it has expired, so run the `prgate verify` job again"
_OUTDATED = (
    "the last one found a problem, and the merge base has changed since. Push, so that the job runs again"
)
_AWAITED = "waiting for the `prgate verify` job"


def artifact_name(head_sha: str) -> str:
    return f"prgate-tests-{head_sha}"


class ReportInbox:
    """Asks GitHub at most once, and only if the config has suites. `earlier` is the stored verdict."""

    def __init__(self, repo: Repo, pull: Pull, earlier: Record | None = None) -> None:
        self._repo = repo
        self._pull = pull
        self._earlier = earlier if earlier and earlier.subject.head_sha == pull.head.sha else None
        self._downloaded: dict[int, VerifyReport | str] = {}

    def report_for(self, subject: Subject, config: Config | None) -> VerifyReport | None:
        """All reports for this head and merge base, added together."""
        return self._merged(subject, config) if config else None

    def has_new_witnesses(self, record: Record) -> bool:
        """If so, the model has not seen them, and deciding again from the stored answers is not enough."""
        return not set(self._as_evidence(record).witnesses) <= set(record.tests.witnesses)

    def apply(self, record: Record, *, now: float | None = None, job_ended: bool = False) -> Record:
        """The record's evidence with the present reports. Without a clock, a missing one holds at once."""
        if not (record.config.tests.suites and record.subject.base_sha):
            return self._with_stored(record) if record.failures else record
        tests = self._as_evidence(record)
        wait = None if tests.head_sha else self._wait(record.config, now, job_ended)
        if self._artifacts is None and not (wait or tests.head_sha):
            tests = VerifyReport(notes=(_FORBIDDEN,))
        return record.model_copy(update={"tests": tests, "tests_wait": wait})

    def _with_stored(self, error: Record) -> Record:
        """An error can leave the config or the merge base unknown. What the tests showed is still kept."""
        if not self._earlier:
            return error
        wait = self._earlier.tests_wait
        kept = {"tests": self._earlier.tests, "tests_wait": None if wait and wait.until else wait}
        return error.model_copy(update=kept)

    def _wait(self, config: Config, now: float | None, job_ended: bool) -> ReportWait | None:
        if any(artifact.expired for artifact in self._artifacts or ()):
            return ReportWait(cause=_EXPIRED)  # it may have held the change, so it is not just forgotten
        if self._had_problem():
            return ReportWait(cause=_OUTDATED)
        if not config.tests.required:
            return None
        if self._artifacts is None:
            return ReportWait(cause=_FORBIDDEN)
        if job_ended:
            return ReportWait(cause="the `prgate verify` job ended without one for this head and merge base")
        minutes = config.tests.wait_minutes
        wait = self._earlier and self._earlier.tests_wait
        if not wait or wait.cause == _FORBIDDEN:
            return ReportWait(until=None if now is None else now + 60 * minutes, cause=_AWAITED)
        if wait.until and now is not None and now >= wait.until:
            return ReportWait(cause=f"the `prgate verify` job sent none within {minutes} minutes")
        return wait

    def _had_problem(self) -> bool:
        """Whether a report for this head and another merge base found more than untested hunks."""
        earlier = self._earlier
        if earlier and earlier.tests_wait and earlier.tests_wait.cause == _OUTDATED:
            return True  # even if its artifact has been deleted
        reports = [*self._downloaded.values(), *([earlier.tests] if earlier else [])]
        return any(
            report.errors or any(found.kind != "untested-change" for found in report.findings)
            for report in reports
            if isinstance(report, VerifyReport) and report.head_sha == self._pull.head.sha
        )

    def _as_evidence(self, record: Record) -> VerifyReport:
        merged = self._merged(record.subject, record.config, record)
        paths = (file.path for file in record.files)
        return as_evidence(merged, self._pull.title, paths, record.config) if merged else VerifyReport()

    def _merged(self, subject: Subject, config: Config, record: Record | None = None) -> VerifyReport | None:
        if not (config.tests.suites and subject.base_sha):
            return None
        # What was stored comes first, so that neither deleting an artifact nor a flood of findings drops it.
        reports = [each.tests for each in (self._earlier, record) if each]
        artifacts = [artifact for artifact in self._artifacts or () if not artifact.expired]
        for found in map(self._download, artifacts[:_MAX_REPORTS]):
            reports.append(failed_report(subject, found) if isinstance(found, str) else found)
        if len(artifacts) > _MAX_REPORTS:
            reports.append(
                failed_report(subject, f"there are more than {_MAX_REPORTS} reports for this commit")
            )
        if not (reports := [report for report in reports if not mismatch(report, subject)]):
            return None
        added_up = {
            name: tuple(dict.fromkeys(item for report in reports for item in getattr(report, name)))
            for name in ("findings", "errors", "idle", "idle_added")
        }
        return reports[-1].model_copy(update=added_up)

    @cached_property
    def _artifacts(self) -> list[Artifact] | None:
        """None if the token may not read them."""
        try:
            return artifacts_of(self._repo, artifact_name(self._pull.head.sha), self._pull.head.sha)
        except ApiError as error:
            if error.status == 403 and error.forbidden:
                return None
            raise

    def _download(self, artifact: Artifact) -> VerifyReport | str:
        """The report, or why it cannot be used."""
        if artifact.id not in self._downloaded:
            try:
                self._downloaded[artifact.id] = parse_report(
                    read_artifact(self._repo, artifact, MAX_REPORT_BYTES)
                )
            except (ValueError, VerifyError) as error:
                self._downloaded[artifact.id] = f"the artifact {artifact.id} cannot be used: {error}"
        return self._downloaded[artifact.id]
