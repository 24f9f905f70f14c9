"""The client for GitHub's API. It never sleeps and never repeats a write: callers decide when to retry."""

import os
import ssl
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import TypeAdapter, ValidationError

from prgate.domain.errors import GitHubError, InputError
from prgate.domain.loopback import is_loopback
from prgate.domain.threads import thread_map
from prgate.github import hosts
from prgate.github.cache import LruCache
from prgate.github.errors import ApiError, NodeNotFound, limit_wait, one_line, refusal

API_VERSION = "2022-11-28"  # the newest that every supported GitHub Enterprise Server knows
ACTIONS_LOGIN = "github-actions[bot]"
PAGE = 100
READ_TRIES = 3
WIDTH = 8  # requests side by side, far below GitHub's limit of 100

T = TypeVar("T")
R = TypeVar("R")
Params = Mapping[str, str | int]


class GitHub:
    """A client for one token, or for none. Safe to share between threads."""

    def __init__(
        self,
        api_url: str = hosts.PUBLIC_API,
        token: str | None = None,
        *,
        login: str | None = None,
        timeout: float = 20.0,
        beside: "GitHub | None" = None,
    ) -> None:
        """`login` saves asking whom the token belongs to. `beside` shares its connections and cache."""
        self.api_url = hosts.checked_api_url(api_url)
        self._token = (token or "").strip() or None
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise InputError("the GitHub token holds characters that no token has")
        self._login = login
        # Called on a rate limit, in place of raising it. Once it returns, the request is sent again.
        self.on_limit: Callable[[GitHubError], None] | None = None
        self.cache: LruCache = beside.cache if beside else LruCache()
        self.http: httpx.Client = beside.http if beside else _connect(self.api_url, timeout)

    @classmethod
    def from_env(cls, host: str | None = None, env: Mapping[str, str] = os.environ) -> Self:
        """Uses GITHUB_API_URL, and GITHUB_TOKEN or else `gh auth token`. `host` is a pasted URL's."""
        api_url = hosts.checked_api_url(env.get("GITHUB_API_URL") or hosts.PUBLIC_API)
        site = urlsplit(hosts.web_url(api_url)).netloc
        # A pasted URL must never choose where the token goes.
        if host not in (None, site) and not is_loopback(api_url):
            wanted = hosts.api_url_of(str(host))
            raise InputError(f"the pull request is on {host}, not {site}: set GITHUB_API_URL={wanted}")
        return cls(api_url, env.get("GITHUB_TOKEN") or _token_of_gh(site))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    @property
    def anonymous(self) -> bool:
        return self._token is None

    def repo(self, name: str) -> "Repo":
        if not hosts.is_repo_name(name):
            raise InputError(f"{one_line(name)!r} is not a repository's name, such as owner/repo")
        return Repo(self, name)

    def bearer(self) -> str | None:
        return self._token

    def forget_bearer(self) -> None:
        """Drops a refused token, if a new one can be had."""

    def installation_id(self) -> int | None:
        """The installation of an App that this client acts through, if it does."""
        return None

    def for_owner(self) -> "GitHub":
        """A client that can read the files of the owner's other repositories, as far as they are in reach."""
        return self

    def login(self) -> str:
        """The name under which this client writes."""
        if self._login is None:
            try:
                self._login = self.get("/user", _Login).login
            except ApiError as error:
                if error.status != 403 or error.transient:
                    raise
                self._login = self._viewer()
        return self._login

    def send(
        self, method: str, path: str, body: object = None, params: Params | None = None
    ) -> httpx.Response:
        """`path` starts with a slash and is escaped already. A failing status raises `ApiError`."""
        url = httpx.URL(self.api_url + path, params=params)
        return self._follow(method, url, body)

    def get(self, path: str, shape: type[T], params: Params | None = None) -> T:
        return parse(self.send("GET", path, params=params), shape)

    def call(self, method: str, path: str, body: object, shape: type[T]) -> T:
        return parse(self.send(method, path, body), shape)

    def pages(
        self, path: str, shape: type[T], params: Params | None = None, key: str | None = None
    ) -> Iterator[T]:
        """Each item of a list, a page at a time as they are taken. `key` names a list inside an object."""
        response = self.send("GET", path, params={"per_page": PAGE, **(params or {})})
        seen = set()
        while True:
            yield from parse(response, list[shape], key)  # type: ignore[valid-type]
            link = response.links.get("next", {}).get("url")
            if link is None:
                return
            if link in seen:
                raise GitHubError(f"GitHub's pages of {path} go round in a circle")
            seen.add(link)
            response = self._follow("GET", self._own(response.url.join(link)), None)

    def graphql(self, query: str, variables: Mapping[str, object], shape: type[T]) -> T:
        body = {"query": query, "variables": variables}
        while True:
            response = self._follow("POST", httpx.URL(hosts.graphql_url(self.api_url)), body)
            errors = parse(response, _GraphReply).errors  # they come inside a 200, beside partial data
            if not errors:
                return parse(response, shape, "data")
            if errors[0].get("type") not in ("RATE_LIMITED", "RATE_LIMIT"):
                kind = NodeNotFound if errors[0].get("type") == "NOT_FOUND" else GitHubError
                raise kind(f"GitHub refused a GraphQL query: {one_line(errors[0].get('message'))}")
            wait = limit_wait(response)
            self._limited(GitHubError("GitHub's GraphQL limit is reached", transient=True, retry_after=wait))

    def _viewer(self) -> str:
        """An installation's token may not ask REST who it is. Most such tokens are a workflow's."""
        try:
            return self.graphql("query { viewer { login } }", {}, dict[str, _Login])["viewer"].login
        except GitHubError as error:
            if error.transient:
                raise
            return ACTIONS_LOGIN

    def _limited(self, error: GitHubError) -> None:
        if self.on_limit is None or error.retry_after is None:
            raise error
        self.on_limit(error)

    def _follow(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        while not (response := self._redirected(method, url, body)).is_success:
            if response.status_code == 302 and method == "GET":
                break  # it leads to a download, which takes no token
            self._limited(refusal(response, _describe(response.request)))
        return response

    def _redirected(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        # httpx would turn a redirected POST into a GET, so a renamed repository is followed here.
        for _ in range(4):
            response = self._steady(method, url, body)
            # GitHub sometimes refuses a good token once. A refused write is safe to repeat.
            if response.status_code == 401 and not self.anonymous:
                self.forget_bearer()
                response = self._steady(method, url, body)
            if response.status_code not in (301, 307, 308) or "location" not in response.headers:
                break
            url = self._own(url.join(response.headers["location"]))
        return response

    def _steady(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        """A read that meets a server error or a dead connection is sent again at once."""
        reads = method == "GET" or url == hosts.graphql_url(self.api_url)  # we send no mutation
        token, tries = self.bearer(), READ_TRIES if reads else 1
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = self.http.build_request(method, url, json=body, headers=headers)
        while True:
            tries -= 1
            try:
                response = self.http.send(request)
                if not tries or response.status_code < 500 or "retry-after" in response.headers:
                    return response
            except httpx.RequestError as error:
                if not tries or isinstance(error, httpx.TimeoutException):
                    what = f"{_describe(request)} ({type(error).__name__})"
                    raise GitHubError(
                        f"no answer from GitHub at {url.host} to {what}", transient=True
                    ) from None

    def _own(self, url: httpx.URL) -> httpx.URL:
        api = httpx.URL(self.api_url)
        if (url.scheme, url.host, url.port) != (api.scheme, api.host, api.port):
            raise GitHubError(f"GitHub pointed to another host, {one_line(url.host)}, which gets no token")
        return url


@dataclass(frozen=True)
class Repo:
    """One repository, and the client that may reach it."""

    github: GitHub
    name: str

    @cached_property
    def path(self) -> str:
        return f"/repos/{self.name}"

    def get(self, path: str, shape: type[T], params: Params | None = None) -> T:
        return self.github.get(self.path + path, shape, params)

    def call(self, method: str, path: str, body: object, shape: type[T]) -> T:
        return self.github.call(method, self.path + path, body, shape)

    def send(self, method: str, path: str, body: object = None) -> httpx.Response:
        return self.github.send(method, self.path + path, body)

    def pages(
        self, path: str, shape: type[T], params: Params | None = None, key: str | None = None
    ) -> Iterator[T]:
        return self.github.pages(self.path + path, shape, params, key)


def side_by_side(read: Callable[[T], R], items: Iterable[T], width: int = WIDTH) -> list[R]:
    return list(thread_map(read, items, width))


def parse(response: httpx.Response, shape: type[T], key: str | None = None) -> T:
    what = _describe(response.request)
    try:
        data = response.json()
    except (ValueError, RecursionError):
        raise GitHubError(f"GitHub's reply to {what} is not JSON", transient=True) from None
    if key is not None:
        data = data.get(key) if isinstance(data, dict) else None
    try:
        parsed: T = _adapter(shape).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        # The error's own text would quote the reply.
        where = ".".join(map(str, error.errors()[0]["loc"])) or key or "body"
        raise GitHubError(f"GitHub's reply to {what} has an unexpected {one_line(where)}") from None
    return parsed


@dataclass
class _Login:
    login: str


@dataclass
class _GraphReply:
    errors: list[dict[str, Any]] | None = None


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _describe(request: httpx.Request) -> str:
    path = request.url.raw_path.decode().partition("?")[0]
    if "/app-manifests/" in path:  # the code in this path is worth the App's private key
        return "the App's manifest"
    return f"{request.method} {path[:200]}"


def _connect(api_url: str, timeout: float) -> httpx.Client:
    local = is_loopback(api_url) and api_url.startswith("http:")
    return httpx.Client(
        headers={
            "Accept": "application/vnd.github+json",
            "User-Agent": "prgate",
            "X-GitHub-Api-Version": os.environ.get("PRGATE_GITHUB_API_VERSION") or API_VERSION,
        },
        timeout=httpx.Timeout(timeout, connect=min(timeout, 5.0)),
        # Plain HTTP on loopback needs neither a proxy nor the certificates, which are slow to load.
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if local else True,
        trust_env=not local,
    )


def _token_of_gh(site: str) -> str | None:
    try:
        done = subprocess.run(
            ["gh", "auth", "token", "--hostname", site],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() if done.returncode == 0 else None
