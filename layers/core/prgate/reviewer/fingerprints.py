"""Gives each finding an id that stays the same across pushes, so that none is posted twice."""

import hashlib

from prgate.domain.errors import PrgateError
from prgate.languages.symbols import Symbol
from prgate.reviewer.anchors import collapse_spaces
from prgate.reviewer.candidates import CandidateFinding
from prgate.reviewer.deadline import each
from prgate.reviewer.sources import SourceReader


def add_fingerprints(candidates: list[CandidateFinding], sources: SourceReader, until: float) -> None:
    def enclosing(candidate: CandidateFinding) -> Symbol | None:
        read = sources.old if candidate.anchor.side == "LEFT" else sources.new
        source = read([candidate.file.path]).get(candidate.file.path) if candidate.file else None
        return source.outline.enclosing(candidate.anchor.key_line) if source else None

    for candidate, around in zip(candidates, each(enclosing, candidates, until, workers=1), strict=True):
        place = _place(candidate, None if isinstance(around, PrgateError) else around)
        # Line numbers, wording and the exact category change between runs, so the id leaves them out.
        named = ascii((place, "security" if candidate.finding.cwe else "logic"))
        candidate.update(fingerprint=hashlib.sha256(named.encode()).hexdigest()[:16])


def _place(candidate: CandidateFinding, around: Symbol | None) -> tuple[object, ...]:
    """The line's code, the function around it, and how many lines just like it come before it there."""
    file, anchor = candidate.file, candidate.anchor
    left = anchor.side == "LEFT"
    rows = {
        old if left else new: collapse_spaces(text)
        for hunk in (file.hunks if file else ())
        for sign, old, new, text in hunk.numbered()
        if sign != ("+" if left else "-")
    }
    text = rows.get(anchor.key_line, str(anchor.key_line))
    earlier = range(around.start if around else 1, anchor.key_line)
    twins = sum(line in earlier and other == text for line, other in rows.items())
    return (
        file.old_path if file else candidate.finding.path,
        anchor.side,
        around and around.qualified,
        text,
        twins,
    )
