"""The three real handlers, wired to the fake GitHub, the fake model, and a table and queue in memory.

Time is simulated: `settle()` skips ahead to whatever is due next.
"""

import contextlib
import importlib.util
import io
import json
import os
import threading
import time
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from tests.fakes.aws import Clock, MemorySqs, MemoryTable

CONFIG = ".github/prgate.toml"
ENFORCE = 'mode = "enforce"\nallow_uncalibrated = true\n'
PASSING = ("success", "neutral", "skipped")
WEBHOOK_URL = "https://stack.example.com/webhook"
ENV = {
    "PRGATE_TABLE": "prgate",
    "PRGATE_QUEUE_URL": "jobs",
    "PRGATE_DEAD_LETTER_QUEUE_URL": "dead",
    "PRGATE_WEBHOOK_URL": WEBHOOK_URL,
    "PRGATE_SECRET_ID": "secret",
    "POWERTOOLS_SERVICE_NAME": "in-memory-stack",
    "POWERTOOLS_METRICS_NAMESPACE": "prgate",
}
GOOD, RISKY, EVIL = ({"app.txt": f"{word}\n"} for word in ("two", "RISKY", "EVIL"))


def answer_by_marks(model):
    """Hold a diff that says RISKY or a description that says VAGUE, and deny a diff that says EVIL."""

    def if_marked(word, marked, otherwise):
        return lambda request: marked if word in json.dumps(request["state"]) else otherwise

    model.answers |= {
        "breaks": if_marked("RISKY", 0.9, 0.02),
        "malicious": if_marked("EVIL", 0.99, 0.02),
        "aligned": if_marked("VAGUE", 0.3, 0.97),
    }


class Killed(BaseException):
    """The worker's process is gone: nothing that it does from here on has any effect."""


def load_handler(name, env):
    spec = importlib.util.spec_from_file_location(
        name, Path(__file__).parents[2] / f"functions/{name}/app.py"
    )
    module = importlib.util.module_from_spec(spec)
    with mock.patch.dict(os.environ, env):
        spec.loader.exec_module(module)
    return module


@cache
def _handlers():
    return SimpleNamespace(**{name: load_handler(name, ENV) for name in ("webhook", "worker", "sweeper")})


def sqs_event(message):
    names = {
        "MessageId": "messageId",
        "ReceiptHandle": "receiptHandle",
        "Body": "body",
        "Attributes": "attributes",
    }
    return {"Records": [{new: message[old] for old, new in names.items()}]}


