"""Splits a masked diff by file, then by hunk, then by line, so that nothing is ever cut off."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice

from prgate.domain.change import FileChange, Hunk
from prgate.domain.masked import Masked
from prgate.languages import is_notebook
from prgate.masking import mask

# With the rest of a usual state, this stays under the 32,000 bytes from which accuracy is said to drop.
CHUNK_BYTES = 24_000
MAX_CHUNKS = 16
_LOCKFILE = "a lockfile, summarised as packages and versions"
_NOTEBOOK = "a notebook, shown as its cells"
LONG_LINE_LABEL = "a part of one long line"


@dataclass(frozen=True)
class Piece:
    """Some lines of one file, or just its heading if it has none to show."""

    path: str
    heading: str
    hunk: Hunk | None = None

    @cached_property
    def text(self) -> str:
        if self.hunk is None:
            return ""
        where = f"@@ -{self.hunk.old_start} +{self.hunk.new_start} @@ {self.hunk.section[:80]}".rstrip()
        return "\n".join((where, *self.hunk.lines, ""))

    @cached_property
    def size(self) -> int:
        return wire_size(self.text)


@dataclass(frozen=True, slots=True)
class Chunk:
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> Masked:
        files = groupby(self.pieces, lambda piece: piece.heading)
        return Masked("".join(heading + "".join(p.text for p in pieces) for heading, pieces in files))

    def halves(self) -> list["Chunk"]:
        """Smaller chunks for a provider that found this one too long. Empty if it is tiny already."""
        size = wire_size(self.text)
        return list(pack(self.pieces, size * 3 // 5)) if size > 1500 else []


def wire_size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace")) - 2


def name_of(path: str) -> str:
    """Quoted when it could otherwise pass for a line of the diff."""
    name = mask(path)[:1000]
    return name if name.isprintable() else ascii(name)


def split(
    files: Sequence[FileChange], summaries: Mapping[str, Masked], limit: int = CHUNK_BYTES
) -> tuple[list[Chunk], list[str]]:
    """At least one chunk of these masked files, and the paths that did not wholly fit in `MAX_CHUNKS`."""
    pieces = {file.path: _pieces(file, summaries.get(file.path)) for file in files}

    def chunks_of(order: Iterable[FileChange]) -> list[Chunk]:
        return list(islice(pack((p for file in order for p in pieces[file.path]), limit), MAX_CHUNKS + 1))

    chunks = chunks_of(sorted(files, key=lambda file: file.path))
    if len(chunks) <= MAX_CHUNKS:
        return chunks or [Chunk(())], []
    # Small additions go first, so that a few huge files cannot crowd out the rest.
    order = sorted(files, key=lambda f: (f.after is None, sum(p.size for p in pieces[f.path]), f.path))
    chunks = chunks_of(order)
    paths = [file.path for file in order]
    left = paths[paths.index(chunks[MAX_CHUNKS].pieces[0].path) :] if len(chunks) > MAX_CHUNKS else []
    return chunks[:MAX_CHUNKS], left


def pack(pieces: Iterable[Piece], limit: int) -> Iterator[Chunk]:
    held: list[Piece] = []
    used = 0
    for heading, group in groupby(pieces, lambda piece: piece.heading):
        file = list(group)
        cost = wire_size(heading)
        if held and limit - used < cost + sum(piece.size for piece in file) <= limit:
            yield Chunk(tuple(held))
            held, used = [], 0
        for part in (part for piece in file for part in _cut(piece, max(limit - cost, 600))):
            is_new = not held or held[-1].heading != heading
            if held and used + part.size + cost * is_new > limit:
                yield Chunk(tuple(held))
                held, used, is_new = [], 0, True
            held.append(part)
            used += part.size + cost * is_new
    if held:
        yield Chunk(tuple(held))


def _pieces(file: FileChange, summary: Masked | None) -> list[Piece]:
    about = [f"renamed from {name_of(file.old_path)}" if file.status == "renamed" else file.status]
    hunks = file.hunks
    if file.before and file.after and file.before.mode != file.after.mode:
        about.append(f"mode {file.before.mode} to {file.after.mode}")
    if file.binary or file.unread:
        about.append("content not shown")
    elif summary is not None:
        about.append(_NOTEBOOK if is_notebook(file.path) else _LOCKFILE)
        rows = summary.splitlines()
        hunks = (Hunk(1, 1, tuple(row if row.startswith(("+", "-", " ")) else " " + row for row in rows)),)
    heading = f"File {name_of(file.path)} ({', '.join(about)})\n"
    return [Piece(file.path, heading, hunk) for hunk in hunks] or [Piece(file.path, heading)]


def _cut(piece: Piece, limit: int) -> Iterator[Piece]:
    if piece.hunk is None or piece.size <= limit:
        yield piece
        return
    section = piece.hunk.section[:80]
    room = max(limit - wire_size(section) - 60, 100)
    lines: list[str] = []
    start, used = (0, 0), 0
    for sign, old, new, text in piece.hunk.numbered():
        size = wire_size(text) + 3
        if lines and used + size > room:
            yield replace(piece, hunk=Hunk(*start, tuple(lines), section))
            lines, used = [], 0
        if size > room:
            for part in _segments(text, room - 3):
                yield replace(piece, hunk=Hunk(old, new, (sign + part,), LONG_LINE_LABEL))
            continue
        if not lines:
            start = (old, new)
        lines.append(sign + text)
        used += size
    if lines:
        yield replace(piece, hunk=Hunk(*start, tuple(lines), section))


def _segments(text: str, limit: int) -> Iterator[str]:
    at = 0
    while at < len(text):
        length = limit
        while (size := wire_size(text[at : at + length])) > limit:
            length = max(1, length * limit // size)
        yield text[at : at + length]
        at += length
