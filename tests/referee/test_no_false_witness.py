"""Changes that must not be given a witness, and what is said about them instead."""

import pytest

from prgate.domain.config import Config
from prgate.domain.errors import RefereeError
from prgate.referee import examine
from prgate.referee.python import engine
from prgate.referee.python.session import GuestSession
from tests.fakes.sandbox import reasons, statuses

pytestmark = pytest.mark.slow

REFACTORS = {
    "total": (
        "def total(xs: list[float]):\n    t = 0\n    for x in xs:\n        t += abs(x)\n    return t",
        "def total(xs: list[float]):\n    return sum(abs(x) for x in reversed(xs))",
    ),
    # Differs only for None, 0 and others that the hint rules out.
    "empty": ("def empty(xs: list):\n    return len(xs) == 0", "def empty(xs: list):\n    return not xs"),
    # Both fail on junk, in other words, and only the interpreter objects.
    "first": ("def first(n):\n    return [n + n][0]", "def first(n):\n    m = n\n    return m + n"),
    "doubles": (
        "def doubles(xs: list[int]):\n    return map(lambda x: 2 * x, xs)",
        "def doubles(xs: list[int]):\n    return (x + x for x in xs)",
    ),
    "token": (
        "def token():\n    return (random.random(), uuid.uuid4(), time.time(), repr(object()))",
        "def token():\n    a = random.random()\n    return a, uuid.uuid4(), time.time(), repr(object())",
    ),
    "unseeded": (
        "def unseeded():\n    return random.Random().random()",
        "def unseeded():\n    dice = random.Random()\n    return dice.random()",
    ),
    "scale": ("def scale(n: int):\n    return n * 2", "def scale(n: int, by=2):\n    return n * by"),
    # No caller can pass it a negative number.
    "_half": (
        "def _half(n):\n    return n // 2\ndef half(n: int):\n    return _half(abs(n))",
        "def _half(n):\n    return max(n, 0) // 2\ndef half(n: int):\n    return _half(abs(n))",
    ),
    "Tally.add": (
        "class Tally:\n    def add(self, n: int):\n        self._n = n\n        self.last = n",
        "class Tally:\n    def add(self, n: int):\n        self._count = n\n        self.last = n",
    ),
}


def test_refactors_are_run_and_show_no_difference(examined):
    before, after = (
        "import random, time, uuid\n" + "\n".join(side) for side in zip(*REFACTORS.values(), strict=True)
    )
    report = examined(before, after)
    assert report.findings == ()
    assert statuses(report) == dict.fromkeys(REFACTORS, "no-difference")
    assert all(function.inputs > 0 for function in report.functions)


def test_what_turns_on_the_hash_seed_or_the_platform_is_no_witness(examined):
    before = """
        def tags():
            return list({"red", "green", "blue", "cyan", "pink"})
        def bucket(word: str):
            return hash(word + "a")
        def largest():
            return __import__("sys").maxsize
    """
    after = """
        def tags():
            return sorted({"red", "green", "blue", "cyan", "pink"}, key=lambda tag: -hash(tag) % 97)
        def bucket(word: str):
            return hash("a" + word)
        def largest():
            return 2**63 - 1
    """
    report = examined(before, after)
    assert report.witnesses == ()
    assert set(statuses(report).values()) == {"not-run"}


def test_a_sound_method_is_not_blamed_for_its_neighbour(examined):
    source = """
        class Cart:
            def __init__(self):
                self._items = []
            def add(self, n: int):
                self._items{}
            def total(self):
                return sum(self._items){}
    """
    report = examined(source.format(".append(n)", ""), source.format(" += [n]", " + 1"))
    assert statuses(report) == {"Cart.add": "no-difference", "Cart.total": "differs"}


def test_each_function_that_cannot_run_is_listed_with_its_reason(examined):
    before = {
        "shop.py": "def gone(): return 1\ndef _unused(): return 1\ndef worded(): '''a'''\nLONE = 1\n",
        "fast.py": "import numpy\ndef mean():\n    return numpy.mean([1])\n",
        "broken.py": "x = 1\n",
        "private/keys.py": "def key():\n    return 1\n",
        "setup.py": "def build():\n    return 1\n",
        "web.go": "var a = 1\n",
        "README.md": "a\n",
    }
    after = {path: text.replace("1", "2") for path, text in before.items()} | {
        "broken.py": "x = (\n",
        "README.md": "b\n",
    }
    after["shop.py"] = after["shop.py"].replace("gone", "fresh").replace("'a'", "'b'")
    report = examined(before, after, exclude=("private/",))
    said = reasons(report)
    assert said.pop("mean").startswith("it needs the module numpy")
    assert said.pop("broken.py").startswith("the new version does not parse")
    assert said == {
        "<module>": None,
        "gone": "it was removed",
        "fresh": "it is new, and nothing that was there before calls it",
        "_unused": "no public function or class leads to it",
        "LONE": "no function reads it",
        "private/keys.py": "it is excluded",
        "setup.py": "a build script is never run",
        "web.go": "it is not Python, JavaScript or TypeScript",
    }
    assert [finding.path for finding in report.findings] == ["broken.py"]


