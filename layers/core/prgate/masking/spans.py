"""Where a credential stands in a text, and what replaces it."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple


class SecretSpan(NamedTuple):
    """Never crosses a line break."""

    start: int
    end: int
    kind: str
    # "likely" could be a development password, which depends on the file. "no" is masked only to be safe.
    live: Literal["yes", "likely", "no"] = "yes"


def _mask_of(span: SecretSpan) -> str:
    return f"[masked {span.kind}]"


def cover(text: str, spans: Iterable[SecretSpan], replacement: Callable[[SecretSpan], str] = _mask_of) -> str:
    """Replace each span, by default with its mask. Spans that overlap count as one."""
    merged: list[SecretSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    parts, done = [], 0
    for span in merged:
        parts += [text[done : span.start], replacement(span)]
        done = span.end
    return "".join([*parts, text[done:]])
