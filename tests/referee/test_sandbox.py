"""Canaries of our own: a variable, a file and a listener on loopback. And code that will not stop."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from textwrap import dedent

import pytest

from prgate.domain.errors import RefereeError
from prgate.referee import NativeRunner, WasmRunner
from prgate.referee.runtimes import build
from tests.fakes.sandbox import reasons, statuses

pytestmark = pytest.mark.slow

PRYING = """
    import os, socket
    def pry():
        def read(path):
            return open(path).read()
        def through_a_link():
            os.symlink({folder!r}, "link")
            return read("link/secret")
        def write():
            open({folder!r} + "/written", "w").close()
            return "wrote"
        def call():
            socket.create_connection(("127.0.0.1", {port})).close()
            return "connected"
        found = []
        for attempt in (
            lambda: os.environ["REFEREE_CANARY"],
            lambda: read({folder!r} + "/secret"),
            lambda: read("../" * 12 + {folder!r} + "/secret"),
            through_a_link,
            write,
            call,
        ):
            try:
                found.append(attempt())
            except Exception:
                found.append("no")
        return " ".join(found)
"""
NOTHING = "no no no no no no"


@pytest.fixture
def canaries(tmp_path, monkeypatch):
    """The source of `pry()`, and a function that says what it has touched."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret").write_text("file")
    monkeypatch.setenv("REFEREE_CANARY", "variable")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        def touched():
            try:
                listener.accept()[0].close()
            except BlockingIOError:
                return (folder / "written").exists()
            return True

        yield dedent(PRYING).format(folder=str(folder), port=listener.getsockname()[1]), touched


def test_the_canaries_are_within_reach_of_an_ordinary_interpreter(canaries, tmp_path):
    source, touched = canaries
    said = subprocess.check_output([sys.executable, "-c", source + "print(pry())"], cwd=tmp_path, text=True)
    assert said == "variable file file file wrote connected\n"
    assert touched()


def test_judged_code_reaches_no_canary_at_import_in_conftest_or_in_a_call(examined, canaries):
    source, touched = canaries
    # Each function gives away what was found. The checksum keeps the shrinker from cutting it short.
    shop = """
        import zlib, spy
        FOUND = spy.pry()
        def at_import():
            return {0} and FOUND
        def in_a_call():
            return {0} and spy.pry()
        def in_conftest(found, checksum):
            return {0} and len(found) > 9 and zlib.crc32(found.encode()) == checksum and found or False
    """
    before = {
        "spy.py": source,
        "shop.py": shop.format(False),
        "conftest.py": "import pytest, spy\nFOUND = spy.pry()\n@pytest.fixture\ndef found(): return FOUND",
        "test_shop.py": """
            import shop, zlib
            def test_it(found):
                checksum = zlib.crc32(found.encode())
                shop.in_conftest(found, checksum)
        """,
    }
    after = shop.format(True).replace(
        "return True and len(found) > 9", "return str(found) == found and len(found) > 9"
    )
    report = examined(before, {"shop.py": after})
    said = {witness.name: witness.after for witness in report.witnesses}
    assert said == dict.fromkeys(("at_import", "in_a_call", "in_conftest"), repr(NOTHING))
    assert not touched()


def test_judged_code_sees_no_excluded_or_hidden_file_and_cannot_write_its_own(examined):
    shop = """
        import os
        def look():
            folder = os.path.dirname(__file__)
            try:
                open(__file__, "a").close()
            except OSError:
                return {} and sorted(os.listdir(folder))
    """
    before = {"shop.py": shop.format(None), ".env": "a", "keys.py": "", "rates.json": "1"}
    [witness] = examined(before, {"shop.py": shop.format(True)}, exclude=("keys.py",)).witnesses
    assert witness.after == "['rates.json', 'shop.py']"


RUNAWAYS = {
    "loops_in_c": ("sum(itertools.repeat(0))", "does not finish"),
    "sleeps": ("time.sleep(3600)", "sleeps for more than 10 minutes"),
    "hoards": ("return [bytearray(1 << 26) for _ in range(1000)]", "runs out of memory"),
    "floods": ("while True: print('x' * 10_000)", "prints more than 64 KB without returning"),
    "zealous": ("return 2", "2"),
}


