"""Finds work that would otherwise be lost, and enqueues it. Only workers publish."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from prgate.domain.errors import GitHubError
from prgate.github import GitHub
from prgate.github.hooks import deliveries, redeliver, undelivered
from prgate.service.access import Access
from prgate.service.items import Redeliveries
from prgate.service.jobs import Job
from prgate.service.queue import Queue
from prgate.service.store import Store
from prgate.service.table import DAY

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

# Each is what one run takes on, so that it ends in time and a backlog comes back by degrees.
MAX_JOBS = 500
MAX_DELIVERIES = 10_000
MAX_REDELIVERIES = 100

MAX_DEATHS = 100  # about a day of tries, while GitHub cannot be reached
MAX_ATTEMPTS = 36  # three hours of runs
OVERLAP_SECONDS = 60  # a delivery is listed only once it has ended
log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Sweeper:
    access: Access
    store: Store
    queue: Queue
    sqs: "SQSClient"
    dead_letters_url: str
    clock: Callable[[], float] = time.time

    def revive_dead_letters(self) -> int:
        """Each goes back marked, so that a worker ends its check and does not try the same work again."""
        count, url = 0, self.dead_letters_url
        while count < MAX_JOBS:
            # A short poll can miss what is there.
            found = self.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=1)
            if not found.get("Messages"):
                break
            for message in found["Messages"]:
                self._revive(message["Body"])
                self.sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
                count += 1
        return count

    def send_reminders(self) -> int:
        """Checks left unfinished, and verdicts that failed on an outage."""
        due = ((key, each) for key, each in self.store.reminders() if each.due <= self.clock())
        oldest = sorted(due, key=lambda pair: pair[1].due)[:MAX_JOBS]
        for key, reminder in oldest:
            self.queue.send(Job.from_json(reminder.job))
            self.store.forget(key, only_if=reminder)
        return len(oldest)

    def redeliver_webhooks(self) -> int:
        """Only an App can list all of its deliveries. One that fails again is listed anew."""
        if not self.access.has_app():
            return 0
        app, now = self.access.connect(), self.clock()
        known = self.store.redeliveries() or Redeliveries(since=now - 3 * DAY)
        listed = list(islice(deliveries(app, datetime.fromtimestamp(known.since, UTC)), MAX_DELIVERIES))
        if len(listed) == MAX_DELIVERIES:
            log.warning("only the newest %d deliveries are searched for failures", MAX_DELIVERIES)
        failed = undelivered(listed)
        attempts = {each.guid: known.attempts.get(each.guid, 0) for each in failed}
        wanted = sorted(
            (each for each in failed if attempts[each.guid] < MAX_ATTEMPTS),
            key=lambda each: each.delivered_at,
        )
        since, asked = now, 0
        for delivery in wanted:
            if asked == MAX_REDELIVERIES or not _ask_again(app, delivery.id):
                since = delivery.delivered_at.timestamp()  # the next run starts here
                break
            attempts[delivery.guid] += 1
            asked += 1
        self.store.put_redeliveries(Redeliveries(since=since - OVERLAP_SECONDS, attempts=attempts))
        return asked

    def _revive(self, body: str) -> None:
        try:
            job = Job.from_json(body)
        except ValueError:
            log.error("a dead letter is dropped, since it is no job")
            return
        if job.deaths < MAX_DEATHS:
            log.warning("a dead letter of %s goes back to the queue", job.group)
            self.queue.send(replace(job, deaths=job.deaths + 1))
        else:
            log.error("a dead letter of %s is dropped, since it has died %d times", job.group, job.deaths)


def _ask_again(app: GitHub, delivery_id: int) -> bool:
    """Whether to go on to the next."""
    try:
        redeliver(app, delivery_id)
    except GitHubError as error:
        log.warning("a webhook is not redelivered, since %s", error)
        return not error.transient
    return True
