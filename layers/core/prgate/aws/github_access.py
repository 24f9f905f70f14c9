"""The stack's GitHub client. It is reused until the stack's secret changes."""

from prgate.aws.secrets import Secrets, SecretStore
from prgate.domain.errors import GitHubError, InputError
from prgate.github import ApiError, App, GitHub

GITHUB_PROBE_EVENT = {"prgate": "probe-github"}  # the doctor invokes the worker with this


class GitHubAccess:
    def __init__(self, api_url: str, store: SecretStore) -> None:
        self._api_url = api_url
        self._store = store
        self._github: GitHub | None = None
        self.secrets = Secrets()  # as of the last `connect`

    def connect(self) -> GitHub:
        secrets = self._store.get()
        if secrets != self.secrets:
            self.close()
        self.secrets = secrets
        self._github = self._github or github_client(self._api_url, secrets)
        return self._github

    def close(self) -> None:
        if self._github:
            self._github.close()
        self._github = None

    def is_set_up(self) -> bool:
        return self._store.get().reaches_github

    def probe(self) -> dict[str, str]:
        """Why GitHub cannot be reached from this network, if so. Any answer counts, even a refusal."""
        try:
            with GitHub(self._api_url, None) as github:
                github.send("GET", "/app")
        except ApiError:
            pass
        except GitHubError as error:
            return {"error": str(error)}
        return {"error": ""}

    def latest_secrets(self) -> Secrets:
        return self._store.refresh()

    def has_changed(self) -> bool:
        """Reads the secret again. Call it after a key was refused, since the key may have been rotated."""
        return self._store.refresh() != self.secrets


def github_client(api_url: str, secrets: Secrets) -> GitHub:
    """An `App` if the secret holds one, or else the plain token's client."""
    if secrets.has_app:
        return App(api_url, secrets.github_app_id, secrets.github_private_key)
    if not secrets.github_token:
        raise InputError("the stack's secret holds neither a GitHub App nor a token: run `prgate setup`")
    return GitHub(api_url, secrets.github_token)
