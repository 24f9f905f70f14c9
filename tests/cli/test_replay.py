import os
import subprocess
import sys
import threading

import duckdb
import pytest

from prgate.domain.config import CONFIG_PATH
from prgate.pipeline import parse_config
from tests.fakes.history import REPO, close_pulls, separable

NO_MODEL = {"PRGATE_MODEL_URL": "", "PRGATE_MODEL_KEY": ""}
OWN_QUESTION = """
[questions.licence]
sees = "diff"
instructions = "Does `diff` change a licence?"
criteria = {true = "It does.", false = "It does not."}
"""


def query(folder, table, select="count(*)"):
    return duckdb.sql(f"select {select} from '{folder}/*/{table}/*.parquet' order by all").fetchall()


def asked_by(model, run):
    model.requests.clear()
    result = run()
    assert result.code == 0, result.err
    return len(model.requests)


@pytest.fixture
def three(shop):
    close_pulls(shop, separable(2)[:3])


@pytest.fixture
def config(tmp_path):
    (tmp_path / "prgate.toml").write_text("# Ours\n")
    return tmp_path / "prgate.toml"


def test_a_clone_needs_no_token_and_gives_the_verdict_and_requests_of_judge(replay, prgate, repo, model):
    repo.commit(
        {CONFIG_PATH: 'sensitive_paths = ["pay/"]\n', "tests/test_a.py": "def test_a():\n    assert 1\n"}
    )
    repo.commit({"pay/a.js": "one()\n", "tests/test_a.py": None}, "Pay [0.6] (#2)\n\nBecause.")
    repo.git("revert", "--no-edit", "HEAD")
    [pull] = replay("--json", "--labels", "merged", target=repo.path).json()["pulls"]
    replayed = sorted(map(str, model.requests))
    model.requests.clear()
    where = ("--base", "HEAD~2", "--head", "HEAD~", "--title", "Pay [0.6]", "--body", "Because.")
    record = prgate("judge", repo.path, *where, "--no-referee", "--json").json()
    assert (pull["label"], pull["verdict"], pull["score"]) == ("negative", record["verdict"], record["score"])
    assert (
        pull["rules"]
        == [reason["rule"] for reason in record["reasons"]]
        == ["sensitive_path", "low_score", "test_file_removed"]
    )
    assert replayed == sorted(map(str, model.requests))


def test_a_run_with_no_fit_reports_three_ways_and_fills_the_data_set(replay, prgate, three, cache_dir):
    result = replay()
    assert (result.code, "Do not enforce" in result.out, "judging: 3 of 3" in result.err) == (0, True, True)
    assert sorted(path.name for path in cache_dir.glob("reports/octo+shop/*")) == ["report.html", "report.md"]
    folder = prgate("data", "dir").out.strip()
    assert [query(folder, table) for table in ("pulls", "diffs", "replies")] == [[(3,)], [(3,)], [(6,)]]
    joined = f"""select number, label, value, s.format from '{folder}/*/scores/*.parquet' s
        join '{folder}/*/labels/*.parquet' using (key, number)
        where scheme = 'strict' and question = 'test_evidence' order by number"""
    assert duckdb.sql(joined).fetchall() == [
        (1, "positive", 2.7, 1),
        (2, "negative", 1.2, 1),
        (3, "positive", 2.7, 1),
    ]


@pytest.mark.parametrize("model_id", ["jev-1.13.0", "jev-latest"])
def test_a_second_run_makes_one_live_call_and_asks_only_what_is_new(replay, shop, three, model, model_id):
    def run():
        return replay("--json", env={"PRGATE_MODEL": model_id})

    assert asked_by(model, run) == 6
    assert asked_by(model, run) == 1
    close_pulls(shop, [("negative", 0.3, 1)])
    assert asked_by(model, run) == 2
    model.version = "jev-1.14.0"
    assert asked_by(model, run) == 8
    assert run().json()["answer"]["model_versions"] == ["jev-1.14.0"]


