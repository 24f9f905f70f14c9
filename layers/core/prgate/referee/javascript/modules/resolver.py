"""Resolves imports as Node and TypeScript would, and maps build output back to its sources."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from prgate.languages import is_test_path
from prgate.referee.javascript.modules.files import PACKAGES, VersionFiles, folders_above, table
from prgate.referee.javascript.syntax import SUFFIXES

_BUILT = re.compile(
    r"(?:(?:dist|lib|build)(?:[-_]?(?:esm?|cjs|es\d))?|out|es|esm|cjs)/(?:(?:esm?|cjs|mjs|commonjs|node|types|src)/)?"
)
_BUILT_SUFFIX = re.compile(r"(?:\.(?:d|min|esm|cjs|umd|es|module))*\.[cm]?[jt]s\Z")
_PACKAGE = re.compile(r"((?:@[\w.-]+/)?[A-Za-z0-9][\w.-]*)(/.*)?")
# CommonJS comes first, since it needs no compiling.
_CONDITIONS = ("source", "require", "default", "import", "module", "node")
_SOURCE_FOLDERS = ("src/", "source/", "")


def split_package(specifier: str) -> tuple[str, str] | None:
    """A package's name, and the path in it as `exports` spells it."""
    found = _PACKAGE.fullmatch(specifier)
    return (found[1], f".{found[2] or ''}") if found else None


def _join(folder: str, path: str) -> str:
    joined = posixpath.normpath(folder + path)
    return "" if joined == "." else joined


def _targets(value: object) -> Iterator[str]:
    """The paths in a value of `exports`, best first."""
    if isinstance(value, str):
        yield value
    for one in value if isinstance(value, list) else filter(None, map(table(value).get, _CONDITIONS)):
        yield from _targets(one)


def _mapped(patterns: dict[str, Any], name: str) -> Iterator[str]:
    """Looks a name up in `exports`, `imports` or `paths`, whose keys may hold one `*`."""
    yield from _targets(patterns.get(name))
    for pattern in sorted(patterns, key=lambda key: -key.find("*")):
        start, star, end = pattern.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            middle = name[len(start) : len(name) - len(end)]
            yield from (target.replace("*", middle) for target in _targets(patterns[pattern]))


