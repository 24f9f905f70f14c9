"""Our requests, and the fake's replies and webhooks, against GitHub's own descriptions of its API."""

import json
from pathlib import Path

import httpx
import pytest
from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

from prgate.github import (
    GitHub,
    GitHubTree,
    actions_policies,
    artifacts,
    checks,
    comments,
    commits,
    hooks,
    manifest,
    merge_queue,
    org_file,
    other_checks,
    pulls,
    read_change,
    reviews,
    snapshot,
)
from tests.fakes.github import api_actions, submodule
from tests.fakes.github.routing import ROUTES

DESCRIPTIONS = Path(__file__).parents[2] / ".tools/github"
NOT_IN_THE_DESCRIPTION = ("/graphql", "/codeload/", "/settings/apps/new", "/downloads/", "/_storage/")

pytestmark = pytest.mark.slow


def described(name):
    if not (DESCRIPTIONS / name).exists():
        pytest.skip("`make test-github` fetches GitHub's descriptions of its API")
    return (DESCRIPTIONS / name).read_text()


def with_nulls(node):
    """OpenAPI's `nullable`, in the words of JSON Schema."""
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node


class Description:
    def __init__(self):
        self.root = json.loads(described("api.github.com.json"), object_hook=with_nulls)
        # It says that an account is a user and an enterprise at once, which none is.
        account = self.root["components"]["schemas"]["installation"]["properties"]["account"]["anyOf"][1]
        account["anyOf"] = account.pop("allOf")
        self._validator = Draft4Validator(self.root)

    def resolve(self, node):
        *_, kind, name = node.get("$ref", "/").split("/")
        return self.root["components"][kind][name] if name else node

    def problems(self, holder, value):
        """`holder` is a request body or a response."""
        schema = self.resolve(holder)["content"]["application/json"]["schema"]
        error = best_match(self._validator.evolve(schema=schema).iter_errors(value))
        return [f"{error.json_path}: {error.message[-200:]}"] if error else []

    def exchange_problems(self, request):
        operation = self.root["paths"][request.template][request.method.lower()]
        parameters = {p["name"]: p for p in map(self.resolve, operation.get("parameters", []))}
        problems = [f"no parameter {name}" for name in request.query if name not in parameters]
        for name, value in request.query.items():
            if value not in parameters.get(name, {}).get("schema", {}).get("enum", [value]):
                problems.append(f"{name} cannot be {value}")
        if request.raw:
            problems += self.problems(operation["requestBody"], request.json)
            # Most bodies allow unknown keys, which would let a misspelt one through.
            known = json.dumps(self.resolve(operation["requestBody"]))
            problems += [f"no key {key}" for key in request.json if f'"{key}"' not in known]
        if (response := operation["responses"].get(str(request.status))) is None:
            problems.append(f"no status {request.status}")
        elif "content" in self.resolve(response):
            problems += self.problems(response, request.reply.body)
        return [f"{request.method} {request.template}: {problem}" for problem in problems]


@pytest.fixture(scope="module")
def description():
    return Description()


def live(github):
    """Every act of the fake's people."""
    shop = github.repo(files={f"f{n}": f"{n}\n" for n in range(30)} | {"d/lib": submodule("1" * 40)})
    shop.require("tests", app_id=1)
    shop.require("legacy", classic=True)
    merged = shop.open_pull({"m": "m\n"})
    merged.merge()
    body = f"Fixes #{shop.open_issue('Slow')}"
    pull = shop.open_pull({"f1": None, "moved": "1\n", "f2": "two\n"}, body=body, fork=True)
    shop.push({"later": "\n"}, "other")
    shop.open_pull({"s": "s\n"}, base="other", stack_base="main", body=None)
    pull.push({f"f{n}": b"\0" for n in range(3, 7)})
    pull.dismiss(pull.review("reviewer"))
    pull.rebase()
    pull.edit(title="Better")
    for act, there, back in [(pull.retarget, "other", "main"), (pull.set_draft, True, False)]:
        act(there)
        act(back)
    pull.close()
    pull.reopen()
    pull.label("old")
    pull.edit_comment(pull.comment("stranger", "Hi"), "Hello")
    shop.rerequest(shop.ci(pull.head, "tests", "failure"))
    shop.allow_events("push")
    shop.set_default_branch("other"), shop.set_default_branch("main")
    shop.rename("octo/store"), shop.rename("acme/store")
    github.log_delivery(github.events[0], 0)
    return shop, pull


