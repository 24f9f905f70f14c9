"""The lockfiles of npm, Yarn, pnpm and Bun."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from prgate.facts.lockfiles.documents import Value, bounded, from_json, from_jsonc, from_yaml
from prgate.facts.lockfiles.packages import (
    Hash,
    Package,
    archive,
    default_registry,
    file_fields,
    git_repository,
    snapshot_of,
)

_DEFAULT = default_registry("npm")
_LOCAL = ("file:", "root:", "link:", "workspace:", "portal:")
_GIT = re.compile(r"git[+:@]|ssh:|github:|gitlab:|bitbucket:|[^#]*\.git(?:#|\Z)|[^#]*#commit=")
_REMOTE = re.compile(r"[a-z+]{2,12}:|git@")
_TARBALL = re.compile(r"-/(?:@[\w.-]+/)?[\w.+-]+\.tgz|[0-9][\w.+-]*/[0-9a-f]{40,64}")
_YARN_FIELD = re.compile(r' {2}"?(\w+)"?(?::| +"?([^"]*)"?)')
_YARN_DEPENDENCY = re.compile(r' {4}(?:"[^"]+"|\S+) (?:"[^"]*"|\S+)')
_PNPM_5_KEY = re.compile(r"/((?:@[^/]+/)?[^/@]+)/([0-9][^/_]*)(?:_.*)?")
_PNPM_PEER = re.compile(r"\(([^()]++)")


def npm(text: str) -> Iterator[Package]:
    document = from_json(text)
    yield from file_fields(document, "packages", "dependencies")
    for place, entry in document["packages"].items():
        name = entry["name"].text or place.rpartition("node_modules/")[2]
        version, resolved = entry["version"].text, entry["resolved"].text
        entry = entry.plus(at=place not in ("", f"node_modules/{name}") and place)
        ours = "node_modules/" not in place or entry["link"] or entry["inBundle"]
        if ours and not _REMOTE.match(resolved):
            yield Package(name, version, entry=entry)
        else:
            package = _package(name, version, resolved, _integrity(entry["integrity"].text), entry)
            remarks = ["has an install script"] * package.install_script
            remarks += [f"installed as {place}"] * (not f"/{place}".endswith(f"/{name}"))
            yield replace(package, remark=", ".join(remarks)) if remarks else package
    yield from _npm_tree(document["dependencies"])


def _npm_tree(dependencies: Value, parent: str = "") -> Iterator[Package]:
    """Version 1's nested form, which version 2 keeps beside the flat one for older clients."""
    for key, entry in dependencies.items():
        name, version, resolved = key, entry["version"].text, entry["resolved"].text
        if version.startswith("npm:"):
            name, version = _split(version.removeprefix("npm:"))
        own = entry.without("dependencies").plus(under=parent, alias=name != key and key)
        if _REMOTE.match(version):
            yield _package(name, "", version, (), own)
        if resolved or not (entry["bundled"] or _REMOTE.match(version)):
            yield _package(name, version, resolved, _integrity(entry["integrity"].text), own)
        elif entry["bundled"]:
            yield Package(name, version, entry=own)
        yield from _npm_tree(entry["dependencies"], bounded(key))


def yarn(text: str) -> Iterator[Package]:
    return _yarn_berry(text) if re.search(r"^__metadata:", text, re.M) else _yarn_classic(text)


def _yarn_classic(text: str) -> Iterator[Package]:
    entries: list[tuple[list[str], dict[str, Any]]] = []
    section: list[str] | None = None
    for line in map(str.rstrip, text.split("\n")):
        if not line or line.lstrip().startswith("#"):
            continue
        if not line.startswith(" ") and line.endswith(":"):
            entries.append(([descriptor.strip('"') for descriptor in line[:-1].split(", ")], {}))
            section = None
        elif entries and (field := _YARN_FIELD.fullmatch(line)):
            section = [] if field[2] is None else None
            entries[-1][1][field[1]] = field[2] if section is None else section
        elif section is not None and _YARN_DEPENDENCY.fullmatch(line):
            section.append(line.strip().replace('"', ""))
        else:
            raise ValueError("not a line of a Yarn lockfile")
    for descriptors, fields in entries:
        entry = Value(fields).plus(wanted=descriptors)
        name, wanted = _split(descriptors[0])
        # Yarn merges the descriptors that resolve to one package, and any of them may be an alias for it.
        targets = (_split(rest[4:]) for _, rest in map(_split, descriptors) if rest.startswith("npm:"))
        name = next((target for target, version in targets if version), name)
        resolved = entry["resolved"].text or (wanted if wanted.startswith(_LOCAL) or "/" in wanted else "")
        hashes = _integrity(entry["integrity"].text)
        if fragment := resolved.partition("#")[2]:
            hashes += (("sha1 in the URL", fragment),)
        yield _package(name, entry["version"].text, resolved, hashes, entry)


