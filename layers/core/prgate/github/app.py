"""Acting as a GitHub App: its own endpoints, and a token for one repository at a time."""

import re
import threading
import time
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic import Field

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.github.client import GitHub, Repo, parse
from prgate.github.errors import ApiError, NotInstalledError
from prgate.github.pulls import RepoInfo, User

PERMISSIONS = {
    "checks": "write",
    "pull_requests": "write",
    "contents": "read",
    "metadata": "read",
    "issues": "write",
    "statuses": "read",
    "merge_queues": "read",
    "actions": "read",
}
EVENTS = (
    "check_run",
    "check_suite",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "push",
    "repository",
    "status",
)
# An App that lacks these keeps working, and the doctor says what it misses. Each permission has the level
# that is enough for everything else, or None.
OPTIONAL_PERMISSIONS: dict[str, tuple[str | None, str]] = {
    "issues": ("read", "create prgate's labels"),
    "actions": (None, "read the reports of `prgate verify`"),
}
OPTIONAL_EVENTS = {"repository": "notice a change of the default branch"}
_TOKEN_PERMISSIONS = {name: level for name, level in PERMISSIONS.items() if name != "merge_queues"}
_READ_FILES = {"contents": "read", "metadata": "read"}
_MARGIN = 300  # seconds of a token's life that are left unused


class AppInfo(Frozen):
    id: int
    slug: str
    name: str = ""
    html_url: str = ""
    permissions: dict[str, str] = {}
    events: tuple[str, ...] = ()


class Installation(Frozen):
    id: int
    account: User | None = None
    permissions: dict[str, str] = {}
    events: tuple[str, ...] = ()
    repository_selection: str = "selected"  # or "all"
    html_url: str = ""
    suspended_at: datetime | None = None


class _Token(Frozen):
    token: str = Field(repr=False)
    expires_at: datetime


class App(GitHub):
    """Signs as the App. Keep one for the life of the process: it holds the connections and the tokens."""

    def __init__(self, api_url: str, app_id: int | str, private_key: str, *, slug: str | None = None) -> None:
        """`app_id` is the App's id or its client id. `slug` saves a request."""
        super().__init__(api_url, login=slug and f"{slug}[bot]")
        self._issuer = str(app_id)
        self._private_key = private_key
        self._signed = ("", 0.0)
        self._info: AppInfo | None = None
        self._installed = lru_cache(maxsize=1024)(self._install)

    @property
    def anonymous(self) -> bool:
        return False

    def bearer(self) -> str:
        now = time.time()
        if self._signed[1] < now:
            import jwt

            claims = {"iat": int(now) - 60, "exp": int(now) + 540, "iss": self._issuer}
            try:
                self._signed = (jwt.encode(claims, _load_key(self._private_key), "RS256"), now + 240)
            except (ValueError, TypeError, jwt.PyJWTError):
                raise GitHubError("the App's private key is not an RSA key in PEM form") from None
        return self._signed[0]

    def info(self) -> AppInfo:
        """Read once."""
        if self._info is None:
            self._info = self.get("/app", AppInfo)
        return self._info

    def id(self) -> int:
        return int(self._issuer) if self._issuer.isdecimal() else self.info().id

    def login(self) -> str:
        return self._login or f"{self.info().slug}[bot]"

    def installations(self) -> list[Installation]:
        return list(self.pages("/app/installations", Installation))

    def installation_of(self, name: str) -> Installation:
        return self.locate(name)[0]

    def locate(self, name: str | None, repo_id: int | None = None) -> tuple[Installation, int | None]:
        """The installation that a repository has now, and its id if that is given or its name redirects."""
        path = f"/repositories/{repo_id}" if repo_id else super().repo(str(name)).path
        try:
            response = self.send("GET", f"{path}/installation")
        except ApiError as error:
            if error.absent:
                raise ApiError(f"the App is not installed on {name}", error.status) from None
            raise
        found = re.search(r"/repositories/(\d+)/installation$", response.url.path)
        return parse(response, Installation), int(found[1]) if found else None

    def repo(self, name: str, installation_id: int | None = None, repo_id: int | None = None) -> Repo:
        """The repository, through a token that reaches no other. Nothing is asked until it is used."""
        return self._installed(name, installation_id, repo_id).repo(name)

    def installed(self, installation_id: int) -> GitHub:
        """A client that reads the files of all of an installation's repositories, and can do nothing else."""
        return self._installed(None, installation_id, None)

    def repositories(self, installation_id: int) -> Iterator[RepoInfo]:
        client = _Installed(self, None, installation_id, None, {"metadata": "read"})
        return client.pages("/installation/repositories", RepoInfo, key="repositories")

    def _install(self, name: str | None, installation_id: int | None, repo_id: int | None) -> GitHub:
        return _Installed(self, name, installation_id, repo_id, _TOKEN_PERMISSIONS if name else _READ_FILES)


class _Installed(GitHub):
    def __init__(
        self,
        app: App,
        name: str | None,
        installation_id: int | None,
        repo_id: int | None,
        permissions: dict[str, str],
    ) -> None:
        super().__init__(app.api_url, beside=app)
        self._app = app
        self._name = name
        self._installation_id = installation_id
        self._repo_id = repo_id
        self._permissions = permissions
        self._minted_by = 0  # the installation, which may not be the one that the event named
        self._minted: _Token | None = None
        self._lock = threading.Lock()

    @property
    def anonymous(self) -> bool:
        return False

    def login(self) -> str:
        return self._app.login()

    def bearer(self) -> str:
        with self._lock:
            if self._minted is None or self._minted.expires_at.timestamp() - _MARGIN < time.time():
                try:
                    self._minted = self._mint()
                except ApiError as error:
                    if error.transient:
                        raise
                    # Without its status, which a caller would take for that of its own request.
                    kind = NotInstalledError if error.absent else GitHubError
                    raise kind(f"the App got no token: {error}") from None
            return self._minted.token

    def installation_id(self) -> int:
        self.bearer()
        return self._minted_by

    def for_owner(self) -> GitHub:
        return self._app.installed(self.installation_id())

    def forget_bearer(self) -> None:
        with self._lock:
            self._minted = None

    def _mint(self) -> _Token:
        if self._installation_id:
            try:
                return self._ask(self._installation_id, self._repo_id, self._permissions)
            except ApiError as error:
                if error.status not in (404, 422) or self._name is None:
                    raise
        # The repository may have been renamed or transferred since the event. And one permission that the
        # installation lacks fails the whole call, so ask only for what it has.
        installation, repo_id = self._app.locate(self._name, self._repo_id)
        granted = installation.permissions
        wanted = {
            k: "read" if granted[k] == "read" else v for k, v in _TOKEN_PERMISSIONS.items() if k in granted
        }
        return self._ask(installation.id, repo_id, wanted)

    def _ask(self, installation_id: int, repo_id: int | None, permissions: dict[str, str]) -> _Token:
        body: dict[str, object] = {"permissions": permissions}
        if repo_id:
            body["repository_ids"] = [repo_id]
        elif self._name:
            body["repositories"] = [self._name.partition("/")[2]]
        token = self._app.call("POST", f"/app/installations/{installation_id}/access_tokens", body, _Token)
        self._minted_by = installation_id
        return token


@lru_cache(maxsize=4)
def _load_key(pem: str) -> Any:
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    # The key is our own, and checking its primes costs more than a whole job's other work.
    return load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
