"""Facts about invisible and bidirectional characters, which can make code look different from what runs."""

import re
import unicodedata
from collections.abc import Iterator

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.languages.roles import is_prose, is_translation

_OVERRIDES = "\u202d\u202e"
_EMBEDDINGS = "\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
_DIRECTION_MARKS = "\u061c\u200e\u200f"
_INVISIBLE = (
    "\u00ad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180e\u200b-\u200d\u2028\u2029\u2060-\u2064\u206a-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e01ef"
)
_HIDDEN = re.compile(f"[{_OVERRIDES}{_EMBEDDINGS}{_DIRECTION_MARKS}{_INVISIBLE}]+")
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f2\u0620-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_SHAPED = "\u0590-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af\ufb1d-\ufdff\ufe70-\ufefc"
_EMOJI = "\u00a9\u00ae\u203c\u2049\u2100-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Legitimate uses: one or two invisible characters beside an emoji, or beside a script that needs them.
_ORDINARY = re.compile(
    f"(?<=[{_SHAPED}])[\u200b-\u200d\u2060\u034f\u180b-\u180e]{{1,2}}"
    f"|[\u200b-\u200d](?=[{_SHAPED}])"
    f"|(?<=[{_EMOJI}])[\ufe0e\ufe0f\u200d]{{1,2}}"
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    "|(?<=\U0001f3f4)[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e007a]{1,4}\U000e007f"
    f"|(?<=[{_HAN}])[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_PAYLOAD = 8  # this many invisible characters in a row can hide a message, even in prose


def find_hidden_unicode(change: Change) -> Iterator[Fact]:
    for file in change.files:
        if file.status in ("added", "renamed") and (found := _first_hidden(file.path, prose=False)):
            yield Fact(kind="hidden_unicode", path=file.path, detail=f"{found} in the file's name")
        if all(line.isascii() for hunk in file.hunks for line in hunk.lines):
            continue
        prose = is_prose(file.path) or is_translation(file.path)
        for line, text in file.added():
            if found := _first_hidden(text.removeprefix("\ufeff") if line == 1 else text, prose=prose):
                yield Fact(kind="hidden_unicode", path=file.path, line=line, detail=found)


def _first_hidden(text: str, *, prose: bool) -> str | None:
    if text.isascii() or not _HIDDEN.search(text):
        return None
    right_to_left = bool(_RIGHT_TO_LEFT.search(text))
    for run in _HIDDEN.finditer(text):
        if _ordinary(run):
            continue
        for character in run[0]:
            if len(run[0]) >= _PAYLOAD or _misleads(character, prose, right_to_left):
                return f"U+{ord(character):04X} {unicodedata.name(character, 'unassigned').lower()}"
    return None


def _ordinary(run: re.Match[str]) -> bool:
    found = _ORDINARY.match(run.string, run.start())
    return found is not None and found.end() == run.end()


def _misleads(character: str, prose: bool, right_to_left: bool) -> bool:
    if character in _OVERRIDES or "\U000e0000" <= character <= "\U000e007f":
        return True
    if character in _EMBEDDINGS:
        return not (prose and right_to_left)
    return not (prose or (character in _DIRECTION_MARKS and right_to_left))
