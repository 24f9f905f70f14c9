"""One config for all of an owner's repositories, on the stack."""

import math

import pytest

from prgate.aws import pacing
from prgate.lifecycle.jobs import OrgChanged
from tests.fakes.github import symlink
from tests.fakes.stack import CONFIG, ENFORCE, GOOD, RISKY

ORG = "prgate-org.toml"
STRICT = ENFORCE + 'sensitive_paths = ["app.txt"]\nlocked = ["mode", "sensitive_paths"]\n'
HELD = ("action_required", "failure")  # a check run's, and a status's
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


@pytest.fixture
def home(github):
    return github.repo("octo/.github", {ORG: ENFORCE, "README.md": "# Octo\n"}, private=True)


def passed(stack, *repos):
    pulls = [repo.open_pull(GOOD) for repo in repos]
    stack.run()
    assert {stack.check(pull) for pull in pulls} == {"success"}
    return pulls


def test_one_change_holds_pull_requests_in_two_repositories_of_that_owner_alone(
    either_stack, github, home, shop, bank
):
    stack = either_stack
    bank.push({CONFIG: 'mode = "shadow"\nrules.sensitive_path.effect = "note"\n'})
    *ours, other = passed(stack, shop, bank, github.repo("other/shop"))

    home.push({ORG: STRICT})
    stack.run()
    assert [(stack.check(pull) in HELD, stack.rules(pull)) for pull in ours] == [
        (True, ["sensitive_path"])
    ] * 2
    assert len(stack.records(other)) == 1

    home.push({ORG: None})
    stack.run()
    assert [stack.records(pull)[-1].mode for pull in ours] == ["shadow", "shadow"]


@pytest.mark.parametrize("graphql", [True, False])
@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({ORG: "mode ="}, "is not valid TOML"),
        ({ORG: 'locked = ["mod"]'}, "locked names no key"),
        ({ORG: "#" * 70_000}, "larger than the limit"),
        ({ORG: symlink("README.md"), "README.md": ""}, "must be a plain file"),
        ({f"{ORG}/a.toml": ""}, "must be a plain file"),
    ],
)
def test_a_broken_file_holds_even_in_shadow_mode(stack, github, shop, graphql, files, said):
    github.repo("octo/.github", files)
    github.graphql = graphql
    pull = shop.open_pull(GOOD)
    stack.run()

    assert (stack.check(pull), stack.rules(pull)) == ("action_required", ["config_invalid"])
    assert said in stack.comments(pull)[0]


def test_nothing_of_a_private_file_is_quoted_in_a_public_repository(stack, home, shop):
    home.push({ORG: 'project_falcon = 1\nexclude = ["merger/{a,b}"]'})
    pull = shop.open_pull(GOOD)
    stack.run()

    published = stack.comments(pull)[0] + shop.check(pull.head).summary
    assert ("prgate config show" in published, "falcon" in published) == (True, False)


@pytest.mark.parametrize("status", [403, 404, 429, 502])
def test_a_change_that_cannot_be_read_ends_the_pass_until_it_can(stack, github, home, shop, status):
    [pull] = passed(stack, shop)
    github.graphql = False
    github.fail("GET", r"/\.github/", status, times=math.inf)

    home.push({ORG: ENFORCE + "labels = true\n"})
    stack.drain()
    assert stack.check(pull) in ("action_required", "pending")

    github.faults.clear()
    stack.sweep(), stack.settle()
    assert (stack.check(pull), stack.records(pull)[-1].config.labels) == ("success", True)


def test_rest_reads_it_when_graphql_is_at_its_limit(stack, github, home, shop):
    home.push({ORG: STRICT})
    github.rate_limit("POST", "/graphql", times=2)
    pull = shop.open_pull(GOOD)
    github.events[:] = github.events[-1:]
    stack.drain()

    assert stack.rules(pull) == ["sensitive_path"]


