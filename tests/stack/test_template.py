import json
import re
from pathlib import Path

import pytest
import yaml

from prgate.aws.remote_referee import FUNCTION_SECONDS
from prgate.aws.sweeper import LISTING_SECONDS
from prgate.domain.referee import RefereeConfig

ROOT = Path(__file__).parents[2]


class _Loader(yaml.SafeLoader):
    """Reads `!Ref X` as the text "X", and `!If [...]` as {"If": [...]}."""


_Loader.add_multi_constructor(
    "!",
    lambda loader, tag, node: (
        node.value if isinstance(node, yaml.ScalarNode) else {tag: loader.construct_sequence(node, deep=True)}
    ),
)
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), _Loader)
RESOURCES = TEMPLATE["Resources"]
FUNCTIONS = ("Webhook", "Worker", "Sweeper", "Referee")


def properties(name):
    return RESOURCES[name]["Properties"]


def of_type(kind):
    return {name: resource for name, resource in RESOURCES.items() if resource["Type"] == kind}


def grants(function):
    """What the function's role may do, by resource."""
    assert properties(f"{function}Function")["Role"] == f"{function}Role.Arn"
    role = properties(f"{function}Role")
    assert role.keys() <= {"AssumeRolePolicyDocument", "Policies", "PermissionsBoundary", "ManagedPolicyArns"}
    policy, *others = role["Policies"]
    # test_bedrock_policy.py checks the worker's second policy.
    assert [other["If"][0] for other in others] == ["UsesBedrock"] * (function == "Worker")
    statements = [s["If"][1] if "If" in s else s for s in policy["PolicyDocument"]["Statement"]]
    return {
        s["Resource"]: " ".join(sorted(a.partition(":")[2] for a in re.findall(r"[\w:*]+", str(s["Action"]))))
        for s in statements
    }


LOGGING = "CreateLogStream PutLogEvents"
TRACING = "PutTelemetryRecords PutTraceSegments"


def test_the_webhook_can_only_read_the_secret_and_the_check_marks_and_enqueue():
    reading = properties("WebhookRole")["Policies"][0]["PolicyDocument"]["Statement"]
    [only] = (each["Condition"] for each in reading if each.get("Action") == "dynamodb:GetItem")
    assert only == {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["checks#*"]}}
    assert grants("Webhook") == {
        "WebhookLogs.Arn": LOGGING,
        "*": TRACING,
        "Secret.Id": "GetSecretValue",
        "Queue.Arn": "SendMessage",
        "Table.Arn": "GetItem",
    }


def test_the_worker_and_the_sweeper_reach_only_the_stacks_own_resources():
    assert grants("Worker") == {
        "WorkerLogs.Arn": LOGGING,
        "*": TRACING,
        "Secret.Id": "GetSecretValue",
        "Queue.Arn": "ChangeMessageVisibility DeleteMessage GetQueueAttributes ReceiveMessage SendMessage",
        "Table.Arn": "DeleteItem GetItem PutItem Query UpdateItem",
        "RefereeFunction.Arn": "InvokeFunction",
        "${RefereeBucket.Arn}/jobs/*": "DeleteObject GetObject PutObject",
    }
    assert grants("Sweeper") == {
        "SweeperLogs.Arn": LOGGING,
        "*": TRACING,
        "Secret.Id": "GetSecretValue",
        "Queue.Arn": "SendMessage",
        "DeadLetterQueue.Arn": "DeleteMessage ReceiveMessage",
        "Table.Arn": "DeleteItem PutItem Query",
    }


def only_if(condition, value):
    return {"If": [condition, value, "AWS::NoValue"]}


def test_every_role_has_the_permissions_boundary():
    roles = of_type("AWS::IAM::Role")
    assert list(roles) == [f"{function}Role" for function in FUNCTIONS]  # so SAM makes none of its own
    for role in roles:
        assert properties(role)["PermissionsBoundary"] == only_if("HasBoundary", "PermissionsBoundary")


def test_everything_that_holds_data_is_encrypted_with_the_given_key():
    stateless = ("AWS::IAM::", "AWS::CloudWatch::", "AWS::Serverless::")
    stores = [name for name, resource in RESOURCES.items() if not resource["Type"].startswith(stateless)]
    assert len(stores) == 10
    assert [name for name in stores if "KmsKeyArn" not in json.dumps(RESOURCES[name])] == []
    assert TEMPLATE["Globals"]["Function"]["KmsKeyArn"] == only_if("HasKmsKey", "KmsKeyArn")


def test_only_the_functions_that_call_github_join_the_vpc_and_the_referee_gets_no_key():
    key, network = only_if("HasKmsKey", "KmsPolicy"), only_if("HasVpc", "VpcPolicy")
    assert {name: properties(f"{name}Role").get("ManagedPolicyArns") for name in FUNCTIONS} == {
        "Webhook": [key],
        "Worker": [key, network],
        "Sweeper": [key, network],
        "Referee": None,
    }
    inside = [name for name in FUNCTIONS if "VpcConfig" in properties(f"{name}Function")]
    assert inside == ["Worker", "Sweeper"]


def test_no_function_can_be_created_before_its_permissions():
    assert not of_type("AWS::IAM::Policy")  # a function waits for its role, but not for a separate policy


