"""A pull request as it was read: a frozen snapshot, before any masking."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from prgate.domain.errors import PrgateError
from prgate.domain.frozen import Frozen
from prgate.domain.organisation import OrgFile
from prgate.domain.tree import SUBMODULE, Entry, Tree

MAX_FILES = 3000
MAX_DIFF_BYTES = 32 << 20
MAX_DIFF_LINES = 500_000
MAX_CONTENT_BYTES = 128 << 20  # both versions of every changed file

Status = Literal["added", "modified", "removed", "renamed"]


class Subject(Frozen):
    repo: str
    number: int | None = None
    base_ref: str = ""
    base_sha: str = ""  # the merge base
    head_sha: str = ""
    head_ref: str = ""  # the branch, for display only


@dataclass(frozen=True, slots=True)
class Hunk:
    """`lines` start with " ", "+" or "-". They have no "\\n", and keep the "\\r" of a CRLF."""

    old_start: int
    new_start: int
    lines: tuple[str, ...]
    section: str = ""  # the enclosing definition, as git prints it after the second @@

    def numbered(self) -> Iterator[tuple[str, int, int, str]]:
        """Each line's sign, old and new number, and text. A side that lacks the line gives its next one."""
        old, new = self.old_start, self.new_start
        for line in self.lines:
            sign = line[0]
            yield sign, old, new, line[1:]
            old += sign != "+"
            new += sign != "-"


@dataclass(frozen=True, slots=True)
class FileChange:
    """`path` is the new name, or the old one if the file is gone. `old_path` differs only in a rename."""

    path: str
    old_path: str
    before: Entry | None
    after: Entry | None
    hunks: tuple[Hunk, ...] = ()
    binary: bool = False  # the newer contents are not text, whatever any attribute says
    unread: str | None = None  # why the hunks are missing, for a file that is not known to be binary

    @property
    def status(self) -> Status:
        if self.before is None:
            return "added"
        if self.after is None:
            return "removed"
        return "modified" if self.path == self.old_path else "renamed"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.path,) if self.path == self.old_path else (self.path, self.old_path)

    @property
    def edited(self) -> bool:
        """False for a rename or a change of mode alone."""
        return not (self.before and self.after and self.before.blob == self.after.blob)

    @property
    def blobs(self) -> list[Entry]:
        """The old and the new entry, where they exist and are not submodules."""
        return [entry for entry in (self.before, self.after) if entry and entry.mode != SUBMODULE]

    def added(self) -> Iterator[tuple[int, str]]:
        return ((new, text) for hunk in self.hunks for sign, _, new, text in hunk.numbered() if sign == "+")

    def removed(self) -> Iterator[tuple[int, str]]:
        return ((old, text) for hunk in self.hunks for sign, old, _, text in hunk.numbered() if sign == "-")


class Files(NamedTuple):
    files: tuple[FileChange, ...]
    incomplete: str | None = None


def past_limits(*, files: int = 0, content: int = 0, diff: int = 0, lines: int = 0) -> str | None:
    """Which limit a change of this size exceeds, in words, or None if it can be read."""
    if files > MAX_FILES:
        return f"it changes {files:,} files, and the limit is {MAX_FILES:,}"
    if content > MAX_CONTENT_BYTES:
        return f"its files hold more than the limit of {MAX_CONTENT_BYTES >> 20} MB"
    if diff > MAX_DIFF_BYTES:
        return f"its diff is larger than the limit of {MAX_DIFF_BYTES >> 20} MB"
    if lines > MAX_DIFF_LINES:
        return f"its diff is longer than the limit of {MAX_DIFF_LINES:,} lines"
    return None


@dataclass(frozen=True, slots=True)
class FailedCheck:
    name: str
    required: bool  # by the base branch's own rules; `ci_required` is applied when deciding


@dataclass(frozen=True, slots=True)
class Change:
    subject: Subject
    title: str
    description: str
    files: tuple[FileChange, ...]
    base: Tree  # the merge base
    head: Tree
    tip: Tree  # the tip of the base branch, where the config is read
    issue_titles: tuple[str, ...] = ()
    incomplete: str | None = None  # why `files` is not the whole change, such as a limit that was passed
    notes: tuple[str, ...] = ()  # optional context that could not be read, such as linked issues
    failure: PrgateError | None = None  # an outage while context was read; it causes a hold
    author: str | None = None  # set if one account opened the pull request and wrote all of its commits
    untrusted_fork: bool = False
    failed_checks: tuple[FailedCheck, ...] = ()
    readable_checks: tuple[str, ...] | None = None  # None if the token could read every check
    # When the merge base was committed. It is seldom needed, so it is read on demand.
    base_date: Callable[[], datetime | None] = field(default=lambda: None, compare=False)
    # The config of the repository's owner, read on demand. A local change has none unless one is named.
    org_file: Callable[[], OrgFile] = field(default=OrgFile, compare=False)
