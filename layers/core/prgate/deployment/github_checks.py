"""The doctor's checks of the App or the token, the webhooks, and a repository's rules."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from itertools import islice

from prgate.deployment.diagnosis import CheckFailed, CheckWarning
from prgate.domain.config import CONFIG_PATH, Config
from prgate.github import ApiError, App, GitHub, GitHubTree, Repo, hooks, manifest
from prgate.github.app import EVENTS, OPTIONAL_EVENTS, OPTIONAL_PERMISSIONS, PERMISSIONS
from prgate.github.branches import Branch, branch_rules, get_branch, required_checks
from prgate.github.checks import CHECK, is_our_check
from prgate.github.other_checks import readable_runs
from prgate.github.pulls import get_repo

FIX_WEBHOOK = "Run `prgate setup`, which gives GitHub the stack's address and secret again."
_ENOUGH = {"read": ("read", "write", "admin"), "write": ("write", "admin")}
_NEEDS_APP = "Use an App, with `prgate setup --new-app`."


def check_app(app: App) -> str:
    info = app.info()
    settings = f"In the settings of the App {info.slug}, under Permissions & events"
    if lacking := _lacking(info.permissions):
        raise CheckFailed(f"the App lacks permissions: {lacking}", f"{settings}, grant them.")
    # GitHub subscribes an App that writes checks to their events, and need not list them.
    if missing := sorted(set(EVENTS) - set(info.events) - {"check_suite", *OPTIONAL_EVENTS}):
        raise CheckFailed(
            f"the App does not get events: {', '.join(missing)}", f"{settings}, subscribe to them."
        )
    if unable := _without_optional_permissions(info.permissions) + _without_optional_events(info.events):
        raise CheckWarning(f"the App works, but cannot {'; or '.join(unable)}", f"{settings}, add that.")
    return f"{info.slug} has the permissions and events that it needs"


def check_installations(app: App) -> str:
    installations = app.installations()
    if not installations:
        raise CheckFailed("the App is not installed", f"Open {manifest.install_url(app.info().html_url)}")
    owners = [each.account.login if each.account else str(each.id) for each in installations]
    for owner, each in zip(owners, installations, strict=True):
        where = each.html_url or f"{owner}'s settings"
        if each.suspended_at:
            raise CheckFailed(f"the App is suspended on {owner}", f"Lift that at {where}")
        if lacking := _lacking(each.permissions):
            raise CheckFailed(f"{owner} has not accepted permissions: {lacking}", f"Accept them at {where}")
    unaccepted = (
        f"; until {owner} accepts the App's new permissions, it cannot {'; or '.join(unable)}"
        for owner, each in zip(owners, installations, strict=True)
        if each.permissions != app.info().permissions
        and (unable := _without_optional_permissions(each.permissions))
    )
    return f"on {', '.join(owners)}{''.join(unaccepted)}"


def check_token(github: GitHub) -> str:
    return f"writes as {github.login()}; a plain webhook cannot serve a merge queue"


def check_app_deliveries(app: App, url: str) -> str:
    if (actual := hooks.get_hook_config(app).url) != url:
        raise CheckFailed(f"the App sends its events to {actual or 'nowhere'}, not to the stack", FIX_WEBHOOK)
    return _check_deliveries(app, hooks.APP_HOOK)


def check_repo_deliveries(repo: Repo, url: str) -> str:
    fix = f"Run `prgate setup --repo {repo.name}`."
    try:
        hook = next((hook for hook in hooks.repo_hooks(repo) if hook.config.url == url), None)
    except ApiError as error:
        if not (error.absent or error.forbidden):
            raise
        raise CheckWarning(
            "the token may not read webhooks", "Look at Settings, Webhooks yourself."
        ) from error
    if hook is None or not hook.active:
        raise CheckFailed("no active webhook points to the stack", fix)
    if "*" not in hook.events and (
        missing := sorted(set(hooks.REPO_EVENTS) - {*hook.events, *OPTIONAL_EVENTS})
    ):
        raise CheckFailed(f"the webhook does not get events: {', '.join(missing)}", fix)
    delivered = _check_deliveries(repo.github, hooks.hook_path(repo, hook.id))
    if "*" not in hook.events and (unable := _without_optional_events(hook.events)):
        raise CheckWarning(f"the webhook works, but cannot {'; or '.join(unable)}", fix)
    return delivered


def check_runs_readable(repo: Repo, branch: Branch) -> str:
    if readable_runs(repo, branch.sha) is not None:
        return "the token can read them"
    required = sorted({c.context for c in required_checks(repo, branch) if not is_our_check(c.context)})
    held = f". A required check holds until it is a commit status: {', '.join(required)}" if required else ""
    raise CheckWarning(f"the token cannot read check runs, as no fine-grained token can{held}", _NEEDS_APP)


def default_branch(repo: Repo) -> tuple[Branch, GitHubTree]:
    branch = get_branch(repo, get_repo(repo).default_branch)
    return branch, GitHubTree(repo, branch.sha)


def check_rules(repo: Repo, branch: Branch, config: Config, app_id: int | None) -> str:
    """`app_id` is None for a plain webhook."""
    required = [check for check in required_checks(repo, branch) if check.context == CHECK]
    rules = f"In the rules of {branch.name}"
    if (
        required
        and app_id is None
        and any(rule.type == "merge_queue" for rule in branch_rules(repo, branch.name))
    ):
        raise CheckFailed("a plain webhook cannot serve the merge queue, which will stall", _NEEDS_APP)
    if any(check.pinned and check.app_id != app_id for check in required):
        raise CheckFailed(
            f"the required check {CHECK} is pinned to another App, so ours will never satisfy it",
            f"{rules}, choose {'any source' if app_id is None else 'our App as its source'}.",
        )
    if config.mode == "shadow":
        return f"{CHECK} is {'' if required else 'not '}required on {branch.name}; shadow mode blocks nothing"
    if not required:
        raise CheckFailed(
            f"{CONFIG_PATH} says enforce, but {branch.name} does not require the check: nothing is blocked",
            f"{rules}, require the status check {CHECK}.",
        )
    if app_id is not None and not any(check.pinned for check in required):
        raise CheckWarning(
            f"anyone who can write may report {CHECK}", f"{rules}, choose our App as its source."
        )
    return f"{CHECK} is required on {branch.name}"


def _check_deliveries(github: GitHub, hook: str) -> str:
    listed = islice(hooks.deliveries(github, datetime.now(UTC) - timedelta(days=1), hook), 100)
    # GitHub pings a new App before its secret can have been stored.
    recent = [delivery for delivery in listed if delivery.event != "ping"]
    if not recent:
        return "they go to the stack; there were none in the last day"
    if not (last := recent[0]).ok:
        advice = {401: FIX_WEBHOOK, 429: "Deploy with a larger WebhookRateLimit."}
        fix = advice.get(last.status_code, "`sam logs --name WebhookFunction` has the cause.")
        cause = "its signature was refused" if last.status_code == 401 else last.status
        raise CheckFailed(f"the last delivery failed: {cause}", f"{fix} This clears with the next delivery.")
    if lost := hooks.undelivered(recent):
        raise CheckWarning(
            f"{len(lost)} of the last {len(recent)} never got through",
            "The sweeper asks for them again. `prgate rejudge` judges the open pull requests now.",
        )
    return f"all got through, of the last {len(recent)}"


def _without_optional_events(events: Collection[str]) -> list[str]:
    return [
        f"{why}, which takes the event {name}" for name, why in OPTIONAL_EVENTS.items() if name not in events
    ]


def _without_optional_permissions(granted: Mapping[str, str]) -> list[str]:
    return [
        f"{purpose}, which takes the permission {name} ({PERMISSIONS[name]})"
        for name, (_, purpose) in OPTIONAL_PERMISSIONS.items()
        if granted.get(name) not in _ENOUGH[PERMISSIONS[name]]
    ]


def _lacking(granted: Mapping[str, str]) -> str:
    """The permissions without which prgate cannot work."""
    needed = PERMISSIONS | {name: least for name, (least, _) in OPTIONAL_PERMISSIONS.items()}
    return ", ".join(
        f"{name} ({n})" for name, n in needed.items() if n and granted.get(name) not in _ENOUGH[n]
    )
