"""The organisation's config on the command line and in the Python API."""

import tomllib

import pytest

import prgate as api
from prgate.domain.config import CONFIG_PATH
from prgate.pipeline import parse_config
from tests.cli.test_replay_risk import FIXED, grow
from tests.fakes.history import close_pulls, separable
from tests.fakes.repository import Repository

ORG = "prgate-org.toml"
OURS = """locked = ["mode", "sensitive_paths", "rules.secret", "approve_at"]
mode = "enforce"
sensitive_paths = ["pay/"]
max_changed_lines = 400
labels = true
"""
THEIRS = 'mode = "shadow"\nlabels = false\nsensitive_paths = ["ops/"]\nrules.sensitive_path.effect = "note"\n'
OFFLINE = ("--no-model", "--no-referee", "--json")


@pytest.fixture
def org(tmp_path):
    (tmp_path / ORG).write_text(OURS)
    return tmp_path / ORG


@pytest.fixture
def hosted(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    return github.repo("octo/.github", {ORG: OURS}, private=True), github.repo(files={CONFIG_PATH: THEIRS})


@pytest.mark.parametrize("where", ["a checkout", "GitHub"])
def test_show_says_where_each_value_came_from(prgate, repo, org, hosted, where):
    repo.commit({CONFIG_PATH: THEIRS})
    args = ["octo/shop"] if where == "GitHub" else [repo.path, "--org-config", org]
    shown = prgate("config", "show", *args, "--json").json()

    keys = {each["key"]: (each["value"], each["source"]) for each in shown["keys"]}
    assert keys["mode"] == ("enforce", "locked")
    assert keys["rules.secret.ignore_paths"] == ([], "locked")
    assert keys["max_changed_lines"] == (400, "organisation")
    assert keys["labels"] == (False, "repository")
    assert keys["sensitive_paths"] == (["pay/", "ops/"], "organisation and repository")
    assert keys["referee.enabled"] == (True, "default")
    assert [(each["key"], each["why"]) for each in shown["ignored"]] == [
        ("mode", "the organisation locks mode"),
        ("rules.sensitive_path.effect", "the organisation locks sensitive_paths"),
    ]

    text = prgate("config", "show", *args).out
    assert '# mode = "shadow", since the organisation locks mode' in text
    assert parse_config(text.encode()).sensitive_paths == ("pay/", "ops/")


def test_show_gives_the_error_of_a_private_file_to_someone_who_can_read_it(prgate, hosted, github):
    hosted[0].push({ORG: "falcon = 1"})
    assert "line 1: falcon is not a known key" in prgate("config", "show", "octo/shop").err

    blind = prgate("config", "show", "octo/shop", env={"GITHUB_TOKEN": github.user_token("stranger")})
    assert (blind.code, "this token cannot see it" in blind.err) == (0, True)


def test_validate_checks_an_organisations_file_by_its_name_and_warns_of_ignored_keys(
    prgate, repo, org, monkeypatch
):
    repo.commit({CONFIG_PATH: THEIRS, ORG: 'locked = ["rules.secrets"]'})
    monkeypatch.chdir(repo.path)
    assert "locked names no key" in prgate("config", "validate").err
    assert prgate("config", "validate", org).out == f"{org} is valid\n"

    merged = prgate("config", "validate", "--org-config", org)
    assert (merged.code, "mode is ignored, since the organisation locks mode" in merged.err) == (0, True)


@pytest.mark.parametrize("how", ["a clone", "--config", "a pull request", "the API", "the API with a config"])
def test_every_way_to_judge_applies_the_locks(prgate, repo, org, hosted, how):
    repo.propose({CONFIG_PATH: THEIRS}, {"pay/a.txt": "a\n"})
    local = (repo.path, "--org-config", org)
    targets = {"a clone": local, "--config": (*local, "--config", repo.path / CONFIG_PATH)}
    targets["a pull request"] = (f"octo/shop#{hosted[1].open_pull({'pay/a.txt': 'a'}).number}",)
    if how in targets:
        ran = prgate("judge", *targets[how], *OFFLINE, "--profile", "docs")
        record = api.Record.model_validate_json(ran.out)
        assert "--profile is ignored, since the organisation locks approve_at" in ran.err
    else:
        config = parse_config(THEIRS.encode()) if "config" in how else None
        record = api.judge(repo.path, model=False, referee=False, config=config, org_config=org)

    assert (record.mode, record.config.profile) == ("enforce", None)
    assert ("sensitive_path", "hold") in [(reason.rule, reason.effect) for reason in record.reasons]
    assert api.decide(record, record.config).reasons == record.reasons


def test_verify_runs_the_organisations_suites(prgate, repo, org):
    from tests.verify.projects import FEES, FIXED, NEW_TESTS, OLD_TESTS, QUICK_SUITE

    org.write_text(QUICK_SUITE)
    repo.propose(
        {"fees.py": FEES, "tests/test_fees.py": OLD_TESTS},
        {"fees.py": FIXED, "tests/test_fees.py": NEW_TESTS},
    )

    assert prgate("verify", repo.path, "--org-config", org, "--json").json()["fail_before"]


def test_replay_writes_a_calibration_of_two_repositories_that_the_organisations_file_then_gives_a_third(
    replay, prgate, stored, shop, github, repo, org
):
    close_pulls(github.repo("octo/bank"), separable(1))
    alone = replay("--json", target="octo/bank").json()
    both = replay("octo/bank", "--offline", "--org-config", org, "--write", "--json")

    assert (alone["answer"]["fit"], both.code, len(both.json()["pulls"])) == (None, 0, 62), both.err
    assert org.read_text().startswith(OURS + "\n[calibration]\n")
    repo.propose({"a.js": "one()\n"}, {"a.js": "two()\n"}, "Call two [0.5]")
    assert (
        prgate("judge", repo.path, "--org-config", org, "--no-referee", "--json").json()["verdict"]
        == "approve"
    )


def test_replay_writes_a_risk_fit_of_two_clones_into_the_organisations_file(prgate, repo, org, tmp_path):
    other = Repository(tmp_path / "other")
    grow(repo, 17), grow(other, 4)

    assert prgate("replay", repo.path, other.path, *FIXED, "--org-config", org, "--write").code == 0
    assert list(tomllib.loads(org.read_text())) == [*tomllib.loads(OURS), "risk"]
    assert not (repo.path / CONFIG_PATH).exists()


def test_replay_refuses_to_write_a_calibration_that_a_lock_would_ignore(replay, hosted, model, tmp_path):
    ran = replay("--write", "--config", tmp_path / "prgate.toml", target="octo/shop")

    assert (ran.code, "since the organisation locks approve_at" in ran.err, model.requests) == (2, True, [])
