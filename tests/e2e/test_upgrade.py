"""A stack of the last release, with work in every state, is upgraded as the manual says."""

import json

import pytest

from tests.e2e.deployment import Deployment
from tests.e2e.ministack import RELEASED, ROOT, Ministack
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.fakes.stack import CONFIG, ENFORCE, answer_by_marks
from tests.released.compare import is_within

pytestmark = [
    pytest.mark.e2e,
    pytest.mark.skipif(not (RELEASED / "template.yaml").exists(), reason="this clone lacks the last release"),
]


@pytest.fixture
def released(tmp_path):
    aws, model = Ministack(tmp_path), FakeModel()
    answer_by_marks(model)
    with aws.running(), FakeGitHub() as github:
        stack = Deployment(aws, github, model, "prgate", source=RELEASED, AllowedOwners="octo")
        (key := tmp_path / "app.pem").write_text(github.app.pem)
        app = ("--app-id", str(github.app.id), "--private-key", str(key))
        status, output = stack.prgate("setup", *app, "--no-input", PRGATE_MODEL_KEY=model.key)
        assert status == 0, output
        yield stack
    model.close()


def stored(stack):
    """All that the stack keeps: the table's items, the secret and the number of waiting jobs."""
    pages = stack.aws.client("dynamodb").get_paginator("scan").paginate(TableName=stack.outputs["TableName"])
    items = sorted(json.dumps(item, sort_keys=True) for page in pages for item in page["Items"])
    secret = stack.aws.client("secretsmanager").get_secret_value(SecretId=stack.outputs["SecretId"])
    return items, secret["SecretString"], stack.depth("QueueUrl")


def test_an_upgrade_keeps_verdicts_sign_offs_and_waiting_jobs(released):
    stack, model = released, released.model
    shop = stack.github.repo("octo/shop", {CONFIG: ENFORCE, "app.txt": "one\n"})
    shop.require("prgate", app_id=stack.github.app.id)

    def open_pull(name, mark):
        return shop.open_pull({f"{name}.txt": f"{mark} {name}\n"})

    def checks():
        return {name: (run := shop.check(pull.head)) and run.conclusion for name, pull in pulls.items()}

    marks = {"approved": "fine", "denied": "EVIL"}
    marks |= dict.fromkeys(("held", "reviewed", "overridden", "review waits"), "RISKY")
    pulls = {name: open_pull(name, mark) for name, mark in marks.items()}
    stack.deliver()
    pulls["reviewed"].review("reviewer")
    pulls["overridden"].comment("maintainer", f"/prgate override {pulls['overridden'].head} It is fine")
    stack.deliver()
    model.fail(503)
    pulls["outage"] = open_pull("outage", "fine")
    stack.deliver()
    model.reset()
    answer_by_marks(model)

    stack.switch_worker(on=False)
    pulls["job waits"] = open_pull("job waits", "fine")
    pulls["review waits"].review("reviewer")
    for event in stack.github.take_events():
        assert stack.post(event) in (200, 202)
    before = checks()
    assert before == {
        **dict.fromkeys(("approved", "reviewed", "overridden"), "success"),
        **dict.fromkeys(("held", "review waits", "outage"), "action_required"),
        "denied": "failure",
        "job waits": None,
    }
    kept, outputs = stored(stack), stack.outputs
    history = json.loads(stack.prgate("explain", pulls["reviewed"].ref, "--json")[1])
    assert kept[2] >= 2

    stack.deploy(ROOT)
    stack.switch_worker(on=False)
    assert outputs.items() <= stack.outputs.items()
    assert stored(stack) == kept

    stack.switch_worker(on=True)
    stack.settle()
    stack.sweep()  # takes up the reminder that the outage left
    stack.deliver()
    after = before | dict.fromkeys(("job waits", "review waits", "outage"), "success")
    assert checks() == after

    # The sign-offs still count when everything is judged again, and a push still voids one.
    assert stack.prgate("rejudge", shop.name)[0] == 0
    stack.deliver()
    stack.settle()
    assert checks() == after
    pulls["overridden"].push({"overridden.txt": "RISKY again\n"})
    stack.deliver()
    assert checks() == after | {"overridden": "action_required"}

    own = stack.github.app.login
    for pull in pulls.values():
        assert sum(each.user == own and each.body.startswith("<!--") for each in pull.comments) == 1
    now = json.loads(stack.prgate("explain", pulls["reviewed"].ref, "--json")[1])
    assert is_within(history, now[: len(history)])
    report = json.loads(stack.prgate("report", "--org", "octo", "--json")[1])["total"]
    assert (report["pulls"], report["signed_off"]) == (len(pulls), 2)
    assert (stack.depth("DeadLetterQueueUrl"), stack.failing_checks()) == (0, {})
