"""The lockfiles of Poetry, uv, PDM and Pipenv, pylock.toml, and pip's requirements files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from prgate.facts.lockfiles.documents import Value, from_json, from_toml
from prgate.facts.lockfiles.packages import Package, archive, default_registry, file_fields, git_repository

_DEFAULT = default_registry("python")
_VCS = ("git+", "hg+", "svn+", "bzr+", "git://")
_VCS_KEYS = ("git", "hg", "svn", "bzr")
_DIGEST_FOLDERS = re.compile(r"(?:/[0-9a-f]{2,4}){1,2}/[0-9a-f]{8,}\Z")
_OPTION = re.compile(r"(?<!\S)(--[a-z-]++|-[if])[ \t=]*+(\S*+)")
_URL = re.compile(r"(?<![\w+])[A-Za-z][A-Za-z+]{1,12}://\S++|git\+git@\S++")
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+([^;@]*+)")
# No requirement starts with two words. pip refuses a file with such a line, so its links are just links.
_PROSE = re.compile(r"^[ \t]*+(?:[-*] )?[A-Za-z][\w',:]*+ +[A-Za-z]", re.M)
_DISTRIBUTION = re.compile(r"\.(?:whl|zip|tgz|tar)\b|egg=|/(?:tar|zip)ball/|^\w+\+|^git:")


def poetry(text: str) -> Iterator[Package]:
    document = from_toml(text)
    listed_apart = dict(document["metadata"]["files"].items())  # before Poetry 1.3
    for entry in document["package"].each():
        name, version, source = entry["name"].text, entry["version"].text, entry["source"]
        files = (entry["files"] or listed_apart.pop(name, entry["files"])).each()
        hashes = tuple((file["file"].text, file["hash"].text) for file in files)
        url, entry = source["url"].text, Value(dict(entry.items()) | {"files": files})
        if source["type"].text == "git":
            version += f"#{source['resolved_reference'].text}"
            yield Package(name, version, (git_repository(url),), entry=entry)
        elif source["type"].text in ("directory", "file") and "://" not in url:
            yield Package(name, version, entry=entry)
        else:
            yield Package(name, version, (archive(url) if url else _DEFAULT,), hashes, entry=entry)
    metadata = document["metadata"].without("files").plus(files=listed_apart)
    yield from file_fields(document.plus(metadata=metadata), "package", "metadata")


def uv(text: str) -> Iterator[Package]:
    document = from_toml(text)
    yield from file_fields(document, "package", "distribution")
    for entry in (*document["package"].each(), *document["distribution"].each()):
        version, source = entry["version"].text, entry["source"]
        origin = archive(source["registry"].text or source["url"].text)
        if git := source["git"].text:
            origin, version = git_repository(git), f"{version}#{git.partition('#')[2]}"
        yield _with_files(entry, version, origin, [entry["sdist"], *entry["wheels"].each()])


def pylock(text: str) -> Iterator[Package]:
    """https://packaging.python.org/en/latest/specifications/pylock-toml/"""
    document = from_toml(text)
    yield from file_fields(document, "packages")
    for entry in document["packages"].each():
        version, origin, vcs = entry["version"].text, archive(entry["index"].text), entry["vcs"]
        if vcs["url"]:
            origin, version = git_repository(vcs["url"].text), f"{version}#{vcs['commit-id'].text}"
        yield _with_files(entry, version, origin, [entry["archive"], entry["sdist"], *entry["wheels"].each()])


def pdm(text: str) -> Iterator[Package]:
    document = from_toml(text)
    yield from file_fields(document, "package")
    for entry in document["package"].each():
        version, files = entry["version"].text, entry["files"].each()
        origin = archive(entry["url"].text)
        if repository := next((entry[vcs].text for vcs in _VCS_KEYS if entry[vcs]), ""):
            origin, version = git_repository(repository), f"{version}#{entry['revision'].text}"
        elif not (origin or entry["path"] or any(file["url"] for file in files)):
            origin = _DEFAULT
        yield _with_files(entry, version, origin, files)


def _with_files(entry: Value, version: str, origin: str, files: list[Value]) -> Package:
    """The installer downloads from each file's own URL, whatever the index is said to be."""
    name = entry["name"].text
    stores = [_store(file["url"].text, origin, name, version) for file in files if file["url"]]
    sources = tuple(dict.fromkeys(filter(None, (origin, *stores))))
    hashes = [
        ((file["url"] or file["file"] or file["name"]).text.rpartition("/")[2], digest.text)
        for file in files
        for digest in (file["hash"], *(digest for _, digest in file["hashes"].items()))
        if digest
    ]
    return Package(name, version, sources, tuple(hashes) if sources else (), entry=entry)


