"""Gets a past pull request's evidence: from the data set if it is still valid, else by judging it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from threading import Lock

from prgate import pipeline
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.evidence import ASKING, ChangedFile, Evidence, Stage
from prgate.domain.globs import matches
from prgate.domain.referee import RefereeReport
from prgate.domain.runner import Runner
from prgate.domain.version import __version__
from prgate.models import Gateway
from prgate.pipeline.driver import ask_again
from prgate.policy import is_complete
from prgate.replay.dataset.store import DataSet, StoredJudgment
from prgate.replay.diff_snapshot import Snapshot
from prgate.replay.flag_patterns import matching
from prgate.replay.history.labels import ClosedPull
from prgate.replay.judge_clone import judge_without_model
from prgate.replay.judged_pull import Scorer, usual_questions_version, without_answers
from prgate.replay.parallel import Workers

ReadChange = Callable[[ClosedPull], Change]


class EvidenceStore:
    """Uses only stored evidence when `read` is None, and for pull requests from a list."""

    def __init__(
        self,
        data: DataSet,
        config: Config,
        gateway: Gateway,
        runner: Runner | None,
        read: ReadChange | None,
        no_model: bool = False,
    ) -> None:
        self.config = config
        self.gateway = gateway
        self.scorer = Scorer(config)
        self._data = data
        self._runner = runner if config.referee.enabled else None
        self._read = read
        self._no_model = no_model
        self._judgments: dict[str, dict[str, StoredJudgment]] = {}
        self._lock = Lock()
        chat = [endpoint.model for endpoint in gateway.models.chat if config.reviewer.enabled]
        referee = self._runner and (type(runner).__name__, config.referee.model_dump())
        self._setup = _hash(
            __version__, config.approve.bots, referee, chat and (chat, config.reviewer.model_dump())
        )

    def answered(self, pr: ClosedPull, served: str | None) -> StoredJudgment | None:
        """The stored judgment, if nothing would be asked anew. If `served` is unknown, any version counts."""
        stored = self._reusable(pr)
        if stored is None or stored.record.failures or not self.scorer.asks_the_same(stored.record):
            return None
        if not stored.record.answers:
            return None if stored.record.files and self.gateway.models.decision else stored
        return stored if served is None or stored.record.model.versions == (served,) else None

    def can_judge(self, pr: ClosedPull) -> bool:
        return bool(self._reader(pr) or self._stored(pr))

    def snapshot(self, pr: ClosedPull) -> Snapshot | None:
        stored = self._stored(pr)
        found = self._data.tables(pr.repo).snapshot(pr, stored.basis) if stored else None
        if found is None and (read := self._reader(pr)):
            return Snapshot.of(read(pr), self.config)
        return found

    def judge(self, pr: ClosedPull) -> StoredJudgment | None:
        """None if it is not stored and cannot be read. Raises if reading it fails."""
        stored = self._reusable(pr)
        if stored and (snapshot := self._data.tables(pr.repo).snapshot(pr, stored.basis)):
            session = self.gateway.session(stored.record.subject)
            evidence = ask_again(stored.record, snapshot.brief(), session, self.config)
            return self._keep(pr, replace(stored, record=pipeline.record_of(evidence, self.config)))
        return self.judge_and_store(pr, read(pr)) if (read := self._reader(pr)) else None

    def judge_and_store(self, pr: ClosedPull, change: Change) -> StoredJudgment:
        record = pipeline.judge(change, self.gateway, self._runner, config=self.config)
        basis = self._basis(pr, record.files)
        if record.stages["facts"].status != "ok":
            return StoredJudgment(record, frozenset(), basis, self._setup)
        if self._no_model and pr.source == "clone":  # the diff can be read again when a model is asked
            return self._keep(pr, StoredJudgment(record, frozenset(), basis, self._setup))
        snapshot = Snapshot.of(change, self.config)
        self._data.tables(pr.repo).put_snapshot(pr, basis, snapshot)
        patterns = matching(record, pr.title, pr.description, snapshot.masked.files)
        return self._keep(pr, StoredJudgment(record, patterns, basis, self._setup))

    def needs_only_git(self, pr: ClosedPull) -> bool:
        """Whether `judge_from_git` can judge it."""
        return self._no_model and not self._runner and pr.source == "clone" and bool(self._reader(pr))

    def judge_from_git(
        self, prs: Sequence[ClosedPull], work: Workers
    ) -> Iterator[tuple[ClosedPull, StoredJudgment | InputError]]:
        """Does what `judge` does, in several processes, and stores the results a batch at a time."""
        assert self._read
        for batch in work.in_batches("judging", partial(judge_without_model, self._read, self.config), prs):
            yield from ((pr, error) for pr, error in batch if isinstance(error, InputError))
            judged = [
                (pr, StoredJudgment(record, frozenset(), self._basis(pr, record.files), self._setup))
                for pr, record in batch
                if not isinstance(record, InputError)
            ]
            self._keep_all([(pr, each) for pr, each in judged if each.record.stages["facts"].status == "ok"])
            yield from judged

    def evidence(self, judgment: StoredJudgment) -> Evidence:
        """The judgment's evidence, without what came from a model or referee that is off in this run."""
        record: Evidence = judgment.record
        if self._no_model and record.answers:
            record = without_answers(record)
        if self._runner or record.stages["referee"].status == "off":
            return record
        stages = {name: stage for name, stage in record.stages.items() if name != "follow_up"}
        answers = {name: answer for name, answer in record.answers.items() if name != "undisclosed_behaviour"}
        off = {"stages": stages | {"referee": Stage(status="off")}, "referee": RefereeReport()}
        return record.model_copy(update=off | {"answers": answers})

    def _keep(self, pr: ClosedPull, judgment: StoredJudgment) -> StoredJudgment:
        self._keep_all([(pr, judgment)])
        return judgment

    def _keep_all(self, judged: Sequence[tuple[ClosedPull, StoredJudgment]]) -> None:
        """All are of one repository. Answers that were paid for are never replaced by a failure."""

        def may_replace(pr: ClosedPull, new: StoredJudgment) -> bool:
            stored = self._stored(pr)
            return is_complete(new.record) or not (stored and is_complete(stored.record))

        if kept := [(pr, judgment) for pr, judgment in judged if may_replace(pr, judgment)]:
            repo = kept[0][0].repo
            self._data.tables(repo).put_judgments(kept)
            self._judgments[repo] |= {pr.key: judgment for pr, judgment in kept}

    def _reader(self, pr: ClosedPull) -> ReadChange | None:
        return None if pr.listed_as else self._read

    def _stored(self, pr: ClosedPull) -> StoredJudgment | None:
        with self._lock:
            if pr.repo not in self._judgments:
                self._judgments[pr.repo] = self._data.tables(pr.repo).judgments()
                if self.gateway.models.decision is None and len(self._judgments) == 1:
                    records = (each.record for each in self._judgments[pr.repo].values())
                    self.scorer = Scorer(self.config, usual_questions_version(records))
        stored = self._judgments[pr.repo].get(pr.key)
        return stored if stored and stored.basis == self._basis(pr, stored.record.files) else None

    def _reusable(self, pr: ClosedPull) -> StoredJudgment | None:
        """The stored judgment, if it is valid apart from its answers, or the change cannot be read."""
        stored = self._stored(pr)
        if stored is None or self._reader(pr) is None:
            return stored
        failed = (name for name, stage in stored.record.stages.items() if stage.status == "failed")
        return stored if stored.setup == self._setup and set(failed) <= set(ASKING) else None

    def _basis(self, pr: ClosedPull, files: Iterable[ChangedFile]) -> str:
        hidden = [name for file in files for name in file.names if matches(self.config.exclude, name)]
        return _hash(pr.base_sha, pr.head_sha, pr.title, pr.description, hidden)


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
