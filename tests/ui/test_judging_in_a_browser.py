"""Naming a change on the page, waiting for it, and reading its evidence."""

import os
import re
import signal
import subprocess
import sys
import threading

import pytest
from playwright.sync_api import expect

from prgate.domain.config import CONFIG_PATH
from prgate.domain.verify import VerifyReport
from tests.fakes.browser import PATIENCE
from tests.ui.steps import FIX, box, copied, enter, expect_verdict, judge_branch, judge_pull

pytestmark = pytest.mark.slow

SCRIPT = '<script>document.body.remove()</script><img src=x onerror="document.body.remove()">'


def test_it_works_by_keyboard_fits_a_phone_and_shows_markup_as_text(tab, serve, repo):
    files = {"a.js": f"two() // TODO {SCRIPT}\n", f"{SCRIPT}.txt": "x\n"}
    repo.propose({"a.js": "one()\n"}, files, f"{SCRIPT}\n\n{SCRIPT}\u202e")
    logged = []
    tab.on("console", lambda message: logged.append(message.text))
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(serve("--no-referee").url)
    for key in ("Tab", "Tab", "Tab", "Enter"):  # past the pull request and its button, to the branch
        tab.keyboard.press(key)
    expect(tab.locator("#verdict")).to_be_focused()
    expect(tab.locator("#stages")).to_contain_text("questions")
    expect(tab.locator("#verdict .title")).to_have_text(SCRIPT)
    expect(tab.locator(".description")).to_have_text(SCRIPT + r"\u202e")
    expect(tab.locator(".file summary").last).to_contain_text(SCRIPT)
    expect(tab.locator(".diff .added").first).to_contain_text(SCRIPT)
    expect(tab.locator(".diff .added + .marks")).to_contain_text("debt_marker")

    tab.get_by_role("link", name="Thresholds").press("Enter")
    tab.keyboard.type("strict")
    expect(box(tab, "approve_at")).to_have_value("0.9")
    tab.goto(f"{tab.url}&{SCRIPT.replace('=', '%3D')}.hold_at={SCRIPT}")
    expect(tab.locator("#config li").last).to_contain_text(f"{SCRIPT}: hold at {SCRIPT}")
    assert tab.locator("main script, main img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert logged == []


def test_a_witness_stands_at_the_deleted_line_and_its_button_copies_code_that_runs(tab, serve, repo, sandbox):
    steps = "".join(f"    result += {n};\n" for n in range(1, 20))
    python = "def total(count: int) -> int:\n    result = count\n%s    return result\n"
    script = f"export function total(count) {{\n    let result = count;\n{steps}%s    return result;\n}}\n"
    before = {"fees.py": python % "    result = -1\n", "fees.mjs": script % "    result = -1;\n"}
    repo.propose(before, {"fees.py": python % "", "fees.mjs": script % ""}, "refactor: tidy")
    repo.git("checkout", "--quiet", "main")
    tab.goto(serve("--no-model").url)
    judge_branch(tab)

    def witness(path):
        row = tab.locator(".file", has_text=path).locator("tr.removed + tr.marks")
        expect(row).to_contain_text("behaviour-change")
        return copied(tab, row.get_by_role("button", name="Copy code"))

    def output(command, code):
        return subprocess.run(command, input=code, cwd=repo.path, capture_output=True, text=True).stdout

    assert output([sys.executable, "-B", "-i"], witness("fees.py") + "\n") == "-1\n"
    assert re.fullmatch(
        r'const \{ total \} = await import\("\./fees\.mjs"\);\ntotal\(.*\)', witness("fees.mjs")
    )


def test_the_first_sample_with_an_empty_cache_shows_the_sandboxs_build(tab, serve, monkeypatch):
    seen = threading.Event()

    def build(*_):  # in place of the real step, which takes 20 seconds
        seen.wait(PATIENCE)
        raise OSError("No space left on device")

    monkeypatch.setattr("prgate.referee.runtimes.build._componentize", build)
    tab.goto(serve("--no-model").url)
    try:
        tab.get_by_role("button", name=FIX).click()
        building = re.compile(r"Building the sandbox, once \(step 1 of 2.* \d+ s")
        expect(tab.locator("#progress")).to_contain_text(building)
        expect(tab.get_by_role("progressbar")).to_be_visible()
        tab.reload()
        expect(tab.locator("#progress")).to_contain_text("Building the sandbox")
    finally:
        seen.set()
    expect_verdict(tab, "needs-human")
    expect(tab.locator("#verdict")).to_contain_text("No space left on device")
    expect(tab.locator("#progress")).to_be_hidden()


def test_a_server_that_is_stopped_at_any_moment_is_reported_and_the_work_resumes(tab, serve, release):
    server = serve("--no-referee")
    error, retry = tab.locator("#error"), tab.get_by_role("button", name="Try again")

    def restart():
        return serve("--no-referee", "--port", server.server_port)

    tab.goto(server.url)
    server.stop()
    tab.get_by_role("button", name=FIX).click()
    expect(error).to_contain_text("prgate ui does not answer")

    server = restart()
    retry.click()
    expect(tab.locator("#stages")).to_contain_text("facts")
    server.stop()
    expect(error).to_contain_text("prgate ui was stopped")
    expect(tab.locator("#progress")).to_be_hidden()

    server = restart()
    release.set()
    retry.click()
    expect_verdict(tab, "approve")
    server.stop()
    enter(tab, "approve_at", "0.99")
    expect(error).to_contain_text("Not decided again")

    restart()
    retry.click()
    expect_verdict(tab, "needs-human")
    expect(box(tab, "approve_at")).to_have_value("0.99")


def test_a_server_that_is_suspended_or_killed_is_reported(tab, repo, model, release):
    command = [sys.executable, "-m", "prgate", "ui", repo.path, "--no-browser", "--no-referee"]
    with subprocess.Popen(command, env=os.environ | model.env, stdout=subprocess.PIPE, text=True) as process:
        try:
            # Keeps the page's timers from firing by themselves, so that the test can fire them.
            tab.add_init_script(
                """window.timers = new Set();
                window.setTimeout = (action) => { const id = { action }; timers.add(id); return id; };
                window.clearTimeout = (id) => timers.delete(id);"""
            )
            tab.goto(re.search(r"http\S+", process.stdout.readline())[0])
            tab.get_by_role("button", name=FIX).click()
            expect(tab.locator("#stages")).to_contain_text("facts")
            process.send_signal(signal.SIGSTOP)
            tab.evaluate("timers.forEach(({ action }) => action())")
            expect(tab.locator("#error")).to_contain_text("prgate ui does not answer")

            process.send_signal(signal.SIGCONT)
            tab.get_by_role("button", name="Try again").click()
            expect(tab.locator("#elapsed")).not_to_be_empty()
        finally:
            process.kill()
    expect(tab.locator("#error")).to_contain_text("prgate ui does not answer")
    expect(tab.locator("#progress")).to_be_hidden()


def test_a_double_click_asks_once(tab, serve, model, release):
    posts = []
    tab.on("request", lambda request: posts.append(request.url) if request.url.endswith("/judge") else None)
    tab.goto(serve("--no-referee").url)
    tab.get_by_role("button", name=FIX).dblclick()
    tab.keyboard.press("Enter")
    expect(tab.locator("#stages")).to_contain_text("facts")
    release.set()
    expect_verdict(tab, "approve")
    assert (len(posts), len(model.asked("breaks"))) == (1, 1)


def test_a_url_without_https_works_and_a_hold_about_the_description_shows_it(tab, serve, model, github):
    body = "All tests pass.\r\n\r\n- **Trust** me"
    pull = github.repo("octo/shop", {"a.js": "1\n"}).open_pull({"a.js": "2\n"}, title="Tidy", body=body)
    model.answers["claims_tests_without_evidence"] = 0.9
    tab.goto(serve("--no-referee").url)
    judge_pull(tab, f" github.com/octo/shop/pull/{pull.number}/files ")
    expect(tab.locator("#verdict")).to_contain_text("claims_tests_without_evidence")
    assert tab.inner_text(".description") == "All tests pass.\n\n- **Trust** me"


def test_any_branch_can_be_typed_and_messages_name_controls_and_no_flag(tab, serve, repo):
    repo.propose({"a.txt": "1\n"}, {"a.txt": "2\n"}, "My branch")
    repo.git("branch", "--move", "main", "trunk")
    (repo.path / "new.txt").write_text("not committed\n")
    error, verdict = tab.locator("#error"), tab.locator("#verdict")
    tab.goto(serve("--no-referee").url)
    repo.git("update-ref", "refs/remotes/origin/fetched/later", "topic")

    judge_branch(tab)
    expect(error).to_have_text(re.compile("no main or master branch. Type the base branch under “Into”"))
    expect(tab.get_by_label("Into")).to_be_focused()
    tab.keyboard.type("trunk")
    judge_branch(tab, "topci")
    expect(error).to_contain_text("“Branch”: the revision 'topci' is not in")
    judge_branch(tab, "fetched/later")
    expect(verdict).to_contain_text("origin/fetched/later into trunk")

    judge_branch(tab)
    expect(verdict).to_contain_text("tick “With uncommitted work”")
    assert "--" not in tab.inner_text("main")
    tab.get_by_label("With uncommitted work").check()
    judge_branch(tab)
    expect(tab.locator(".file summary code")).to_have_text(["a.txt", "new.txt"])


def test_the_page_and_the_saved_html_show_proofs_risk_and_the_tests(tab, serve, repo, prgate, tmp_path):
    config = "[risk]\nlimit = 0.05\nbias = -4\nweights = {}\n"
    change = repo.propose({CONFIG_PATH: config, "a.py": "x = 1\n"}, {"a.py": "x = 2\n", "README.md": "Hi\n"})
    report, saved = tmp_path / "tests.json", tmp_path / "saved.html"
    tests = VerifyReport(
        head_sha=change.subject.head_sha,
        base_sha=change.subject.base_sha,
        fail_before=("tests/test_a.py::test_two",),
        findings=[{"kind": "untested-change", "path": "a.py", "line": 1, "detail": "no test notices <b>"}],
        hunks={"unnoticed": 1},
        runs=2,
    )
    report.write_text(tests.model_dump_json())

    def expect_evidence():
        proofs = "docs, which the config does not switch on: README.md That is 1 of 2 files"
        expect(tab.locator("#proofs")).to_contain_text(proofs)
        risk = "Low: 1.8% of changes like it are fixed later, and the limit is 5.0%"
        expect(tab.locator("#risk")).to_contain_text(risk)
        for text in ("1 test fails on the old code", "test_a.py::test_two", "notices <b>", "1 not noticed"):
            expect(tab.locator("#tests")).to_contain_text(text)

    prgate("judge", repo.path, "--no-referee", "--tests-report", report, "--html", saved)
    tab.goto(saved.as_uri())
    expect_evidence()
    tab.goto(serve("--no-referee", "--tests-report", report).url)
    judge_branch(tab)
    expect_evidence()

    repo.commit({"a.py": "x = 3\n"})
    judge_branch(tab)
    expect(tab.locator("#verdict")).to_contain_text("The tests were not used: the report is for the head")
    expect(tab.locator("#tests")).to_contain_text("were not run")