def _yarn_berry(text: str) -> Iterator[Package]:
    for document in from_yaml(text):
        # A checksum is of Yarn's own zip, so all of them change with the cache's format.
        cache = f"cache {document['__metadata']['cacheKey'].text}"
        yield from file_fields(document["__metadata"])
        for key, entry in document.without("__metadata").items():
            name, locator = _split(entry["resolution"].text)
            version, checksum = entry["version"].text, entry["checksum"].text.rpartition("/")[2]
            if locator.startswith("patch:"):
                version = f"{version} patched {locator.rpartition('hash=')[2].partition('&')[0]}"
                name, locator = _split(unquote(locator.removeprefix("patch:").partition("#")[0]))
            if locator.startswith("npm:"):
                locator = unquote(locator.partition("__archiveUrl=")[2].partition("&")[0])
            hashes = ((cache, checksum),) if checksum else ()
            yield _package(name, version, locator, hashes, entry.plus(wanted=key.split(", ")))


def pnpm(text: str) -> Iterator[Package]:
    for document in from_yaml(text):
        yield from file_fields(document, "packages", "snapshots")
        # Since version 9, a package's dependencies are listed apart, once for each set of its peers.
        snapshots = defaultdict(list)
        for key, entry in document["snapshots"].items():
            snapshots[key.partition("(")[0]].append(entry.plus(peers=_PNPM_PEER.findall(key)))
        for key, entry in document["packages"].items():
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
            entry = entry.plus(
                snapshot=snapshots.pop(key, None),
                key=key.lstrip("/") not in (f"{name}@{version}", f"{name}/{version}") and key,
            )
            yield _package(name, version, resolved, _integrity(resolution["integrity"].text), entry)
        yield from file_fields(Value(dict(snapshots)))


def bun(text: str) -> Iterator[Package]:
    """An entry is a list: `name@version`, the tarball if it is from a registry, a table, and a hash."""
    document = from_jsonc(text)
    yield from file_fields(document, "packages")
    for place, entry in document["packages"].items():
        descriptor, *parts = entry.each()
        name, version = _split(descriptor.text)
        strings = [part.text for part in parts if not part.is_table]
        if version[:1].isdigit():
            resolved, integrity, *strings = strings
        else:
            resolved, integrity = (
                version if "://" in version or _REMOTE.match(version) else f"file:{version}",
                "",
            )
        fields = Value({"resolved": resolved}).plus(
            at=place != name and place, info=[part for part in parts if part.is_table and part], more=strings
        )
        yield _package(name, version, resolved, _integrity(integrity), fields)


def _package(name: str, version: str, resolved: str, hashes: tuple[Hash, ...], entry: Value) -> Package:
    version, sources = _origin(name, version, resolved)
    scripted = bool(sources) and bool(entry["hasInstallScript"] or entry["requiresBuild"])
    return Package(name, version, sources, hashes if sources else (), install_script=scripted, entry=entry)


def _origin(name: str, version: str, resolved: str) -> tuple[str, tuple[str, ...]]:
    """The version, with the commit if there is one, and the sources."""
    if not resolved:
        return version, (_DEFAULT,)
    if resolved.startswith(_LOCAL):
        return version, ()
    if _GIT.match(resolved):
        return f"{version}#{resolved.partition('#')[2]}", (git_repository(resolved),)
    # A registry serves a package under its own name. Another package's tarball is just an archive.
    url = resolved.partition("#")[0]
    plain = url.replace("%2f", "/").replace("%2F", "/").replace("%40", "@")
    base, found, rest = plain.partition(f"/{name}/")
    if found and "://" in base and _TARBALL.fullmatch(rest.partition("?")[0]):
        return version, (archive(base if rest.startswith("-") else base.removesuffix("/download")),)
    if snapshot := snapshot_of(url):
        return f"{version}#{snapshot[1]}", (snapshot[0],)
    return version, (archive(url),)


def _split(descriptor: str) -> tuple[str, str]:
    """`name@rest`, where the name may start with a scope's own @."""
    name, _, rest = descriptor[1:].partition("@")
    return descriptor[:1] + name, rest


def _integrity(value: str) -> tuple[Hash, ...]:
    return tuple((part.partition("-")[0], part) for part in value.split())
