"""The GraphQL queries that prgate makes, told apart by their text. A test checks them by the schema."""

import re

from tests.fakes.github.routing import Refusal, route, visible
from tests.fakes.github.shapes import stamp

_CLOSES = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+/[\w.-]+)?#(\d+)")


def _error(kind, message):
    return {"data": None, "errors": [{"type": kind, "message": message}]}


@route("POST", "/graphql")
def graphql(request):
    if not request.token:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    query, variables = request.json["query"], request.json.get("variables", {})
    if not request.hub.graphql:
        return _error("FORBIDDEN", "Resource not accessible by integration")
    if "viewer" in query:
        return {"data": {"viewer": {"login": request.token.login}}}
    name = f"{variables['owner']}/{variables['name']}"
    named = request.hub.renamed | request.hub.repos
    repo = next((repo for known, repo in named.items() if known.lower() == name.lower()), None)
    if not repo or not visible(repo, request.token):
        return _error("NOT_FOUND", "Could not resolve to a Repository")
    if "pullRequests(states: OPEN" in query:
        return {"data": {"repository": _open_pulls(repo, int(variables["after"] or 0))}}
    if "isPrivate" in query:
        if repo.private and "contents" not in (request.token.permissions or {"contents": "read"}):
            return _error("FORBIDDEN", "Resource not accessible by integration")
        return {"data": {"repository": _root(repo)}}
    if "userContentEdits" in query:
        edits = repo.pulls[variables["number"]].edits[::-1]
        nodes = [{"editedAt": stamp(at), "diff": text} for at, text in edits]
        return {"data": {"repository": {"pullRequest": {"userContentEdits": {"nodes": nodes}}}}}
    if "closingIssuesReferences" not in query:
        blobs = re.findall(r'(\w+): object\(oid: "(\w+)"\)', query)
        return {"data": {"repository": {alias: _text(request.hub.objects, sha) for alias, sha in blobs}}}
    if repo.private and "issues" not in (request.token.permissions or {"issues": "read"}):
        return _error("FORBIDDEN", "Resource not accessible by integration")
    if variables["number"] not in repo.pulls:
        return _error("NOT_FOUND", "Could not resolve to a PullRequest")
    nodes = list(_linked(request, repo.pulls[variables["number"]]))[:10]
    pull = {"closingIssuesReferences": {"nodes": nodes}}
    if "statusCheckRollup" in query:
        if repo.private and "checks" not in (request.token.permissions or {"checks": "read"}):
            return _error("FORBIDDEN", "Resource not accessible by personal access token")
        pull |= _snapshot(repo, variables["number"])
    return {"data": {"repository": {"pullRequest": pull}}}


def _root(repo):
    """GraphQL gives a mode as a number, where REST gives its octal digits."""
    objects, tip = repo.hub.objects, repo.as_read("branches").branches.get(repo.default_branch)
    entries = [
        {"name": path, "mode": int(mode, 8), "oid": blob, "size": size or 0}
        for path, mode, blob, size in (objects.listing(objects.commit(tip).tree) if tip else ())
        if "/" not in path
    ]
    branch = tip and {"target": {"tree": {"entries": entries}}}
    return {"nameWithOwner": repo.name, "isPrivate": repo.private, "defaultBranchRef": branch}


def _open_pulls(repo, start):
    pulls, end = [pull for pull in repo.pulls.values() if pull.state == "open"], start + repo.hub.limits.page
    nodes = [
        {"number": p.number, "baseRefName": p.base, "headRefName": p.branch, "headRefOid": p.head}
        for p in pulls[start:end]
    ]
    more = {"hasNextPage": len(pulls) > end, "endCursor": str(end) if nodes else None}
    about = {"databaseId": repo.id, "defaultBranchRef": {"name": repo.default_branch}}
    return about | {"pullRequests": {"pageInfo": more, "nodes": nodes}}


def _snapshot(repo, number):
    def page(nodes):
        size = repo.hub.limits.page
        return {"pageInfo": {"hasNextPage": len(nodes) > size}, "nodes": nodes[:size]}

    def author(login):
        kind = "Bot" if login.endswith("[bot]") else "User"
        return {"__typename": kind, "login": login.removesuffix("[bot]")}

    pull = repo.as_read("pulls").pulls.get(number) or repo.pulls[number]
    tip = repo.as_read("branches").branches.get(pull.base)
    contexts = [
        {"databaseId": run.id, "name": run.name, "externalId": run.external_id, "status": run.status.upper()}
        | {"conclusion": run.conclusion and run.conclusion.upper()}
        | {"checkSuite": {"app": {"databaseId": run.app.id}}}
        for run in repo.runs_as_read(pull.head)
    ] + [{"context": s.context, "state": s.state.upper()} for s in repo.statuses_as_read(pull.head)]
    commit = {"oid": pull.head, "statusCheckRollup": {"contexts": page(contexts)} if contexts else None}
    comments = [
        {"fullDatabaseId": str(c.id), "body": c.body, "url": c.url, "author": c.user and author(c.user)}
        for c in pull.comments
    ]
    return {
        "baseRef": tip and {"name": pull.base, "target": {"oid": tip}},
        "commits": {"nodes": [{"commit": commit}]},
        "comments": page(comments),
    }


def _text(objects, sha):
    data = objects.read(sha)[1]
    return {"text": None if b"\0" in data[:8000] else data[:512_000].decode(errors="replace")}


def _linked(request, pull):
    if pull.base != pull.repo.default_branch:
        return
    for name, number in _CLOSES.findall(pull.body or ""):
        repo = request.hub.repos.get(name or pull.repo.name)
        if repo and int(number) in repo.issues and visible(repo, request.token):
            title = repo.issues[int(number)]
            yield {"number": int(number), "title": title, "repository": {"nameWithOwner": repo.name}}
