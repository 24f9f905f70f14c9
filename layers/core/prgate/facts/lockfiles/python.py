"""The lockfiles of Poetry, uv and Pipenv, and pip's requirements files."""

import re
from collections.abc import Iterator

from prgate.facts.lockfiles.documents import Value, fields, from_json, from_toml
from prgate.facts.lockfiles.packages import Package, archive, default_registry, git_repository

_DEFAULT = default_registry("python")
_VCS = ("git+", "hg+", "svn+", "bzr+", "git://")
_DIGEST_FOLDERS = re.compile(r"(?:/[0-9a-f]{2,4}){1,2}/[0-9a-f]{8,}\Z")
_OPTION = re.compile(r"(?<!\S)(--[a-z-]++|-[if])[ \t=]*+(\S*+)")
_URL = re.compile(r"(?<![\w+])[A-Za-z][A-Za-z+]{1,12}://\S++|git\+git@\S++")
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+([^;@]*+)")

_POETRY_FILE = fields("package metadata extras")
_POETRY_ENTRY = fields(
    "name version description category optional python-versions groups markers files develop dependencies"
    " extras source"
)
_UV_FILE = fields(
    "version revision requires-python resolution-markers supported-markers options manifest package"
)
_UV_ENTRY = fields(
    "name version source resolution-markers dependencies optional-dependencies dev-dependencies metadata"
    " sdist wheels"
)
_PIPFILE_ENTRY = fields("version hashes index markers extras editable path file git ref subdirectory")


def poetry(text: str) -> Iterator[Package]:
    document = from_toml(text)
    yield from document.unknown("the file", _POETRY_FILE)
    listed_apart = dict(document["metadata"]["files"].items())  # before Poetry 1.3
    for entry in document["package"].each():
        name, version, source = entry["name"].text, entry["version"].text, entry["source"]
        yield from entry.unknown(name, _POETRY_ENTRY)
        files = (entry["files"] or listed_apart.pop(name, entry["files"])).each()
        hashes = tuple((file["file"].text, file["hash"].text) for file in files)
        url = source["url"].text
        if source["type"].text == "git":
            yield Package(name, f"{version}#{source['resolved_reference'].text}", (git_repository(url),))
        elif source["type"].text in ("directory", "file") and "://" not in url:
            yield Package(name, version)
        else:
            yield Package(name, version, (archive(url) if url else _DEFAULT,), hashes)


def uv(text: str) -> Iterator[Package]:
    document = from_toml(text)
    yield from document.unknown("the file", _UV_FILE)
    for entry in (*document["package"].each(), *document["distribution"].each()):
        name, version, source = entry["name"].text, entry["version"].text, entry["source"]
        yield from entry.unknown(name, _UV_ENTRY)
        files = [file for file in (entry["sdist"], *entry["wheels"].each()) if file]
        hashes = tuple((file["url"].text.rpartition("/")[2], file["hash"].text) for file in files)
        origin = archive(source["registry"].text or source["url"].text)
        if git := source["git"].text:
            origin, version = git_repository(git), f"{version}#{git.partition('#')[2]}"
        # uv downloads from each file's own URL, whatever the registry is said to be.
        stores = [_store(file["url"].text, origin, name, version) for file in files if file["url"]]
        sources = tuple(dict.fromkeys(filter(None, (origin, *stores))))
        yield Package(name, version, sources, tuple(pair for pair in hashes if pair[1] and sources))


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
    return base if base != folder or folder.endswith("/packages") else url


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
    for name, url in indexes.items():
        yield Package(f"(index {name})", "", (url,))
    for group, entries in document.items():
        for name, entry in entries.items() if group != "_meta" else ():
            yield from entry.unknown(name, _PIPFILE_ENTRY)
            version = entry["version"].text.removeprefix("==")
            hashes = tuple(("", one.text) for one in entry["hashes"].each())
            if package := _pipenv_direct(name, version, entry):
                yield package._replace(hashes=hashes)
            else:
                index = indexes.get(entry["index"].text) or next(iter(indexes.values()), _DEFAULT)
                yield Package(name, version, (index,), hashes)


def _pipenv_direct(name: str, version: str, entry: Value) -> Package | None:
    """A package that comes from no index."""
    if repository := next((entry[vcs].text for vcs in ("git", "hg", "svn", "bzr") if entry[vcs]), ""):
        return Package(name, f"{version}#{entry['ref'].text}", (_repository(repository)[0],))
    place = entry["file"].text or entry["path"].text
    return _direct(name, place) if place else None


def requirements(text: str) -> Iterator[Package]:
    if "\0" in text:
        raise ValueError("not UTF-8")
    # As pip does: join continued lines, and then cut comments. A comment's own backslash continues nothing.
    lines = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))
    index, named = _DEFAULT, []
    for line in re.sub(r"[ \t]#.*", "", lines.replace("\\\n", "")).split("\n"):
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
            yield _direct(name or "(a URL)", url[0].rstrip(";\"'"))._replace(hashes=tuple(hashes))
        elif requirement and "/" not in rest:
            version = "".join(requirement[2].split()).removeprefix("==")
            named.append(Package(re.sub(r"[_.]", "-", requirement[1].lower()), version, (), tuple(hashes)))
    yield from (package._replace(sources=(index,)) for package in named)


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
