"""Reads both versions of the files that a proof may cover."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass

from prgate.domain.change import Change, FileChange

MAX_TOTAL_BYTES = 32 << 20  # both versions of all candidates; the largest files past it are not proven
# Controls, and line breaks other than LF and CRLF. Tools disagree on where these end a line or a comment.
# Also the right-to-left override and tag characters, which show a reader other text than a program gets.
_AMBIGUOUS = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029\u202e\U000e0000-\U000e007f]|\r(?!\n)"
)


@dataclass(frozen=True, slots=True)
class FileVersions:
    """A side on which the file does not exist is empty."""

    file: FileChange
    old: bytes
    new: bytes

    @property
    def path(self) -> str:
        return self.file.path

    def texts(self) -> tuple[str, str] | None:
        """Both versions, or None unless both are plain UTF-8 text."""
        if self.old and self.new.startswith(BOM_UTF8) and not self.old.startswith(BOM_UTF8):
            return None  # a new byte order mark breaks many readers, such as JSON.parse
        old, new = plain_text(self.old), plain_text(self.new)
        return None if old is None or new is None else (old, new)


def plain_text(data: bytes) -> str | None:
    """The text with LF line ends and no byte order mark, or None if programs could read it differently."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    return None if _AMBIGUOUS.search(text) else text.replace("\r\n", "\n")


def read_versions(change: Change, files: Iterable[FileChange]) -> dict[str, FileVersions]:
    """By path, in one request for each commit. A file that cannot be read in full is left out."""
    wanted, room = [], MAX_TOTAL_BYTES
    for file in sorted({file.path: file for file in files}.values(), key=_size):
        if (room := room - _size(file)) >= 0:
            wanted.append(file)
    old_paths, new_paths = [f.old_path for f in wanted if f.before], [f.path for f in wanted if f.after]
    old = change.base.read(old_paths) if old_paths else {}
    new = change.head.read(new_paths) if new_paths else {}
    return {
        file.path: FileVersions(file, old[file.old_path] if file.before else b"", new.get(file.path, b""))
        for file in wanted
        if (not file.before or file.old_path in old) and (not file.after or file.path in new)
    }


def _size(file: FileChange) -> int:
    return sum(entry.size for entry in file.blobs)
