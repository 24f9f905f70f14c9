"""The FIFO queue. The webhook function imports this, so it needs boto3 alone."""

import hashlib
import math
import uuid
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config

from prgate.lifecycle.jobs import QueueJob

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

# SQS hides a message for at most 12 hours from its receipt.
MAX_DELAY_SECONDS = 11 * 3600
# Two attempts fit in the ten seconds that GitHub gives a webhook.
CLIENT_CONFIG = Config(
    connect_timeout=1, read_timeout=3, retries={"mode": "standard", "total_max_attempts": 2}
)


class Queue:
    def __init__(self, url: str, client: "SQSClient | None" = None) -> None:
        self._url = url
        self._client = client or boto3.client("sqs", config=CLIENT_CONFIG)

    def send(self, job: QueueJob) -> None:
        self._client.send_message(
            QueueUrl=self._url,
            MessageBody=job.to_json(),
            # A repository's name alone can pass the 128 characters of a group id.
            MessageGroupId=hashlib.sha256(job.group.encode()).hexdigest(),
            # A repeated job is harmless. One dropped as a repeat of work that failed is not.
            MessageDeduplicationId=uuid.uuid4().hex,
        )

    def delay(self, receipt: str, seconds: float) -> None:
        """Have a received job come back after this long. Its pull request's later jobs wait behind it."""
        self._client.change_message_visibility(
            QueueUrl=self._url,
            ReceiptHandle=receipt,
            VisibilityTimeout=min(math.ceil(seconds), MAX_DELAY_SECONDS),
        )
