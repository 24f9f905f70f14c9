"""Runs the stages that turn a change into evidence, and then into a record."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, get_args

from prgate.domain.approval import Proof
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.evidence import ASKING, UNREAD, Answer, Evidence, ModelUse, StageName
from prgate.domain.record import Record, Signoff
from prgate.domain.referee import Finding, PartialReportError, RefereeReport
from prgate.domain.review import Review
from prgate.domain.runner import Runner
from prgate.domain.verify import VerifyFinding, VerifyReport
from prgate.models import Endpoint, Gateway, Session
from prgate.pipeline.ask_model import ask_model
from prgate.pipeline.config_source import LoadedConfig, head_config_error, load_config
from prgate.pipeline.prepare import Prepared, prepare
from prgate.pipeline.records import masked_evidence, record_of
from prgate.pipeline.refactor_title import claims_refactor
from prgate.pipeline.stages import OnStage, Stages
from prgate.pipeline.tests_report import as_evidence
from prgate.proofs import find_proofs
from prgate.rubric import questions_in_force, questions_version, with_reversed
from prgate.rubric.state import Brief

if TYPE_CHECKING:
    from prgate.reviewer import ReviewTrace


def judge(
    change: Change,
    gateway: Gateway,
    runner: Runner | None = None,
    *,
    config: Config | None = None,
    profile: str | None = None,
    fail_on_finding: bool = False,
    tests: VerifyReport | None = None,
    signoffs: Iterable[Signoff] = (),
    on_stage: OnStage | None = None,
    on_preview: Callable[[Record], None] | None = None,
    referee_report: RefereeReport | None = None,
) -> Record:
    """Judge a change by `config`, or else by the config at the tip of its base branch over its owner's.

    A stage that fails becomes a hold in the record. Only a `profile` that does not exist raises.
    `tests` is a report of `prgate verify` that is known to be about this change.
    `on_preview` is given an early record if the line reviewer is all that is still running.
    `referee_report`, from an earlier attempt at this change and config, is used in place of a new run.
    """
    started = time.monotonic()
    signoffs = tuple(signoffs)
    stages = Stages(on_stage, change.failure)
    loaded = LoadedConfig(config)

    def load() -> None:
        nonlocal loaded
        loaded = loaded if config else load_config(change.tip, change.org_file())
        loaded.require()

    stages.run("config", load)
    in_force = loaded.with_flags(profile=profile, fail_on_finding=fail_on_finding).config
    run = Pipeline(change, in_force, gateway.session(change.subject), runner, stages)
    run.earlier_report = referee_report
    if tests and in_force:
        run.tests = as_evidence(tests, change.title, (file.path for file in change.files), in_force)

    def record() -> Record:
        stages.timings_ms["total"] = round((time.monotonic() - started) * 1000)
        return record_of(masked_evidence(run.evidence()), in_force or loaded.fallback, signoffs)

    run.run_all(lambda: on_preview(record()) if on_preview else None)
    return record()


def ask_again(evidence: Evidence, brief: Brief, session: Session, config: Config) -> Evidence:
    """Stored evidence, with its answers replaced by the model's answers to the questions now in force."""
    version = questions_version(config)
    if not evidence.files:
        return evidence.model_copy(update={"questions_version": version})
    stages = Stages()
    answers = ask_model(
        stages, session, brief, config, lambda: (*evidence.referee.findings, *evidence.tests.witnesses)
    )
    use = ModelUse.of((*session.calls, *(call for call in evidence.model.calls if call.stage not in ASKING)))
    kept = {name: stage for name, stage in evidence.stages.items() if name not in ASKING}
    return evidence.model_copy(
        update={"stages": kept | stages.ended, "answers": answers, "model": use, "questions_version": version}
    )


def requests_for(change: Change, config: Config, endpoint: Endpoint) -> list[dict[str, Any]]:
    """The exact bodies that `judge` first sends to the decision model."""
    brief = prepare(change, config).brief.fitted(endpoint.max_state_bytes)
    requests = brief.requests(with_reversed(questions_in_force(config))) if change.files else []
    return [endpoint.backend.question_request(endpoint, r.state, r.questions).body for r in requests]


