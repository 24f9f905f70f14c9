"""State as JSON, with every field that GitHub's description requires. Links that nobody follows are inert."""

import zlib
from datetime import UTC, datetime
from functools import lru_cache

LINK = "https://github.example.com/x"
LONG_AGO = "2020-01-01T00:00:00Z"


def links(names):
    return {"url": LINK} | {f"{name}_url": LINK for name in names.split()}


def hrefs(names):
    return {name: {"href": LINK} for name in names.split()}


def ids(number):
    return {"id": number, "node_id": f"N{number}"}


def id_of(name):
    return zlib.crc32(name.encode())


def stamp(time):
    return time and datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def times(created, updated=None):
    return {"created_at": stamp(created), "updated_at": stamp(updated or created)}


OLD = {"created_at": LONG_AGO, "updated_at": LONG_AGO}
_USER = links("avatar events followers following gists html organizations received_events repos starred") | {
    "subscriptions_url": LINK,
    "gravatar_id": "",
    "site_admin": False,
}
_REPO = (
    links(
        "archive assignees blobs branches clone collaborators comments commits compare contents contributors "
        "deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment "
        "issue_events issues keys labels languages merges milestones notifications pulls releases ssh "
        "stargazers statuses subscribers subscription svn tags teams trees"
    )
    | dict.fromkeys(("description", "homepage", "language", "license", "mirror_url"))
    | dict.fromkeys(("forks", "open_issues", "watchers", "size", "network_count", "subscribers_count"), 0)
    | {f"{name}_count": 0 for name in ("forks", "open_issues", "watchers", "stargazers")}
    | {f"has_{name}": False for name in ("issues", "projects", "wiki", "pages", "discussions", "downloads")}
    | {"archived": False, "disabled": False, "topics": [], "pushed_at": LONG_AGO, **OLD}
)
_PULL = (
    links("comments commits diff issue patch review_comment review_comments statuses")
    | {"_links": hrefs("self html issue comments review_comments review_comment commits statuses")}
    | dict.fromkeys(("assignee", "milestone", "auto_merge", "active_lock_reason"))
    | {"assignees": [], "requested_reviewers": [], "requested_teams": [], "locked": False}
)
_REACTIONS = {"url": LINK} | dict.fromkeys(
    ("total_count", "+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket"), 0
)


@lru_cache(1024)
def user(login):
    kind = "Bot" if login and login.endswith("[bot]") else "User"
    return login and _USER | ids(id_of(login)) | {"login": login, "type": kind}


@lru_cache(1024)
def _repository(number, name, private, default_branch, fork):
    owner, short = name.split("/")
    return (
        _REPO
        | ids(number)
        | {"name": short, "full_name": name, "owner": user(owner), "private": private, "fork": fork}
        | {"visibility": "private" if private else "public", "default_branch": default_branch}
    )


def repository(repo, fork_owner=None):
    name = f"{fork_owner}/{repo.name.split('/')[1]}" if fork_owner else repo.name
    return _repository(
        id_of(name) if fork_owner else repo.id, name, repo.private, repo.default_branch, bool(fork_owner)
    )


def label(name):
    archived = {"archived_at": None, "archived_by": None}
    look = {"color": "ededed", "default": False, "description": ""}
    return ids(id_of(name)) | {"url": LINK, "name": name} | look | archived


def pull(p, *, whole=False):
    def side(ref, sha, repo):
        return {"label": ref, "ref": ref, "sha": sha, "repo": repo, "user": repo and repo["owner"]}

    head_repo = None if p.fork_deleted else repository(p.repo, p.author if p.fork else None)
    shape = _PULL | ids(p.id) | times(p.created_at, p.updated_at)
    shape |= {
        "number": p.number,
        "html_url": p.url,
        "state": p.state,
        "draft": p.draft,
        "title": p.title,
        "body": p.body,
        "user": user(p.author),
        "author_association": p.association,
        "labels": [label(name) for name in p.labels],
        "head": side(p.branch, p.head, head_repo),
        "base": side(p.base, p.base_sha, repository(p.repo)),
        "closed_at": stamp(p.closed_at),
        "merged_at": stamp(p.merged_at),
        "merge_commit_sha": p.merge_commit,
    }
    if p.stack_base:
        shape["stack"] = {"base": {"ref": p.stack_base, "sha": p.repo.branches[p.stack_base]}}
    if whole:
        files = p.files()
        shape |= {
            "merged": bool(p.merged_at),
            "merged_by": user(p.merged_by),
            "changed_files": len(files),
            "additions": sum(file["additions"] for file in files),
            "deletions": sum(file["deletions"] for file in files),
            "comments": len(p.comments),
            "review_comments": len(p.review_comments),
            "commits": 1,
            "mergeable": None,
            "mergeable_state": "unknown",
            "maintainer_can_modify": False,
        }
    return shape


def issue(p):
    shape = pull(p)
    same = "id node_id number title body user state locked labels assignee assignees milestone html_url"
    kept = [
        *same.split(),
        "created_at",
        "updated_at",
        "closed_at",
        "author_association",
        "active_lock_reason",
    ]
    more = {"comments": len(p.comments), "reactions": _REACTIONS, "pull_request": {"url": LINK}}
    return {key: shape[key] for key in kept} | links("repository labels comments events") | more


