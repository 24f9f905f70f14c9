"""This data set was written by a release, and is never written again: every later one must open it."""

import json
import shutil
from pathlib import Path

import pytest

from prgate.replay.dataset.reply_cache import ParquetReplies
from prgate.replay.dataset.store import DataSet


@pytest.fixture
def data(cache_dir):
    return DataSet(shutil.copytree(Path(__file__).parent / "data-1", cache_dir / "data"))


def test_its_pull_requests_judgments_replies_and_config_open_whole(data):
    tables = data.tables("octo/shop")
    pr, judgment = tables.prs["octo/shop#2"], tables.judgments()["octo/shop#2"]
    assert (pr.title, pr.merged, pr.changes_requested) == ("Change 2 [0.4]", False, True)
    assert (judgment.record.score, judgment.record.verdict) == (0.4, "needs-human")
    assert tables.config() == b"approve_at = 0.8\n"
    rows = tables.replies.rows()
    assert len(rows) == 4
    for row in rows:
        reply = ParquetReplies(data).find("octo/shop", row["request_hash"], "jev-1.13.0")
        assert reply.body == json.loads(row["body"])


def test_its_diffs_can_be_asked_about_again(data, replay, model):
    pulls = replay("--offline", "--rescore", "--json").json()["pulls"]
    assert [(pull["label"], pull["verdict"]) for pull in pulls] == [
        ("positive", "approve"),
        ("negative", "needs-human"),
    ]
    assert any("part_1.txt" in request["state"]["diff"] for request in model.requests)


def test_with_no_model_its_answers_to_the_first_questions_are_still_used(data, prgate):
    report = prgate("replay", "octo/shop", "--offline", "--no-referee", "--json").json()
    assert [pull["verdict"] for pull in report["pulls"]] == ["approve", "needs-human"]
    assert report["pulls"][1]["score"] == 0.4
