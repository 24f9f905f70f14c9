"""Where a credential stands in a text, and what replaces it."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """Never crosses a line break."""

    start: int
    end: int
    kind: str


def cover(text: str, spans: Iterable[Span]) -> str:
    """Replace each span by its mask. Spans that overlap share one."""
    parts, done = [], 0
    for start, end, kind in sorted(spans, key=lambda span: span.start):
        if start >= done:
            parts += [text[done:start], f"[masked {kind}]"]
        done = max(done, end)
    return "".join([*parts, text[done:]])
