"""The `formatting` proof: a file parses to the same tree, apart from layout, comments and the like."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from prgate.domain.change import Change, FileChange
from prgate.languages import is_vendored, language_of
from prgate.proofs.versions import FileVersions

MAX_FILE_BYTES = 512 << 10
MAX_PARSED_BYTES = 8 << 20  # both versions of all files, which takes about ten seconds

_SOURCE = re.compile(r"\.(?:pyi?|[cm]?[jt]s|[jt]sx|go|java|rb|rs)\Z")
# Programs read these as data, so their layout can matter.
_DATA = re.compile(
    r"(?:^|/)_*(?:fixtures?|test_?data|snapshots?|goldens?)_*/|\.(?:snap|golden)\."
    r"|(?:^|/)templates?/.*\.(?!tsx?\Z)\w+\Z",
    re.I,
)
_WORD = re.compile(r"[^\W\d_]{3,}+")
_COMMENT = re.compile(r"(?:#|//|/\*|^[ +-][ \t]*+\*).*", re.M)
_LONG_COMMENT = re.compile(r"/\*(?!\*|.{0,300}\*/)|^.=(?:begin|end)", re.M)


def applies(file: FileChange) -> bool:
    """False where the hunks change a word that cannot be in a comment, as most changes to code do."""
    if file.status != "modified" or not _SOURCE.search(file.path):
        return False
    if is_vendored(file.path) or _DATA.search(file.path):
        return False
    old, new = (
        Counter(_WORD.findall(" ".join(t for _, t in side).lower()))
        for side in (file.removed(), file.added())
    )
    shown = "\n".join(line for hunk in file.hunks for line in hunk.lines)
    commented = set(_WORD.findall(" ".join(_COMMENT.findall(shown.lower()))))
    return ((old - new) + (new - old)).keys() <= commented or bool(_LONG_COMMENT.search(shown))


def prove(files: Sequence[FileVersions], change: Change) -> Iterator[str]:
    room = MAX_PARSED_BYTES
    for versions in files:
        sizes = len(versions.old), len(versions.new)
        if max(sizes) <= MAX_FILE_BYTES and (room := room - sum(sizes)) >= 0 and means_the_same(versions):
            yield versions.path


def means_the_same(versions: FileVersions) -> bool:
    from prgate.proofs.normal_form import normal_form  # loads the parsers

    if (texts := versions.texts()) is None or _preamble(versions.old) != _preamble(versions.new):
        return False
    if not _may_have_the_same_words(versions.path, *texts):
        return False
    old = normal_form(versions.path, texts[0])
    return old is not None and old == normal_form(versions.path, texts[1])


def _may_have_the_same_words(path: str, old: str, new: str) -> bool:
    """False if a word changes outside the comments. Lexing is some ten times quicker than parsing."""

    def words(text: str) -> Counter[str]:
        return Counter(_WORD.findall(text.lower()))

    before, after, language = words(old), words(new), language_of(path)
    if before == after or language is None:
        return True
    return before - words(" ".join(language.comments(old))) == after - words(" ".join(language.comments(new)))


def _preamble(data: bytes) -> bytes:
    """A byte order mark, and a `#!` line with its line end. The kernel reads these to the byte."""
    found = re.match(rb"(?:\xef\xbb\xbf)?(?:#![^\n]*+)?", data)
    return found[0] if found else b""
