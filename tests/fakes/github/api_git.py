"""Branches, commits, trees and blobs."""

import base64
from datetime import datetime

from tests.fakes.github import shapes
from tests.fakes.github.routing import REPO, Refusal, Reply, found, route

_KINDS = {"040000": "tree", "160000": "commit"}


def commit_at(request, ref):
    try:
        return request.hub.objects.commit(request.repo.branches.get(ref, ref))
    except KeyError:
        raise Refusal(404, "Not Found") from None


def _object(request, sha):
    try:
        return request.hub.objects.read(sha)
    except KeyError:
        raise Refusal(404, "Not Found") from None


@route("GET", REPO, "metadata")
def repository(request):
    return shapes.repository(request.repo)


@route("GET", REPO + "/branches/{branch}", "contents")
def branch(request, name):
    commit = commit_at(request, found(request.repo.as_read("branches").branches.get(name)))
    checks = request.repo.protection.get(name, [])
    required = {"contexts": [check["context"] for check in checks], "checks": checks}
    required["enforcement_level"] = "everyone" if checks else "off"
    shape = {"name": name, "commit": shapes.commit(commit), "protection_url": shapes.LINK}
    shape |= {"protected": bool(checks), "protection": {"required_status_checks": required}}
    return shape | {"_links": {"html": shapes.LINK, "self": shapes.LINK}}


@route("GET", REPO + "/rules/branches/{branch}", "metadata")
def rules(request, name):
    return request.page(request.repo.rules.get(name, []))


@route("GET", REPO + "/git/matching-refs/{ref}", "contents")
def matching_refs(request, prefix):
    return [
        {"ref": f"refs/heads/{name}", "node_id": name, "url": shapes.LINK}
        | {"object": {"type": "commit", "sha": sha, "url": shapes.LINK}}
        for name, sha in request.repo.branches.items()
        if f"heads/{name}".startswith(prefix)
    ]


@route("GET", REPO + "/commits", "contents")
def commits(request):
    objects, query = request.hub.objects, request.query
    if not request.repo.branches:
        raise Refusal(409, "Git Repository is empty.")
    since = datetime.fromisoformat(query["since"]).timestamp() if "since" in query else 0
    history = objects.history(commit_at(request, query.get("sha", request.repo.default_branch)).sha)
    return request.page([c for c in map(objects.commit, history) if c.time >= since], shapes.commit)


@route("GET", REPO + "/compare/{basehead}", "contents")
def compare(request, basehead):
    objects = request.hub.objects
    base, head = (commit_at(request, ref) for ref in basehead.split("..."))
    merge_base = objects.merge_base(base.sha, head.sha)
    if not merge_base:
        raise Refusal(404, f"No common ancestor between {base.sha} and {head.sha}.")
    ahead, behind = objects.history(head.sha, base.sha), objects.history(base.sha, head.sha)
    return shapes.links("html permalink diff patch") | {
        "base_commit": shapes.commit(base),
        "merge_base_commit": shapes.commit(objects.commit(merge_base)),
        "status": [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [shapes.commit(objects.commit(sha)) for sha in ahead[:250][::-1]],
        "files": request.repo.listed_files(merge_base, head.sha)[: request.hub.limits.compared_files],
    }


@route("GET", REPO + "/git/trees/{tree_sha}", "contents")
def tree(request, ref):
    sha = request.repo.branches.get(ref, ref)
    sha = sha if _object(request, sha)[0] == "tree" else commit_at(request, sha).tree
    rows = [
        row for row in request.hub.objects.listing(sha) if "recursive" in request.query or "/" not in row[0]
    ]
    found(rows or None)  # GitHub does not store the empty tree
    limit = request.hub.limits.tree_entries
    items = [
        {"path": path.encode(errors="surrogateescape").decode(errors="replace"), "mode": mode, "sha": blob}
        | {"type": _KINDS.get(mode, "blob")}
        | ({} if size is None else {"size": size})
        for path, mode, blob, size in rows[:limit]
    ]
    return {"sha": sha, "tree": items, "truncated": len(rows) > limit}


@route("GET", REPO + "/git/commits/{commit_sha}", "contents")
def git_commit(request, sha):
    shape = shapes.commit(commit_at(request, sha))
    return shape["commit"] | {key: shape[key] for key in ("sha", "node_id", "html_url", "parents")}


@route("GET", REPO + "/git/blobs/{file_sha}", "contents")
def blob(request, sha):
    data = _object(request, sha)[1]
    content = {"content": base64.encodebytes(data).decode(), "encoding": "base64", "size": len(data)}
    return {"sha": sha, "node_id": sha, "url": shapes.LINK} | content


@route("GET", REPO + "/tarball/{ref}", "contents")
def tarball(request, ref):
    found(request.hub.tarballs or None)
    return Reply(302, headers={"location": f"{request.hub.url}/codeload/{commit_at(request, ref).sha}"})


@route("GET", "/codeload/{sha}")
def codeload(request, sha):
    if request.bearer:
        raise Refusal(400, "A token was sent to the download host")
    # From the commit's own attributes, so that export-ignore and export-subst apply.
    archive = request.hub.objects.git("archive", "--format=tar.gz", "-1", "--prefix=repo/", sha)
    return Reply(200, archive, {"content-type": "application/x-gzip"})
