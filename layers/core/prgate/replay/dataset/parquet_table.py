"""A table as a folder of Parquet files, which stays valid if the process is killed.

Rows are only ever added, as new files that appear by a rename. For each key, the rows written last count.
Merging writes its file before it deletes any other, so a kill can leave a row twice, but never lose it.
"""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from prgate.domain.errors import InputError

FORMAT = 1
TIME = pa.timestamp("us", "UTC")
_ABANDONED_SECONDS = 3600

Row = dict[str, Any]
T = TypeVar("T")


class _Place(NamedTuple):
    written: int
    file: Path
    group: int


class ParquetTable:
    """Without a folder it keeps nothing. Safe to share between threads, and between runs."""

    def __init__(self, folder: Path | None, columns: Mapping[str, Any], group_rows: int = 2048) -> None:
        self._folder = folder
        fields = {"key": pa.string(), **columns, "stored_at": TIME, "format": pa.int32()}
        self._schema = pa.schema(fields, {"prgate_format": str(FORMAT)})
        self._group_rows = group_rows  # reading one key reads so many rows
        self._places: dict[str, _Place] | None = None
        self._lock = RLock()

    def append(self, rows: Iterable[Row]) -> None:
        """Once this returns, the rows are on disk. They replace all earlier rows with their keys."""
        if self._folder is None or not (rows := list(rows)):
            return
        with self._lock:
            places = self._index()
            # Later than what it replaces, even if the clock was put back.
            before = (places[row["key"]].written for row in rows if row["key"] in places)
            written = max(time.time_ns() // 1000, max(before, default=0) + 1)
            stamp = {"stored_at": datetime.fromtimestamp(0, UTC) + timedelta(microseconds=written)}
            table = pa.Table.from_pylist(
                [_storable(r) | stamp | {"format": FORMAT} for r in rows], self._schema
            )
            file = self._write([table])
            places |= {row["key"]: _Place(written, file, 0) for row in rows}

    def get(self, key: str) -> Row | None:
        def read() -> Row | None:
            if (place := self._index().get(key)) is None:
                return None
            with _opened(place.file) as file:
                group = file.read_row_group(place.group)
            return dict(group.slice(group["key"].to_pylist().index(key), 1).to_pylist()[0])

        return self._retrying(read)

    def rows(self) -> list[Row]:
        return self._retrying(lambda: [row for group in self._current_groups() for row in group.to_pylist()])

    def merge(self) -> None:
        """Leaves one file and no replaced row, which is what a query wants."""
        self._places = None
        self._retrying(self._merge)
        self._places = None

    def _merge(self) -> None:
        if self._folder is None:
            return
        for partial in self._folder.glob(".*.partial"):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()
        if len(files := self._files()) > 1:
            self._places = _indexed(files)
            self._write(_gathered(self._current_groups(), self._group_rows, self._schema))
            for file in files:
                file.unlink(missing_ok=True)

    def _retrying(self, work: Callable[[], T]) -> T:
        """Retries `work` if a file is gone, since another run may be merging the files."""
        with self._lock:
            for _ in range(8):
                with suppress(FileNotFoundError):
                    return work()
                self._places = None
            return work()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.parquet")) if self._folder else []

    def _index(self) -> dict[str, _Place]:
        if self._places is None:
            self._places = self._retrying(lambda: _indexed(self._files()))
        return self._places

    def _current_groups(self) -> Iterator[Any]:
        """Each row group, without the rows that were replaced."""
        places = self._index()
        groups: dict[Path, set[int]] = {}
        for place in places.values():
            groups.setdefault(place.file, set()).add(place.group)
        for path, numbers in sorted(groups.items()):
            with _opened(path) as file:
                for number in sorted(numbers):
                    group = file.read_row_group(number)
                    counts = [places[key][1:] == (path, number) for key in group["key"].to_pylist()]
                    yield group if all(counts) else group.filter(counts)

    def _write(self, groups: Iterable[Any]) -> Path:
        assert self._folder
        self._folder.mkdir(parents=True, exist_ok=True)
        name = uuid.uuid4().hex
        partial = self._folder / f".{name}.partial"
        try:
            partial.touch(0o600)  # it may hold a private repository's code
            with partial.open("wb") as file:
                with pq.ParquetWriter(file, self._schema, compression="zstd") as writer:
                    for group in groups:  # each whole, so that a key's rows stay together
                        writer.write_table(group, row_group_size=len(group))
                file.flush()
                os.fsync(file.fileno())
            return partial.replace(self._folder / f"{name}.parquet")
        finally:
            partial.unlink(missing_ok=True)


def _indexed(paths: Iterable[Path]) -> dict[str, _Place]:
    places: dict[str, _Place] = {}
    for path in paths:
        with _opened(path) as file:
            for number in range(file.num_row_groups):
                group = file.read_row_group(number, ["key", "stored_at"])
                times = group["stored_at"].cast(pa.int64()).to_pylist()
                for key, written in zip(group["key"].to_pylist(), times, strict=True):
                    if key not in places or written > places[key].written:
                        places[key] = _Place(written, path, number)
    return places


def _gathered(groups: Iterable[Any], rows: int, schema: Any) -> Iterator[Any]:
    """A column that was added since a file was written is null in its rows."""
    held: list[Any] = []
    count = 0

    def joined() -> Any:
        table = pa.concat_tables([schema.empty_table(), *held], promote_options="default")
        return table.select(schema.names)

    for group in groups:
        held.append(group)
        if (count := count + len(group)) >= rows:
            yield joined()
            held, count = [], 0
    if held:
        yield joined()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as data:
        try:
            file = pq.ParquetFile(data)
            found = (file.schema_arrow.metadata or {}).get(b"prgate_format", b"").decode(errors="replace")
            if found != str(FORMAT):
                kind = f"has the data format {found[:20]}" if found else "was not written by prgate"
                raise InputError(f"{path} {kind}, and this prgate reads format {FORMAT}: move it away")
            yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is damaged: move it away, and its rows are fetched again") from error


def _storable(row: Row) -> Row:
    # Parquet cannot hold a lone surrogate.
    return {k: v.encode(errors="replace").decode() if isinstance(v, str) else v for k, v in row.items()}
