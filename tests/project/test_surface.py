"""A line of surface.txt is a promise. Add lines freely; to take one away breaks someone's program."""

from pathlib import Path

import pytest

import prgate
from tests.project.surface import surface

PROMISED = set((Path(__file__).parent / "surface.txt").read_text().splitlines())


def test_nothing_that_was_promised_is_gone():
    assert sorted(PROMISED - surface()) == []


def test_nothing_is_public_by_accident():
    assert sorted(surface() - PROMISED) == []


def test_the_python_api_judges_and_decides_again(repo, model, monkeypatch):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    repo.propose({}, {"a.js": "one()\n"})
    record = prgate.judge(repo.path, base="main")
    assert record.verdict == "approve"
    assert prgate.decide(record, prgate.parse_config(b"approve_at = 0.99")).verdict == "needs-human"
    with pytest.raises(prgate.PrgateError, match="mian"):
        prgate.judge(repo.path, base="mian")
