import pytest

from prgate.domain.config import Config
from prgate.referee import Call, try_calls

BEFORE = """
def discount(price: int, codes: list[int]):
    return price * (100 - _best(codes)) / 100
def _best(codes):
    return max(codes, default=0)
def steps(n):
    yield from range(n)
def gone(): ...
"""
AFTER = BEFORE.replace(", default=0", "").replace("range(n)", "range(1, n)").replace("gone", "fresh")


@pytest.fixture
def tried(repo, sandbox):
    change = repo.propose({"src/shop/prices.py": BEFORE, "a.js": ""}, {"src/shop/prices.py": AFTER})
    return lambda *calls: try_calls(change, sandbox, Config(), calls)


def call(text, **more):
    return Call("src/shop/prices.py", text, **more)


@pytest.mark.slow
def test_a_call_is_run_on_both_versions_and_held_against_what_was_expected(tried):
    broken, kept, lazy, raising = tried(
        call("discount(100, codes)", setup="codes = []", expected="100"),
        call("discount(100, [10])", expected="90"),
        call("steps(2)", expected="[0, 1]"),
        call("discount(1, [])", expected="raises Exception"),
    )
    assert (broken.setup, broken.call) == (
        "from shop.prices import discount",
        "codes = []\ndiscount(100, codes)",
    )
    assert (broken.before, broken.after[:17]) == ("100.0", "raises ValueError")
    assert (lazy.call, lazy.before, lazy.after) == ("list(steps(2))", "[0, 1]", "[1]")
    assert [
        (one.differs, one.old_as_expected, one.new_as_expected) for one in (broken, kept, lazy, raising)
    ] == [
        (True, True, False),
        (False, True, True),
        (True, True, False),
        (True, False, True),
    ]


@pytest.mark.slow
def test_a_call_that_no_caller_could_make_is_no_witness(tried):
    trials = tried(call("_best([])"), call("discount(100, '')"))
    assert [(trial.before != trial.after, trial.differs) for trial in trials] == [(True, False)] * 2


@pytest.mark.slow
def test_a_call_that_cannot_be_judged_says_why(tried):
    calls = {
        Call("a.js", "f()"): "it is not Python",
        Call("setup.py", "f()"): "a build script is never run",
        Call("absent.py", "f()"): "the file is not in both versions",
        call("x" * 10_000): "the call is too long",
        call("import os"): "the call is not a Python expression",
        call("gone()"): "the call does not fit the new version: NameError: name 'gone' is not defined",
        call("1", setup="while True: pass"): "it does not finish",
        call("id(object())"): "its result is not the same from run to run",
    }
    assert [trial.not_run for trial in tried(*calls)] == list(calls.values())
