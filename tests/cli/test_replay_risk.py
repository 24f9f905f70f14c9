"""`prgate replay --labels fixed`, from a real clone to a config that approves."""

from datetime import timedelta

import pytest

from tests.fakes.history import START

FIXED = ("--labels", "fixed", "--no-model", "--max-fixed", "20%")


def grow(repo, rounds):
    """Every 30 days: a large feature, its fix, and a small change that stands."""
    repo.commit({"app.py": "run()\n"}, "Start", START.isoformat())
    for number in range(rounds):
        date, path = (START + timedelta(days=30 * number + 1)).isoformat(), f"part_{number}.py"
        code = "".join(f"v{line} = f({number})\n" for line in range(80))
        repo.commit({path: code}, f"Add part {number}", date)
        repo.commit({path: code.replace("v7 = f", "v7 = g")}, f"Fix <i>part</i> {number}", date)
        repo.commit({"app.py": f"run({number})\n"}, f"Tune {number}", date)


def test_two_commands_and_no_key_give_a_config_that_approves_small_changes(prgate, repo, tmp_path):
    grow(repo, 17)
    assert prgate("init", repo.path).code == 0
    config, page = repo.path / ".github/prgate.toml", tmp_path / "report.html"
    before = config.read_text()
    result = prgate("replay", repo.path, *FIXED, "--write", "--html", page)
    assert result.code == 0, result.err
    assert " ".join(result.out.split()).startswith(
        "prgate would approve 66.7% of 18 newer pull requests, and 0% of those (at most 22.1%) were fixed or "
        'reverted later, against 33.3% of all; next, set low_risk = "always"'
    )
    assert "judging: 42 of 42" in result.err
    assert "<svg" in page.read_text()
    assert "<code>--max-fixed</code>" in page.read_text()
    assert config.read_text().startswith(before + "\n[risk]\n")

    written = config.read_text()
    again = prgate("replay", repo.path, *FIXED, "--write", "--json")
    assert "42 of 42 are in the data set already" in again.err
    assert config.read_text() == written
    assert {pull["why"] for pull in again.json()["pulls"] if "Add" in pull["title"]} == {"fixed later"}

    repo.commit({config: written.replace("[approve]\n", '[approve]\nlow_risk = "always"\n')})
    for lines, basis in ((1, "risk"), (80, None)):
        repo.commit({"app.py": "".join(f"go({lines}, {line})\n" for line in range(lines))})
        record = prgate("judge", repo.path, "--base", "HEAD~1", "--no-model", "--no-referee", "--json").json()
        assert (record["basis"], record["risk"]["value"] <= record["risk"]["limit"]) == (basis, bool(basis))


def test_with_no_fit_nothing_is_written(prgate, repo):
    grow(repo, 1)
    result = prgate("replay", repo.path, *FIXED, "--write", "--no-data")
    assert (result.code, (repo.path / ".github").exists()) == (1, False)
    assert result.out.startswith("No pull request has 90 days of history after it")


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["octo/shop", "--labels", "fixed"], "reads a local clone"),
        (["CLONE", "--max-fixed", "2%"], "--max-fixed needs --labels fixed"),
        (["CLONE", "CLONE"], "two of the clones hold the same history"),
        (["CLONE", "CLONE", "--labels", "fixed"], "the same history"),
        (["CLONE", "--labels", "fixed", "--perturb"], "--perturb does not go with"),
        (["CLONE", "--labels", "fixed", "--max-fixed", "0"], "above 0"),
    ],
)
def test_options_that_do_not_go_together_are_refused(prgate, repo, args, said):
    repo.commit()
    result = prgate("replay", *(repo.path if arg == "CLONE" else arg for arg in args))
    assert (result.code, said in result.err) == (2, True), result.err
