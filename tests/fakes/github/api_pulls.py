"""Pull requests, their conversations and their reviews."""

import re
from types import SimpleNamespace

from tests.fakes.github import shapes
from tests.fakes.github.routing import REPO, Refusal, Reply, found, invalid, route

PULL = REPO + "/pulls/{pull_number}"
ISSUE = REPO + "/issues/{issue_number}"
MAX_BODY = 65_536
_BASE_ROLES = {"maintain": "write", "triage": "read"}


def _pull(request, number, lagging=None):
    return found(request.repo.as_read(lagging).pulls.get(int(number)))


def _comment(request, comment_id):
    pairs = ((p, c) for p in request.repo.pulls.values() for c in p.comments if c.id == int(comment_id))
    return found(next(pairs, None))


def _body(fields):
    if not (fields.get("body") or "").strip():
        raise invalid("Body cannot be blank")
    if len(fields["body"]) > MAX_BODY:
        raise invalid({"field": "body", "code": "custom", "message": "Body is too long"})
    return fields["body"]


@route("GET", REPO + "/pulls", "pull_requests")
def pulls(request):
    query = request.query
    wanted = [
        pull
        for pull in request.repo.pulls.values()
        if query.get("state", "open") in (pull.state, "all") and query.get("base", pull.base) == pull.base
    ]
    sort = query.get("sort", "created")
    newest_first = query.get("direction", "desc" if sort == "created" else "asc") == "desc"
    wanted.sort(key=lambda pull: (getattr(pull, f"{sort}_at"), pull.number), reverse=newest_first)
    return request.page(wanted, shapes.pull)


@route("GET", PULL, "pull_requests")
def pull(request, number):
    return shapes.pull(_pull(request, number, "pulls"), whole=True)


@route("GET", PULL + "/files", "pull_requests")
def files(request, number):
    return request.page(_pull(request, number).files()[: request.hub.limits.pull_files])


@route("GET", PULL + "/reviews", "pull_requests")
def reviews(request, number):
    return request.page(_pull(request, number, "reviews").reviews, shapes.review)


@route("GET", PULL + "/comments", "pull_requests")
def review_comments(request, number):
    return request.page(_pull(request, number).review_comments, shapes.review_comment)


@route("POST", PULL + "/reviews", "pull_requests")
def post_review(request, number):
    pull, fields, login = _pull(request, number), request.json, request.token.login
    sha, lines = fields.get("commit_id", pull.head), fields.get("comments", [])
    objects = request.hub.objects
    patches = {file.path: file.patch for file in objects.diff(objects.merge_base(pull.base_sha, sha), sha)}
    for line in lines:
        _body(line)
        if line["path"] not in patches:
            raise Refusal(422, "Unprocessable Entity", errors=["Path could not be resolved"])
        side = rb"-(\d+)(?:,(\d+))? \S+" if line.get("side") == "LEFT" else rb"\S+ \+(\d+)(?:,(\d+))?"
        hunks = re.findall(rb"(?m)^@@ %b @@" % side, patches[line["path"]] or b"")
        if not any(0 <= line["line"] - int(start) < int(count or 1) for start, count in hunks):
            raise Refusal(422, "Unprocessable Entity", errors=["Line could not be resolved"])
    states = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
    if fields.get("event") == "APPROVE" and login == pull.author:
        raise Refusal(422, "Unprocessable Entity", errors=["Can not approve your own pull request"])
    review = pull.review(login, states.get(fields.get("event"), "PENDING"), _body(fields), sha)
    for line in lines:
        where = {"id": request.hub.next_id(), "review_id": review.id, "sha": sha, "user": login}
        pull.review_comments.append(SimpleNamespace(**where | {"side": "RIGHT"} | line))
    return shapes.review(review)


def _review(request, number, review_id):
    return found(next((each for each in _pull(request, number).reviews if each.id == int(review_id)), None))


@route("GET", PULL + "/reviews/{review_id}", "pull_requests")
def get_review(request, number, review_id):
    return shapes.review(_review(request, number, review_id))


@route("PUT", PULL + "/reviews/{review_id}", "pull_requests")
def edit_review(request, number, review_id):
    review = _review(request, number, review_id)
    review.body = _body(request.json)
    return shapes.review(review)


@route("PUT", PULL + "/reviews/{review_id}/dismissals", "pull_requests")
def dismiss_review(request, number, review_id):
    review = _review(request, number, review_id)
    if review.state not in ("APPROVED", "CHANGES_REQUESTED") or not request.json.get("message"):
        problem = f"Can not dismiss a {review.state.lower()} pull request review"
        raise Refusal(422, "Validation Failed", errors=[problem])
    _pull(request, number).dismiss(review, request.token.login)
    return shapes.review(review)


@route("GET", ISSUE, "pull_requests")
def issue(request, number):
    pull = _pull(request, number)
    closer = next((event.actor for event in pull.events[::-1] if event.event == "closed"), None)
    link = {"pull_request": shapes.links("diff html patch")}
    return shapes.issue(pull) | link | {"closed_by": shapes.user(closer) if pull.closed_at else None}


@route("GET", ISSUE + "/events", "pull_requests")
def events(request, number):
    return request.page(_pull(request, number).events, shapes.issue_event)


@route("GET", ISSUE + "/comments", "pull_requests")
def comments(request, number):
    return request.page(_pull(request, number).comments, shapes.comment)


@route("POST", ISSUE + "/comments", "pull_requests")
def post_comment(request, number):
    return Reply(
        201, shapes.comment(_pull(request, number).comment(request.token.login, _body(request.json)))
    )


@route("PATCH", REPO + "/issues/comments/{comment_id}", "pull_requests")
def edit_comment(request, comment_id):
    pull, comment = _comment(request, comment_id)
    pull.edit_comment(comment, _body(request.json), request.token.login)
    return shapes.comment(comment)


@route("POST", ISSUE + "/labels", "pull_requests", "triage")
def add_labels(request, number):
    pull = _pull(request, number)
    may_create = request.token.permissions is None or request.token.permissions.get("issues") == "write"
    if not may_create and not request.repo.labels.issuperset(request.json["labels"]):
        raise Refusal(403, "You do not have permission to create labels on this repository.")
    for name in request.json["labels"]:
        pull.label(name, request.token.login)
    return [shapes.label(name) for name in pull.labels]


@route("DELETE", ISSUE + "/labels/{name}", "pull_requests", "triage")
def remove_label(request, number, name):
    pull = _pull(request, number)
    pull.unlabel(found(name if name in pull.labels else None), request.token.login)
    return [shapes.label(name) for name in pull.labels]


@route("GET", REPO + "/collaborators/{username}/permission", "metadata", "write")
def permission(request, login):
    role = request.repo.collaborators.get(login, "none" if request.repo.private else "read")
    user = shapes.user(login) | {"role_name": role}
    return {"permission": _BASE_ROLES.get(role, role), "role_name": role, "user": user}
