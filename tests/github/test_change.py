import gzip
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.domain import change as limits
from prgate.domain.change import FailedCheck
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import GitHubError
from prgate.domain.tree import MAX_FILE_BYTES
from prgate.git import Clone
from prgate.github import GitHub, read_change
from prgate.github.branches import get_branch
from prgate.github.pulls import get_pull
from tests.fakes.github import executable, submodule, symlink

POEM = "".join(f"line {n}\n" for n in range(40))
PNG = b"\x89PNG\r\n\x1a\n\0\0\0"
BEFORE = {
    "edited.py": POEM,
    "gone.py": "x = 1\n",
    "moved.txt": "moved\n" * 5,
    "moved and edited.txt": POEM.replace("line", "row"),
    "run.sh": "true\n",
    "link": symlink("edited.py"),
    "was a file": "text\n",
    "vendor/lib": submodule("1" * 40),
    "logo.png": PNG + b"1",
    "old.bin": PNG + b"2",
    "was binary": PNG + b"3",
    "latin.txt": b"caf\xe9\nold\n",
    "dos.txt": "a\r\nb\r\n",
    "unended.txt": "a\nb",
    "emptied.txt": "something\n",
}
AFTER = {
    "edited.py": POEM.replace("line 3\n", "three\n").replace("line 30\n", ""),
    "gone.py": None,
    "moved.txt": None,
    'new/"quoted"\nnäme #1.txt': "moved\n" * 5,
    "moved and edited.txt": None,
    "elsewhere.txt": POEM.replace("line", "row") + "more\n",
    "run.sh": executable("true\n"),
    "link": symlink("/etc/passwd"),
    "was a file": symlink("edited.py"),
    "vendor/lib": submodule("2" * 40),
    "vendor/new": submodule("3" * 40),
    "logo.png": PNG + b"4",
    "old.bin": None,
    "was binary": "now text\n",
    "latin.txt": b"caf\xe9\nn\xe9w\n",
    "dos.txt": "a\r\nc\r\n",
    "unended.txt": "a\nb\n",
    "emptied.txt": "",
    "empty.txt": "",
    ".gitattributes": "* -diff export-ignore\n",
}


def read(github, pull, **known):
    return read_change(github.app_client().repo(pull.repo.name), pull.number, **known)


def from_git(pull, tmp_path):
    return Clone(pull.repo.clone(tmp_path / "clone.git")).change(pull.base, pull.head)


def essence(change):
    """All but how the lines are cut into hunks, which a rebuilt patch may do its own way."""
    return [
        (f.path, f.old_path, f.before, f.after, f.binary, f.unread, [*f.added()], [*f.removed()])
        for f in change.files
    ]


def test_every_kind_of_file_reads_as_it_does_from_git(github, tmp_path):
    pull = github.repo(files=BEFORE).open_pull(AFTER, "Title", "Body")
    change, local = read(github, pull), from_git(pull, tmp_path)

    assert change.files == local.files
    assert change.head.entries() == local.head.entries()
    assert change.subject.base_sha == local.subject.base_sha
    assert (change.title, change.description, change.incomplete, change.notes) == ("Title", "Body", None, ())


@pytest.mark.parametrize("graphql", [True, False])
@pytest.mark.parametrize("limit", ["file_patch", "total_patch", "compared_files"])
def test_what_github_drops_is_rebuilt_from_blobs(github, tmp_path, limit, graphql):
    pull = github.repo(files=BEFORE).open_pull(AFTER | {"elsewhere.txt": None})
    setattr(github.limits, limit, 1)
    github.graphql = graphql

    assert essence(read(github, pull)) == essence(from_git(pull, tmp_path))


lines = st.lists(
    st.sampled_from([b"a\n", b"b\r\n", b"\n", b"\\ x\n", b"-- \n", b"\xff\n", b"\xc3\xa9", b"\0"])
)
trees = st.dictionaries(st.sampled_from(["a", "b", "d/c", "d/e f"]), lines.map(b"".join), min_size=1)


