"""Compares the settings of test runners, linters and type checkers before and after a change."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import partial

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.domain.tree import Tree
from prgate.facts.checks.commands import weakened_command
from prgate.facts.checks.tools import SHARED_FILES, TOOLS, Tool, may_be_source
from prgate.facts.contents import Contents, line_with, read_texts
from prgate.facts.settings import Settings, read_settings

_OWN_FILE = re.compile("|".join(f"({tool.files})" for tool in TOOLS.values()))
_LEVELS = {
    **dict.fromkeys(("off", "0", "false", "none", "allow"), 0),
    **dict.fromkeys(("warn", "warning", "1", "info", "information", "basic"), 1),
    **dict.fromkeys(("error", "2", "true", "deny", "forbid", "standard"), 2),
    "strict": 3,
}
_ONE_FILE = re.compile(r"[\w./-]+\.(?:[cm]?[jt]sx?|py)")
_MAX_FACTS = 20  # for one tool in one file
_MAX_COMPARED = 50  # new items of a list that are tried as the replacement of a lost one


def changed_configs(change: Change) -> list[FileChange]:
    return [file for file in change.files if file.edited and any(map(_is_config, file.names))]


def find_weakened_configs(change: Change, files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    # Settings are pooled by folder and tool, so that moving them to another file changes nothing.
    old: dict[tuple[str, str], Settings] = defaultdict(list)
    new: dict[tuple[str, str], Settings] = defaultdict(list)
    homes: dict[tuple[str, str], list[FileChange]] = defaultdict(list)
    for file in files:
        before = read_settings(file.old_path, contents.before.get(file.old_path)) if file.before else []
        after = read_settings(file.path, contents.after.get(file.path)) if file.after else []
        if after is None and before is not None and _is_config(file.path):
            detail = "the config could not be read or parsed, so what it checks is unknown"
            yield Fact(kind="check_weakened", path=file.path, detail=detail)
        if before is None or after is None:
            continue
        for pool, path, settings in ((old, file.old_path, before), (new, file.path, after)):
            for tool, own in _by_tool(path, settings).items():
                pool[_folder(file.path), tool] += own
                homes[_folder(file.path), tool].append(file)
    for (folder, tool), places in homes.items():
        before, after = old[folder, tool], new[folder, tool]
        found = _weakenings(TOOLS[tool], before, after, partial(_is_in, change.head, folder))
        weakened = list(dict.fromkeys(found)) if before != after else []
        if weakened and _is_in_use(change, folder, tool, configured=bool(before)):
            # The file that changed most, if the settings come from several.
            file = max(places, key=lambda file: (file.after is not None, sum(1 for _ in file.added())))
            for clue, detail in weakened[:_MAX_FACTS]:
                line = line_with(file, clue)
                yield Fact(kind="check_weakened", path=file.path, line=line, detail=f"{tool}: {detail}")


def _is_config(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in SHARED_FILES or bool(_OWN_FILE.fullmatch(name))


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _by_tool(path: str, settings: Settings) -> dict[str, Settings]:
    name = path.rpartition("/")[2]
    if (own := _OWN_FILE.fullmatch(name)) and own.lastindex:
        return {list(TOOLS)[own.lastindex - 1]: settings}
    found = {}
    for title, tool in TOOLS.items():
        section = re.compile(rf"(?:{tool.section})[.:-]")
        if tool.section and name in SHARED_FILES:
            found[title] = [(key[at.end() :], value) for key, value in settings if (at := section.match(key))]
    return {title: own for title, own in found.items() if own}


def _is_in_use(change: Change, folder: str, tool: str, *, configured: bool) -> bool:
    """A new or deleted project weakens nothing, and nor does a newly adopted linter, however lenient."""
    if not any(path.startswith(folder) for path in change.head.entries()):
        return False
    if configured:
        return True
    existing = [path.removeprefix(folder) for path in change.base.entries() if path.startswith(folder)]
    if TOOLS[tool].runs_tests or not existing:
        return bool(existing)
    if any(re.fullmatch(TOOLS[tool].files, name) for name in existing):
        return True
    shared = read_texts(change.base, {at + name for at in ("", folder) for name in SHARED_FILES})
    return any(tool in text for text in shared.values())


def _is_in(tree: Tree, folder: str, path: str) -> bool:
    return folder + path.removeprefix("./") in tree.entries()


def _weakenings(
    tool: Tool, old: Settings, new: Settings, exists: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """Each as a text to find its line by, and a description."""

    def changed(pattern: str) -> Iterator[tuple[str, list[str], list[str]]]:
        before, after = _matching(pattern, old), _matching(pattern, new)
        keys = (key for key in before | after if before.get(key) != after.get(key))
        return ((key, before.get(key, []), after.get(key, [])) for key in keys)

    for key, was, now in changed(tool.floors):
        floor, lowest = _least(was), _least(now)
        if floor is not None and (lowest or 0) < floor:
            yield now[0] if now else "", f"{key} falls from {floor:g} to {lowest or 0:g}"
    for _, was, now in changed(tool.options):
        yield from weakened_command(" ".join(was), " ".join(now))
    if not new:
        return  # the tool is dropped, or replaced by another
    # A rule that is adopted with exceptions checked nothing before.
    adopted = {item for _, was, now in changed(tool.includes) if was for item in _adopted(was, now)}
    # A folder may be left out of one project because another one now checks it.
    taken_over = {_innermost(path) for _, was, now in changed(tool.projects) for path in {*now} - {*was}} - {
        ""
    }
    for key, was, now in changed(tool.excludes):
        known = {*was, *(adopted if key.endswith("rules.linters") else ())}
        globs = [glob for glob in was if glob.endswith("/**")][:_MAX_COMPARED]
        for item in now:
            is_adopted = item[-1:].isdigit() and item.rstrip("0123456789") in adopted  # as B008 is one of B
            has_own_config = tool.nested and exists(f"{item.rstrip('/*')}/{tool.nested}")
            is_checked = has_own_config or _innermost(item) in taken_over
            is_new = item not in known and not any(_covers(glob, item) for glob in globs)
            if item and is_new and not (is_adopted or is_checked) and may_be_source(item):
                yield item, f"{key} gains {item}"
    for key, was, now in changed(tool.includes):
        negated = sorted(item for item in {*now} - {*was} if item.startswith("!"))
        yield from ((item, f"{key} gains {item}") for item in negated if was and may_be_source(item[1:]))
        for item in _lost(was, now):
            is_deleted = _ONE_FILE.fullmatch(item) and not exists(item)
            if not (is_deleted or re.fullmatch(tool.retired, item)):
                yield "", f"{key} loses {item}"
        if (
            not was
            and (
                narrow := [item for item in now if re.search(r"^tests?/\w|/\w+\.(?:test|spec)\.\w+\Z", item)]
            )
            and tool.runs_tests
        ):
            yield narrow[0], f"{key} is limited to {', '.join(narrow)}"
    for key, was, now in changed(tool.strict):
        still_strict = any(name.endswith(("strict", "extends")) and v.lower() != "false" for name, v in new)
        if _count("false", now) > _count("false", was):
            yield "alse", f"{key} is switched off"
        elif _count("true", was) and not now and not still_strict and not key.endswith("enabled"):
            yield "", f"{key} is no longer set"
    for key, was, now in changed(tool.lax):
        if _count("true", now) > _count("true", was):
            yield "rue", f"{key} is switched on"
    # A plugin's rule replaces the built-in one of the same name, which then has to be off.
    replaced = {key.rpartition("/")[2] for key, value in new if "/" in key and _LEVELS.get(value)}
    for key, was, now in changed(tool.levels):
        before, after = _levels(was), _levels(now)
        if key.rpartition(".")[2] in replaced:
            continue
        if after.count(0) > before.count(0):
            yield key.rpartition(".")[2], f"{key} is switched off"
        elif before and after and max(after) < max(before):
            yield key.rpartition(".")[2], f"{key} is lowered to {now[0]}"


def _innermost(pattern: str) -> str:
    """The last part of a path pattern that has no wildcard."""
    return next((part for part in reversed(pattern.split("/")) if part.strip(".") and "*" not in part), "")


def _adopted(was: list[str], now: list[str]) -> set[str]:
    return set() if "ALL" in was else {*now} - {*was} - {item.rstrip("0123456789") for item in was}


def _matching(pattern: str, settings: Settings) -> dict[str, list[str]]:
    """The values of the matching keys, by the part that matches. `extend_select` counts as `select`."""
    found = defaultdict(list)
    ending = re.compile(rf"(?:^|(?<=\.))(?:{pattern})\Z")
    for key, value in settings if pattern else ():
        if match := ending.search(key.lower().replace("-", "_")):
            found[re.sub(r"^extend[_-]", "", key[match.start() :])].append(value)
    return found


def _lost(was: list[str], now: list[str]) -> Iterator[str]:
    """The items that are gone and that no other covers, as `E` covers `E5`. A renamed one is not lost."""
    gone = sorted(item for item in set(was) - set(now) if not item.startswith("!"))
    come = sorted(set(now) - set(was))[:_MAX_COMPARED]
    if "ALL" in now or (not now and not all(item.isupper() or item[-1:].isdigit() for item in was)):
        return  # with no list of paths, the tool looks everywhere
    kept = sorted(item for item in set(was) & set(now) if "*" in item)[:_MAX_COMPARED]
    for item in gone:
        covered = any(item.startswith(other) or _covers(other, item) for other in come)
        covered |= any(_covers(other, item) for other in kept) or not may_be_source(item)
        narrowed = item == "ALL" or any(other.startswith(item) or _covers(item, other) for other in come)
        if not covered and (narrowed or len(come) < len(gone)):
            yield item


def _covers(glob: str, other: str) -> bool:
    return any(fnmatch(other[:200], form) for form in {glob[:200], glob[:200].removeprefix("**/")})


def _levels(values: list[str]) -> list[int]:
    """Beside a word such as `error`, a number or a boolean is one of the rule's options."""
    known = [value for value in values if value in _LEVELS]
    words = [value for value in known if value.isalpha() and value not in ("true", "false")]
    return [_LEVELS[value] for value in words or known[:1]]


def _count(word: str, values: Iterable[str]) -> int:
    return sum(value.lower() == word for value in values)


def _least(values: Iterable[str]) -> float | None:
    numbers = (re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)%?", value) for value in values)
    return min((float(number[1]) for number in numbers if number), default=None)
