"""Tarballs from the user's npm registry, checked against their hashes, and their cache.

Where npm is installed, it does the fetching, since it knows the user's registry, credentials, proxy and
certificates. Elsewhere `NPM_CONFIG_REGISTRY` names the registry. Nothing that is fetched is ever run here.
"""

import base64
import hashlib
import http.client
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from prgate.referee.missing_packages import OFFLINE, OUT_OF_TIME

MAX_TARBALL = 24 << 20
MAX_LISTING = 48 << 20
MAX_UNPACKED = 160 << 20
VARIABLE = "NPM_CONFIG_REGISTRY"
NO_REGISTRY = f"no npm registry is configured: install npm, or set {VARIABLE}"
NOT_FOUND = "the registry does not have it"
UNREACHABLE = "the registry could not be reached"
REFUSED = "the registry refused the request"
NPM_FAILED = "npm could not download it"
TOO_LARGE = "it is too large"
WRONG_HASH = "its tarball does not match its hash"
DAMAGED = "its tarball cannot be read"
# The answers that are errors, and whether each is transient.
ERRORS = {UNREACHABLE: True, OUT_OF_TIME: True} | dict.fromkeys(
    (REFUSED, NPM_FAILED, WRONG_HASH, DAMAGED), False
)
# What npm's error codes mean. Any other failure is NPM_FAILED.
_NPM_CODES = {
    rb"ENOTCACHED": OFFLINE,
    rb"E404|ETARGET|ENOVERSIONS": NOT_FOUND,
    rb"E40[13]|ENEEDAUTH": REFUSED,
    rb"EINTEGRITY": WRONG_HASH,
    rb"E(?:CONN\w+|NOTFOUND|\w*TIME\w*OUT|AI_AGAIN|\w+UNREACH|PIPE|408|429|5\d\d)|FETCH_ERROR": UNREACHABLE,
}

_NAME = re.compile(r"(?:@[\w.-]+/)?[A-Za-z0-9][\w.-]*")
# A version or a range. Anything else could make npm read a folder, or clone a repository and run its scripts.
_VERSIONS = re.compile(r"(?!.*\.(?:tgz|tar))[\d^~<>=*x][\w.^~<>=*|+ -]*")
_EXACT = re.compile(r"\d+\.\d+\.\d+[\w.+-]*")


class PackageRequest(NamedTuple):
    name: str
    versions: str
    integrity: str = ""  # as lockfiles write it. Without one, the registry's own hash is checked
    before: str = ""  # for a range: the ISO date by which the version must have been published


class FetchError(Exception):
    """Its message completes "the package is missing because"."""


def find_npm() -> str | None:
    return shutil.which("npm")


def has_integrity(content: bytes, integrity: str) -> bool:
    """Checks the strongest hash of a Subresource Integrity string."""
    for algorithm in ("sha512", "sha384", "sha256", "sha1"):
        if f"{algorithm}-" in integrity:
            digest = base64.b64encode(hashlib.new(algorithm, content).digest()).decode()
            return f"{algorithm}-{digest}" in integrity.split()
    return False


def unpack(tarball: Path, suffixes: tuple[str, ...], largest: int = MAX_UNPACKED) -> dict[str, bytes]:
    """The regular files with these suffixes, by their paths in the package. Nothing is written to disk."""
    files: dict[str, bytes] = {}
    try:
        with tarfile.open(tarball, "r|gz") as archive:
            for member in archive:
                if member.offset_data + member.size > MAX_UNPACKED:
                    raise FetchError(TOO_LARGE)
                if (
                    member.isfile()
                    and member.size <= largest
                    and member.name.endswith(suffixes)
                    and (file := archive.extractfile(member))
                ):
                    files[member.name.partition("/")[2]] = file.read()
    except (tarfile.TarError, EOFError) as error:
        raise FetchError(DAMAGED) from error
    return files


def best_version(versions: Iterable[str], allowed: str) -> str | None:
    from semantic_version import NpmSpec, Version, validate  # type: ignore[import-untyped]

    try:
        spec = NpmSpec(re.sub(r"(?<=[<>=^~]) +", "", allowed))
    except ValueError:
        return None
    best = spec.select(Version(version) for version in versions if validate(version))
    return str(best) if best else None


