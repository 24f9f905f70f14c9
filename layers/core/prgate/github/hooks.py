"""Webhooks: the App's own or a repository's, and what became of their deliveries."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import takewhile

from prgate.domain.frozen import Frozen
from prgate.github.app import EVENTS
from prgate.github.client import GitHub, Repo

APP_HOOK = "/app/hook"
REPO_EVENTS = tuple(event for event in EVENTS if event != "merge_group")  # only Apps get that one


class HookConfig(Frozen):
    url: str = ""
    content_type: str = "form"


class RepoHook(Frozen):
    id: int
    active: bool = True
    events: tuple[str, ...] = ()
    config: HookConfig


class Delivery(Frozen):
    id: int
    guid: str  # shared by every attempt at one event
    delivered_at: datetime
    status: str
    status_code: int = 0
    redelivery: bool = False
    event: str = ""
    action: str | None = None
    installation_id: int | None = None
    repository_id: int | None = None

    @property
    def ok(self) -> bool:
        return self.status == "OK" or 200 <= self.status_code < 300  # a time-out has no failing code


def hook_path(repo: Repo, hook_id: int) -> str:
    """What the functions below take as `hook` for a repository's webhook."""
    return f"{repo.path}/hooks/{hook_id}"


def get_hook_config(github: GitHub, hook: str = APP_HOOK) -> HookConfig:
    return github.get(f"{hook}/config", HookConfig)


def set_hook_config(github: GitHub, url: str, secret: str, hook: str = APP_HOOK) -> HookConfig:
    return github.call("PATCH", f"{hook}/config", _config(url, secret), HookConfig)


def deliveries(github: GitHub, since: datetime | None = None, hook: str = APP_HOOK) -> Iterator[Delivery]:
    """Newest first. Pages are read as they are taken."""
    listed = github.pages(f"{hook}/deliveries", Delivery)
    return takewhile(lambda delivery: since is None or delivery.delivered_at >= since, listed)


def undelivered(attempts: Iterable[Delivery], max_attempts: int | None = None) -> list[Delivery]:
    """The newest attempt at each event that never got through, oldest event first."""
    by_event: dict[str, list[Delivery]] = {}
    for attempt in sorted(attempts, key=lambda each: (each.delivered_at, each.id)):
        by_event.setdefault(attempt.guid, []).append(attempt)
    return [
        tries[-1]
        for tries in by_event.values()
        if not any(each.ok for each in tries) and (max_attempts is None or len(tries) < max_attempts)
    ]


def redeliver(github: GitHub, delivery_id: int, hook: str = APP_HOOK) -> None:
    github.send("POST", f"{hook}/deliveries/{delivery_id}/attempts")


def repo_hooks(repo: Repo) -> list[RepoHook]:
    return list(repo.pages("/hooks", RepoHook))


def put_repo_hook(repo: Repo, url: str, secret: str) -> RepoHook:
    """Adds the webhook, or brings the one that already points to `url` up to date."""
    body = {"active": True, "events": list(REPO_EVENTS), "config": _config(url, secret)}
    for hook in repo_hooks(repo):
        if hook.config.url == url:
            return repo.call("PATCH", f"/hooks/{hook.id}", body, RepoHook)
    return repo.call("POST", "/hooks", {"name": "web", **body}, RepoHook)


def _config(url: str, secret: str) -> dict[str, str]:
    return {"url": url, "secret": secret, "content_type": "json", "insecure_ssl": "0"}
