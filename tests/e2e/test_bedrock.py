"""A stack with no model key, from `prgate setup` to a verdict through Converse."""

import json

import pytest

from tests.e2e.deployment import Deployment
from tests.e2e.ministack import eventually

pytestmark = pytest.mark.e2e

MODEL = "us.anthropic.claude-haiku-5-5"


def test_a_stack_with_no_model_key_gives_a_verdict_through_converse(world, providers):
    # ministack's own Converse ignores the schema and checks the wrong IAM action, so our fake serves it.
    aws, github, _ = world
    bedrock = providers["bedrock"]
    stack, shop = (
        Deployment(aws, github, bedrock, "keyless", Referee="false"),
        github.repo("octo/keyless", {"README.md": "#\n"}),
    )
    operator = {"GITHUB_TOKEN": github.token, "AWS_ENDPOINT_URL_BEDROCK": bedrock.url}
    choice = ("--provider", "bedrock", "--model-url", bedrock.url)
    status, output = stack.prgate("setup", "--token", "--repo", shop.name, "--no-input", *choice, **operator)
    assert status == 0, output
    secret = json.loads(
        aws.client("secretsmanager").get_secret_value(SecretId=stack.outputs["SecretId"])["SecretString"]
    )
    assert not [name for name in secret if name.endswith("_key")]

    bedrock.requests.clear()
    github.take_events()
    pull = shop.open_pull({"app.js": "one()\n"}, "Call one")
    stack.deliver(secret=secret["webhook_secret"])
    [line] = eventually(lambda: stack.log("verdict", pull), "the verdict's line")
    assert (line["verdict"], line["model"]["cost_usd"] > 0) == ("approve", True)
    assert [request["model"] for request in bedrock.requests] == [MODEL] * 2
    assert all("/bedrock/aws4_request" in request["headers"]["Authorization"] for request in bedrock.requests)

    iam, role = aws.client("iam"), aws.resources("keyless")["WorkerRole"]
    policy = json.dumps(iam.get_role_policy(RoleName=role, PolicyName="bedrock")["PolicyDocument"])
    assert f":inference-profile/{MODEL}" in policy

    assert "model" not in stack.failing_checks()
    bedrock.refuses[MODEL] = (403, "User is not authorized to perform: bedrock:InvokeModel")
    assert "IAM" in stack.failing_checks()["model"]["detail"]
