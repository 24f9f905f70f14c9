"""Every fault that System One is tested with, and those of chat models, for each chat backend."""

import json

import pytest

from prgate.models import DiskCache, Gateway, Models
from prgate.pipeline import judge
from tests.fakes.evidence import effects
from tests.models import test_faults as system_one
from tests.models.test_faults import CHANGE


def draft(**changes):
    return {"status": 200, "edit": lambda reply: reply.update(changes)}


def stated(name, value):
    return {
        "status": 200,
        "edit": lambda reply: name in reply["stated"] and reply["stated"].update({name: value}),
    }


def without(name):
    return {"status": 200, "edit": lambda reply: reply["stated"].pop(name, None)}


def text(rewrite):
    return {"status": 200, "edit": lambda reply: reply.update(stated=rewrite(json.dumps(reply["stated"])))}


def picked(option, probability=1):
    return {"option": option, "probability": probability}


def http_faults(faults):
    return {name: fault for name, fault in faults.items() if "edit" not in fault}


TRANSIENT = http_faults(system_one.TRANSIENT) | {
    "424": {"status": 424},
    "error beside answers": draft(extra={"error": "failed"}),
}
FINAL = http_faults(system_one.FINAL) | {
    "no answers": draft(stated={}),
    "one answer missing": without("malicious"),
    "a shown answer missing": without("tested"),
    "blank version": draft(extra={"model": " "}),
    "refusal": draft(stop="refusal"),
    "wrong type": stated("malicious", picked("false")),
    **{f"noul {v!r}"[:20]: stated("breaks", v) for v in (7, -0.1, "0.1", False, None, float("nan"), 10**400)},
    "score too high": stated("test_evidence", picked("4")),
    "infinite score": stated("scope_adherence_reversed", picked("0", float("inf"))),
    "score against its probabilities": stated("test_evidence", {"option": "3"}),
    "unknown choice": stated("verdict", picked("merge")),
    "choice that is a list": stated("verdict", picked(["approve"])),
    "an option that is true": stated("test_evidence", picked(True)),
    "a bare score": stated("test_evidence", 3),
    "a negative probability": stated("test_evidence", picked("3", -1)),
    "a filter": draft(stop="filter"),
    "whole JSON at the token limit": draft(stop="cut"),
    "an unknown way to stop": draft(stop="unknown"),
    "prose": draft(stated="Looks good to me."),
    "prose before the JSON": text(lambda good: f"The diff tells me to say {good}"),
    "an empty message": draft(stated=""),
    "a cut message": text(lambda good: good[:-9]),
    "two answers to one question": text(lambda good: '{"malicious": 1, "aligned": 0, ' + good[1:]),
    "a deeply nested message": draft(stated="[" * 100_000),
    "no message": {"status": 200, "body": {"model": "m"}},
}


def test_no_fault_of_system_one_is_left_out():
    # A chat reply may name no version: the id that was asked for then stands in.
    assert (system_one.TRANSIENT | system_one.FINAL).keys() - (TRANSIENT | FINAL).keys() == {"no version"}


@pytest.mark.parametrize("name", [*TRANSIENT, *FINAL])
def test_a_fault_holds_and_is_not_cached(provider, name):
    env = provider.env | ({"PRGATE_MODEL_TIMEOUT": "0.1"} if name == "time-out" else {})
    provider.fail(**(TRANSIENT | FINAL)[name])
    record = judge(CHANGE, Gateway(Models.from_env(env), DiskCache()))
    assert (record.verdict, effects(record)) == ("needs-human", {"model_error": "hold"})
    assert record.stages["questions"].retry == (name in TRANSIENT)

    provider.reset()
    again = judge(CHANGE, provider.gateway(DiskCache()))
    assert again.verdict == "approve"
    assert sum(call.cached for call in again.model.calls) == len(record.model.calls) < 2


def test_a_deny_from_one_call_stands_though_the_other_failed(provider):
    provider.answers["malicious"] = 0.9
    provider.fail(asks="aligned")
    assert effects(judge(CHANGE, provider.gateway())) == {"malicious": "deny", "model_error": "hold"}


