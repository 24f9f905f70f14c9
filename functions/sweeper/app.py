"""Runs on a schedule, and enqueues what would otherwise be lost."""

import os
from typing import Any

import boto3
from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit

from prgate.aws.github_access import GitHubAccess
from prgate.aws.queue import CLIENT_CONFIG, Queue
from prgate.aws.secrets import SecretStore
from prgate.aws.store import Store
from prgate.aws.sweeper import Sweeper
from prgate.aws.table import DynamoTable
from prgate.domain.errors import GitHubError
from prgate.github.hosts import PUBLIC_API

logger = Logger()  # the service is named prgate, so the package's own log lines come out as JSON too
metrics = Metrics()
sqs = boto3.client("sqs", config=CLIENT_CONFIG)
sweeper = Sweeper(
    GitHubAccess(
        os.environ.get("GITHUB_API_URL") or PUBLIC_API,
        SecretStore(boto3.client("secretsmanager", config=CLIENT_CONFIG), os.environ["PRGATE_SECRET_ID"]),
    ),
    Store(DynamoTable(os.environ["PRGATE_TABLE"], boto3.client("dynamodb", config=CLIENT_CONFIG))),
    Queue(os.environ["PRGATE_QUEUE_URL"], sqs),
    sqs,
    os.environ["PRGATE_DEAD_LETTER_QUEUE_URL"],
    os.environ["PRGATE_WEBHOOK_URL"],
)


def handler(event: dict[str, Any], context: object) -> dict[str, int]:
    swept = {"dead_letters": sweeper.revive_dead_letters(), "reminders": 0, "redeliveries": 0}
    if swept["dead_letters"]:  # a series that is never written is never billed
        metrics.add_metric("DeadLetters", MetricUnit.Count, swept["dead_letters"])
        metrics.flush_metrics()
    swept["reminders"] = sweeper.send_reminders()
    sweeper.check_org_configs()
    try:
        swept["redeliveries"] = sweeper.redeliver_webhooks()
    except GitHubError as error:
        logger.warning("the deliveries could not be listed", cause=str(error))
    logger.info("sweep", extra=swept)
    return swept
