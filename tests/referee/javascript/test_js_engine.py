"""A step that the engine could not finish never ends as "no difference"."""

from types import SimpleNamespace

import pytest

from prgate.referee.javascript import engine
from prgate.referee.runtimes.child import StoppedError

LOADED = {"text": "", "need": ""}


def rows(monkeypatch, tmp_path, answer, targets=(), imports=()):
    child = SimpleNamespace(ask=lambda request, seconds: answer(request), close=lambda: None)
    monkeypatch.setattr(engine, "Child", lambda *_: child)
    request = {
        "plan": {"targets": [one | {"always": False} for one in targets], "tests": []},
        "imports": imports,
    }
    reply = engine.JavaScriptEngine(request, SimpleNamespace(settings=dict), tmp_path, 60).examine()
    return [(row["status"], row.get("reason")) for row in reply["functions"]]


def test_a_search_that_left_out_an_input_which_crashed_the_engine_is_not_run(monkeypatch, tmp_path):
    def answer(request):
        if request["step"] == "search" and not request["skip"]:
            stopped = StoppedError("it crashed the engine")
            stopped.unit = 7
            raise stopped
        return {"inputs": 90, "disagreements": 0, "witnesses": [], "obstacle": ""}

    targets = [{"path": "a.ts", "name": "f"}]
    assert rows(monkeypatch, tmp_path, answer, targets) == [("not-run", "it crashed the engine")]


@pytest.mark.parametrize(
    "targets", [[], [{"path": "a.ts", "name": "f"}], [{"path": "a.ts", "name": "<module>"}]]
)
def test_a_file_whose_importer_crashed_the_engine_has_a_row_that_says_so(monkeypatch, tmp_path, targets):
    def answer(request):
        if request.get("path") == "b.ts":
            raise StoppedError("it crashed the engine")
        return LOADED | {"inputs": 9, "disagreements": 0, "witnesses": [], "obstacle": "", "lacking": ""}

    imports = [{"path": "a.ts", "module": module} for module in ("a.ts", "b.ts")]
    found = rows(monkeypatch, tmp_path, answer, targets, imports)
    assert ("not-run", "its importer b.ts could not be checked: it crashed the engine") in found