@pytest.mark.parametrize("how", ["taken from the App", "renamed", "given to another owner"])
def test_a_file_that_was_in_force_and_goes_out_of_reach_holds(stack, github, home, shop, how):
    [pull] = passed(stack, shop)
    if how == "taken from the App":
        github.app.installed_on = {shop.name}
    else:
        home.rename("octo/old" if how == "renamed" else "other/.github")
        github.app.installation_id = 77  # ours stays
    stack.run(), stack.sweep(), stack.run()

    assert (stack.check(pull), "out of prgate" in stack.comments(pull)[0]) == ("action_required", True)


@pytest.mark.parametrize("graphql", [True, False])
@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize("absent", ["the repository", "any commit", "the file", "access"])
def test_its_absence_holds_only_if_the_stack_requires_it(deploy, github, bank, graphql, required, absent):
    if absent != "the repository":
        home = github.repo("octo/.github", {ORG if absent == "access" else "README.md": "x"}, private=True)
        home.branches = {} if absent == "any commit" else home.branches
    github.app.installed_on, github.graphql = {bank.name} if absent == "access" else None, graphql
    stack, pull = deploy(PRGATE_REQUIRE_ORG_CONFIG=str(required).lower()), bank.open_pull(GOOD)
    stack.run()

    assert stack.rules(pull) == ["config_invalid"] * required
    assert ("RequireOrgConfig" in stack.comments(pull)[0]) is required


@pytest.mark.parametrize("noticed_by", ["the sweeper", "another pull request"])
def test_a_change_whose_event_never_comes_is_noticed(either_stack, github, home, shop, bank, noticed_by):
    [pull] = passed(either_stack, shop)
    home.push({ORG: STRICT}), github.take_events()

    either_stack.sweep() if noticed_by == "the sweeper" else bank.open_pull(GOOD)
    either_stack.run()

    assert either_stack.check(pull) in HELD


def test_a_first_file_is_noticed_though_github_still_shows_none_after_its_push(stack, github, bank):
    home, [pull] = github.repo("octo/.github"), passed(stack, bank)
    home.lag(60, "branches"), home.push({ORG: STRICT})
    stack.run()

    stack.skip(300), stack.sweep(), stack.run()
    assert stack.check(pull) == "action_required"


def test_a_job_that_reads_the_replaced_version_does_not_publish_from_it(stack, github, home, shop):
    passed(stack, shop)
    home.lag(0), (past := home._lag[0]), home.push({ORG: STRICT})
    stack.run()
    home._lag = (past, github.now() + 10, ("branches",))

    pull = shop.open_pull({"app.txt": "three\n"})
    stack.deliver(), stack.work()
    assert stack.check(pull) != "success"
    stack.settle()
    assert [record.verdict for record in stack.records(pull)] == ["needs-human"]


def test_another_default_branch_brings_its_file(stack, home, shop):
    [pull] = passed(stack, shop)
    home.push({ORG: STRICT}, "next"), stack.run()
    assert len(stack.records(pull)) == 1

    home.set_default_branch("next"), stack.run()
    assert stack.check(pull) == "action_required"


def test_a_transferred_repository_is_judged_by_its_new_owners_file(stack, github, bank):
    github.repo("acme/.github", {ORG: STRICT})
    [pull] = passed(stack, bank)

    bank.rename("acme/bank"), stack.drain()

    assert stack.check(pull) == "action_required"


def test_the_file_counts_though_the_allow_list_leaves_its_repository_out(
    deploy, github, home, shop, bank, monkeypatch
):
    stack = deploy(PRGATE_ALLOWED_REPOSITORIES=shop.name)
    monkeypatch.setattr(stack.handlers.webhook, "allowed", stack.handlers.worker.worker.settings.allowed)
    [pull] = passed(stack, shop)

    home.push({ORG: STRICT}), stack.run()

    assert (stack.check(pull), github.asked(path=bank.name)) == ("action_required", [])


