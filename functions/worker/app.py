"""Takes one job from the queue, and judges and publishes what it asks for."""

import os
from functools import partial
from typing import Any

import boto3
from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSEvent, SQSRecord

from prgate.aws.github_access import GITHUB_PROBE_EVENT, GitHubAccess
from prgate.aws.queue import CLIENT_CONFIG, Queue
from prgate.aws.remote_referee import RemoteRunner
from prgate.aws.retry import Attempts, RetryLater
from prgate.aws.secrets import SecretStore
from prgate.aws.settings import WorkerSettings
from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from prgate.aws.worker import Worker
from prgate.domain.record import Record
from prgate.github.hosts import PUBLIC_API
from prgate.lifecycle.jobs import parse_job
from prgate.models.probe import PROBE_EVENT

VERDICT_METRICS = {"approve": "Approved", "needs-human": "NeedsHuman", "deny": "Denied"}

logger = Logger()  # the service is named prgate, so the package's own log lines come out as JSON too
metrics = Metrics()
worker = Worker(
    WorkerSettings.from_env(os.environ),
    os.environ,
    GitHubAccess(
        os.environ.get("GITHUB_API_URL") or PUBLIC_API,
        SecretStore(boto3.client("secretsmanager", config=CLIENT_CONFIG), os.environ["PRGATE_SECRET_ID"]),
    ),
    Store(DynamoTable(os.environ["PRGATE_TABLE"], boto3.client("dynamodb", config=CLIENT_CONFIG))),
    Queue(os.environ["PRGATE_QUEUE_URL"]),
    RemoteRunner.from_env(),
)


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    if event == PROBE_EVENT:
        return worker.probe_models()
    if event == GITHUB_PROBE_EVENT:
        return worker.access.probe()
    messages = list(SQSEvent(event).records)
    for index, message in enumerate(messages):
        if not _finished(message):
            # On a FIFO queue, nothing may overtake a message that is to come back.
            return {"batchItemFailures": [{"itemIdentifier": each.message_id} for each in messages[index:]]}
    return {"batchItemFailures": []}


def _finished(message: SQSRecord) -> bool:
    try:
        job = parse_job(message.body)
    except ValueError:
        logger.error("a message is not a job", message_id=message.message_id)
        return False
    attributes, settings, now = message["attributes"], worker.settings, worker.clock()
    sent = float(attributes.get("SentTimestamp", now * 1000)) / 1000
    waited = now - float(attributes.get("ApproximateFirstReceiveTimestamp", now * 1000)) / 1000
    receives = int(attributes.get("ApproximateReceiveCount", 1))
    attempts = Attempts(receives, settings.max_receives, waited, settings.retry_seconds)
    logger.append_keys(job=job.kind, pull=job.label, delivery=job.delivery, receives=receives)
    try:
        worker.work(job, attempts, partial(_report, sent))
    except RetryLater as wait:
        logger.warning("retry", cause=str(wait), delay_seconds=wait.delay)
        worker.queue.delay(message.receipt_handle, wait.delay)
        return False
    return True


def _report(sent: float, record: Record, fresh: bool) -> None:
    """No text of the pull request: no title, branch name, path, finding or reason for an override."""
    latency_ms = round((worker.clock() - sent) * 1000)
    logger.info(
        "verdict",
        verdict=record.verdict,
        passes=record.passes,
        mode=record.mode,
        profile=record.profile,
        score=record.score,
        rules=list(dict.fromkeys(reason.rule for reason in record.reasons)),
        failed_stages=[name for name, stage in record.stages.items() if stage.status == "failed"],
        signoffs=[signoff.kind for signoff in record.signoffs],
        subject=record.subject.model_dump(exclude={"head_ref"}),
        model=record.model.model_dump(exclude={"calls"}),
        timings_ms=record.timings_ms,
        latency_ms=latency_ms,
        fresh=fresh,
    )
    if fresh:
        # A broken config is the repository's own doing, and no reason to wake whoever runs the stack.
        failed = any(stage.rule != "config_invalid" for stage in record.failures)
        metrics.add_metric(VERDICT_METRICS[record.verdict], MetricUnit.Count, 1)
        metrics.add_metric("Errors", MetricUnit.Count, int(failed))
        metrics.add_metric("CacheHits", MetricUnit.Count, sum(call.cached for call in record.model.calls))
        metrics.add_metric("LatencyMs", MetricUnit.Milliseconds, latency_ms)
        metrics.add_metric("CostUsd", MetricUnit.NoUnit, sum(call.cost_usd for call in record.model.calls))
        metrics.flush_metrics()
