"""The lockfiles of npm, Yarn and pnpm."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from prgate.facts.lockfiles.documents import Value, fields, from_json, from_yaml
from prgate.facts.lockfiles.packages import (
    Hash,
    Package,
    archive,
    default_registry,
    git_repository,
    snapshot_of,
)

_DEFAULT = default_registry("npm")
_LOCAL = ("file:", "link:", "workspace:", "portal:")
_GIT = re.compile(r"git[+:@]|ssh:|github:|gitlab:|bitbucket:|[^#]*\.git(?:#|\Z)|[^#]*#commit=")
_REMOTE = re.compile(r"[a-z+]{2,12}:|git@")
_TARBALL = re.compile(r"-/(?:@[\w.-]+/)?[\w.+-]+\.tgz|[0-9][\w.+-]*/[0-9a-f]{40,64}")
_YARN_FIELD = re.compile(r' {2}"?(\w+)"?(?::| +"?([^"]*)"?)')
_YARN_DEPENDENCY = re.compile(r' {4}(?:"[^"]+"|\S+) (?:"[^"]*"|\S+)')
_PNPM_5_KEY = re.compile(r"/((?:@[^/]+/)?[^/@]+)/([0-9][^/_]*)(?:_.*)?")

_NEEDS = (
    "name version dependencies devDependencies optionalDependencies peerDependencies peerDependenciesMeta"
)
_NPM_FILE = fields("name version lockfileVersion requires packages dependencies")
_NPM_ENTRY = fields(
    f"{_NEEDS} resolved integrity link dev optional devOptional peer inBundle bundled extraneous from"
    " hasInstallScript hasShrinkwrap bin license engines funding deprecated os cpu libc bundleDependencies"
    " workspaces requires"
)
_YARN_ENTRY = fields(
    f"{_NEEDS} resolved integrity uid resolution checksum dependenciesMeta bin conditions"
    " languageName linkType"
)
_PNPM_FILE = fields(
    f"{_NEEDS} lockfileVersion settings catalogs importers specifiers packages snapshots time"
)
_PNPM_ENTRY = fields(
    f"{_NEEDS} resolution id engines os cpu libc hasBin deprecated dev optional bundledDependencies"
    " transitivePeerDependencies"
)


def npm(text: str) -> Iterator[Package]:
    document = from_json(text)
    yield from document.unknown("the file", _NPM_FILE)
    for place, entry in document["packages"].items():
        name = entry["name"].text or place.rpartition("node_modules/")[2]
        version, resolved = entry["version"].text, entry["resolved"].text
        yield from entry.unknown(name, _NPM_ENTRY)
        ours = "node_modules/" not in place or entry["link"] or entry["inBundle"]
        if ours and not _REMOTE.match(resolved):
            yield Package(name, version)
        else:
            package = _package(name, version, resolved, _integrity(entry["integrity"].text))
            remarks = ["has an install script"] * bool(entry["hasInstallScript"])
            remarks += [f"installed as {place}"] * (not f"/{place}".endswith(f"/{name}"))
            yield package._replace(remark=", ".join(remarks))
    yield from _npm_tree(document["dependencies"])


def _npm_tree(dependencies: Value) -> Iterator[Package]:
    """Version 1's nested form, which version 2 keeps beside the flat one for older clients."""
    for name, entry in dependencies.items():
        version, resolved = entry["version"].text, entry["resolved"].text
        yield from entry.unknown(name, _NPM_ENTRY)
        if version.startswith("npm:"):
            name, version = _split(version.removeprefix("npm:"))
        elif _REMOTE.match(version):
            yield _package(name, "", version, ())
        if resolved or not (entry["bundled"] or _REMOTE.match(version)):
            yield _package(name, version, resolved, _integrity(entry["integrity"].text))
        yield from _npm_tree(entry["dependencies"])


def yarn(text: str) -> Iterator[Package]:
    return _yarn_berry(text) if re.search(r"^__metadata:", text, re.M) else _yarn_classic(text)


