"""A pull request's evidence: from the data set while that still holds, else down the gate's own road."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from threading import Lock

from prgate import pipeline
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.evidence import ASKING, ChangedFile, Evidence, Stage
from prgate.domain.globs import matches
from prgate.domain.referee import RefereeReport
from prgate.domain.runner import Runner
from prgate.domain.version import __version__
from prgate.models import Gateway
from prgate.pipeline.driver import ask_again
from prgate.policy import is_complete
from prgate.replay.dataset.store import DataSet, Judgment
from prgate.replay.history.labels import Fate
from prgate.replay.patterns import matching
from prgate.replay.sample import Scorer
from prgate.replay.snapshot import Snapshot

ReadChange = Callable[[Fate], Change]


class Archive:
    """Without `read`, and for a listed pull request, there is only what was stored."""

    def __init__(
        self, data: DataSet, config: Config, gateway: Gateway, runner: Runner | None, read: ReadChange | None
    ) -> None:
        self.config = config
        self.gateway = gateway
        self.scorer = Scorer(config)
        self._data = data
        self._runner = runner if config.referee.enabled else None
        self._read = read
        self._judgments: dict[str, dict[str, Judgment]] = {}
        self._lock = Lock()
        chat = [endpoint.model for endpoint in gateway.models.chat if config.reviewer.enabled]
        referee = self._runner and (type(runner).__name__, config.referee.model_dump())
        self._setup = _hash(__version__, referee, chat and (chat, config.reviewer.model_dump()))

    def answered(self, fate: Fate, served: str | None) -> Judgment | None:
        """The stored judgment, if nothing would be asked anew. If `served` is unknown, any version counts."""
        stored = self._gathered(fate)
        if stored is None or stored.record.failures or not self.scorer.asks_the_same(stored.record):
            return None
        if not stored.record.answers:
            return None if stored.record.files and self.gateway.models.decision else stored
        return stored if served is None or stored.record.model.versions == (served,) else None

    def can_judge(self, fate: Fate) -> bool:
        return bool(self._reader(fate) or self._stored(fate))

    def snapshot(self, fate: Fate) -> Snapshot | None:
        stored = self._stored(fate)
        found = self._data.shelf(fate.repo).snapshot(fate, stored.basis) if stored else None
        if found is None and (read := self._reader(fate)):
            return Snapshot.of(read(fate), self.config)
        return found

    def judge(self, fate: Fate) -> Judgment | None:
        """None if it is neither stored nor to be read. Raises if reading it fails."""
        stored = self._gathered(fate)
        if stored and (snapshot := self._data.shelf(fate.repo).snapshot(fate, stored.basis)):
            session = self.gateway.session(stored.record.subject)
            evidence = ask_again(stored.record, snapshot.brief(), session, self.config)
            return self._keep(fate, replace(stored, record=pipeline.record_of(evidence, self.config)))
        return self.take_in(fate, read(fate)) if (read := self._reader(fate)) else None

    def take_in(self, fate: Fate, change: Change) -> Judgment:
        record = pipeline.judge(change, self.gateway, self._runner, config=self.config)
        basis = self._basis(fate, record.files)
        if record.stages["facts"].status != "ok":
            return Judgment(record, frozenset(), basis, self._setup)
        snapshot = Snapshot.of(change, self.config)
        self._data.shelf(fate.repo).put_snapshot(fate, basis, snapshot)
        patterns = matching(record, fate.title, fate.description, snapshot.masked.files)
        return self._keep(fate, Judgment(record, patterns, basis, self._setup))

    def evidence(self, judgment: Judgment) -> Evidence:
        """A stored judgment may have had the referee, though this run has not."""
        record = judgment.record
        if self._runner or record.stages["referee"].status == "off":
            return record
        stages = {name: stage for name, stage in record.stages.items() if name != "follow_up"}
        answers = {name: answer for name, answer in record.answers.items() if name != "undisclosed_behaviour"}
        off = {"stages": stages | {"referee": Stage(status="off")}, "referee": RefereeReport()}
        return record.model_copy(update=off | {"answers": answers})

    def _keep(self, fate: Fate, judgment: Judgment) -> Judgment:
        """Answers that were paid for are never replaced by a failure."""
        stored = self._stored(fate)
        if is_complete(judgment.record) or not (stored and is_complete(stored.record)):
            self._data.shelf(fate.repo).put_judgment(fate, judgment)
            self._judgments[fate.repo][fate.key] = judgment
        return judgment

    def _reader(self, fate: Fate) -> ReadChange | None:
        return None if fate.listed_as else self._read

    def _stored(self, fate: Fate) -> Judgment | None:
        with self._lock:
            if fate.repo not in self._judgments:
                self._judgments[fate.repo] = self._data.shelf(fate.repo).judgments()
        stored = self._judgments[fate.repo].get(fate.key)
        return stored if stored and stored.basis == self._basis(fate, stored.record.files) else None

    def _gathered(self, fate: Fate) -> Judgment | None:
        """The stored judgment, if all but its answers can stand, or if nothing better can be had."""
        stored = self._stored(fate)
        if stored is None or self._reader(fate) is None:
            return stored
        failed = (name for name, stage in stored.record.stages.items() if stage.status == "failed")
        return stored if stored.setup == self._setup and set(failed) <= set(ASKING) else None

    def _basis(self, fate: Fate, files: Iterable[ChangedFile]) -> str:
        hidden = [name for file in files for name in file.names if matches(self.config.exclude, name)]
        return _hash(fate.base_sha, fate.head_sha, fate.title, fate.description, hidden)


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
