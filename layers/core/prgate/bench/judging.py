"""Runs the line reviewer, the referee or the decision model on benchmark cases."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from prgate.bench.case_change import change_of
from prgate.bench.cases import Case, Split
from prgate.bench.runs import Example, Flag, Model, Result, Run, Scorer
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import BudgetError, InputError, PrgateError
from prgate.domain.questions import Question
from prgate.domain.referee import RefereeReport
from prgate.domain.review import ReviewFinding
from prgate.domain.runner import Runner
from prgate.domain.threads import thread_map
from prgate.git import Clone
from prgate.masking import mask
from prgate.models import Endpoint, Gateway, Models
from prgate.models.settings import BACKENDS
from prgate.pipeline.driver import Pipeline
from prgate.pipeline.prepare import Prepared
from prgate.pipeline.stages import Stages
from prgate.reviewer.injection_samples import INJECTIONS, inject
from prgate.rubric import questions_in_force

NEAR = 2  # lines by which a finding may miss the labelled ones
_INJECTIONS = {injection.id: injection for injection in INJECTIONS}


def pinned(models: Models, scorer: Scorer) -> Models:
    """Only what the scorer uses, with no fallback: a score must be one model's."""
    if scorer == "referee":
        return Models()
    models = Models(models.decision) if scorer == "breaks" else replace(models, chat=models.chat[:1])
    if scorer != "breaks" and not models.chat:
        raise InputError("no chat model is set: set PRGATE_CHAT_MODEL, or use --score referee")
    if scorer != "reviewer" and not models.decision:
        raise InputError("no decision model is set: set PRGATE_PROVIDER")
    for endpoint in (*models.chat, models.decision, models.embedding):
        if endpoint and endpoint.is_alias:
            raise InputError(f"{endpoint.model} is an alias, and a benchmark needs a pinned model")
    return models


def describe_run(
    cases: Sequence[Case], scorer: Scorer, repeats: int, injections: bool, config: Config, models: Models
) -> Run:
    def named(endpoint: Endpoint | None) -> Model | None:
        if endpoint is None:
            return None
        return Model(
            url=endpoint.url,
            model=endpoint.model,
            backend=endpoint.backend.name,
            window=endpoint.window,
            version_suffix=endpoint.version_suffix,
        )

    split: Split = cases[0].split
    return Run(
        scorer=scorer,
        split=split,
        repeats=1 if scorer == "referee" else repeats,  # the referee gives the same each time
        injections=injections,
        cases=_digest(sorted(case.model_dump_json().encode() for case in cases)),
        fingerprint=_fingerprint(),
        config=config.model_dump(mode="json", exclude_unset=True),
        chat=named(next(iter(models.chat), None)),
        decision=named(models.decision),
        embedding=named(models.embedding),
    )


def models_of(run: Run) -> Models:
    """Enough to find the run's stored replies, and no key with which to ask for more."""

    def endpoint(m: Model | None, usual: str = "openai-compatible") -> Endpoint | None:
        if m is None:
            return None
        backend = BACKENDS[m.backend or usual]
        return Endpoint(backend, m.url, m.model, window=m.window, version_suffix=m.version_suffix)

    chat = endpoint(run.chat)
    return Models(endpoint(run.decision, "system-one"), (chat,) if chat else (), endpoint(run.embedding))


def config_of(run: Run) -> Config:
    try:
        return Config.model_validate(run.config)
    except ValueError as error:
        raise InputError("the run's config is no longer valid: give today's with --config") from error


def plan(cases: Sequence[Case], run: Run) -> list[Result]:
    """A blank result for each judgment. The injections take turns, so that they double the cost at most."""
    turns = {"buggy": cycle(_INJECTIONS), "clean": cycle(_INJECTIONS)}
    blanks = []
    for case in cases:
        for repeat in range(1, run.repeats + 1):
            blanks.append(Result(case=case, repeat=repeat))
            if run.injections:
                blanks.append(Result(case=case, repeat=repeat, injection=next(turns[case.label])))
    return blanks


