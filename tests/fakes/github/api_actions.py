"""Workflow artifacts, and the endpoints with which a job probes its own token."""

import io
import json
import zipfile
from types import SimpleNamespace

from tests.fakes.github.routing import REPO, Refusal, Reply, found, route


def upload(repo, sha, name, content, *, packed=False):
    """An artifact of a workflow run for the commit `sha`. `content` is its one file, or the zip itself."""
    archive = io.BytesIO(content if packed else b"")
    if not packed:
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr("prgate-tests.json", content)
    artifact = SimpleNamespace(
        id=repo.hub.next_id(), sha=sha, name=name, zip=archive.getvalue(), expired=False
    )
    repo.artifacts.append(artifact)
    return artifact


def report_tests(pull, *, run_for=None, **report):
    """The `prgate verify` job uploads a report with these fields, and ends."""
    content = json.dumps({"head_sha": pull.head, "base_sha": pull.merge_base} | report)
    artifact = upload(pull.repo, run_for or pull.head, f"prgate-tests-{pull.head}", content)
    pull.repo.ci(pull.head, "prgate verify")
    return artifact


def _shape(request, artifact):
    url = f"{request.root}/repos/{request.repo.name}/actions/artifacts/{artifact.id}"
    return {
        "id": artifact.id,
        "node_id": f"A_{artifact.id}",
        "name": artifact.name,
        "size_in_bytes": len(artifact.zip),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": artifact.expired,
        **dict.fromkeys(("created_at", "expires_at", "updated_at")),
        "workflow_run": {"id": artifact.id, "head_sha": artifact.sha},
    }


@route("GET", REPO + "/actions/artifacts", "actions")
def artifacts(request):
    listed = [a for a in request.repo.artifacts[::-1] if request.query.get("name", a.name) == a.name]
    return request.page(listed, lambda artifact: _shape(request, artifact), "artifacts")


@route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}", "actions")
def archive(request, artifact_id, _format):
    if not request.token:
        raise Refusal(401, "Requires authentication")
    if request.token.permissions is not None and "actions" not in request.token.permissions:
        raise Refusal(403, "Resource not accessible by integration")
    if found(next((a for a in request.repo.artifacts if a.id == int(artifact_id)), None)).expired:
        raise Refusal(410, "Artifact has expired")
    return Reply(302, b"", {"location": f"{request.hub.url}/_storage/{artifact_id}"})


@route("GET", "/_storage/{artifact_id}")
def stored(request, artifact_id):
    if request.bearer:
        raise Refusal(400, "The link is signed, and takes no token")
    listed = (artifact for repo in request.hub.repos.values() for artifact in repo.artifacts)
    return Reply(200, found(next((a for a in listed if a.id == int(artifact_id)), None)).zip)


def _empty_write(*_):
    raise Refusal(422, "Invalid request.")


# prgate only ever sends these an empty body, to learn whether a workflow's token can write.
route("POST", REPO + "/git/blobs", "contents")(_empty_write)
route("POST", REPO + "/pulls/{pull_number}/comments", "pull_requests")(_empty_write)
route("POST", REPO + "/labels", "issues")(_empty_write)
route("POST", REPO + "/deployments", "deployments")(_empty_write)
