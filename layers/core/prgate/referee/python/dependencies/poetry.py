"""Poetry's dependency tables as standard requirements."""

import re
from collections.abc import Iterator, Mapping

_CLAUSE = re.compile(r"(\^|~=|~|[<>!=]=|[<>=])? ?(\d[\w.*+!-]*)")
_SOURCES = ("git", "url", "path", "file", "source")


def poetry_requirements(table: Mapping[str, object]) -> Iterator[tuple[str, str | None, bool]]:
    """Each name, its requirement (None if it does not come from the index), and whether it is optional."""
    for name, value in table.items():
        if name == "python":
            continue
        for variant in value if isinstance(value, list) else [value]:
            entry = variant if isinstance(variant, dict) else {"version": variant}
            if any(key in entry for key in _SOURCES):
                yield name, None, False
                continue
            extras = entry.get("extras")
            line = f"{name}[{','.join(map(str, extras))}]" if isinstance(extras, list) else name
            line += ",".join(sign + version for sign, version in _clauses(entry.get("version")))
            markers = [f'python_full_version {s} "{v}"' for s, v in _clauses(entry.get("python"))]
            if "markers" in entry:
                markers.append(f"({entry['markers']})")
            if "platform" in entry:
                markers.append(f'sys_platform == "{entry["platform"]}"')
            yield name, f"{line}; {' and '.join(markers)}" if markers else line, bool(entry.get("optional"))


def _clauses(constraint: object) -> Iterator[tuple[str, str]]:
    # A standard requirement has no "or", and the last alternative is by custom the newest.
    newest = str(constraint or "")[:200].rsplit("|", 1)[-1]
    for sign, version in _CLAUSE.findall(newest):
        if sign not in ("^", "~"):
            yield "==" if sign in ("", "=") else sign, version
            continue
        numbers = [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        last = len(numbers) - 1
        fixed = min(1, last) if sign == "~" else next((i for i, n in enumerate(numbers) if n), last)
        yield ">=", version.removesuffix(".*")
        yield "<", ".".join(map(str, [*numbers[:fixed], numbers[fixed] + 1]))
