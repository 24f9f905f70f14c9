"""The tables of the data set: one set for each repository, and one for the lists."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Self

import pyarrow as pa

from prgate.domain.record import Record
from prgate.replay.dataset import folder_name
from prgate.replay.dataset.parquet_table import TIME, ParquetTable
from prgate.replay.diff_snapshot import Snapshot
from prgate.replay.history.labels import SCHEMES, ClosedPull, label_of

LISTS = "@lists"  # no repository has this name

_TEXT, _FLAG, _NUMBER = pa.string(), pa.bool_(), pa.float64()
_PULL = {"repo": _TEXT, "number": pa.int64()}
_CLOSED_PULL = (
    dict.fromkeys(ClosedPull.model_fields, _TEXT)
    | _PULL
    | dict.fromkeys(("bot", "maintainer", "merged", "approved", "changes_requested", "lgtm"), _FLAG)
    | dict.fromkeys(("closed_at", "updated_at", "reverted_at", "fixed_at"), TIME)
)
_LABEL = _PULL | {"scheme": _TEXT, "label": _TEXT, "why": _TEXT}
_DIFF = _PULL | {"diff": _TEXT, "basis": _TEXT, "snapshot": _TEXT}
_REPLY = {"repo": _TEXT, "request_hash": _TEXT, "version": _TEXT, "sha": _TEXT, "body": _TEXT}
_JUDGMENT = _PULL | {"verdict": _TEXT, "profile": _TEXT, "score": _NUMBER, "patterns": pa.list_(_TEXT)}
_JUDGMENT |= {"basis": _TEXT, "setup": _TEXT, "record": _TEXT}
_SCORE = _PULL | {
    "question": _TEXT,
    "value": _NUMBER,
    "choice": _TEXT,
    "confidence": _NUMBER,
    "version": _TEXT,
}


@dataclass(frozen=True, slots=True)
class StoredJudgment:
    record: Record
    patterns: frozenset[str]  # the red flags whose pattern matched
    basis: str  # a hash of the commits and the text that were judged, and of the paths excluded
    setup: str  # a hash of what gathered the evidence, the decision model aside


class RepoTables:
    """One repository's tables."""

    def __init__(self, folder: Path | None) -> None:
        self._configs = ParquetTable(folder and folder / "configs", {"content": pa.binary()})
        self._pulls = ParquetTable(folder and folder / "pulls", _CLOSED_PULL)
        self._labels = ParquetTable(folder and folder / "labels", _LABEL)
        self._diffs = ParquetTable(folder and folder / "diffs", _DIFF, group_rows=16)
        self._judgments = ParquetTable(folder and folder / "judgments", _JUDGMENT, group_rows=256)
        self._scores = ParquetTable(folder and folder / "scores", _SCORE, group_rows=65_536)
        self.replies = ParquetTable(folder and folder / "replies", _REPLY, group_rows=128)

    def config(self) -> bytes | None:
        row = self._configs.get("default branch")
        return row["content"] if row else None

    def put_config(self, content: bytes | None) -> None:
        if content != self.config():
            self._configs.append([{"key": "default branch", "content": content}])

    @cached_property
    def prs(self) -> dict[str, ClosedPull]:
        return {row["key"]: ClosedPull.model_validate(row) for row in self._pulls.rows()}

    def put_prs(self, prs: Iterable[ClosedPull]) -> None:
        new = {pr.key: pr for pr in prs if self.prs.get(pr.key) != pr}
        self._labels.append(
            _named(pr) | {"scheme": scheme} | label_of(pr, scheme)._asdict()
            for pr in new.values()
            for scheme in SCHEMES
        )
        self._pulls.append(dict(pr) | {"key": key} for key, pr in new.items())
        self.prs.update(new)

    def judgments(self) -> dict[str, StoredJudgment]:
        return {
            row["key"]: StoredJudgment(
                Record.model_validate_json(row["record"]),
                frozenset(row["patterns"]),
                row["basis"],
                row["setup"],
            )
            for row in self._judgments.rows()
        }

    def put_judgments(self, judged: Sequence[tuple[ClosedPull, StoredJudgment]]) -> None:
        self._scores.append(
            _named(pr)
            | {"question": name, "choice" if isinstance(answer.value, str) else "value": answer.value}
            | {"confidence": answer.confidence, "version": " ".join(judgment.record.model.versions)}
            for pr, judgment in judged
            for name, answer in judgment.record.answers.items()
        )
        self._judgments.append(_named(pr) | _columns(judgment) for pr, judgment in judged)

    def snapshot(self, pr: ClosedPull, basis: str) -> Snapshot | None:
        row = self._diffs.get(pr.key)
        return Snapshot.from_json(json.loads(row["snapshot"])) if row and row["basis"] == basis else None

    def put_snapshot(self, pr: ClosedPull, basis: str, snapshot: Snapshot) -> None:
        text = "".join(chunk.text for chunk in snapshot.brief().chunks)
        self._diffs.append(
            [_named(pr) | {"diff": text, "basis": basis, "snapshot": json.dumps(snapshot.to_json())}]
        )

    def merge(self) -> None:
        for table in vars(self).values():
            if isinstance(table, ParquetTable):
                table.merge()


class DataSet:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._repos: dict[str, RepoTables] = {}
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for tables in self._repos.values() if error is None else ():
            tables.merge()

    def tables(self, repo: str) -> RepoTables:
        name = folder_name(repo) if repo != LISTS else LISTS
        with self._lock:
            if name not in self._repos:
                self._repos[name] = RepoTables(self._folder and self._folder / name)
            return self._repos[name]


def _columns(judgment: StoredJudgment) -> dict[str, object]:
    record = judgment.record
    shown = {"verdict": record.verdict, "profile": record.profile, "score": record.score}
    kept = {"basis": judgment.basis, "setup": judgment.setup, "record": record.model_dump_json()}
    return {**shown, **kept, "patterns": sorted(judgment.patterns)}


def _named(pr: ClosedPull) -> dict[str, object]:
    return {"key": pr.key, "repo": pr.repo, "number": pr.number}