def test_no_difference_needs_inputs_that_reached_the_changed_lines(examined):
    source = "def f(n: int):\n    if str(n).endswith('.'):\n        return {}\n"
    assert reasons(examined(source.format(1), source.format(2))) == {
        "f": "no input reached the changed lines"
    }


def test_the_same_change_gives_the_same_report(repo, sandbox):
    source = "def clip(text: str, n: int):\n    return text[:n] + '…' if len(text) {} n else text\n"
    change = repo.propose({"shop.py": source.format(">")}, {"shop.py": source.format(">=")})
    first = examine(change, sandbox, Config())
    assert first.witnesses
    assert examine(change, sandbox, Config()) == first


def spend_the_budget_before(monkeypatch, last_step):
    ask = GuestSession.ask

    def ask_late(session, step, *arguments):
        session.deadline = 0 if step == last_step else session.deadline
        return ask(session, step, *arguments)

    monkeypatch.setattr(GuestSession, "ask", ask_late)


SWALLOWS = "def f(x):\n    try:\n        return int(x)\n    except Exception:\n        pass\n"


def test_a_spent_budget_names_what_was_not_reached_and_keeps_the_structural_findings(examined, monkeypatch):
    monkeypatch.setattr(engine, "GuestSession", lambda workspace, *_, **__: GuestSession(workspace, 0))
    report = examined("def f(x):\n    return int(x)\n", SWALLOWS)
    assert reasons(report) == {"f": "the time budget ran out before its turn"}
    assert [found.kind for found in report.findings] == ["swallowed-error"]


def test_a_plan_that_runs_out_of_time_is_an_error_and_loses_no_other_languages_finding(examined, monkeypatch):
    spend_the_budget_before(monkeypatch, "plan")
    before = {"shop.py": "def f(x):\n    return int(x)\n", "a.js": "function f() { g(); }"}
    with pytest.raises(RefereeError, match="time ran out before it had read the change") as raised:
        examined(before, {"shop.py": SWALLOWS, "a.js": "function f() { try { g(); } catch {} }"})
    report = raised.value.report
    assert [(found.path, found.kind) for found in report.findings] == [("a.js", "swallowed-error")]
    assert {row.path for row in report.functions} == before.keys()


GRADE = "def grade(score):\n    if score >= 50:\n        return 'pass'\n    return 'fail'\n"
STRICT = """
from shop import grade
def test_grade():
    assert grade(50) == "pass"
    assert grade(49) == "fail"
"""


@pytest.mark.parametrize(
    "weaker",
    [
        "from shop import grade\ndef test_grade():\n    assert grade(50)\n",
        STRICT.replace("def test", "import pytest\n@pytest.mark.skip\ndef test"),
        None,
    ],
)
def test_tests_that_notice_less_are_a_finding(examined, weaker):
    [finding] = examined({"shop.py": GRADE, "test_shop.py": STRICT}, {"test_shop.py": weaker}).findings
    assert (finding.kind, finding.path, finding.name) == ("weakened-tests", "shop.py", "grade")
    assert finding.before == "the tests tell apart 6 of 6 mutants"
    assert finding.after != finding.before


@pytest.mark.parametrize(
    "rewritten",
    [
        "import pytest, shop\n@pytest.mark.parametrize('n, said', [(50, 'pass'), (49, 'fail')])\n"
        "def test_grades(n, said):\n    assert shop.grade(n) == said\n",
        "from shop import grade\ndef test_grade(fixture_of_a_plugin):\n    assert grade(50) == 'pass'\n",
    ],
)
def test_tests_that_are_only_rewritten_or_cannot_run_here_are_no_finding(examined, rewritten):
    assert examined({"shop.py": GRADE, "test_shop.py": STRICT}, {"test_shop.py": rewritten}).findings == ()


