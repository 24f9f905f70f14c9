import os
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.domain import change as limits
from prgate.domain.errors import InputError
from prgate.domain.tree import MAX_FILE_BYTES
from prgate.git import Clone
from tests.fakes.repository import Repository

BODY = "".join(f"line {n}\n" for n in range(30))
NAMES = ["a.py", "with space.txt", 'q"uote', "new\nline", "ünï/cödé.md", "-dash", ":(glob)*", "tab\there"]
LINES = ["x", "y", "", "crlf\r", "@@ -1 +1 @@", "diff --git a/a b/a", "++ b/x", "-- a/x", "\\ No", "é\x0c"]
contents = st.builds(
    lambda rows, end: "\n".join(rows) + end, st.lists(st.sampled_from(LINES)), st.sampled_from(["", "\n"])
)
trees = st.dictionaries(st.sampled_from(NAMES), contents | st.just(BODY), max_size=5)


def lines_of(text):
    return text.removesuffix("\n").split("\n") if text else []


@pytest.mark.slow
@settings(max_examples=40)
@given(trees, trees)
def test_the_parsed_diff_agrees_with_git(old, new):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repository(folder)
        change = repo.propose(old, dict.fromkeys(old) | new)
        counts = Clone(folder).git("diff-tree", "-r", "-M", "--numstat", "main", "topic").decode()
    assert [tuple(map(int, row.split("\t")[:2])) for row in counts.split("\n")[:-1]] == [
        (len(list(file.added())), len(list(file.removed()))) for file in change.files
    ]
    assert {name for file in change.files for name in file.names} == {
        n for n in NAMES if old.get(n) != new.get(n)
    }
    for file in change.files:
        assert all(lines_of(new[file.path])[number - 1] == text for number, text in file.added())
        assert all(lines_of(old[file.old_path])[number - 1] == text for number, text in file.removed())


def test_the_diff_starts_at_the_merge_base_and_the_tip_is_kept_apart(repo):
    start = repo.commit({"a": "1\n"})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"b": "2\n"}, "First\n\nWhy it is so.")
    repo.commit({"b": "3\n"}, "Second")
    repo.git("checkout", "-q", "main")
    repo.commit({"later": "x\n"})
    change = Clone(repo.path).change("main", "topic")
    assert ([file.path for file in change.files], change.subject.base_sha) == (["b"], start)
    assert (change.title, change.description) == ("First", "Why it is so.\n\nSecond")
    assert "later" in change.tip.entries()
    assert "later" not in change.base.entries()


def test_attributes_and_settings_hide_nothing_and_run_nothing(repo, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    script = tmp_path / "hook"
    script.write_text(f"#!/bin/sh\ntouch {ran}\n")
    script.chmod(0o755)
    attributes = "a.py -diff\nb.py diff=own filter=own\n"
    repo.propose(
        {"a.py": "\n1\n", "b.py": "1\n"}, {"a.py": "\n2\n", "b.py": "2\n", ".gitattributes": attributes}
    )
    repo.git("replace", "topic", "main")
    for key in (
        "diff.own.textconv",
        "diff.own.command",
        "diff.external",
        "core.fsmonitor",
        "filter.own.clean",
    ):
        repo.git("config", key, str(script))
    for key in ("diff.noprefix", "diff.suppressBlankEmpty", "diff.relative", "diff.own.binary"):
        repo.git("config", key, "true")
    repo.git("config", "color.ui", "always")
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(script))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    (repo.path / "sub").mkdir()
    files = {file.path: file for file in Clone(repo.path / "sub").change("main", "topic").files}
    assert files["a.py"].hunks[0].lines == (" ", "-1", "+2")
    assert files["b.py"].hunks[0].lines == ("-1", "+2")
    assert not ran.exists()


def test_binaries_links_modes_renames_and_submodules_are_told_apart(repo):
    repo.commit({"was-binary": b"\0", "run": "x\n", "old": BODY, "link": "text\n", "gone.bin": b"\0\1"})
    repo.git("checkout", "-qb", "topic")
    (repo.path / "run").chmod(0o755)
    (repo.path / "link").unlink()
    (repo.path / "link").symlink_to("run")
    repo.commit(
        {"was-binary": "t\n", "old": None, "new": BODY, "gone.bin": None, os.fsdecode(b"\xff"): b"\0\2"}
    )
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    repo.git("commit", "-qm", "Submodule")
    files = {file.path: file for file in Clone(repo.path).change("main", "topic").files}
    assert {path for path, file in files.items() if file.binary} == {"gone.bin", "\\xff"}
    assert list(files["was-binary"].added()) == [(1, "t")]
    assert (files["run"].after.mode, files["run"].hunks) == ("100755", ())
    assert (files["new"].status, files["new"].old_path) == ("renamed", "old")
    assert (files["link"].after.mode, files["link"].hunks[0].lines) == ("120000", ("-text", "+run"))
    assert list(files["module"].added()) == [(1, f"Subproject commit {'1' * 40}")]


def test_a_file_past_the_limit_is_unread_and_the_others_are_read(repo):
    big, small = repo.propose({}, {"big": "x" * (MAX_FILE_BYTES + 1), "small": "y\n"}).files
    assert "limit" in big.unread
    assert list(small.added()) == [(1, "y")]


def test_a_file_whose_object_is_lost_is_unread_and_the_others_are_read(repo):
    blob = repo.propose({}, {"lost": "x\n", "kept": "y\n"}).files[1].after.blob
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    change = Clone(repo.path).change("main", "topic")
    assert [(file.unread, len(file.hunks)) for file in change.files] == [
        (None, 1),
        ("this clone lacks its content", 0),
    ]
    assert change.head.read(["lost", "kept"]) == {"kept": b"y\n"}


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_DIFF_BYTES", "MAX_DIFF_LINES", "MAX_CONTENT_BYTES"])
def test_a_change_past_a_limit_says_so(repo, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "limit" in repo.propose({}, {"a": "1\n", "b": "2\n"}).incomplete


@pytest.mark.parametrize(
    "url", ["https://u:p@example.com/o/r.git", "git@example.com:o/r", "ssh://example.com/o/r/"]
)
def test_a_clone_is_named_by_its_origin(repo, url):
    repo.git("remote", "add", "origin", url)
    assert Clone(repo.path).name == "o/r"


def test_a_revision_is_never_taken_for_an_option(repo, tmp_path):
    repo.commit()
    with pytest.raises(InputError, match="is not in"):
        Clone(repo.path).change(f"--output={tmp_path}/x", "HEAD")
