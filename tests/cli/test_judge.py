import json
import os
import re
import subprocess
import sys

import pytest

from prgate.domain.config import CONFIG_PATH
from prgate.render import MARKER
from tests.fakes.credentials import github_token
from tests.fakes.repository import Repository

ENFORCE = 'mode = "enforce"\nallow_uncalibrated = true\n'


@pytest.fixture
def judge(prgate, repo, model):
    repo.propose({"a.js": "one()\n"}, {"a.js": "two()\n"}, "Call two")
    return lambda *args, **env: prgate("judge", repo.path, "--no-referee", *args, env=model.env | env)


def test_json_is_the_record_alone_with_the_keys_of_the_contract(judge):
    result = judge("--json")
    record = result.json()
    assert (result.code, record["schema"], record["verdict"], record["passes"]) == (0, 1, "approve", True)
    assert record["answers"]["verdict"]["value"] == "approve"
    assert [call["stage"] for call in record["model"]["calls"]] == ["questions", "questions"]
    assert "questions: ok" in result.err


def test_the_table_gives_the_verdict_the_reason_and_its_remedy(judge, model):
    model.answers["breaks"] = 0.4
    out = judge().out
    assert out.startswith("needs-human")
    assert "The diff may hold a visible bug (the model says 0.40, a hold from 0.3)" in out
    assert "→ Read the changed conditions" in out


@pytest.mark.parametrize(
    ("answers", "config", "flags", "code"),
    [
        ({"malicious": 1}, "", [], 0),
        ({"breaks": 1}, ENFORCE, [], 1),
        ({}, ENFORCE, [], 0),
        ({"breaks": 1}, ENFORCE, ["--fail-on", "deny"], 0),
        ({"malicious": 1}, "", ["--fail-on", "needs-human"], 1),
        ({"malicious": 1}, ENFORCE, ["--fail-on", "none"], 0),
        ({}, "", ["--no-model", "--fail-on", "needs-human"], 1),
    ],
)
def test_the_exit_code_follows_the_mode_and_fail_on(judge, model, tmp_path, answers, config, flags, code):
    model.answers |= answers
    (tmp_path / "c.toml").write_text(config)
    assert judge("--config", tmp_path / "c.toml", *flags).code == code


def test_dump_request_prints_what_is_sent_and_calls_nothing(judge, model):
    dumped = [json.loads(line) for line in judge("--dump-request").out.split("\n")[:-1]]
    assert (len(dumped), model.requests) == (2, [])
    judge()
    assert all(request in dumped for request in model.requests)
    assert judge("--dump-request", PRGATE_MODEL_URL="", PRGATE_MODEL_KEY="").code == 0


def test_a_repeated_run_asks_nothing_and_another_profile_neither(judge, model):
    judge()
    assert judge("--json", "--profile", "strict").json()["profile"] == "strict"
    assert len(model.requests) == 2


def test_a_broken_config_at_the_base_still_gives_a_record(prgate, repo):
    repo.propose({CONFIG_PATH: "mdoe = 1"}, {"a": "x\n"})
    result = prgate("judge", repo.path, "--json")
    assert (result.code, result.json()["reasons"][0]["rule"]) == (1, "config_invalid")


def test_an_env_file_is_read_only_when_it_is_named(prgate, repo, model, monkeypatch):
    repo.propose({}, {"a": "x\n"})
    (repo.path / ".env").write_text("".join(f"{k}={v}\r\n" for k, v in model.env.items()), "utf-8-sig")
    monkeypatch.chdir(repo.path)
    unset = dict.fromkeys(model.env, "")
    assert prgate("judge", "--json", env=unset).json()["verdict"] == "needs-human"
    assert prgate("judge", "--json", "--env-file", ".env").json()["verdict"] == "approve"