@settings(max_examples=20)
@given(before=trees, after=trees)
def test_generated_changes_read_as_they_do_from_git(github_server, tmp_path_factory, before, after):
    github_server.reset()
    pull = github_server.repo(files=before).open_pull(dict.fromkeys(before) | after)
    change = read_change(github_server.client().repo("octo/shop"), pull.number)
    local = from_git(pull, tmp_path_factory.mktemp("clone"))

    assert [row[:6] for row in essence(change)] == [row[:6] for row in essence(local)]
    for ours, theirs in zip(change.files, local.files, strict=True):
        growth = [len([*file.added()]) - len([*file.removed()]) for file in (ours, theirs)]
        assert growth[0] == growth[1]
        assert bool(ours.hunks) == bool(theirs.hunks)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file | {"patch": file["patch"].rpartition("\n@@ ")[0]},
        lambda file: file | {"patch": file["patch"][:-9]},
        lambda file: file | {"patch": file["patch"].replace("+three", "+harmless")},
        lambda file: file | {"patch": file["patch"].replace("+three", "+THREE"), "sha": "0" * 40},
        lambda file: None,
    ],
    ids=["a hunk is lost", "a hunk is cut", "other lines", "another blob", "not listed"],
)
def test_a_patch_that_does_not_fit_the_blobs_is_not_believed(github, tmp_path, spoil):
    pull = github.repo(files=BEFORE).open_pull({"edited.py": AFTER["edited.py"]})
    files = [file for file in map(spoil, pull.files()) if file]
    github.fail("GET", "/compare/", 200, body={"merge_base_commit": {"sha": pull.base_sha}, "files": files})

    assert essence(read(github, pull)) == essence(from_git(pull, tmp_path))


def test_a_file_whose_blob_cannot_be_had_is_unread_and_an_outage_is_an_error(github):
    pull = github.repo(files=BEFORE).open_pull({"edited.py": "new\n"})
    github.limits.file_patch = 1
    github.fail("GET", "/git/blobs/", 404, times=math.inf)
    (file,) = read(github, pull).files
    assert (file.hunks, "could not be read" in file.unread) == ((), True)

    github.faults[0].status = 502
    with pytest.raises(GitHubError) as raised:
        read(github, pull)
    assert raised.value.transient


def test_more_than_300_files_are_all_read_without_their_blobs(github, tmp_path):
    before = {f"f{n:03}": f"{n}\n" for n in range(350)} | {"zz": POEM}
    after = {name: "new " + text for name, text in before.items()} | {"zz": None, "zzz": POEM + "more\n"}
    pull = github.repo(files=before).open_pull(after)

    assert read(github, pull).files == from_git(pull, tmp_path).files
    assert not github.asked(path="/blobs/|/tarball/")


def test_a_push_while_the_pages_are_read_changes_nothing(github, tmp_path):
    pull = github.repo(files={f"f{n:03}": "old\n" for n in range(310)}).open_pull(
        {f"f{n:03}": f"evil {n}\n" for n in range(310)}
    )
    expected, judged = from_git(pull, tmp_path), pull.head
    harmless = pull.repo.commit(judged, {f"f{n:03}": f"good {n}\n" for n in range(310)})
    # Away for the pages, and back before anyone can look at the head again.
    github.on_request = lambda r: setattr(pull, "head", harmless if r.path.endswith("/files") else judged)

    assert essence(read(github, pull)) == essence(expected)


def test_the_recorded_reply_of_300_files_cannot_look_whole(github, test_data):
    path = test_data / "github/api/compare.300-files-patches-dropped.json.gz"
    recorded = json.loads(gzip.decompress(path.read_bytes()))
    silent = [f["filename"] for f in recorded["files"] if f["status"] == "modified" and not f["changes"]]
    assert (len(recorded["files"]), len(silent)) == (300, 34)
    pull = github.repo().open_pull({"README.md": "# Harmless\n"})

    github.fail("GET", "/compare/", 200, body=recorded)
    with pytest.raises(GitHubError, match="404"):
        read(github, pull)

    github.fail("GET", "/compare/", 200, body=recorded | {"merge_base_commit": {"sha": pull.base_sha}})
    assert read(github, pull).incomplete


@pytest.mark.slow
def test_with_trees_to_match_the_recorded_reply_loses_no_file_and_no_line(github, test_data):
    path = test_data / "github/api/compare.300-files-patches-dropped.json.gz"
    recorded = json.loads(gzip.decompress(path.read_bytes()))
    names = [file["filename"] for file in recorded["files"]] + [f"unlisted/{n}" for n in range(944)]
    pull = github.repo(files=dict.fromkeys(names, "old\n")).open_pull({name: f"{name}\n" for name in names})
    github.fail("GET", "/compare/", 200, body=recorded | {"merge_base_commit": {"sha": pull.base_sha}})

    files = read(github, pull).files
    assert {file.path: [*file.added()] for file in files} == {name: [(1, name)] for name in names}


