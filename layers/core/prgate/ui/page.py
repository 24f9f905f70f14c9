"""What the page can do: judge a change, open that judgment again, and decide it under other settings."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader

from prgate import pipeline
from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import InputError, PrgateError
from prgate.domain.evidence import Evidence, Stage
from prgate.domain.organisation import OrgFile
from prgate.domain.record import Record, View
from prgate.domain.runner import Runner
from prgate.git import Clone
from prgate.git.clone import work_tree_root
from prgate.models import Gateway
from prgate.pipeline.demo import prepare
from prgate.pipeline.demo_samples import SAMPLES
from prgate.pipeline.request_log import Transcript
from prgate.policy import is_calibrated, profiles_in_force
from prgate.render import html, wording
from prgate.ui import sources
from prgate.ui.config_file import ConfigFile
from prgate.ui.runs import Emit, PageRun, Runs
from prgate.ui.tuning import label_of, settings_in, tune

_NOT_KEPT = "this judgment is no longer kept: judge the change again"


@cache
def templates() -> Environment:
    loaders = [PackageLoader("prgate.ui"), PackageLoader("prgate.render")]
    return html.templates().overlay(loader=ChoiceLoader(loaders))


@dataclass(frozen=True, slots=True)
class PageJudgment:
    view: View
    is_sample: bool
    judged_by: ConfigFile | None  # None if the config did not load
    read_own_file: Callable[[], ConfigFile]  # the file that the user will paste over, as it is now


@dataclass(slots=True)
class Page:
    gateway: Gateway
    runner: Runner | None = None
    clone: Clone | None = None
    config_file: Path | None = None
    org_file: OrgFile | None = None
    tests_report: Path | None = None
    runs: Runs[PageJudgment] = field(default_factory=Runs)

    def index(self) -> str:
        endpoint, clone = self.gateway.models.decision, self.clone
        return (
            templates()
            .get_template("index.html")
            .render(
                model=endpoint and endpoint.model,
                samples=SAMPLES,
                branches=clone and sources.branch_names(clone),
                checked_out=clone and (clone.branch_of("HEAD") or "HEAD"),
                default_base=clone and clone.default_branch(),
            )
        )

    def judge(self, fields: Mapping[str, str], emit: Emit) -> None:
        source = {name: fields[name] for name in sources.SOURCE_FIELDS if name in fields}
        self._show(self.runs.start(tuple(source.items()), partial(self._judge, source)), emit)

    def open(self, fields: Mapping[str, str], emit: Emit) -> None:
        """Shows a judgment that has finished, or follows one that is still running."""
        if run := self.runs.find(fields.get("judgment", "")):
            self._show(run, emit)
        else:
            emit("gone", _NOT_KEPT)

    def decide(self, fields: Mapping[str, str], emit: Emit) -> None:
        """An invalid setting is an error. With `partial`, it is left out and listed in `problems`."""
        run = self.runs.find(fields.get("judgment", ""))
        if run is None or run.result is None:
            raise InputError(_NOT_KEPT)
        judgment, settings = run.result, settings_in(fields)
        if judgment.judged_by is None:
            raise InputError("the config did not load, so no setting can apply")
        original = judgment.view.record
        tuned = tune(original, judgment.judged_by, settings)
        if tuned.problems and not fields.get("partial"):
            raise InputError(" ".join(f"{label_of(name)}: {why}" for name, why in tuned.problems.items()))
        record = pipeline.record_of(original, tuned.file.config)
        parts = (
            templates()
            .get_template("decision.html")
            .render(
                record=record,
                title=judgment.view.change.title,
                untuned=original.verdict if record.config != original.config else None,
                settings=[(name, label_of(name), text) for name, text in settings.items()],
                problems=tuned.problems,
                **_to_paste(judgment, settings),
            )
        )
        emit(
            "decision",
            {
                "html": parts,
                "verdict": record.verdict,
                "bands": {"approve_at": record.approve_at, "deny_at": record.deny_at},
                "values": _values_in_force(record),
                "problems": tuned.problems,
            },
        )

    def _show(self, run: PageRun[PageJudgment], emit: Emit) -> None:
        judgment = self.runs.follow(run, emit)
        view, record, tuning = judgment.view, judgment.view.record, None
        if judgment.judged_by:
            tuning = {
                "judgment": run.key,
                "profiles": list(profiles_in_force(record.config)),
                "values": _values_in_force(record),
                "calibrated": is_calibrated(record, record.config),
            }
        emit("judgment", templates().get_template("judgment.html").render(html.context(view), tuning=tuning))

    def _judge(self, source: Mapping[str, str], key: str, emit: Emit) -> PageJudgment:
        def on_stage(name: str, stage: Stage, ms: int) -> None:
            text = f"{ms / 1000:.1f} s" if stage.status == "ok" else stage.status
            emit("stage", {"name": name.replace("_", "-"), "status": stage.status, "text": text})

        started = time.monotonic()
        gateway, tests = self.gateway, None
        if is_sample := "sample" in source:
            change, gateway = prepare(sources.sample_named(source["sample"]), gateway)
        else:
            change = self._read(source)
            if self.tests_report:
                change, tests = sources.with_tests(change, self.tests_report)
        file = ConfigFile.read(change.tip, None) if is_sample else self._config_for(change)
        emit("address", key)
        on_stage("read", Stage(status="ok"), round((time.monotonic() - started) * 1000))
        transcript = Transcript()
        config = file.config if file else None
        record = pipeline.judge(
            change, transcript.watching(gateway), self.runner, config=config, tests=tests, on_stage=on_stage
        )
        read_own_file = self._own_file_reader(None if is_sample else change, file)
        return PageJudgment(transcript.view(change, record), is_sample, file, read_own_file)

    def _read(self, source: Mapping[str, str]) -> Change:
        if self.clone and source.get("head"):
            change = sources.branch(self.clone, source)
        else:
            change = sources.pull_request(source.get("pull", ""))
        org_file = self.org_file
        return replace(change, org_file=lambda: org_file) if org_file else change

    def _config_for(self, change: Change) -> ConfigFile | None:
        """None leaves the error to the pipeline, where it holds."""
        if self.config_file:
            return ConfigFile.read(self.config_file, change.org_file(), str(self.config_file))
        with suppress(PrgateError):
            return ConfigFile.read(change.tip, change.org_file())
        return None

    def _own_file_reader(
        self, change: Change | None, judged_by: ConfigFile | None
    ) -> Callable[[], ConfigFile]:
        """Prefers the work tree's file, which may have uncommitted edits. `change` is None for a sample."""
        org_file = judged_by.org_file if change and judged_by else self.org_file
        if self.config_file:
            return partial(ConfigFile.read, self.config_file, org_file, str(self.config_file))
        clone = self.clone
        if clone and (change is None or change.subject.repo.lower() == clone.name.lower()):
            if (path := work_tree_root(clone.path) / CONFIG_PATH).is_file() and not path.is_symlink():
                return partial(ConfigFile.read, path, org_file)
            if change is None and (base := clone.default_branch()):
                return cache(partial(ConfigFile.read, clone.tree(clone.resolve(base)), org_file))
        return cache(partial(ConfigFile.read, change.tip if change else None, org_file))


