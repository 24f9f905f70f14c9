"""Splits the masked diff into chunks for the chat model, and numbers every line."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from prgate.domain.change import FileChange, Hunk
from prgate.domain.masked import Masked
from prgate.rubric.chunks import Chunk, Piece, name_of, pack

CHUNK_BYTES = 16_000  # about 6,000 tokens once its lines are numbered


def split(files: Iterable[FileChange]) -> Iterator[Chunk]:
    """Every line is in one chunk, and the files keep their order."""
    pieces = (Piece(file.path, _heading(file), hunk) for file in files for hunk in file.hunks)
    return pack(pieces, CHUNK_BYTES)


def hunks_of(chunk: Chunk) -> dict[str, list[Hunk]]:
    files = groupby(chunk.pieces, lambda piece: piece.path)
    return {path: [piece.hunk for piece in pieces if piece.hunk] for path, pieces in files}


def numbered(number: int, sign: str, text: str) -> str:
    """One numbered line. Characters that a model could read as a line break become spaces."""
    return f"{number:>5} {sign}" + " ".join(text.removeprefix("\ufeff").splitlines())


def render(chunk: Chunk) -> Masked:
    rows = []
    for heading, pieces in groupby(chunk.pieces, lambda piece: piece.heading):
        rows.append(heading)
        for hunk in filter(None, (piece.hunk for piece in pieces)):
            rows.append("@@")
            rows += (numbered(old if s == "-" else new, s, text) for s, old, new, text in hunk.numbered())
        rows.append("")
    return Masked("\n".join(rows))


def _heading(file: FileChange) -> str:
    status = f"renamed from {name_of(file.old_path)}" if file.status == "renamed" else file.status
    return f"File: {name_of(file.path)} ({status})"
