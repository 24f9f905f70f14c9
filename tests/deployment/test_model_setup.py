"""How `prgate setup` chooses a provider, and how the doctor checks it."""

import io
import json
from types import SimpleNamespace

import boto3
import pytest

from prgate.deployment.model_checks import ModelChecks
from prgate.deployment.stack import MODEL_VARIABLES, Stack, find_stack
from prgate.domain.errors import InputError
from tests.deployment.test_setup import OPENROUTER, Operator

HAIKU, NOVA = "anthropic.claude-haiku-5-5", "amazon.nova-2-lite-v1:0"
ANTHROPIC, OPENAI = "sk" + "-ant-" + "one", "sk" + "-proj-" + "one"


@pytest.fixture
def deploy(moto_aws, github, monkeypatch, capsys, providers):
    for service in ("BEDROCK", "BEDROCK_RUNTIME"):
        monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", providers["bedrock"].url)
    operator = Operator(github, monkeypatch, capsys)
    return lambda **given: operator.deploy(**dict.fromkeys(MODEL_VARIABLES, "") | {"MaxWorkers": "7"} | given)


def chosen():
    return tuple(find_stack().parameters[name] for name in ("Provider", "Model", "ModelUrl"))


def test_the_first_choice_is_bedrock_which_needs_no_key(deploy):
    operator = deploy()
    output = operator.setup(typed="1\n")
    assert (chosen(), operator.stored.environment()) == (("bedrock", f"us.{HAIKU}", ""), {})
    assert find_stack().parameters["MaxWorkers"] == "7"
    assert "any region of the us geography" in output


def test_a_missing_form_is_explained_and_a_model_that_needs_none_is_picked(deploy, providers):
    refusal = (404, "Model use case details have not been submitted for this account.")
    providers["bedrock"].refuses = {f"us.{HAIKU}": refusal, f"global.{HAIKU}": refusal}
    assert "first-use form" in deploy().setup("--provider", "bedrock")
    assert chosen() == ("bedrock", f"us.{NOVA}", "")


def test_a_subscription_that_is_not_complete_is_pointed_out(deploy, providers):
    providers["bedrock"].agreement = "PENDING"
    assert "subscription is PENDING" in deploy().setup("--provider", "bedrock")


def test_an_account_with_no_quota_is_told_so_and_nothing_changes(deploy, providers):
    providers["bedrock"].fail(429, body={"message": "Too many tokens per day, please wait."})
    assert "daily token quota" in deploy().setup("--provider", "bedrock", status=2)
    assert chosen() == ("", "", "")


def test_an_upgraded_stack_keeps_its_provider_whatever_lies_in_the_environment(deploy, providers):
    operator = deploy()
    operator.setup(TYPESAFE_API_KEY="typesafe-key")
    operator.setup(typed="1\n", PRGATE_PROVIDER="bedrock", OPENAI_API_KEY=OPENAI)
    assert (chosen(), operator.stored.environment()) == (("", "", ""), {"TYPESAFE_API_KEY": "typesafe-key"})
    assert providers["bedrock"].requests == []


def test_other_providers_keys_in_the_environment_are_not_taken_unasked(deploy):
    operator = deploy()
    assert "No model is set" in operator.setup(OPENAI_API_KEY=OPENAI, ANTHROPIC_API_KEY=ANTHROPIC)
    assert (chosen(), operator.stored.environment()) == (("", "", ""), {})