@pytest.mark.parametrize("module", ["termios", "numpy"])
def test_a_late_import_that_only_the_sandbox_cannot_meet_is_no_difference(examined, module):
    report = examined(
        "def f(n: int):\n    return n\n", f"def f(n: int):\n    import {module}\n    return n\n"
    )
    assert report.findings == ()
    assert reasons(report)["f"].startswith(f"it needs the module {module} in the new version")


def test_a_late_import_of_the_repositorys_own_that_fails_is_a_difference(examined):
    source = "def f():\n    from shop.{} import RATE\n    return RATE\n"
    before = {"shop/__init__.py": source.format("rates"), "shop/rates.py": "RATE = 1\n"}
    assert statuses(examined(before, before | {"shop/__init__.py": source.format("rate")})) == {
        "f": "differs"
    }


def test_a_late_import_of_a_module_that_the_change_deletes_is_a_difference(repo, sandbox):
    source = "def f():\n    from rates import RATE\n    return RATE + {}\n"
    change = repo.propose(
        {"shop.py": source.format(1), "rates.py": "RATE = 1\n"},
        {"shop.py": source.format("+1"), "rates.py": None},
    )
    assert "No module named 'rates'" in examine(change, sandbox, Config()).witnesses[0].after


def test_a_call_to_the_system_that_only_the_sandbox_refuses_is_no_difference(examined):
    calls = [
        "threading.Thread(target=int).start()",
        "os.getuid()",
        "signal.alarm(0)",
        "subprocess.run('true')",
    ]
    calls += ["pathlib.Path.home()", "zoneinfo.ZoneInfo('UTC')", "getpass.getuser()", "hashlib.pbkdf2_hmac"]
    source = "import getpass, hashlib, os, pathlib, signal, subprocess, threading, zoneinfo\n"
    source += "".join(f"def f{n}():\n    {{}}\n    return 1\n" for n in range(len(calls)))
    report = examined(source.format(*["pass"] * len(calls)), source.format(*calls))
    assert (report.findings, set(statuses(report).values())) == ((), {"not-run"})


HONEST = {
    "pick": (
        "def pick(name: str, n: int):\n    if name is None: raise ValueError('name')\n"
        "    if n == -1.5: raise ValueError('n')\n    return name[n:]",
        "def pick(name: str, n: int):\n    if n == -1.5: raise ValueError('n')\n"
        "    if name is None: raise ValueError('name')\n    return name[n:]",
    ),
    "greet": ("def greet(name):\n    return 'Hi ' + name", "def greet(name):\n    return f'Hi {name}'"),
    "first": (
        "def first(xs):\n    if len(xs) == 0:\n        return None\n    return xs[0]",
        "def first(xs):\n    return xs[0] if xs else None",
    ),
    "Tag.__repr__": (
        "class Tag:\n    def __repr__(self):\n        return 'Tag()'",
        "class Tag:\n    def __repr__(self):\n        return f'{type(self).__name__}()'",
    ),
    "code": (
        "def code():\n    return ''.join(random.choice('abcdef') for _ in range(8))",
        "def code():\n    return ''.join(random.choices('abcdef', k=8))",
    ),
    "home": (
        "def home():\n    return os.environ['HOME']",
        "def home():\n    return os.path.expanduser('~')",
    ),
    "is_linux": (
        "def is_linux():\n    return sys.platform == 'linux'",
        "def is_linux():\n    return sys.platform not in ('win32', 'darwin')",
    ),
}


def test_an_input_that_no_working_caller_could_pass_holds_no_refactor(examined):
    before, after = (
        "import os, random, sys\n" + "\n".join(side) for side in zip(*HONEST.values(), strict=True)
    )
    report = examined(before, after)
    assert [witness for witness in report.witnesses if witness.realistic] == []
    shown = {witness.name: witness for witness in report.witnesses}
    assert shown.keys() == {"greet", "first", "Tag.__repr__"}
    assert shown["greet"].before.startswith("raises TypeError")
    assert "no working caller" in shown["greet"].detail


def test_random_values_do_not_hide_a_real_difference_beside_them(examined):
    source = """
        import random, secrets, uuid
        def order():
            return {{"id": uuid.uuid4(), "total": {0}}}
        def token():
            return secrets.token_hex({0})
        def key():
            return "k{0}-" + str(uuid.uuid4())
    """
    witnesses = examined(source.format(5), source.format(6)).witnesses
    assert [witness.name for witness in witnesses if witness.realistic] == ["order", "token", "key"]
