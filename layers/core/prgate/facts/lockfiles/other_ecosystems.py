"""The lockfiles of Cargo, Bundler, Go, pub, NuGet, Gradle, Swift and Composer."""

import re
from collections.abc import Iterator, Mapping

from prgate.facts.lockfiles.documents import Value, bounded, from_json, from_toml, from_yaml
from prgate.facts.lockfiles.packages import (
    FILE,
    Hash,
    Package,
    archive,
    default_registry,
    file_fields,
    git_repository,
    snapshot_of,
)

_GEM = re.compile(r" +([^\s(]+)(?: \(([^()]*)\))?!?(?: (sha[0-9]+=\S+))?")
_GEM_SETTING = re.compile(r" {2}(\w+):(?: (.*))?")
_GEM_SOURCES = ("GEM", "GIT", "PATH", "PLUGIN SOURCE")
_GEM_SECTIONS = (*_GEM_SOURCES, "PLATFORMS", "DEPENDENCIES", "CHECKSUMS", "RUBY VERSION", "BUNDLED WITH")
_MAX_GEM_SETTINGS = 16
_GO_SUM = re.compile(r"(\S+) (v\S+?)(/go\.mod)? (h[0-9]+:\S+)")
_GRADLE = re.compile(r"(?:([^:=\s]++:[^:=\s]++):([^=\s]++)|empty)(?:=(\S*+))?")


def cargo(text: str) -> Iterator[Package]:
    document = from_toml(text)
    listed_apart = dict(document["metadata"].items())  # in version 1
    for entry in document["package"].each():
        name, version, source = entry["name"].text, entry["version"].text, entry["source"].text
        checksum = (
            entry["checksum"] or listed_apart.pop(f"checksum {name} {version} ({source})", Value(""))
        ).text
        if source.startswith("git+"):
            yield Package(
                name, f"{version}#{source.partition('#')[2]}", (git_repository(source),), entry=entry
            )
        elif source:
            registry = archive(source.removeprefix("registry+").removeprefix("sparse+"))
            yield Package(name, version, (registry,), (("crate", checksum),) if checksum else (), entry=entry)
        else:
            yield Package(name, version, entry=entry)
    yield from file_fields(document.plus(metadata=listed_apart), "package", "metadata")


def bundler(text: str) -> Iterator[Package]:
    sections: list[tuple[str, list[str]]] = []
    for line in filter(None, map(str.rstrip, text.split("\n"))):
        if line in _GEM_SECTIONS:
            sections.append((line, []))
        elif sections and line.startswith("  "):
            sections[-1][1].append(line)
        else:
            raise ValueError("not a line of a Bundler lockfile")
    listed = [_gem(line) for title, lines in sections if title == "CHECKSUMS" for line in lines]
    checksums = {(gem[1], gem[2]): (("gem", gem[3]),) for gem in listed if gem[3]}
    gems = [
        gem for title, lines in sections if title in _GEM_SOURCES for gem in _gems(title, lines, checksums)
    ]
    yield from gems
    releases = {(gem.name, gem.version.partition("#")[0]) for gem in gems}
    strays = [gem[0] for gem in listed if (gem[1], gem[2]) not in releases]
    for title, lines in sections:
        if title not in _GEM_SOURCES and (rest := strays if title == "CHECKSUMS" else lines):
            yield from file_fields(Value({title: [line.strip() for line in rest]}))


def _gems(
    title: str, lines: list[str], checksums: Mapping[tuple[str, str], tuple[Hash]]
) -> Iterator[Package]:
    settings = [found.groups("") for found in map(_GEM_SETTING.fullmatch, lines) if found]
    if len(settings) > _MAX_GEM_SETTINGS:
        raise ValueError("too many settings in one section")
    remotes = [value for key, value in settings if key == "remote" and title != "PATH"]
    sources = tuple(dict.fromkeys(map(git_repository if title == "GIT" else archive, remotes)))
    revision = bounded("".join(f"#{value}" for key, value in settings if key == "revision"))
    accounted_for = ("specs", "revision", *["remote"] * bool(sources))
    others = [bounded(f"{key} {value}") for key, value in settings if key not in accounted_for]
    gems: list[tuple[re.Match[str], list[str]]] = []
    for line in lines:
        if gems and line.startswith(" " * 5):
            gems[-1][1].append(_gem(line)[0].strip())
        elif not _GEM_SETTING.fullmatch(line):
            gems.append((_gem(line), []))
    for gem, needs in gems:
        entry = Value({"dependencies": needs, "settings": others})
        yield Package(
            gem[1], f"{gem[2] or ''}{revision}", sources, checksums.get((gem[1], gem[2]), ()), entry=entry
        )


def _gem(line: str) -> re.Match[str]:
    if found := _GEM.fullmatch(line):
        return found
    raise ValueError("not a gem")


