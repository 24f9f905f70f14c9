"""These files were written by a release, and are never written again: every later one must open them."""

import json
import tomllib
from pathlib import Path

from prgate import Record, decide, parse_config
from prgate.models import DiskCache
from tests.released.compare import is_within

HERE = Path(__file__).parent


def test_a_record_opens_whole_and_gives_its_verdict_again():
    text = (HERE / "record-1.json").read_text("utf-8")
    record = Record.model_validate_json(text)
    assert is_within(json.loads(text), record.model_dump(mode="json"))
    again = decide(record, record.config)
    assert (again.verdict, again.score) == ("needs-human", 0.916667)
    assert [reason.rule for reason in again.reasons] == [reason.rule for reason in record.reasons]


def test_a_config_opens_whole():
    data = (HERE / "config-1.toml").read_bytes()
    assert is_within(tomllib.loads(data.decode()), parse_config(data).model_dump(mode="json"))


def test_a_cached_reply_is_found():
    cache = DiskCache(HERE / "cache-1")
    reply = cache.find("o/r", "f" * 64, cache.served("https://example.com jev-1.13.0"))
    assert reply.body["answers"]["breaks"]["noul"] == 0.4
