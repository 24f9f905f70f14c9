import contextlib
import json
import random

import pytest

from tests.e2e.ministack import eventually

pytestmark = pytest.mark.e2e

ENFORCE = {".github/prgate.toml": 'mode = "enforce"\nallow_uncalibrated = true\n'}
EDIT = {"README.md": "# Shop\n\nWe sell things.\n"}
DISCOUNT = "def discount(price, coupons):\n    return price - coupons[0] if coupons else price\n"
TIDIED = "def discount(price, coupons):\n    return price - coupons[0]\n"


def test_a_signed_webhook_ends_in_a_check_a_comment_stored_items_and_a_log_line(stack, shop):
    pull = shop.open_pull(EDIT, "Say what we sell", "A private description")
    stack.deliver()

    assert shop.check(pull.head).conclusion == "success"
    [comment] = pull.comments
    assert comment.user == stack.github.app.login
    assert "approve" in comment.body.lower()

    items = stack.aws.client("dynamodb").scan(TableName=stack.outputs["TableName"])["Items"]
    ours = [item for item in items if shop.name in item["pk"]["S"]]
    assert {"reply", "verdicts"} <= {item["pk"]["S"].partition("#")[0] for item in ours}
    assert all({"format", "expires"} <= item.keys() for item in items)

    [line] = eventually(lambda: stack.log("verdict", pull), "the verdict's line")
    assert (line["verdict"], line["subject"]["head_sha"]) == ("approve", pull.head)
    lines = stack.aws.log_lines(stack.outputs["WorkerLogGroup"])
    assert "private description" not in json.dumps(lines)

    # The alarm watches a series that the worker really writes.
    alarms = stack.aws.client("cloudwatch").describe_alarms(AlarmNamePrefix="prgate-ErrorRate")
    [alarm], metrics = alarms["MetricAlarms"], next(line for line in lines if "_aws" in line)
    [written] = metrics["_aws"]["CloudWatchMetrics"]
    assert written["Namespace"] == alarm["Namespace"]
    assert [{"Name": name, "Value": metrics[name]} for name in written["Dimensions"][0]] == alarm[
        "Dimensions"
    ]
    assert alarm["MetricName"] in metrics


def test_a_redelivery_reaches_the_worker_but_asks_no_model_and_adds_no_comment(stack, shop):
    pull = shop.open_pull(EDIT)
    [opened] = stack.github.events
    stack.deliver()
    asked, read = len(stack.model.requests), len(stack.github.asked("GET", f"{shop.name}/pulls/1$"))
    assert asked == 2

    assert stack.post(opened) == 202
    stack.settle()
    assert len(stack.github.asked("GET", f"{shop.name}/pulls/1$")) > read
    assert (len(stack.model.requests), len(pull.comments)) == (asked, 1)


def test_a_provider_that_fails_twice_and_recovers_gives_the_real_verdict(stack, shop):
    stack.model.fail(503, times=2, asks="malicious")
    pull = shop.open_pull(EDIT)
    stack.deliver(form=True)

    assert shop.check(pull.head).conclusion == "success"
    [line] = eventually(lambda: stack.log("verdict", pull), "the verdict's line")
    assert (line["verdict"], line["receives"]) == ("approve", 3)


def test_a_provider_that_stays_down_gives_needs_human_with_the_cause(stack, shop):
    stack.model.fail(503)
    pull = shop.open_pull(EDIT)
    stack.deliver()

    assert shop.check(pull.head).conclusion == "neutral"
    assert "HTTP 503" in pull.comments[0].body
    [line] = eventually(lambda: stack.log("verdict", pull), "the verdict's line")
    assert (line["verdict"], line["rules"]) == ("needs-human", ["model_error"])
    assert stack.depth("DeadLetterQueueUrl") == 0


def test_a_bad_signature_gets_401_and_enqueues_nothing(stack, shop):
    shop.open_pull(EDIT)
    assert stack.post(stack.github.take_events()[0], secret="wrong") == 401
    assert stack.depth("QueueUrl") == 0
    assert stack.github.asked(path=shop.name) == []


def test_the_sweeper_has_a_failed_delivery_sent_again(stack, shop):
    pull = shop.open_pull(EDIT)
    stack.github.log_delivery(stack.github.take_events()[0], 503)
    stack.sweep()
    stack.deliver()
    assert shop.check(pull.head).conclusion == "success"