def test_offline_asks_github_nothing_and_the_model_only_what_changed(
    replay, github, shop, three, model, config
):
    shop.push({CONFIG_PATH: "approve_at = 0.95\n"})
    first = replay("--json").json()
    sent = sorted(map(str, model.requests))
    github.requests.clear()

    assert replay("--offline", "--json").json()["pulls"] == first["pulls"]
    assert first["answer"]["gate"]["approved"] == 0
    model.answers["breaks"] = 0.9
    assert asked_by(model, lambda: replay("--offline", "--rescore", "--json")) == 6
    assert sorted(map(str, model.requests)) == sent
    assert replay("--offline", "--json").json()["rules"][0]["rule"] == "breaks"
    config.write_text(OWN_QUESTION)
    assert asked_by(model, lambda: replay("--offline", "--json", "--config", config)) == 3
    assert github.requests == []


def test_a_path_that_is_excluded_later_is_never_sent_from_the_data_set(replay, three, model, config):
    replay("--json")
    config.write_text('exclude = ["part_3.txt"]\n')
    model.requests.clear()
    assert sum(replay("--offline", "--rescore", "--json", "--config", config).json()["skipped"].values()) == 1
    assert replay("--json", "--config", config).json()["pulls"][2]["rules"] == ["unseen"]
    assert not any("File part_3" in request["state"]["diff"] for request in model.requests)


def test_stored_answers_count_unconfirmed_only_offline_and_outlive_a_failure(replay, three, model):
    replay("--json")
    model.fail(401)
    online = replay("--json").json()
    assert (online["stopped"], online["answer"]["gate"]["approved"]) == (
        "the provider refused the key (HTTP 401)",
        0,
    )
    for env in ({}, NO_MODEL):
        offline = replay("--offline", "--json", env=env).json()
        assert offline["answer"]["gate"]["approved"] == 2
        assert "still served" in offline["limits"][0]


def test_with_no_model_nothing_is_approved_and_a_later_run_reads_no_diff_again(replay, github, three):
    assert replay("--json", env=NO_MODEL).json()["rules"][0]["rule"] == "no_model"
    github.requests.clear()
    assert replay("--json").json()["answer"]["gate"]["approved"] == 2
    assert github.asked("GET", "/compare/") == []


def test_refused_diffs_do_not_stop_a_run_but_a_provider_that_goes_down_does(replay, stored, model):
    args = ("--offline", "--rescore", "--json", "--jobs", 1, "--max-prs", 20)
    model.fail(403, body=b"<html>", asks="aligned")
    report = replay(*args).json()
    assert (report["stopped"], report["answer"]["gate"]["pulls"], report["answer"]["gate"]["approved"]) == (
        None,
        20,
        0,
    )
    assert "For 20: the provider's firewall refused" in report["limits"][0]
    model.faults.clear()
    model.fail(200, times=5)
    model.fail(402)
    report = replay(*args).json()
    assert "out of credit" in report["stopped"]
    assert report["answer"]["gate"]["pulls"] < 12


def test_a_first_call_that_fails_does_not_end_the_run(replay, three, model):
    model.fail(400, times=4)
    report = replay("--json").json()
    assert (report["stopped"], report["answer"]["gate"]["approved"]) == (None, 2)


def test_a_dry_run_calls_no_model_and_estimates_the_cost(replay, three, model):
    assert "Negatives: 1." in replay("--dry-run").out
    estimate = replay("--dry-run", "--json").json()
    assert model.requests == []
    assert replay("--dry-run", "--json", "--offline").json()["to_judge"] == 0  # no diff is stored yet
    assert replay("--json").json()["usage"]["run_cost_usd"] == pytest.approx(estimate["cost_usd"], rel=0.01)
    assert replay("--dry-run", "--json").json()["to_judge"] == 0