def _to_paste(judgment: PageJudgment, settings: Mapping[str, str]) -> dict[str, object]:
    """The user's own file with the settings in it, and what they should know before they paste it."""
    if not settings:
        return {"file": None, "notes": []}
    try:
        own = judgment.read_own_file()
    except PrgateError as error:
        return {"file": None, "notes": [f"The settings cannot be written into your config: {error}."]}
    record = judgment.view.record
    # A sample's scripted model must not make the user's own calibration look out of date.
    evidence = Evidence(subject=record.subject, files=record.files) if judgment.is_sample else record
    tuned = tune(evidence, own, settings)
    notes = [f"“{label_of(name)}” is left out of the file. {why}" for name, why in tuned.problems.items()]
    if is_calibrated(evidence, own.config) and not is_calibrated(evidence, tuned.file.config):
        notes.append("With these settings, the [calibration] no longer applies.")
    if judgment.is_sample:
        notes.append("The sample itself is judged by a config of its own.")
    elif own.config != record.config:
        notes.append("This file differs from the config by which the change was judged.")
    return {"file": tuned.file, "notes": notes}


def _values_in_force(record: Record) -> dict[str, str]:
    """What each control shows until the user changes it."""
    numbers: dict[str, float | None] = {"approve_at": record.approve_at, "deny_at": record.deny_at}
    for row in wording.answer_rows(record):
        question = html.in_force(record, row.question)
        numbers |= {f"{row.name}.hold_at": question.hold_at, f"{row.name}.deny_at": question.deny_at}
    texts = {name: "" if value is None else f"{value:g}" for name, value in numbers.items()}
    return texts | {"profile": record.config.profile or ""}
