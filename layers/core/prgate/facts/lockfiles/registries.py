"""The registries that a package manager's settings name, such as `registry=` in .npmrc."""

import re
from collections.abc import Callable, Iterator
from html import unescape

from prgate.facts.lockfiles.documents import Value, from_json, from_toml, from_yaml
from prgate.facts.lockfiles.packages import Package, archive

_Reader = Callable[[str], Iterator[str]]


def _lines(keys: str) -> _Reader:
    """Reads `key = value` and `key value`. pip lets a value go on in indented lines."""
    setting = re.compile(
        rf"""^[ \t]*+["']?(?:{keys})(?:\[\])?["']?[ \t=:]++(.*(?:\n[ \t]++\w+://.*)*+)""", re.M | re.I
    )

    def read(text: str) -> Iterator[str]:
        for found in setting.finditer(text):
            yield from (url.strip("\"'") for url in re.sub(r"\s[#;].*", "", found[1]).split())

    return read


def _document(load: Callable[[str], Value], keys: str) -> _Reader:
    def read(text: str) -> Iterator[str]:
        for path, value in load(text).leaves():
            if re.fullmatch(keys, ".".join(key[:100] for key in path)):
                yield value

    return read


def _yaml(text: str) -> Value:
    return Value(from_yaml(text))


def _nuget(text: str) -> Iterator[str]:
    for section in re.finditer(r"<packageSources\b(.*?)(?:</packageSources|\Z)", text, re.S | re.I):
        yield from map(unescape, re.findall(r"""\bvalue\s*+=\s*+["']([^"']*+)""", section[1]))


_UV = r"(?:pip\.)?(?:(?:extra-)?index-url|find-links)|index\.url"
_READERS: dict[str, _Reader] = {
    r"\.npmrc|\.yarnrc": _lines(r"(?:--(?:\w+\.)?|@[\w.-]++:)?registry"),
    r"\.yarnrc\.yml": _document(_yaml, r"(?:npmScopes\..*\.)?npmRegistryServer"),
    r"pnpm-workspace\.yaml": _document(_yaml, r"(?:@.*:)?registry|registries\..*"),
    r"\.?bunfig\.toml": _document(from_toml, r"install\.(?:registry(?:\.url)?|scopes\.[^.]+(?:\.url)?)"),
    r"pip\.(?:conf|ini)": _lines(r"(?:extra[_-])?index[_-]url|find[_-]links"),
    r"uv\.toml": _document(from_toml, _UV),
    r"pyproject\.toml": _document(from_toml, rf"tool\.(?:uv\.(?:{_UV})|(?:poetry|pdm)\.source\.url)"),
    r"\.cargo/config(?:\.toml)?": _document(from_toml, r"registries\..*\.index|source\..*\.(?:registry|git)"),
    r"\.bundle/config": _document(_yaml, r"BUNDLE_MIRROR__(?!.*FALLBACK_TIMEOUT).*"),
    r"composer\.json": _document(from_json, r"repositories\.(?:.*\.)?url"),
    r"(?i:nuget\.config)": _nuget,
}
_PATH = re.compile("(?:^|/)(?:" + "|".join(f"({path})" for path in _READERS) + r")\Z")


def is_registry_config(path: str) -> bool:
    return bool(_PATH.search(path))


def parse(path: str, text: str | None) -> list[Package] | None:
    """Each registry as a pseudo-package. None if the file could not be read or is not understood."""
    found = _PATH.search(path)
    if not (found and found.lastindex) or text is None:
        return None
    try:
        urls = list(_READERS.values())[found.lastindex - 1](text) if text.strip() else ()
        # Anything else is a folder of the repository.
        remote = (re.sub(r"^(?:sparse|registry)\+", "", url) for url in urls if re.search(r"://|\$|@", url))
        return [Package("the registry setting", "", (archive(url),)) for url in remote]
    except (ValueError, RecursionError):
        return None