def _is_readable(change: Change) -> bool:
    return bool(change.files) or not change.incomplete


class Pipeline:
    """Runs the stages on one change, and holds what they have found so far."""

    def __init__(
        self, change: Change, config: Config | None, session: Session, runner: Runner | None, stages: Stages
    ) -> None:
        self._change = change
        self._config = config
        self._session = session
        self._runner = runner
        self._stages = stages
        self._head_config_error: str | None = None
        self._proofs: tuple[Proof, ...] = ()
        self.prepared: Prepared | None = None
        self.answers: dict[str, Answer] = {}
        self.referee = RefereeReport()
        self.earlier_report: RefereeReport | None = None
        self.tests = VerifyReport()
        self.review_trace: ReviewTrace | None = None

    def run_all(self, preview: Callable[[], None]) -> None:
        """The facts first. Then the model, the referee and the line reviewer, in parallel."""
        found, config = self.find_facts(), self._config
        if found is None or config is None or not _is_readable(self._change):
            for name in ("questions", "referee"):
                self._stages.skip(name, UNREAD)
            return
        if not self._change.files:
            self._stages.skip("questions", "no file differs from the base", rule="empty_change")
            self._stages.skip("referee", "no file differs from the base")
            return
        with ThreadPoolExecutor(2) as pool:
            refereeing = pool.submit(self.run_referee, found, config)
            reviewing = None
            if self._session.models.chat and config.reviewer.enabled:
                reviewing = pool.submit(self.run_reviewer, found, config)
            self.ask(found, config, refereeing.result)
            refereeing.result()
            if reviewing and not reviewing.done():
                preview()

    def evidence(self) -> Evidence:
        change, found = self._change, self.prepared
        ended = dict(self._stages.ended)
        return Evidence(
            subject=change.subject,
            stages={name: ended[name] for name in get_args(StageName) if name in ended},
            files=found.files if found else (),
            facts=found.facts if found else (),
            unseen=found.unseen if found else (),
            proofs=self._proofs,
            bot=change.author if self._config and self._config.approve.accepts_bot(change.author) else None,
            packages=found.packages if found else (),
            answers=self.answers,
            questions_version=questions_version(self._config or Config()),
            model=ModelUse.of(self._session.calls),
            referee=self.referee,
            tests=self.tests,
            review=self.review_trace.review if self.review_trace else Review(),
            claims_refactor=claims_refactor(change.title),
            untrusted_fork=change.untrusted_fork,
            failed_checks=change.failed_checks,
            readable_checks=change.readable_checks,
            head_config_error=self._head_config_error,
            notes=change.notes,
            timings_ms=dict(self._stages.timings_ms),
        )

    def find_facts(self) -> Prepared | None:
        def find() -> Prepared:
            self.prepared = prepare(self._change, self._config)
            self._head_config_error = head_config_error(self._change)
            self._proofs = find_proofs(self._change, self._config) if self._config else ()
            return self.prepared

        return self._stages.run("facts", find)

    def ask(
        self, found: Prepared, config: Config, wait_for_referee: Callable[[], None], only: str | None = None
    ) -> None:
        def findings() -> Sequence[Finding | VerifyFinding]:
            wait_for_referee()
            return (*self.referee.findings, *self.tests.witnesses)

        self.answers = ask_model(self._stages, self._session, found.brief, config, findings, only)

    def run_referee(self, found: Prepared, config: Config) -> None:
        if (runner := self._runner) is None or not config.referee.enabled:
            self._stages.skip("referee", "the referee is switched off")
            return

        def examine() -> RefereeReport:
            from prgate import referee  # most runs of the command line never load it

            try:
                return self.earlier_report or referee.examine(found.visible, runner, config)
            except PartialReportError as error:
                self.referee = error.report  # its findings still count
                raise

        self.referee = self._stages.run("referee", examine) or self.referee

    def run_reviewer(self, found: Prepared, config: Config) -> None:
        def review() -> "ReviewTrace":
            from prgate import reviewer

            return reviewer.trace_review(found.visible, found.masked, self._session, self._runner, config)

        self.review_trace = self._stages.run("reviewer", review)
