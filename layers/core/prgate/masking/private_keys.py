"""Private keys in PEM armour. Only their base64 is masked, so code between the markers stays visible."""

import re
from collections.abc import Iterator
from itertools import pairwise

from prgate.masking.spans import SecretSpan

KIND = "private-key"

_MARKER = re.compile(r"---- ?(BEGIN|END) ([A-Z0-9 ]{1,40}?) ?-----?")
# A run of base64. `\n` is matched first so that its `n` starts no run. Group 2 shows that the run is code.
_RUN = re.compile(r"\\[nrt]|((?:[A-Za-z0-9+/]++|\\/)++={0,2}+)([(\[._]?)")
# What stands between two lines of a key: layout, the quoting of a string in code, and PEM's own headers.
_LAYOUT = r"""[\s"'`,;.+|&#*>()\\/-]"""
_GAP = re.compile(
    rf"""(?:\\[nrt]|{_LAYOUT}|[bru](?=["'])|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,120}})*+"""
)
_KEY_LINE = re.compile(r"""[\s"'`#>*]([A-Za-z0-9+/]{40,}+={0,2}+)(?![^\s"'`\\])""")
_MIXED = re.compile(r"(?=[^A-Z]*+.)(?=[^a-z]*+.)(?=[^0-9]*+.)")  # unlike a hex digest or a long name
_LINE, _LONG_LINE = 16, 40


def find_keys(text: str) -> Iterator[SecretSpan]:
    if "PRIVATE KEY" not in text:
        return
    for before, after in pairwise([None, *_MARKER.finditer(text), None]):
        opened, closed = _is_private(before, "BEGIN"), _is_private(after, "END")
        if opened or closed:
            start, end = before.end() if before else 0, after.start() if after else len(text)
            yield from _body(text, start, end, opened, closed)


def find_key_lines(text: str) -> Iterator[SecretSpan]:
    """Lines that look like the middle of a key. The rest of the file is needed to be sure."""
    for line in _KEY_LINE.finditer(f" {text}"):
        if _MIXED.match(line[1]):
            yield SecretSpan(line.start(1) - 1, line.end(1) - 1, KIND)


def may_show_part_of_a_key(text: str) -> bool:
    return "PRIVATE KEY" in text or any(find_key_lines(text))


def _is_private(marker: re.Match[str] | None, edge: str) -> bool:
    return marker is not None and marker[1] == edge and "PRIVATE KEY" in marker[2]


def _body(text: str, start: int, end: int, opened: bool, closed: bool) -> Iterator[SecretSpan]:
    for chain in _chains(text, start, end):
        at_start = opened and _GAP.fullmatch(text, start, chain[0].start)
        at_end = closed and _GAP.fullmatch(text, chain[-1].end, end)
        if at_start or at_end or (opened and closed and chain[0].end - chain[0].start >= _LONG_LINE):
            yield from chain


def _chains(text: str, start: int, end: int) -> Iterator[list[SecretSpan]]:
    """Runs of base64 with only layout between them. The last of a chain may be short."""
    chain: list[SecretSpan] = []
    for run in _RUN.finditer(text, start, end):
        if not run[1] or (run[2] and len(run[1]) < _LONG_LINE):
            continue
        span = SecretSpan(*run.span(1), KIND)
        if len(run[1]) >= _LINE:
            if "DEK-Info: " in text[max(start, span.start - 24) : span.start]:
                continue
            if chain and not _GAP.fullmatch(text, chain[-1].end, span.start):
                yield chain
                chain = []
            chain.append(span)
        elif chain and not _GAP.fullmatch(text, span.start, min(end, span.end + (len(run[1]) == 1))):
            is_last = run[1].endswith("=") or _ends_key(text, span.end, end)
            if is_last and _GAP.fullmatch(text, chain[-1].end, span.start):
                chain.append(span)
            yield chain
            chain = []
    if chain:
        yield chain


def _ends_key(text: str, position: int, end: int) -> bool:
    gap = _GAP.match(text, position, end)
    return gap is not None and (gap.end() == end or text[gap.end()] == "=")  # PGP ends in "=" and a checksum
