"""Work in several processes gives what work in one gives."""

import os

import pytest

from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.git import Clone
from prgate.models import Gateway, Models
from prgate.replay import parallel
from prgate.replay.dataset.store import DataSet
from prgate.replay.evidence_store import EvidenceStore
from prgate.replay.history.from_clone import CloneHistory
from prgate.replay.judge_many import Batch
from prgate.replay.parallel import Workers


@pytest.fixture(autouse=True)
def processes_for_little_work(monkeypatch):
    monkeypatch.setattr(parallel, "_BATCH", 2)
    monkeypatch.setattr(parallel, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_processes_store_the_records_that_one_process_makes_and_leave_out_what_cannot_be_read(repo, tmp_path):
    repo.commit({"a.py": "run()\n"}, "Start")
    for number, path in enumerate(("README.md", "a.py", "auth.py", "b.py"), 1):
        repo.commit({path: f"text{number}\n"}, f"Edit (#{number})")
    history, said = CloneHistory(Clone(repo.path)), []
    *prs, last = history.prs(None, None)
    lost = last.model_copy(update={"head_sha": "1" * 40, "merge_sha": "1" * 40})

    def store(folder):
        return EvidenceStore(DataSet(folder), Config(), Gateway(Models()), None, history.change, True)

    batch = Batch(store(tmp_path / "data"), Workers(said.append, 2), offline=False, rescore=False)
    assert batch.run([*prs, lost]).keys() == {pr.key for pr in prs}
    assert (batch.skipped, said[-1]) == ({"it could not be read": 1}, "judging: 4 of 4")
    for pr in prs:
        stored, direct = store(tmp_path / "data").answered(pr, None), store(None).judge(pr)
        assert stored.record.model_dump(exclude={"timings_ms"}) == direct.record.model_dump(
            exclude={"timings_ms"}
        )


def die(_):
    os._exit(1)


def test_a_worker_that_dies_ends_the_run_with_a_clear_error():
    with pytest.raises(PrgateError, match="--jobs 1"):
        list(Workers(lambda _: None, 2).in_batches("working", die, range(4)))
