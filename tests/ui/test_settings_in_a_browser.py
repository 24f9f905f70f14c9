"""The page keeps the user's settings, checks what they type, and gives their config back whole."""

import tomllib

import pytest
from playwright.sync_api import expect

from prgate.domain.config import CONFIG_PATH, Config
from prgate.policy import questions_hash
from tests.ui.steps import (
    CI_GREEN,
    FIX,
    box,
    copied,
    enter,
    expect_verdict,
    judge_branch,
    judge_pull,
    judge_sample,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tab, serve, repo, model):
    """The page, with an approved sample on it."""
    repo.propose({"a.txt": "1\n"}, {"a.txt": "2\n"}, "My branch")
    model.answers["breaks"] = 0.2
    server = serve("--no-referee")
    tab.goto(server.url)
    judge_sample(tab, FIX)
    expect_verdict(tab, "approve")
    return server


def tune(tab):
    enter(tab, "approve_at", "0.8")
    enter(tab, "breaks.deny_at", "0.15")
    expect_verdict(tab, "deny")


def expect_tuned(tab, title):
    expect(tab.locator("#verdict .title")).to_have_text(title)
    expect_verdict(tab, "deny")
    expect(box(tab, "approve_at")).to_have_value("0.8")
    expect(box(tab, "breaks.deny_at")).to_have_value("0.15")


def test_a_verdict_and_its_settings_have_an_address_that_survives_reload_back_and_a_restart(
    tab, server, serve, model
):
    tune(tab)
    address = tab.url
    tab.reload()
    expect_tuned(tab, FIX)

    judge_branch(tab)
    expect_tuned(tab, "My branch")
    assert tab.url != address
    asked = len(model.requests)
    tab.get_by_role("link", name="Thresholds").click()
    tab.go_back()
    expect_tuned(tab, FIX)
    assert tab.url == address
    tab.go_forward()
    expect_tuned(tab, "My branch")
    assert len(model.requests) == asked

    server.stop()
    serve("--no-referee", "--port", server.server_port)
    tab.reload()
    expect_tuned(tab, "My branch")


def test_a_link_alone_starts_no_judgment(tab, serve, model):
    tab.goto(f"{serve('--no-referee').url}?sample=fix&approve_at=0.8&breaks.deny_at=0.15&gone.hold_at=1")
    button = tab.get_by_role("button", name="Judge it")
    expect(button).to_be_visible()
    tab.reload()
    expect(button).to_be_visible()
    assert model.requests == []
    model.answers["breaks"] = 0.2
    button.click()
    expect_tuned(tab, FIX)
    expect(tab.locator("#config")).to_contain_text("gone: hold at 1 Kept, but not applied")


def test_settings_stay_through_another_change_a_mistyped_pull_request_and_another_profile(tab, server):
    tune(tab)
    judge_pull(tab, "octo/shop#")
    expect(tab.locator("#error")).to_contain_text("neither a pull request")
    expect_tuned(tab, FIX)

    box(tab, "profile").select_option("strict")
    expect(box(tab, "deny_at")).to_have_value("0.1")
    expect_tuned(tab, FIX)

    judge_branch(tab)
    expect_tuned(tab, "My branch")
    expect(box(tab, "profile")).to_have_value("strict")
    expect(tab.locator("#verdict")).to_contain_text("Decided with your settings. Without them: approve.")

    tab.get_by_role("button", name="Reset breaks: deny at").click()
    expect_verdict(tab, "approve")
    expect(box(tab, "breaks.deny_at")).to_have_value("")
    tab.get_by_role("button", name="Reset all").click()
    expect(box(tab, "approve_at")).to_have_value("0.75")
    assert "approve_at" not in tab.url


def test_text_that_is_no_number_is_an_error_beside_its_box_and_switches_nothing_off(tab, server):
    tune(tab)
    box(tab, "breaks.deny_at").press("End")
    tab.keyboard.type("-")
    problem = tab.locator(".question:has([name='breaks.deny_at']) .problem").last
    expect(problem).to_have_text("Type a number from 0 to 1. In force: 0.15.")

    for name, text, said in [
        ("malicious.deny_at", "0.5-", "Type a number from 0 to 1. In force: 0.6."),
        ("blast_radius.hold_at", "3.5", "Type a number from 0 to 3. In force: off."),
        ("approve_at", "nan", "Type a number from 0 to 1. In force: 0.8."),
        ("deny_at", "0.9", "“Deny at” must be below “Approve from”. In force: 0.25."),
    ]:
        enter(tab, name, text)
        expect(box(tab, name)).to_have_accessible_description(said)
        expect(box(tab, name)).to_have_attribute("aria-invalid", "true")
    expect_verdict(tab, "deny")
    assert tomllib.loads(tab.inner_text("#config pre")) == {
        "approve_at": 0.8,
        "questions": {"breaks": {"deny_at": 0.15}},
    }

    enter(tab, "approve_at", "0,95")  # which also makes the refused 0.9 valid
    expect(tab.locator("#score")).to_contain_text("approve from 0.95, deny at 0.9 or less")
    enter(tab, "malicious.deny_at", "")
    expect(tab.locator("#config pre")).to_contain_text("[questions.malicious] deny_at = false")