class Stack:
    def __init__(self, github, model, *, app=True, runner=None, **env):
        from prgate.aws.github_access import GitHubAccess
        from prgate.aws.queue import Queue
        from prgate.aws.secrets import Secrets, SecretStore
        from prgate.aws.settings import WorkerSettings
        from prgate.aws.store import Store
        from prgate.aws.sweeper import Sweeper
        from prgate.aws.worker import Worker

        self.github, self.model, self.app = github, model, app
        self.clock = Clock(float(int(time.time())))
        self.output = io.StringIO()
        self._lock = threading.Lock()
        self._plan = None
        self._dead = False
        self.steps = 0
        self.skip(0)
        github.on_request = self._request

        keys = {"github_token": github.fine_grained_token("maintainer")}
        if app:
            keys = {"github_app_id": str(github.app.id), "github_private_key": github.app.pem}
        self.secrets = Secrets(webhook_secret=github.app.webhook_secret, model_key=model.key, **keys)
        manager = SimpleNamespace(get_secret_value=lambda **_: {"SecretString": self.secrets.dump()})
        environ = {"PRGATE_MODEL_URL": model.url, "PRGATE_MODEL": "jev-1.13.0"} | env
        settings = WorkerSettings.from_env(environ)
        self.table = MemoryTable(self.clock, self._step)
        self.sqs = MemorySqs(self.clock, settings.max_receives, 330, self._step)
        self.store, self.queue = Store(self.table), Queue("jobs", self.sqs)
        self.access = GitHubAccess(github.url, SecretStore(manager, "secret", self.clock))

        self.handlers = handlers = _handlers()
        handlers.worker.logger.registered_handler.stream = self.output
        handlers.webhook.queue, handlers.webhook.table = self.queue, lambda: self.table
        handlers.webhook.secrets = SecretStore(manager, "secret", self.clock)
        handlers.worker.worker = Worker(
            settings, environ, self.access, self.store, self.queue, runner, self.clock
        )
        handlers.sweeper.sweeper = Sweeper(
            self.access, self.store, self.queue, self.sqs, "dead", WEBHOOK_URL, self.clock
        )

    def close(self):
        self.access.close()

    def skip(self, seconds):
        self.clock.now += seconds
        self.github.time = self.clock.now

    def deliver(self, *events):
        """These events, or all that GitHub has raised since the last time."""
        for event in events or self.github.take_events():
            headers, body = event.signed(self.github.app.webhook_secret)
            reply = self.handlers.webhook.handler({"headers": headers, "body": body.decode()}, None)
            self.github.log_delivery(event, reply["statusCode"])

    def work(self, pick=0, *, at_step=None, do=None):
        """Run one job, if one is ready. Before its step `at_step`, call `do`, or else kill the worker.

        A step is a request to GitHub, the table or the queue.
        """
        for message in self.sqs.receive_message("jobs", pick=pick).get("Messages", []):
            if at_step is not None:
                self._plan = (self.steps + at_step, do)
            failures = True
            with contextlib.suppress(Killed), contextlib.redirect_stdout(self.output):
                failures = self.handlers.worker.handler(sqs_event(message), None)["batchItemFailures"]
            died, self._dead, self._plan = self._dead, False, None
            if not failures and not died:
                self.sqs.delete_message("jobs", message["ReceiptHandle"])
            return True
        return False

    def kill(self):
        self._dead = True

    def sweep(self):
        with contextlib.redirect_stdout(self.output):
            return self.handlers.sweeper.handler({}, None)

    def run(self):
        """Deliver and work until nothing is ready. No time passes."""
        self.deliver()
        while self.work():
            self.deliver()

    def drain(self):
        """Also wait for every job that is to come back."""
        for _ in range(1000):
            self.run()
            waits = [each.hidden_until - self.clock() for each in self.sqs.queues["jobs"] if each.receives]
            if not waits:
                return
            self.skip(max(0, min(waits)))
        raise AssertionError("the queue never empties")

    def settle(self):
        """Also let the sweeper run, until nothing is left for it."""
        for _ in range(100):
            self.drain()
            if not self.sqs.queues["dead"] and not list(self.store.reminders()):
                return
            self.skip(300)
            self.sweep()
        raise AssertionError("the sweeper never runs out of work")

    def check(self, pull, sha=None):
        """How the check that counts for this pull request stands: None, "pending" or its conclusion."""
        repo, base = pull.repo, pull.stack_base or pull.base
        name = "prgate" if base == repo.default_branch else f"prgate ({base})"
        if self.app:
            run = repo.check(sha or pull.head, name)
            return run and (run.conclusion or "pending")
        status = repo.status(sha or pull.head, name)
        return status and status.state

    def comments(self, pull):
        own = self.github.app.login if self.app else "maintainer"
        return [
            comment.body for comment in pull.comments if comment.user == own and comment.body[:4] == "<!--"
        ]

    def records(self, pull):
        return [stored.record for stored in self.store.repo(pull.repo.name).verdicts(pull.number)]

    def rules(self, pull):
        return [reason.rule for reason in self.records(pull)[-1].reasons]

    def lines(self, key, value=None):
        """The JSON lines that the handlers wrote, and that hold this key."""
        lines = map(json.loads, self.output.getvalue().splitlines())
        return [line for line in lines if key in line and value in (None, line[key])]

    def _step(self):
        with self._lock:
            self.steps += 1
            due = self._plan and self._plan[0] < self.steps
            do = (self._plan[1] or self.kill) if due else None
            self._plan = None if due else self._plan
        if do:
            do()
        if self._dead:
            raise Killed

    def _request(self, request):
        # Two simulated workers share one client, so the second would wait for the lock on the first's token.
        if request.path.endswith("/access_tokens") and not self._dead:
            return
        try:
            self._step()
        except Killed:
            raise ConnectionAbortedError from None


@pytest.fixture
def deploy(github, model):
    stacks = []

    def deployed(**how):
        stacks.append(Stack(github, model, **how))
        return stacks[-1]

    yield deployed
    for stack in stacks:
        stack.close()
