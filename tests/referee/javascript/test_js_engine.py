"""A step that the engine could not finish never ends as "no difference"."""

from types import SimpleNamespace

from prgate.referee.javascript import engine
from prgate.referee.runtimes.child import StoppedError

LOADED = {"text": "", "need": ""}


def rows(monkeypatch, tmp_path, answer, targets=(), imports=()):
    child = SimpleNamespace(ask=lambda request, seconds: answer(request), close=lambda: None)
    monkeypatch.setattr(engine, "Child", lambda *_: child)
    request = {"plan": {"targets": targets, "tests": []}, "imports": imports}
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


def test_a_file_whose_importer_crashed_the_engine_is_not_run(monkeypatch, tmp_path):
    def answer(request):
        if request.get("path") == "b.ts":
            raise StoppedError("it crashed the engine")
        return LOADED

    imports = [{"path": "a.ts", "module": module} for module in ("a.ts", "b.ts")]
    assert rows(monkeypatch, tmp_path, answer, imports=imports) == [("not-run", "it crashed the engine")]
