"""The makers' own SDKs and service model check both our requests and our fakes' replies."""

import json
import types
import typing
from collections.abc import Iterable

import boto3
import pytest
import typing_extensions

from prgate.models import Gateway, Models
from prgate.pipeline import judge
from tests.fakes.providers import converse_model, misfits
from tests.models.test_faults import CHANGE

pytestmark = pytest.mark.slow


def requests_to(fake):
    """Both calls of a verdict, and the line reviewer's."""
    env = fake.env | {"PRGATE_CHAT_MODEL": Models.from_env(fake.env).decision.model}
    assert judge(CHANGE, Gateway(Models.from_env(env))).verdict == "approve"
    assert len(fake.requests) == 3
    return list(fake.requests)


def fits(value, kind):
    """Whether JSON has an SDK's type. Unlike pydantic, this refuses unknown keys and checks iterables."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if typing_extensions.is_typeddict(kind):
        hints = typing_extensions.get_type_hints(kind, include_extras=True)
        required = {key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required}
        known = isinstance(value, dict) and required <= value.keys() <= hints.keys()
        return known and all(fits(value[key], hints[key]) for key in value)
    if origin in (typing.Required, typing.Annotated):
        return fits(value, args[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in args)
    if origin in (typing.Literal, typing_extensions.Literal):
        return value in args
    if origin in (list, Iterable):
        return isinstance(value, list) and all(fits(item, args[0]) for item in value)
    return isinstance(value, origin or kind)


def test_openais_sdk_takes_our_requests_and_the_fakes_replies(providers):
    import openai
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params

    fake = providers["openai"]
    # With this option the SDK validates a reply, where it would otherwise take anything.
    with openai.OpenAI(
        base_url=f"{fake.url}/v1", api_key=fake.key, _strict_response_validation=True
    ) as client:
        for body in (request["body"] for request in requests_to(fake)):
            assert fits(body, Params)
            assert not fits(body | {"response_format": {"type": "json_schema"}}, Params)
            assert json.loads(client.chat.completions.create(**body).choices[0].message.content)
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").chat.completions.create(**body)


def test_anthropics_sdk_takes_our_requests_and_the_fakes_replies(providers):
    import anthropic
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Params

    fake = providers["anthropic"]
    with anthropic.Anthropic(base_url=fake.url, api_key=fake.key, _strict_response_validation=True) as client:
        for body in (request["body"] for request in requests_to(fake)):
            assert fits(body, Params)
            assert not fits(body | {"output_config": {"json": {}}}, Params)
            assert json.loads(client.messages.create(**body).content[-1].text)
        with pytest.raises(anthropic.AuthenticationError):
            client.with_options(api_key="wrong").messages.create(**body)


def test_boto3_takes_our_requests_and_the_fakes_replies(providers):
    fake = providers["bedrock"]
    client = boto3.client("bedrock-runtime", endpoint_url=fake.url)
    for request in requests_to(fake):
        reply = client.converse(modelId=request["model"], **request["body"])
        assert fake.requests[-1]["body"] == request["body"]
        del reply["ResponseMetadata"]
        assert not misfits(reply, converse_model().output_shape)
        assert reply["stopReason"] in converse_model().output_shape.members["stopReason"].enum