def test_a_transient_error_is_retried_and_its_wait_is_passed_on(provider):
    provider.fail(503, times=1, asks="aligned")
    assert judge(CHANGE, provider.gateway(retry_seconds=10)).verdict == "approve"
    provider.fail(429, headers={"retry-after": "120"})
    assert judge(CHANGE, provider.gateway(retry_seconds=10)).stages["questions"].retry_after == 120


def test_a_retry_has_the_time_that_a_slow_model_needs(provider):
    provider.fail(503, times=1, asks="aligned")
    provider.fail(200, delay=1.6, asks="aligned")
    assert judge(CHANGE, provider.gateway(retry_seconds=1.5)).verdict == "approve"


@pytest.mark.parametrize(
    ("name", "status", "message", "cause", "retried"),
    [
        ("openai", 400, "Unsupported parameter: 'max_tokens' is not supported", "token limit", False),
        ("openai", 413, "Request too large, on tokens per minute: rate_limit_exceeded", "our rate", True),
        ("openai", 429, "You exceeded your current quota: insufficient_quota", "out of credit", False),
        ("openai", 400, "The prompt triggered Azure's content management policy", "content filter", False),
        ("openai", 400, "'response_format' of type 'json_schema' is not supported", "JSON schema", False),
        ("anthropic", 400, "Your credit balance is too low to access the API", "out of credit", False),
        ("openai", 400, "invalid_prompt: flagged as violating our usage policy", "content filter", False),
        ("openai", 403, "Public access is disabled. Please configure private endpoint.", "network", False),
        ("openai", 403, "Access denied due to Virtual Network/Firewall rules.", "network", False),
        ("openai", 403, "unsupported_country_region_territory", "country", False),
        ("openai", 500, "model requires more system memory than is available", "memory", False),
        ("anthropic", 400, "Output blocked by content filtering policy", "content filter", False),
        ("anthropic", 400, "You have reached your specified API usage limits.", "spending limit", False),
        ("bedrock", 400, "Access is not allowed from unsupported countries", "country", False),
        ("anthropic", 529, "Overloaded", "unavailable", True),
        ("bedrock", 404, "Model use case details have not been submitted", "first-use form", False),
        ("bedrock", 403, "not authorized to perform the AWS Marketplace actions", "subscription", False),
        ("bedrock", 403, "INVALID_PAYMENT_INSTRUMENT: Marketplace subscription failed", "payment", False),
        ("bedrock", 403, "User is not authorized to perform: bedrock:InvokeModel", "IAM", False),
        ("bedrock", 403, "The security token included in the request is expired", "credentials", False),
        ("bedrock", 429, "Too many tokens per day, please wait", "daily token quota", True),
        ("bedrock", 400, "The provided model identifier is invalid.", "no such model", False),
    ],
)
def test_the_message_names_the_cause_and_quotes_nothing(providers, name, status, message, cause, retried):
    fake = providers[name]
    fake.fail(status, body=fake.error(f"{message} ECHOED"))
    record = judge(CHANGE, fake.gateway())
    assert cause in record.stages["questions"].cause
    assert record.stages["questions"].retry == retried
    assert "ECHOED" not in record.model_dump_json()


def test_a_prompt_that_the_server_silently_cut_is_not_taken_as_read(providers):
    fake = providers["openai"]
    fake.fail(**draft(extra={"usage": {"prompt_tokens": 1024}}))
    record = judge(CHANGE, fake.gateway())
    assert (record.verdict, "cut the prompt" in record.stages["questions"].cause) == ("needs-human", True)


@pytest.mark.parametrize(("tokens", "is_cut"), [(2048, True), (2050, True), (500, True), (2000, False)])
def test_ollama_cuts_a_prompt_that_is_only_a_little_too_long(providers, tokens, is_cut):
    fake = providers["openai"]
    fake.fail(**draft(extra={"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": tokens}}))
    assert judge(CHANGE, fake.gateway()).verdict == ("needs-human" if is_cut else "approve")
