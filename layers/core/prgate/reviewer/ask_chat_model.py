"""Sends the change to the chat model, one chunk in each request, and collects its findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from prgate.domain.change import FileChange
from prgate.domain.errors import PrgateError, TooLongError
from prgate.domain.masked import Masked
from prgate.domain.review import ReviewerConfig
from prgate.languages import role_of
from prgate.models import Session
from prgate.models.chat import complete
from prgate.models.embeddings import embed
from prgate.reviewer.chunks import hunks_of, render, split
from prgate.reviewer.context import gather
from prgate.reviewer.deadline import each
from prgate.reviewer.prompt import SYSTEM, RawFinding, RawFindings, message
from prgate.reviewer.sources import SourceReader
from prgate.rubric.chunks import Chunk, name_of

STAGE = "reviewer"
_MAX_SPLITS = 4
_ORDER = {"code": 0, "manifest": 1, "test": 2}  # docs and lockfiles hold no logic


@dataclass(slots=True)
class Omissions:
    """What the review had to skip, and why."""

    notes: list[str] = field(default_factory=list)
    failures: list[PrgateError] = field(default_factory=list)

    def failed(self, what: str, error: PrgateError) -> None:
        self.notes.append(f"{what}: {error}")
        self.failures.append(error)


def chunks_to_read(
    files: Sequence[FileChange], settings: ReviewerConfig, omissions: Omissions
) -> list[Chunk]:
    """Puts code before tests, so that tests are what `max_chunks` cuts off."""
    wanted = [file for file in files if file.hunks and role_of(file.path) in _ORDER]
    wanted.sort(key=lambda file: (file.status == "removed", _ORDER[role_of(file.path)]))
    chunks = list(islice(split(wanted), settings.max_chunks + 1))
    if len(chunks) > settings.max_chunks:
        paths = [file.path for file in wanted]
        left = paths[paths.index(chunks[-1].pieces[0].path) :]
        omissions.notes.append(f"The reviewer did not read all of {_listed(left)}: max_chunks was reached")
    return chunks[: settings.max_chunks]


def contexts_for(
    chunks: list[Chunk],
    sources: SourceReader,
    session: Session,
    tokens: int,
    until: float,
    omissions: Omissions,
) -> list[Masked]:
    """The context of each chunk. Context is optional, so a failure only adds a note."""
    errors: list[PrgateError] = []

    def vectors(texts: Sequence[Masked]) -> list[list[float]]:
        [found] = each(lambda batch: embed(session, batch, "review_embedding"), [texts], until - 2)
        if isinstance(found, PrgateError):
            errors.append(found)
            return []
        return found

    use = vectors if session.models.embedding else None
    found = each(lambda chunk: gather(chunk, sources, tokens, use).render(), chunks, until)
    for error in errors[:1]:
        omissions.failed("The reviewer searched for related code without embeddings", error)
    for context in found:
        if isinstance(context, PrgateError):
            omissions.failed("The reviewer went without context", context)
    return [Masked("") if isinstance(context, PrgateError) else context for context in found]


def read(
    chunks: list[Chunk], contexts: list[Masked], session: Session, until: float, omissions: Omissions
) -> list[list[RawFinding]]:
    """The findings of each chunk that was answered. Raises the first error if none was."""
    pairs = list(zip(chunks, contexts, strict=True))
    replies = each(lambda pair: _claims(*pair, session, until, _MAX_SPLITS), pairs, until)
    errors = [reply for reply in replies if isinstance(reply, PrgateError)]
    if errors and len(errors) == len(replies):
        raise errors[0]
    for chunk, reply in zip(chunks, replies, strict=True):
        if isinstance(reply, PrgateError):
            omissions.failed(f"The reviewer did not read all of {_listed(list(hunks_of(chunk)))}", reply)
    return [reply for reply in replies if not isinstance(reply, PrgateError)]


def _claims(chunk: Chunk, context: Masked, session: Session, until: float, splits: int) -> list[RawFinding]:
    """Retries a request that is too long: first without its context, then split into smaller chunks."""
    try:
        return complete(session, SYSTEM, message(render(chunk), context), RawFindings, STAGE, until).findings
    except TooLongError:
        parts = [chunk] if context else chunk.halves()
        if not splits or not (context or len(parts) > 1):
            raise
    return [claim for part in parts for claim in _claims(part, Masked(""), session, until, splits - 1)]


def _listed(paths: list[str]) -> str:
    names = [name_of(path) for path in paths]
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
