"""The stack's one secret: its shape, and reading it through a short cache.

The webhook function imports this, so it uses the standard library and the client that it is handed.
"""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Self

from prgate.domain.errors import InputError

if TYPE_CHECKING:
    from mypy_boto3_secretsmanager import SecretsManagerClient

FORMAT = "1"
MAX_AGE_SECONDS = 60.0
# Anyone can send a bad signature, and each read is billed: read no more often than this.
MIN_AGE_SECONDS = 2.0

KEY_VARIABLES = {
    "OPENROUTER_API_KEY": "openrouter_api_key",
    "TYPESAFE_API_KEY": "typesafe_api_key",
    "PRGATE_MODEL_KEY": "model_key",
    "PRGATE_CHAT_KEY": "chat_key",
}


@dataclass(frozen=True, slots=True, repr=False)
class Secrets:
    """A flat JSON object of strings, which AWS's console can edit too. Empty means not set."""

    webhook_secret: str = ""
    previous_webhook_secret: str = ""  # still accepted while GitHub changes over
    previous_webhook_secret_until: str = ""  # in seconds since 1970; empty until GitHub has the new one
    github_app_id: str = ""  # or its client id
    github_private_key: str = ""
    github_token: str = ""  # for a plain webhook, in place of the App
    webhook_repositories: str = ""  # where `prgate setup` made plain webhooks, so that it can rotate them
    openrouter_api_key: str = ""
    typesafe_api_key: str = ""
    model_key: str = ""
    chat_key: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            stored = json.loads(text or "{}")
        except ValueError:
            raise InputError("the stack's secret is not JSON") from None
        if not isinstance(stored, dict):
            raise InputError("the stack's secret is not a JSON object")
        if str(stored.get("format", FORMAT)) != FORMAT:
            raise InputError("the stack's secret is in a format that this version of prgate cannot read")
        values = {field.name: stored.get(field.name) or "" for field in fields(cls)}
        for name, value in values.items():
            if not isinstance(value, str):
                raise InputError(f"`{name}` in the stack's secret is not a string")
        if not (values["previous_webhook_secret_until"] or "0").isdecimal():
            raise InputError("`previous_webhook_secret_until` in the stack's secret is not a whole number")
        return cls(**values)

    def dump(self) -> str:
        return json.dumps({"format": FORMAT} | {name: value for name, value in asdict(self).items() if value})

    @property
    def webhook_secrets(self) -> tuple[str, ...]:
        """Those that may sign a delivery now."""
        expired = time.time() > float(self.previous_webhook_secret_until or math.inf)
        previous = "" if expired else self.previous_webhook_secret
        return tuple(secret for secret in (self.webhook_secret, previous) if secret)

    @property
    def has_app(self) -> bool:
        return bool(self.github_app_id and self.github_private_key)

    @property
    def reaches_github(self) -> bool:
        return self.has_app or bool(self.github_token)

    @property
    def rotating(self) -> bool:
        """Whether GitHub has yet to be given the new webhook secret."""
        return bool(self.previous_webhook_secret) and not self.previous_webhook_secret_until

    def environment(self) -> dict[str, str]:
        """The models' keys that are set, under the names of the variables that the command line reads."""
        return {variable: key for variable, name in KEY_VARIABLES.items() if (key := getattr(self, name))}


class SecretStore:
    def __init__(
        self, client: "SecretsManagerClient", secret_id: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._client = client
        self._secret_id = secret_id
        self._clock = clock
        self._secrets = Secrets()
        self._read_at = -math.inf

    def get(self) -> Secrets:
        return self._no_older_than(MAX_AGE_SECONDS)

    def refresh(self) -> Secrets:
        """For when a signature or a key has just been refused: it may have been rotated."""
        return self._no_older_than(MIN_AGE_SECONDS)

    def put(self, secrets: Secrets) -> None:
        self._client.put_secret_value(SecretId=self._secret_id, SecretString=secrets.dump())
        self._secrets, self._read_at = secrets, self._clock()

    def _no_older_than(self, seconds: float) -> Secrets:
        now = self._clock()
        if now - self._read_at >= seconds:
            try:
                text = self._client.get_secret_value(SecretId=self._secret_id).get("SecretString", "")
            except self._client.exceptions.ResourceNotFoundException:
                text = ""  # the stack makes the secret without a value, so that no deploy can overwrite one
            self._secrets, self._read_at = Secrets.parse(text), now
        return self._secrets
