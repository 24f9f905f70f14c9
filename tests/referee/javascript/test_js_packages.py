"""Packages from a registry on loopback, fetched with and without npm."""

import base64
import dataclasses
import hashlib
import io
import json
import shutil
import tarfile
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from prgate.domain.config import Config
from prgate.referee import WasmRunner
from prgate.referee.javascript.language import prepare
from prgate.referee.javascript.registry import (
    NOT_FOUND,
    NPM_FAILED,
    REFUSED,
    UNREACHABLE,
    WRONG_HASH,
    PackageRequest,
    Registry,
    unpack,
)
from prgate.referee.missing_packages import OFFLINE
from tests.fakes.sandbox import change_of

PUBLISHED = {
    "1.0.0": "2020-01-01T00:00:00Z",
    "1.1.0": "2021-01-01T00:00:00Z",
    "1.2.0": "2023-01-01T00:00:00Z",
}


def tarball(version):
    manifest = {"name": "pad", "version": version, "scripts": {"prepack": "exit 1", "install": "exit 1"}}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in {
            "package.json": json.dumps(manifest),
            "index.js": f"exports.version = '{version}'",
        }.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


TARBALLS = {version: tarball(version) for version in PUBLISHED}


def integrity(version):
    return f"sha512-{base64.b64encode(hashlib.sha512(TARBALLS[version]).digest()).decode()}"


@pytest.fixture
def registry(monkeypatch, tmp_path):
    """Returns what it serves, by path, for a test to tamper with."""
    served = {f"/pad/-/pad-{version}.tgz": content for version, content in TARBALLS.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in served else 404)
            self.end_headers()
            self.wfile.write(served.get(self.path, b"{}"))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        versions = {
            one: {
                "name": "pad",
                "version": one,
                "dist": {"integrity": integrity(one), "tarball": f"{url}/pad/-/pad-{one}.tgz"},
            }
            for one in PUBLISHED
        }
        served["/pad"] = json.dumps(
            {"name": "pad", "versions": versions, "time": PUBLISHED, "dist-tags": {}}
        ).encode()
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", url)
        monkeypatch.setenv("NPM_CONFIG_CACHE", str(tmp_path / "npm"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        server.shutdown()


@pytest.fixture
def installed(registry, cache_dir):
    """The package's files in the job, and the explanation if there are none."""

    def run(others, head=None):
        before = {"package.json": '{"dependencies": {"pad": "^1.0.0"}}', **others}
        before["a.js"] = "import { version } from 'pad'; export const a = () => version + 1;"
        change = change_of(before, before | (head or {}) | {"a.js": before["a.js"].replace("1", "2")})
        change = dataclasses.replace(change, base_date=lambda: datetime(2022, 1, 1, tzinfo=UTC))
        part = prepare(
            change, [file for file in change.files if file.path == "a.js"], WasmRunner(cache_dir), Config()
        )
        return part.request["plan"]["modules"]["new"]["a.js"]["imports"].get("pad") or part.missing.explain(
            "it needs the module pad"
        )

    return run


def lockfile(version, hashed=None):
    entry = {
        "version": version,
        "integrity": integrity(hashed or version),
        "resolved": "https://example.com/pad/-/pad-1.0.0.tgz",
    }
    return {"package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {"node_modules/pad": entry}})}


def test_the_base_commits_lockfile_chooses_the_version_and_never_the_host(installed):
    assert installed(lockfile("1.0.0"), head=lockfile("1.2.0")) == "node_modules/pad@1.0.0/index.js"


def test_each_project_of_a_repository_gets_its_own_lockfiles_version(registry, cache_dir):
    source = "import { version } from 'pad'; export const a = () => version + 1;"
    before = {}
    for folder, version in (("api", "1.0.0"), ("web", "1.2.0")):
        files = lockfile(version) | {"package.json": '{"dependencies": {"pad": "^1.0.0"}}', "a.js": source}
        before |= {f"{folder}/{path}": text for path, text in files.items()}
    change = change_of(before, before | dict.fromkeys(("api/a.js", "web/a.js"), source.replace("1", "2")))
    modules = prepare(change, change.files, WasmRunner(cache_dir), Config()).request["plan"]["modules"]["new"]
    assert [modules[path]["imports"]["pad"] for path in ("api/a.js", "web/a.js")] == [
        "node_modules/pad@1.0.0/index.js",
        "node_modules/pad@1.2.0/index.js",
    ]


def test_a_page_that_is_no_listing_is_an_outage_and_not_a_missing_package(installed, registry):
    registry["/pad"] = b"<h1>Down for maintenance</h1>"
    assert installed({}).endswith(UNREACHABLE)


@pytest.mark.parametrize(
    ("code", "answer"),
    [("E503", UNREACHABLE), ("E401", REFUSED), ("ENOTCACHED", OFFLINE), ("EODD", NPM_FAILED)],
)
def test_only_npms_own_not_found_reads_as_a_missing_package(tmp_path, cache_dir, monkeypatch, code, answer):
    npm = tmp_path / "npm"
    npm.write_text(f"#!/bin/sh\necho npm error code {code} >&2\nexit 1\n")
    npm.chmod(0o755)
    monkeypatch.setattr("prgate.referee.javascript.registry.find_npm", lambda: str(npm))
    assert list(Registry(cache_dir, 120).get([PackageRequest("pad", "1.0.0")]).values()) == [answer]


def test_a_tarball_that_does_not_match_the_lockfile_is_refused(installed):
    assert installed(lockfile("1.0.0", hashed="1.1.0")).endswith(WRONG_HASH)


def test_with_no_lockfile_the_version_is_the_newest_at_the_commits_date(installed):
    assert installed({}) == "node_modules/pad@1.1.0/index.js"


def test_with_no_lockfile_the_registrys_own_hash_is_checked(installed, registry):
    registry["/pad/-/pad-1.1.0.tgz"] = TARBALLS["1.2.0"]
    assert installed({}).endswith(WRONG_HASH)


def test_a_package_that_the_change_upgrades_is_not_run_at_its_old_version(installed):
    assert "another version" in installed({}, head={"package.json": '{"dependencies": {"pad": "^2.0.0"}}'})


@pytest.mark.parametrize(
    "versions", ["file:../a", "github:a/b", "a/b", "1.tgz", "https://example.com/a", "-x"]
)
def test_only_a_version_or_a_range_is_asked_for(registry, cache_dir, versions):
    request = PackageRequest("pad", versions)
    assert Registry(cache_dir, 30).get([request]) == {request: "it does not come from a registry"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_fetches_from_its_configured_registry_and_a_missing_package_fails_no_other(
    registry, cache_dir, monkeypatch
):
    monkeypatch.setattr("prgate.referee.javascript.registry.find_npm", lambda: shutil.which("npm"))
    dated, absent = (
        PackageRequest("pad", "^1.0.0", before="2022-01-01T00:00:00Z"),
        PackageRequest("absent", "1.0.0"),
    )
    answers = Registry(cache_dir, 120).get([dated, absent])
    assert answers[absent] == NOT_FOUND
    assert unpack(answers[dated], (".js",)) == {"index.js": b"exports.version = '1.1.0'"}
