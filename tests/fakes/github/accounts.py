"""Apps, tokens and webhook deliveries."""

import hashlib
import hmac
import json
import secrets
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlencode

APP_PERMISSIONS = dict.fromkeys(("checks", "pull_requests", "issues"), "write") | dict.fromkeys(
    ("contents", "metadata", "statuses", "merge_queues", "actions"), "read"
)
APP_EVENTS = (
    "check_run check_suite issue_comment merge_group pull_request pull_request_review push repository status"
)
# What docs/deploy.md asks for. A fine-grained token cannot be given `checks`.
FINE_GRAINED = dict.fromkeys(("pull_requests", "statuses", "repository_hooks"), "write") | dict.fromkeys(
    ("contents", "metadata", "issues"), "read"
)


@cache
def key_pair(name):
    """The private key as PEM, and the public key."""
    from cryptography.hazmat.primitives import serialization as s
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(s.Encoding.PEM, s.PrivateFormat.TraditionalOpenSSL, s.NoEncryption())
    return pem.decode(), key.public_key()


@dataclass(eq=False)
class FakeApp:
    id: int
    slug: str
    html_url: str = "https://github.example.com/apps/app"
    owner: str = "octo"
    permissions: dict = field(default_factory=lambda: dict(APP_PERMISSIONS))
    accepted: dict | None = None  # what the installation has agreed to, if that is less
    events: list = field(default_factory=APP_EVENTS.split)
    hook_url: str = "https://hooks.example.com/webhook"
    content_type: str = "json"
    webhook_secret: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    installation_id: int = 77
    installed_on: set | None = None  # None for every repository; an empty set for no installation
    key_name: str = "first"

    @property
    def pem(self):
        return key_pair(self.key_name)[0]

    @property
    def client_id(self):
        return f"Iv1.{self.id:016x}"

    @property
    def login(self):
        return f"{self.slug}[bot]"

    @property
    def granted(self):
        return dict(self.permissions if self.accepted is None else self.accepted)

    def reaches(self, name):
        return self.installed_on is None or name in self.installed_on


@dataclass
class Token:
    """A person's, or, with an `app`, an installation's."""

    login: str
    app: FakeApp | None = None
    permissions: dict | None = None  # None for a classic token, which can do what its owner can
    repos: set | None = None  # by id
    expires_at: float = float("inf")


@dataclass(frozen=True)
class Event:
    name: str
    payload: dict = field(repr=False)
    guid: str
    redelivery: bool = False

    @property
    def action(self):
        return self.payload.get("action")

    def signed(self, secret, form=False):
        """The headers and the body of its delivery."""
        body = json.dumps(self.payload)
        body = (urlencode({"payload": body}) if form else body).encode()
        return {
            "Content-Type": "application/x-www-form-urlencoded" if form else "application/json",
            "User-Agent": "GitHub-Hookshot/0",
            "X-GitHub-Event": self.name,
            "X-GitHub-Delivery": self.guid,
            "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest(),
        }, body