def test_the_limits_give_a_quick_incomplete(github, monkeypatch):
    pull = github.repo().open_pull({f"f{n}": POEM for n in range(5)})
    for name, said in [("MAX_FILES", "5 files"), ("MAX_CONTENT_BYTES", "hold"), ("MAX_DIFF_LINES", "lines")]:
        with monkeypatch.context() as patch:
            patch.setattr(limits, name, 4)
            change = read(github, pull)
        assert (change.files, said in change.incomplete) == ((), True)
    assert not github.asked(path="/blobs/")


def test_a_file_past_the_limit_is_unread_and_never_downloaded(github):
    pull = github.repo().open_pull({"big.bin": b"\0" * (MAX_FILE_BYTES + 1)})
    change = read(github, pull)

    assert "8 MB" in change.files[0].unread
    assert change.head.read(["big.bin"]) == {}
    assert not github.asked(path="/blobs/")


def test_a_dropped_patch_is_not_rebuilt_from_more_lines_than_a_diff_may_have(github, monkeypatch):
    pull = github.repo().open_pull({"long": POEM, "short": "one\n"})
    github.limits.file_patch = 1
    monkeypatch.setattr(limits, "MAX_DIFF_LINES", 39)

    assert [bool(file.unread) for file in read(github, pull).files] == [True, False]


def test_dropped_patches_are_rebuilt_in_batches_and_those_past_the_limit_are_unread(github, monkeypatch):
    pull = github.repo().open_pull({f"f{n}": POEM + str(n) for n in range(7)})
    github.limits.file_patch = 1
    monkeypatch.setattr("prgate.github.changed_files.BATCH_BYTES", len(POEM) + 1)
    monkeypatch.setattr("prgate.github.changed_files.MAX_REBUILT_FILES", 5)

    read_lines = [(len([*file.added()]), bool(file.unread)) for file in read(github, pull).files]
    assert read_lines == [(41, False)] * 5 + [(0, True)] * 2


def test_the_diff_starts_at_the_merge_base_and_the_config_is_at_the_tip(github):
    shop = github.repo()
    pull = shop.open_pull({"a.py": "a\n", CONFIG_PATH: "from the pull request"})
    start = pull.base_sha
    shop.push({CONFIG_PATH: "tightened", "other.py": "b\n"})
    change = read(github, pull)

    assert (change.subject.base_sha, [file.path for file in change.files]) == (start, [CONFIG_PATH, "a.py"])
    assert change.tip.read([CONFIG_PATH]) == {CONFIG_PATH: b"tightened"}


def test_a_commit_that_was_taken_off_the_base_shows_in_the_diff(github):
    shop = github.repo()
    start = shop.branches["main"]
    shop.push({"leak.py": "bad\n"})
    pull = shop.open_pull({"a.py": "a\n"})
    shop.move("main", start)

    assert [file.path for file in read(github, pull).files] == ["a.py", "leak.py"]


def test_a_stacked_pull_request_has_its_own_diff_and_the_config_of_the_stacks_base(github):
    shop = github.repo(files={CONFIG_PATH: "strict"})
    lower = shop.open_pull({CONFIG_PATH: "lenient"})
    change = read(github, shop.open_pull({"a.py": "a\n"}, base=lower.branch, stack_base="main"))

    assert (change.subject.base_ref, [file.path for file in change.files]) == ("main", ["a.py"])
    assert change.tip.read([CONFIG_PATH]) == {CONFIG_PATH: b"strict"}


@pytest.mark.parametrize("end", ["merge", "squash", "close"])
def test_an_ended_pull_request_still_has_its_diff_though_its_base_is_gone(github, end):
    shop = github.repo()
    shop.push({"b.py": "b\n"}, "release/1")
    pull = shop.open_pull({"a.py": "a\n"}, base="release/1")
    pull.close() if end == "close" else pull.merge(squash=end == "squash")
    assert [file.path for file in read(github, pull).files] == ["a.py"]

    del shop.branches["release/1"]
    assert [file.path for file in read(github, pull).files] == ["a.py"]


