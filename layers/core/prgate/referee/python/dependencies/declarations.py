"""What a commit says it depends on, read without running any of it.

Only a name, its extras and its versions are kept. A URL, a path, an index or an option that the
repository names is never passed on.
"""

import ast
import configparser
import posixpath
import re
import tomllib
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from prgate.domain.tree import EXECUTABLE, REGULAR, Tree
from prgate.referee.python.dependencies.poetry import poetry_requirements

MAX_MANIFESTS = 400
MAX_MANIFEST_BYTES = 1 << 20
MAX_REQUIREMENT_CHARS = 1000

_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|setup\.py|[^/]*requirements[^/]*\.(?:txt|in)"
    r"|requirements/[^/]+\.(?:txt|in))$"
)
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.?venv|\.tox|_?vendor|third_party)/")
_TOOLING = re.compile(
    r"\b(?:docs?|documentation|lint\w*|style|format|typing|types|mypy|build|release|publish|pre commit"
    r"|bench\w*|examples?|fixtures)\b"
)
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")


class Purpose(IntEnum):
    """In the order in which the code under test is likely to need them."""

    RUNTIME = 0
    TEST = 1
    OPTIONAL = 2
    TOOLING = 3


@dataclass(frozen=True, slots=True)
class Declared:
    requirement: Requirement  # its name is canonical, and it has no URL
    purpose: Purpose
    path: str


@dataclass(frozen=True, slots=True)
class Declarations:
    requirements: tuple[Declared, ...]
    projects: frozenset[str]  # the repository's own distributions
    elsewhere: frozenset[str]  # declared by URL, by path or from an index of their own
    notes: tuple[str, ...]


# A group's name and one line of it. The group "" holds the runtime dependencies.
_Line = tuple[str, str]
_OWN_NAME = "\0name"
_INCLUDED_FILE = "\0file"
_ELSEWHERE = "\0elsewhere"


def read_declarations(tree: Tree) -> Declarations:
    readable = {
        path
        for path, entry in tree.entries().items()
        if entry.mode in (REGULAR, EXECUTABLE) and entry.size <= MAX_MANIFEST_BYTES
    }
    manifests = [
        path for path in readable if _is_manifest(path) and not is_module_named_setup(path, readable)
    ]
    manifests.sort(key=lambda path: (path.count("/"), path))
    notes = []
    if len(manifests) > MAX_MANIFESTS:
        notes.append(f"only {MAX_MANIFESTS} of {len(manifests)} files that declare dependencies were read")
    found: list[Declared] = []
    projects, elsewhere = set[str](), set[str]()
    batch = manifests[:MAX_MANIFESTS]
    seen = set(batch)
    while batch:
        included = []
        for path, data in sorted(tree.read(batch).items()):
            try:
                lines = list(_lines_of(path, data))
            except (ValueError, SyntaxError, configparser.Error, RecursionError, MemoryError):
                notes.append(f"{path} could not be parsed, so its dependencies are unknown")
                continue
            for group, line in lines:
                if group == _OWN_NAME:
                    projects.add(canonicalize_name(line))
                elif group == _ELSEWHERE:
                    elsewhere.add(canonicalize_name(line))
                elif group == _INCLUDED_FILE:
                    included.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), line)))
                elif requirement := parse_requirement(line):
                    if requirement.url:
                        elsewhere.add(requirement.name)
                    else:
                        found.append(Declared(requirement, _purpose(group, path), path))
        batch = sorted(set(included) & readable - seen)[: max(0, 2 * MAX_MANIFESTS - len(seen))]
        seen.update(batch)
    # A namesake on the index is not the package that the repository means.
    wanted = [each for each in found if each.requirement.name not in projects | elsewhere]
    wanted.sort(key=lambda each: (each.purpose, each.path.count("/"), each.path.endswith((".txt", ".in"))))
    return Declarations(tuple(wanted), frozenset(projects), frozenset(elsewhere - projects), tuple(notes))


def parse_requirement(line: str) -> Requirement | None:
    if len(line) > MAX_REQUIREMENT_CHARS:
        return None
    try:
        # `===` takes any text, which pip would try as a file's name.
        requirement = Requirement(line.strip().replace("===", "=="))
    except (InvalidRequirement, RecursionError):
        return None
    if requirement.name.endswith((".whl", ".zip", ".gz")):
        return None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def is_module_named_setup(path: str, paths: Container[str]) -> bool:
    """A `setup.py` inside a package is an ordinary module."""
    return posixpath.basename(path) == "setup.py" and path.removesuffix("setup.py") + "__init__.py" in paths


def _is_manifest(path: str) -> bool:
    name = "/".join(path.split("/")[-2:])[-255:]
    return bool(_MANIFEST.search(name)) and not _FOREIGN.search(path)


def _purpose(group: str, path: str) -> Purpose:
    words = re.sub(r"[^a-z]+", " ", f"{group} {path}".lower())
    if _TOOLING.search(words):
        return Purpose.TEST if "test" in group.lower() else Purpose.TOOLING
    if re.search(r"\b(?:py)?test", words):
        return Purpose.TEST
    return Purpose.OPTIONAL if group or re.search(r"\bdev", words) else Purpose.RUNTIME


def _lines_of(path: str, data: bytes) -> Iterable[_Line]:
    name = posixpath.basename(path)
    if name == "setup.py":
        return _setup_py(data)
    # PowerShell saves `pip freeze > requirements.txt` as UTF-16.
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    if name == "pyproject.toml":
        return _pyproject(tomllib.loads(text))
    return _setup_cfg(text) if name == "setup.cfg" else _requirements_file(text)