def comment(c):
    shape = ids(c.id) | links("issue") | times(c.created_at, c.updated_at)
    shape |= {"html_url": c.url, "body": c.body, "user": user(c.user), "author_association": "NONE"}
    return shape | {"performed_via_github_app": None, "reactions": _REACTIONS}


def review(r):
    shape = ids(r.id) | links("html pull_request") | {"_links": hrefs("html pull_request")}
    shape |= {"user": user(r.user), "body": r.body, "state": r.state, "commit_id": r.commit_id}
    return shape | {"submitted_at": stamp(r.submitted_at), "author_association": "NONE"}


def review_comment(c):
    shape = ids(c.id) | links("html pull_request") | {"_links": hrefs("self html pull_request")} | OLD
    shape |= {"pull_request_review_id": c.review_id, "commit_id": c.sha, "original_commit_id": c.sha}
    shape |= {"path": c.path, "line": c.line, "side": c.side, "body": c.body, "diff_hunk": ""}
    return shape | {"user": user(c.user), "author_association": "NONE"}


def issue_event(e):
    shape = ids(e.id) | {"url": LINK, "event": e.event, "actor": user(e.actor), "created_at": stamp(e.at)}
    shape |= {"commit_id": e.commit_id, "commit_url": None, "performed_via_github_app": None}
    shape |= {"rename": e.rename} if e.rename else {}
    return shape | ({"label": {"name": e.label, "color": "ededed"}} if e.label else {})


def app(a):
    shape = ids(a.id) | OLD | {"slug": a.slug, "name": a.slug, "owner": user(a.owner), "description": None}
    shape |= {"html_url": a.html_url, "external_url": LINK, "client_id": a.client_id}
    return shape | {"permissions": dict(a.permissions), "events": list(a.events)}


def installation(a):
    shape = (
        links("html access_tokens repositories") | OLD | {"id": a.installation_id, "account": user(a.owner)}
    )
    shape |= {"app_id": a.id, "app_slug": a.slug, "target_id": id_of(a.owner), "target_type": "User"}
    shape |= {
        "repository_selection": "all" if a.installed_on is None else "selected",
        "permissions": a.granted,
        "events": list(a.events),
    }
    return shape | {"single_file_name": None, "suspended_by": None, "suspended_at": None}


def check_run(run):
    output = {"title": run.title, "summary": run.summary, "text": run.text, "annotations_url": LINK}
    return ids(run.id) | {
        **links("html"),
        "name": run.name,
        "head_sha": run.sha,
        "status": run.status,
        "conclusion": run.conclusion,
        "external_id": run.external_id,
        "details_url": run.details_url or LINK,
        "started_at": stamp(run.started_at),
        "completed_at": stamp(run.completed_at),
        "output": output | {"annotations_count": len(run.annotations)},
        "check_suite": {"id": run.app.id},
        "app": app(run.app),
        "pull_requests": [],  # as for a fork's commit
    }


def status(s):
    shape = ids(s.id) | links("avatar") | times(s.at) | {"creator": user(s.creator)}
    return shape | {key: getattr(s, key) for key in ("state", "context", "description", "target_url")}


def commit(c):
    who = {"name": c.author, "email": "author@example.com", "date": stamp(c.time)}
    unsigned = {"verified": False, "reason": "unsigned"} | dict.fromkeys(
        ("signature", "payload", "verified_at")
    )
    inner = {"url": LINK, "author": who, "committer": who, "message": c.message, "comment_count": 0}
    return links("html comments") | {
        "sha": c.sha,
        "node_id": c.sha,
        "commit": inner | {"tree": {"sha": c.tree, "url": LINK}, "verification": unsigned},
        "author": user(c.author),
        "committer": user(c.author),
        "parents": [{"sha": sha, **links("html")} for sha in c.parents],
    }


def simple_commit(c):
    who = {"name": c.author, "email": "author@example.com"}
    shape = {"id": c.sha, "tree_id": c.tree, "message": c.message, "timestamp": stamp(c.time)}
    return shape | {"author": who, "committer": who, "url": LINK, "distinct": True}


_STATUS = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


def files(diffed, file_limit, total_limit):
    """A large file keeps its counts and loses its patch. Once the reply is full, files lose both."""
    listed, used = [], 0
    for each in diffed:
        patch = each.patch if used <= total_limit else None
        sha = each.old_blob if each.status == "D" else each.blob
        shape = links("blob raw contents") | {"filename": each.path, "status": _STATUS[each.status]}
        shape["sha"] = None if each.status == "M" and each.blob == each.old_blob else sha
        added, removed = (patch.count(b"\n+"), patch.count(b"\n-")) if patch else (0, 0)
        shape |= {"additions": added, "deletions": removed, "changes": added + removed}
        if each.status == "R":
            shape["previous_filename"] = each.old_path
        if patch and len(patch) <= file_limit:
            shape["patch"] = patch.decode(errors="replace")
            used += len(patch)
        listed.append(shape)
    return listed