def call_everything(github, shop, pull):
    app, person = github.app_client(), github.client()
    repo, own = app.repo(shop.name), person.repo(shop.name)
    read_change(repo, pull.number)
    assert snapshot.read_snapshot(repo, pull.number)
    GitHubTree(github.client(None).repo(shop.name), pull.head).read(f"f{n}" for n in range(30))
    GitHubTree(repo, pull.head).read(["m"])
    list(repo.pages(f"/pulls/{pull.number}/files", commits.ListedFile))
    repo.get(f"/issues/{pull.number}", dict)
    pulls.get_repo(repo), pulls.open_pulls(repo, "main"), list(pulls.closed_pulls(repo))
    pulls.issue_events(repo, pull.number)
    assert pulls.open_pull_heads(repo)
    github.repo("acme/.github", {"prgate-org.toml": "\n"})
    assert org_file.read_org_file(repo.github.for_owner(), "acme").data
    list(commits.branch_commits(repo, "main", pulls.get_pull(repo, pull.number).created_at))
    merge_queue.pulls_in_group(repo, merge_queue.MergeGroup(**vars(shop.enqueue(pull))))

    output = checks.CheckOutput("Title", "Summary", [checks.Annotation("f2", 1, "warning", "Rule", "Why")])
    run = checks.put_check(repo, pull.head, "prgate", None, output, external_id="1", details_url=pull.url)
    checks.put_check(repo, pull.head, "prgate", "action_required", output, run=run, text="More")
    checks.find_check(repo, pull.head, "prgate", app.id())
    checks.put_status(own, pull.head, "prgate", "failure", "Why")
    other_checks.other_checks(repo, "main", other_checks.read_results(repo, pull.head))
    actions_policies.allowed_events(own, "ci.yml"), commits.commit_authors(repo, pull.head)
    repo.get(f"/git/commits/{pull.head}", dict)
    for writer in (
        repo,
        own,
        GitHub(github.url, github.workflow_token(shop, pull_requests="write")).repo(shop.name),
    ):
        for body in ("<!-- m --> one", "<!-- m --> two"):
            comments.put_sticky(writer, pull.number, "<!-- m -->", body)
    comments.set_labels(repo, pulls.get_pull(repo, pull.number), ["new"], ["old", "new"])
    reviews.post_review(repo, pull.number, pull.head, "Notes", [reviews.InlineComment("f2", 1, "Here")])
    reviews.list_review_comments(repo, pull.number)
    approval = reviews.submit_approval(repo, pull.number, pull.head, "Proven")
    reviews.edit_review(repo, pull.number, approval.id, "Still proven")
    repo.get(f"/pulls/{pull.number}/reviews/{approval.id}", dict)
    reviews.dismiss_review(repo, pull.number, approval.id, "No longer")
    api_actions.upload(shop, pull.head, "report", "{}")
    artifacts.read_artifact(repo, artifacts.artifacts_of(repo, "report", pull.head)[0], 1 << 20)

    list(app.repositories(app.installations()[0].id))
    hooks.set_hook_config(app, "https://example.com/hook", "secret"), hooks.get_hook_config(app)
    hook = [hooks.put_repo_hook(own, "https://example.com/hook", "secret") for _ in range(2)][-1]
    for client, path in [(app, hooks.APP_HOOK), (person, hooks.hook_path(own, hook.id))]:
        hooks.redeliver(client, next(hooks.deliveries(client, hook=path)).id, path)
    form = {
        "manifest": json.dumps(manifest.manifest("Gate", "https://example.com/hook", "http://127.0.0.1/back"))
    }
    for organization in (None, "octo"):
        back = httpx.post(manifest.form_url(github.url, "state", organization), data=form).headers["location"]
    manifest.convert(github.client(None), httpx.URL(back).params["code"])


@pytest.fixture
def traffic(github):
    github.keep_replies = True
    call_everything(github, *live(github))
    return github


def test_every_route_is_used_as_described_and_answers_as_described(description, traffic):
    used = {(request.method, request.template) for request in traffic.requests}
    # The routes that only ever get an empty body, as a probe, have no exchange to check.
    routes = {(how, path) for how, _, path, *_, handler in ROUTES if handler is not api_actions._empty_write}
    assert routes == used

    rest = [r for r in traffic.requests if not any(part in r.path for part in NOT_IN_THE_DESCRIPTION)]
    assert sorted({problem for request in rest for problem in description.exchange_problems(request)}) == []


def test_every_webhook_is_as_described(description, traffic):
    problems = set()
    for event in traffic.events:
        name = "-".join(filter(None, [event.name, event.action])).replace("_", "-")
        body = description.root["x-webhooks"][name]["post"]["requestBody"]
        problems |= {f"{name}: {problem}" for problem in description.problems(body, event.payload)}

    assert len({(event.name, event.action) for event in traffic.events}) == 19
    assert sorted(problems) == []


def test_the_check_itself_finds_a_wrong_request_and_a_wrong_reply(description, traffic):
    request = traffic.asked("POST", "/check-runs")[0]
    request.json["conclusoin"] = request.json.pop("name")
    del request.reply.body["head_sha"]

    assert len(description.exchange_problems(request)) == 3


def test_every_graphql_query_fits_githubs_schema(traffic):
    graphql = pytest.importorskip("graphql")
    schema = graphql.build_schema(described("schema.graphql"), assume_valid=True)
    queries = {request.json["query"] for request in traffic.asked("POST", "/graphql")}

    assert all(
        any(word in query for query in queries) for word in ("viewer", "Blob", "closingIssues", "Rollup")
    )
    assert [error for query in queries for error in graphql.validate(schema, graphql.parse(query))] == []
