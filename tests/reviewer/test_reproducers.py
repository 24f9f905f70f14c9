"""The second filter, with the real sandbox."""

import threading

import pytest

from prgate.domain.errors import RefereeError
from prgate.referee import NativeRunner
from prgate.reviewer.prompt import RawFinding
from prgate.reviewer.reproducers import Reproducer, can_confirm, reproducer_of
from tests.fakes.chat import claim
from tests.fakes.snapshot import change_of

OLD = "def is_adult(age):\n    return age >= 18\n\n\ndef half(n):\n    return n / 2\n"
NEW = "def is_adult(age):\n    return age > 18\n\n\ndef half(n):\n    return n * 0.5\n"
CHANGE = change_of({"shop.py": OLD}, {"shop.py": NEW}, title="Tidy up")
TRUE = claim("shop.py", 2, "return age > 18", "18 is refused.", call="is_adult(18)", expected="True")


def about_half(call, expected, setup=""):
    return claim("shop.py", 6, "return n * 0.5", call=call, expected=expected, setup=setup)


def fates(trace):
    return [candidate.dropped_by or candidate.finding.status for candidate in trace.candidates]


class Scripted:
    isolated = True

    def __init__(self, run):
        self.run = run


@pytest.mark.slow
def test_a_true_finding_is_confirmed_with_both_results_and_a_false_one_dropped(
    reviewed, chat, model, sandbox
):
    wrong_call_on_the_same_line = TRUE | {"call": "is_adult(30)"}
    chat.findings = [about_half("half(3)", "1.5"), wrong_call_on_the_same_line, TRUE]
    trace = reviewed(CHANGE, sandbox)
    assert fates(trace) == ["calls", "calls", "confirmed"]
    [found] = trace.review.findings
    assert (found.line, found.call, found.intended) == (2, "is_adult(18)", False)
    assert ("True" in found.before, "False" in found.after) == (True, True)
    assert "import is_adult" in found.setup
    [request] = model.requests
    assert (request["state"]["title"], "refused" in str(request["state"])) == ("Tidy up", False)


@pytest.mark.slow
def test_nothing_is_confirmed_unless_the_old_code_was_right_and_the_new_is_not(reviewed, chat, sandbox):
    chat.findings = [
        about_half("half(3)", "1"),
        TRUE | {"expected": "'yes'"},
        about_half("missing(3)", "1"),
        about_half("half(", "1"),
        about_half("spin()", "1", "def spin():\n    while True: pass"),
        about_half("half.__code__.co_consts[-1]", "2"),
        about_half("'0.5' in open(__file__).read()", "False"),
    ]
    trace = reviewed(CHANGE, sandbox, check_quotes=False)
    assert fates(trace) == ["unconfirmed"] * 7
    learnt = [
        (c.features["has_call"], c.features["same_result"], c.features["other_result"])
        for c in trace.candidates
    ]
    assert learnt == [(1, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 0), (1, 0, 0), (0, 0, 0), (0, 0, 0)]


@pytest.mark.slow
def test_a_sound_refactor_is_not_confirmed_by_what_no_caller_can_rely_on(reviewed, chat, sandbox):
    old = "_AGE = 18\ndef rate():\n    return 2\ndef price(n):\n    return n * rate() + _AGE\n"
    new = "_AGE = 17\ndef rate():\n    return 2\ndef price(n):\n    return n * 2 + _AGE + 1\n"
    proofs = [
        ("", "_AGE", "18"),
        ("import shop\nshop.rate = lambda: 5", "price(1)", "23"),
        ("import shop", "'/old/' in repr(shop)", "True"),
        ("", "price(_AGE - _AGE)", "18"),
    ]
    chat.findings = [claim("shop.py", 1, "_AGE = 17", setup=s, call=c, expected=e) for s, c, e in proofs]
    trace = reviewed(change_of({"shop.py": old}, {"shop.py": new}), sandbox)
    assert [candidate.signals["other_result"] for candidate in trace.candidates] == [1, 1, 1, 0]
    assert [fate for fate in fates(trace) if fate != "duplicate"] == ["unconfirmed", "calls"]


@pytest.mark.parametrize(
    ("path", "setup", "call", "confirms"),
    [
        ("shop.py", "from shop import _over as over", "over(20)", False),
        ("shop.py", "", "list(map(_over, [20]))", False),
        ("shop.py", "class A:\n    v = Cart()._items", "A.v", False),
        ("shop.py", "time.time = lambda: 5", "now()", False),
        ("shop.py", "from pkg._impl import parse", "parse('')", False),
        ("shop.py", "", "Path(name).open().read()", False),
        ("pkg/_impl.py", "", "parse('')", False),
        ("tests/test_shop.py", "", "make_cart()", False),
        ("pkg/_impl.py", "from pkg import parse", "len(parse(''))", True),
        ("pkg/__init__.py", "cart = Cart()\ncart.rate = 2", "[cart.total() for _ in 'ab']", True),
        ("shop.py", "class A(Field):\n    def _load(self): return super()._load()", "A().load()", True),
    ],
)
def test_only_a_call_through_the_public_interface_can_confirm(path, setup, call, confirms):
    assert can_confirm(Reproducer(setup, call, "1"), path) == confirms


