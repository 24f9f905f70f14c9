"""Change -> Evidence -> Record."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, get_args

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.evidence import UNREAD, Answer, Evidence, ModelUse, StageName
from prgate.domain.record import Record, Signoff
from prgate.domain.referee import RefereeReport
from prgate.domain.review import Review
from prgate.domain.runner import Runner
from prgate.models import Gateway, Session, request_body
from prgate.pipeline.ask_model import ask_all
from prgate.pipeline.config_source import head_config_error, load_config, overridden
from prgate.pipeline.prepare import Prepared, prepare
from prgate.pipeline.records import record_of, sealed
from prgate.pipeline.refactor_title import claims_refactor
from prgate.pipeline.stages import OnStage, Stages
from prgate.rubric import VERSION, questions_in_force, with_reversed


def judge(
    change: Change,
    gateway: Gateway,
    runner: Runner | None = None,
    *,
    config: Config | None = None,
    profile: str | None = None,
    fail_on_finding: bool = False,
    signoffs: Iterable[Signoff] = (),
    on_stage: OnStage | None = None,
    on_preview: Callable[[Record], None] | None = None,
) -> Record:
    """Judge a change by `config`, or else by the config at the tip of its base branch.

    A stage that fails becomes a hold in the record. Only a `profile` that does not exist raises.
    `on_preview` is given an early record if the line reviewer is all that is still running.
    """
    started = time.monotonic()
    signoffs = tuple(signoffs)
    stages = Stages(on_stage, change.failure)
    loaded = stages.run("config", lambda: config or load_config(change.tip).require())
    in_force = overridden(loaded, profile=profile, fail_on_finding=fail_on_finding) if loaded else None
    judgment = _Judgment(change, in_force, gateway.session(change.subject), runner, stages)

    def record() -> Record:
        stages.timings_ms["total"] = round((time.monotonic() - started) * 1000)
        return record_of(sealed(judgment.evidence()), in_force or Config(), signoffs)

    judgment.gather(lambda: on_preview(record()) if on_preview else None)
    return record()


def requests_for(change: Change, config: Config, model: str) -> list[dict[str, Any]]:
    """The exact bodies that `judge` first sends to the decision model."""
    brief = prepare(change, config).brief
    requests = brief.requests(with_reversed(questions_in_force(config))) if _is_readable(change) else []
    return [request_body(model, request.state, request.questions) for request in requests]


def _is_readable(change: Change) -> bool:
    return bool(change.files) or not change.incomplete


class _Judgment:
    """What the stages have found so far."""

    def __init__(
        self, change: Change, config: Config | None, session: Session, runner: Runner | None, stages: Stages
    ) -> None:
        self._change = change
        self._config = config
        self._session = session
        self._runner = runner
        self._stages = stages
        self._prepared: Prepared | None = None
        self._head_config_error: str | None = None
        self._answers: dict[str, Answer] = {}
        self._referee: RefereeReport | None = None
        self._review: Review | None = None

    def gather(self, preview: Callable[[], None]) -> None:
        found, config = self._stages.run("facts", self._find_facts), self._config
        if found is None or config is None or not _is_readable(self._change):
            for name in ("questions", "referee"):
                self._stages.skip(name, UNREAD)
            return
        with ThreadPoolExecutor(2) as pool:
            refereeing = pool.submit(self._run_referee, found, config)
            reviewing = None
            if self._session.models.chat and config.reviewer.enabled:
                reviewing = pool.submit(self._run_reviewer, found, config)
            self._ask(found, config, refereeing)
            if self._session.forget_outdated():
                self._answers = {}
                self._ask(found, config, refereeing)
            refereeing.result()
            if reviewing and not reviewing.done():
                preview()

    def evidence(self) -> Evidence:
        change, found = self._change, self._prepared
        ended = dict(self._stages.ended)
        return Evidence(
            subject=change.subject,
            stages={name: ended[name] for name in get_args(StageName) if name in ended},
            files=found.files if found else (),
            facts=found.facts if found else (),
            unseen=found.unseen if found else (),
            answers=self._answers,
            questions_version=VERSION,
            model=ModelUse.of(self._session.calls),
            referee=self._referee or RefereeReport(),
            review=self._review or Review(),
            claims_refactor=claims_refactor(change.title),
            untrusted_fork=change.untrusted_fork,
            failed_checks=change.failed_checks,
            head_config_error=self._head_config_error,
            notes=change.notes,
            timings_ms=dict(self._stages.timings_ms),
        )

    def _find_facts(self) -> Prepared:
        self._prepared = prepare(self._change, self._config)
        self._head_config_error = head_config_error(self._change)
        return self._prepared

    def _ask(self, found: Prepared, config: Config, refereeing: Future[None]) -> None:
        if self._session.models.decision is None:
            self._stages.skip("questions", "none is set, or it is switched off", rule="no_model")
            return
        questions = with_reversed(questions_in_force(config))
        first = found.brief.requests(questions)
        self._stages.run("questions", lambda: ask_all(self._session, first, "questions", self._answers))
        refereeing.result()
        witnesses = self._referee.witnesses if self._referee else ()
        if self._stages.ended["questions"].status == "ok" and (
            later := list(found.brief.follow_ups(questions, witnesses))
        ):
            self._stages.run("follow_up", lambda: ask_all(self._session, later, "follow_up", self._answers))

    def _run_referee(self, found: Prepared, config: Config) -> None:
        if (runner := self._runner) is None or not config.referee.enabled:
            self._stages.skip("referee", "the referee is switched off")
            return

        def examine() -> RefereeReport:
            from prgate import referee  # most runs of the command line never load it

            return referee.examine(found.visible, runner, config)

        self._referee = self._stages.run("referee", examine)

    def _run_reviewer(self, found: Prepared, config: Config) -> None:
        def review() -> Review:
            from prgate import reviewer

            runner = self._runner if config.referee.enabled else None
            return reviewer.review(found.visible, found.masked, self._session, runner, config)

        self._review = self._stages.run("reviewer", review)
