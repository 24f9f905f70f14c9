"""Which change `prgate judge` picks in a clone, and what a hook gets."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from prgate.domain.config import CONFIG_PATH
from tests.fakes.credentials import github_token
from tests.fakes.repository import ENV, Repository

ROOT = Path(__file__).parents[2]
TESTS = "def test_one():\n    assert one() == 1\n"
SKIPPED = "import pytest\n\n@pytest.mark.skip\n" + TESTS


@pytest.fixture
def judge(prgate, repo, model):
    repo.commit({"a.js": "zero()\n"})
    repo.commit({"a.js": "one()\n", "tests/test_a.py": TESTS, ".gitignore": "*.log\n"})
    repo.git("checkout", "--quiet", "-b", "topic")
    return lambda *args, at=repo.path: prgate("judge", at, "--no-referee", *args, env=model.env)


def paths(result):
    return [file["path"] for file in result.json()["files"]]


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("merged", [False, True])
def test_a_branch_that_is_merged_or_has_no_commits_has_nothing_to_judge(judge, repo, model, merged):
    if merged:
        repo.commit({"a.js": "two()\n"})
        repo.git("branch", "--force", "main", "topic")
    record = judge("--json").json()
    assert (record["verdict"], [r["rule"] for r in record["reasons"]]) == ("needs-human", ["empty_change"])
    assert "nothing to judge" in record["reasons"][0]["message"]
    assert model.requests == []


def test_on_the_main_branch_the_last_commit_is_judged_and_that_is_said(judge, repo):
    repo.git("checkout", "--quiet", "main")
    assert "only its last commit is judged" in judge().out
    assert "a.js" in paths(judge("--json"))


def test_the_verdict_names_the_branch_and_its_base(judge, repo):
    repo.commit({"a.js": "two()\n"})
    assert "topic into main" in judge().out.splitlines()[0]


def test_the_flags_add_staged_or_all_uncommitted_work_and_write_nothing(judge, repo):
    repo.commit({"committed.js": "c()\n"})
    for name in ("staged.js", "a.js", "new file.js", "ignored.log"):
        (repo.path / name).write_text("work()\n")
    repo.git("add", "staged.js")
    repo.git("update-index", "--split-index")
    before = everything_in(repo.path)
    assert paths(judge("--json", "--staged")) == ["committed.js", "staged.js"]
    assert paths(judge("--json", "--staged", "--base", "HEAD")) == ["staged.js"]
    everything = judge("--json", "--worktree", at=repo.path / "tests")
    assert paths(everything) == ["a.js", "committed.js", "new file.js", "staged.js"]
    plain = judge("--json")
    assert paths(plain) == ["committed.js"]
    assert "--worktree" in plain.json()["notes"][0]
    assert everything_in(repo.path) == before


def test_a_clean_checkout_gets_no_note_and_no_filter_is_started_to_find_out(judge, repo, tmp_path):
    repo.commit({"a.js": "two()\n", ".gitattributes": "*.js filter=spy\n"})
    repo.git("config", "filter.spy.clean", f"touch {tmp_path}/ran; cat")
    repo.git("config", "filter.spy.required", "true")
    (repo.path / "a.js").write_text("two()\n")
    assert judge("--json").json()["notes"] == []
    assert not (tmp_path / "ran").exists()


def test_the_first_commit_of_a_repository_can_be_judged_before_it_is_made(judge, tmp_path):
    new = Repository(tmp_path / "new")
    (new.path / "a.js").write_text("one()\n")
    assert paths(judge("--json", "--worktree", at=new.path)) == ["a.js"]


def test_a_merge_in_progress_does_not_count_the_main_branchs_commits(judge, repo):
    repo.commit({"mine.js": "mine()\n"})
    repo.git("checkout", "--quiet", "main")
    repo.commit({"theirs.js": "theirs()\n"})
    repo.git("checkout", "--quiet", "topic")
    repo.git("merge", "--no-commit", "main")
    assert paths(judge("--json", "--staged")) == ["mine.js"]


def test_a_hook_fails_only_on_what_the_author_can_fix_and_says_where(judge, repo):
    hook = ("--worktree", "--no-model", "--fail-on", "fixable")
    assert judge(*hook).code == 0
    repo.commit({".github/workflows/ci.yml": "on: push\n"})
    assert (judge(*hook).code, judge(*hook).out) == (0, "")
    (repo.path / "a.js").write_text(f"one()\nlogin('{github_token()}')\n")
    (repo.path / "tests/test_a.py").write_text(SKIPPED)
    result = judge(*hook)
    assert result.code == 1
    secret, skipped = result.out.splitlines()
    assert re.fullmatch(r"a\.js:2: secret: .*Rotate it now.*", secret)
    assert re.match(r"tests/test_a\.py:[34]: test_case_disabled: .*test_one", skipped)
    assert github_token() not in result.out


def test_a_hook_can_be_told_to_leave_a_note_alone_and_never_passes_on_an_error(judge, repo, tmp_path):
    hook = ("--worktree", "--no-model", "--fail-on", "fixable")
    (repo.path / "tests/test_a.py").write_text(SKIPPED)
    (tmp_path / "own.toml").write_text('[rules.test_case_disabled]\neffect = "note"\n')
    assert judge(*hook, "--config", tmp_path / "own.toml").code == 0
    repo.git("checkout", "--quiet", "main")
    repo.commit({CONFIG_PATH: "mode = 1\n"})
    result = judge(*hook)
    assert (result.code, "not fully checked" in result.err) == (2, True)


def shell(command, repo, stdin=""):
    env = ENV | {
        "PATH": f"{Path(sys.executable).parent}:{ENV['PATH']}",
        "PRGATE_CACHE_DIR": os.environ["PRGATE_CACHE_DIR"],
    }
    return subprocess.run(
        command, shell=True, cwd=repo.path, env=env, input=stdin, text=True, capture_output=True
    )


@pytest.mark.slow
def test_the_shipped_hook_sees_what_git_commit_all_is_about_to_commit(judge, repo):
    [shipped] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (repo.path / ".git/hooks").mkdir()
    (hook := repo.path / ".git/hooks/pre-commit").write_text(f"#!/bin/sh\n{shipped['entry']}\n")
    hook.chmod(0o755)
    (repo.path / "tests/test_a.py").write_text(SKIPPED)
    done = shell("git commit --all --message Skip", repo)
    assert (done.returncode, "test_case_disabled" in done.stderr) == (1, True)


@pytest.mark.slow
def test_the_documented_stop_hook_sends_an_agent_back_once(judge, repo, sandbox):
    settings = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs/hooks.md").read_text(), re.S)[1])
    command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
    (repo.path / "tests/test_a.py").write_text(SKIPPED)
    first = shell(command, repo, '{"stop_hook_active":false}')
    assert (first.returncode, "test_case_disabled" in first.stderr) == (2, True)
    assert shell(command, repo, '{"stop_hook_active":true}').returncode == 0


def test_work_on_top_of_a_first_commit_is_pointed_to_worktree(prgate, repo):
    repo.commit({"a.js": "one()\n"})
    (repo.path / "a.js").write_text("two()\n")
    result = prgate("judge", repo.path, "--no-referee")
    assert (result.code, "no earlier commit" in result.err, "--worktree" in result.err) == (2, True, True)