def test_the_referee_has_no_secret_no_trigger_and_no_permission_but_its_log():
    assert grants("Referee") == {"RefereeLogs.Arn": LOGGING}
    assert not {"Environment", "Events", "Tracing"} & properties("RefereeFunction").keys()
    shared = TEMPLATE["Globals"]["Function"]["Environment"]["Variables"]
    assert all(name.startswith("POWERTOOLS_") for name in shared)
    assert [name for name in RESOURCES if "RefereeRole" in json.dumps(RESOURCES[name])] == ["RefereeFunction"]


def test_the_referee_is_on_by_default_and_one_parameter_leaves_all_of_it_out():
    assert TEMPLATE["Parameters"]["Referee"]["Default"] == "true"
    parts = [resource for name, resource in RESOURCES.items() if name.startswith(("Referee", "Sandbox"))]
    assert [part["Condition"] for part in parts] == ["HasReferee"] * 5


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_has_its_code_and_a_log_group_that_expires(function):
    assert (ROOT / properties(f"{function}Function")["CodeUri"] / "app.py").is_file()
    assert properties(f"{function}Function")["LoggingConfig"] == {"LogGroup": f"{function}Logs"}
    assert properties(f"{function}Logs")["RetentionInDays"] == "LogRetentionDays"


def test_each_time_out_leaves_room_for_what_it_waits_on():
    webhook, worker, sweeper, referee = (properties(f"{name}Function")["Timeout"] for name in FUNCTIONS)
    largest_budget = RefereeConfig.model_json_schema()["properties"]["budget_seconds"]["maximum"]
    assert webhook < 10
    assert 2 * LISTING_SECONDS <= sweeper < 5 * 60
    assert largest_budget + 30 <= referee == FUNCTION_SECONDS
    assert referee + 60 <= worker < properties("Queue")["VisibilityTimeout"]


def test_the_worker_knows_its_last_try_and_spends_its_tries_within_fifteen_minutes():
    receives = properties("Queue")["RedrivePolicy"]["maxReceiveCount"]
    assert properties("WorkerFunction")["Environment"]["Variables"]["PRGATE_MAX_RECEIVES"] == str(receives)
    longest = TEMPLATE["Parameters"]["RetrySeconds"]["MaxValue"]
    assert sum(longest * 3**wait for wait in range(receives - 2)) < 15 * 60


def test_jobs_come_in_order_one_at_a_time_and_within_a_new_accounts_concurrency():
    assert properties("Queue")["FifoQueue"] is properties("DeadLetterQueue")["FifoQueue"] is True
    assert properties("WorkerFunction")["Events"]["Jobs"]["Properties"]["BatchSize"] == 1
    assert "ReservedConcurrentExecutions" not in json.dumps(TEMPLATE)
    workers_and_referees = 2 * TEMPLATE["Parameters"]["MaxWorkers"]["Default"]
    assert workers_and_referees + 1 < 10  # and the sweeper


def test_the_endpoint_is_throttled():
    assert properties("Api")["DefaultRouteSettings"].keys() == {"ThrottlingRateLimit", "ThrottlingBurstLimit"}


def test_no_key_passes_through_the_template_and_no_deploy_can_overwrite_one():
    keys = [name for name in TEMPLATE["Parameters"] if re.search("Key|Secret|Token|Password", name)]
    assert keys == ["KmsKeyArn"]  # which only names one
    assert list(of_type("AWS::SecretsManager::Secret")) == ["Secret"]
    assert properties("Secret").keys() == {"Description", "KmsKeyId"}


def test_a_plain_deploy_needs_no_parameter_and_the_manual_describes_each():
    manual = (ROOT / "docs/deploy.md").read_text()
    assert all("Default" in parameter for parameter in TEMPLATE["Parameters"].values())
    assert [name for name in TEMPLATE["Parameters"] if f"`{name}`" not in manual] == []


def test_every_variable_that_a_function_is_given_is_one_that_the_code_reads():
    source = "".join(
        path.read_text() for top in ("functions", "layers") for path in (ROOT / top).rglob("*.py")
    )
    given = set(re.findall(r"\b(?:PRGATE|GITHUB)_[A-Z_]+", json.dumps(RESOURCES)))
    assert len(given) > 15
    assert {name for name in given if f'"{name}"' not in source} == set()


def test_alarms_are_quiet_when_idle_and_go_to_the_address_if_there_is_one():
    alarms = [alarm["Properties"] for alarm in of_type("AWS::CloudWatch::Alarm").values()]
    assert {alarm["MetricName"] for alarm in alarms} == {
        "DeadLetters",
        "ApproximateAgeOfOldestMessage",
        "Errors",
    }
    for alarm in alarms:
        assert alarm["TreatMissingData"] == "notBreaching"
        assert alarm["AlarmActions"] == {"If": ["HasAlarmEmail", ["AlarmTopic"], "AWS::NoValue"]}


def test_the_dashboard_is_off_by_default_and_is_valid_json():
    assert TEMPLATE["Parameters"]["Dashboard"]["Default"] == "false"
    assert RESOURCES["Overview"]["Condition"] == "HasDashboard"
    assert len(json.loads(properties("Overview")["DashboardBody"])["widgets"]) == 6
