import json
import shutil
import threading

import httpx
import pytest

from prgate.git import Clone
from prgate.ui.page import Page
from prgate.ui.server import Server

SCRIPT = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def server(repo, model):
    repo.propose({"a.js": "one()\n"}, {"a.js": f"two() // TODO {SCRIPT}\n", f"{SCRIPT}.txt": "x\n"}, SCRIPT)
    with Server(Page(model.gateway(), clone=Clone(repo.path))) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def post(server, path, fields, **headers):
    headers = {"Origin": server.url.rstrip("/")} | headers
    return httpx.post(
        server.url + path, json=fields, headers={k: v for k, v in headers.items() if v}, verify=False
    )


def last(response):
    return json.loads(response.text.splitlines()[-1])


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": None},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.com", "Origin": "http://example.com"},
    ],
)
def test_no_other_site_can_drive_it(server, model, headers):
    assert post(server, "judge", {"head": "topic"}, **headers).status_code == 403
    assert model.requests == []


def test_a_rebound_name_cannot_read_it(server):
    assert (
        httpx.get(server.url, headers={"Host": f"example.com:{server.server_port}"}, verify=False).status_code
        == 403
    )


def test_bad_input_is_named(server):
    assert post(server, "judge", ["x"]).status_code == 400
    assert "neither a pull request" in last(post(server, "judge", {"pull": "x"}))[1]
    assert "is not in" in last(post(server, "judge", {"head": "nope"}))[1]
    assert "no longer kept" in last(post(server, "decide", {"judgment": "x"}))[1]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser_it_judges_decides_again_and_shows_markup_as_text(server, model, github):
    from playwright.sync_api import expect, sync_playwright

    pull = github.repo("octo/shop", {"a.js": "1\n"}).open_pull({"a.js": "2\n"}, title="From GitHub")
    model.answers |= {"scoped": 0.8, "breaks": 0.2}
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(server.url)
        page.select_option("[name=head]", "topic")
        page.locator("[name=base]").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        word = page.locator("#verdict .word")
        expect(word).to_have_text("approve")
        expect(page.locator("#stages")).to_contain_text("questions")
        expect(page.locator("#verdict .title")).to_have_text(SCRIPT)
        expect(page.locator(".file summary").last).to_contain_text(SCRIPT)
        expect(page.locator(".diff .added").first).to_contain_text(SCRIPT)
        expect(page.locator(".diff .added + .marks")).to_contain_text("debt_marker")
        assert (page.title(), page.locator("main script, main img").count()) == ("prgate", 0)

        page.select_option("[name=profile]", "strict")
        expect(word).to_have_text("needs-human")
        expect(page.locator("#config")).to_contain_text('profile = "strict"')
        expect(page.locator("[name=approve_at]")).to_have_value("0.9")
        page.get_by_label("breaks: deny at").fill("0.2")
        expect(word).to_have_text("deny")
        expect(page.locator("#config")).to_contain_text("[questions.breaks] deny_at = 0.2")
        assert len(model.requests) == 2

        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.fill("[name=pull]", pull.url)
        page.keyboard.press("Enter")
        expect(page.locator("#verdict .title")).to_have_text("From GitHub")
    assert errors == []
    assert all(url.startswith(server.url) for url in asked)
