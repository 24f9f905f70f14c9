"""The handlers as they wire themselves up, and the operator's commands, on moto."""

import io
import json
import re
from pathlib import Path

import boto3
import pytest

from prgate.aws.secrets import Secrets
from prgate.cli.main import main
from tests.fakes.stack import ENV, EVIL, GOOD, RISKY, load_handler, sqs_event


@pytest.fixture
def work(moto_aws, github, model, monkeypatch):
    """Delivers GitHub's events to a stack named prgate, and empties its queue."""
    secrets = Secrets(
        webhook_secret="hook",
        github_app_id=str(github.app.id),
        github_private_key=github.app.pem,
        model_key=model.key,
    )
    boto3.client("secretsmanager").create_secret(Name="secret", SecretString=secrets.dump())
    outputs = {
        "WebhookUrl": "-",
        "SecretId": "secret",
        "TableName": moto_aws.table,
        "QueueUrl": moto_aws.jobs,
    }
    template = {
        "Parameters": {"AllowedOwners": {"Type": "String", "Default": "octo"}},
        "Resources": {},
        "Outputs": {name: {"Value": value} for name, value in outputs.items()},
    }
    boto3.client("cloudformation").create_stack(StackName="prgate", TemplateBody=json.dumps(template))
    queues = {"PRGATE_QUEUE_URL": moto_aws.jobs, "PRGATE_DEAD_LETTER_QUEUE_URL": moto_aws.dead}
    for name, value in (ENV | queues | {"PRGATE_MODEL_URL": model.url}).items():
        monkeypatch.setenv(name, value)
    webhook, worker = load_handler("webhook", {}), load_handler("worker", {})
    worker.logger.registered_handler.stream = io.StringIO()

    def run():
        for event in github.take_events():
            headers, body = event.signed("hook")
            webhook.handler({"headers": headers, "body": body.decode()}, None)
        while found := moto_aws.sqs.receive_message(QueueUrl=moto_aws.jobs, AttributeNames=["All"]).get(
            "Messages"
        ):
            if not worker.handler(sqs_event(found[0]), None)["batchItemFailures"]:
                moto_aws.sqs.delete_message(QueueUrl=moto_aws.jobs, ReceiptHandle=found[0]["ReceiptHandle"])

    yield run
    worker.worker.access.close()


@pytest.fixture
def prgate(capsys):
    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(arg) for arg in args])
        return ended.value.code, "".join(capsys.readouterr())

    return run


def test_every_item_has_a_format_version_and_an_end_and_is_in_the_docs(work, moto_aws, github, model, bank):
    pull = bank.open_pull(GOOD)
    pull.push(EVIL)
    pull.review("reviewer")
    work()
    model.fail(503)
    waiting = bank.open_pull(RISKY, fork=True)
    work()
    load_handler("sweeper", {}).handler({}, None)

    items = moto_aws.items()
    kinds = {item["pk"]["S"].partition("#")[0] for item in items}
    documented = set(
        re.findall(r"^\| `(\w+)", (Path(__file__).parents[2] / "docs/storage.md").read_text(), re.M)
    )
    assert [bank.check(each.head).conclusion for each in (pull, waiting)] == ["failure", None]
    assert all(item["format"] == {"N": "1"} and "expires" in item for item in items)
    assert kinds == {
        "checks",
        "repo",
        "name",
        "owner",
        "pull",
        "commit",
        "verdicts",
        "reply",
        "model",
        "budget",
        "reminders",
        "sweeper",
    }
    assert kinds <= documented


def test_explain_prints_each_verdict_and_what_another_config_decides(work, prgate, model, bank, tmp_path):
    pull = bank.open_pull(RISKY)
    work()
    pull.review("reviewer")
    work()
    model.reset()
    lenient = tmp_path / "lenient.toml"
    lenient.write_text("[questions.breaks]\nhold_at = 0.95\n")

    code, text = prgate("explain", pull.ref.upper(), "--config", lenient)
    assert (code, re.findall(r"UTC: (\w+)", text)) == (0, ["failed", "passed"])
    assert "breaks" in text and "reviewer" in text
    assert text.count("lenient.toml: approve") == 2

    records = json.loads(prgate("explain", pull.url, "--json")[1])
    assert [(each["verdict"], each["passes"]) for each in records] == [
        ("needs-human", False),
        ("needs-human", True),
    ]
    assert model.requests == []