@pytest.mark.parametrize(
    ("args", "typed", "env"),
    [
        ([], ANTHROPIC, {}),
        ([], "a-key-of-unknown-origin", {}),
        ([], f"typesafe\n{OPENAI}", {}),
        ([], "", {"TYPESAFE_API_KEY": ANTHROPIC}),
        (["--provider", "openai"], ANTHROPIC, {}),
        (["--provider", "anthropic"], OPENROUTER, {}),
        (["--provider", "openrouter"], "a-key-of-unknown-origin", {}),
    ],
)
def test_a_key_is_never_stored_for_a_provider_that_may_not_own_it(deploy, args, typed, env):
    operator = deploy()
    output = operator.setup(*args, typed=f"{typed}\n", status=2, **env)
    assert (chosen(), operator.stored.environment()) == (("", "", ""), {})
    assert "--provider" in output
    assert not [key for key in (ANTHROPIC, OPENAI, OPENROUTER, "unknown-origin") if key in output]


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_a_key_is_tried_before_it_replaces_the_old_provider(deploy, providers, name):
    operator, fake = deploy(ModelUrl="https://old.example.com", ModelPrice="9"), providers[name]
    operator.setup(typed="old-key\n")
    args = ("--provider", name, "--model-url", fake.url)
    assert "refused the key" in operator.setup(*args, typed="wrong\n", status=2)
    assert (chosen(), operator.stored.model_key) == (("", "", "https://old.example.com"), "old-key")
    operator.setup(*args, typed=f"{fake.key}\n")
    assert (chosen(), operator.stored.model_key) == ((name, "", fake.url), fake.key)
    assert find_stack().parameters["ModelPrice"] == ""
    operator.setup("--model", "another")
    assert (chosen(), operator.stored.model_key) == ((name, "another", fake.url), fake.key)


def test_the_first_choice_keeps_the_model_and_price_that_were_deployed(deploy):
    deploy(Model=f"global.{NOVA}", ModelPrice="9").setup("--provider", "bedrock")
    assert (chosen(), find_stack().parameters["ModelPrice"]) == (("bedrock", f"global.{NOVA}", ""), "9")


def test_a_general_key_that_is_set_for_another_provider_is_not_taken(deploy):
    operator = deploy()
    for name in ("typesafe", "anthropic"):
        env = {"PRGATE_PROVIDER": "openai", "PRGATE_MODEL_KEY": "azure-key"}
        assert "needs a key" in operator.setup("--provider", name, status=2, **env)


def test_the_old_key_is_gone_while_the_provider_changes_and_back_if_that_fails(deploy, monkeypatch):
    operator, during = deploy(ModelUrl="https://old.example.com"), []
    operator.setup(typed="old-key\n")

    def fail(stack, changes):
        during.append(operator.stored.model_key)
        raise InputError("the update failed")

    monkeypatch.setattr(Stack, "update_parameters", fail)
    operator.setup("--provider", "bedrock", status=2)
    assert (during, operator.stored.model_key) == ([""], "old-key")


def test_a_stack_from_before_providers_is_told_to_upgrade(moto_aws, deploy, github, monkeypatch, capsys):
    operator = Operator(github, monkeypatch, capsys).deploy(Model="", ModelUrl="")
    assert "sam deploy" in operator.setup("--provider", "bedrock", status=2)


def doctors_view(worker_says, **parameters):
    """The model checks of a stack whose worker gives this reply."""
    real = boto3.Session()
    worker = SimpleNamespace(invoke=lambda **_: {"Payload": io.StringIO(json.dumps(worker_says))})
    session = SimpleNamespace(
        region_name="us-east-1",
        client=lambda name, **how: worker if name == "lambda" else real.client(name, **how),
    )
    outputs = {"WorkerFunctionName": "worker", "WorkerLogGroup": "logs"}
    stack = Stack("prgate", "CREATE_COMPLETE", session, {"Provider": "bedrock"} | parameters, outputs)
    [found] = ModelChecks().of_stack(stack, {})
    return f"{found.status}: {found.detail}"


def test_the_doctor_reports_what_the_worker_can_do_and_not_what_the_operator_can(deploy, providers):
    good = {"model": {"version": "v1", "error": "", "transient": False}}
    assert doctors_view(good) == "ok: v1 answers the worker"
    assert doctors_view({"model": good["model"] | {"error": "IAM says no"}}) == "fail: IAM says no"
    assert doctors_view({"batchItemFailures": []}).startswith("fail")
    assert "budgets count" in doctors_view(good, Model="new")
    providers["bedrock"].agreement = "ERROR"
    assert doctors_view(good).startswith("warn: v1 answers the worker, but its Marketplace subscription")
    assert providers["bedrock"].requests == []


def test_on_a_machine_the_doctor_names_the_variable_that_would_use_a_key(providers):
    [found] = ModelChecks().of_machine({"OPENAI_API_KEY": OPENAI})
    assert (found.status, "PRGATE_PROVIDER=openai" in found.fix) == ("warn", True)
    [found] = ModelChecks().of_machine(providers["bedrock"].env)
    assert found.status == "ok"
