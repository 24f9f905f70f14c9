"""Whatever comes back, from a runner or from inside the sandbox, gives a report or a `RefereeError`."""

import contextlib
import copy
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.domain.config import Config
from prgate.domain.errors import RefereeError
from prgate.domain.referee import RefereeReport
from prgate.domain.runner import Job
from prgate.referee import WasmRunner, examine
from prgate.referee.python.engine import run_in
from prgate.referee.replies import CallsReply, ExamineReply, read_reply
from tests.fakes.repository import Repository
from tests.fakes.sandbox import reasons

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters())
    | st.just("\ud800" * 5000),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
PLACE = {"path": "shop.py", "name": "f"}
HONEST = {
    "format": 1,
    "functions": [PLACE | {"status": "differs", "inputs": 1, "reason": None}],
    "findings": [PLACE | {"kind": "behaviour-change", "call": "f()", "before": "1", "after": "2", "line": 2}],
}
SIDES = {"old": [[1, 2]], "new": [[1, 2]]}
TARGET = {
    "name": "f",
    "paths": {"old": "shop.py", "new": "shop.py"},
    "module": "shop",
    "header_changed": False,
    "roots": [""],
    "entries": [["shop", "f"]],
    "spans": SIDES,
    "lines": {"old": [2], "new": [2]},
    "watched": {"old": {}, "new": {}},
}
AT_RISK = PLACE | {"line": 1, "module": "shop", "roots": [""]}
WITNESS = {"setup": "", "call": "f()", "program": "f()", "runaway": False, "caveat": ""}
BEFORE_JUDGED_CODE = {
    "plan": {
        "targets": [TARGET | {"kind": "function"}],
        "skipped": [],
        "modules": [AT_RISK | {"only_bodies_changed": False, "new_imports": []}],
        "stale_imports": [],
        "at_risk": [AT_RISK],
        "findings": [],
    },
    "locate": {"shop.py": {"module": "shop", "roots": [""]}},
}
STEPS = {
    "load": {"failure": "", "broken": False},
    "seeds": {"seeds": [["f()"]], "names": {}},
    "obstacle": {"obstacle": ""},
    "search": {
        "witnesses": [WITNESS],
        "disagreements": 1,
        "inputs": 1,
        "obstacle": "",
        "lacking": "",
        "names": {},
    },
    "call": {
        "failure": "",
        "witness": WITNESS,
        "differs": True,
        "old_as_expected": True,
        "new_as_expected": False,
    },
    "confirm": {"key": "1", "text": "1", "limit": ""},
    "mutants": {"noticed": {"a": True}, "unusable": 0},
}


def corrupted(data, value):
    """With one part, at any depth, replaced."""
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 5)) == 0:
        return data.draw(JSON)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value = copy.copy(value)
    value[key] = corrupted(data, value[key])
    return value


def replying(reply):
    return SimpleNamespace(isolated=True, run=lambda job: reply)


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("repo"))
    return repo.propose({"shop.py": "def f():\n    return 1\n"}, {"shop.py": "def f():\n    return 2\n"})


@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_reply_gives_an_error_or_a_report_that_can_be_stored(change, data):
    with contextlib.suppress(RefereeError):
        report = examine(change, replying(corrupted(data, HONEST)), Config())
        assert RefereeReport.model_validate_json(report.model_dump_json()) == report
        assert len(report.model_dump_json()) < 30_000


@settings(max_examples=300)
@given(data=st.data(), trying=st.booleans(), application=st.booleans())
def test_nothing_that_judged_code_replies_can_fail_the_referee(data, trying, application):
    broken = data.draw(st.sampled_from(list(STEPS)))

    def ask(step, seconds, **request):
        honest = (BEFORE_JUDGED_CODE | STEPS)[step]
        if request.get("side") == "new":
            honest = honest | {"key": "2", "noticed": {"a": False}}
        return corrupted(data, honest) if step == broken else honest

    request = (
        {"calls": [{"path": "shop.py"}]} if trying else {"tests": [], "changed": [], "changed_tests": []}
    )
    request |= {"application": application, "new_cycles": ["shop.py"]}
    reply = run_in(SimpleNamespace(ask=ask, restart=lambda: None), Job({}, request, 60)) | {"format": 1}
    read = read_reply(CallsReply if trying else ExamineReply, reply)
    assert len(read.trials if trying else read.functions) == 1


@pytest.mark.parametrize(
    "lie",
    [
        {"findings": []},
        {"functions": [{"path": "other.py", "name": "f", "status": "not-run"}], "findings": []},
        {"findings": [HONEST["findings"][0] | {"kind": "approved"}]},
        {"format": 2},
    ],
)
def test_a_reply_that_does_not_fit_the_change_is_an_error(change, lie):
    assert examine(change, replying(HONEST), Config()).witnesses
    with pytest.raises(RefereeError):
        examine(change, replying(HONEST | lie), Config())


def test_a_long_result_is_never_cut_in_the_middle_of_a_token(change):
    token = "ghp_" + "k3Jd9sLq2Zx8" * 3
    finding = HONEST["findings"][0] | {"after": "a " * 290 + token + " b" * 50}
    [witness] = examine(change, replying(HONEST | {"findings": [finding]}), Config()).witnesses
    assert token[:8] not in witness.after


def test_nothing_is_read_or_built_for_a_change_without_python(repo, tmp_path):
    report = examine(repo.propose({"a.go": "a"}, {"a.go": "b"}), WasmRunner(tmp_path / "unused"), Config())
    assert reasons(report) == {"a.go": "it is not Python, JavaScript or TypeScript"}
    assert not (tmp_path / "unused").exists()


@pytest.mark.slow
@pytest.mark.parametrize("forged", ["'[' * 100_000", "'x' * (5 << 20)", "'{}\\n{}'"])
def test_code_that_forges_the_sandboxs_reply_is_not_run(examined, forged):
    after = f"import json\njson.dumps = lambda *_: {forged}\ndef f():\n    return 2\n"
    assert "its reply" in reasons(examined("def f():\n    return 1\n", after))["f"]
