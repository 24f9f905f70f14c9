import base64
import hmac
import json
import runpy
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode

import boto3
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.aws import secrets as secrets_module
from prgate.aws.secrets import Secrets

ROOT = Path(__file__).parents[2]
APP = ROOT / "functions/webhook/app.py"
FORM = "application/x-www-form-urlencoded"
OPENED = {"action": "opened", "pull_request": {"number": 7}, "repository": {"full_name": "acme/shop"}}


def sign(body, secret="sample"):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


class Webhook:
    def __init__(self, aws, monkeypatch):
        self.aws = aws
        self.monkeypatch = monkeypatch
        self.client = boto3.client("secretsmanager")
        self.secret_id = self.client.create_secret(Name="prgate")["ARN"]

    def store(self, text=None, **values):
        self.client.put_secret_value(SecretId=self.secret_id, SecretString=text or Secrets(**values).dump())

    def start(self, **variables):
        wiring = {"PRGATE_SECRET_ID": self.secret_id, "PRGATE_QUEUE_URL": self.aws.jobs}
        for name, value in (wiring | variables).items():
            self.monkeypatch.setenv(name, value)
        self.handler = runpy.run_path(str(APP))["handler"]

    def post(self, body=None, secret="sample", encoded=False, **headers):
        body = json.dumps(OPENED).encode() if body is None else body
        usual = {"x-github-event": "pull_request", "x-hub-signature-256": sign(body, secret)}
        headers = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        event = {
            "headers": {name: value for name, value in headers.items() if value is not None},
            "body": (base64.b64encode(body) if encoded else body).decode(),
            "isBase64Encoded": encoded,
        }
        return self.handler(event, None)["statusCode"]

    def jobs(self):
        received = self.aws.sqs.receive_message(QueueUrl=self.aws.jobs, MaxNumberOfMessages=10)
        return [json.loads(message["Body"]) for message in received.get("Messages", [])]


@pytest.fixture
def bare(moto_aws, monkeypatch):
    return Webhook(moto_aws, monkeypatch)


@pytest.fixture
def webhook(bare):
    bare.store(webhook_secret="sample")
    bare.start()
    return bare


def test_the_sample_events_are_queued_but_for_the_ping(webhook):
    replies = {
        path.stem: webhook.handler(json.loads(path.read_text()), None)["statusCode"]
        for path in (ROOT / "events").glob("webhook-*.json")
    }
    assert replies == {"webhook-form": 202, "webhook-pull-request": 202, "webhook-ping": 200}
    assert [(job["repo"], job["number"]) for job in webhook.jobs()] == [("acme/shop", 7)] * 2


def test_the_signature_that_github_documents_is_accepted(bare):
    bare.store(webhook_secret="It's a Secret to Everybody")
    bare.start()
    documented = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    # Past the signature, the body turns out to be no JSON.
    assert bare.post(b"Hello, World!", x_hub_signature_256=documented) == 400


def test_the_signature_covers_the_bytes_as_they_came(webhook):
    text = json.dumps(OPENED | {"title": "naïve 🙂 a+b%20"}, ensure_ascii=False, indent=3)
    form = urlencode({"payload": text}).encode()
    assert webhook.post(text.encode()) == 202
    assert webhook.post(b"\xef\xbb\xbf" + text.encode(), encoded=True) == 202
    assert webhook.post(form, content_type=FORM) == 202
    assert webhook.post(form, encoded=True, Content_Type=f"{FORM}; charset=utf-8") == 202
    assert webhook.post(form, content_type=FORM, x_hub_signature_256=sign(text.encode())) == 401
    assert len(webhook.jobs()) == 4


def test_a_wrong_or_missing_signature_gets_401_and_queues_nothing(webhook):
    good = sign(json.dumps(OPENED).encode())
    for wrong in (None, "", "sha256=", good[:-1], good + "0", good[7:], "sha256=é\ud800", sign(b"other")):
        assert webhook.post(x_hub_signature_256=wrong) == 401
    assert webhook.post(secret="") == 401
    assert webhook.handler({"headers": None}, None)["statusCode"] == 401
    assert webhook.jobs() == []


@pytest.mark.parametrize("stored", [None, "{}", '{"webhook_secret": ""}'])
def test_without_a_secret_even_an_empty_key_is_refused(bare, stored):
    if stored:
        bare.store(stored)
    bare.start()
    assert bare.post(secret="") == bare.post(x_hub_signature_256=None) == 401
    assert bare.jobs() == []


def test_a_delivery_that_cannot_be_checked_or_queued_fails_so_that_it_is_sent_again(bare):
    bare.store("not json")
    bare.start()
    assert bare.post() == 503
    bare.store(webhook_secret="sample")
    bare.aws.sqs.delete_queue(QueueUrl=bare.aws.jobs)
    assert bare.post() == 503


def test_unknown_events_and_other_peoples_repositories_get_200_and_no_work(bare):
    bare.store(webhook_secret="sample")
    bare.start(PRGATE_ALLOWED_OWNERS="someone-else")
    assert bare.post() == bare.post(x_github_event="star") == bare.post(b"[]", x_github_event=None) == 200
    assert bare.jobs() == []


def test_a_signed_body_that_is_no_payload_gets_400(webhook):
    for body in (b"", b"{", b"\xff\xfe\xfd", b"[" * 200_000):
        assert webhook.post(body, encoded=True) == 400
        assert webhook.post(body, encoded=True, content_type=FORM) == 400


def test_no_signed_body_crashes_the_function(webhook):
    @settings(max_examples=150)
    @given(st.binary() | st.text().map(lambda text: f"payload={text}".encode()), st.sampled_from([FORM, ""]))
    def check(body, content_type):
        assert webhook.post(body, encoded=True, content_type=content_type) in (200, 400)

    check()


def test_a_warm_function_takes_both_secrets_in_a_rotation_and_then_only_the_new(webhook, monkeypatch):
    monkeypatch.setattr(secrets_module, "MIN_AGE_SECONDS", 0)
    assert webhook.post() == 202
    webhook.store(webhook_secret="new", previous_webhook_secret="sample")
    assert webhook.post(secret="new") == webhook.post(secret="sample") == 202
    past = str(int(time.time()) - 1)
    webhook.store(webhook_secret="new", previous_webhook_secret="sample", previous_webhook_secret_until=past)
    webhook.start()
    assert (webhook.post(secret="new"), webhook.post(secret="sample")) == (202, 401)


@pytest.mark.slow
def test_it_imports_neither_pydantic_nor_httpx(monkeypatch):
    monkeypatch.setenv("PRGATE_SECRET_ID", "secret")
    monkeypatch.setenv("PRGATE_QUEUE_URL", "queue")
    script = "import app, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=APP.parent, text=True).split()
    assert "prgate.lifecycle.events" in loaded
    assert not {"pydantic", "httpx", "jwt"} & set(loaded)
