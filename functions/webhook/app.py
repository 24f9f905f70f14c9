"""Verifies a delivery and enqueues it. GitHub waits ten seconds and never retries, so it does no more."""

import base64
import hashlib
import hmac
import json
import os
from functools import cache
from typing import Any
from urllib.parse import parse_qs

import boto3
from aws_lambda_powertools import Logger
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from prgate.aws.allow_list import AllowList
from prgate.aws.check_marks import read_mark
from prgate.aws.queue import CLIENT_CONFIG, Queue
from prgate.aws.secrets import Secrets, SecretStore
from prgate.aws.table import DynamoTable
from prgate.domain.errors import InputError, PrgateError
from prgate.lifecycle.events import job_for
from prgate.lifecycle.jobs import CommitChecked, OrgChanged, QueueJob

logger = Logger()
allowed = AllowList.from_env(os.environ)
queue = Queue(os.environ["PRGATE_QUEUE_URL"])
secrets = SecretStore(boto3.client("secretsmanager", config=CLIENT_CONFIG), os.environ["PRGATE_SECRET_ID"])


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
    text = event.get("body") or ""
    body = base64.b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="replace")
    try:
        status, outcome = _receive(headers, body)
    except (BotoCoreError, ClientError, InputError):
        logger.exception("delivery failed")
        status, outcome = 503, "not queued: see the webhook function's log"
    # Anyone can send these headers, so they are cut short.
    kind, delivery = (headers.get(f"x-github-{name}", "")[:64] for name in ("event", "delivery"))
    logger.info("delivery", status=status, outcome=outcome, event=kind, delivery=delivery)
    return {"statusCode": status, "headers": {"content-type": "text/plain"}, "body": outcome}


def _receive(headers: dict[str, str], body: bytes) -> tuple[int, str]:
    signature = headers.get("x-hub-signature-256", "").encode(errors="replace")
    if not (_signed(body, signature, secrets.get()) or _signed(body, signature, secrets.refresh())):
        return 401, "bad signature" if secrets.get().webhook_secrets else "not set up: run `prgate setup`"
    try:
        payload = _payload(body, headers.get("content-type", ""))
    except (ValueError, KeyError, RecursionError):
        return 400, "the body is neither JSON nor a form with JSON in `payload`"
    job = job_for(headers.get("x-github-event", ""), payload, headers.get("x-github-delivery", ""))
    if job is None:
        return 200, "nothing to do"
    if (org := OrgChanged.caused_by(job)) and allowed.allows_any_of(org.owner):
        queue.send(org)
        if not allowed.allows(job.repo):
            return 202, "queued"
    if not allowed.allows(job.repo):
        return 200, "ignored: the stack's AllowedOwners and AllowedRepositories leave this repository out"
    if _changes_nothing(job):
        return 200, "nothing to do: no check has failed on this commit"
    queue.send(job)
    return 202, "queued"


def _changes_nothing(job: QueueJob) -> bool:
    if not isinstance(job, CommitChecked) or job.failed or job.tests:
        return False
    try:
        return read_mark(table(), job.repo_id, job.sha) == "no-failure"
    except PrgateError as error:
        logger.warning("a commit's mark could not be read", cause=str(error))
        return False


@cache
def table() -> DynamoTable:
    """Made on first use, to keep it out of a cold start. One short attempt leaves time for the queue."""
    config = Config(connect_timeout=0.5, read_timeout=0.5, retries={"total_max_attempts": 1})
    return DynamoTable(os.environ["PRGATE_TABLE"], boto3.client("dynamodb", config=config))


def _signed(body: bytes, signature: bytes, known: Secrets) -> bool:
    digests = (hmac.new(key.encode(), body, hashlib.sha256).hexdigest() for key in known.webhook_secrets)
    return any(hmac.compare_digest(f"sha256={digest}".encode(), signature) for digest in digests)


def _payload(body: bytes, content_type: str) -> object:
    if content_type.lower().startswith("application/x-www-form-urlencoded"):
        return json.loads(parse_qs(body.decode())["payload"][0])
    return json.loads(body)