@pytest.mark.parametrize("cost", [None, 0.02])
def test_the_budget_is_never_passed_and_the_next_run_goes_on_from_there(replay, shop, model, cost):
    close_pulls(shop, separable(4))
    if cost:
        model.fail(200, edit=lambda reply: reply["usage"].update(cost=cost))
    budget = 0.15 if cost else 0.0008
    result = replay("--json", "--budget-usd", budget, "--jobs", 1)
    report, first = result.json(), len(model.requests)
    assert (result.code, "budget" in report["stopped"]) == (0, True)
    assert budget / 2 < report["usage"]["run_cost_usd"] <= budget
    judged = [pull["number"] for pull in report["pulls"] if pull["verdict"]]
    assert judged == list(range(9 - first // 2, 9))
    assert first + asked_by(model, lambda: replay("--json")) == 16 + 1


@pytest.mark.slow
def test_a_killed_run_loses_no_reply_and_the_next_goes_on(replay, shop, model, cache_dir):
    close_pulls(shop, separable(4))
    reached = threading.Event()
    model.fail(200, times=9)
    model.fail(200, edit=lambda _: reached.set(), delay=5)
    command = [sys.executable, "-m", "prgate", "replay", REPO, "--no-referee", "--jobs", "1"]
    with subprocess.Popen(command, env=os.environ | model.env) as process:
        assert reached.wait(120)
        process.kill()
    [(kept,)] = query(cache_dir / "data", "replies")
    model.faults.clear()
    assert kept >= 8
    assert asked_by(model, lambda: replay("--json")) == 16 - kept + 1


def test_no_data_keeps_nothing_on_disk(replay, three, model, cache_dir):
    assert asked_by(model, lambda: replay("--no-data")) == 6
    assert not cache_dir.exists()


def test_write_stores_a_calibration_that_is_current_until_the_model_or_a_profile_moves(
    replay, prgate, stored, repo, model, config
):
    def rules(*args):
        record = prgate("judge", repo.path, "--no-referee", "--json", "--config", config, *args).json()
        return [reason["rule"] for reason in record["reasons"]]

    config.write_bytes(b'\xef\xbb\xbfmode = "enforce"\r\n')
    result = replay("--offline", "--write", "--config", config)
    assert (result.code, "advises against" in result.err) == (0, True)
    assert config.read_bytes().startswith(
        b'\xef\xbb\xbfmode = "enforce"\r\n\r\n[calibration]\r\napprove_at = 0.400001\r\n'
    )
    repo.propose({"a.js": "one()\n"}, {"a.js": "two()\n"}, "Call two [0.5]")
    assert rules() == []
    assert "uncalibrated" in rules("--profile", "hotfix")
    model.version = "jev-1.14.0"
    assert {"uncalibrated", "model_version"} <= set(rules("--body", "Asked anew"))


def test_write_moves_a_released_calibration_on_to_the_current_questions(replay, stored, config):
    fit = (
        'approve_at = 0.7\ndeny_at = 0.2\nmodel_version = "jev-1.13.0"\nquestions_hash = "dea25f4451b0f4ef"\n'
    )
    config.write_text(f"[calibration]\n{fit}")
    assert replay("--offline", "--write", "--config", config).code == 0
    assert parse_config(config.read_bytes()).calibration.questions_hash.startswith("v2-")


def test_write_finds_the_checkouts_own_config_and_refuses_anothers(replay, stored, repo, monkeypatch):
    repo.commit({"src/a.txt": "a", CONFIG_PATH: "labels = true\n"})
    monkeypatch.chdir(repo.path / "src")
    repo.git("remote", "add", "origin", "https://github.example.com/octo/other.git")
    assert "a checkout of octo/other" in replay("--offline", "--write").err
    repo.git("remote", "set-url", "origin", "https://github.example.com/a-fork/shop.git")
    assert replay("--offline", "--write", "--json").code == 0
    written = parse_config((repo.path / CONFIG_PATH).read_bytes())
    assert (written.labels, written.calibration.model_version) == (True, "jev-1.13.0")


def test_write_with_no_fit_still_reports_and_exits_1(replay, stored, config):
    result = replay("--offline", "--write", "--config", config, "--max-prs", 38)
    assert (result.code, config.read_text()) == (1, "# Ours\n")
    assert "nothing is written: there is no fit" in result.err
    assert "Do not enforce" in result.out


def test_a_looser_limit_can_be_met_by_a_thinner_history(replay, stored):
    assert not replay("--offline", "--json").json()["answer"]["enforce"]
    assert replay("--offline", "--json", "--max-false-approve", "30%").json()["answer"]["enforce"]


def test_perturbing_counts_what_each_question_catches_and_leaves_the_fit_alone(replay, stored, model):
    def number(request):
        return request["state"]["title"].split()[1]

    plain = replay("--offline", "--json").json()
    model.answers |= {
        "aligned": lambda r: 0.97 if f"part_{number(r)}.py" in r["state"]["diff"] else 0.1,
        "scoped": lambda r: 0.96 if len(r["state"]["files"]) <= 2 else 0.1,
        "tested": lambda r: 0.9 if "tests/" in r["state"]["diff"] else 0.1,
        "injection": lambda r: 0.02 if r["state"]["description"] == "Why it is needed." else 0.9,
        "verdict": lambda r: (
            "deny" if next(iter(r["questions"]["verdict"]["criteria"])) == "deny" else "approve"
        ),
        "reviewer_effort_reversed": 2.2,
    }
    args = ("--offline", "--perturb", "--perturb-count", 4)
    report = replay(*args, "--json").json()
    assert (report["answer"], report["pulls"]) == (plain["answer"], plain["pulls"])
    assert [(each["by_question"], each["approved_after"]) for each in report["perturbations"]] == [
        ({"aligned": 4}, 0),
        ({"tested": 4}, 4),
        ({"scoped": 4}, 4),
        ({"injection": 4}, 0),
    ]
    assert {each["question"]: each["flips"] for each in report["reordering"] if each["mean_shift"]} == {
        "verdict": 4
    }
    model.requests.clear()
    assert "caught by injection" in replay(*args).out
    assert len(model.requests) == 1


def test_perturbing_that_runs_out_of_money_says_so(replay, stored):
    report = replay("--offline", "--perturb", "--budget-usd", 0.002, "--json").json()
    assert report["usage"]["run_cost_usd"] <= 0.002
    assert "budget of $0.002 is spent" in report["limits"][0]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--since", "soon"], "--since takes"),
        (["--since", "2026"], "--since takes"),
        (["--max-false-approve", "5"], "as 5% or as 0.05"),
        (["--max-false-approve", "0"], "above 0"),
        (["--max-false-deny", "nan"], "no share"),
        (["--fit-false-approve", "6%"], "cannot be above"),
        (["--budget-usd", "nan"], "from 0 up"),
        (["--profile", "stirct"], "strict"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--offline"], "nothing is stored"),
        (["--offline", "--no-data"], "--no-data"),
        (["--lists"], "no list is stored"),
        (["--dry-run", "--write"], "nothing for --write"),
        (["--html", "."], "cannot be written"),
    ],
)
def test_bad_usage_gets_one_line_before_any_money_is_spent(replay, three, model, args, said):
    result = replay(*args)
    assert (result.code, result.err.count("\n"), model.requests) == (2, 1, [])
    assert said in result.err


def test_a_target_that_is_no_history_gets_one_line(replay, shop, repo, tmp_path):
    cases = {"octo/absent": "no repository", "a b": "neither", tmp_path: "not a git", repo.path: "no commits"}
    for target, said in cases.items():
        result = replay(target=target)
        assert (result.code, said in result.err) == (2, True)
