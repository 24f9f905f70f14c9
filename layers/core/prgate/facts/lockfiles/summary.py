"""A lockfile's change as packages and versions, which a model can read in place of its diff."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from prgate.domain.change import Change, FileChange
from prgate.facts.contents import Contents, read_contents
from prgate.facts.lockfiles.formats import parse
from prgate.facts.lockfiles.packages import Package
from prgate.languages import is_lockfile, package_format
from prgate.masking import mask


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
    lines = []
    for name in sorted(old.keys() | new.keys()):
        gone, come = old[name] - new[name], new[name] - old[name]
        was, now = _versions(gone, usual), _versions(come, usual)
        if gone and come:
            lines.append(f"changed {name} {was} -> {now}" + " (other hashes or source)" * (was == now))
        elif gone or come:
            lines.append(f"added {name} {now}" if come else f"removed {name} {was}")
    if not lines:
        return None  # the diff is about something other than packages, which a summary would hide
    lines += [f"unless noted, packages come from {' and '.join(sorted(usual))}"] if usual else []
    if comments := [text for _, text in file.added() if text.lstrip().startswith("#")]:
        lines += ["new comments:", *comments]
    return "\n".join(" ".join(line.split()) for line in lines)


def _by_name(packages: Iterable[Package]) -> dict[str, set[Package]]:
    by_name = defaultdict(set)
    for package in packages:
        by_name[package.name].add(package)
    return by_name


def _versions(packages: Iterable[Package], usual: set[str]) -> str:
    described = set()
    for package in packages:
        notes = [f"from {source}" for source in package.sources if source not in usual]
        notes += [package.remark] if package.remark else []
        described.add(package.version + (f" ({', '.join(notes)})" if notes else ""))
    return ", ".join(sorted(described))