def go_sum(text: str) -> Iterator[Package]:
    """A module's path is its name and no source, so only the hashes can give a fact."""
    for line in filter(None, map(str.strip, text.split("\n"))):
        found = _GO_SUM.fullmatch(line)
        if not found:
            raise ValueError("not a line of go.sum")
        yield Package(found[1], found[2] + (found[3] or ""), (), (("module", found[4]),))


def pub(text: str) -> Iterator[Package]:
    for document in from_yaml(text):
        yield from file_fields(document, "packages")
        for name, entry in document["packages"].items():
            version, kind, about = entry["version"].text, entry["source"].text, entry["description"]
            if kind in ("sdk", "path"):
                yield Package(name, version, entry=entry)
            elif kind == "git":
                version += f"#{about['resolved-ref'].text}"
                yield Package(name, version, (git_repository(about["url"].text),), entry=entry)
            else:
                hashes = (("archive", about["sha256"].text),) if about["sha256"] else ()
                yield Package(name, version, (archive(about["url"].text),), hashes, entry=entry)


def nuget(text: str) -> Iterator[Package]:
    document = from_json(text)
    yield from file_fields(document, "dependencies")
    for framework, entries in document["dependencies"].items():
        for name, entry in entries.items():
            sources = () if entry["type"].text == "Project" else (default_registry("nuget"),)
            hashes = (("content", entry["contentHash"].text),) if entry["contentHash"] else ()
            entry = entry.plus(framework=bounded(framework))
            yield Package(name, entry["resolved"].text, sources, hashes, entry=entry)


def gradle(text: str) -> Iterator[Package]:
    for line in map(str.strip, text.split("\n")):
        if not line or line.startswith("#"):
            continue
        if not (found := _GRADLE.fullmatch(line)):
            raise ValueError("not a line of a Gradle lockfile")
        entry = Value({"configurations": (found[3] or "").split(",")})
        sources = (default_registry("maven"),) if found[1] else ()
        yield Package(found[1] or FILE, found[2] or "", sources, entry=entry)


def swift(text: str) -> Iterator[Package]:
    """Package.resolved. Version 1 has its pins under `object`."""
    document = from_json(text)
    yield from file_fields(document.plus(object=document["object"].without("pins")), "pins", "object")
    for pin in (*document["pins"].each(), *document["object"]["pins"].each()):
        name, url = (pin["identity"] or pin["package"]).text, (pin["location"] or pin["repositoryURL"]).text
        version, commit = pin["state"]["version"].text, pin["state"]["revision"].text
        sources = (git_repository(url) if url else default_registry("swift"),)
        # The commit serves as the hash: it changes under one version only if the tag was moved.
        hashes = (("commit", commit),) if commit else ()
        yield Package(name, version or f"#{commit}", sources, hashes, entry=pin)


def composer(text: str) -> Iterator[Package]:
    document = from_json(text)
    yield from file_fields(document, "packages", "packages-dev")
    for entry in (*document["packages"].each(), *(e.plus(dev=True) for e in document["packages-dev"].each())):
        name, version = entry["name"].text, entry["version"].text
        source, dist = entry["source"], entry["dist"]
        hashes = [("commit", source["reference"].text), ("commit", dist["reference"].text)]
        hashes.append(("archive", dist["shasum"].text))
        sources = [git_repository(source["url"].text)] if source["url"] else []
        url = dist["url"].text
        if snapshot := snapshot_of(url):
            sources.append(snapshot[0])
            hashes.append(("commit", snapshot[1]))
        elif url and (dist["type"].text != "path" or "://" in url):
            sources.append(_composer_store(url, name))
        sources += [archive(one["url"].text) for part in (source, dist) for one in part["mirrors"].each()]
        if version.startswith("dev-") or version.endswith("-dev"):
            version += f"#{source['reference'].text or dist['reference'].text}"
        sources = list(dict.fromkeys(_composer_registry(entry, one) for one in sources))
        kept = tuple(pair for pair in hashes if pair[1] and sources)
        is_plugin = entry["type"].text == "composer-plugin"
        yield Package(name, version, tuple(sources), kept, install_script=is_plugin, entry=entry)


def _composer_store(url: str, name: str) -> str:
    base, found, rest = url.partition(f"/{name}/")
    return archive(base if found and base.count("/") > 2 and ".." not in rest else url)


def _composer_registry(entry: Value, source: str) -> str:
    """A Composer registry keeps no files: it points at each vendor's own repository.

    Anyone can write that a package came from the registry, so that is believed only of a repository on
    a public forge whose owner is the package's vendor. Any other repository is a source of its own.
    """
    registry = entry["notification-url"].text.rstrip("/").removesuffix("/downloads")
    owner = re.fullmatch(r"https://(?:github\.com|gitlab\.com|bitbucket\.org)/([^/]+)/[^/]+", source)
    vendor = entry["name"].text.partition("/")[0]
    return archive(registry) if registry and owner and owner[1].lower() == vendor.lower() else source
