"""Facts about binaries, symlinks, submodules and modes, and the list of files that cannot be read as text."""

import re
from collections.abc import Iterator

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact, FactKind, Unseen
from prgate.domain.tree import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK
from prgate.masking import mask

_SPECIAL: dict[str, FactKind] = {SUBMODULE: "submodule", SYMLINK: "symlink"}
_MODES = {REGULAR: "a plain file", EXECUTABLE: "executable", SYMLINK: "a link", SUBMODULE: "a submodule"}

# A byte order mark, or ASCII with a NUL beside each character.
_WIDE_TEXT = re.compile(rb"(?P<utf32>\xff\xfe\0\0|\0\0\xfe\xff)|\xff\xfe|\xfe\xff|\0?(?:[\t\n\r -~]\0){8}")
_MAX_WIDE_TEXT_BYTES = 1 << 20

_JPEG = rb"\xff\xd8\xff"
_TIFF = rb"II\*\x00|MM\x00\*"
_SFNT = rb"\x00\x01\x00\x00|OTTO\x00|true\x00"
# How each raster image and font starts, by extension.
_SIGNATURES = {
    "image": {
        "png": rb"\x89PNG\r\n\x1a\n",
        "apng": rb"\x89PNG\r\n\x1a\n",
        "jpg": _JPEG,
        "jpeg": _JPEG,
        "gif": rb"GIF8[79]a",
        "webp": rb"RIFF.{4}WEBP",
        "avif": rb"\x00.{3}ftypavi[fs]",
        "heic": rb"\x00.{3}ftyp(?:hei[cx]|mif1)",
        "bmp": rb"BM.{4}\x00{4}",
        "ico": rb"\x00\x00\x01\x00",
        "icns": rb"icns\x00",
        "tif": _TIFF,
        "tiff": _TIFF,
    },
    "font": {
        "ttf": _SFNT,
        "otf": _SFNT,
        "ttc": rb"ttcf\x00",
        "woff": rb"wOFF",
        "woff2": rb"wOF2",
        "eot": rb".{34}LP",
    },
}


def find_entry_facts(change: Change) -> Iterator[Fact]:
    for file in change.files:
        modes = [entry.mode for entry in (file.before, file.after) if entry]
        if file.binary:
            yield Fact(kind="binary_file", path=file.path, detail=file.status)
        for mode, kind in _SPECIAL.items():
            if mode in modes:
                yield Fact(kind=kind, path=file.path, detail=file.status)
        if modes and modes[0] != modes[-1]:
            was, now = (_MODES.get(mode, "another mode") for mode in modes)
            detail = f"was {was} ({modes[0]}), is {now} ({modes[1]})"
            yield Fact(kind="mode_changed", path=file.path, detail=detail)


def find_unseen(change: Change) -> tuple[Unseen, ...]:
    """Binaries, Git LFS pointers, and files whose diff could not be read."""
    hidden = [file for file in change.files if file.binary or file.unread or _is_in_lfs(file)]
    wanted = [file.path for file in hidden if _media_type(file) or _may_be_text(file)]
    contents = change.head.read(wanted) if wanted else {}
    return tuple(_unseen(file, contents.get(file.path, b"")) for file in hidden)


def _is_in_lfs(file: FileChange) -> bool:
    """An LFS pointer has three lines, so any hunk of it includes the first."""
    start = (line for hunk in file.hunks[:1] if hunk.new_start == 1 for line in hunk.lines if line[0] != "-")
    return next(start, "")[1:].startswith("version https://git-lfs.github.com/spec/")


def _unseen(file: FileChange, data: bytes) -> Unseen:
    if _is_in_lfs(file):
        return Unseen(path=file.path, why="its content is in Git LFS")
    if not file.binary:
        return Unseen(path=file.path, why=mask(file.unread or ""))
    if file.after is None:
        return Unseen(path=file.path, why="a deleted binary", harmless=True)
    media_type = _media_type(file)
    # Accept any image format under any image extension: a JPEG saved as .png is common.
    if media_type and any(re.match(start, data, re.S) for start in _SIGNATURES[media_type].values()):
        return Unseen(path=file.path, why=f"a binary {media_type}", harmless=True)
    if wide := _WIDE_TEXT.match(data):
        why = f"it is text in UTF-{32 if wide['utf32'] else 16}, and can be read only if it is saved as UTF-8"
        return Unseen(path=file.path, why=why)
    return Unseen(path=file.path, why="a binary file")


def _may_be_text(file: FileChange) -> bool:
    """Whether a binary is worth fetching to see if it is UTF-16."""
    return file.binary and file.after is not None and file.after.size <= _MAX_WIDE_TEXT_BYTES


def _media_type(file: FileChange) -> str | None:
    if not file.binary or file.after is None or file.after.mode != REGULAR:
        return None
    _, dot, extension = file.path.lower().rpartition(".")
    return next((media_type for media_type, known in _SIGNATURES.items() if dot and extension in known), None)
