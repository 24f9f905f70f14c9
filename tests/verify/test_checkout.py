import os
import random
import signal
import sys
import time

import pytest

from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.pipeline import parse_config
from prgate.pipeline.run_tests import run_tests
from prgate.verify import recover
from prgate.verify.journal import FileState, Journal
from prgate.verify.leftovers import Leftovers
from tests.verify.projects import FEES, FIX, NEW_TEST, NEW_TESTS, OLD_TESTS, QUICK_SUITE, script, snapshot

BEFORE = {"clean.txt": "a\n", "removed.txt": "a\n", ".gitignore": "*.cache\n"}
BEFORE |= {
    "old/gone.py": "x = 1\n",
    "notes.txt": "a\n",
    "tests/test_fees.py": NEW_TESTS.replace("0, ", "5, "),
}
AFTER = {**FIX, "old/gone.py": None, "new/added.py": "y = 2\n", "tests/test_more.py": OLD_TESTS}
# Edits and removes clean and uncommitted files, and makes new ones.
LITTER = """
import os, pathlib
for name in ("clean.txt", "untracked.py", "notes.txt", "staged.py"):
    pathlib.Path(name).write_text("litter")
pathlib.Path("draft.txt").unlink(missing_ok=True)
pathlib.Path("removed.txt").unlink(missing_ok=True)
os.makedirs("out/empty", exist_ok=True)
pathlib.Path("out/-a.txt").write_text("litter")
"""


@pytest.fixture
def dirty(repo):
    """A branch that edits, adds and removes files, with every kind of uncommitted work on top."""
    repo.propose({"fees.py": FEES, **BEFORE}, AFTER, "Fix the fee")
    (repo.path / "old").rmdir()
    (repo.path / "fees.py").write_bytes(b"unfinished(\r\n")
    (repo.path / "fees.py").chmod(0o600)
    (repo.path / "notes.txt").unlink()
    (repo.path / "staged.py").write_text("z = 3\n")
    repo.git("add", "staged.py")
    (repo.path / "untracked.py").write_text("w = 4\n")
    (repo.path / "draft.txt").write_text("v = 5\n")
    (repo.path / "empty").mkdir()
    return snapshot(repo.path), repo.git("status", "--porcelain")


def in_child(work):
    if pid := os.fork():
        return pid
    try:
        work()
    finally:
        os._exit(0)


def test_the_commit_is_tested_and_uncommitted_work_survives(verify, repo, dirty):
    assert verify(None).fail_before == (NEW_TEST,)
    assert (snapshot(repo.path), repo.git("status", "--porcelain")) == dirty


def test_what_the_tests_write_is_undone_and_saved(verify, repo, dirty, capsys):
    verify(None, config=script(LITTER))
    assert (snapshot(repo.path), repo.git("status", "--porcelain")) == dirty
    for name in ("clean.txt", "untracked.py", "-a.txt"):
        (saved,) = (repo.path / ".git/prgate-verify/kept").rglob(name)
        assert saved.read_text() == "litter"
    assert "changed clean.txt, draft.txt, out/-a.txt, removed.txt, untracked.py." in capsys.readouterr().out


def test_an_ignored_file_and_a_log_that_is_being_written_stay(verify, repo, dirty):
    (repo.path / "mine.cache").write_text("mine")
    code = "open('a.cache', 'w'); open('draft.txt', 'a').write('more'); open('.gitignore', 'w')"
    verify(None, config=script(code))
    assert {path.name for path in snapshot(repo.path).keys() - dirty[0].keys()} == {"a.cache", "mine.cache"}
    assert (repo.path / "draft.txt").read_text() == "v = 5\nmore"


