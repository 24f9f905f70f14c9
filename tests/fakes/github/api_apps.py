"""The App, its tokens and webhooks, and its birth from a manifest."""

import json
import re
import secrets
import time
from dataclasses import replace
from urllib.parse import parse_qs, urlencode

from tests.fakes.github import shapes
from tests.fakes.github.accounts import FakeApp, Token
from tests.fakes.github.routing import REPO, Refusal, Reply, found, invalid, route

_PROFILE = dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location", "name")) | shapes.OLD
_PROFILE |= dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0)


@route("GET", "/user")
def user(request):
    if not request.token:
        raise Refusal(401, "Requires authentication")
    if request.token.app:
        raise Refusal(403, "Resource not accessible by integration")
    return shapes.user(request.token.login) | _PROFILE | {"user_view_type": "public"}


@route("GET", "/app", "jwt")
def app(request):
    return shapes.app(request.hub.app)


@route("GET", "/app/installations", "jwt")
def installations(request):
    app = request.hub.app
    return request.page([] if app.installed_on == set() else [app], shapes.installation)


@route("GET", REPO + "/installation", "jwt")
def installation(request):
    app = request.hub.app
    return shapes.installation(found(app if app.reaches(request.repo.name) else None))


@route("GET", "/installation/repositories")
def installed_repositories(request):
    app = found(request.token and request.token.app)
    repos = [repo for repo in request.hub.repos.values() if app.reaches(repo.name)]
    return request.page(repos, shapes.repository, "repositories")


@route("POST", "/app/installations/{installation_id}/access_tokens", "jwt")
def access_token(request, installation_id):
    hub, app, fields = request.hub, request.hub.app, request.json or {}
    found(None if int(installation_id) != app.installation_id or app.installed_on == set() else app)
    permissions = fields.get("permissions", app.granted)
    if any(app.granted.get(name) not in (level, "write") for name, level in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    repos = None
    if "repositories" in fields or "repository_ids" in fields:
        repos = {
            repo.id
            for name, repo in hub.repos.items()
            if name.split("/")[1] in fields.get("repositories", ())
            or repo.id in fields.get("repository_ids", ())
            if app.reaches(name)
        }
        if not repos:
            raise Refusal(422, "There is at least one repository that does not exist or is not accessible.")
    token = Token(app.login, app, {"metadata": "read"} | permissions, repos, time.time() + 3600)
    return Reply(201, {"token": hub.mint(token), "expires_at": shapes.stamp(token.expires_at)})


@route("GET", "/app/hook/config", "jwt")
def hook_config(request):
    app = request.hub.app
    return {"url": app.hook_url, "content_type": app.content_type, "secret": "********", "insecure_ssl": "0"}


@route("PATCH", "/app/hook/config", "jwt")
def set_hook_config(request):
    names = {"url": "hook_url", "secret": "webhook_secret", "content_type": "content_type"}
    vars(request.hub.app).update({names[key]: value for key, value in request.json.items() if key in names})
    return hook_config(request)


def _delivery(delivery):
    event, code = delivery.event, delivery.code
    status = "OK" if 200 <= code < 300 else f"Invalid HTTP Response: {code}" if code else "timed out"
    shape = {
        "id": delivery.id,
        "guid": event.guid,
        "delivered_at": shapes.stamp(delivery.at),
        "duration": 0.1,
    }
    shape |= {"redelivery": event.redelivery, "status": status, "status_code": code}
    shape |= {f"{key}_id": event.payload.get(key, {}).get("id") for key in ("installation", "repository")}
    return shape | {"event": event.name, "action": event.action}


@route("GET", "/app/hook/deliveries", "jwt")
@route("GET", REPO + "/hooks/{hook_id}/deliveries", "repository_hooks", "admin")
def deliveries(request, *_):
    return request.page(request.hub.deliveries[::-1], _delivery, cursor="cursor")


@route("POST", "/app/hook/deliveries/{delivery_id}/attempts", "jwt")
@route("POST", REPO + "/hooks/{hook_id}/deliveries/{delivery_id}/attempts", "repository_hooks", "admin")
def redeliver(request, *ids):
    delivery = found(next((each for each in request.hub.deliveries if each.id == int(ids[-1])), None))
    request.hub.events.append(replace(delivery.event, redelivery=True))
    return Reply(202, {})


def _hook(hook):
    shape = shapes.links("ping test") | shapes.OLD | {"type": "Repository"} | hook
    shape["last_response"] = {"code": None, "status": "unused", "message": None}
    return shape | {"config": {"content_type": "form"} | hook["config"] | {"secret": "********"}}


@route("GET", REPO + "/hooks", "repository_hooks", "admin")
def hooks(request):
    return request.page(request.repo.hooks, _hook)


@route("POST", REPO + "/hooks", "repository_hooks", "admin")
def add_hook(request):
    if any(hook["config"]["url"] == request.json["config"]["url"] for hook in request.repo.hooks):
        raise invalid({"code": "custom", "message": "Hook already exists on this repository"})
    if "merge_group" in request.json.get("events", ()):
        raise invalid(
            {"code": "custom", "message": "These events are not allowed for this hook: merge_group"}
        )
    request.repo.hooks.append(
        {"id": request.hub.next_id(), "active": True, "events": ["push"]} | request.json
    )
    return Reply(201, _hook(request.repo.hooks[-1]))


@route("PATCH", REPO + "/hooks/{hook_id}", "repository_hooks", "admin")
def edit_hook(request, hook_id):
    hook = found(next((hook for hook in request.repo.hooks if hook["id"] == int(hook_id)), None))
    hook.update(request.json)
    return _hook(hook)


@route("POST", "/settings/apps/new")
@route("POST", "/organizations/{org}/settings/apps/new")
def new_app_page(request, owner="maintainer"):
    """The web page, with the person's click on Create."""
    manifest = json.loads(parse_qs(request.raw.decode())["manifest"][0])
    if not manifest.get("url"):
        raise invalid("url wasn't supplied")
    code = secrets.token_hex(20)
    request.hub.manifests[code] = (owner, manifest)
    query = urlencode({"code": code, "state": request.query.get("state", "")})
    return Reply(302, headers={"location": f"{manifest['redirect_url']}?{query}"})


@route("POST", "/app-manifests/{code}/conversions")
def convert(request, code):
    hub = request.hub
    owner, manifest = found(hub.manifests.pop(code, None))
    slug = re.sub(r"[^a-z0-9]+", "-", manifest["name"].lower())
    app = hub.app = FakeApp(hub.next_id(), slug, f"{hub.url}/apps/{slug}", owner, key_name="from a manifest")
    app.permissions, app.events = manifest["default_permissions"], manifest["default_events"]
    app.hook_url = manifest["hook_attributes"]["url"]
    keys = {"pem": app.pem, "webhook_secret": app.webhook_secret, "client_secret": secrets.token_hex(20)}
    return Reply(201, shapes.app(app) | keys)
