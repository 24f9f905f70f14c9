from dataclasses import replace

import pytest

from prgate.facts import find_facts, find_unseen
from prgate.git import Clone
from tests.fakes.snapshot import change_of

PNG, JPEG, WOFF, ELF = b"\x89PNG\r\n\x1a\n\0\0", b"\xff\xd8\xff\xe0\0", b"wOF2\0\1", b"\x7fELF\0\0"


@pytest.mark.parametrize(
    ("path", "before", "after", "harmless"),
    [
        ("a.png", None, PNG, True),
        ("a.PNG", PNG, JPEG, True),
        ("a.woff2", None, WOFF, True),
        ("a.so", ELF, None, True),
        ("a.so", None, ELF, False),
        ("a.png", PNG, ELF, False),
        ("a.png", None, WOFF, False),
        ("a.js", None, PNG, False),
        ("png", None, PNG, False),
    ],
)
def test_a_binary_is_harmless_if_deleted_or_if_name_and_bytes_say_image_or_font(
    path, before, after, harmless
):
    change = change_of({path: before}, {path: after})
    assert [(one.path, one.harmless) for one in find_unseen(change)] == [(path, harmless)]
    assert [fact.kind for fact in find_facts(change)] == ["binary_file"]


def test_a_file_in_git_lfs_is_unseen_unless_it_is_deleted():
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12\n"
    before = {"changed.so": pointer.format("a"), "gone.so": pointer.format("b")}
    after = {"changed.so": pointer.format("c"), "gone.so": None, "new.so": pointer.format("d")}
    found = find_unseen(change_of(before, after | {"lfs.md": "A pointer reads:\n" + pointer}))
    assert [(one.path, one.harmless) for one in found] == [("changed.so", False), ("new.so", False)]


def test_an_image_that_cannot_be_read_and_a_file_without_hunks_hold():
    change = change_of({}, {"a.png": PNG, "a.txt": "a\n", "b.txt": "b\n"}, unreadable=["a.png"])
    image, text, seen = change.files
    change = replace(change, files=(image, replace(text, hunks=(), unread="too large"), seen))
    assert [(one.path, one.why, one.harmless) for one in find_unseen(change)] == [
        ("a.png", "a binary file", False),
        ("a.txt", "too large", False),
    ]


def test_modes_come_from_the_trees(repo):
    base = repo.commit({"run": "make\n", "was-a-file": "run", "a.png": PNG})
    (repo.path / "a.png").write_bytes(PNG + b"1")
    for name in ("run", "a.png"):
        (repo.path / name).chmod(0o755)
    (repo.path / "was-a-file").unlink()
    (repo.path / "was-a-file").symlink_to("run")
    (repo.path / "library").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{base},library")
    change = Clone(repo.path).change(base, repo.commit())
    assert {(fact.kind, fact.path) for fact in find_facts(change)} == {
        ("mode_changed", "run"),
        ("mode_changed", "a.png"),
        ("binary_file", "a.png"),
        ("mode_changed", "was-a-file"),
        ("symlink", "was-a-file"),
        ("submodule", "library"),
    }
    assert [(one.path, one.harmless) for one in find_unseen(change)] == [("a.png", False)]
