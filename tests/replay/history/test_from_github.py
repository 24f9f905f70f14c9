import pytest

from tests.fakes.credentials import github_token
from tests.fakes.history import DAY, REPO, close_pulls, separable

P, N = "positive", "negative"


def later(shop, days=0.01):
    shop.hub.time += days * DAY


def approved(shop, pull, by="reviewer", squash=False):
    pull.review(by)
    pull.merge(squash=squash)


def reverted(days, how):
    def story(shop, pull):
        approved(shop, pull, squash=True)
        later(shop, days)
        how(shop, pull)

    return story


def by_commit(shop, pull):
    shop.push({"undo.txt": pull.head}, message=f"Undo\n\nThis reverts commit {pull.merge_commit}.")


def by_button(shop, pull):
    shop.open_pull({"undo.txt": pull.head}, "Back out", f"Reverts {REPO}#{pull.number}").merge()


def by_title(shop, pull):
    shop.open_pull({"undo.txt": pull.head}, f'Revert "{pull.title}"').merge(squash=True)


def unmerged_revert(shop, pull):
    shop.open_pull({"undo.txt": pull.head}, f'Revert "{pull.title}"', f"Reverts {REPO}#{pull.number}").close()


def another_repositorys(shop, pull):
    shop.open_pull({"undo.txt": pull.head}, "Back out", f"Reverts octo/other#{pull.number}").merge()


def steps(*acts):
    def story(shop, pull):
        for name, *args in acts:
            getattr(pull, name)(*args)
            later(shop)

    return story


CHANGES, PROW = ("review", "reviewer", "CHANGES_REQUESTED"), ("close", "k8s-ci-robot")
CHATTER = [("review", "stranger", "COMMENTED"), ("comment", "stranger", "Hello")] * 3  # to fill a page
# Each story, and its label under strict, maintainer and merged.
STORIES = {
    "approved and merged": (approved, P, P, P),
    "approved on a later page": (steps(*CHATTER, ("review", "reviewer"), ("merge",)), P, P, P),
    "approved by a stranger": (steps(("review", "stranger"), ("merge",)), None, None, P),
    "approved after the merge": (steps(("merge",), ("review", "reviewer")), None, None, P),
    "approval taken back": (steps(("review", "reviewer"), CHANGES, ("merge",)), None, None, P),
    "changes made and approved": (steps(CHANGES, ("review", "reviewer"), ("merge",)), P, P, P),
    "approved and never merged": (steps(("review", "reviewer"), ("close",)), None, None, N),
    "closed after a request for changes": (steps(*CHATTER, CHANGES, ("close",)), N, N, N),
    "a request that was withdrawn": (steps(CHANGES, ("review", "reviewer"), ("close",)), None, None, N),
    "reverted by a commit": (reverted(2, by_commit), N, N, N),
    "reverted by the button on day 14": (reverted(14, by_button), N, N, N),
    "reverted by title": (reverted(1, by_title), N, N, N),
    "reverted on day 15": (reverted(15, by_commit), P, P, N),
    "a revert that was not merged": (reverted(1, unmerged_revert), P, P, P),
    "a revert in another repository": (reverted(1, another_repositorys), P, P, P),
    "lgtm": (steps(("label", "lgtm"), ("merge",)), None, P, P),
    "lgtm and never merged": (steps(("label", "lgtm"), ("close",)), None, None, N),
    "closed by a maintainer": (steps(("close", "maintainer")), None, N, N),
    "closed by its author": (steps(("close",)), None, None, N),
    "reopened, then closed by its author": (
        steps(("close", "maintainer"), ("reopen",), ("close",)),
        None,
        None,
        N,
    ),
    "a maintainer's /close": (
        steps(*CHATTER, ("comment", "maintainer", "No.\r\n/close\r\n"), PROW),
        None,
        N,
        N,
    ),
    "its author's /close": (steps(("comment", "author", "/close"), PROW), None, None, N),
    "a robot's /close": (steps(("comment", "k8s-triage-robot", "/close"), PROW), None, None, N),
    "a /close before it was reopened": (
        steps(("comment", "maintainer", "/close"), PROW, ("reopen",), ("close", "stale[bot]")),
        *(None, None, N),
    ),
    "closed by a stale bot": (steps(("close", "github-actions[bot]")), None, None, N),
    "closed as rotten": (steps(("label", "lifecycle/rotten"), ("close", "maintainer")), None, None, N),
    "closed though marked not stale": (steps(("label", "not-stale"), ("close", "maintainer")), None, N, N),
}


def labels(replay, *args):
    result = replay("--dry-run", "--json", *args)
    assert result.code == 0, result.err
    return {pull["title"]: pull["label"] for pull in result.json()["pulls"]}


@pytest.mark.slow
def test_every_rule_of_each_scheme_labels_its_case_through_pages_and_rate_limits(replay, github, shop, model):
    for number, (title, (story, *_)) in enumerate(STORIES.items()):
        later(shop, 1)
        story(shop, shop.open_pull({f"{number}.txt": "a\n"}, title))
    shop.open_pull({"bump.txt": "2\n"}, "a bot's", author="dependabot[bot]").merge()
    shop.open_pull({"open.txt": "a\n"}, "still open")
    github.limits.page = 2
    for path in ("/pulls$", "/reviews", "/events", "/comments", "/commits", "/permission"):
        github.rate_limit(path=path, after=1, seconds=0, secondary=True)
    github.rate_limit(path="/pulls$", after=3, seconds=0)

    for at, scheme in enumerate(("strict", "maintainer", "merged"), 1):
        found = labels(replay, "--labels", scheme, *["--offline"] * (at > 1))
        assert {title: found[title] for title in STORIES} == {
            title: row[at] for title, row in STORIES.items()
        }
        assert found["a bot's"] is None
        assert "still open" not in found
    assert not any(fault.times for fault in github.faults)
    assert model.requests == []


