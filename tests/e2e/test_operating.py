import contextlib
import json
from dataclasses import replace

import pytest

from prgate.aws.secrets import SecretStore

pytestmark = pytest.mark.e2e

EDIT = {"README.md": "# Shop\n\nWe sell things.\n"}


def test_until_setup_has_run_the_webhook_refuses_everything_and_the_doctor_says_why(first_day):
    assert (first_day.early_status, first_day.early_depth) == (401, 0)
    assert list(first_day.early_failures) == ["secret"]
    assert "prgate setup" in first_day.early_failures["secret"]["fix"]


def test_setup_ends_on_the_page_that_installs_the_app_and_prints_no_secret(first_day):
    stack, app = first_day.stack, first_day.stack.github.app
    assert first_day.last_page == f"{app.html_url}/installations/new"
    assert (app.owner, app.hook_url) == ("octo", stack.outputs["WebhookUrl"])
    assert stack.outputs["NextStep"] == "prgate setup --stack prgate --region us-east-1"
    for secret in (stack.model.key, app.pem.splitlines()[1], first_day.webhook_secret):
        assert secret not in first_day.output


def test_after_setup_the_doctor_finds_nothing_wrong(stack, shop):
    status, output = stack.prgate("doctor", "--json")
    results = json.loads(output)
    assert [each for each in results if each["status"] != "ok"] == []
    assert status == 0
    ran = {each["check"].removesuffix(f" {shop.name}") for each in results}
    assert ran == {
        *("stack", "queues", "sandbox", "secret", "webhook", "network", "model", "app", "deliveries"),
        *("installation", "access to", "config of", "config of the owner octo", "required check of"),
    }


def spoil_secret(stack, shop, undo):
    store = SecretStore(stack.aws.client("secretsmanager"), stack.outputs["SecretId"])
    undo.callback(store.put, store.get())
    store.put(replace(store.get(), github_private_key=""))


def revoke_model_key(stack, shop, undo):
    undo.callback(setattr, stack.model, "key", stack.model.key)
    stack.model.key = "another"


def drop_permission(stack, shop, undo):
    undo.callback(stack.github.app.permissions.update, checks="write")
    stack.github.app.permissions["checks"] = "read"


def sign_with_another_secret(stack, shop, undo):
    shop.open_pull(EDIT)
    [event] = stack.github.take_events()
    stack.github.log_delivery(event, stack.post(event, secret="another"))


def switch_off_worker(stack, shop, undo):
    undo.callback(stack.switch_worker, on=True)
    stack.switch_worker(on=False)


def remove_sandbox_layer(stack, shop, undo):
    lambdas, referee = stack.aws.client("lambda"), {"FunctionName": stack.outputs["RefereeFunctionName"]}
    layers = [layer["Arn"] for layer in lambdas.get_function_configuration(**referee)["Layers"]]
    undo.callback(lambdas.update_function_configuration, **referee, Layers=layers)
    lambdas.update_function_configuration(**referee, Layers=layers[:1])


def misspell_config(stack, shop, undo):
    shop.push({".github/prgate.toml": 'moed = "enforce"\n'})


def enforce_without_requiring(stack, shop, undo):
    shop.push({".github/prgate.toml": 'mode = "enforce"\nallow_uncalibrated = true\n'})


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (spoil_secret, "secret"),
        (revoke_model_key, "model"),
        (drop_permission, "app"),
        (sign_with_another_secret, "deliveries"),
        (switch_off_worker, "queues"),
        (remove_sandbox_layer, "sandbox"),
        (misspell_config, "config of {}"),
        (enforce_without_requiring, "required check of {}"),
    ],
)
def test_the_doctor_names_the_one_thing_that_is_broken_and_its_fix(stack, shop, spoil, check):
    with contextlib.ExitStack() as undo:
        spoil(stack, shop, undo)
        failed = stack.failing_checks()
    assert list(failed) == [check.format(shop.name)]
    assert all(each["fix"] for each in failed.values())


def test_the_webhook_secret_and_the_model_key_rotate_without_a_deploy_or_a_lost_event(stack, shop):
    shop.open_pull(EDIT)
    stack.deliver()  # so that both functions are warm, and hold the old keys
    old = stack.github.app.webhook_secret
    stack.model.key += "-rotated"

    flags = ("--rotate-webhook-secret", "--rotate-keys", "--no-input")
    status, output = stack.prgate("setup", *flags, PRGATE_MODEL_KEY=stack.model.key)
    assert status == 0, output
    assert stack.github.app.webhook_secret != old

    for number, secret in enumerate((None, old)):
        pull = shop.open_pull({"README.md": f"# Shop {number}\n"})
        stack.deliver(secret=secret)
        assert shop.check(pull.head).conclusion == "success"


def company_account(aws):
    """The parameters for a boundary, a key and a VPC that exist in the account."""
    services = ["logs:*", "secretsmanager:*", "sqs:*", "dynamodb:*", "kms:*", "ec2:*"]
    allowed = {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": services, "Resource": "*"}],
    }
    boundary = aws.client("iam").create_policy(PolicyName="boundary", PolicyDocument=json.dumps(allowed))
    ec2 = aws.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnets = [ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{n}.0/24")["Subnet"]["SubnetId"] for n in (1, 2)]
    return {
        "PermissionsBoundary": boundary["Policy"]["Arn"],
        "KmsKeyArn": aws.client("kms").create_key()["KeyMetadata"]["Arn"],
        "SubnetIds": ",".join(subnets),
        "SecurityGroupIds": ec2.create_security_group(GroupName="prgate", Description="-", VpcId=vpc)[
            "GroupId"
        ],
    }


def test_a_stack_in_a_companys_account_with_no_referee_serves_a_plain_webhook_for_the_owners_that_it_allows(
    another_stack, stack, shop
):
    company = company_account(stack.aws)
    plain = another_stack("plain", Referee="false", AllowedOwners="octo", **company)
    # ministack drops a function's VpcConfig, so only the template's own tests check that.
    queue = plain.aws.client("sqs").get_queue_attributes(
        QueueUrl=plain.outputs["QueueUrl"], AttributeNames=["All"]
    )
    assert queue["Attributes"]["KmsMasterKeyId"] == company["KmsKeyArn"]
    assert not [name for name in plain.aws.resources("plain") if name.startswith(("Referee", "Sandbox"))]
    keys = {"GITHUB_TOKEN": stack.github.token, "PRGATE_MODEL_KEY": stack.model.key}
    status, output = plain.prgate("setup", "--token", "--repo", shop.name, "--no-input", **keys)
    assert status == 0, output
    assert plain.failing_checks() == {}

    outside = stack.github.repo("someone/else")
    pull, ignored = (repo.open_pull({"app.py": "def one():\n    return 1\n"}) for repo in (shop, outside))
    plain.deliver(secret=shop.hooks[0]["config"]["secret"])
    assert shop.status(pull.head).state == "success"
    assert [comment.user for comment in pull.comments] == ["maintainer"]
    assert outside.status(ignored.head) is None
