"""Reads whole files, for the facts that need more than the hunks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from prgate.domain.change import Change, FileChange
from prgate.domain.diff import decode
from prgate.domain.tree import Tree


@dataclass(frozen=True, slots=True)
class Contents:
    """Text by path. A file that is past the size limit is absent."""

    before: Mapping[str, str]
    after: Mapping[str, str]


def read_contents(change: Change, both: Iterable[FileChange], after: Iterable[FileChange] = ()) -> Contents:
    """Reads both versions of `both` and the new one of `after`, in one request for each commit."""
    both = list(both)
    return Contents(
        read_texts(change.base, {file.old_path for file in both if file.before}),
        read_texts(change.head, {file.path for file in (*both, *after) if file.after}),
    )


def read_texts(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    wanted = sorted(paths)
    found = tree.read(wanted) if wanted else {}
    return {path: decode(data).removeprefix("\ufeff").replace("\r\n", "\n") for path, data in found.items()}


def shown_text(file: FileChange, sign: str) -> str:
    """One version of a file as far as its hunks show it, with each line at its own number."""
    lines: list[str] = []
    for hunk in file.hunks:
        lines += [""] * ((hunk.new_start if sign == "+" else hunk.old_start) - 1 - len(lines))
        lines += [line[1:].removesuffix("\r") for line in hunk.lines if line[0] in (sign, " ")]
    return "\n".join(lines)


def line_with(file: FileChange, *clues: str) -> int | None:
    """The first added line that has the first of the clues that any added line has."""
    return next((line for clue in filter(None, clues) for line, text in file.added() if clue in text), None)
