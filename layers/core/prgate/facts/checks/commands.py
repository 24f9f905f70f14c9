"""Finds commands and build settings that let a test run or a linter pass when it should fail."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.facts.checks.tools import may_be_source
from prgate.facts.contents import Contents, line_with
from prgate.facts.settings import read_settings

_HOLDS_COMMANDS = re.compile(
    r"(?:^|/)(?:package\.json|composer\.json|pyproject\.toml|tox\.ini|(?:GNU)?[Mm]akefile|[Jj]ustfile"
    r"|Taskfile\.ya?ml"
    r"|Dockerfile[^/]*|Jenkinsfile|\.rspec|[^/]*\.(?:sh|bash|mk)|\.gitlab-ci\.yml|(?:bin|scripts?"
    r"|\.husky)/[^/.]+"
    r"|\.(?:github|circleci)/.*\.ya?ml)\Z"
)
_CHECK = re.compile(
    r"(?<![\w.])(?<![\w.-]-)(?:py\.?test|jest|vitest|mocha|rspec|phpunit|phpstan|tox|nox|unittest|eslint"
    r"|oxlint|tsc|vue-tsc|mypy"
    r"|pyright|ruff|flake8|pylint|rubocop|golangci-lint|biome|coverage (?:run|report)|nyc|c8|cypress run"
    r"|node --test"
    r"|(?:npm|pnpm|yarn|bun|turbo|nx|make|\(MAKE\)|go|cargo|dotnet|swift|mvnw?|gradlew?|playwright|rails"
    r"|next|manage\.py)"
    r"(?: run| -[\w=-]++){0,4} (?:test|lint|type-?check|check|vet|clippy|verify))(?![\w/.-])"
)
_NOT_A_RUN = re.compile(
    r"\s*(?:#|echo |\S*(?:pip|npm|pnpm|yarn|uv|apt-get) (?:pip )?(?:install|add|i) (?!.*&&))|.* --version"
)
_CANNOT_FAIL = re.compile(
    r"(?:\|\||;) *(?:true\b|exit 0|:(?!\S*\w))|\|\| *echo\b(?!.*\bexit [1-9])|^\t@?-(?=[\w$@])|--exit-zero"
    r"|--pass-?[wW]ith-?[nN]o-?[tT]ests|--issues-exit-code[= ]0|-DskipTests|-Dmaven\.test\.(?:skip"
    r"|failure\.ignore)"
    r"|--suppress-tests-failed-exit-code|--collect-only|--no-cov\b(?!-)"
)
_LEAVES_OUT = re.compile(
    r"(?:--(?:ignore(?:-glob|-pattern)?|deselect|exclude(?:-tag|-pattern)?"
    r"|test-?[pP]ath-?[iI]gnore-?[pP]atterns"
    r"|grep(?:-invert)?|test-?[nN]ame-?[pP]attern|skip|extend-ignore|disable(?:-error-code)?)"
    r"|(?<!\S)-skip)[= ]+[^\s,]++"
    r"|(?<= )(?:[\w./-]++(?<=\.(?:test|spec)\.[jt]s)|tests?/\w[\w./:-]*+)(?![*{])"
    r"|--rule [^:]{1,80}: ?(?:off|0)"
    r"""|(?<!\S)-t [\\"']++[^\\"']++|(?<!\S)-k[= ]?[\\"']*+(?:not [^\\"']*+|\w++)"""
    r"""|(?<!\S)-m ?[\\"']++not [^\\"']*+"""
)
_LIMIT = re.compile(r"--((?:cov-)?fail-under(?:-lines)?|lines|branches|max-warnings)[= ]([0-9]{1,9})")
_CHECK_SCRIPT = re.compile(r"scripts\.(?:test|lint|type-?check|check|ci|verify|validate)(?:[:_-].*)?")
_DOES_NOTHING = re.compile(r"\s*(?:(?:true|:|exit 0|echo\b[^&|;]*+)\s*(?:(?:&&|;)\s*|\Z))*+")
# Settings in files that are programs or XML, by the file's name.
_SWITCHES = {
    r"conftest\.py": r"^\s*collect_ignore(?:_glob)?(?:\.\w+\(| ?\+?= ?\[(?!\]))|^def pytest_ignore_collect"
    r"|\bexitstatus = 0",
    r"pom\.xml": r"<(?:skipTests|skipITs|maven\.test\.skip|testFailureIgnore)>true|<exclude>[^<]*Test",
    r"[^/]*\.gradle(?:\.kts)?": r"\bignoreFailures ?=? ?true|\babortOnError ?=? ?false"
    r"|\bexcludeTestsMatching\b"
    r"|\btest\.enabled ?= ?false",
    r"phpunit\.xml(?:\.dist)?": r"<exclude>[^<]*tests?/",
    r"\.rspec": r"--tag ~\S+|--exclude-pattern",
    r"tox\.ini": r"^ignore_outcome ?= ?[Tt]rue|^(?:commands ?=)?\s*+- ?(?:pytest|mypy|ruff|flake8|coverage)",
    r"[^/]*\.sh": r"^\s*set \+e\b",
    r"\.github/workflows/[^/]*": r"\bcontinue-on-error: true",
    r"\.gitlab-ci\.yml": r"\ballow_failure: true",
}
_HAS_SWITCHES = re.compile("(?:^|/)(?:" + "|".join(f"({name})" for name in _SWITCHES) + r")\Z")
_HAS_FLOORS = re.compile(
    r"(?:pom\.xml|\.gradle(?:\.kts)?|\.simplecov|_helper\.rb|phpstan[\w.]*\.neon(?:\.dist)?)\Z"
)
_FLOOR = re.compile(
    r"(minimum_coverage(?: line:)?|<minimum>|\bminimum ?=|^\s*level:) ?\(?([0-9]{1,3}(?:\.[0-9]+)?)"
)
_MAX_LINE = 2000


def find_weakened_commands(change: Change) -> Iterator[Fact]:
    files = [file for file in change.files if _HOLDS_COMMANDS.search(file.path)]
    # Commands move between a Makefile, scripts and CI, so the old ones of every file count.
    had = {flaw for file in files for _, text in _commands(file, "-") for flaw in _flaws(text)}
    for file in files:
        old, new = _commands(file, "-"), _commands(file, "+")
        still_run = {check for _, text in old for check in _CHECK.findall(text)}
        could_fail = {
            check for _, text in old if not _CANNOT_FAIL.search(text) for check in _CHECK.findall(text)
        }
        for line, text in new:
            checks = _CHECK.findall(text)
            # A new command that runs part of the tests, beside the old ones, leaves nothing out.
            flaws = _LEAVES_OUT.findall(text) if still_run.intersection(checks) else []
            flaws = [flaw for flaw in map(_tidy, flaws) if flaw not in had and _hides_source(flaw)]
            for flaw in map(_tidy, _CANNOT_FAIL.findall(text)):
                flaws += [flaw] if flaw not in had or could_fail.intersection(checks) else []
            for flaw in flaws:
                yield Fact(
                    kind="check_weakened", path=file.path, line=line, detail=f"{checks[0]} gains {flaw}"
                )
        if new:
            for clue, detail in _loosened_limits(
                *(" ".join(text for _, text in side) for side in (old, new))
            ):
                yield Fact(kind="check_weakened", path=file.path, line=line_with(file, clue), detail=detail)
    yield from _new_switches(change)
    yield from _lowered_floors(change)


def find_weakened_scripts(files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    """A manifest's test or lint script that runs less than it did, or nothing."""
    for file in files:
        before = dict(read_settings(file.old_path, contents.before.get(file.old_path)) or [])
        after = dict(read_settings(file.path, contents.after.get(file.path)) or before)
        for key, was in before.items():
            is_check = _CHECK_SCRIPT.fullmatch(key) and not _DOES_NOTHING.fullmatch(
                was.removesuffix("exit 1")
            )
            if is_check and (how := _how_weakened(key, was[:_MAX_LINE], after)):
                line = line_with(file, f'"{key.partition(".")[2]}"')
                yield Fact(kind="check_weakened", path=file.path, line=line, detail=f"{key} {how}")


def _how_weakened(key: str, was: str, scripts: dict[str, str]) -> str | None:
    if key not in scripts:
        is_the_last = key == "scripts.test" and not any(name.startswith(key) for name in scripts)
        return "is deleted" if is_the_last else None
    now = scripts[key][:_MAX_LINE]
    if _DOES_NOTHING.fullmatch(now):
        return "no longer runs anything"
    # A command that names a known tool is reported by `find_weakened_commands`.
    if not _CHECK.search(now) and (flaw := _CANNOT_FAIL.search(now)) and not _CANNOT_FAIL.search(was):
        return f"gains {_tidy(flaw[0])}"
    old_steps, new_steps = ({step.strip() for step in command.split("&&")} for command in (was, now))
    dropped = sorted(step for step in old_steps - new_steps if _CHECK.search(step))
    return f"no longer runs {dropped[0]}" if dropped and new_steps < old_steps else None


def weakened_command(before: str, after: str) -> Iterator[tuple[str, str]]:
    """What makes the options `after` weaker, each as a text to find its line by, and a description."""
    had = set(_flaws(before))
    yield from ((flaw.split()[-1], f"the options gain {flaw}") for flaw in _flaws(after) if flaw not in had)
    yield from _loosened_limits(before, after)


def _commands(file: FileChange, sign: str) -> list[tuple[int, str]]:
    """The commands that run a check and have a line that is added (+) or removed (-), with its number."""
    commands = []
    for hunk in file.hunks:
        command, changed = "", 0
        for mark, old, new, text in hunk.numbered():
            if mark not in (sign, " "):
                continue
            command = (command + text.rstrip().removesuffix("\\"))[:_MAX_LINE]
            changed = changed or (mark == sign and (new if sign == "+" else old))
            if not text.rstrip().endswith("\\"):
                if changed and _CHECK.search(command) and not _NOT_A_RUN.match(command):
                    commands.append((changed, command))
                command, changed = "", 0
    return commands


def _flaws(command: str) -> list[str]:
    return [_tidy(flaw) for pattern in (_CANNOT_FAIL, _LEAVES_OUT) for flaw in pattern.findall(command)]


def _hides_source(flaw: str) -> bool:
    option, _, value = flaw.partition(" ")
    return option not in ("--ignore-pattern", "--exclude") or may_be_source(value)


def _tidy(flaw: str) -> str:
    return (
        "a leading -"
        if flaw[0] == "\t"
        else " ".join(re.sub(r"""[\\"']""", "", flaw).replace("=", " ").split())
    )


def _loosened_limits(before: str, after: str) -> Iterator[tuple[str, str]]:
    now = dict(_LIMIT.findall(after))
    for option, limit in dict(_LIMIT.findall(before)).items():
        sign = -1 if option == "max-warnings" else 1
        if option not in now:
            yield "", f"--{option} {limit} is dropped"
        elif sign * int(now[option]) < sign * int(limit):
            yield option, f"--{option} goes from {limit} to {now[option]}"


def _new_switches(change: Change) -> Iterator[Fact]:
    for file in change.files:
        if not ((name := _HAS_SWITCHES.search(file.path)) and name.lastindex):
            continue
        switch = re.compile(list(_SWITCHES.values())[name.lastindex - 1])
        had = Counter(text.strip() for _, text in file.removed())
        for hunk in file.hunks:
            # In CI and in scripts, a switch counts only beside a command that runs a check.
            if file.path.endswith((".yml", ".yaml", ".sh")) and not any(map(_CHECK.search, hunk.lines)):
                continue
            for sign, _, line, text in hunk.numbered():
                if sign == "+" and switch.search(text[:_MAX_LINE]) and not had[text.strip()]:
                    yield Fact(kind="check_weakened", path=file.path, line=line, detail=text.strip())


def _lowered_floors(change: Change) -> Iterator[Fact]:
    for file in change.files:
        if _HAS_FLOORS.search(file.path):
            old = {found[1].strip(): found[2] for _, text in file.removed() if (found := _FLOOR.search(text))}
            for line, text in file.added():
                if (new := _FLOOR.search(text)) and float(new[2]) < float(
                    was := old.get(new[1].strip(), "0")
                ):
                    detail = f"{new[1].strip(' <>=:')} falls from {was} to {new[2]}"
                    yield Fact(kind="check_weakened", path=file.path, line=line, detail=detail)
