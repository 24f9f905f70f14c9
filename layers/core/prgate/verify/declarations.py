"""Matches the cases in a runner's report to the test files and to the tests that they declare."""

import re
from collections.abc import Container, Mapping
from functools import lru_cache
from pathlib import PurePosixPath

from prgate.domain.diff import decode
from prgate.facts.testcases.frameworks import FRAMEWORKS
from prgate.facts.testcases.outline import Declaration, TestOutline, outline
from prgate.languages import language_of
from prgate.verify.junit import ReportedCase

_PLACEHOLDER = re.compile(r"%[a-zA-Z#]|\$\{[^}]*\}|\$[\w.]+")  # in the title of a table of tests


def outline_of(path: str, data: bytes) -> TestOutline | None:
    """None for a language whose test frameworks prgate does not know."""
    language = language_of(path)
    return outline(path, decode(data), language) if language and language in FRAMEWORKS else None


def locate(
    case: ReportedCase, files: Mapping[str, TestOutline | None], taken: Container[str] = ()
) -> tuple[str, str]:
    """The case's file and its name within that file.

    The name is empty if the case stands for the whole file, and the file is empty if it is none of `files`.
    `taken` holds the `path::name` of the earlier cases.
    """
    if (case.classname, case.name) == ("pytest", "internal"):  # pytest itself has crashed
        return "", ""
    if paths := [
        p for p in files if _is_file(case.name, p) or (not case.classname and _inside(case.name, p) == [])
    ]:
        return _closest(paths, [case.name]), ""
    if paths := [path for path in files if _inside(case.classname, path) is not None]:
        path = _closest(paths, [case.classname])
        return path, "::".join([*(_inside(case.classname, path) or ()), case.name])
    labels = [label for label in (case.file, case.classname, *case.suites[:1]) if label]
    if paths := [path for path in files if any(_is_file(label, path) for label in labels)]:
        return _closest(paths, labels), case.name
    if any(re.search(r"\.[cm]?[jt]sx?$", label) for label in labels):  # Vitest's filter matches more files
        return "", case.name
    # Go and node:test name no file.
    name = " > ".join([*case.suites, case.name]) if case.classname == "test" else case.name
    declaring = [path for path, found in files.items() if found and declaration_of(name, found)]
    if case.classname == "test":  # node:test reports the files in order, and namesakes are common
        scopes = {path: {scope.name for scope in found.scopes} for path, found in files.items() if found}
        declaring.sort(key=lambda path: (len({*case.suites} - scopes[path]), f"{path}::{name}" in taken))
        return (declaring or (list(files) if len(files) == 1 else [""]))[0], name
    in_package = [p for p in declaring if f"/{case.classname}".endswith(f"/{PurePosixPath(p).parent}")]
    paths = sorted(in_package, key=len, reverse=True) or declaring or (list(files) if len(files) == 1 else [])
    return paths[0] if paths else "", name


def _closest(paths: list[str], labels: list[str]) -> str:
    """One label can fit both `tests/a.py` and `app/tests/a.py`. Takes the shortest that shares the most."""
    words = {word for label in labels for word in re.split(r"[./]", label)}
    return min(paths, key=lambda path: (-len(words.intersection(re.split(r"[./]", path))), len(path)))


def declaration_of(name: str, declared: TestOutline) -> Declaration | None:
    """The test that a case comes from. Many cases can come from one parametrised test."""
    function = name.partition("[")[0].rpartition("::")[2].partition("/")[0]
    found = [case for case in declared.cases if case.name == function]
    if not found:
        title = " ".join(name.split())
        found = [case for case in declared.cases if _title_pattern(case.name).search(title)]
        longest = max((len(case.name) for case in found), default=0)
        found = [case for case in found if len(case.name) == longest]
    if len(found) > 1:  # the same name in several classes or `describe` blocks
        words = f" {' '.join(re.split(r'::| > ', name)[:-1]) or name} "
        scopes = [scope for scope in declared.scopes if scope.name and f" {scope.name} " in words]
        start = max(scopes, key=lambda scope: words.index(f" {scope.name} ")).line if scopes else 0
        found = [case for case in found if case.line >= start] or found
    return found[0] if found else None


@lru_cache(maxsize=4096)
def _title_pattern(title: str) -> re.Pattern[str]:
    parts = _PLACEHOLDER.split(title, maxsplit=2)
    if len(parts) == 3:  # at most two wildcards, so that matching stays quick
        parts[2] = ""
    if not "".join(parts).strip():
        return re.compile("(?!)")
    return re.compile("(?:^| )" + ".*".join(map(re.escape, parts)) + "$")


def _is_file(label: str, path: str) -> bool:
    """A runner gives a path from its own root, which may lie above or below the repository's."""
    label = label.removeprefix("./")
    return bool(label) and (f"/{label}".endswith(f"/{path}") or path.endswith(f"/{label}"))


def _inside(dotted: str, path: str) -> list[str] | None:
    """What follows the module's name in a dotted name. None if the name is not in the Python file `path`."""
    if not path.endswith(".py"):
        return None
    module, parts = path.removesuffix(".py").replace("/", ".").split("."), dotted.split(".")
    for end in range(1, len(parts) + 1):
        shared = min(end, len(module))
        if parts[end - shared : end] == module[-shared:]:
            return parts[end:]
    return None
