"""From a request to its route, past the checks of who is asking."""

import json
import re
import time
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from urllib.parse import unquote, urlencode

from tests.fakes.github.accounts import key_pair

REPO = "/repos/{owner}/{repo}"
ROUTES = []
_ROLES = ("none", "read", "triage", "write", "maintain", "admin")
_MAY_HOLD_SLASHES = ("branch", "ref", "basehead")


@dataclass
class Reply:
    status: int | None
    body: object = b""
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.reply = Reply(status, {"message": message, **more}, headers or {})


@dataclass(eq=False)
class Request:
    hub: object = field(repr=False)
    method: str
    path: str
    query: dict
    headers: object = field(repr=False)
    raw: bytes = field(repr=False)
    root: str = field(repr=False)
    status: int | None = None
    began: float = field(default_factory=time.monotonic, repr=False)
    ended = template = reply = token = repo = None

    @cached_property
    def json(self):
        return json.loads(self.raw) if self.raw else None

    @property
    def bearer(self):
        return self.headers.get("authorization", "").partition(" ")[2]

    def page(self, items, shape=lambda item: item, key=None, cursor="page", **more):
        size = min(int(self.query.get("per_page", 30)), self.hub.limits.page)
        number = int(self.query.get(cursor, 1))
        listed = [shape(item) for item in items[(number - 1) * size : number * size]]
        reply = Reply(200, {key: listed, "total_count": len(items), **more} if key else listed)
        if number * size < len(items):
            path = self.path
            if self.repo:  # as GitHub does
                path = path.replace(f"/repos/{self.repo.name}", f"/repositories/{self.repo.id}", 1)
            reply.headers["link"] = (
                f'<{self.root}{path}?{urlencode(self.query | {cursor: number + 1})}>; rel="next"'
            )
        return reply


def route(method, template, needs=None, role=None):
    """`template` is the path in GitHub's description. `needs` is "jwt" or a permission; `role` a person's."""

    def group(name):
        return f"(?P<{name[1]}>{'.+' if name[1] in _MAY_HOLD_SLASHES else '[^/]+'})"

    def add(handler):
        ROUTES.append(
            (method, re.compile(re.sub(r"{(\w+)}", group, template)), template, needs, role, handler)
        )
        return handler

    return add


def answer(request):
    try:
        if not request.headers.get("user-agent"):
            raise Refusal(403, "Request forbidden by administrative rules")
        if request.headers.get("x-github-api-version", "2022-11-28") not in ("2022-11-28", "2026-03-10"):
            raise Refusal(400, "Unsupported API version")
        reply = _dispatch(request)
    except Refusal as refusal:
        return refusal.reply
    return reply if isinstance(reply, Reply) else Reply(200, reply)


def found(value):
    if value is None:
        raise Refusal(404, "Not Found")
    return value


def invalid(message):
    return Refusal(422, "Validation Failed", errors=[message])


def visible(repo, token):
    if not repo.private:
        return True
    if token and token.app:
        return _covers(token, repo)
    return (
        bool(token) and token.login in repo.collaborators and (token.repos is None or repo.id in token.repos)
    )


def _covers(token, repo):
    return token.app.reaches(repo.name) and (token.repos is None or repo.id in token.repos)


def _dispatch(request):
    hub, path = request.hub, request.path
    if by_id := re.match(r"/repositories/(\d+)", path):
        repo = found(next((repo for repo in hub.repos.values() if repo.id == int(by_id[1])), None))
        path = f"/repos/{repo.name}{path[by_id.end() :]}"
    for method, pattern, template, needs, role, handler in ROUTES:
        if method == request.method and (match := pattern.fullmatch(path)):
            request.template = template
            values = {key: unquote(value) for key, value in match.groupdict().items()}
            _identify(request, needs)
            if template.startswith(REPO):
                _authorise(request, f"{values.pop('owner')}/{values.pop('repo')}", needs, role)
            return handler(request, *values.values())
    raise Refusal(404, "Not Found")


def _identify(request, needs):
    hub = request.hub
    if needs == "jwt":
        claims = _claims(request.bearer, hub.app.key_name)
        now = time.time()
        if claims.get("iss") not in (str(hub.app.id), hub.app.client_id):
            raise Refusal(401, "A JSON web token could not be decoded")
        if not claims["iat"] <= now < claims["exp"] <= now + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
    elif request.bearer:
        request.token = hub.tokens.get(request.bearer)
        if not request.token or request.token.expires_at < time.time():
            raise Refusal(401, "Bad credentials")


@lru_cache(256)
def _claims(bearer, key_name):
    import jwt

    try:
        return jwt.decode(bearer, key_pair(key_name)[1], ["RS256"])
    except jwt.PyJWTError:
        return {}


def _authorise(request, name, needs, role):
    hub, token = request.hub, request.token
    if moved := hub.renamed.get(name):
        target = request.path.replace(f"/repos/{name}", f"/repositories/{moved.id}", 1)
        location = {"location": f"{request.root}{target}?{urlencode(request.query)}"}
        raise Refusal(301 if request.method == "GET" else 307, "Moved Permanently", location)
    repo = request.repo = found(next((r for r in hub.repos.values() if r.name.lower() == name.lower()), None))
    if needs == "jwt":
        return
    found(visible(repo, token) or None)
    writes = request.method != "GET"
    if not (repo.private or writes or role):
        return  # anyone may read a public repository
    if not token:
        raise Refusal(401, "Requires authentication")
    if token.permissions is not None:
        level = token.permissions.get(needs) if not token.app or _covers(token, repo) else None
        if level not in (("write",) if writes else ("read", "write")):
            header = {"x-accepted-github-permissions": f"{needs}={'write' if writes else 'read'}"}
            raise Refusal(403, "Resource not accessible by integration", header)
    if (
        role
        and not token.app
        and _ROLES.index(repo.collaborators.get(token.login, "none")) < _ROLES.index(role)
    ):
        raise Refusal(403, f"Must have {role} access to this repository")
