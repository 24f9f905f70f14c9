"""What the page can do: judge a change, and decide it again under other settings."""

import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from prgate import pipeline
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.diff import decode
from prgate.domain.errors import InputError
from prgate.domain.evidence import Stage
from prgate.domain.record import View
from prgate.domain.runner import Runner
from prgate.git import Clone, local_change
from prgate.github import GitHub, parse_pull_ref, read_change
from prgate.models import Gateway
from prgate.pipeline.demo import prepare
from prgate.pipeline.demo_samples import SAMPLES
from prgate.pipeline.request_log import Transcript
from prgate.policy import profiles_in_force
from prgate.render import html
from prgate.ui.tuning import tuned

Emit = Callable[[str, Any], None]
_KEPT = 20  # judgments, for as many open tabs


@cache
def templates() -> Environment:
    loaders = [PackageLoader("prgate.ui"), PackageLoader("prgate.render")]
    return html.templates().overlay(loader=ChoiceLoader(loaders))


@dataclass(slots=True)
class Page:
    gateway: Gateway
    runner: Runner | None = None
    clone: Clone | None = None
    config: Config | None = None
    _views: dict[str, View] = field(default_factory=dict)

    def index(self) -> str:
        endpoint = self.gateway.models.decision
        values = {"model": endpoint and endpoint.model, "samples": SAMPLES}
        return templates().get_template("index.html").render(values, branches=self._branches())

    def judge(self, fields: Mapping[str, str], emit: Emit) -> None:
        def on_stage(name: str, stage: Stage, ms: int) -> None:
            text = f"{ms / 1000:.1f} s" if stage.status == "ok" else stage.status
            emit("stage", {"name": name.replace("_", "-"), "status": stage.status, "text": text})

        started = time.monotonic()
        change, gateway = self._read(fields)
        on_stage("read", Stage(status="ok"), round((time.monotonic() - started) * 1000))
        transcript = Transcript()
        config = None if "sample" in fields else self.config
        record = pipeline.judge(
            change, transcript.watching(gateway), self.runner, config=config, on_stage=on_stage
        )
        key = secrets.token_urlsafe(12)
        view = self._views[key] = transcript.view(change, record)
        for old in list(self._views)[:-_KEPT]:
            self._views.pop(old, None)
        tuning = {"judgment": key, "profiles": list(profiles_in_force(record.config)), "toml": ""}
        values = html.context(view) | {"tuning": tuning if record.stages["config"].status == "ok" else None}
        emit("judgment", templates().get_template("judgment.html").render(values))

    def decide(self, fields: Mapping[str, str], emit: Emit) -> None:
        if (view := self._views.get(fields.get("judgment", ""))) is None:
            raise InputError("this judgment is no longer kept: judge the change again")
        config, text = tuned(view.record, fields)
        record = pipeline.record_of(view.record, config)
        values = {"record": record, "title": view.change.title, "tuning": {"toml": text}}
        parts = templates().get_template("decision.html").render(values)
        bands = {"approve_at": record.approve_at, "deny_at": record.deny_at}
        emit("decision", {"html": parts, "verdict": record.verdict, "bands": bands})

    def _read(self, fields: Mapping[str, str]) -> tuple[Change, Gateway]:
        for sample in SAMPLES:
            if sample.name == fields.get("sample"):
                return prepare(sample, self.gateway)
        if self.clone and (head := fields.get("head")):
            return local_change(self.clone, fields.get("base"), head), self.gateway
        if (pull := parse_pull_ref(fields.get("pull", "").strip())) is None:
            raise InputError("that is neither a pull request's URL nor owner/repo#N")
        return read_change(GitHub.from_env(host=pull.host).repo(pull.repo), pull.number), self.gateway

    def _branches(self) -> list[str]:
        if self.clone is None:
            return []
        listing = ("for-each-ref", "--sort=-committerdate", "--count=200", "--format=%(refname:short)")
        return decode(self.clone.git(*listing, "refs/heads", "refs/remotes")).split("\n")[:-1]
