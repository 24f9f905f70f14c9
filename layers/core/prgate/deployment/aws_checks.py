"""The doctor's checks of the stack itself. None of them changes anything."""

import hmac
import json
from collections.abc import Mapping
from typing import Any

from prgate.aws.github_access import GITHUB_PROBE_EVENT
from prgate.aws.secrets import Secrets
from prgate.deployment.diagnosis import CheckFailed, CheckWarning
from prgate.deployment.stack import Stack

BACKLOG = 50


def check_stack(stack: Stack) -> str:
    said = f"{stack.name} in {stack.session.region_name} is {stack.status}"
    events = "CloudFormation's list of the stack's events has the cause: fix it, and run `sam deploy` again."
    if stack.status.endswith("_FAILED"):
        raise CheckFailed(said, events)
    if "ROLLBACK" in stack.status:
        raise CheckWarning(f"{said}, so the last deploy did not take effect", events)
    if stack.status.endswith("_IN_PROGRESS"):
        raise CheckWarning(said, "Wait for that to end.")
    return said


def check_secret(secrets: Secrets) -> str:
    if not secrets.webhook_secret:
        raise CheckFailed("there is no webhook secret, so every delivery is refused", "Run `prgate setup`.")
    if not secrets.reaches_github:
        raise CheckFailed("there is neither an App's id and key nor a token", "Run `prgate setup`.")
    if secrets.rotating:
        raise CheckWarning(
            "a rotation of the webhook secret was cut short", "Run `prgate setup` to finish it."
        )
    return f"holds the webhook secret and {'the key of an App' if secrets.has_app else 'a token'}"


def check_webhook(stack: Stack, secrets: Secrets) -> str:
    """Invokes the function directly, because the operator may be unable to reach the HTTP endpoint."""
    signature = "sha256=" + hmac.new(secrets.webhook_secret.encode(), b"{}", "sha256").hexdigest()
    ping = {"headers": {"x-github-event": "ping", "x-hub-signature-256": signature}, "body": "{}"}
    function = stack.outputs["WebhookFunctionName"]
    response = stack.session.client("lambda").invoke(FunctionName=function, Payload=json.dumps(ping))
    status = "an error" if response.get("FunctionError") else json.load(response["Payload"])["statusCode"]
    if status != 200:
        raise CheckFailed(
            f"the function answers a signed ping with {status}",
            f"`sam logs --stack-name {stack.name} --name WebhookFunction` has the cause.",
        )
    return "the function accepts a signed ping"


def check_network(stack: Stack) -> str:
    if error := ask_worker(stack, GITHUB_PROBE_EVENT)["error"]:
        fix = (
            "Check the routes of its SubnetIds, the outbound rules of its SecurityGroupIds, and GitHubApiUrl."
            if stack.parameters.get("SubnetIds")
            else "Check GitHubApiUrl. For a private server, deploy with SubnetIds and SecurityGroupIds."
        )
        raise CheckFailed(f"from the worker, {error}", fix)
    return f"the worker reaches {stack.github_api_url}"


def ask_worker(stack: Stack, event: Mapping[str, str]) -> dict[str, Any]:
    """Has the worker try something, since its role and its network are not the operator's."""
    from botocore.config import Config

    client = stack.session.client("lambda", config=Config(read_timeout=370))
    reply = client.invoke(FunctionName=stack.outputs["WorkerFunctionName"], Payload=json.dumps(event))
    result: dict[str, Any] = json.load(reply["Payload"])
    if reply.get("FunctionError") or "batchItemFailures" in result:
        raise CheckFailed(
            "the worker could not run this check",
            f"Upgrade the stack if it is older than this command, or see {stack.outputs['WorkerLogGroup']}.",
        )
    return result


def check_queues(stack: Stack) -> str:
    worker = stack.outputs["WorkerFunctionName"]
    mappings = stack.session.client("lambda").list_event_source_mappings(FunctionName=worker)
    if not any(mapping["State"] in ("Enabled", "Updating") for mapping in mappings["EventSourceMappings"]):
        raise CheckFailed("the worker takes no jobs from the queue", f"Enable the SQS trigger of {worker}.")
    waiting, dead = _depth(stack, stack.queue_url), _depth(stack, stack.dead_letter_queue_url)
    if dead:
        raise CheckFailed(
            f"jobs that failed on every try: {dead}",
            f"The log group {stack.outputs['WorkerLogGroup']} has the cause. The sweeper ends their checks "
            f"within five minutes; if it does not, read /aws/lambda/{stack.name}-sweeper.",
        )
    if waiting > BACKLOG:
        raise CheckWarning(f"{waiting} jobs are waiting", "If that lasts, deploy with a larger MaxWorkers.")
    return f"jobs waiting: {waiting}; no dead letters"


def _depth(stack: Stack, url: str) -> int:
    read = stack.session.client("sqs").get_queue_attributes
    counts = read(QueueUrl=url, AttributeNames=["ApproximateNumberOfMessages"])["Attributes"]
    return int(counts["ApproximateNumberOfMessages"])