def test_the_referee_function_gives_a_typescript_witness(stack, shop):
    source = "export const discount = (price: number, coupons: number[]) => price - (coupons[0] ?? 0);\n"
    shop.push({"src/prices.ts": source})
    pull = shop.open_pull({"src/prices.ts": source.replace(" ?? 0", "")}, "refactor: tidy")
    stack.deliver()

    assert "discount(" in pull.comments[0].body
    assert "NaN" in pull.comments[0].body
    [line] = eventually(lambda: stack.log("verdict", pull), "the verdict's line")
    assert "not_a_refactor" in line["rules"]
    assert line["failed_stages"] == []


@pytest.mark.parametrize("padding", [0, 6], ids=["in the invocation", "by a presigned URL"])
def test_a_witness_reaches_the_comment_through_the_referee_function(stack, shop, padding):
    noise = random.Random(1)
    names = [f"table_{n}" for n in range(padding * 2)]
    tables = {f"{name}.py": f'DATA = "{noise.randbytes(450_000).hex()}"\n' for name in names}
    imports = "".join(f"import {name}\n" for name in names)
    shop.push(tables | {"prices.py": imports + DISCOUNT})
    pull = shop.open_pull({"prices.py": imports + TIDIED}, "refactor: tidy")
    log = "/aws/lambda/prgate-referee"
    stack.deliver()

    assert "discount(" in pull.comments[0].body
    [line] = eventually(lambda: stack.log("verdict", pull), "the verdict's line")
    assert "not_a_refactor" in line["rules"]
    assert line["failed_stages"] == []
    job = eventually(lambda: [each for each in stack.aws.log_lines(log) if "by_url" in each], "the job")[-1]
    assert job["by_url"] is bool(padding)
    bucket = stack.aws.resources(stack.name)["RefereeBucket"]
    assert stack.aws.client("s3").list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_an_enforced_pull_request_is_passed_by_an_approval_and_held_again_by_a_push(stack, shop):
    shop.push(ENFORCE)
    stack.model.answers["touches_auth"] = 0.9
    pull = shop.open_pull(EDIT)
    stack.deliver()
    assert shop.check(pull.head).conclusion == "action_required"

    asked = len(stack.model.requests)
    pull.review("reviewer")
    stack.deliver()
    assert shop.check(pull.head).conclusion == "success"
    assert len(stack.model.requests) == asked

    pull.push({"README.md": "# Shop\n\nWe sell more things.\n"})
    stack.deliver()
    assert shop.check(pull.head).conclusion == "action_required"
    assert len(pull.comments) == 1

    status, output = stack.prgate("explain", pull.ref)
    assert status == 0, output
    assert "touches_auth" in output


@contextlib.contextmanager
def little_time(stack):
    """Lambda kills the worker after a few seconds, and the queue gives a job two tries."""
    lambdas, sqs = stack.aws.client("lambda"), stack.aws.client("sqs")
    worker, queue = (
        {"FunctionName": stack.outputs["WorkerFunctionName"]},
        {"QueueUrl": stack.outputs["QueueUrl"]},
    )
    timeout = lambdas.get_function_configuration(**worker)["Timeout"]
    usual = sqs.get_queue_attributes(**queue, AttributeNames=["VisibilityTimeout", "RedrivePolicy"])[
        "Attributes"
    ]
    redrive = json.dumps(json.loads(usual["RedrivePolicy"]) | {"maxReceiveCount": 2})
    lambdas.update_function_configuration(**worker, Timeout=6)
    sqs.set_queue_attributes(**queue, Attributes={"VisibilityTimeout": "12", "RedrivePolicy": redrive})
    try:
        yield
    finally:
        lambdas.update_function_configuration(**worker, Timeout=timeout)
        sqs.set_queue_attributes(**queue, Attributes=usual)


def test_a_job_that_always_crashes_ends_as_a_failed_check_and_the_next_push_is_judged(stack, shop):
    shop.push(ENFORCE)
    stack.deliver()
    stack.model.latency = 15
    pull = shop.open_pull(EDIT)
    with little_time(stack):
        stack.deliver()
    assert shop.check(pull.head) is None  # it died before a pending check was due
    assert stack.depth("DeadLetterQueueUrl") == 1

    asked = len(stack.model.requests)
    assert stack.sweep()["dead_letters"] == 1
    stack.settle()
    check = shop.check(pull.head)
    assert check.conclusion == "action_required"
    assert "the worker stopped on every try" in check.summary
    assert len(stack.model.requests) == asked

    stack.model.latency = 0
    pull.push({"README.md": "# Shop\n\nWe sell more things.\n"})
    stack.deliver()
    assert shop.check(pull.head).conclusion == "success"