def test_arrow_keys_take_small_steps_and_typing_neither_flashes_nor_moves_the_form(tab, server):
    approve_at = box(tab, "approve_at")
    approve_at.press("ArrowUp")
    expect(approve_at).to_have_value("0.76")
    box(tab, "breaks.hold_at").press("ArrowDown")
    expect(tab.locator("#answer-breaks")).to_contain_text("hold from 0.29")

    watch = """() => {
        window.seen = [];
        new MutationObserver(() => seen.push([
            document.querySelector("[aria-invalid=true], #failure:not([hidden]), .verdict.deny") !== null,
            Math.round(document.activeElement.getBoundingClientRect().top),
        ])).observe(document.body, { subtree: true, childList: true, attributes: true });
    }"""
    # On the way to 0.28, the 0.2 is below "Deny at". 0.99 adds a hold to the verdict's card.
    for width, text in [(1280, "0.85"), (1280, "0.99"), (375, "0.28"), (375, "0.99")]:
        tab.set_viewport_size({"width": width, "height": 700})
        approve_at.select_text()
        approve_at.scroll_into_view_if_needed()
        top = approve_at.bounding_box()["y"]
        tab.evaluate(watch)
        for key in ["Backspace", *text]:
            tab.locator("#score").evaluate("score => score.dataset.stale = true")
            tab.keyboard.press(key)
            expect(tab.locator("#score[data-stale]")).to_have_count(0)  # each key gets its answer
        expect(tab.locator("#score")).to_contain_text(f"approve from {text},")
        seen = tab.evaluate("seen")
        assert seen
        assert [each for each in seen if each[0] or abs(each[1] - top) > 1.5] == []
    expect_verdict(tab, "needs-human")


def test_the_config_to_paste_is_the_users_own_file_with_only_the_tuned_values_changed(tab, serve, repo):
    own = f"""\
# Ask <b>Platform</b> before you edit this.
mode = "enforce"\t# since March
exclude = [
  "data/",  # customers
]
labels = false

[questions.breaks]
hold_at = 0.4  # noisy

# From the replay of 400 pull requests.
[calibration]
approve_at = 0.7
deny_at = -1.0
model_version = "jev-1.13.0"
questions_hash = "{questions_hash(Config())}"
"""
    repo.propose({CONFIG_PATH: own}, {"a.txt": "2\n"})
    own += "# not committed yet\n"
    (repo.path / CONFIG_PATH).write_text(own)
    tab.goto(serve("--no-referee").url)
    judge_sample(tab, FIX)
    enter(tab, "approve_at", "0.8")
    enter(tab, "breaks.hold_at", "0.25")
    expect(tab.locator("#config")).to_contain_text("hold_at = 0.25")
    wanted = own.replace("0.4  #", "0.25  #").replace("approve_at = 0.7", "approve_at = 0.8")
    assert tab.text_content("#config pre") == wanted
    assert copied(tab, tab.get_by_role("button", name="Copy config")) == wanted

    judge_branch(tab)
    expect(box(tab, "deny_at")).to_have_value("-1")
    assert tab.text_content("#config pre") == wanted
    box(tab, "profile").select_option("hotfix")
    expect(tab.locator("#config")).to_contain_text("the [calibration] no longer applies")


def test_a_key_that_the_organisation_locks_is_refused_and_its_keys_stay_out_of_the_file(
    tab, serve, github, model
):
    org = 'approve_at = 0.8\nlabels = true\nlocked = ["approve_at", "questions.breaks.hold_at"]\n'
    github.repo("octo/.github", {"prgate-org.toml": org})
    pull = github.repo("octo/shop", {CONFIG_PATH: "# Ours\n", "a.js": "1\n"}).open_pull({"a.js": "2\n"})
    model.answers["breaks"] = 0.4
    tab.goto(serve("--no-referee").url)
    judge_pull(tab, pull.url)
    for name, text, said in [
        ("breaks.hold_at", "0.9", "questions.breaks.hold_at. In force: 0.3."),
        ("approve_at", "0.5", "approve_at. In force: 0.8."),
    ]:
        enter(tab, name, text)
        refusal = f"A repository cannot set this, since the organisation locks {said}"
        expect(box(tab, name)).to_have_accessible_description(refusal)
    expect_verdict(tab, "needs-human")
    enter(tab, "breaks.deny_at", "0.35")
    expect_verdict(tab, "deny")
    assert tab.text_content("#config pre") == "# Ours\n\n[questions.breaks]\ndeny_at = 0.35\n"


def test_get_ci_green_lists_only_changed_files_and_shows_the_threshold_in_force(tab, serve, sandbox):
    tab.goto(serve("--no-model").url)
    judge_sample(tab, CI_GREEN)
    files = [".github/workflows/test.yml", "tests/test_shop.py"]
    assert tab.locator(".file summary code").all_inner_texts() == files
    expect(tab.get_by_label("Effects on files that did not change")).to_contain_text(
        "weakened-tests prices.py"
    )

    hold, answer = (
        box(tab, "test_deletion_unjustified.hold_at"),
        tab.locator("#answer-test_deletion_unjustified"),
    )
    expect(hold).to_have_value("0.5")
    expect(answer.locator("line.hold")).to_have_attribute("x1", "50.0%")
    hold.fill("0.6")
    expect(answer).to_contain_text("0.5 applies in place of 0.6, since a fact agrees: test_case_disabled")
    hold.fill("0.95")
    expect(answer).to_contain_text("hold from 0.95")
