"""Finds work that would otherwise be lost, and enqueues it. Only workers publish."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from prgate.aws.github_access import GitHubAccess
from prgate.aws.items import Redeliveries
from prgate.aws.queue import Queue
from prgate.aws.store import Store
from prgate.aws.table import DAY
from prgate.domain.errors import GitHubError
from prgate.github import App, GitHub, hooks
from prgate.lifecycle.jobs import OrgChanged, parse_job

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

# Limits for one run, so that it ends in time and a backlog returns gradually.
MAX_JOBS = 500
MAX_DELIVERIES = 50_000
LISTING_SECONDS = 120
MAX_REDELIVERIES = 100

MAX_DEATHS = 100  # about a day of attempts, while GitHub cannot be reached
MAX_ATTEMPTS = 36  # three hours of runs
OVERLAP_SECONDS = 60  # a delivery is listed only once it has ended
log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Sweeper:
    access: GitHubAccess
    store: Store
    queue: Queue
    sqs: "SQSClient"
    dead_letters_url: str
    webhook_url: str
    clock: Callable[[], float] = time.time

    def revive_dead_letters(self) -> int:
        """Enqueues them with `deaths` raised, so that a worker ends the check and does not retry."""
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
        """Enqueues the due jobs: for unfinished checks, and for verdicts that failed on an outage."""
        due = ((key, each) for key, each in self.store.reminders() if each.due <= self.clock())
        oldest = sorted(due, key=lambda pair: pair[1].due)[:MAX_JOBS]
        for key, reminder in oldest:
            self.queue.send(parse_job(reminder.job))
            self.store.forget(key, only_if=reminder)
        return len(oldest)

    def check_org_configs(self) -> None:
        """Has each known organisation's config read again, since some changes to it raise no event."""
        for owner, state in self.store.owners():
            if state.digest or state.owed or self.clock() < state.recheck_until:
                self.queue.send(OrgChanged.of(owner, state.installation))

    def redeliver_webhooks(self) -> int:
        """Asks GitHub to repeat failed deliveries. One that fails again is found by the next run."""
        if not self.access.is_set_up():
            return 0
        github, now = self.access.connect(), self.clock()
        known = self.store.redeliveries() or Redeliveries(since=now - 3 * DAY)
        every = self._deliveries(github, datetime.fromtimestamp(known.since, UTC))
        in_time = takewhile(lambda _: self.clock() < now + LISTING_SECONDS, every)
        listed = list(islice(in_time, MAX_DELIVERIES))
        if len(listed) == MAX_DELIVERIES or self.clock() >= now + LISTING_SECONDS:
            log.warning("only the newest %d deliveries are searched for failures", len(listed))
        hook_of = {each.id: hook for hook, each in listed if not each.ok}
        failed = hooks.undelivered(each for _, each in listed)
        attempts = {each.guid: known.attempts.get(each.guid, 0) for each in failed}
        wanted = sorted(
            (each for each in failed if attempts[each.guid] < MAX_ATTEMPTS),
            key=lambda each: each.delivered_at,
        )
        since, asked = now, 0
        for delivery in wanted:
            if asked == MAX_REDELIVERIES or not _redeliver(github, hook_of[delivery.id], delivery.id):
                since = delivery.delivered_at.timestamp()  # the next run starts here
                break
            attempts[delivery.guid] += 1
            asked += 1
        self.store.put_redeliveries(Redeliveries(since=since - OVERLAP_SECONDS, attempts=attempts))
        return asked

    def _deliveries(self, github: GitHub, since: datetime) -> Iterator[tuple[str, hooks.Delivery]]:
        paths = [hooks.APP_HOOK] if isinstance(github, App) else self._plain_hooks(github)
        return ((path, each) for path in paths for each in hooks.deliveries(github, since, path))

    def _plain_hooks(self, github: GitHub) -> Iterator[str]:
        """The repository webhooks that `prgate setup` made. The token cannot read those made by hand."""
        for repo in map(github.repo, self.access.secrets.webhook_repositories.split()):
            try:
                ours = (hook for hook in hooks.repo_hooks(repo) if hook.config.url == self.webhook_url)
                yield from (hooks.hook_path(repo, hook.id) for hook in ours)
            except GitHubError as error:
                if error.transient:
                    raise
                log.warning("the webhooks of %s are left out, since %s", repo.name, error)

    def _revive(self, body: str) -> None:
        try:
            job = parse_job(body)
        except ValueError:
            log.error("a dead letter is dropped, since it is not a job")
            return
        if job.deaths < MAX_DEATHS:
            log.warning("a dead letter of %s goes back to the queue", job.label)
            self.queue.send(replace(job, deaths=job.deaths + 1))
        else:
            log.error("a dead letter of %s is dropped, since it has died %d times", job.label, job.deaths)


def _redeliver(github: GitHub, hook: str, delivery_id: int) -> bool:
    """Returns whether to go on to the next delivery."""
    try:
        hooks.redeliver(github, delivery_id, hook)
    except GitHubError as error:
        log.warning("a webhook is not redelivered, since %s", error)
        return not error.transient
    return True
