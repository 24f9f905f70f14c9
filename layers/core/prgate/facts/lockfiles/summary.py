"""A lockfile's change as packages and versions, which a model can read in place of its diff.

Every field that changes is named. Only hashes, file sizes, upload times and the URLs that follow from a
package's source and version are left out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from prgate.domain.change import Change, FileChange
from prgate.facts.contents import Contents, read_contents
from prgate.facts.lockfiles.formats import parse
from prgate.facts.lockfiles.packages import Package
from prgate.languages import is_lockfile, package_format
from prgate.masking import mask

_Fields = set[tuple[str, str]]

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)|/\*")


def summarise_lockfiles(change: Change) -> dict[str, str]:
    """Masked summaries by path. A file that a summary cannot account for is left out."""
    files = [file for file in change.files if file.hunks and _is_generated(file)]
    contents = read_contents(change, files)
    return {file.path: mask(summary) for file in files if (summary := _summary(file, contents))}


def _is_generated(file: FileChange) -> bool:
    return is_lockfile(file.path) and package_format(file.path) == package_format(file.old_path)


def _summary(file: FileChange, contents: Contents) -> str | None:
    before = parse(file.old_path, contents.before.get(file.old_path)) if file.before else []
    after = parse(file.path, contents.after.get(file.path)) if file.after else []
    if before is None or after is None:
        return None
    old, new = _by_name(before), _by_name(after)
    counts = Counter(source for package in before or after for source in package.sources)
    # Name the most common sources once, not beside each package.
    most = max(counts.values(), default=0)
    usual = {source for source, count in counts.most_common(2) if count * 2 > most}
    try:
        lines = [
            line for name in sorted({*old, *new}) for line in _changes(name, old[name], new[name], usual)
        ]
    except (ValueError, RecursionError):
        return None
    if not lines:
        return None  # the diff is about something other than packages, which a summary would hide
    lines += [f"unless noted, packages come from {' and '.join(sorted(usual))}"] if usual else []
    if comments := [text for _, text in file.added() if _COMMENT.search(_STRING.sub("", text))]:
        lines += ["new comments:", *comments]
    return "\n".join(" ".join(line.split()) for line in lines)


def _by_name(packages: Iterable[Package]) -> dict[str, list[Package]]:
    by_name = defaultdict(list)
    for package in packages:
        by_name[package.name].append(package)
    return by_name


def _changes(name: str, old: list[Package], new: list[Package], usual: set[str]) -> Iterator[str]:
    """One line for the versions that come and go, and one for each version that stays but is edited."""
    if old == new and [package.entry for package in old] == [package.entry for package in new]:
        return
    before, after = _details(old), _details(new)
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    was, now = _versions(gone, usual), _versions(come, usual)
    # Only a field that every outgoing version had can go without saying.
    had = set.intersection(*(before[package] for package in gone)) if gone else set()
    fields = _difference(had, set().union(*(after[package] for package in come)))
    if gone and come:
        yield f"changed {name} {was} -> {now}" + " (other hashes or source)" * (was == now) + fields
    elif gone or come:
        yield f"added {name} {now}{fields}" if come else f"removed {name} {was}"
    for package in after:
        if package in before and (fields := _difference(before[package], after[package])):
            yield f"edited {name} {package.version}".rstrip() + fields


def _details(packages: Iterable[Package]) -> dict[Package, _Fields]:
    details: dict[Package, _Fields] = {}
    for package in packages:
        details.setdefault(package, set()).update(package.details())
    return details


def _difference(old: _Fields, new: _Fields) -> str:
    """Such as `; now has bin.x: cli.js; changes engines.node: 18 -> 20; no longer has dev: true`."""
    gone, come = _by_key(old - new), _by_key(new - old)
    parts = {
        "now has": [f"{key}: {value}" for key, value in come.items() if key not in gone],
        "changes": [f"{key}: {gone[key]} -> {value}" for key, value in come.items() if key in gone],
        "no longer has": [f"{key}: {value}" for key, value in gone.items() if key not in come],
    }
    return "".join(f"; {label} {', '.join(fields)}" for label, fields in parts.items() if fields)


def _by_key(fields: _Fields) -> dict[str, str]:
    groups = groupby(sorted(fields), key=lambda field: field[0])
    return {key: " | ".join(value for _, value in group) for key, group in groups}


def _versions(packages: Iterable[Package], usual: set[str]) -> str:
    described = set()
    for package in packages:
        notes = [f"from {source}" for source in package.sources if source not in usual]
        notes += [package.remark] if package.remark else []
        described.add(package.version + (f" ({', '.join(notes)})" if notes else ""))
    return ", ".join(sorted(described))
