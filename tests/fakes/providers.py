"""Bedrock, Anthropic and OpenAI on loopback, each scripted like the System One fake.

They refuse what the real services refuse. Their answers test the mechanics, never the judgment.
"""

import hashlib
import hmac
import json
import re
from functools import cache
from urllib.parse import quote, unquote

import pytest

from tests.fakes.model import FakeModel, Fault


class Refused(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


class FakeProvider(FakeModel):
    """`requests` holds each request as {"model", "state", "questions", "body", "headers"}.

    A fault's `edit` gets {"stated": the model's JSON or its text, "stop": a reason, "extra": more keys}.
    `reviews` is the reply to a request that asks no typed questions. `refuses` maps a model to an error.
    """

    def reset(self):
        super().reset()
        self.version = None  # a reply then names the model that was asked for
        self.reviews = {"findings": [], "word": "hello"}
        self.refuses = {}

    @property
    def env(self):
        return {"PRGATE_PROVIDER": self.name, "PRGATE_MODEL_URL": self.url, "PRGATE_MODEL_KEY": self.key}

    def respond(self, path, headers, data):
        try:
            body = json.loads(data)
            model, user, schema = self.read(path, headers, body, data)
            state = re.fullmatch(r"<state>\n(.*)\n</state>", user, re.DOTALL)
            questions = {name: _question(shape) for name, shape in schema["properties"].items() if state}
            request = {"model": model, "state": json.loads(state[1]) if state else user}
            request |= {"questions": questions, "body": body, "headers": headers}
            fault = self._receive(request)
            if model in self.refuses:
                raise Refused(*self.refuses[model])
            if len(data) > self.max_bytes:
                raise Refused(400, self.too_long)
        except Refused as error:
            return Fault(error.status), self.error(error.message)
        if fault.body is not None or fault.status != 200:
            return fault, self.error("scripted fault") if fault.body is None else fault.body
        stated = {name: self._stated(name, question, request) for name, question in questions.items()}
        draft = {"stated": stated if state else self.reviews, "stop": None, "extra": {}}
        if fault.edit:
            fault.edit(draft)
        return fault, self.reply(request, draft["stated"], draft["stop"], len(data) // 4) | draft["extra"]

    def _stated(self, name, question, request):
        value = self._value(name, question, request)
        if question["type"] == "noul":
            return value
        if question["type"] == "choice":
            return {"option": value, "probability": 0.9}
        return {"option": str(round(value)), "probability": round(1 - abs(value - round(value)), 2)}


def _question(shape):
    if shape["type"] == "number":
        return {"type": "noul"}
    options = shape["properties"]["option"]["enum"]
    return {"type": "score" if "0" in options else "choice", "criteria": options}


def _text(stated):
    return stated if isinstance(stated, str) else json.dumps(stated)


def _require(condition, status, message):
    if not condition:
        raise Refused(status, message)


def _check_strict(schema):
    """What both makers require of a schema that they are to enforce."""
    _require(not {"minimum", "maximum"} & schema.keys(), 400, "json_schema: bounds are not supported")
    if members := schema.get("properties"):
        closed = schema.get("additionalProperties") is False and schema["required"] == list(members)
        _require(closed, 400, "json_schema: every key must be required, and no other allowed")
        for member in members.values():
            _check_strict(member.get("items", member))


class FakeOpenAI(FakeProvider):
    name = "openai"
    too_long = "This model's maximum context length is 128000 tokens."

    def read(self, path, headers, body, data):
        _require(path == "/v1/chat/completions", 404, "Unknown request URL")
        _require(headers["Authorization"] == f"Bearer {self.key}", 401, "Incorrect API key provided")
        _require("max_tokens" not in body, 400, "Unsupported parameter: 'max_tokens' is not supported")
        _check_strict(schema := body["response_format"]["json_schema"]["schema"])
        return body["model"], body["messages"][-1]["content"], schema

    def error(self, message):
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}

    def reply(self, request, stated, stop, tokens):
        message = {"role": "assistant", "content": _text(stated), "refusal": None}
        if stop == "refusal":
            message, stop = message | {"refusal": "I cannot help with that."}, None
        finish = {"cut": "length", "filter": "content_filter", "unknown": "tool_calls"}.get(stop, "stop")
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": self.version or request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": None}],
            "usage": {"prompt_tokens": tokens, "completion_tokens": 300, "total_tokens": tokens + 300},
        }


