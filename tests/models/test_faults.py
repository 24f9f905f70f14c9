"""No fault of the provider gives approve, and no bad reply is cached."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from prgate.domain.in_memory import change_between
from prgate.models import DiskCache, Gateway, Models
from prgate.pipeline import judge
from tests.fakes.evidence import effects

CHANGE = change_between({"a.js": b"one()\n"}, {"a.js": b"two()\n"}, "o/r", "Call two")


def answer(name, **given):
    return {"status": 200, "edit": lambda reply: reply["answers"].get(name, {}).update(given)}


def spoil(edit):
    return {"status": 200, "edit": edit}


TRANSIENT = {
    **{str(status): {"status": status} for status in (408, 429, 500, 502, 503, 504, 524, 529)},
    "error inside a 200": {"status": 200, "body": {"error": {"code": 502, "message": "upstream"}}},
    "error beside answers": spoil(lambda reply: reply.update(error="failed")),
    "cut body": {"status": 200, "cut": True},
    "empty body": {"status": 200, "body": b""},
    "half of the JSON": {"status": 200, "body": b'{"model": "m", "answ'},
    "a list": {"status": 200, "body": []},
    "a repeated key": {"status": 200, "body": b'{"model": "a", "model": "b"}'},
    "deep nesting": {"status": 200, "body": b"[" * 100_000},
    "time-out": {"status": 200, "delay": 1.5},
}
FINAL = {
    **{str(status): {"status": status} for status in (301, 400, 401, 402, 403, 404, 422)},
    "firewall": {"status": 403, "body": b"<html>blocked</html>"},
    "always too long": {"status": 400, "body": {"detail": {"error_type": "max_tokens_exceeded"}}},
    "no credit inside a 200": {"status": 200, "body": {"error": {"code": 402}}},
    "no answers": spoil(lambda reply: reply.pop("answers")),
    "one answer missing": spoil(lambda reply: reply["answers"].pop("malicious", None)),
    "a shown answer missing": spoil(lambda reply: reply["answers"].pop("tested", None)),
    "no version": spoil(lambda reply: reply.pop("model")),
    "blank version": spoil(lambda reply: reply.update(model=" ")),
    "refusal": answer("malicious", type="refusal"),
    "wrong type": answer("malicious", type="score", score=0),
    **{
        f"noul {v!r}"[:20]: answer("breaks", noul=v)
        for v in (7, -0.1, "0.1", False, None, float("nan"), 10**400)
    },
    "score too high": answer("test_evidence", score=3.01),
    "infinite score": answer("scope_adherence_reversed", score=float("inf")),
    "score against its probabilities": answer("test_evidence", probabilities={"0": 1}),
    "unknown choice": answer("verdict", choice="merge"),
    "choice that is a list": answer("verdict", choice=["approve"]),
}


def test_without_a_fault_the_change_is_approved(model):
    assert judge(CHANGE, model.gateway()).verdict == "approve"


@pytest.mark.parametrize("name", [*TRANSIENT, *FINAL])
def test_a_fault_holds_and_is_not_cached(model, name):
    env = model.env | ({"PRGATE_MODEL_TIMEOUT": "0.1"} if name == "time-out" else {})
    model.fail(**(TRANSIENT | FINAL)[name])
    record = judge(CHANGE, Gateway(Models.from_env(env), DiskCache()))
    assert (record.verdict, effects(record)) == ("needs-human", {"model_error": "hold"})
    assert record.stages["questions"].retry == (name in TRANSIENT)

    model.reset()
    again = judge(CHANGE, model.gateway(DiskCache()))
    assert (again.verdict, len(model.requests)) == ("approve", 2 - len(record.model.calls))
    assert model.requests


@pytest.mark.parametrize("failing", ["malicious", "aligned"])
def test_one_call_of_the_two_failing_holds(model, failing):
    model.fail(asks=failing)
    assert effects(judge(CHANGE, model.gateway())) == {"model_error": "hold"}


def test_a_deny_from_one_call_stands_though_the_other_failed(model):
    model.answers["malicious"] = 0.9
    model.fail(asks="aligned")
    assert effects(judge(CHANGE, model.gateway())) == {"malicious": "deny", "model_error": "hold"}


def test_the_firewall_is_not_taken_for_a_bad_key(model):
    model.fail(**FINAL["firewall"])
    assert "content" in judge(CHANGE, model.gateway()).reasons[0].message


def test_an_error_that_echoes_the_request_is_not_repeated(model):
    model.fail(422, body={"detail": [{"loc": [], "msg": "bad", "input": "ECHOED"}]})
    assert "ECHOED" not in judge(CHANGE, model.gateway()).model_dump_json()


def test_a_transient_error_is_retried_and_a_final_one_is_not(model):
    model.fail(503, times=2, asks="aligned")
    assert judge(CHANGE, model.gateway(retry_seconds=10)).verdict == "approve"
    model.reset()
    model.fail(401)
    judge(CHANGE, model.gateway(retry_seconds=10))
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "120"}, 120),
        ({"retry-after-ms": "45000", "retry-after": "120"}, 45),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "nan"}, None),
    ],
)
def test_the_wait_that_the_provider_asks_for_is_passed_on(model, headers, seconds):
    model.fail(429, headers=headers)
    assert (
        judge(CHANGE, model.gateway(retry_seconds=10 if seconds else 0)).stages["questions"].retry_after
        == seconds
    )
    assert len(model.requests) == 2


def test_openrouters_bare_answers_and_its_cost_are_taken(model):
    def strip(reply):
        reply["usage"]["cost"] = 0.25
        for given in reply["answers"].values():
            given.pop("confidence", None)
            given.pop("probabilities", None)

    model.fail(200, edit=strip)
    record = judge(CHANGE, model.gateway())
    assert (record.verdict, record.model.cost_usd) == ("approve", 0.5)


SPOILING = [
    "wrong-route",
    "xssi-200",
    "auth-x-api-key",
    "reject-jev-latest",
    "first-question-only",
    "boolean-type",
    "noul-range",
    "choice-sum",
    "choice-second",
    "score-keys-1-based",
    "score-sum",
    "score-argmax",
    "confidence-over",
]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [None, *SPOILING])
def test_another_authors_server_is_understood_and_its_faults_are_caught(fault):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        Path(sys.executable).with_name("jevcompat"),
        "mock",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*command, "--key", "k", *(["--fault", fault] if fault else [])]) as server:
        try:
            for _ in range(600):
                try:
                    httpx.get(url, verify=False)
                    break
                except httpx.ConnectError:
                    time.sleep(0.1)
            env = {"PRGATE_MODEL_URL": url, "PRGATE_MODEL_KEY": "k", "PRGATE_MODEL": "jev-latest"}
            record = judge(CHANGE, Gateway(Models.from_env(env)))
        finally:
            server.terminate()
    assert ("model_error" in effects(record)) == bool(fault)
    assert "reached" not in (record.stages["questions"].cause or "")