def _yarn_classic(text: str) -> Iterator[Package]:
    entries: list[tuple[str, dict[str, str]]] = []
    for line in map(str.rstrip, text.split("\n")):
        if not line or line.lstrip().startswith("#"):
            continue
        if not line.startswith(" ") and line.endswith(":"):
            entries.append((line[:-1].partition(", ")[0].strip('"'), {}))
        elif entries and (field := _YARN_FIELD.fullmatch(line)):
            entries[-1][1][field[1]] = field[2] or ""
        elif not entries or not _YARN_DEPENDENCY.fullmatch(line):
            raise ValueError("not a line of a Yarn lockfile")
    for descriptor, entry in entries:
        name, wanted = _split(descriptor)
        yield from Value(entry).unknown(name, _YARN_ENTRY)
        if wanted.startswith("npm:") and _split(wanted[4:])[1]:
            name = _split(wanted[4:])[0]
        resolved = entry.get("resolved") or (wanted if wanted.startswith(_LOCAL) or "/" in wanted else "")
        hashes = _integrity(entry.get("integrity", ""))
        if fragment := resolved.partition("#")[2]:
            hashes += (("sha1 in the URL", fragment),)
        yield _package(name, entry.get("version", ""), resolved, hashes)


def _yarn_berry(text: str) -> Iterator[Package]:
    for document in from_yaml(text):
        # A checksum is of Yarn's own zip, so all of them change with the cache's format.
        cache = f"cache {document['__metadata']['cacheKey'].text}"
        for key, entry in document.items():
            if key == "__metadata":
                continue
            name, locator = _split(entry["resolution"].text)
            yield from entry.unknown(name, _YARN_ENTRY)
            version, checksum = entry["version"].text, entry["checksum"].text.rpartition("/")[2]
            if locator.startswith("patch:"):
                version = f"{version} patched {locator.rpartition('hash=')[2].partition('&')[0]}"
                name, locator = _split(unquote(locator.removeprefix("patch:").partition("#")[0]))
            if locator.startswith("npm:"):
                locator = unquote(locator.partition("__archiveUrl=")[2].partition("&")[0])
            yield _package(name, version, locator, ((cache, checksum),) if checksum else ())


def pnpm(text: str) -> Iterator[Package]:
    for document in from_yaml(text):
        yield from document.unknown("the file", _PNPM_FILE)
        for key, entry in document["packages"].items():
            yield from entry.unknown(key, _PNPM_ENTRY)
            old_style = _PNPM_5_KEY.fullmatch(key)
            name, version = old_style.groups() if old_style else _split(key.lstrip("/").partition("(")[0])
            resolution = entry["resolution"]
            # Before version 9, a key that starts with a host names the registry.
            resolved = resolution["tarball"].text or (version if _REMOTE.match(version) else "")
            name, version = entry["name"].text or name, entry["version"].text or version
            if resolution["repo"]:
                resolved = f"git+{resolution['repo'].text}#{resolution['commit'].text}"
            elif resolution["directory"]:
                resolved = "file:"
            elif resolution["registry"] and not resolved:
                resolved = f"{resolution['registry'].text.rstrip('/')}/{name}/-/package.tgz"
            yield _package(name, version, resolved, _integrity(resolution["integrity"].text))


def _package(name: str, version: str, resolved: str, hashes: tuple[Hash, ...]) -> Package:
    if not resolved:
        return Package(name, version, (_DEFAULT,), hashes)
    if resolved.startswith(_LOCAL):
        return Package(name, version)
    if _GIT.match(resolved):
        return Package(name, f"{version}#{resolved.partition('#')[2]}", (git_repository(resolved),), hashes)
    # A registry serves a package under its own name. Another package's tarball is just an archive.
    url = resolved.partition("#")[0]
    base, found, rest = re.sub("%2[fF]", "/", url).replace("%40", "@").partition(f"/{name}/")
    if found and "://" in base and _TARBALL.fullmatch(rest.partition("?")[0]):
        registry = base if rest.startswith("-") else base.removesuffix("/download")
        return Package(name, version, (archive(registry),), hashes)
    if snapshot := snapshot_of(url):
        return Package(name, f"{version}#{snapshot[1]}", (snapshot[0],), hashes)
    return Package(name, version, (archive(url),), hashes)


def _split(descriptor: str) -> tuple[str, str]:
    """`name@rest`, where the name may start with a scope's own @."""
    name, _, rest = descriptor[1:].partition("@")
    return descriptor[:1] + name, rest


def _integrity(value: str) -> tuple[Hash, ...]:
    return tuple((part.partition("-")[0], part) for part in value.split())
