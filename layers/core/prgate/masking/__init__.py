"""Finds secrets and replaces each with a mask that names its kind, such as `[masked github-token]`.

A mask covers the credential's own characters and no others, and never joins or splits lines.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal

from prgate.domain.change import Change, FileChange, Hunk
from prgate.domain.diff import decode
from prgate.domain.masked import Masked, MaskedChange
from prgate.domain.tree import Tree
from prgate.masking.assignments import find_assigned_secrets
from prgate.masking.private_keys import find_key_lines, find_keys, may_show_part_of_a_key
from prgate.masking.spans import SecretSpan, cover
from prgate.masking.tokens import find_tokens
from prgate.masking.urls import find_connection_passwords, find_url_credentials

__all__ = ["changed_secrets", "mask", "mask_change"]

_SpansByLine = dict[int, list[SecretSpan]]

_PASSES = 6
_SECTION_BYTES = 76  # git cuts a hunk's heading at 80 bytes, which can leave a token unrecognisable
_BASE64_ALONE = re.compile(r"[A-Za-z0-9+/=]+\W*(?:n\W*)?")


def mask(text: str) -> Masked:
    return Masked(cover(text, _find(text)))


def mask_change(change: Change) -> MaskedChange:
    old = _scan(change.base, [(file.old_path, file) for file in change.files], "-")
    new = _scan(change.head, [(file.path, file) for file in change.files], "+")
    return MaskedChange(
        title=mask(change.title),
        description=mask(change.description),
        issue_titles=tuple(map(mask, change.issue_titles)),
        files=tuple(
            replace(file, hunks=tuple(_mask_hunk(hunk, before, after) for hunk in file.hunks))
            for file, before, after in zip(change.files, old, new, strict=True)
        ),
    )


def changed_secrets(change: Change, sign: Literal["+", "-"]) -> Iterator[tuple[str, int, str, SecretSpan]]:
    """The path, line number, line and span of each secret on an added (+) or a removed (-) line."""
    files = [(file.path if sign == "+" else file.old_path, file) for file in change.files]
    scanned = _scan(change.head if sign == "+" else change.base, files, sign)
    for (path, file), spans in zip(files, scanned, strict=True):
        if spans:
            for line, text in file.added() if sign == "+" else file.removed():
                yield from ((path, line, text, span) for span in spans.get(line, ()))


def _find(text: str) -> list[SecretSpan]:
    """Scans in several passes, because a secret can hide the start of one that touches it."""
    spans: list[SecretSpan] = []
    for _ in range(_PASSES):
        rest = cover(text, spans, lambda span: "[" * (span.end - span.start))
        found = [*find_keys(rest), *find_tokens(rest), *find_url_credentials(rest)]
        # These go last, so that a token with a known prefix is named by its issuer.
        if not (found := found or [*find_connection_passwords(rest)] or [*find_assigned_secrets(rest)]):
            break
        spans += found
    return spans


def _scan(tree: Tree, files: Sequence[tuple[str, FileChange]], sign: str) -> list[_SpansByLine]:
    """The secrets on one side of each file's hunks, by line number."""
    sides = [_side(file, sign) for _, file in files]
    # A hunk can start in the middle of a key, where it looks like any other base64.
    doubtful = {
        path
        for (path, file), (_, text) in zip(files, sides, strict=True)
        if file.before and file.after and may_show_part_of_a_key(text)
    }
    contents = tree.read(doubtful) if doubtful else {}
    scanned = []
    for (path, _), (numbers, text) in zip(files, sides, strict=True):
        spans = _find(text)
        if path in doubtful and path not in contents:
            spans += find_key_lines(text)
        found: _SpansByLine = defaultdict(list)
        for index, span in _by_line(text, spans):
            found[numbers[index]].append(span)
        if path in contents:
            whole = decode(contents[path])
            for index, span in _by_line(whole, list(find_keys(whole))):
                found[index + 1].append(span)
        scanned.append(found)
    return scanned


def _side(file: FileChange, sign: str) -> tuple[list[int], str]:
    """The numbers and the text of the lines that the hunks show of one version."""
    numbers: list[int] = []
    lines: list[str] = []
    for hunk in file.hunks:
        shown = [line[1:] for line in hunk.lines if line[0] in (sign, " ")]
        start = hunk.new_start if sign == "+" else hunk.old_start
        numbers += range(start, start + len(shown))
        lines += shown
    return numbers, "\n".join(lines)


def _by_line(text: str, spans: Sequence[SecretSpan]) -> Iterable[tuple[int, SecretSpan]]:
    if spans:
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        for start, end, kind, live in spans:
            index = bisect_right(starts, start) - 1
            yield index, SecretSpan(start - starts[index], end - starts[index], kind, live)


def _mask_hunk(hunk: Hunk, old: _SpansByLine, new: _SpansByLine) -> Hunk:
    lines = hunk.lines
    if old or new:
        lines = tuple(
            sign + cover(text, [*old.get(was, ())] * (sign != "+") + [*new.get(now, ())] * (sign != "-"))
            for sign, was, now, text in hunk.numbered()
        )
    return replace(hunk, lines=lines, section=_mask_section(hunk.section))


def _mask_section(section: str) -> str:
    """git uses an earlier line of the file as a hunk's heading, and that can be a line of a private key."""
    if not section or _BASE64_ALONE.fullmatch(section):
        return ""
    if len(section.encode(errors="replace")) >= _SECTION_BYTES:
        section = section.rpartition(" ")[0]
    return mask(section)
