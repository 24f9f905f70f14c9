"""What the page can do: judge a change, open that judgment again, and decide it under other settings."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader

from prgate import pipeline
from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import InputError
from prgate.domain.evidence import Evidence, Stage
from prgate.domain.record import Record, View
from prgate.domain.runner import Runner
from prgate.domain.tree import Tree
from prgate.git import Clone
from prgate.git.clone import work_tree_root
from prgate.models import Gateway
from prgate.pipeline.demo import prepare
from prgate.pipeline.demo_samples import SAMPLES
from prgate.pipeline.request_log import Transcript
from prgate.policy import is_calibrated, profiles_in_force
from prgate.render import html, wording
from prgate.ui import sources
from prgate.ui.config_file import ConfigFile, edited, read_config_file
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
    config_file: Path | ConfigFile  # to write settings into. A path is read anew for each decision


@dataclass(slots=True)
class Page:
    gateway: Gateway
    runner: Runner | None = None
    clone: Clone | None = None
    config_file: Path | None = None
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
        original = judgment.view.record
        tuned = tune(original, original.config, settings)
        if tuned.problems and not fields.get("partial"):
            raise InputError(" ".join(f"{label_of(name)}: {why}" for name, why in tuned.problems.items()))
        record = pipeline.record_of(original, tuned.config)

        file = judgment.config_file
        file = read_config_file(file, self._name_of(file)) if isinstance(file, Path) else file
        # A sample's scripted model must not make the user's own calibration look stale.
        evidence = Evidence(subject=record.subject, files=record.files) if judgment.is_sample else original
        parts = (
            templates()
            .get_template("decision.html")
            .render(
                record=record,
                title=judgment.view.change.title,
                untuned=original.verdict if tuned.edits else None,
                settings=[(name, label_of(name), text) for name, text in settings.items()],
                problems=tuned.problems,
                file=edited(file, evidence, settings) if settings else None,
                is_sample=judgment.is_sample,
                file_differs=file.config != original.config,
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
        view = self.runs.follow(run, emit).view
        record, tuning = view.record, None
        if record.stages["config"].status == "ok":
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
        gateway, config, tests = self.gateway, None, None
        if is_sample := "sample" in source:
            change, gateway = prepare(sources.sample_named(source["sample"]), gateway)
        else:
            change = self._read(source)
            config = self._given_config()
            if self.tests_report:
                change, tests = sources.with_tests(change, self.tests_report)
        config_file = self._file_to_edit(None if is_sample else change)
        emit("address", key)
        on_stage("read", Stage(status="ok"), round((time.monotonic() - started) * 1000))
        transcript = Transcript()
        record = pipeline.judge(
            change, transcript.watching(gateway), self.runner, config=config, tests=tests, on_stage=on_stage
        )
        return PageJudgment(transcript.view(change, record), is_sample, config_file)

    def _read(self, source: Mapping[str, str]) -> Change:
        if self.clone and source.get("head"):
            return sources.branch(self.clone, source)
        return sources.pull_request(source.get("pull", ""))

    def _given_config(self) -> Config | None:
        try:
            return pipeline.load_config(self.config_file).require() if self.config_file else None
        except OSError as error:
            raise InputError(f"{self.config_file}: {error.strerror}") from error

    def _file_to_edit(self, change: Change | None) -> Path | ConfigFile:
        """The file that the user will paste over: the one in their work tree, if there is one."""
        if self.config_file:
            return self.config_file
        clone = self.clone
        tree: Tree | None = change.tip if change else None
        if clone and (change is None or change.subject.repo.lower() == clone.name.lower()):
            if (path := work_tree_root(clone.path) / CONFIG_PATH).is_file() and not path.is_symlink():
                return path
            if tree is None and (base := clone.default_branch()):
                tree = clone.tree(clone.resolve(base))
        return read_config_file(tree) if tree else ConfigFile()

    def _name_of(self, path: Path) -> str:
        return str(path) if path == self.config_file else CONFIG_PATH


def _values_in_force(record: Record) -> dict[str, str]:
    """What each control shows until the user changes it."""
    numbers: dict[str, float | None] = {"approve_at": record.approve_at, "deny_at": record.deny_at}
    for row in wording.answer_rows(record):
        question = html.in_force(record, row.question)
        numbers |= {f"{row.name}.hold_at": question.hold_at, f"{row.name}.deny_at": question.deny_at}
    texts = {name: "" if value is None else f"{value:g}" for name, value in numbers.items()}
    return texts | {"profile": record.config.profile or ""}
