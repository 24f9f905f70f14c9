"""Reads the files that a workflow uploaded. It needs the permission `actions: read`.

https://docs.github.com/en/rest/actions/artifacts
"""

import io
import zipfile
import zlib

import httpx

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.github.blobs import download
from prgate.github.client import Repo


class WorkflowRun(Frozen):
    head_sha: str = ""


class Artifact(Frozen):
    id: int
    size_in_bytes: int = 0
    expired: bool = False
    workflow_run: WorkflowRun | None = None


def artifacts_of(repo: Repo, name: str, head_sha: str) -> list[Artifact]:
    """Oldest first. Any run can use any name, so only the runs for this very commit count."""
    listed = repo.pages("/actions/artifacts", Artifact, {"name": name}, key="artifacts")
    ours = (found for found in listed if found.workflow_run and found.workflow_run.head_sha == head_sha)
    return sorted(ours, key=lambda found: found.id)


def read_artifact(repo: Repo, artifact: Artifact, limit: int) -> bytes:
    """The one file in an artifact. Raises `ValueError` for a bad archive, or one of over `limit` bytes."""
    too_large = f"it is larger than the limit of {limit >> 20} MB"
    if artifact.size_in_bytes > limit:
        raise ValueError(too_large)
    response = repo.send("GET", f"/actions/artifacts/{artifact.id}/zip")
    try:
        packed = download(repo, response.headers["location"]) if response.is_redirect else response.content
    except (httpx.HTTPError, httpx.InvalidURL, KeyError):
        raise GitHubError("an artifact could not be downloaded from GitHub", transient=True) from None
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            members = archive.infolist()
            # Other methods are decompressed whole, however few bytes are asked for.
            if len(members) != 1 or members[0].compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                raise ValueError("it does not hold exactly one ordinary file")
            with archive.open(members[0]) as file:
                data = file.read(limit + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("it is not a valid zip file") from error
    if len(data) > limit:
        raise ValueError(too_large)
    return data