def _requirements_file(text: str, group: str = "") -> Iterator[_Line]:
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
        if include := _INCLUDE.match(line):
            yield _INCLUDED_FILE, include[1]
        elif egg := re.search(r"#egg=([\w.-]+)", line):
            yield _ELSEWHERE, egg[1]
        elif line:
            yield group, re.split(r"\s--", line, maxsplit=1)[0]


def _table(value: object, *keys: str) -> Mapping[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _strings(group: str, value: object) -> Iterator[_Line]:
    values = value if isinstance(value, list) else [value]
    return ((group, each) for each in values if isinstance(each, str))


def _pyproject(document: Mapping[str, Any]) -> Iterator[_Line]:
    project, tool = _table(document, "project"), _table(document, "tool")
    poetry, flit = _table(tool, "poetry"), _table(tool, "flit", "metadata")
    yield from _strings(_OWN_NAME, [project.get("name"), poetry.get("name"), flit.get("module")])
    yield from _strings("", project.get("dependencies"))
    yield from _strings("", flit.get("requires"))
    yield from _strings("dev", _table(tool, "uv").get("dev-dependencies"))
    yield from _strings(_ELSEWHERE, list(_table(tool, "uv", "sources")))
    for groups in (
        _table(project, "optional-dependencies"),
        _table(document, "dependency-groups"),
        _table(tool, "pdm", "dev-dependencies"),
        _table(flit, "requires-extra"),
    ):
        for group, lines in groups.items():
            yield from _strings(group, lines)
    for group, environment in _table(tool, "hatch", "envs").items():
        for key in ("dependencies", "extra-dependencies"):
            yield from _strings(group, _table(environment).get(key))
    dynamic = _table(tool, "setuptools", "dynamic")
    for files in (dynamic.get("dependencies"), *_table(dynamic, "optional-dependencies").values()):
        yield from _strings(_INCLUDED_FILE, _table(files).get("file"))
    tables = {"": _table(poetry, "dependencies"), "dev": _table(poetry, "dev-dependencies")}
    for group, table in _table(poetry, "group").items():
        tables[group] = {**tables.get(group, {}), **_table(table, "dependencies")}
    for group, table in tables.items():
        for name, line, optional in poetry_requirements(table):
            yield (_ELSEWHERE, name) if line is None else (group or ("extra" if optional else ""), line)


def _setup_cfg(text: str) -> Iterator[_Line]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    yield from _strings(_OWN_NAME, parser.get("metadata", "name", fallback=None))
    groups = [
        ("", parser.get("options", "install_requires", fallback="")),
        ("test", parser.get("options", "tests_require", fallback="")),
    ]
    if parser.has_section("options.extras_require"):
        groups += parser.items("options.extras_require")
    for group, value in groups:
        if value.startswith("file:"):
            yield from ((_INCLUDED_FILE, name.strip()) for name in value[5:].split(","))
        elif "\n" in value or parse_requirement(value):
            yield from _requirements_file(value, group)
        else:
            yield from ((group, line) for line in value.split(";"))


def _setup_py(data: bytes) -> Iterator[_Line]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(data)
    bound: dict[str, list[ast.expr]] = {}
    settings: list[tuple[object, ast.expr]] = []
    for node in ast.walk(module):
        match node:
            case (
                ast.Assign(targets=[ast.Name(name)], value=value)
                | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
                | ast.AugAssign(target=ast.Name(name), value=value)
                | ast.Call(func=ast.Attribute(ast.Name(name), "append" | "extend" | "update"), args=[value])
            ):
                bound.setdefault(name, []).append(value)
            case ast.Assign(targets=[ast.Subscript(ast.Name(name), key)], value=value):
                bound.setdefault(name, []).append(ast.Dict([key], [value]))
                settings.append((getattr(key, "value", None), value))
            case ast.Call(func=ast.Name("setup" | "dict") | ast.Attribute(attr="setup"), keywords=keywords):
                settings += [(keyword.arg, keyword.value) for keyword in keywords]
            case ast.Dict(keys, values):
                settings += [(getattr(k, "value", None), v) for k, v in zip(keys, values, strict=True)]

    def literals(node: ast.expr, group: str, followed: set[str]) -> Iterator[_Line]:
        parts: list[ast.expr] = []
        match node:
            case ast.Constant(str(text)):
                yield from _requirements_file(text, group)
            case ast.Name(name) if name not in followed:
                followed.add(name)
                parts = bound.get(name, [])
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                pass
            case ast.BinOp(left, ast.Add(), right) | ast.IfExp(_, left, right):
                parts = [left, right]
            case ast.Starred(value) | ast.Call(ast.Attribute(value, "split" | "splitlines" | "strip")):
                parts = [value]
            case ast.Call(ast.Name("dict"), keywords=keywords):
                for keyword in keywords:
                    yield from literals(keyword.value, keyword.arg or group, followed)
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    extra, _, marker = str(getattr(key, "value", group)).partition(":")
                    for kind, line in literals(value, extra, followed):
                        yield kind, f"{line}; {marker}" if marker and ";" not in line else line
        for part in parts:
            yield from literals(part, group, followed)

    groups = {"name": _OWN_NAME, "install_requires": "", "tests_require": "test", "extras_require": "extra"}
    for setting, value in settings:
        if isinstance(setting, str) and setting in groups:
            yield from literals(value, groups[setting], set())