class Registry:
    def __init__(self, cache_dir: Path, seconds: float, *, offline: bool = False) -> None:
        self._url = os.environ.get(VARIABLE) or os.environ.get(VARIABLE.lower()) or ""
        self._folder = cache_dir.absolute() / "npm-v1"
        self._deadline = time.monotonic() + seconds
        self._standing = OFFLINE if offline else ""  # the answer to all that is not cached, once one is known

    def get(self, requests: Iterable[PackageRequest]) -> dict[PackageRequest, Path | str]:
        """Each package's tarball, or the reason why there is none."""
        answers: dict[PackageRequest, Path | str] = {}
        new = []
        for request in dict.fromkeys(requests):
            if not (_NAME.fullmatch(request.name) and _VERSIONS.fullmatch(request.versions)):
                answers[request] = "it does not come from a registry"
            elif self._path(request).is_file():
                answers[request] = self._path(request)
            else:
                new.append(request)
        npm = find_npm()
        # Starting npm costs more than most downloads, so they go together.
        while new:
            batch = list({request.name: request for request in new}.values()) if npm else new[:1]
            answers |= self._fetch(npm, batch)
            new = [request for request in new if request not in answers]
        return answers

    def _path(self, request: PackageRequest) -> Path:
        # Two registries can hold different packages of one name, unless the hash says which is meant.
        key = json.dumps([request, "" if request.integrity else self._url])
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.tgz"

    def _fetch(self, npm: str | None, batch: Sequence[PackageRequest]) -> dict[PackageRequest, Path | str]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            try:
                if self._standing:
                    raise FetchError(self._standing)
                tarballs = self._npm_pack(npm, batch, Path(scratch)) if npm else [self._download(batch[0])]
            except FetchError as error:
                if str(error) in (UNREACHABLE, OUT_OF_TIME):
                    self._standing = str(error)
                if self._standing or len(batch) == 1:
                    return dict.fromkeys(batch, str(error))
                half = len(batch) // 2
                return self._fetch(npm, batch[:half]) | self._fetch(npm, batch[half:])
            answers: dict[PackageRequest, Path | str] = {}
            for request, content in zip(batch, tarballs, strict=True):
                if len(content) > MAX_TARBALL:
                    answers[request] = TOO_LARGE
                elif request.integrity and not has_integrity(content, request.integrity):
                    answers[request] = WRONG_HASH
                else:
                    Path(scratch, "whole").write_bytes(content)
                    answers[request] = Path(scratch, "whole").replace(self._path(request))
            return answers

    def _seconds_left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise FetchError(OUT_OF_TIME)
        return seconds

    def _npm_pack(self, npm: str, batch: Sequence[PackageRequest], scratch: Path) -> list[bytes]:
        """npm checks the registry's own hash. Its messages can hold a password, so they are not passed on."""
        # With its own package.json and prefix, npm looks for no project's settings in the folders above.
        (scratch / "package.json").write_text("{}")
        command = [npm, "pack", "--json", "--ignore-scripts", "--fetch-retries=0", "--no-update-notifier"]
        command += [f"--prefix={scratch}", *{f"--before={one.before}" for one in batch if one.before}]
        command += ["--", *(f"{request.name}@{request.versions}" for request in batch)]
        try:
            done = subprocess.run(
                command,
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self._seconds_left(),
            )
        except subprocess.TimeoutExpired:
            raise FetchError(OUT_OF_TIME) from None
        with suppress(ValueError, LookupError, TypeError, OSError):
            listed = json.loads(done.stdout)
            packed = listed.values() if isinstance(listed, dict) else listed
            names = {one["name"]: one["filename"].lstrip("@").replace("/", "-") for one in packed}
            return [(scratch / names[request.name]).read_bytes() for request in batch]
        said = done.stdout + done.stderr
        known = (answer for codes, answer in _NPM_CODES.items() if re.search(rb"\b(?:%b)\b" % codes, said))
        raise FetchError(next(known, NPM_FAILED))

    def _download(self, request: PackageRequest) -> bytes:
        if not self._url.startswith(("https://", "http://")):
            raise FetchError(NO_REGISTRY)
        version, integrity = request.versions, request.integrity
        if not integrity:
            version, integrity = self._look_up(request)
        # The address is built here, so that neither a lockfile nor a listing can name another host.
        content = self._read(f"{request.name}/-/{request.name.rpartition('/')[2]}-{version}.tgz", MAX_TARBALL)
        if not has_integrity(content, integrity):
            raise FetchError(WRONG_HASH)
        return content

    def _look_up(self, request: PackageRequest) -> tuple[str, str]:
        """The version that is meant, and the registry's hash of it."""
        try:
            listing = json.loads(self._read(request.name.replace("/", "%2f"), MAX_LISTING))
        except ValueError:  # a proxy's own page, or half of a reply
            raise FetchError(UNREACHABLE) from None
        try:
            dates = listing.get("time", {})
            known = [one for one in listing["versions"] if dates.get(one, "") <= (request.before or "9")]
            version = (
                request.versions
                if _EXACT.fullmatch(request.versions)
                else best_version(known, request.versions)
            )
            dist = listing["versions"][version]["dist"]
            return str(version), dist.get(
                "integrity"
            ) or f"sha1-{base64.b64encode(bytes.fromhex(dist['shasum'])).decode()}"
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FetchError(NOT_FOUND) from None

    def _read(self, path: str, most: int) -> bytes:
        base = urllib.parse.urlsplit(self._url)
        credentials, _, host = base.netloc.rpartition("@")
        request = urllib.request.Request(f"{base.scheme}://{host}{base.path.rstrip('/')}/{path}")
        if credentials:
            token = base64.b64encode(urllib.parse.unquote_to_bytes(credentials)).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        content = bytearray()
        try:
            with urllib.request.urlopen(request, timeout=min(self._seconds_left(), 20)) as response:
                while self._seconds_left() and (chunk := response.read1(1 << 20)):
                    content += chunk
                    if len(content) > most:
                        raise FetchError(TOO_LARGE)
        except urllib.error.HTTPError as error:
            is_outage = error.code in (408, 429) or error.code >= 500
            raise FetchError(
                UNREACHABLE if is_outage else NOT_FOUND if error.code == 404 else REFUSED
            ) from None
        except (OSError, http.client.HTTPException):
            raise FetchError(UNREACHABLE) from None
        return bytes(content)