def test_linked_issues_give_their_titles_but_never_a_private_repositorys(github):
    shop, secret, public = github.repo(), github.repo("octo/secret", private=True), github.repo("octo/public")
    for repo, title in [(shop, "Carts are slow"), (secret, "Buy a rival"), (public, "Docs are thin")]:
        repo.open_issue(title)
    pull = shop.open_pull({"a": "a"}, body="Fixes #1, fixes octo/secret#1 and closes octo/public#1")

    for client in (github.client(), github.app_client()):
        assert read_change(client.repo(shop.name), pull.number).issue_titles == (
            "Carts are slow",
            "Docs are thin",
        )


def test_linked_issues_that_cannot_be_read_are_a_note(github):
    pull = github.repo().open_pull({"a": "a"})
    anonymous = read_change(github.client(None).repo("octo/shop"), pull.number)
    github.graphql = False

    for change in (anonymous, read(github, pull)):
        assert (len(change.files), change.notes[0].startswith("Linked issues were not read")) == (1, True)


@pytest.mark.parametrize(
    ("role", "association", "untrusted"),
    [
        ("write", "NONE", False),
        ("maintain", "NONE", False),
        ("triage", "MEMBER", True),
        (None, "MEMBER", True),
    ],
)
def test_a_fork_is_trusted_by_real_permission_and_not_by_association(github, role, association, untrusted):
    shop = github.repo()
    shop.collaborators |= {"kim": role} if role else {}
    pull = shop.open_pull({"a": "a"}, author="kim", fork=True, association=association)

    assert read(github, pull).untrusted_fork is untrusted


def test_a_fork_is_untrusted_when_access_cannot_be_read_or_the_fork_is_gone(github):
    shop = github.repo()
    pull = shop.open_pull({"a": "a"}, author="reviewer", fork=True)
    for login in (None, "stranger"):
        change = read_change(github.client(login).repo(shop.name), pull.number)
        assert (change.untrusted_fork, "untrusted" in change.notes[-1]) == (True, True)
    assert read(github, shop.open_pull({"b": "b"}, fork=True, fork_deleted=True)).untrusted_fork


def test_failed_checks_say_which_are_required(github):
    shop = github.repo()
    pull = shop.open_pull({"a": "a"})
    shop.require("tests", "running", "mended", "prgate")
    shop.require("legacy", classic=True)
    shop.require("pinned", app_id=1)
    for name, conclusion in [
        ("tests", "timed_out"),
        ("lint", "failure"),
        ("running", None),
        ("pinned", "failure"),
    ]:
        shop.ci(pull.head, name, conclusion)
    for name, conclusion in [("mended", "failure"), ("mended", "skipped"), ("prgate", "failure")]:
        shop.ci(pull.head, name, conclusion)
    shop.set_status(pull.head, "legacy", "error")

    expected = {"legacy": True, "lint": False, "pinned": False, "tests": True}
    assert read(github, pull).failed_checks == tuple(FailedCheck(*each) for each in expected.items())


@pytest.mark.parametrize(
    "path", ["/pulls/1$", "/branches/", "/compare/", "/trees/", "/check-runs", "/status$"]
)
def test_no_failed_read_gives_a_change(github, path):
    pull = github.repo().open_pull({"a": "a"})
    github.fail("GET", path, 500, times=math.inf)

    with pytest.raises(GitHubError, match="500"):
        read(github, pull)


def test_a_missing_pull_request_is_one_clear_line(github):
    github.repo(private=True).open_pull({"a": "a"})

    with pytest.raises(GitHubError, match=r"^there is no pull request octo/shop#1, or it is private: set"):
        read_change(GitHub(github.url).repo("octo/shop"), 1)


def test_ten_files_take_ten_requests_cold_and_what_is_held_is_not_read_again(github):
    shop = github.repo(files={CONFIG_PATH: "", "a": "a"})
    pull = shop.open_pull({f"f{n}.py": POEM + str(n) for n in range(10)})
    shop.push({CONFIG_PATH: "mode = 'enforce'"})
    repo = github.client().repo(shop.name)

    read_change(repo, pull.number).tip.read([CONFIG_PATH])
    assert len(github.requests) == 10

    pull.push({"f0.py": "again"})
    held = get_pull(repo, pull.number), get_branch(repo, "main")
    github.requests.clear()
    read_change(repo, held[0], branch=held[1], failed=()).tip.read([CONFIG_PATH])
    assert len(github.requests) == 3  # the comparison, the head's tree and the linked issues
