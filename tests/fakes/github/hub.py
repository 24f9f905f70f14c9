"""The whole fake: its repositories, who may reach them, and how it misbehaves."""

import itertools
import random
import re
import secrets
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass, field
from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.fakes.github.accounts import FINE_GRAINED, Event, FakeApp, Token
from tests.fakes.github.objects import Objects
from tests.fakes.github.repo import FakeRepo
from tests.fakes.github.server import serve


@dataclass
class Limits:
    """GitHub's own. Lower one to meet its fault with a small repository."""

    file_patch: int = 500_000
    total_patch: int = 1_000_000
    compared_files: int = 300
    pull_files: int = 3000
    tree_entries: int = 100_000
    page: int = 100


@dataclass
class Fault:
    method: str | None
    path: str
    status: int | None
    times: float = 1
    landed: bool = False
    after: int = 0
    body: object = field(default_factory=lambda: {"message": "Server Error"})
    headers: dict = field(default_factory=dict)


class FakeGitHub:
    def __init__(self, port=0):
        self._folder = tempfile.TemporaryDirectory(prefix="fake-github-")
        self.objects = Objects(self._folder.name)
        self.lock = threading.RLock()  # held while a request is served
        self._clients = []
        self._server = serve(self, port)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.enterprise_url = f"{self.url}/api/v3"  # the same API, where a server of one's own has it
        self.reset()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.reset()
        self._server.shutdown()
        self._server.server_close()
        self._folder.cleanup()

    def reset(self):
        """Forgets all but git's objects. A client that was kept gets a 401, and then a fresh token."""
        with self.lock:
            for client in self._clients:
                client.close()
            self._clients = []
            self._ids = itertools.count(1001)
            self.repos = {}
            self.renamed = {}  # an old name, and the repository that it redirects to
            self.app = FakeApp(4242, "prgate-test", f"{self.url}/apps/prgate-test")
            self.actions_app = FakeApp(15368, "github-actions")
            self.tokens = {}
            self.token = self.user_token("maintainer")
            self.manifests = {}
            self.events = []  # webhooks that were raised and not yet taken
            self.deliveries = []
            self.requests = []
            self.faults = []
            self.limits = Limits()
            self.latency = 0.0
            self.graphql = self.tarballs = True
            self.keep_replies = False  # whether each of `requests` keeps its `reply`
            self.on_request = None  # called with each request before it is served, outside the lock
            self.time = None  # seconds since the epoch at which things happen; None for the present
            self._flaky = None

    def now(self):
        return self.time or time.time()

    def next_id(self):
        return next(self._ids)

    def repo(self, name="octo/shop", files=None, *, private=False, default_branch="main", clone=None):
        """A new repository with one commit, or with the branches of the git repository at `clone`."""
        repo = self.repos[name] = FakeRepo(self, name, private, default_branch)
        if self.renamed.pop(name, None):  # the old name stops redirecting
            repo.id = self.next_id()
        if clone:
            repo.branches = self.objects.borrow(clone)
        else:
            repo.branches[default_branch] = repo.commit(None, files or {"README.md": "# Shop\n"}, "Start")
        return repo

    def user_token(self, login, permissions=None):
        return self.mint(Token(login, permissions=permissions))

    def fine_grained_token(self, login):
        return self.user_token(login, FINE_GRAINED)

    def workflow_token(self, repo, **permissions):
        """GITHUB_TOKEN for a job with these permissions, such as contents="read"."""
        app = self.actions_app
        return self.mint(Token(app.login, app, {"metadata": "read"} | permissions, {repo.id}))

    def mint(self, token):
        text = f"fake.{secrets.token_urlsafe(24)}"
        self.tokens[text] = token
        return text

    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": self.token}

    def client(self, login="maintainer"):
        """prgate's client as that person, or as nobody for None."""
        from prgate.github import GitHub

        self._clients.append(GitHub(self.url, login and self.user_token(login)))
        return self._clients[-1]

    def app_client(self):
        from prgate.github import App

        self._clients.append(App(self.url, self.app.id, self.app.pem))
        return self._clients[-1]

    def fail(self, method=None, path="", status=502, **how):
        """Answers the next request whose path matches with `status`, or hangs up for None.

        `times` (math.inf for ever), `after` that many good ones, `landed` (it takes effect all the same),
        `body` and `headers`. prgate's client tries a GET three times before it reports a 5xx.
        """
        self.faults.append(Fault(method, path, status, **how))

    def rate_limit(self, method=None, path="", seconds=30, secondary=False, **how):
        reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + seconds)}
        headers = {"retry-after": str(seconds)} if secondary else reset
        message = "You have exceeded a secondary rate limit" if secondary else "API rate limit exceeded"
        self.fail(method, path, 403, headers=headers, body={"message": message}, **how)

    def flaky(self, share, seed=0):
        """Fails that share of all requests, half of them after they took effect."""
        self._flaky = (share, random.Random(seed))

    def fault_for(self, request):
        for fault in self.faults:
            if fault.times and fault.method in (None, request.method) and re.search(fault.path, request.path):
                if fault.after:
                    fault.after -= 1
                    continue
                fault.times -= 1
                return fault
        if self._flaky and self._flaky[1].random() < self._flaky[0]:
            dice = self._flaky[1]
            return Fault(None, "", dice.choice([500, 502, 503, None]), landed=dice.random() < 0.5)
        return None

    def asked(self, method=None, path=""):
        """The requests so far whose path matches."""
        return [r for r in self.requests if method in (None, r.method) and re.search(path, r.path)]

    @property
    def writes(self):
        reads = ("/graphql", "/access_tokens")
        return [r for r in self.requests if r.method != "GET" and not r.path.endswith(reads)]

    def emit(self, name, payload):
        installation = {"installation": {"id": self.app.installation_id, "node_id": "I"}}
        self.events.append(Event(name, payload | installation, str(uuid.UUID(int=self.next_id()))))
        return self.events[-1]

    def take_events(self):
        with self.lock:
            events, self.events = self.events, []
        return events

    def log_delivery(self, event, status_code=202):
        """0 is a time-out. Asking for a delivery again puts its event back in `events`."""
        self.deliveries.append(
            SimpleNamespace(id=self.next_id(), event=event, code=status_code, at=self.now())
        )
        return self.deliveries[-1]

    def deliver(self, event, url=None, secret=None, form=False):
        """Posts it, signed, to a receiver on loopback, and gives the response."""
        import httpx

        url = url or self.app.hook_url
        assert urlsplit(url).hostname in ("127.0.0.1", "localhost"), "the fake delivers to loopback only"
        headers, body = event.signed(secret or self.app.webhook_secret, form)
        response = httpx.post(url, headers=headers, content=body, timeout=60, trust_env=False)
        self.log_delivery(event, response.status_code)
        return response
