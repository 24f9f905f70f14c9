"""Proposes `[[tests.suites]]` for the test runners that a repository seems to use."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from prgate.domain.diff import decode
from prgate.git.command import Git, GitError
from prgate.languages import is_named_as_test, is_vendored, language_of, lexing

_JS_PATHS = ("*.test.*", "*.spec.*", "__tests__/", "__snapshots__/")
_JEST_JUNIT = {
    "JEST_JUNIT_OUTPUT_FILE": "{junit}",
    "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true",
    "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
}
_MAX_SUITES = 20


def propose_suites(root: Path) -> str:
    """TOML for a config. Empty if no runner is recognised, or `root` is no git repository."""
    try:
        listing = decode(Git(root)("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    except GitError:
        return ""
    paths = [path for path in listing.split("\0") if path and not is_vendored(path)]
    return "".join([*_python(root, paths), *_javascript(root, paths), *_go(paths)][:_MAX_SUITES])


def _python(root: Path, paths: Sequence[str]) -> Iterator[str]:
    markers = ("manage.py", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini")
    for folder, tests in _projects(paths, markers, lexing.PYTHON).items():
        globs = [
            *_test_folders(tests, ("tests", "test")),
            "test_*.py",
            "*_test.py",
            "tests.py",
            "conftest.py",
        ]
        settings = (
            "pyproject.toml",
            "setup.cfg",
            "pytest.ini",
            "tox.ini",
            "conftest.py",
            "requirements*.txt",
        )
        texts = (_text(file) for name in settings for file in (root / folder).glob(name))
        if (root / folder / "manage.py").is_file() and not any("pytest" in text for text in texts):
            runner = "--testrunner=prgate_django.JUnitRunner"
            command = ["python", "manage.py", "test", "--noinput", runner, "--junit={junit}", "{files}"]
            yield _table("Django. prgate's runner extends your own TEST_RUNNER.", folder, globs, command)
        else:
            yield _table("pytest", folder, globs, ["python", "-m", "pytest", "--junitxml={junit}", "{files}"])


def _javascript(root: Path, paths: Sequence[str]) -> Iterator[str]:
    for folder, tests in _projects(paths, ("package.json",), lexing.JAVASCRIPT).items():
        globs = [*_JS_PATHS, *_test_folders(tests, ("tests", "test"))]
        sample = "".join(_text(root / folder / test) for test in tests[:20])
        packages = [
            _text(root / place / "package.json")
            for place in (PurePosixPath(folder), *PurePosixPath(folder).parents)
        ]
        tool = next((found[1] for text in packages if (found := re.search(r'"(vitest|jest)"\s*:', text))), "")
        npx = ["npx", "--no-install"]
        if "node:test" in sample:
            reporter = ["--test-reporter=junit", "--test-reporter-destination={junit}"]
            reporter += [
                "--test-reporter=spec",
                "--test-reporter-destination=stdout",
            ]  # says why a file crashed
            yield _table("node:test", folder, globs, ["node", "--test", *reporter, "{files}"])
        elif tool == "vitest":
            command = [*npx, "vitest", "run", "--reporter=junit", "--outputFile={junit}", "{files}"]
            yield _table("Vitest", folder, globs, [*command, "--coverage.enabled=false"])
        elif tool == "jest":
            command = [
                *npx,
                "jest",
                "--reporters=jest-junit",
                "--coverage=false",
                "--runTestsByPath",
                "{files}",
            ]
            yield _table("Jest. It needs the package jest-junit.", folder, globs, command, _JEST_JUNIT)


def _go(paths: Sequence[str]) -> Iterator[str]:
    for folder in _projects(paths, ("go.mod",), lexing.GO):
        yield _table("Go", folder, ["*_test.go", "testdata/"], ["go", "test", "-json", "-count=1", "{dirs}"])


def _projects(
    paths: Sequence[str], markers: Sequence[str], language: lexing.Language
) -> dict[str, list[str]]:
    """The test files by the nearest folder with a marker. The deepest comes first: the first match counts."""
    folders = {str(file.parent) for file in map(PurePosixPath, paths) if file.name in markers}
    projects: dict[str, list[str]] = {}
    for path in paths:
        if language_of(path) is language and (
            is_named_as_test(path) or re.search(r"(?:^|/)test/[^/]+js$", path)
        ):
            folder = next((p for p in PurePosixPath(path).parents if str(p) in folders), PurePosixPath())
            projects.setdefault(str(folder), []).append(str(PurePosixPath(path).relative_to(folder)))
    return dict(sorted(projects.items(), key=lambda item: (-len(PurePosixPath(item[0]).parts), item[0])))


def _test_folders(tests: Sequence[str], names: Sequence[str]) -> list[str]:
    return [f"{name}/" for name in names if any(f"/{name}/" in f"/{test}" for test in tests)]


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def _table(
    title: str, folder: str, globs: list[str], command: list[str], env: dict[str, str] | None = None
) -> str:
    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    lines = ["", f"# {title}", "[[tests.suites]]"]
    if folder != ".":
        lines.append(f"directory = {toml(folder)}")
        globs = [f"/{folder}/**/{glob}" for glob in globs]
    lines += [f"paths = {toml(globs)}", f"command = {toml(command)}"]
    lines += [f"env.{name} = {toml(value)}" for name, value in (env or {}).items()]
    return "\n".join(lines) + "\n"