def test_the_owners_report_counts_each_pull_request_once_and_each_payment_once(
    work, prgate, github, model, bank
):
    held, signed, fixed = (bank.open_pull({f"{name}.txt": "RISKY\n"}) for name in "abc")
    bank.open_pull(EVIL)
    shop = github.repo("octo/shop", {"app.txt": "one\n"})
    shop.open_pull(GOOD)
    work()
    signed.review("reviewer")
    fixed.push({"c.txt": "fine\n"})
    work()
    shop.rename("octo/store")
    shop.open_pull(RISKY)
    work()
    paid = {}  # by commit
    for pull in (*bank.pulls.values(), *shop.pulls.values()):
        for record in json.loads(prgate("explain", pull.ref, "--json")[1]):
            paid[record["subject"]["head_sha"]] = record["model"]["cost_usd"]
    asked = len(github.asked()), len(model.requests)

    report = json.loads(prgate("report", "--org", "Octo", "--json")[1])
    keys = ("repo", "mode", "pulls", "approved", "needs_human", "denied", "signed_off", "overridden")
    assert [tuple(row[key] for key in keys) for row in report["repositories"]] == [
        ("octo/bank", "enforce", 4, 1, 2, 1, 1, 0),
        ("octo/store", "shadow", 2, 1, 1, 0, 0, 0),
    ]
    assert report["total"]["holds"][0] == {"rule": "breaks", "pulls": 3, "alone": 3, "signed_off": 1}
    assert report["total"]["cost_usd"] == pytest.approx(sum(paid.values())) != 0
    assert bank.check(held.head).conclusion == "action_required"

    code, text = prgate("report", "--org", "octo", "--since", "1d")
    assert code == 0
    assert text.startswith("prgate approved 2 of 6 pull requests (33")
    assert re.search(r"store \(shadow\) +breaks \(1\) +2 +50", text)
    assert (len(github.asked()), len(model.requests)) == asked
    assert "no verdict for a repository of oct" in prgate("report", "--org", "oct")[1]
    assert "since 2999-01-01" in prgate("report", "--org", "octo", "--since", "2999-01-01")[1]


def test_rejudge_enqueues_one_pull_request_or_all_that_are_open(work, prgate, model, bank):
    model.fail(402)
    pulls = [bank.open_pull({"app.txt": text}) for text in "abc"]
    pulls[2].close()
    work()
    model.reset()

    def conclusions():
        work()
        return [run and run.conclusion for run in (bank.check(pull.head) for pull in pulls)]

    assert prgate("rejudge", pulls[0].ref) == (0, "Queued octo/bank#1.\n")
    assert conclusions() == ["success", "action_required", None]
    assert prgate("rejudge", "octo/bank")[0] == 0
    assert conclusions() == ["success", "success", None]


def test_bad_input_gets_one_line_and_exit_2(work, prgate):
    for args, cause in {
        ("explain", "octo/bank"): "neither owner/repo#N",
        ("explain", "octo/bank#9"): "holds no verdict",
        ("explain", "octo/bank#9", "--config", "absent.toml"): "absent.toml",
        ("explain", "octo/bank#9", "--stack", "other"): "no stack named other",
        ("report", "--org", "octo/bank"): "name of a user or an organisation",
        ("report", "--org", "octo", "--write"): "does not go with --write",
        ("report", "octo/bank", "--org", "octo"): "does not go with a repository",
        ("rejudge", "bank"): "neither owner/repo#N",
        ("rejudge", "someone/else"): "AllowedOwners",
    }.items():
        code, text = prgate(*args)
        assert (code, text.count("\n"), cause in text) == (2, 1, True), text