def test_judgments_are_spread_over_time_with_the_passing_checks_first(stack, home, shop, bank, monkeypatch):
    monkeypatch.setattr(pacing, "FOR_A_PASS", pacing.FOR_A_PASS._replace(present=2, later=2))
    monkeypatch.setattr(pacing, "FOR_THE_REST", pacing.FOR_THE_REST._replace(present=1, later=1))
    stack.queue.send(OrgChanged.of("octo", 77)), stack.run()
    unseen = shop.open_pull(GOOD, "From before prgate")
    stack.github.take_events()
    held = bank.open_pull(RISKY)
    pulls = [held, *(repo.open_pull({"app.txt": f"{n}\n"}) for n, repo in enumerate([shop, shop, bank]))]
    stack.run()

    home.push({ORG: STRICT})
    progress = []
    for _ in range(3):
        stack.run()
        progress.append([len(stack.records(pull)) - 1 for pull in pulls])
        stack.skip(300), stack.sweep()

    assert progress == [[0, 1, 1, 0], [0, 1, 1, 1], [1, 1, 1, 1]]
    assert stack.check(unseen) is None


def test_it_costs_a_warm_worker_one_query_and_no_rest_request(stack, github, home, shop):
    passed(stack, shop)
    github.requests.clear()
    shop.open_pull({"app.txt": "three\n"}), stack.run()

    queries = [each for each in github.asked(path="/graphql") if each.json["variables"]["name"] == ".github"]
    assert (len(queries), github.asked(path=r"\.github|/access_tokens")) == (1, [])
    assert queries[0].token.permissions == {"contents": "read", "metadata": "read"}


def test_a_repository_that_breaks_its_own_config_softens_no_locked_deny(stack, home, shop):
    (
        home.push({ORG: 'locked = ["rules.secret"]\nrules.secret.effect = "deny"\n'}),
        shop.push({CONFIG: "mode ="}),
    )
    pull = shop.open_pull({"app.txt": f"token = {TOKEN}\n"})
    pull.review("reviewer"), stack.run()

    assert (stack.check(pull), stack.rules(pull)[-2:]) == ("failure", ["secret", "config_invalid"])


LOOSE = ENFORCE + (
    'approve = { proofs = ["docs", "formatting"], low_risk = "always" }\n'
    "risk = { limit = 1, bias = 0, weights = {} }\n"
)


@pytest.mark.parametrize(
    ("content", "rules"),
    [
        (LOOSE + "\n", ["sensitive_path"]),
        (None, ["sensitive_path", "breaks_config"]),
        (LOOSE + 'locked = ["rules.secrets"]\n', ["sensitive_path", "breaks_config"]),
    ],
)
def test_a_pull_request_to_the_file_needs_a_person_and_is_told_if_it_breaks_it(deploy, home, content, rules):
    home.push({ORG: LOOSE})
    stack, pull = deploy(PRGATE_REQUIRE_ORG_CONFIG="true"), home.open_pull({ORG: content})
    stack.run()

    assert stack.rules(pull) == rules
    assert {reason.paths for reason in stack.records(pull)[-1].reasons} == {(ORG,)}


def test_it_is_never_approved_on_proof_or_risk_though_its_rule_is_only_a_note(stack, home):
    home.push({ORG: (text := LOOSE + 'rules.sensitive_path.effect = "note"\n')})
    pull = home.open_pull({ORG: text + "\n"})
    stack.run()

    assert stack.records(pull)[-1].basis == "model"


def test_a_pull_request_may_name_the_organisations_profile_in_its_config(stack, home, shop):
    home.push({ORG: ENFORCE + "profiles.web.weights = { blast_radius = 1 }\n"})
    pulls = [shop.open_pull({CONFIG: f'profile = "{name}"\n'}) for name in ("web", "wed")]
    stack.run()

    assert ["breaks_config" in stack.rules(pull) for pull in pulls] == [False, True]
