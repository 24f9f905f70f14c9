"""Finds functions that resemble the change: by keywords, and by embeddings if a model for them is set."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prgate.domain.masked import Masked
from prgate.languages.symbols import Symbol
from prgate.reviewer.sources import RepoFile, terms_in

Embed = Callable[[Sequence[Masked]], list[list[float]]]

_FILES = 10
_SHORTLIST = 31  # with the change itself, this fills one embeddings request
_EMBEDDED_CHARACTERS = 1000  # within the window of the smallest models


@dataclass(frozen=True, slots=True)
class LocatedDefinition:
    source: RepoFile
    definition: Symbol

    @property
    def span(self) -> range:
        return range(self.definition.start, self.definition.end + 1)


def related(
    changed: Masked,
    sources: Sequence[RepoFile],
    is_new: Callable[[LocatedDefinition], bool],
    embed: Embed | None,
) -> list[LocatedDefinition]:
    """Functions for which `is_new` holds, the most alike first."""
    terms = set(terms_in(changed))
    files = _ranked(terms, [source.terms for source in sources])[:_FILES]
    places = [
        place
        for source in (sources[at] for at in files)
        for definition in source.outline.definitions
        if definition.kind == "function" and is_new(place := LocatedDefinition(source, definition))
    ]
    bodies = [Counter(terms_in(_body(place.source.raw_lines, place))) for place in places]
    best = [places[at] for at in _ranked(terms, bodies)[:_SHORTLIST]]
    return _joined(changed, best, embed) if embed and best else best


def _body(lines: list[str], place: LocatedDefinition) -> str:
    return "\n".join(lines[place.definition.start - 1 : place.definition.end])


def _ranked(query: set[str], documents: Sequence[Counter[str]]) -> list[int]:
    """The indexes of the documents that share two terms or more with the query, by BM25."""
    shared = [sorted(query & document.keys()) for document in documents]
    holders = Counter(term for terms in shared for term in terms)
    mean = sum(document.total() for document in documents) / max(len(documents), 1)

    def score(at: int) -> float:
        counts = documents[at]
        damping = 1.2 * (0.25 + 0.75 * counts.total() / mean)
        return sum(
            math.log((len(documents) + 1) / (holders[term] + 0.5)) * counts[term] / (counts[term] + damping)
            for term in shared[at]
        )

    return sorted((at for at, terms in enumerate(shared) if len(terms) > 1), key=score, reverse=True)


def _joined(changed: Masked, places: list[LocatedDefinition], embed: Embed) -> list[LocatedDefinition]:
    """Reciprocal rank fusion, which needs no common scale for the two rankings."""
    texts = [changed, *(_body(place.source.lines, place) for place in places)]
    query, *vectors = embed([Masked(text[:_EMBEDDED_CHARACTERS]) for text in texts]) or [[]]
    if not vectors:
        return places
    likeness = [sum(a * b for a, b in zip(query, vector, strict=True)) for vector in vectors]
    by_meaning = sorted(range(len(places)), key=lambda at: -likeness[at])
    fused = {at: 1 / (10 + at) + 1 / (10 + rank) for rank, at in enumerate(by_meaning)}
    return [places[at] for at in sorted(fused, key=lambda at: -fused[at])]