def _store(url: str, origin: str, name: str, version: str) -> str:
    """The base URL under which a registry keeps its files."""
    url = archive(url)
    home = re.sub(r"/\+?simple\Z", "", origin)
    if "/../" in url or "%2e" in url.lower():
        return url
    # Only these folders belong to the index. Other paths on its host are sources of their own.
    folders = (f"{home}/{folder}/" for folder in ("packages", "files", "download", "+f", name))
    if origin and (url == origin or url.startswith((f"{origin}/", *folders))):
        return origin
    folder = url.rpartition("/")[0]
    base = _DIGEST_FOLDERS.sub("", folder).removesuffix(f"/{version}").removesuffix(f"/{name}")
    # Some indexes keep all their files in one folder, under the index's own path on another host.
    mirrors_index = bool(origin) and folder.split("/")[3:] == origin.split("/")[3:] != []
    return base if base != folder or folder.endswith("/packages") or mirrors_index else url


def pipfile(text: str) -> Iterator[Package]:
    """Pipenv locks again whenever this file has changed, so the sources that it names count too."""
    for group, entries in from_toml(text).items():
        if group == "source":
            yield from (Package("(index)", "", (archive(one["url"].text),)) for one in entries.each())
        elif group not in ("requires", "scripts", "pipenv"):
            for name, entry in entries.items():
                if entry.is_table and (package := _pipenv_direct(name, "", entry)):
                    yield package


def pipfile_lock(text: str) -> Iterator[Package]:
    document = from_json(text)
    indexes = {one["name"].text: archive(one["url"].text) for one in document["_meta"]["sources"].each()}
    yield from file_fields(document["_meta"])
    for name, url in indexes.items():
        yield Package(f"(index {name})", "", (url,))
    for group, entries in document.items():
        for name, entry in entries.items() if group != "_meta" else ():
            entry = entry.plus(group=group)
            version = entry["version"].text.removeprefix("==")
            hashes = tuple(("", one.text) for one in entry["hashes"].each())
            if package := _pipenv_direct(name, version, entry):
                yield replace(package, hashes=hashes, entry=entry)
            else:
                index = indexes.get(entry["index"].text) or next(iter(indexes.values()), _DEFAULT)
                yield Package(name, version, (index,), hashes, entry=entry)


def _pipenv_direct(name: str, version: str, entry: Value) -> Package | None:
    """A package that comes from no index."""
    if repository := next((entry[vcs].text for vcs in _VCS_KEYS if entry[vcs]), ""):
        return Package(name, f"{version}#{entry['ref'].text}", (_repository(repository)[0],))
    place = entry["file"].text or entry["path"].text
    return _direct(name, place) if place else None


def requirements(text: str) -> Iterator[Package]:
    if "\0" in text:
        raise ValueError("not UTF-8")
    # As pip does: join continued lines, and then cut comments. A comment's own backslash continues nothing.
    lines = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))
    index, named = _DEFAULT, []
    lines = re.sub(r"[ \t]#.*", "", lines.replace("\\\n", ""))
    is_prose = bool(_PROSE.search(lines))
    for line in lines.split("\n"):
        hashes = []
        for option, value in _OPTION.findall(line):
            if option == "--hash":
                hashes.append(("", value))
            elif option == "-i" or "--index-url".startswith(option) or option == "--pypi-url":
                index = archive(value.strip("\"'"))
                yield Package("(index)", "", (index,))
            elif "://" in value or "$" in value or "--extra-index-url".startswith(option):
                yield _direct(f"({option.lstrip('-')})", value.strip("\"'"), remote=True)
        rest = _OPTION.sub("", line).strip()
        requirement = _REQUIREMENT.match(rest)
        if url := _URL.search(rest):
            name = requirement[1] if requirement and url.start() else url[0].partition("egg=")[2]
            if not is_prose or "@" in rest[: url.start()] or _DISTRIBUTION.search(url[0]):
                yield replace(_direct(name or "(a URL)", url[0].rstrip(";\"'")), hashes=tuple(hashes))
        elif requirement and "/" not in rest:
            version = "".join(requirement[2].split()).removeprefix("==")
            named.append(Package(re.sub(r"[_.]", "-", requirement[1].lower()), version, (), tuple(hashes)))
    yield from (replace(package, sources=(index,)) for package in named)


def _direct(name: str, url: str, *, remote: bool = False) -> Package:
    if url.startswith(_VCS):
        repository, revision = _repository(url)
        return Package(name, f"#{revision}", (repository,))
    local = url.startswith("file:") or not (remote or "://" in url)
    return Package(name, "", () if local else (archive(url),))


def _repository(url: str) -> tuple[str, str]:
    """pip puts the revision after an @ in the path."""
    scheme, slashes, rest = url.partition("#")[0].rpartition("://")
    host, slash, path = rest.partition("/")
    path, _, revision = path.partition("@")
    return git_repository(f"{scheme}{slashes}{host}{slash}{path}"), revision