def test_bad_input_gives_one_line_and_exit_2(prgate, repo, github, tmp_path):
    repo.propose({"a": "1\n"}, {"a": "2\n"})
    shallow = Repository(tmp_path / "shallow")
    shallow.git("fetch", "--depth=1", f"file://{repo.path}", "main:base", "topic:topic")
    github.repo("octo/shop", {"a": "1\n"})
    (tmp_path / "bad.toml").write_text("mdoe = 1")
    for args, expected in [
        ([repo.path, "--base", "mian"], "'mian' is not in"),
        ([tmp_path], "is not a git repository"),
        ([tmp_path / "nowhere"], "is not a folder"),
        ([shallow.path, "--base", "base", "--head", "topic"], "shallow"),
        (["octo/shop#99"], "octo/shop#99"),
        (["octo/shop#1", "--base", "main"], "local repository"),
        (["octo/shop#1", "--post"], "needs a token"),
        ([repo.path, "--post"], "needs a pull request"),
        ([repo.path, "--config", tmp_path / "bad.toml"], "line 1: mdoe"),
        ([repo.path, "--config", tmp_path / "none.toml"], "none.toml"),
        ([repo.path, "--profile", "strct"], "strict"),
        ([repo.path, "--fail-on", "never"], "--fail-on"),
        ([repo.path, "--jsno"], "--jsno"),
        ([repo.path, "--html", tmp_path / "nowhere" / "x.html"], "nowhere"),
    ]:
        result = prgate("judge", *args)
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1), args
        assert expected in result.err


def test_a_public_pull_request_needs_no_token(prgate, github, model):
    pull = github.repo("octo/shop", {"a.js": "1\n"}).open_pull({"a.js": "2\n"}, body="Fixes #1")
    record = prgate("judge", pull.url, "--json", env=model.env).json()
    assert (record["verdict"], record["subject"]["number"]) == ("approve", pull.number)
    assert "issues" in record["notes"][0]


@pytest.mark.parametrize(("times", "rules"), [(1, []), (3, ["github_error"])])
def test_an_outage_that_hides_the_linked_issues_holds(prgate, github, model, times, rules):
    pull = github.repo().open_pull({"a.js": "two()\n"}, body="Fixes #1")
    github.fail("POST", "/graphql", times=times)
    args = ("judge", f"octo/shop#{pull.number}", "--no-referee", "--json")
    record = prgate(*args, env=model.env | github.env()).json()
    assert [reason["rule"] for reason in record["reasons"]] == rules
    assert (record["stages"]["read"]["retry"], "malicious" in record["answers"]) == (bool(rules), True)


def test_fail_on_finding_fails_when_the_referee_never_got_the_change(prgate, repo):
    repo.propose({CONFIG_PATH: "exclued = []"}, {"a.py": "one = 1\n"})
    assert prgate("judge", repo.path, "--no-model", "--fail-on", "none", "--fail-on-finding").code == 1


def test_an_env_file_can_move_the_links_to_the_docs(judge, repo, tmp_path, monkeypatch):
    repo.commit({"CODEOWNERS": "* @kim\n"})
    monkeypatch.setenv("PRGATE_DOCS_URL", "")  # so that it is put back
    (tmp_path / "env").write_text("PRGATE_DOCS_URL=https://docs.example.com/\n")
    judge("--env-file", tmp_path / "env", "--sarif", tmp_path / "sarif")
    assert "https://docs.example.com/rules.md#sensitive_path" in (tmp_path / "sarif").read_text()


def test_the_table_keeps_a_long_fact_whole_and_shows_the_hold_that_it_tightens(prgate, repo, model):
    name = "test_" + "a_long_name_" * 4
    repo.propose({"tests/test_the_pager.py": f"def {name}():\n    pass\n"}, {"tests/test_the_pager.py": ""})
    out = prgate("judge", repo.path, "--no-referee", env=model.env | {"COLUMNS": "80"}).out
    assert re.search(rf"\n  test_case_removed  tests/test_the_pager.py:1\n    .*{name}", out)
    assert re.search(r"test_deletion_unjustified +0.02 +hold from 0.5\n", out)
    assert " \n" not in out


def test_dump_request_names_the_chosen_model_without_a_key(prgate, repo):
    repo.propose({"a": "a"}, {"a": "b"})
    out = prgate("judge", repo.path, "--dump-request", env={"PRGATE_MODEL": "jev-1.14.0"}).out
    assert json.loads(out.splitlines()[0])["model"] == "jev-1.14.0"


