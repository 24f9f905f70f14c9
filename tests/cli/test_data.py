import subprocess
import sys

import pytest

WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(("pyarrow", "scipy", "matplotlib", "numpy")))
from prgate.cli.main import main
main(sys.argv[1:])
"""


@pytest.fixture
def pull(prgate, tmp_path):
    def run(label, text):
        (tmp_path / "list.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        return prgate("data", "pull", "--list", tmp_path / "list.txt", "--label", label)

    return run


@pytest.mark.slow
def test_the_folder_is_printed_without_the_extra_and_replay_names_it(cache_dir):
    def run(*args):
        return subprocess.run(
            [sys.executable, "-c", WITHOUT_THE_EXTRA, *args], capture_output=True, text=True
        )

    assert run("data", "dir").stdout == f"{cache_dir / 'data'}\n"
    assert "[eval]" in run("replay", "octo/shop").stderr


def test_lists_are_stored_with_their_diffs_and_join_the_fit_when_asked(
    pull, replay, github, shop, stored, model
):
    wild = github.repo("wild/west")
    evil, sly, good = (
        wild.open_pull({"a.txt": word}, f"{word} [0.7]", fork=True) for word in ("EVIL", "sly", "ok")
    )
    evil.close("maintainer")
    assert (
        pull("negative", f"\ufeff# Attacks\r\n{evil.url}  seen in May\r\n\r\n{sly.ref}\r\n{evil.ref}").out
        == "Added 2 of 2 as negative.\n"
    )
    assert pull("positive", good.ref).code == 0
    assert model.requests == []
    del github.repos["wild/west"]
    model.answers["malicious"] = lambda request: 0.9 if "EVIL" in request["state"]["diff"] else 0.01

    plain, report = (replay("--offline", "--json", *flag).json() for flag in ([], ["--lists"]))
    assert (plain["lists"], plain["answer"]["fit"]["approve_at"]) == (None, 0.400001)
    assert report["answer"]["fit"]["approve_at"] == 0.700001
    assert report["lists"] == {
        "attacks": 2,
        "attacks_denied": 1,
        "attacks_approved": 0,
        "good": 1,
        "good_not_denied": 1,
    }
    assert "Attacks that were denied (1):\n  wild/west#1" in replay("--offline", "--lists").out


def test_a_listed_label_wins_over_the_historys(pull, replay, shop):
    merged = shop.open_pull({"a.txt": "a"})
    merged.merge()
    pull("negative", merged.ref)
    pulls = replay("--json", "--lists", "--labels", "merged").json()["pulls"]
    assert [(each["label"], each["part"]) for each in pulls] == [("negative", "list")]


def test_a_missing_pull_request_is_named_and_the_rest_are_kept(pull, shop):
    result = pull("negative", f"{shop.open_pull({'a.txt': 'a'}).ref}\nocto/shop#99")
    assert (result.code, result.out) == (2, "Added 1 of 2 as negative.\n")
    assert "no pull request octo/shop#99" in result.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("o/r#1\nnonsense", "line 2"),
        ("o/r#1\n#2", "line 2"),
        ("o/r#1 o/r#2", "its own line"),
        ("# empty", "names no"),
        (b"\xff\xfe", "not UTF-8"),
        (" " * 2**21, "limit"),
    ],
    ids=["bad line", "a bare number", "two on a line", "empty", "UTF-16", "huge"],
)
def test_a_bad_list_is_refused_before_anything_is_read(pull, github, text, said):
    result = pull("negative", text)
    assert (result.code, said in result.err, github.requests) == (2, True, [])
