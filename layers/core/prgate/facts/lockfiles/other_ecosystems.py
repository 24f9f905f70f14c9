"""The lockfiles of Cargo, Bundler, Go, pub and Composer."""

import re
from collections.abc import Iterator

from prgate.facts.lockfiles.documents import Value, fields, from_json, from_toml, from_yaml
from prgate.facts.lockfiles.packages import Package, archive, bounded, git_repository, snapshot_of

_GEM = re.compile(r" +([^\s(]+)(?: \(([^()]*)\))?!?(?: (sha[0-9]+=\S+))?")
_GEM_SETTING = re.compile(r" {2}(\w+):(?: (.*))?")
_GEM_SOURCES = ("GEM", "GIT", "PATH", "PLUGIN SOURCE")
_GEM_SECTIONS = (*_GEM_SOURCES, "PLATFORMS", "DEPENDENCIES", "CHECKSUMS", "RUBY VERSION", "BUNDLED WITH")
_GO_SUM = re.compile(r"(\S+) (v\S+?)(/go\.mod)? (h[0-9]+:\S+)")

_CARGO_FILE = fields("version package metadata")
_CARGO_ENTRY = fields("name version source checksum dependencies")
_PUB_FILE = fields("packages sdks")
_PUB_ENTRY = fields("dependency description source version")
_COMPOSER_FILE = fields(
    "_readme content-hash packages packages-dev minimum-stability stability-flags prefer-stable prefer-lowest"
    " platform platform-dev platform-overrides plugin-api-version"
)
_COMPOSER_ENTRY = fields(
    "name version source dist require require-dev conflict provide replace suggest default-branch bin type"
    " autoload autoload-dev notification-url license authors description homepage keywords support funding"
    " abandoned time extra"
)


def cargo(text: str) -> Iterator[Package]:
    document = from_toml(text)
    yield from document.unknown("the file", _CARGO_FILE)
    for entry in document["package"].each():
        name, version, source = entry["name"].text, entry["version"].text, entry["source"].text
        yield from entry.unknown(name, _CARGO_ENTRY)
        checksum = (
            entry["checksum"].text or document["metadata"][f"checksum {name} {version} ({source})"].text
        )
        if source.startswith("git+"):
            yield Package(name, f"{version}#{source.partition('#')[2]}", (git_repository(source),))
        elif source:
            registry = archive(source.removeprefix("registry+").removeprefix("sparse+"))
            yield Package(name, version, (registry,), (("crate", checksum),) if checksum else ())
        else:
            yield Package(name, version)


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
    for title, lines in sections:
        if title not in _GEM_SOURCES:
            continue
        settings = [found.groups("") for found in map(_GEM_SETTING.fullmatch, lines) if found]
        remotes = [value for key, value in settings if key == "remote" and title != "PATH"]
        sources = tuple(dict.fromkeys(map(git_repository if title == "GIT" else archive, remotes)))
        revision = bounded("".join(f"#{value}" for key, value in settings if key == "revision"))
        if len(sources) > 8:
            raise ValueError("too many remotes in one section")
        for line in lines:
            if not _GEM_SETTING.fullmatch(line) and (gem := _gem(line)) and not line.startswith(" " * 5):
                yield Package(
                    gem[1], f"{gem[2] or ''}{revision}", sources, checksums.get((gem[1], gem[2]), ())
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
        yield from document.unknown("the file", _PUB_FILE)
        for name, entry in document["packages"].items():
            yield from entry.unknown(name, _PUB_ENTRY)
            version, kind, about = entry["version"].text, entry["source"].text, entry["description"]
            if kind in ("sdk", "path"):
                yield Package(name, version)
            elif kind == "git":
                yield Package(
                    name, f"{version}#{about['resolved-ref'].text}", (git_repository(about["url"].text),)
                )
            else:
                hashes = (("archive", about["sha256"].text),) if about["sha256"] else ()
                yield Package(about["name"].text or name, version, (archive(about["url"].text),), hashes)


def composer(text: str) -> Iterator[Package]:
    document = from_json(text)
    yield from document.unknown("the file", _COMPOSER_FILE)
    for entry in (*document["packages"].each(), *document["packages-dev"].each()):
        name, version, source, dist = (
            entry["name"].text,
            entry["version"].text,
            entry["source"],
            entry["dist"],
        )
        yield from entry.unknown(name, _COMPOSER_ENTRY)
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
        yield Package(name, version, tuple(sources), tuple(pair for pair in hashes if pair[1] and sources))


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