def test_a_models_call_is_never_run_natively(reviewed, chat):
    chat.findings = [TRUE]
    review = reviewed(CHANGE, NativeRunner()).review
    assert [found.status for found in review.findings] == ["unconfirmed"]
    assert "only in the sandbox" in review.notes[0]


@pytest.mark.slow
def test_an_error_that_is_no_longer_raised_or_newly_raised_is_confirmed(reviewed, chat, sandbox):
    new = "def root(n):\n    return n\ndef size(x):\n    return len(xs)\n"
    old = new.replace("xs", "x").replace("return n", "if n < 0:\n        raise ValueError(n)\n    return n")
    chat.findings = [
        claim("a.py", 2, "if n < 0:", call="root(-1)", expected="raises ValueError: negative"),
        claim("a.py", 4, "return len(xs)", call="size(items)", setup="items = [1]", expected="1"),
    ]
    guard, name = reviewed(change_of({"a.py": old}, {"a.py": new}), sandbox).review.findings
    assert (guard.status, guard.side, "ValueError" in guard.before) == ("confirmed", "LEFT", True)
    assert (name.status, "NameError" in name.after) == ("confirmed", True)


@pytest.mark.slow
def test_new_or_renamed_code_can_refute_a_finding_but_never_confirm_one(reviewed, chat, sandbox):
    change = change_of({"shop.py": OLD}, {"shop.py": OLD.replace("half", "halve"), "new.py": NEW})
    chat.findings = [
        claim("shop.py", 5, "def halve(n):", call="halve(4)", expected="2"),
        claim("shop.py", 5, "def halve(n):", call="half(4)", expected="2"),
        about_half("half(4)", "2") | {"path": "new.py"},
        TRUE | {"path": "new.py"},
    ]
    assert fates(reviewed(change, sandbox)) == ["calls", "unconfirmed", "calls", "unconfirmed"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "env", "intended"),
    [
        (0.7, {}, True),
        (0.69, {}, False),
        (7, {}, False),
        (1, {"PRGATE_MODEL_URL": "", "PRGATE_MODEL_KEY": ""}, False),
    ],
)
def test_only_a_valid_and_clear_answer_makes_a_finding_intended(
    reviewed, chat, model, sandbox, answer, env, intended
):
    chat.findings, model.answers["intended"] = [TRUE], answer
    [found] = reviewed(CHANGE, sandbox, env=env, ask_decision_model=False).review.findings
    assert (found.status, found.intended) == ("confirmed", intended)


def test_switched_off_it_runs_nothing(reviewed, chat):
    jobs = []
    chat.findings = [TRUE, about_half("half(3)", "1.5")]
    assert fates(reviewed(CHANGE, Scripted(jobs.append), run_calls=False)) == ["unconfirmed"] * 2
    assert not jobs


def test_a_referee_that_fails_or_hangs_leaves_the_finding_unconfirmed_with_a_note(reviewed, chat):
    def fail(_):
        raise RefereeError("it broke")

    chat.findings, released = [TRUE], threading.Event()
    for run, cause in (
        (fail, "it broke"),
        (lambda _: released.wait(60), "the reviewer's time limit was reached"),
    ):
        limit = 120 if run is fail else 3
        review = reviewed(CHANGE, Scripted(run), time_limit_seconds=limit, ask_decision_model=False).review
        assert [found.status for found in review.findings] == ["unconfirmed"]
        assert f"The reviewer's findings could not be run: {cause}" in review.notes
    released.set()


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("", "f.__doc__"),
        ("", "'{0.__doc__}'.format(f)"),
        ("", "'{0._items}'.format(cart)"),
        ("", "'g' in globals()"),
        ("", "hasattr(shop, 'g')"),
        ("import inspect", "inspect.getsource(f)"),
        ("from dis import Bytecode", "Bytecode(f).dis()"),
        ("from shop import sys as s", "s.path"),
        ("from pathlib import Path", "Path('shop.py').read_text()"),
        ("from io import open as o", "o('shop.py').read()"),
        ("", "gen().gi_code"),
        ("", "f(1); f(2)"),
        ("", "f(\0)"),
        ("", "(" * 500),
        ("", "-" * 900 + "1"),
        ("", f"f({'1' * 2000!r})"),
    ],
    ids=lambda text: text[:30].replace("\0", ""),
)
def test_a_call_that_inspects_code_or_is_no_expression_is_no_proof(setup, call):
    assert reproducer_of(RawFinding(**about_half(call, "1", setup))) is None


def test_an_ordinary_call_is_kept_without_its_comments():
    setup = "import datetime  # @octocat\nclass Fake:\n  def __init__(self): self.open = True"
    proof = reproducer_of(RawFinding(**about_half(" f( Fake().open ) ", "raises KeyError: 'x'", setup)))
    tidy = "import datetime\n\nclass Fake:\n\n    def __init__(self):\n        self.open = True"
    assert proof == Reproducer(tidy, "f(Fake().open)", "raises KeyError")
