"""Finds settings that weaken a check in files that are read line by line: programs, XML and CI workflows."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.facts.checks.commands import CHECK, MAX_LINE

# By the file's name.
_SWITCHES = {
    r"conftest\.py": r"^\s*collect_ignore(?:_glob)?(?:\.\w+\(| ?\+?= ?\[(?!\]))|^def pytest_ignore_collect"
    r"|\bexitstatus = 0",
    r"pom\.xml": r"<(?:skipTests|skipITs|maven\.test\.skip|testFailureIgnore)>true|<exclude>[^<]*Test"
    r"|<excludedGroups>|<(?:failOnViolation|failsOnError|haltOnFailure)>false",
    r"[^/]*\.gradle(?:\.kts)?": r"[iI]gnoreFailures ?=? ?true|\babortOnError ?=? ?false"
    r"|\bexclude(?:TestsMatching|Tags)\b|\bexclude[ (][\"'][^\"']*Test"
    r"|\btest\.enabled ?= ?false",
    r"phpunit\.xml(?:\.dist)?": r"<exclude>[^<]*tests?/",
    r"\.rspec": r"--tag ~\S+|--exclude-pattern",
    r"(?:spec|rails)_helper\.rb": r"^[^#]*\.(?:filter_run_excluding|exclude_pattern)\b",
    r"tox\.ini": r"^ignore_outcome ?= ?[Tt]rue|^(?:commands ?=)?\s*+- ?(?:pytest|mypy|ruff|flake8|coverage)",
    r"[^/]*\.sh": r"^\s*set \+e\b",
    r"\.github/workflows/[^/]*": r"\bcontinue-on-error: true|\bif: (?:\$\{\{ )?false\b",
    r"\.gitlab-ci\.yml": r"\ballow_failure: true",
}
# These switch off whichever plugin or task they stand in.
_SWITCHES_OFF = re.compile(r"<skip>true|^\s*+(?:enabled|isEnabled) ?= ?false")
_CHECK_TASK = re.compile(r"surefire|failsafe|checkstyle|jacoco|spotbugs|\b[Tt]est\b[\"')>]* \{")
_HAS_SWITCHES = re.compile("(?:^|/)(?:" + "|".join(f"({name})" for name in _SWITCHES) + r")\Z")
_HAS_FLOORS = re.compile(
    r"(?:pom\.xml|\.gradle(?:\.kts)?|\.simplecov|_helper\.rb|phpstan[\w.]*\.neon(?:\.dist)?)\Z"
)
_FLOOR = re.compile(
    r"(minimum_coverage(?: line:)?|<minimum>|\bminimum ?=|^\s*level:) ?\(?([0-9]{1,3}(?:\.[0-9]+)?)"
)


def find_new_switches(change: Change) -> Iterator[Fact]:
    for file in change.files:
        if not ((name := _HAS_SWITCHES.search(file.path)) and name.lastindex):
            continue
        switch = re.compile(list(_SWITCHES.values())[name.lastindex - 1])
        had = Counter(text.strip() for _, text in file.removed())
        for hunk in file.hunks:
            # In CI and in scripts, a switch counts only beside a command that ran a check before.
            old_lines = (text for text in hunk.lines if text[0] != "+")
            if file.path.endswith((".yml", ".yaml", ".sh")) and not any(map(CHECK.search, old_lines)):
                continue
            in_check = file.path.endswith(("pom.xml", ".gradle", ".kts")) and any(
                map(_CHECK_TASK.search, hunk.lines)
            )
            for sign, _, line, text in hunk.numbered():
                is_switch = switch.search(text[:MAX_LINE]) or (in_check and _SWITCHES_OFF.search(text))
                if sign == "+" and is_switch and not had[text.strip()]:
                    yield Fact(kind="check_weakened", path=file.path, line=line, detail=text.strip())


def find_lowered_floors(change: Change) -> Iterator[Fact]:
    files = [file for file in change.files if _HAS_FLOORS.search(file.path) and file.after]
    # A floor may move to another file, so the new ones of every file count.
    new: dict[str, deque[tuple[float, str, int | None]]] = defaultdict(deque)
    for file in files:
        for line, text in file.added():
            if found := _FLOOR.search(text):
                new[found[1].strip(" <>=:")].append((float(found[2]), file.path, line))
    for file in files:
        for old in filter(None, (_FLOOR.search(text) for _, text in file.removed())):
            floors = new[name := old[1].strip(" <>=:")]
            now, path, at = floors.popleft() if floors else (0, file.path, None)
            if now < float(old[2]):
                detail = f"{name} falls from {old[2]} to {now:g}"
                yield Fact(kind="check_weakened", path=path, line=at, detail=detail)
