"""Reads the diffs of many commits with one git process. Changes of whitespace alone are left out."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from prgate.domain.change import MAX_DIFF_BYTES, Hunk
from prgate.domain.diff import decode, parse_hunks
from prgate.git import Clone
from prgate.git.command import GitError
from prgate.languages import is_translation, is_vendored, role_of

# git takes a file above this size for a binary, so generated data never reaches us.
_SETTINGS = ("-c", "core.bigFileThreshold=400k", "-c", "core.quotePath=true")
_DIFF = ("--stdin", "--always", "-r", "-M", "-l200", "-p", "-U1", "-w", "--full-index", "--no-prefix")
_NOT_CODE = ("*.md", "*.rst", "*.po", "*.svg", "*.lock", "*-lock.*", "*.map", "*.snap")
# A catalogue of translations that is written as a program, such as `languages/de-DE.js`.
_CATALOGUE = re.compile(r"(?:^|/)(?:locales?|i18n|l10n|lang(?:uages)?)/[a-z]{2}(?:[-_][A-Z]\w+)?\.[jt]s\Z")
_COMMIT = re.compile(rb"^[0-9a-f]{40,64}\n", re.MULTILINE)
_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_NAMES = re.compile(rb"^--- (.*?)\t?\n\+\+\+ (.*?)\t?$", re.MULTILINE)


class Patch(NamedTuple):
    path: str  # before the commit, unless the commit adds the file
    old_blob: str  # all zeros where there is no file
    new_blob: str
    hunks: tuple[Hunk, ...]


def code_patches(clone: Clone, ranges: Sequence[tuple[str, str]]) -> list[list[Patch] | None]:
    """For each (base, head), its changes to code and configuration.

    None for a diff that is past the size limit, or whose files the clone lacks.
    """
    with suppress(GitError):
        output = clone.git(
            *(*_SETTINGS, "diff-tree", *_DIFF, "--no-ext-diff", "--no-textconv", "--ignore-submodules"),
            *("--", ":(top)", *(f":(top,exclude){glob}" for glob in _NOT_CODE)),
            stdin="".join(f"{head} {base}\n" for base, head in ranges).encode(),
            limit=MAX_DIFF_BYTES,
        )
        if len(output) < MAX_DIFF_BYTES:
            return [list(_patches(diff)) for diff in _COMMIT.split(output)[1:]]
    return [code_patches(clone, [each])[0] for each in ranges] if ranges[1:] else [None]


def _is_code(path: str) -> bool:
    """Code or configuration that the project wrote."""
    translated = is_translation(path) or _CATALOGUE.search(path)
    return role_of(path) in ("code", "manifest") and not (translated or is_vendored(path))


def _patches(diff: bytes) -> Iterator[Patch]:
    for section in (b"\n" + diff).split(b"\ndiff --git ")[1:]:
        header, _, body = section.partition(b"\n@@ ")
        blobs, names = _BLOBS.search(header), _NAMES.search(header)
        if body and blobs and names:
            name = names[2] if names[1] == b"/dev/null" else names[1]
            # git quotes an unusual name with the escapes of C, which are Python's too.
            path = decode(ast.literal_eval(f"b{name.decode()}") if name.startswith(b'"') else name)
            if _is_code(path):
                yield Patch(path, blobs[1].decode(), blobs[2].decode(), parse_hunks(decode(b"@@ " + body)))
