"""The part of the comment that guides the reviewer: where to look, what to skip, and which packages move."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from prgate.domain.packages import MAX_MOVES, PackageMove
from prgate.domain.record import Record
from prgate.render.review_guide import Location, Suggestion, read_first, skippable
from prgate.render.text import code

_SHOWN = 3  # files in one list
PACKAGES_SHOWN = 5
_MAX_URL = 600
_NOTABLE = ("major", "minor", "downgrade")


def link(record: Record, location: Location, label: str | None = None) -> str:
    """A link to the file at the judged commit. It has no host, so it works on Enterprise Server too."""
    path, line, in_base = location
    subject = record.subject
    text = code(label or (f"{path}:{line}" if line else path))
    url = quote(f"/{subject.repo}/blob/{subject.base_sha if in_base else subject.head_sha}/{path}")
    if line:  # GitHub shows line numbers for Markdown and the like only in the plain view
        url += "?plain=1" * path.endswith((".md", ".mdx", ".rst", ".ipynb", ".csv")) + f"#L{line}"
    # The path in a test report comes from the pull request's code, and must not lead out of the commit.
    is_path = bool(path) and ".." not in path.split("/")
    return f"[{text}]({url})" if is_path and len(url) <= _MAX_URL else text


def some_of(items: Sequence[str], total: int | None = None) -> str:
    more = (len(items) if total is None else total) - _SHOWN
    return ", ".join(items[:_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def guide(record: Record) -> Iterator[str]:
    """For a change that a person must review. One whose holds name every file needs no guide."""
    suggestions, skipped = read_first(record), skippable(record)
    if suggestions:
        flagged = sum(bool(each.why) for each in suggestions)
        lines = [f"- {_suggestion(record, each)}" for each in suggestions[: min(max(_SHOWN, flagged), 5)]]
        if rest := suggestions[len(lines) :]:
            size = sum(each.file.added + each.file.removed for each in rest)
            lines.append(f"- and {_count(len(rest), 'other file')}, with {_count(size, 'changed line')}")
        also = any(reason.paths for reason in record.reasons if reason.effect != "note")
        yield "\n".join(["**Then look at**" if also else "**Where to look**", *lines])
    if skipped and sum(map(len, skipped.values())) < len(record.files):
        groups = (
            f"{some_of([code(p) for p in paths[:_SHOWN]], len(paths))} ({why})"
            for why, paths in skipped.items()
        )
        yield f"**You can skip** {'; '.join(groups)}."


def packages_line(moves: Sequence[PackageMove]) -> str:
    shown = "; ".join(map(package_move, moves[:PACKAGES_SHOWN]))
    rest = moves[PACKAGES_SHOWN:]
    notable = sum(move.kind in (*_NOTABLE, "added") for move in rest)
    more = (
        f"; and {'at least ' * (len(moves) >= MAX_MOVES)}{len(rest)} more, below"
        + f" ({notable} new or beyond a patch)" * bool(notable)
    )
    return f"**Packages:** {shown}{more * bool(rest)}."


def package_move(move: PackageMove) -> str:
    if move.kind in ("added", "removed"):
        return (
            f"{code(move.name)} {code(move.after or move.before)} ({'**new**' if move.after else 'removed'})"
        )
    kind = f" (**{move.kind}**)" * (move.kind in _NOTABLE)
    return f"{code(move.name)} {code(move.before)} → {code(move.after)}{kind}"


def _suggestion(record: Record, suggestion: Suggestion) -> str:
    file = suggestion.file
    status = {"added": "new", "removed": "deleted", "renamed": "renamed"}.get(file.status)
    size = " ".join(f"{sign}{n:,}" for sign, n in (("+", file.added), ("-", file.removed)) if n)
    about = ", ".join(filter(None, (suggestion.why and f"**{suggestion.why}**", status, size)))
    return f"{link(record, suggestion.location)} {about}".rstrip()


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
