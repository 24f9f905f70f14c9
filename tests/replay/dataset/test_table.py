import os
import random
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prgate.domain.errors import InputError
from prgate.replay.dataset.parquet_table import ParquetTable

COLUMNS = {"value": pa.string()}
WRITER = """
import itertools, pathlib, sys
import pyarrow as pa
from prgate.replay.dataset.parquet_table import ParquetTable
table = ParquetTable(pathlib.Path(sys.argv[1]), {"value": pa.string()}, group_rows=4)
for n in itertools.count():
    table.append([{"key": f"{sys.argv[2]}-{n}", "value": "x" * 999}])
    print(f"{sys.argv[2]}-{n}", flush=True)
    if n % 3 == 0:
        table.merge()
"""


def pairs(folder):
    return sorted((row["key"], row["value"]) for row in ParquetTable(folder, COLUMNS).rows())


def test_the_rows_written_last_for_a_key_count_before_and_after_merging(tmp_path):
    table = ParquetTable(tmp_path, COLUMNS, group_rows=2)
    table.append([{"key": "a", "value": "1"}, {"key": "a", "value": "2"}, {"key": "b", "value": "3"}])
    table.append([{"key": "a", "value": "4"}, {"key": "c", "value": "5"}, {"key": "c", "value": "\ud800"}])
    expected = [("a", "4"), ("b", "3"), ("c", "5"), ("c", "?")]
    assert pairs(tmp_path) == expected
    table.merge()
    [file] = tmp_path.iterdir()
    assert (pairs(tmp_path), pq.ParquetFile(file).metadata.num_rows) == (expected, 4)
    assert (table.get("b")["value"], table.get("z")) == ("3", None)


def test_rows_from_before_a_column_was_added_merge_with_the_newer(tmp_path):
    ParquetTable(tmp_path, COLUMNS).append([{"key": "a", "value": "1"}])
    wider = ParquetTable(tmp_path, {"added": pa.string(), **COLUMNS})
    wider.append([{"key": "b", "value": "2", "added": "x"}])
    wider.merge()
    assert sorted((row["value"], row["added"]) for row in wider.rows()) == [("1", None), ("2", "x")]


def test_a_run_goes_on_when_another_merges_its_files_away(tmp_path):
    one, other = ParquetTable(tmp_path, COLUMNS), ParquetTable(tmp_path, COLUMNS)
    one.append([{"key": "a", "value": "1"}])
    other.append([{"key": "b", "value": "2"}])
    other.merge()
    assert one.get("a")["value"] == "1"


@pytest.mark.slow
def test_writers_killed_at_any_point_lose_no_row_and_leave_no_broken_file(tmp_path):
    rng, acknowledged = random.Random(0), []
    for turn in range(2):
        commands = ([sys.executable, "-c", WRITER, tmp_path, f"{turn}{name}"] for name in "ab")
        for writer in [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]:
            with writer:
                acknowledged += [writer.stdout.readline().strip() for _ in range(5)]
                time.sleep(rng.random() / 30)
                writer.kill()
                acknowledged += writer.stdout.read().split()
    assert all(len(pq.ParquetFile(path).read()) for path in tmp_path.glob("*.parquet"))
    keys = [key for key, _ in pairs(tmp_path)]
    assert set(acknowledged) <= set(keys)
    assert len(keys) == len(set(keys))


def test_merging_clears_what_a_killed_run_left_half_written_but_not_a_live_runs(tmp_path):
    old, live = tmp_path / ".old.partial", tmp_path / ".live.partial"
    old.touch(), live.touch(), os.utime(old, (0, 0))
    ParquetTable(tmp_path, COLUMNS).merge()
    assert list(tmp_path.iterdir()) == [live]


@pytest.mark.parametrize(
    ("metadata", "said"), [({"prgate_format": "2"}, "data format 2"), (None, "not written")]
)
def test_another_format_is_refused_and_left_alone(tmp_path, metadata, said):
    pq.write_table(pa.table({"key": ["a"]}, metadata=metadata), tmp_path / "x.parquet")
    with pytest.raises(InputError, match=said):
        pairs(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "x.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"x\.parquet is damaged"):
        pairs(tmp_path)
