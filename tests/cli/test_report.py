import json

import boto3
import pytest

from prgate.aws.items import StoredVerdict
from prgate.aws.secrets import Secrets
from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from prgate.domain.change import Subject
from prgate.domain.config import Config, QuestionConfig
from prgate.domain.errors import ModelError
from prgate.pipeline import failed_record, parse_config, record_of
from prgate.rubric import VERSION
from tests.fakes.evidence import evidence
from tests.fakes.history import REPO, close_pulls, levels, separable


@pytest.fixture
def keep(moto_aws, github):
    """Deploys a stack, and gives a way to store a pull request's verdicts in it."""
    keys = Secrets(github_app_id=str(github.app.id), github_private_key=github.app.pem)
    secret = boto3.client("secretsmanager").create_secret(Name="prgate", SecretString=keys.dump())["ARN"]
    outputs = {"WebhookUrl": "https://stack.example.com", "SecretId": secret, "TableName": moto_aws.table}
    template = {
        "Parameters": {"GitHubApiUrl": {"Type": "String", "Default": github.url}},
        "Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {}}},
        "Outputs": {name: {"Value": value} for name, value in outputs.items()},
    }
    boto3.client("cloudformation").create_stack(StackName="prgate", TemplateBody=json.dumps(template))
    store = Store(DynamoTable(moto_aws.table, moto_aws.dynamodb))

    def put(pull, *records):
        for revision, record in enumerate(records, 1):
            store.repo(REPO).put_verdict(
                pull.number, revision, StoredVerdict(at=pull.created_at, record=record)
            )

    return put


def subject(pull, head=None):
    return Subject(repo=REPO, number=pull.number, base_sha=pull.merge_base, head_sha=head or pull.head)


def record(pull, score, head=None, config=None):
    return record_of(
        evidence(levels(score), subject=subject(pull, head), questions_version=VERSION), config or Config()
    )


@pytest.mark.slow
def test_a_month_in_shadow_mode_is_a_calibration_with_no_model_call(prgate, keep, shop, model, tmp_path):
    close_pulls(shop, rows := separable(26))
    for pull, (_, score, _) in zip(shop.pulls.values(), rows, strict=True):
        keep(pull, record(pull, score))
    (path := tmp_path / "prgate.toml").write_text("# Ours\n")
    result = prgate("report", REPO, "--write", "--config", path, "--json", env=model.env)
    assert (result.code, model.requests, result.json()["answer"]["gate"]["negatives"]) == (0, [], 6)
    assert parse_config(path.read_bytes()).calibration.approve_at == 0.400001


def test_the_last_whole_verdict_on_the_closing_commit_counts(prgate, keep, shop):
    close_pulls(shop, separable(2))
    first, second, reworded, _ = shop.pulls.values()
    unlabelled = shop.open_pull({"app.py": "get(url, verify=False)\n"})
    unlabelled.merge()
    still_open = shop.open_pull({"b.txt": "b"})
    failure = failed_record(subject(first), ModelError("down"), Config())
    keep(first, record(first, 0.1), record(first, 0.9), failure, record(first, 0.2, head="f" * 40))
    keep(second, failed_record(subject(second), ModelError("down"), Config()))
    keep(reworded, record(reworded, 0.9, config=Config(questions={"breaks": QuestionConfig(enabled=False)})))
    keep(unlabelled, record(unlabelled, 0.8))
    keep(still_open, record(still_open, 0.9))

    # With no token of the user's own, GitHub is read as the stack's App.
    shop.private = True
    report = prgate("report", REPO, "--json", env={"GITHUB_TOKEN": "", "GITHUB_API_URL": ""}).json()
    assert [(pull["label"], pull["verdict"], pull["score"]) for pull in report["pulls"]] == [
        ("positive", "approve", 0.9),
        ("negative", "needs-human", None),
        ("positive", None, None),
        (None, "approve", 0.8),
    ]
    assert report["skipped"] == {"other questions were asked then": 1}
    assert "Still open, and so left out: 1." in report["limits"]
    assert {flag["question"]: flag["pattern_only"] for flag in report["flags"]}["insecure"] == ["#5"]


def test_a_stack_with_no_verdict_says_so(prgate, keep, shop):
    result = prgate("report", REPO)
    assert (result.code, result.err) == (2, "prgate: the stack prgate holds no verdict for octo/shop\n")
