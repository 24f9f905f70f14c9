"""GitHub's refusals as errors that say whether, and when, to try again."""

import time
from typing import Any

import httpx

from prgate.domain.errors import GitHubError

LIMIT_WAIT = 60.0  # what GitHub asks for when a limit names no time


class ApiError(GitHubError):
    """GitHub answered with a failing status. Only a rate limit has a `retry_after`."""

    def __init__(
        self, message: str, status: int, *, transient: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message, transient=transient, retry_after=retry_after)
        self.status = status

    @property
    def absent(self) -> bool:
        """Not there, or hidden from this token: GitHub does not tell the two apart."""
        return self.status in (404, 410)

    @property
    def may_be_brief(self) -> bool:
        """Permanent by its status, though GitHub also answers so for a moment after a change."""
        return self.status in (401, 404, 409, 422)

    @property
    def forbidden(self) -> bool:
        return self.status in (401, 403) and not self.transient


class NotInstalledError(GitHubError):
    """The App is not installed on the repository, or the repository is deleted."""


class NodeNotFound(GitHubError):
    """GraphQL's 404: something that the query names is not there, or is hidden from this token."""


def refusal(response: httpx.Response, what: str) -> ApiError:
    status, said = response.status_code, _message(response)
    if status == 429 or (status == 403 and _limited(response, said)):
        wait = limit_wait(response)
        advice = "" if "authorization" in response.request.headers else "; set GITHUB_TOKEN for a higher one"
        message = f"GitHub's rate limit is reached for the next {wait:.0f} s{advice}"
        return ApiError(message, status, transient=True, retry_after=wait)
    message = f"GitHub answered {status} to {what}" + (f": {said}" if said else "")
    if status == 403 and (needs := response.headers.get("x-accepted-github-permissions")):
        message += f" (it needs {one_line(needs)})"
    too_soon = status == 422 and "submitted too quickly" in said  # a limit on new comments
    return ApiError(message, status, transient=too_soon or status == 408 or (status >= 500 and status != 501))


def limit_wait(response: httpx.Response) -> float:
    if (wait := _seconds(response, "retry-after")) is not None:
        return wait
    reset = _seconds(response, "x-ratelimit-reset")
    if reset is not None and response.headers.get("x-ratelimit-remaining") == "0":
        return max(reset - time.time(), 0) + 1
    return LIMIT_WAIT


def one_line(text: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)[:300]).split())


def _limited(response: httpx.Response, said: str) -> bool:
    return (
        "retry-after" in response.headers
        or response.headers.get("x-ratelimit-remaining") == "0"
        or any(words in said.lower() for words in ("rate limit", "abuse detection"))
    )


def _seconds(response: httpx.Response, header: str) -> float | None:
    value = response.headers.get(header, "")
    return float(value) if value.isdecimal() and len(value) < 12 else None


def _message(response: httpx.Response) -> str:
    try:
        body: Any = response.json()
    except ValueError:
        return ""
    if not isinstance(body, dict):
        return ""
    errors = body["errors"] if isinstance(body.get("errors"), list) else []
    details = [e.get("message") or e.get("code") if isinstance(e, dict) else e for e in errors]
    return one_line("; ".join(str(part) for part in (body.get("message"), *details) if part))