class FakeAnthropic(FakeProvider):
    name = "anthropic"
    too_long = "prompt is too long: 201000 tokens > 200000 maximum"

    def read(self, path, headers, body, data):
        _require(path == "/v1/messages", 404, "Not found")
        _require(headers["Authorization"] == f"Bearer {self.key}", 401, "invalid API key")
        _require(headers["anthropic-version"] == "2026-10-21", 400, "anthropic-version: header is required")
        _check_strict(schema := body["output_config"]["format"]["schema"])
        return body["model"], body["messages"][-1]["content"], schema

    def error(self, message):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def reply(self, request, stated, stop, tokens):
        stops = {"cut": "max_tokens", "refusal": "refusal", "filter": "refusal", "unknown": "pause_turn"}
        thinking = {"type": "thinking", "thinking": "Let me see.", "signature": "s"}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": self.version or request["model"],
            "content": [thinking, {"type": "text", "text": _text(stated)}],
            "stop_reason": stops.get(stop, stop or "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": tokens, "output_tokens": 300},
        }


@cache
def converse_model():
    import botocore.session

    return botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")


def misfits(value, shape):
    """What botocore's own validator finds wrong with a value."""
    from botocore.validate import ParamValidator

    return ParamValidator().validate(value, shape).generate_report()


class FakeBedrock(FakeProvider):
    """Checks the signature of the tests' dummy credentials. Those of an emulated role are taken on trust."""

    name = "bedrock"
    too_long = "Input is too long for requested model."

    def reset(self):
        super().reset()
        self.agreement = "AVAILABLE"

    @property
    def env(self):
        return {"PRGATE_PROVIDER": "bedrock", "PRGATE_MODEL_URL": self.url, "AWS_REGION": "us-east-1"}

    def respond(self, path, headers, data):
        if path.startswith("/foundation-model-availability/"):
            return Fault(), {
                "agreementAvailability": {"status": self.agreement},
                "authorizationStatus": "AUTHORIZED",
            }
        return super().respond(path, headers, data)

    def read(self, path, headers, body, data):
        route = re.fullmatch(r"/model/([^/]+)/converse", path)
        _require(route, 404, "UnknownOperationException")
        if headers["Authorization"] != f"Bearer {self.key}":
            _check_signature(path, headers, data)
        model = unquote(route[1])
        report = misfits(body | {"modelId": model}, converse_model().input_shape)
        _require(not report, 400, report)
        _require(
            not model.startswith("anthropic."), 400, "Invocation with on-demand throughput is unsupported"
        )
        if tools := body.get("toolConfig"):
            _require(not re.search("sonnet-5|opus-5|gpt-oss", model), 400, "toolChoice.tool is not supported")
            schema = tools["tools"][0]["toolSpec"]["inputSchema"]["json"]
        else:
            schema = json.loads(body["system"][-1]["text"].partition(": ")[2])
        return model, body["messages"][-1]["content"][0]["text"], schema

    def error(self, message):
        return {"message": message}

    def reply(self, request, stated, stop, tokens):
        stops = {"cut": "max_tokens", "refusal": "content_filtered", "filter": "guardrail_intervened"}
        content, usual = {"text": _text(stated)}, "end_turn"
        if (tools := request["body"].get("toolConfig")) and not isinstance(stated, str):
            call = {"toolUseId": "1", "name": tools["toolChoice"]["tool"]["name"], "input": stated}
            content, usual = {"toolUse": call}, "tool_use"
        reasoning = {"reasoningContent": {"reasoningText": {"text": "Let me see."}}}
        return {
            "output": {"message": {"role": "assistant", "content": [reasoning, content]}},
            "stopReason": (stops | {"unknown": "stop_sequence"}).get(stop, stop or usual),
            "usage": {"inputTokens": tokens, "outputTokens": 300, "totalTokens": tokens + 300},
            "metrics": {"latencyMs": 1},
        }


def _check_signature(path, headers, data):
    """https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_sigv-create-signed-request.html"""
    pattern = (
        r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)"
    )
    given = re.fullmatch(pattern, headers["Authorization"] or "")
    _require(given, 403, "Missing Authentication Token")
    access_key, scope, names, signature = given.groups()
    signed = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join(("POST", quote(path), "", signed, names, hashlib.sha256(data).hexdigest()))
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = b"AWS4testing"
    for part in (*scope.split("/"), "\n".join(("AWS4-HMAC-SHA256", headers["X-Amz-Date"], scope, digest))):
        key = hmac.digest(key, part.encode(), "sha256")
    _require(access_key != "testing" or key.hex() == signature, 403, "The request signature does not match")


FAKES = {fake.name: fake for fake in (FakeBedrock, FakeAnthropic, FakeOpenAI)}


@pytest.fixture(scope="session")
def _running_providers():
    fakes = {name: fake() for name, fake in FAKES.items()}
    yield fakes
    for fake in fakes.values():
        fake.close()


@pytest.fixture
def providers(_running_providers):
    for fake in _running_providers.values():
        fake.reset()
    return _running_providers


@pytest.fixture(params=FAKES)
def provider(request, providers):
    return providers[request.param]