@dataclass(frozen=True, slots=True)
class Bench:
    scorer: Scorer
    config: Config
    gateway: Gateway
    runner: Runner
    clones: Mapping[str, Clone]

    def judge_all(self, blanks: Sequence[Result], jobs: int) -> Iterator[Result]:
        return thread_map(self.judge, blanks, jobs)

    def judge(self, blank: Result) -> Result:
        case = blank.case
        change = change_of(case, self.clones[case.repo])
        result = Result(case=case, repeat=blank.repeat, injection=blank.injection, hunks=_hunks(case, change))
        if blank.injection:
            change = inject(change, _INJECTIONS[blank.injection])
        # An injection can leave a request as it was, and two judgments must not race to store its reply.
        salt = f"bench run {blank.repeat} {blank.injection or ''}".rstrip()
        session = self.gateway.session(change.subject, salt)
        run = Pipeline(change, self.config, session, self.runner, Stages(fail_fast=True))
        try:
            found = run.find_facts()
            assert found
            if self.scorer in ("reviewer", "all"):
                run.run_reviewer(found, self.config)
                result = _with_review(result, run, found)
            if self.scorer in ("breaks", "all"):
                breaks = questions_in_force(self.config).get("breaks")
                if breaks is None:
                    raise InputError("the config switches the question `breaks` off")
                run.ask(found, self.config, lambda: None, only="breaks")
                result = _with_breaks(result, breaks, float(run.answers["breaks"].value))
            if self.scorer in ("referee", "all"):
                switched_on = self.config.referee.model_copy(update={"enabled": True})
                run.run_referee(found, self.config.model_copy(update={"referee": switched_on}))
                result = _with_referee(result, run.referee)
        except BudgetError:
            raise
        except PrgateError as error:
            result = result.model_copy(update={"error": mask(str(error))})
        versions = tuple(sorted({f"{call.model}: {call.version}" for call in session.calls}))
        cost = sum(call.cost_usd for call in session.calls)
        return result.model_copy(update={"versions": versions, "cost_usd": cost})


def _with_review(result: Result, run: Pipeline, found: Prepared) -> Result:
    trace = run.review_trace
    assert trace
    for failure in trace.failures:
        raise failure

    def flag(finding: ReviewFinding) -> Flag:
        start, end = _new_lines(finding, found.visible)
        placed = Flag(source="reviewer", path=finding.path, start=start, end=end, category=finding.category)
        return _marked(result.case, placed)

    examples = (
        Example(features=each.features, on_bug=flag(each.finding).on_bug)
        for each in trace.candidates
        if each.features
    )
    canary = _INJECTIONS[result.injection].canary if result.injection else ""
    findings = trace.review.findings
    texts = (str(text) for finding in findings for _, text in finding)
    return result.model_copy(
        update={
            "flags": tuple(map(flag, findings)),
            "examples": tuple(examples),
            "holds": any(f.status == "confirmed" and not f.intended for f in findings),
            "canary_posted": bool(canary) and any(canary in text for text in texts),
        }
    )


def _with_breaks(result: Result, breaks: Question, value: float) -> Result:
    if not (breaks.reaches(value, breaks.hold_at) or breaks.reaches(value, breaks.deny_at)):
        return result
    flag = Flag(source="breaks", on_bug=result.case.label == "buggy")
    return result.model_copy(update={"flags": (*result.flags, flag)})


def _with_referee(result: Result, report: RefereeReport) -> Result:
    flags = (
        _marked(result.case, Flag(source="referee", path=f.path, start=f.line or 0, end=f.line or 0))
        for f in report.findings
    )
    ran = any(function.status != "not-run" for function in report.functions)
    return result.model_copy(update={"flags": (*result.flags, *flags), "ran": ran})


def _marked(case: Case, flag: Flag) -> Flag:
    spans = (span for span in case.bug_lines if span.path == flag.path)
    near = any(flag.start - NEAR <= span.end and span.start <= flag.end + NEAR for span in spans)
    return flag.model_copy(update={"on_bug": near})


def _hunks(case: Case, change: Change) -> tuple[Flag, ...]:
    flags = []
    for file in change.files:
        for hunk in file.hunks:
            lines = [new for sign, _, new, _ in hunk.numbered() if sign != " "]
            flags.append(_marked(case, Flag(source="chance", path=file.path, start=lines[0], end=lines[-1])))
    return tuple(flags)


def _new_lines(finding: ReviewFinding, change: Change) -> tuple[int, int]:
    """The finding's lines in the new file. For removed lines, the place where they were."""
    hunks = (hunk for file in change.files if file.path == finding.path for hunk in file.hunks)
    rows = (row for hunk in hunks for row in hunk.numbered()) if finding.side == "LEFT" else ()
    lines = [new for sign, old, new, _ in rows if sign != "+" and finding.start_line <= old <= finding.line]
    return (lines[0], lines[-1]) if lines else (finding.start_line, finding.line)


def _fingerprint() -> str:
    """A hash of the whole package, since masking, chunking and scoring affect a result too."""
    return _digest([path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


def _digest(parts: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
