"""Chooses each package's version from the base commit, and unpacks it in memory."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from prgate.facts.lockfiles.formats import parse
from prgate.languages import is_test_path
from prgate.referee.javascript.modules.files import MAX_FILE, PACKAGES, VersionFiles, folders_above, table
from prgate.referee.javascript.registry import (
    ERRORS,
    FetchError,
    PackageRequest,
    Registry,
    best_version,
    unpack,
)
from prgate.referee.missing_packages import FetchFailure, MissingPackages

MAX_PACKAGES = 60
MAX_INSTALLED = 96 << 20
TOO_MANY = "the code needs too many packages"
_LOCKFILES = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
_SECTIONS = ("dependencies", "optionalDependencies", "devDependencies", "peerDependencies")
# Node's own modules that also exist as packages, which a lockfile may hold for some other reason.
_NODE_MODULES = """
assert buffer crypto domain events fs http https os path process punycode querystring stream string_decoder
tty url util
"""


def _declared(files: VersionFiles, name: str, importer: str) -> str | None:
    """The range that the nearest manifest gives for a package."""
    for folder in folders_above(importer):
        manifest = files.json(f"{folder}package.json")
        for section in _SECTIONS:
            if name in table(manifest.get(section)):
                return str(manifest[section][name])
    return None


class Packages:
    """`installed` receives the files. Versions come from the lockfile nearest to the importing file."""

    def __init__(
        self,
        base: VersionFiles,
        head: VersionFiles,
        installed: dict[str, bytes],
        registry: Registry,
        date: Callable[[], datetime | None],
    ) -> None:
        self._base, self._head, self._installed, self._registry = base, head, installed, registry
        self._date = cache(date)
        self._lockfile_in, self._lock = cache(self._find_lockfile), cache(self._read_lockfile)
        # For a package and for its folder, the repository's file that first led to it.
        self._asked_by: dict[PackageRequest | str, str] = {}
        self._requests: dict[tuple[str, str, str], PackageRequest | None] = {}
        self._folders: dict[PackageRequest, str | None] = {}
        self._reasons: dict[str, str] = {}  # by the name of each package that could not be had
        self._failures: dict[str, FetchFailure] = {}
        self.missing = MissingPackages(self._reasons, self._failures)

    def request(self, name: str, importer: str) -> PackageRequest | None:
        package = self._base.package_of(importer)
        home = self._asked_by.get(package, importer)
        lockfile = next(filter(None, map(self._lockfile_in, folders_above(home))), "")
        key = (name, package, lockfile)
        # A stand-in will do for a tool that only the tests use.
        if key not in self._requests and is_test_path(importer) and not importer.startswith(PACKAGES):
            manifest = self._base.json(f"{package}package.json")
            if not any(
                name in table(manifest.get(section)) for section in ("dependencies", "peerDependencies")
            ):
                return None
        if key not in self._requests:
            request = self._requests[key] = self._choose(name, importer, home, lockfile)
            if request:
                self._asked_by.setdefault(request, home)
        return self._requests[key]

    def _choose(self, name: str, importer: str, home: str, lockfile: str) -> PackageRequest | None:
        allowed = _declared(self._base, name, importer)
        if allowed != _declared(self._head, name, importer) and importer in self._head:
            # The new code may rely on the new version, and would fail on the old one through no fault.
            self._reasons[name] = "the change adds it or gives it another version"
            return None
        if allowed is None and name in _NODE_MODULES.split():
            return None
        locked = self._lock(lockfile).get(name, {})
        if version := best_version(locked, allowed or "*") or best_version(locked, "*"):
            return PackageRequest(name, version, locked[version])
        if allowed is None:
            return None
        # A peer dependency is the version that the project itself asks for.
        peers = table(
            self._base.json(f"{self._base.package_of(importer)}package.json").get("peerDependencies")
        )
        own = _declared(self._base, name, home) if importer.startswith(PACKAGES) and name in peers else None
        date = self._date()
        # The end of that day, so that commits of one day share what was fetched.
        return PackageRequest(
            name, own or allowed or "*", before=f"{date.astimezone(UTC):%Y-%m-%d}T23:59:59Z" if date else ""
        )

    def install(self, requests: Iterable[PackageRequest]) -> None:
        new = [request for request in dict.fromkeys(requests) if request not in self._folders]
        room = max(MAX_PACKAGES - len(self._folders), 0)
        answers = self._registry.get(new[:room])
        for request in new:
            self._folders[request] = None
            try:
                self._folders[request] = self._unpack(request, answers.get(request, TOO_MANY))
            except FetchError as error:
                self._reasons[request.name] = why = str(error)
                if why in ERRORS:
                    self._failures[request.name] = FetchFailure(
                        f"{request.name} was not fetched: {why}", ERRORS[why]
                    )

    def folder(self, request: PackageRequest) -> str | None:
        return self._folders.get(request)

    def _unpack(self, request: PackageRequest, answer: Path | str) -> str:
        if isinstance(answer, str):
            raise FetchError(answer)
        if sum(map(len, self._installed.values())) > MAX_INSTALLED:
            raise FetchError(TOO_MANY)
        files = unpack(answer, (".js", ".cjs", ".mjs", ".json"), MAX_FILE)
        try:
            version = str(json.loads(files["package.json"])["version"]).replace("/", "")
        except (ValueError, LookupError, TypeError):
            raise FetchError("its package.json cannot be read") from None
        folder = f"{PACKAGES}{request.name}@{version}/"
        self._installed |= {folder + path: content for path, content in files.items()}
        self._asked_by.setdefault(folder, self._asked_by[request])
        return folder

    def _find_lockfile(self, folder: str) -> str:
        return next((folder + name for name in _LOCKFILES if folder + name in self._base.tree.entries()), "")

    def _read_lockfile(self, path: str) -> dict[str, dict[str, str]]:
        """For each locked package, its versions with their hashes. Yarn Berry has no hashes of tarballs."""
        locked: dict[str, dict[str, str]] = {}
        content = self._base.tree.read([path]).get(path) if path else None
        for package in parse(path, content.decode("utf-8-sig", "replace") if content else None) or ():
            if package.sources:
                hashes = {value for _, value in package.hashes if value.startswith("sha")}
                # One version can be locked twice, from two sources.
                versions = locked.setdefault(package.name, {})
                versions[package.version] = " ".join(
                    sorted({*versions.get(package.version, "").split(), *" ".join(hashes).split()})
                )
        return locked
