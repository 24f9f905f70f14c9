"""The worker's role against the resources that AWS documents for a Converse call.

https://docs.aws.amazon.com/bedrock/latest/userguide/inference-profiles-prereq.html
"""

import re
from fnmatch import fnmatchcase

import pytest
import yaml

from prgate.deployment.bedrock import candidate_models
from prgate.models.settings import PROVIDERS
from tests.stack.test_template import ROOT

OURS = "arn:aws:bedrock:us-east-1:111122223333"
PSEUDO = {"AWS::Partition": "aws", "AWS::Region": "us-east-1", "AWS::AccountId": "111122223333"}


class _Loader(yaml.SafeLoader):
    """Reads `!Name argument` as a tuple."""


_Loader.add_multi_constructor(
    "!",
    lambda loader, tag, node: (
        tag,
        node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node, deep=True),
    ),
)
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), _Loader)


def resolve(node, values):
    if isinstance(node, dict):
        return {key: resolve(value, values) for key, value in node.items()}
    if isinstance(node, list):
        return [found for item in node if (found := resolve(item, values)) is not None]
    if not isinstance(node, tuple):
        return node
    functions = {
        "Ref": values.get,
        "Condition": lambda name: resolve(TEMPLATE["Conditions"][name], values),
        "Sub": lambda text: re.sub(r"\$\{(.*?)\}", lambda found: values[found[1]], text),
        "Equals": lambda pair: pair[0] == pair[1],
        "Not": lambda one: not one[0],
        "And": all,
        "Split": lambda args: args[1].split(args[0]),
        "Join": lambda args: args[0].join(args[1]),
    }
    name, argument = node
    if name == "If":
        return resolve(argument[1 if functions["Condition"](argument[0]) else 2], values)
    return functions[name](resolve(argument, values))


def checks_of(model):
    """Each resource on which AWS checks bedrock:InvokeModel, with the profile that the call came through."""
    yield f"{OURS}:project/default", None
    scope, _, base = model.partition(".")
    if scope in ("us", "global"):
        profile = f"{OURS}:inference-profile/{model}"
        yield profile, None
        for region in ("us-east-1", "us-west-2", *[""] * (scope == "global")):
            yield f"arn:aws:bedrock:{region}::foundation-model/{base}", profile
    else:
        yield f"arn:aws:bedrock:us-east-1::foundation-model/{model}", None


def may_invoke(model, **parameters):
    values = {name: each["Default"] for name, each in TEMPLATE["Parameters"].items()} | PSEUDO | parameters
    policy = resolve(TEMPLATE["Resources"]["WorkerRole"]["Properties"]["Policies"][1], values)
    statements = policy["PolicyDocument"]["Statement"] if policy else []
    assert all((s["Effect"], s["Action"]) == ("Allow", "bedrock:InvokeModel") for s in statements)

    def matches(text, patterns):
        return any(
            fnmatchcase(text or "", each) for each in ([patterns] if isinstance(patterns, str) else patterns)
        )

    def allows(statement, resource, profile):
        through = (
            statement["Condition"]["StringLike"]["bedrock:InferenceProfileArn"]
            if "Condition" in statement
            else "*"
        )
        return matches(resource, statement["Resource"]) and matches(profile, through)

    return all(any(allows(s, *check) for s in statements) for check in checks_of(model))


MODELS = candidate_models("us-east-1")


@pytest.mark.parametrize("model", MODELS)
def test_the_worker_may_invoke_the_chosen_model_and_no_other(model):
    others = [*MODELS, "anthropic.claude-haiku-5-5"]
    assert [each for each in others if may_invoke(each, Provider="bedrock", Model=model)] == [model]


def test_with_no_model_named_it_may_invoke_the_default():
    assert [each for each in MODELS if may_invoke(each, Provider="bedrock")] == [PROVIDERS["bedrock"].model]


def test_it_may_invoke_the_reviewers_models_unless_those_are_elsewhere():
    chat = {"Provider": "bedrock", "Model": MODELS[0], "ChatModel": f"{MODELS[3]}, {MODELS[4]}"}
    assert [each for each in MODELS if may_invoke(each, **chat)] == [MODELS[0], MODELS[3], MODELS[4]]
    assert [each for each in MODELS if may_invoke(each, **chat, ChatUrl="https://example.com")] == [MODELS[0]]


def test_a_stack_that_has_not_chosen_bedrock_may_invoke_nothing():
    assert not any(may_invoke(each, Model=each, ChatModel=each) for each in MODELS)