def test_the_newest_are_those_closed_last_and_older_pages_are_not_read(replay, github, shop):
    close_pulls(shop, separable(5))
    later(shop)
    shop.pulls[1].comment("stranger", "An old one, woken")
    github.limits.page = 2
    assert list(labels(replay, "--max-prs", "2")) == ["Change 9 [0.9]", "Change 10 [0.4]"]
    assert len(github.asked("GET", "/pulls$")) == 2
    assert list(labels(replay, "--since", "2024-01-11")) == ["Change 10 [0.4]"]
    assert labels(replay, "--since", "30d") == {}


def test_a_second_run_reads_only_what_changed_and_still_finds_a_new_revert(replay, github, shop):
    close_pulls(shop, [(P, 0.9, 1)] * 3)
    assert list(labels(replay).values()) == [P, P, P]
    later(shop)
    by_commit(shop, shop.pulls[2])
    github.requests.clear()
    assert list(labels(replay).values()) == [P, N, P]
    assert github.asked("GET", "/reviews") == []


def test_nothing_written_afterwards_reaches_the_model_and_no_secret_the_disk(replay, shop, model, cache_dir):
    secret = github_token()
    issue = shop.open_issue("AFTERWARDS it broke")
    pull = shop.open_pull(
        {"a.txt": f"key = {secret}\n", f"{secret}.py": f"# TODO: drop {secret}\n"}, "Draft", "First words"
    )
    later(shop)
    pull.edit(title="Add a key", body=f"Uses {secret}")
    pull.review("reviewer", "APPROVED", "AFTERWARDS fine")
    pull.comment("reviewer", "AFTERWARDS hello")
    pull.merge()
    later(shop)
    pull.edit(title="AFTERWARDS [reverted]", body=f"AFTERWARDS reverted. Fixes #{issue}")
    shop.push({"a.txt": None}, message=f"AFTERWARDS\n\nThis reverts commit {pull.merge_commit}.")

    assert replay("--json").json()["pulls"][0]["label"] == N
    state = model.asked("aligned")[0]["state"]
    assert (state["title"], state["description"]) == ("Add a key", "Uses [masked github-token]")
    assert "AFTERWARDS" not in str(model.requests)
    import pyarrow.parquet as pq

    kept = str([pq.ParquetFile(path).read().to_pylist() for path in cache_dir.rglob("*.parquet")])
    assert "key = [masked github-token]" in kept
    assert secret not in kept


def test_a_token_that_may_not_read_access_falls_back_and_says_so(replay, github, shop):
    close_pulls(shop, [(N, 0.4, 1)])
    shop.pulls[1].association = "MEMBER"
    report = replay("--json", env={"GITHUB_TOKEN": github.user_token("stranger")}).json()
    assert "no right to see who has write access" in report["limits"][0]
    assert report["questions"][0]["by_maintainers"]["negatives"] == 1


def test_what_a_lesser_token_read_is_flagged_until_a_better_one_reads_it_again(replay, github, shop, model):
    def run(token, *args):
        github.requests.clear()
        model.requests.clear()
        report = replay("--json", "--labels", "merged", *args, env={"GITHUB_TOKEN": token}).json()
        said = " ".join(report["limits"])
        return report["pulls"][0]["label"], "without a token" in said, "who has write access" in said

    pull = shop.open_pull({"a.txt": "a\n"}, "Add a", "First words")
    approved(shop, pull)
    later(shop)
    pull.edit(body="AFTERWARDS reverted")
    reader = github.user_token("stranger")

    assert run("") == run("", "--offline") == (P, True, True)
    assert run(reader) == (P, False, True)
    assert model.asked("aligned")[-1]["state"]["description"] == "First words"
    assert (run(reader), github.asked("GET", "/reviews")) == ((P, False, True), [])
    assert run(github.token) == run(reader) == (P, False, False)


def test_an_outage_never_lets_an_edited_description_into_the_data_set(replay, github, shop, model):
    pull = shop.open_pull({"a.txt": "a\n"}, "Add a", "First words")
    approved(shop, pull)
    later(shop)
    pull.edit(body="AFTERWARDS reverted")
    github.fail("POST", "/graphql", times=3)
    replay("--json")
    assert replay("--json").json()["pulls"][0]["verdict"] == "approve"
    assert "AFTERWARDS" not in str(model.requests)


def test_without_a_token_an_hours_rate_limit_ends_the_run_at_once(replay, github, shop):
    github.rate_limit(path="/pulls$", seconds=3000)
    result = replay(env={"GITHUB_TOKEN": ""})
    assert result.code == 2
    assert "set GITHUB_TOKEN" in result.err


def test_a_pull_request_that_cannot_be_read_is_left_out_and_counted(replay, github, shop):
    close_pulls(shop, separable(1))
    github.fail("GET", f"/compare/.*{shop.pulls[2].head}", 404, times=9)
    report = replay("--json").json()
    assert (report["skipped"], report["answer"]["gate"]["pulls"]) == ({"it could not be read": 1}, 1)
    assert "Left out: 1," in " ".join(replay().out.partition("The fit")[0].split())


def test_a_pull_request_that_is_gone_since_it_was_listed_does_not_end_the_run(replay, github, shop):
    close_pulls(shop, separable(1))
    github.fail("GET", "/(pulls|issues)/2(/|$)", 404, times=99)
    assert list(labels(replay).values()) == [P, None]