def test_after_a_crash_later_work_stays_and_the_earlier_version_is_saved(repo, dirty):
    Leftovers(repo.path, repo.path / ".git/prgate-verify").record()
    for name in ("draft.txt", "clean.txt", "new.txt"):
        (repo.path / name).write_text("later")
    later = snapshot(repo.path)
    recover(Clone(repo.path), print)
    (saved,) = (repo.path / ".git/prgate-verify/kept").rglob("*.txt")
    assert (snapshot(repo.path), saved.read_text()) == (later, "v = 5\n")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_a_kill_at_any_moment_the_checkout_is_the_same_to_the_byte(repo, dirty, monkeypatch):
    """The moments are counted in calls to the file system, so they do not depend on the machine's speed."""
    calls = {"left": -1, "signal": 0}
    clone = Clone(repo.path)
    change, config = clone.change("main", "topic"), parse_config(QUICK_SUITE.encode())

    def counted(function):
        def call(*args, **options):
            calls["left"] -= 1
            if calls["left"] == 0:
                os.kill(os.getpid(), calls["signal"])
            return function(*args, **options)

        return call

    for name in ("fsync", "replace", "unlink", "chmod", "rmdir", "killpg"):
        monkeypatch.setattr(os, name, counted(getattr(os, name)))
    run_tests(clone, change, config, print)
    total, rng, swapped = -calls["left"], random.Random(7), 0

    def doomed(moment, sent, with_watchdog):
        if not with_watchdog:  # as when the machine loses power
            sys.executable = "true"
            monkeypatch.setattr(os, "write", lambda *_: 0)
        calls.update(left=moment, signal=sent)
        run_tests(clone, change, config, print)

    for turn, moment in enumerate(rng.sample(range(1, total), 40)):
        sent = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)[turn % 4]
        os.waitpid(in_child(lambda: doomed(moment, sent, turn % 4 > 0)), 0)  # noqa: B023
        swapped += turn % 4 == 0 and snapshot(repo.path) != dirty[0]
        recover(clone, print)
        assert snapshot(repo.path) == dirty[0], (turn, moment)
    assert swapped >= 5
    assert repo.git("status", "--porcelain") == dirty[1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_watchdog_ends_the_tests_and_restores_the_files_unasked(verify, repo, dirty, tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    hang = script(f"{LITTER}import time; f = open({str(fifo)!r}, 'w'); time.sleep(600)")
    pid = in_child(lambda: verify(None, config=hang))
    with fifo.open() as running:
        assert (repo.path / "fees.py").read_text() == FIX["fees.py"]
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        assert running.read() == ""  # it returns once the test process is gone
    while (repo.path / ".git/prgate-verify/uncommitted").exists():
        time.sleep(0.01)
    assert snapshot(repo.path) == dirty[0]


def test_a_time_out_restores_the_checkout(verify, repo, dirty):
    assert verify(None, config=script("import time; time.sleep(600)", "timeout_seconds = 1")).errors
    assert snapshot(repo.path) == dirty[0]


@pytest.mark.parametrize(("late", "in_place", "saved"), [(False, "mine", "edit"), (True, "edit", "mine")])
def test_an_edit_to_a_swapped_file_is_never_lost(tmp_path, late, in_place, saved):
    (file := tmp_path / "a.py").write_text("mine")
    Journal(tmp_path, tmp_path / "state").write("a.py", FileState(b"old", 0o644))
    file.write_text("edit")
    journal = Journal(tmp_path, tmp_path / "state")
    journal.restore(late=late)
    (copy,) = (tmp_path / "state/kept").rglob("a.py")
    assert (file.read_text(), copy.read_text(), str(copy) in journal.messages[0]) == (in_place, saved, True)


def test_every_version_of_a_file_gets_a_later_second_so_that_no_cache_is_stale(tmp_path):
    (file := tmp_path / "a.py").write_text("x = 0")
    journal, seconds = Journal(tmp_path, tmp_path / "state"), [int(file.stat().st_mtime)]
    for step in (lambda: journal.write("a.py", FileState(b"x = 1", 0o644)), journal.restore):
        step()
        seconds.append(int(file.stat().st_mtime))
    assert seconds == sorted(set(seconds))


def test_nothing_is_written_through_a_link(verify, repo, dirty, tmp_path):
    (repo.path / "old").symlink_to(outside := tmp_path / "outside")
    outside.mkdir()
    before = snapshot(repo.path)
    with pytest.raises(InputError, match=r"old/gone\.py cannot be swapped: it is a link"):
        verify(None)
    assert (list(outside.iterdir()), snapshot(repo.path)) == ([], before)


def test_a_file_that_was_a_folder_in_the_old_code_is_restored(tmp_path):
    (tmp_path / "tool").write_text("unfinished")
    journal = Journal(tmp_path, tmp_path / "state")
    journal.write("tool", None)
    journal.write("tool/main.py", FileState(b"old", 0o644))
    journal.restore()
    assert ((tmp_path / "tool").read_text(), journal.messages) == ("unfinished", [])


def test_a_file_that_cannot_be_restored_is_saved_and_does_not_stop_the_others(tmp_path):
    journal = Journal(tmp_path, tmp_path / "state")
    for name in "abc":
        (tmp_path / name).write_text(f"unfinished {name}")
        journal.write(name, None)
    (tmp_path / "b").mkdir()
    journal.restore()
    [saved] = (tmp_path / "state/kept").rglob("b")
    assert [file.read_text()[-1] for file in (tmp_path / "a", saved, tmp_path / "c")] == list("abc")
    assert str(saved) in journal.messages[0]


def test_a_saved_version_is_not_overwritten_by_a_later_one(tmp_path):
    file, old = tmp_path / "a.py", FileState(b"old", 0o644)
    file.write_text("first")
    journal = Journal(tmp_path, tmp_path / "state")
    for edit, late in (("second", True), ("third", False)):
        journal.write("a.py", old)
        file.write_text(edit)
        journal.restore(late=late)
        journal.messages.clear()
    saved = {copy.read_text() for copy in (tmp_path / "state/kept").rglob("a.py")}
    assert (saved, file.read_text()) == ({"first", "third"}, "second")


def test_a_new_link_and_a_file_that_becomes_a_folder_stay_in_place(verify, repo):
    repo.propose({"fees.py": FEES, "tests/test_fees.py": OLD_TESTS, "tool": "a"}, {**FIX, "tool": None})
    (repo.path / "link").symlink_to("fees.py")
    repo.git("add", "link")
    repo.commit({"tool/main.txt": "b"})
    report = verify(None)
    assert (report.fail_before, report.notes[0].endswith(": link, tool, tool/main.txt")) == (
        (NEW_TEST,),
        True,
    )


def test_a_checkout_with_crlf_gets_it_in_the_old_version_too(verify, repo):
    tests = "from fees import fee\n\n\ndef test_fee():\n"
    tests += "    assert b'%d\\r\\n' % fee(100) == open('tests/fee.csv', 'rb').read()\n"
    before = {".gitattributes": "*.csv eol=crlf\n", "fees.py": FEES, "tests/test_fees.py": tests}
    repo.propose({**before, "tests/fee.csv": "5\n"}, {"fees.py": FIX["fees.py"], "tests/fee.csv": "0\n"})
    (repo.path / "tests/fee.csv").unlink()
    repo.git("checkout", "tests/fee.csv")
    assert [found.test for found in verify(None).witnesses] == ["tests/test_fees.py::test_fee"]


def test_an_edit_that_git_is_told_to_overlook_and_an_untracked_link_survive(repo):
    repo.commit({"local.cfg": "shared"})
    repo.git("update-index", "--skip-worktree", "local.cfg")
    (repo.path / "local.cfg").write_text("mine")
    (repo.path / "link").symlink_to("local.cfg")
    before, leftovers = snapshot(repo.path), Leftovers(repo.path, repo.path / ".git/prgate-verify")
    leftovers.record()
    for text in ("first", "second", "second"):
        (repo.path / "local.cfg").write_text(text)
        (repo.path / "link").unlink()
        leftovers.sweep(set())
    saved = sorted(file.read_text() for file in (repo.path / ".git/prgate-verify/kept").rglob("local.cfg*"))
    assert (snapshot(repo.path), saved) == (before, ["first", "second"])
