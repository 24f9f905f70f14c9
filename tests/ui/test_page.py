"""The routes of `prgate ui`, as another program sees them."""

import json
import re
from contextlib import ExitStack

import httpx
import pytest

from prgate.domain.config import CONFIG_PATH, Config
from prgate.policy import questions_hash


@pytest.fixture
def server(repo, serve):
    repo.propose({"a.js": "one()\n"}, {"a.js": "two()\n"})
    return serve("--no-referee")


def post(server, path, fields, **headers):
    headers = {"Origin": server.url.rstrip("/")} | headers
    return httpx.post(
        server.url + path,
        json=fields,
        headers={k: v for k, v in headers.items() if v},
        verify=False,
        timeout=None,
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
    assert "no branch can have" in last(post(server, "judge", {"head": "a\0"}))[1]
    assert "no such sample" in last(post(server, "judge", {"sample": "x"}))[1]
    assert "no longer kept" in last(post(server, "decide", {"judgment": "x"}))[1]


def key_of(server):
    html = last(post(server, "judge", {"head": "topic"}))[1]
    return {"judgment": re.search(r'name="judgment" value="(.+?)"', html)[1]}


def test_a_band_replaces_the_organisations_calibration_and_the_page_says_so(repo, serve, tmp_path):
    repo.propose({}, {"a.js": "two()\n"})
    fit = f'model_version = "jev-1.13.0"\nquestions_hash = "{questions_hash(Config())}"\n'
    (tmp_path / "org.toml").write_text(f"[calibration]\napprove_at = 0.6\ndeny_at = 0.1\n{fit}")
    server = serve("--no-referee", "--org-config", tmp_path / "org.toml")
    judgment = key_of(server)
    assert last(post(server, "decide", judgment))[1]["bands"] == {"approve_at": 0.6, "deny_at": 0.1}
    decision = last(post(server, "decide", judgment | {"approve_at": "0.7"}))[1]
    assert decision["bands"] == {"approve_at": 0.7, "deny_at": 0.25}
    assert "<code>approve_at = 0.7\n</code>" in decision["html"]
    assert "[calibration] no longer applies" in decision["html"]


def test_a_broken_config_holds_and_cannot_be_tuned_into_an_approval(repo, serve):
    repo.propose({CONFIG_PATH: "mdoe = 1"}, {"z.js": "two()\n"})
    server = serve("--no-referee")
    events = dict(map(json.loads, post(server, "judge", {"head": "topic"}).text.splitlines()))
    assert ("config_invalid" in events["judgment"], "<input" in events["judgment"]) == (True, False)
    assert last(post(server, "decide", {"judgment": events["address"]}))[0] == "error"


def test_a_lockfile_comes_last_and_is_folded_away(repo, serve):
    repo.propose({"uv.lock": "version = 1\n"}, {"uv.lock": "version = 1\n\n", "z.js": "two()\n"})
    html = last(post(serve("--no-referee"), "judge", {"head": "topic"}))[1]
    files = re.findall(r'class="card file" (\w*)>\s*<summary><code>(.+?)<', html)
    assert files == [("open", "z.js"), ("", "uv.lock")]


def test_decide_gives_a_decision_or_only_an_error(server):
    judgment = key_of(server)
    kind, decision = last(post(server, "decide", judgment | {"profile": "strict", "malicious.deny_at": ""}))
    assert (kind, decision["verdict"]) == ("decision", "approve")
    assert decision["bands"] == {"approve_at": 0.9, "deny_at": 0.1}
    assert "[questions.malicious]\ndeny_at = false" in decision["html"]

    for text in ("0.5-", "nan", "inf", "1_0", "-0.1", "1.01", "0.5.1", "\u0660"):
        refused = post(server, "decide", judgment | {"breaks.deny_at": text})
        assert refused.json() == ["error", "breaks: deny at: Type a number from 0 to 1."]
    both = last(post(server, "decide", judgment | {"approve_at": "0.2", "deny_at": "0.1"}))
    assert both[1]["bands"] == {"approve_at": 0.2, "deny_at": 0.1}


def test_two_tabs_that_judge_one_change_at_once_share_the_judgment(server, model, release):
    origin = {"Origin": server.url.rstrip("/")}
    with (
        httpx.Client(base_url=server.url, headers=origin, verify=False, timeout=None) as client,
        ExitStack() as stack,
    ):
        replies = [stack.enter_context(client.stream("POST", "judge", json={"head": "topic"})) for _ in "ab"]
        lines = [reply.iter_lines() for reply in replies]
        keys = {next(line for line in each if line.startswith('["address"')) for each in lines}
        release.set()
        assert [json.loads(list(each)[-1])[0] for each in lines] == ["judgment"] * 2
    assert (len(keys), len(model.asked("breaks"))) == (1, 1)
