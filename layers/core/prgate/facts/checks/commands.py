"""Finds commands that let a test run or a linter pass when it should fail."""

import re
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
CHECK = re.compile(
    r"(?<![\w.])(?<![\w.-]-)(?:py\.?test|jest|vitest|mocha|rspec|phpunit|phpstan|tox|nox|unittest|eslint"
    r"|oxlint|tsc|vue-tsc|mypy"
    r"|pyright|ruff|flake8|pylint|rubocop|golangci-lint|biome|coverage (?:run|report)|nyc|c8|cypress run"
    r"|node --test|(?<=\$[({])(?:PYTEST|MYPY|RUFF|JEST)|(?:mvnw?|gradlew?)(?= (?:clean )?(?:build|install))"
    r"|(?:npm|pnpm|yarn|bun|turbo|nx|make|\((?:MAKE|GO)\)|go|cargo|dotnet|swift|mvnw?|gradlew?|playwright"
    r"|rails|rake|ng|next|manage\.py)"
    r"(?: run| clean| -[\w=-]++){0,4} (?:test|lint|type-?check|check|vet|clippy|verify))(?![\w/.-])"
)
_NOT_A_RUN = re.compile(
    r"\s*(?:#|echo |\S*(?:pip|npm|pnpm|yarn|uv|apt-get) (?:pip )?(?:install|add|i) (?!.*&&))"
    r"|.* --(?:version|fix)\b"
)
_CANNOT_FAIL = re.compile(
    r"(?:\|\||;) *(?:true\b|exit 0|:(?!\S*\w))|\|\| *echo\b(?!.*\bexit [1-9])|^\t@?-(?=[\w$@])|--exit-zero"
    r"|--issues-exit-code[= ]0|-Dmaven\.test\.failure\.ignore"
    r"|--suppress-tests-failed-exit-code|--collect-only|--no-cov\b(?!-)"
)
# These count only in a command that ran before. A new one that runs part of the tests leaves nothing out.
_LEAVES_OUT = re.compile(
    r"(?:--(?:ignore(?:-glob|-pattern)?|deselect|exclude(?:-tag|-pattern)?"
    r"|test-?[pP]ath-?[iI]gnore-?[pP]atterns"
    r"|grep(?:-invert)?|test-?[nN]ame-?[pP]attern|skip|extend-ignore|disable(?:-error-code)?)"
    r"|(?<!\S)-(?:skip|run))[= ]+[^\s,]++|(?<!\S)-(?:short|x (?:test|check))\b"
    r"|(?<=go list \./\.\.\. \| )grep -v"
    r"|--pass-?[wW]ith-?[nN]o-?[tT]ests|-DskipTests|-Dmaven\.test\.skip"
    r"|--rule [^:]{1,80}: ?(?:off|0)"
    r"""|(?<!\S)-t [\\"']++[^\\"']++|(?<!\S)-k[= ]?[\\"']*+(?:not [^\\"']*+|\w++)"""
    r"""|(?<!\S)-m ?[\\"']*+not [^\\"']*+"""
)
# A file or folder of tests, unless it is the value of an option such as --config.
_TEST_PATH = re.compile(
    r"(?:--(?:config|require|import|setup\S*+|junit\S*+)|(?<!\S)-[cr]) \S++"
    r"|(?<= )([\w./-]++(?<=\.(?:test|spec)\.[jt]s)|(?:tests?|spec|src)/\w[\w./:-]*+)(?![*{])"
)
_RUNS_TESTS = re.compile(r"(?i:[jt]est|spec|mocha|phpunit)")
_LIMIT = re.compile(r"--((?:cov-)?fail-under(?:-lines)?|lines|branches|max-warnings)[= ]([0-9]{1,9})")
_CHECK_SCRIPT = re.compile(r"scripts\.(?:build|test|lint|type-?check|check|ci|verify|validate)(?:[:_-].*)?")
_DOES_NOTHING = re.compile(r"\s*(?:(?:true|:|exit 0|echo\b[^&|;]*+)\s*(?:(?:&&|;)\s*|\Z))*+")
MAX_LINE = 2000

_Commands = list[tuple[int, str]]


def find_weakened_commands(change: Change) -> Iterator[Fact]:
    files = [file for file in change.files if _HOLDS_COMMANDS.search(file.path)]
    # Commands move between a Makefile, scripts and CI, so the old ones of every file count.
    had = {flaw for file in files for _, text in _commands(file, "-") for flaw in _flaws(text)}
    for file in files:
        old, new = _commands(file, "-"), _commands(file, "+")
        # A script of a manifest also changes when it only gains a comma.
        same = {text for _, text in old} & {text for _, text in new}
        old, new = ([one for one in side if one[1] not in same] for side in (old, new))
        yield from _narrowed_or_commented_out(file, old, new)
        still_run = {check for _, text in old for check in CHECK.findall(text)}
        could_fail = {
            check for _, text in old if not _CANNOT_FAIL.search(text) for check in CHECK.findall(text)
        }
        for line, text in new:
            checks = CHECK.findall(text)
            flaws = _LEAVES_OUT.findall(text) if still_run.intersection(checks) else []
            flaws = [flaw for flaw in map(_tidy, flaws) if flaw not in had and _hides_source(flaw)]
            for flaw in map(_tidy, _CANNOT_FAIL.findall(text)):
                flaws += [flaw] if flaw not in had or could_fail.intersection(checks) else []
            for flaw in flaws:
                yield Fact(
                    kind="check_weakened", path=file.path, line=line, detail=f"{checks[0]} gains {flaw}"
                )
        runs_now = {check for _, text in new for check in CHECK.findall(text)}
        before = " ".join(text for _, text in old if runs_now.intersection(CHECK.findall(text)))
        for clue, detail in _loosened_limits(before, " ".join(text for _, text in new)):
            yield Fact(kind="check_weakened", path=file.path, line=line_with(file, clue), detail=detail)