class Resolver:
    def __init__(self, files: VersionFiles) -> None:
        self.files = files
        self._resolved: dict[tuple[str, str], str | None] = {}
        self._options: dict[str, dict[str, Any]] = {}

    @cached_property
    def workspaces(self) -> dict[str, str]:
        """The folder of each package in the repository. Of two with one name, the higher wins."""
        manifests = [
            path
            for path in self.files.entries
            if posixpath.basename(path) == "package.json" and not is_test_path(path) and "fixture" not in path
        ]
        self.files.fetch(manifests)
        return {
            str(self.files.json(path).get("name")): path.removesuffix("package.json")
            for path in sorted(manifests, key=len, reverse=True)
        }

    def resolve(self, specifier: str, importer: str) -> str | None:
        """The file that is meant. None for one that is missing, and for a package from the registry."""
        key = (specifier, importer)
        if key not in self._resolved:
            self._resolved[key] = next(filter(None, self._candidates(specifier, importer)), None)
        return self._resolved[key]

    def is_local(self, specifier: str, importer: str) -> bool:
        """Whether the specifier can only mean a file of the repository."""
        aliases = table(self.options(importer).get("paths"))
        specific = {pattern: paths for pattern, paths in aliases.items() if pattern != "*"}
        return specifier.startswith(".") or any(_mapped(specific, specifier))

    def _candidates(self, specifier: str, importer: str) -> Iterator[str | None]:
        installed = importer.startswith(PACKAGES)
        top = self.files.package_of(importer)
        if specifier.startswith("."):
            path = _join(next(folders_above(importer)), specifier)
            found = self._file(path)
            # A test that imports the build's output is meant to test the sources.
            if not installed and (not found or (is_test_path(importer) and found.endswith("js"))):
                yield self._source_of(path, self.files.package_of(path))
            yield found
            yield self.in_package(f"{path}/".lstrip("/"), ".")
            return
        if not installed:
            options = self.options(importer)
            base = options.get("baseUrl", options.get("pathsFolder", ""))
            yield from (
                self._file(_join(base, path)) for path in _mapped(table(options.get("paths")), specifier)
            )
            if "baseUrl" in options:
                yield self._file(_join(base, specifier))
            # Bundlers' configs are never run. These are the aliases that they commonly set.
            if alias := re.match(r"[@~]/|(\$)(?=lib\b)|(?=src/)", specifier):
                yield from (
                    self._file(top + folder + specifier[alias.end() :]) for folder in ("src/", "app/", "")
                )
        own = self.files.json(f"{top}package.json")
        yield from (self._built(path, top) for path in _mapped(table(own.get("imports")), specifier))
        if package := split_package(specifier):
            if package[0] == own.get("name"):
                yield self.in_package(top, package[1])
            elif not installed and package[0] in self.workspaces:
                yield self.in_package(self.workspaces[package[0]], package[1])

    def in_package(self, top: str, subpath: str) -> str | None:
        manifest = self.files.json(f"{top}package.json")
        paths = list(_mapped(self._exports(manifest), subpath))
        if subpath == ".":
            paths += [path for key in ("source", "main", "module") for path in _targets(manifest.get(key))]
        paths += [subpath, f"src/{subpath}"]
        found = next(filter(None, (self._built(path, top) for path in paths)), None)
        nested = f"{_join(top, subpath)}/"
        return found or (
            self.in_package(nested, ".") if nested != top and f"{nested}package.json" in self.files else None
        )

    def entry_points(self, path: str) -> list[str]:
        """The files that the users of this file's package import. An application has none."""
        top = self.files.package_of(path)
        manifest = self.files.json(f"{top}package.json")
        if manifest.get("private") or not {"exports", "main", "module"} & set(manifest):
            return []
        subpaths = {".", *(key for key in self._exports(manifest) if "*" not in key)}
        return sorted({found for subpath in subpaths if (found := self.in_package(top, subpath))})

    @staticmethod
    def _exports(manifest: dict[str, Any]) -> dict[str, Any]:
        exports = manifest.get("exports")
        return table(exports) if any(key.startswith(".") for key in table(exports)) else {".": exports}

    def _built(self, target: str, top: str) -> str | None:
        path = _join(top, target)
        return (None if top.startswith(PACKAGES) else self._source_of(path, top)) or self._file(path)

    def _source_of(self, path: str, top: str) -> str | None:
        inside = path.removeprefix(top)
        built = _BUILT.match(inside)
        if not built:
            return None
        stem = _BUILT_SUFFIX.sub("", inside[built.end() :])
        folders = _SOURCE_FOLDERS[:2] if self._file(path) else (*_SOURCE_FOLDERS, "lib/")
        return next(filter(None, (self._file(top + folder + stem) for folder in folders)), None)

    def _file(self, path: str) -> str | None:
        stem = re.sub(r"\.[cm]?jsx?\Z", "", path)
        inside = f"{path}/index" if path else "index"
        order = (
            (".js", ".json", ".cjs", ".mjs") if path.startswith(PACKAGES) else (*SUFFIXES, ".json", ".d.ts")
        )
        names = (path, *(start + suffix for start in (stem, inside) for suffix in order))
        return next((name for name in names if name in self.files), None)

    def options(self, path: str) -> dict[str, Any]:
        """The `compilerOptions` that apply to a file, with folders relative to the repository's root."""
        folder = next(folders_above(path))
        if folder not in self._options:
            names = ("tsconfig.json", "jsconfig.json")
            configs = (top + name for top in folders_above(path) for name in names)
            config = next((name for name in configs if name in self.files), "")
            # Vite's templates keep the options in a second file, which the first only refers to.
            app = config.replace("tsconfig.json", "tsconfig.app.json")
            self._options[folder] = (
                self._read_options(config, 0) | self._read_options(app, 0) if config else {}
            )
        return self._options[folder]

    def _read_options(self, path: str, depth: int) -> dict[str, Any]:
        config, folder = self.files.json(path), next(folders_above(path))
        options: dict[str, Any] = {}
        for parent in list(_targets(config.get("extends")))[:3] if depth < 5 else ():
            package = split_package(parent)
            if package and package[0] in self.workspaces:
                found = _join(self.workspaces[package[0]], package[1] if package[1] != "." else "tsconfig")
            else:
                found = _join(folder, parent)
            options |= self._read_options(found.removesuffix(".json") + ".json", depth + 1)
        own = dict(table(config.get("compilerOptions")))
        own.pop("pathsFolder", None)
        if "baseUrl" in own:
            own["baseUrl"] = f"{_join(folder, str(own['baseUrl']))}/".lstrip("/")
        return options | own | ({"pathsFolder": folder} if "paths" in own else {})