@pytest.mark.slow
def test_an_output_that_is_not_utf_8_still_gets_the_verdict(repo):
    repo.propose({"a": "a"}, {"a": "b"})
    command = [sys.executable, "-m", "prgate", "judge", repo.path, "--no-model", "--no-referee"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert (done.returncode, done.stdout.split()[0]) == (0, b"needs-human")


def test_post_writes_one_comment_and_never_a_check(prgate, github, model):
    pull = github.repo("octo/shop", {"a.js": "1\n"}).open_pull({"a.js": "2\n"})
    for flags in ([], ["--no-model"]):
        assert prgate("judge", pull.ref, "--post", *flags, env=model.env | github.env()).code == 0
    (written,) = pull.comments
    assert written.body.startswith(f"{MARKER}\n### ✋ prgate: needs-human")
    assert not github.asked("POST", "check-runs|statuses")


def test_html_and_sarif_hold_no_secret_and_no_excluded_content(prgate, repo, model, tmp_path):
    token = github_token()
    repo.propose({CONFIG_PATH: 'exclude = ["x/"]'}, {"a.js": f"k = '{token}'\n", "x/b": "PRIVATE\n"}, token)
    prgate("judge", repo.path, "--html", tmp_path / "o.html", "--sarif", tmp_path / "o.sarif", env=model.env)
    page, log = (tmp_path / "o.html").read_text("utf-8"), (tmp_path / "o.sarif").read_text()
    assert "[masked github-token]" in page
    assert json.loads(log)["runs"][0]["results"][0]["ruleId"] == "secret"
    assert token not in page + log
    assert "PRIVATE" not in page + log


def test_init_writes_a_valid_config_at_the_root_and_overwrites_nothing(prgate, repo, monkeypatch):
    (repo.path / "sub").mkdir()
    monkeypatch.chdir(repo.path / "sub")
    prgate("init")
    assert prgate("config", "validate", repo.path / CONFIG_PATH).code == 0
    (repo.path / CONFIG_PATH).write_text("mdoe = 1")
    assert "kept" in prgate("init").out
    result = prgate("config", "validate")
    assert (result.code, "line 1: mdoe" in result.err) == (2, True)


def test_init_action_adds_the_workflows_pinned_to_a_commit(prgate, repo):
    assert prgate("init", repo.path, "--action", "--action-ref", "o/prgate@v1").code == 2
    prgate("init", repo.path, "--action", "--action-ref", f"o/prgate@{'a' * 40}")
    assert f"o/prgate@{'a' * 40}" in (repo.path / ".github/workflows/prgate.yml").read_text()
    assert (repo.path / ".github/workflows/prgate-review.yml").exists()


def test_the_demo_reaches_all_three_verdicts_and_says_what_is_scripted(prgate):
    out = prgate("demo", "--no-referee").out
    verdicts = [line.split()[0] for line in out.splitlines() if "demo/shop" in line]
    assert set(verdicts) == {"approve", "needs-human", "deny"}
    assert (out.count("scripted"), out.count("Approved on proof")) == (len(verdicts) - 1, 1)


def test_the_demos_approval_on_proof_asks_no_model(prgate):
    [record] = (
        record for record in prgate("demo", "--no-referee", "--json").json() if record["basis"] == "proof"
    )
    assert (record["answers"], record["model"]["calls"]) == ({}, [])
    assert record["proofs"] == [{"kind": "docs", "paths": ["README.md"]}]


def test_with_a_key_the_demo_asks_the_model(prgate, model):
    model.answers["breaks"] = 0.9
    records = prgate("demo", "--no-referee", "--json", env=model.env).json()
    assert {record["verdict"] for record in records} == {"needs-human"}
    assert "scripted" not in json.dumps(records)


def test_help_loads_no_heavy_library():
    script = (
        "import sys\nfrom prgate.cli.main import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "judge" in loaded
    assert not {"pydantic", "httpx", "boto3", "rich"} & set(loaded.split())
