import json
import math
import os
import time
from datetime import UTC, datetime

import httpx
import pytest

from prgate.domain.errors import GitHubError, InputError
from prgate.github import App, GitHub, GitHubTree, PullRef, hooks, hosts, manifest, parse_pull_ref
from prgate.github.branches import BranchRule
from prgate.github.cache import LruCache
from prgate.github.checks import CheckRun
from prgate.github.comments import Comment, add_comment, list_comments
from prgate.github.commits import CommitComparison
from prgate.github.issues import linked_issues
from prgate.github.merge_queue import MergeGroup
from prgate.github.pulls import Pull, get_pull, get_repo, permission_of
from prgate.github.reviews import PullReview, ReviewComment
from tests.fakes.github import submodule, symlink


@pytest.fixture
def pull(github):
    return github.repo().open_pull({"a.py": "a\n"})


@pytest.fixture
def shop(github, pull):
    return github.client().repo("octo/shop")


def failure(call, *args):
    with pytest.raises(GitHubError) as raised:
        call(*args)
    return raised.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("octo/shop#7", PullRef("octo/shop", 7)),
        (
            " https://www.GitHub.com/octo/my.shop/pull/7/files?w=1#x\n",
            PullRef("octo/my.shop", 7, "github.com"),
        ),
        (
            "https://git.example.com:8443/o_x/.github/pull/12",
            PullRef("o_x/.github", 12, "git.example.com:8443"),
        ),
        *((text, None) for text in (".", "octo/shop", "octo/..#1", "../shop#1", "octo/shop#0", "o/s#\u0661")),
        ("https://github.com/octo/shop/issues/7", None),
        ("https://github.com@example.com/octo/shop/pull/7", None),
        ("https://github.com/octo/shop/pull/7x", None),
    ],
)
def test_a_pull_request_is_named_by_its_url_or_in_short(text, expected):
    assert parse_pull_ref(text) == expected


@pytest.mark.parametrize(
    ("host", "api", "graphql"),
    [
        ("github.com", "https://api.github.com", "https://api.github.com/graphql"),
        ("octo.ghe.com", "https://api.octo.ghe.com", "https://api.octo.ghe.com/graphql"),
        ("api.example.com", "https://api.example.com/api/v3", "https://api.example.com/api/graphql"),
    ],
)
def test_each_kind_of_github_has_its_urls(host, api, graphql):
    assert (hosts.api_url_of(host), hosts.graphql_url(api), hosts.web_url(api)) == (
        api,
        graphql,
        f"https://{host}",
    )


def test_a_token_goes_neither_over_plain_http_nor_to_a_pasted_host():
    for url in ("http://example.com", "example.com", "https://user:password@example.com", "https://a:99999"):
        with pytest.raises(InputError, match="API URL"):
            GitHub(url, "token")
    with pytest.raises(InputError, match=r"set GITHUB_API_URL=https://example\.com/api/v3"):
        GitHub.from_env("example.com", {"GITHUB_TOKEN": "token"})


