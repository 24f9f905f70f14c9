"""File contents by their git ids, by the cheapest API that works. Each is checked against its id."""

import base64
import binascii
import hashlib
import io
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import httpx

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.domain.loopback import is_loopback
from prgate.domain.tree import Entry
from prgate.github.client import Repo, side_by_side

MIN_QUERY_BLOBS = 3
MAX_QUERY_BLOBS = 100
MAX_QUERY_BYTES = 2 << 20
MAX_TEXT_BYTES = 500_000  # GraphQL cuts longer text short
MIN_ARCHIVE_BLOBS = 24
MAX_ARCHIVE_BYTES = 64 << 20


class _Blob(Frozen):
    content: str


class _Text(Frozen):
    text: str | None = None


class _Texts(Frozen):
    repository: dict[str, _Text | None]


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def read_blobs(repo: Repo, entries: Iterable[Entry], archive_of: str | None = None) -> dict[str, bytes]:
    """Contents by blob id. `archive_of` is a commit that holds them and is small enough to download."""
    cache = repo.github.cache
    sizes = {entry.blob: entry.size for entry in entries}
    found = {blob: b"" for blob in sizes if blob == blob_id(b"")}
    found |= {blob: data for blob in sizes if (data := cache.get((repo.name, blob))) is not None}

    def missing() -> dict[str, int]:
        return {blob: size for blob, size in sizes.items() if blob not in found}

    def keep(contents: Iterable[bytes]) -> None:
        for data in contents:
            if (blob := blob_id(data)) in sizes:
                found[blob] = data
                cache.put((repo.name, blob), data, len(data))

    # GraphQL and the archive may drop or alter a file. Whatever does not match its id is read by REST.
    if len(missing()) >= MIN_QUERY_BLOBS and not repo.github.anonymous:
        for texts in side_by_side(partial(_query, repo), _batches(missing())):
            keep(texts)
    if archive_of and len(missing()) >= MIN_ARCHIVE_BLOBS:
        keep(_archived(repo, archive_of, set(missing().values())))
    keep(side_by_side(partial(_one, repo), [b for b, size in missing().items() if size <= MAX_TEXT_BYTES]))
    # A reply takes five times its file's size in memory while it is decoded.
    keep(side_by_side(partial(_one, repo), [b for b, size in missing().items() if size > MAX_TEXT_BYTES], 2))
    if missing():
        raise GitHubError("GitHub sent a file that does not match its id", transient=True)
    return found


def _one(repo: Repo, blob: str) -> bytes:
    try:
        return base64.b64decode(repo.get(f"/git/blobs/{blob}", _Blob).content)
    except (binascii.Error, ValueError):
        raise GitHubError("GitHub sent a file that is not base64", transient=True) from None


def _batches(sizes: Mapping[str, int]) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for blob, size in sizes.items():
        if size > MAX_TEXT_BYTES:
            continue
        if not batches or size > room or len(batches[-1]) == MAX_QUERY_BLOBS:
            batches.append([])
            room = MAX_QUERY_BYTES
        batches[-1].append(blob)
        room -= size
    return batches


def _query(repo: Repo, blobs: list[str]) -> list[bytes]:
    owner, name = repo.name.split("/")
    fields = " ".join(
        f'b{i}: object(oid: "{blob}") {{ ... on Blob {{ text }} }}' for i, blob in enumerate(blobs)
    )
    query = (
        f"query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
    )
    try:
        reply = repo.github.graphql(query, {"owner": owner, "name": name}, _Texts)
    except GitHubError:
        return []
    return [blob.text.encode(errors="replace") for blob in reply.repository.values() if blob and blob.text]


def _archived(repo: Repo, commit: str, sizes: set[int]) -> Iterator[bytes]:
    """Contents alone, in memory. What `export-ignore` hides or `export-subst` rewrites matches no id."""
    try:
        response = repo.send("GET", f"/tarball/{commit}")
        packed = download(repo, response.headers["location"]) if response.is_redirect else response.content
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r|gz") as archive:
            for member in archive:
                if member.offset_data + member.size > 2 * MAX_ARCHIVE_BYTES:
                    return  # only `export-subst` could have made it grow so
                if member.isfile() and member.size in sizes and (file := archive.extractfile(member)):
                    yield file.read()
    except (GitHubError, httpx.HTTPError, httpx.InvalidURL, tarfile.TarError, zlib.error, EOFError, KeyError):
        return


def download(repo: Repo, url: str) -> bytes:
    """Follows GitHub's redirect to a signed link. Stops reading past `MAX_ARCHIVE_BYTES`."""
    if not (is_loopback(url) if is_loopback(repo.github.api_url) else url.startswith("https://")):
        return b""
    packed = bytearray()
    with repo.github.http.stream("GET", url) as response:  # without the token: the link carries its own
        for chunk in response.raise_for_status().iter_bytes():
            packed += chunk
            if len(packed) > MAX_ARCHIVE_BYTES:
                break
    return bytes(packed)
