"""The tables of the data set: one set for each repository, and one for the lists."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Self

import pyarrow as pa

from prgate.domain.record import Record
from prgate.replay.dataset.folders import folder_name
from prgate.replay.dataset.table import TIME, Table
from prgate.replay.history.labels import SCHEMES, Fate, label_of
from prgate.replay.snapshot import Snapshot

LISTS = "@lists"  # no repository has this name

_TEXT, _FLAG, _NUMBER = pa.string(), pa.bool_(), pa.float64()
_PULL = {"repo": _TEXT, "number": pa.int64()}
_FATE = (
    dict.fromkeys(Fate.model_fields, _TEXT)
    | _PULL
    | dict.fromkeys(("bot", "maintainer", "merged", "approved", "changes_requested", "lgtm"), _FLAG)
    | dict.fromkeys(("closed_at", "updated_at", "reverted_at"), TIME)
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
class Judgment:
    record: Record
    patterns: frozenset[str]  # the red flags whose pattern matched
    basis: str  # a hash of the commits and the text that were judged, and of the paths excluded
    setup: str  # a hash of what gathered the evidence, the decision model aside


class Shelf:
    """One repository's tables."""

    def __init__(self, folder: Path | None) -> None:
        self._configs = Table(folder and folder / "configs", {"content": pa.binary()})
        self._pulls = Table(folder and folder / "pulls", _FATE)
        self._labels = Table(folder and folder / "labels", _LABEL)
        self._diffs = Table(folder and folder / "diffs", _DIFF, group_rows=16)
        self._judgments = Table(folder and folder / "judgments", _JUDGMENT, group_rows=256)
        self._scores = Table(folder and folder / "scores", _SCORE, group_rows=65_536)
        self.replies = Table(folder and folder / "replies", _REPLY, group_rows=128)

    def config(self) -> bytes | None:
        row = self._configs.get("default branch")
        return row["content"] if row else None

    def put_config(self, content: bytes | None) -> None:
        if content != self.config():
            self._configs.append([{"key": "default branch", "content": content}])

    @cached_property
    def fates(self) -> dict[str, Fate]:
        return {row["key"]: Fate.model_validate(row) for row in self._pulls.rows()}

    def put_fates(self, fates: Iterable[Fate]) -> None:
        new = {fate.key: fate for fate in fates if self.fates.get(fate.key) != fate}
        self._labels.append(
            _named(fate) | {"scheme": scheme} | label_of(fate, scheme)._asdict()
            for fate in new.values()
            for scheme in SCHEMES
        )
        self._pulls.append(dict(fate) | {"key": key} for key, fate in new.items())
        self.fates.update(new)

    def judgments(self) -> dict[str, Judgment]:
        return {
            row["key"]: Judgment(
                Record.model_validate_json(row["record"]),
                frozenset(row["patterns"]),
                row["basis"],
                row["setup"],
            )
            for row in self._judgments.rows()
        }

    def put_judgment(self, fate: Fate, judgment: Judgment) -> None:
        record = judgment.record
        self._scores.append(
            _named(fate)
            | {"question": name, "choice" if isinstance(answer.value, str) else "value": answer.value}
            | {"confidence": answer.confidence, "version": " ".join(record.model.versions)}
            for name, answer in record.answers.items()
        )
        shown = {"verdict": record.verdict, "profile": record.profile, "score": record.score}
        kept = {"basis": judgment.basis, "setup": judgment.setup, "record": record.model_dump_json()}
        self._judgments.append([_named(fate) | shown | kept | {"patterns": sorted(judgment.patterns)}])

    def snapshot(self, fate: Fate, basis: str) -> Snapshot | None:
        row = self._diffs.get(fate.key)
        return Snapshot.from_json(json.loads(row["snapshot"])) if row and row["basis"] == basis else None

    def put_snapshot(self, fate: Fate, basis: str, snapshot: Snapshot) -> None:
        text = "".join(chunk.text for chunk in snapshot.brief().chunks)
        self._diffs.append(
            [_named(fate) | {"diff": text, "basis": basis, "snapshot": json.dumps(snapshot.to_json())}]
        )

    def merge(self) -> None:
        for table in vars(self).values():
            if isinstance(table, Table):
                table.merge()


class DataSet:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._shelves: dict[str, Shelf] = {}
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for shelf in self._shelves.values() if error is None else ():
            shelf.merge()

    def shelf(self, repo: str) -> Shelf:
        name = folder_name(repo) if repo != LISTS else LISTS
        with self._lock:
            if name not in self._shelves:
                self._shelves[name] = Shelf(self._folder and self._folder / name)
            return self._shelves[name]


def _named(fate: Fate) -> dict[str, object]:
    return {"key": fate.key, "repo": fate.repo, "number": fate.number}