def test_the_token_comes_from_the_environment_and_else_from_gh(github, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert GitHub.from_env().anonymous

    (tmp_path / "gh").write_text(f"#!/bin/sh\necho {github.user_token('reviewer')}\n")
    (tmp_path / "gh").chmod(0o755)
    assert GitHub.from_env().login() == "reviewer"
    assert GitHub.from_env(env=os.environ | github.env()).login() == "maintainer"


def test_pages_are_followed_on_a_server_of_ones_own_too(github, pull):
    for n in range(5):
        pull.comment("stranger", str(n))
    github.limits.page = 2
    repo = GitHub(github.enterprise_url, github.token).repo("octo/shop")

    assert [comment.body for comment in list_comments(repo, 1)] == list("01234")
    assert github.requests[-1].path.startswith("/repositories/")


@pytest.mark.parametrize(("status", "header"), [(200, "link"), (301, "location")])
def test_a_link_to_another_host_is_not_followed(github, shop, status, header):
    elsewhere = github.url.replace("127.0.0.1", "localhost") + "/user"
    value = f'<{elsewhere}>; rel="next"' if header == "link" else elsewhere
    github.fail("GET", "/comments", status, body=[], headers={header: value})

    assert "another host" in str(failure(list_comments, shop, 1))
    assert len(github.requests) == 1


def test_pages_that_go_round_are_an_error(github, shop):
    github.fail("GET", "", 200, body=[], headers={"link": f'<{github.url}/x>; rel="next"'}, times=math.inf)

    assert "circle" in str(failure(list_comments, shop, 1))


def test_a_renamed_repository_is_followed_and_a_write_stays_a_write(github, pull):
    github.renamed["octo/old"] = pull.repo
    repo = github.client().repo("octo/old")
    add_comment(repo, 1, "Hello")

    assert (get_pull(repo, 1).number, pull.comments[0].body) == (1, "Hello")


@pytest.mark.parametrize(
    ("status", "body", "transient"),
    [
        *((status, {"message": "No"}, False) for status in (400, 401, 403, 410, 451)),
        (422, {"message": "Failed", "errors": ["one", {"code": "two"}]}, False),
        (500, b"<html>", True),
        (503, [], True),
        (None, b"", True),
        (200, b'{"id": 1', True),
        (200, {"id": "not a number"}, False),
    ],
)
def test_an_error_says_whether_to_try_again(github, shop, status, body, transient):
    github.fail(status=status, body=body, times=math.inf)
    error = failure(get_repo, shop)

    assert (error.transient, error.retry_after) == (transient, None)
    assert "GET /repos/octo/shop" in str(error)


def test_a_read_is_tried_again_at_once_and_a_write_never(github, shop, pull):
    github.fail("GET"), github.fail("GET", status=None)
    github.fail("POST", landed=True)

    assert get_pull(shop, 1).number == 1
    assert failure(add_comment, shop, 1, "Once").transient
    assert len(pull.comments) == 1


def test_both_rate_limits_say_how_long_to_wait_and_nothing_sleeps(github, shop):
    github.rate_limit(seconds=600)
    github.rate_limit(seconds=45, secondary=True)
    github.fail(status=403, body={"message": "You have exceeded a secondary rate limit."})
    github.fail(status=429, body=b"")
    errors = [failure(get_repo, shop) for _ in range(4)]

    assert all(error.transient and not error.forbidden for error in errors)
    assert [error.retry_after for error in errors] == [pytest.approx(600, abs=30), 45, 60, 60]
    assert len(github.requests) == 4


def test_a_caller_that_would_rather_wait_goes_on_from_the_page_that_was_limited(github, shop, pull):
    pull.comment("kim", "one"), pull.comment("kim", "two")
    github.limits.page, waits = 1, []
    github.rate_limit(seconds=45, secondary=True, after=1)
    github.fail("POST", "/graphql", 200, body={"errors": [{"type": "RATE_LIMITED"}]})
    shop.github.on_limit = lambda error: waits.append(error.retry_after)

    assert [comment.body for comment in list_comments(shop, 1)] == ["one", "two"]
    assert linked_issues(shop, 1) == ((), None)
    assert waits == [45, 60]


def test_githubs_words_reach_an_error_as_one_short_line(github, shop):
    github.fail(status=422, body={"message": "a\n::error::\x1b[2J" + "b" * 5000})
    message = str(failure(get_repo, shop))

    assert message.isprintable()
    assert len(message) < 400


def test_an_apps_token_reaches_one_repository_and_is_kept_until_it_is_refused(github, pull):
    github.repo("octo/secret", private=True)
    app = github.app_client()
    for _ in range(3):
        get_pull(app.repo("octo/shop", github.app.installation_id), 1)
    assert len(github.asked("POST", "/access_tokens")) == 1

    client = app.repo("octo/shop", github.app.installation_id).github
    assert failure(get_repo, client.repo("octo/secret")).absent
    github.tokens.clear()
    assert get_pull(client.repo("octo/shop"), 1).number == 1


def test_a_token_near_its_end_is_replaced(github, pull):
    soon = datetime.fromtimestamp(time.time() + 60, UTC).isoformat()
    github.fail("POST", "/access_tokens", 201, body={"token": github.token, "expires_at": soon})
    repo = github.app_client().repo("octo/shop")
    for _ in range(3):
        get_pull(repo, 1)

    assert len(github.asked("POST", "/access_tokens")) == 2


def test_a_permission_that_the_installation_lacks_fails_only_what_needs_it(github, pull):
    github.app.accepted = {
        "metadata": "read",
        "pull_requests": "read",
        "contents": "write",
        "members": "read",
    }
    repo = github.app_client().repo("octo/shop")

    assert get_pull(repo, 1).number == 1
    assert github.tokens[repo.github.bearer()].permissions == dict.fromkeys(
        ("metadata", "pull_requests", "contents"), "read"
    )
    assert "it needs pull_requests=write" in str(failure(add_comment, repo, 1, "Hello"))


def test_an_app_says_when_it_is_not_installed_or_its_key_is_no_key(github, pull):
    github.app.installed_on = set()

    assert "not installed on octo/shop" in str(failure(get_pull, github.app_client().repo("octo/shop"), 1))
    assert "private key" in str(failure(App(github.url, 1, "nonsense").info))
    assert App(github.url, github.app.client_id, github.app.pem).id() == github.app.id


def test_a_manifest_becomes_a_working_app_and_its_code_is_never_shown(github):
    wanted = manifest.manifest("My Gate", "https://example.com/hook", "http://127.0.0.1/back")
    page = httpx.post(manifest.form_url(github.url, "s t", "octo"), data={"manifest": json.dumps(wanted)})
    back = httpx.URL(page.headers["location"]).params
    new = manifest.convert(github.client(None), back["code"])

    assert (back["state"], App(github.url, new.id, new.pem).login()) == ("s t", "my-gate[bot]")
    assert new.webhook_secret not in repr(new)
    assert back["code"] not in str(failure(manifest.convert, github.client(None), back["code"]))


def test_only_events_that_never_got_through_are_delivered_again(github, pull):
    pull.push({"b": "b"}), pull.close(), pull.reopen()
    fine, timed_out, mended, hopeless = github.take_events()
    for event, code in [
        (fine, 202),
        (timed_out, 0),
        (mended, 500),
        (mended, 202),
        (hopeless, 502),
        (hopeless, 502),
    ]:
        github.log_delivery(event, code)
    github.limits.page = 4
    app = github.app_client()
    for delivery in hooks.undelivered(hooks.deliveries(app), max_attempts=2):
        hooks.redeliver(app, delivery.id)

    assert [event.guid for event in github.events] == [timed_out.guid]


def test_a_repositorys_webhook_is_added_once(github, shop, pull):
    for secret in ("first", "second"):
        hooks.put_repo_hook(shop, "https://example.com/hook", secret)

    assert [hook["config"]["secret"] for hook in pull.repo.hooks] == ["second"]


def test_roles_map_to_permissions(github, shop, pull):
    pull.repo.collaborators |= {"kim": "maintain", "lee": "triage"}
    github.fail("GET", "/nobody/", 404)
    expected = {
        "maintainer": "admin",
        "kim": "write",
        "lee": "read",
        "renovate[bot]": "read",
        "nobody": "none",
    }

    assert {login: permission_of(shop, login) for login in expected} == expected


FILES = {f"d{n % 3}/e{n % 2}/f{n}": f"{n}\n" for n in range(30)}


def test_a_listing_that_github_cuts_short_is_completed_folder_by_folder(github):
    sha = github.repo(files=FILES | {"top": symlink("d0"), "lib": submodule("1" * 40)}).branches["main"]
    whole = GitHubTree(github.client().repo("octo/shop"), sha).entries()
    github.limits.tree_entries = 8

    assert GitHubTree(github.client().repo("octo/shop"), sha).entries() == whole
    github.limits.tree_entries = 4
    assert "more files than" in str(failure(GitHubTree(github.client().repo("octo/shop"), sha).entries))


def test_two_names_that_github_spells_alike_are_an_error(github):
    sha = github.repo(files={os.fsdecode(name): name for name in (b"a\xfe", b"a\xff")}).branches["main"]

    assert "one name" in str(failure(GitHubTree(github.client().repo("octo/shop"), sha).entries))


@pytest.mark.parametrize(
    ("login", "tarballs", "graphql", "requests"),
    [("author", True, True, 4), ("author", True, False, 6), (None, True, True, 5), (None, False, True, 37)],
)
def test_many_files_come_in_few_requests_and_every_road_gives_the_same_bytes(
    github, login, tarballs, graphql, requests
):
    files = {name: text.encode() for name, text in FILES.items()} | {
        ".gitattributes": b"hidden export-ignore\nrewritten export-subst\n",
        "hidden": b"payload\n",
        "rewritten": b"$Format:%s$\n",
        "binary": b"\0\1",
        "latin": b"caf\xe9",
        "empty": b"",
    }
    sha = github.repo(files=files | {"lib": submodule("1" * 40)}).branches["main"]
    github.tarballs, github.graphql = tarballs, graphql
    tree = GitHubTree(github.client(login).repo("octo/shop"), sha)

    assert tree.read([*files, "lib", "absent"]) == tree.read(files) == files
    assert len(github.requests) == requests


def test_contents_that_do_not_match_their_id_are_refused(github):
    sha = github.repo(files={"a": "real"}).branches["main"]
    github.fail("GET", "/blobs/", 200, body={"content": "ZmFrZQ=="})

    assert failure(GitHubTree(github.client().repo("octo/shop"), sha).read, ["a"]).transient


def test_memory_drops_what_was_used_longest_ago():
    recent = LruCache(3000)
    for key in "abc":
        recent.put(key, key, 1000)
        recent.get("a")

    assert [recent.get(key) for key in "abc"] == ["a", None, "c"]


def test_recorded_replies_and_webhooks_fit_our_models(test_data):
    def load(name):
        return json.loads((test_data / "github" / name).read_bytes())

    shapes = {"pull_request": Pull, "check_run": CheckRun, "merge_group": MergeGroup, "review": PullReview}
    payloads = [load(f"webhooks/{path.name}") for path in (test_data / "github/webhooks").iterdir()]
    parsed = [
        shape(**p[key])
        for p in payloads
        for key, shape in (shapes | {"comment": Comment}).items()
        if key in p
    ]
    assert len(parsed) == 16

    assert Pull(**load("api/pull.ghost-author.json")).author == "ghost"
    assert len(CommitComparison(**load("api/compare.small.json")).files) == 6
    assert PullReview(**load("api/reviews.null-user.json")[0]).user is None
    assert [BranchRule(**rule).checks for rule in load("api/rules.branch.json")] == [(), (), ()]
    assert all(ReviewComment(**each).path for each in load("api/review-comments.multiline.json"))
    assert len(hooks.undelivered(hooks.Delivery(**each) for each in load("api/app.deliveries.json"))) == 2
    assert CheckRun(**load("api/check-run.created.json")).completed