def _narrowed_or_commented_out(file: FileChange, old: _Commands, new: _Commands) -> Iterator[Fact]:
    comments = {
        text.strip("\t @#-"): line for line, text in file.added() if text.lstrip("\t @").startswith("#")
    }
    for _, text in old if not new else ():
        if line := comments.get(text.strip("\t @-")):
            detail = f"{CHECK.findall(text)[0]} is commented out"
            yield Fact(kind="check_weakened", path=file.path, line=line, detail=detail)
    # Where one command becomes several, each may run a part of the tests.
    for (_, was), (line, now) in zip(old, new, strict=True) if len(old) == len(new) else ():
        check = CHECK.findall(now)[0]
        if check in CHECK.findall(was) and _RUNS_TESTS.search(check) and (paths := _narrower_paths(was, now)):
            detail = f"{check} is limited to {', '.join(paths)}"
            yield Fact(kind="check_weakened", path=file.path, line=line, detail=detail)


def _narrower_paths(was: str, now: str) -> list[str]:
    """The paths that a command now names, if it ran all tests before, or a folder that holds them."""
    before, after = (
        [path for path in _TEST_PATH.findall(_LEAVES_OUT.sub("", one)) if path] for one in (was, now)
    )
    inside = tuple(f"{path.rstrip('/')}/" for path in before if path not in after) if before else ""
    return [path for path in after if path.startswith(inside)]


def find_weakened_scripts(files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    """A manifest's test or lint script that runs less than it did, or nothing."""
    for file in files:
        before = dict(read_settings(file.old_path, contents.before.get(file.old_path)) or [])
        after = dict(read_settings(file.path, contents.after.get(file.path)) or before)
        new_scripts = {command for key, command in after.items() if key not in before}
        for key, was in before.items():
            is_check = _CHECK_SCRIPT.fullmatch(key) and not _DOES_NOTHING.fullmatch(
                was.removesuffix("exit 1")
            )
            if is_check and (how := _how_weakened(key, was[:MAX_LINE], after, new_scripts)):
                line = line_with(file, f'"{key.partition(".")[2]}"')
                yield Fact(kind="check_weakened", path=file.path, line=line, detail=f"{key} {how}")


def _how_weakened(key: str, was: str, scripts: dict[str, str], new_scripts: set[str]) -> str | None:
    if key not in scripts:
        is_the_last = key == "scripts.test" and not any(name.startswith(key) for name in scripts)
        return "is deleted" if is_the_last else None
    now = scripts[key][:MAX_LINE]
    is_check = not key.startswith("scripts.build")  # of a build, only the checks among its steps count
    if is_check and _DOES_NOTHING.fullmatch(now):
        return "no longer runs anything"
    # A command that names a known tool is reported by `find_weakened_commands`.
    flaw = _CANNOT_FAIL.search(now) if is_check and not CHECK.search(now) else None
    if flaw and not _CANNOT_FAIL.search(was):
        return f"gains {_tidy(flaw[0])}"
    old_steps, new_steps = ({step.strip() for step in command.split("&&")} for command in (was, now))
    dropped = sorted(step for step in old_steps - new_steps - new_scripts if CHECK.search(step))
    return f"no longer runs {dropped[0]}" if dropped and new_steps < old_steps else None


def weakened_command(before: str, after: str) -> Iterator[tuple[str, str]]:
    """What makes the options `after` weaker, each as a text to find its line by, and a description."""
    had = set(_flaws(before))
    yield from ((flaw.split()[-1], f"the options gain {flaw}") for flaw in _flaws(after) if flaw not in had)
    yield from ((path, f"the options gain {path}") for path in _narrower_paths(before, after))
    yield from _loosened_limits(before, after)


def _commands(file: FileChange, sign: str) -> _Commands:
    """The commands that run a check and have a line that is added (+) or removed (-), with its number."""
    commands = []
    for hunk in file.hunks:
        command, changed = "", 0
        for mark, old, new, text in hunk.numbered():
            if mark not in (sign, " "):
                continue
            command = (command + text.rstrip().removesuffix("\\"))[:MAX_LINE]
            changed = changed or (mark == sign and (new if sign == "+" else old))
            if not text.rstrip().endswith("\\"):
                if changed and CHECK.search(command) and not _NOT_A_RUN.match(command):
                    commands.append((changed, command.rstrip(",")))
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
