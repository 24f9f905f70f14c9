"""The table and the queue: on moto, and in memory for tests that run thousands of jobs.

tests/aws/test_table.py and test_queue.py hold the two to the same behaviour.
"""

import itertools
import threading
from dataclasses import dataclass

import httpx
import pytest

DAY = 86_400


class Clock:
    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


class MemoryTable:
    def __init__(self, clock, step=lambda: None):
        self.clock = clock
        self.step = step  # called before each operation
        self.partitions = {}
        self.lock = threading.Lock()

    def _live(self, pk):
        return {sk: value for sk, (value, end) in self.partitions.get(pk, {}).items() if end > self.clock()}

    def _set(self, pk, sk, value, days):
        self.partitions.setdefault(pk, {})[sk] = value, self.clock() + days * DAY

    def _get(self, pk, sk):
        value, end = self.partitions.get(pk, {}).get(sk, (None, 0))
        return value if end > self.clock() else None

    def get(self, pk, sk):
        self.step()
        return self._get(pk, sk)

    def query(self, pk, prefix=""):
        self.step()
        with self.lock:
            return iter(sorted(row for row in self._live(pk).items() if row[0].startswith(prefix)))

    def put(self, pk, sk, text, days, *, only_new=False):
        self.step()
        with self.lock:
            if not only_new or self._get(pk, sk) is None:
                self._set(pk, sk, text, days)

    def delete(self, pk, sk, *, only_if=None):
        self.step()
        with self.lock:
            if only_if in (None, self._get(pk, sk)):
                self.partitions.get(pk, {}).pop(sk, None)

    def add(self, pk, sk, amount, days, *, limit=None):
        self.step()
        with self.lock:
            total = (self._get(pk, sk) or 0) + amount
            if limit is not None and total > limit:
                return False
            self._set(pk, sk, total, days)
            return True


@dataclass
class Message:
    id: str
    group: str
    body: str
    sent: float
    hidden_until: float = 0.0
    receives: int = 0
    first_received: float = 0.0


class MemorySqs:
    """The calls of an SQS client that prgate makes, on a FIFO queue "jobs" that redrives to "dead"."""

    def __init__(self, clock, max_receives, visibility, step=lambda: None):
        self.clock = clock
        self.max_receives = max_receives
        self.visibility = visibility
        self.step = step
        self.queues = {"jobs": [], "dead": []}
        self.ids = itertools.count()

    def send_message(self, QueueUrl, MessageBody, MessageGroupId, MessageDeduplicationId):
        self.step()
        self.queues[QueueUrl].append(Message(str(next(self.ids)), MessageGroupId, MessageBody, self.clock()))

    def receive_message(self, QueueUrl, MaxNumberOfMessages=1, pick=0, **_):
        """`pick` chooses among the groups that have a message to give, as SQS is free to."""
        while True:
            firsts = {}
            for message in self.queues[QueueUrl]:
                firsts.setdefault(message.group, message)
            ready = [message for message in firsts.values() if message.hidden_until <= self.clock()]
            if not ready:
                return {}
            message = ready[pick % len(ready)]
            if QueueUrl == "dead" or message.receives < self.max_receives:
                break
            self.queues["jobs"].remove(message)
            self.queues["dead"].append(message)
        message.receives += 1
        message.first_received = message.first_received or self.clock()
        message.hidden_until = self.clock() + self.visibility
        attributes = {
            "ApproximateReceiveCount": str(message.receives),
            "ApproximateFirstReceiveTimestamp": str(int(message.first_received * 1000)),
            "SentTimestamp": str(int(message.sent * 1000)),
            "MessageGroupId": message.group,
        }
        found = {"MessageId": message.id, "ReceiptHandle": message.id, "Body": message.body}
        return {"Messages": [found | {"Attributes": attributes}]}

    def change_message_visibility(self, QueueUrl, ReceiptHandle, VisibilityTimeout):
        self.step()
        self._find(QueueUrl, ReceiptHandle).hidden_until = self.clock() + VisibilityTimeout

    def delete_message(self, QueueUrl, ReceiptHandle):
        self.step()
        self.queues[QueueUrl].remove(self._find(QueueUrl, ReceiptHandle))

    def _find(self, queue, receipt):
        return next(message for message in self.queues[queue] if message.id == receipt)


class Moto:
    """The stack's table, queues and secret."""

    table = "prgate"

    def __init__(self, max_receives=6):
        import json

        import boto3

        self.dynamodb, self.sqs = boto3.client("dynamodb"), boto3.client("sqs")
        self.dynamodb.create_table(
            TableName=self.table,
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
            KeySchema=[
                {"AttributeName": "pk", "KeyType": "HASH"},
                {"AttributeName": "sk", "KeyType": "RANGE"},
            ],
        )
        fifo = {"FifoQueue": "true", "VisibilityTimeout": "330"}
        self.dead = self.sqs.create_queue(QueueName="dead.fifo", Attributes=fifo)["QueueUrl"]
        arn = self.sqs.get_queue_attributes(QueueUrl=self.dead, AttributeNames=["QueueArn"])["Attributes"]
        redrive = json.dumps({"deadLetterTargetArn": arn["QueueArn"], "maxReceiveCount": max_receives})
        created = self.sqs.create_queue(QueueName="jobs.fifo", Attributes=fifo | {"RedrivePolicy": redrive})
        self.jobs = created["QueueUrl"]

    def items(self):
        pages = self.dynamodb.get_paginator("scan").paginate(TableName=self.table)
        return [item for page in pages for item in page["Items"]]


@pytest.fixture(scope="session")
def moto_url():
    """A server, since a client that moto's patches miss would call the real AWS."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def moto_aws(moto_url, monkeypatch):
    httpx.post(f"{moto_url}/moto-api/reset").raise_for_status()
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    return Moto()