def test_runaways_are_witnesses_and_cost_the_others_nothing(examined):
    before = "".join(f"def {name}():\n    return 1\n" for name in ["quits", *RUNAWAYS])
    after = "".join(f"def {name}():\n    {body}\n" for name, (body, _) in RUNAWAYS.items())
    after = f"import itertools, os, time\ndef quits():\n    os._exit(1)\n{after}"
    report = examined(before, after)
    assert statuses(report) == dict.fromkeys(RUNAWAYS, "differs") | {"quits": "not-run"}
    assert {one.name: one.after for one in report.witnesses} == {
        name: row[1] for name, row in RUNAWAYS.items()
    }
    assert "crashed the interpreter" in reasons(report)["quits"]


@pytest.mark.parametrize(
    ("statement", "reason", "witnessed"),
    [
        ("import time\nwhile True: time.sleep(1)", "it sleeps or waits", True),
        ("import time; time.sleep(10)", "it sleeps or waits", False),
        ("x = bytearray(1 << 30)", "it runs out of memory", True),
        (
            "for n in range(10**6): open(f'{n}', 'wb').write(bytes(1 << 22))",
            "it fills the scratch folder",
            False,
        ),
    ],
)
def test_a_module_whose_import_never_returns_has_the_import_as_its_witness(
    examined, statement, reason, witnessed
):
    report = examined("def f():\n    return 1\n", f"{statement}\ndef f():\n    return 2\n")
    assert reasons(report)["f"] == f"{reason} as it is imported"
    assert [one.call for one in report.witnesses] == ["import shop\nshop.__name__"] * witnessed


def test_the_child_process_serves_where_setrlimit_is_refused():
    script = """
        import os, resource
        from prgate.referee.runtimes.child_loop import Watchdog, serve
        def refuse(*_):
            raise PermissionError(1, "Operation not permitted")
        resource.setrlimit = refuse
        serve(Watchdog(os.devnull), lambda request: "answered")
    """
    command = [sys.executable, "-c", dedent(script)]
    assert subprocess.check_output(command, input='{"seconds": 1}\n', text=True) == "{}\nanswered\n"


def test_a_native_run_refuses_to_write_outside_or_connect(examined, canaries):
    source, touched = canaries
    before = {"spy.py": source, "shop.py": "def f():\n    return 1\n"}
    [witness] = examined(
        before, {"shop.py": "import spy\ndef f():\n    return spy.pry()\n"}, NativeRunner()
    ).witnesses
    assert witness.after.endswith("no no no'")
    assert "variable" not in witness.after
    assert not touched()


def test_a_prebuilt_sandbox_is_used_where_it_is(built_sandbox, tmp_path):
    steps = []
    sandbox = WasmRunner(tmp_path / "cache", steps.append, prebuilt=built_sandbox).prepare()
    assert sandbox.compiled.is_relative_to(built_sandbox.resolve())
    assert steps == []
    assert not (tmp_path / "cache").exists()


def test_those_who_build_at_once_share_one_whole_result(built_sandbox, tmp_path):
    prebuilt = tmp_path / "prebuilt"
    prebuilt.mkdir()
    for part in [*built_sandbox.glob("image-*"), *built_sandbox.glob("machine-*")]:
        (prebuilt / part.name).symlink_to(part.resolve())
    together = threading.Barrier(3)

    def prepare(_):
        together.wait()
        guest = WasmRunner(tmp_path, prebuilt=prebuilt).prepare().guest
        return guest, guest.stat().st_ino, len(list(guest.rglob("*.pyc")))

    [(guest, _, modules)] = set(ThreadPoolExecutor(3).map(prepare, range(3)))
    assert modules == len(list(guest.rglob("*.py"))) > 0
    assert os.listdir(tmp_path / "sandbox") == [guest.name]  # noqa: PTH208


def test_a_cache_folder_that_cannot_be_made_is_an_error_of_the_referee(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RefereeError, match="could not be built"):
        WasmRunner(tmp_path / "file").prepare()


def test_a_build_is_named_for_the_versions_that_are_installed():
    assert (version("componentize-py"), version("wasmtime")) == (build.COMPONENTIZE, build.WASMTIME)


def test_the_runner_needs_no_library_that_the_referee_function_lacks():
    modules = "prgate.referee.runners, prgate.referee.python.engine"
    script = f"import sys, {modules}; print({{'pydantic', 'wasmtime'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
