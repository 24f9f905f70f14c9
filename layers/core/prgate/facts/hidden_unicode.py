"""Facts about invisible and bidirectional characters, which can make code look different from what runs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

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
_MAX_RUNS = 100  # that are compared on one line

_Place = tuple[str, str, str]


def find_hidden_unicode(change: Change) -> Iterator[Fact]:
    files = [f for f in change.files if not all(line.isascii() for hunk in f.hunks for line in hunk.lines)]
    # A run is not new if a removed line had it beside the same letters, on either side.
    had: Counter[_Place] = Counter()
    for file in files:
        for _, places, _ in _misleading_in(file.old_path, file.removed()):
            had.update(places)
    for file in files:
        reported = 0
        for line, places, character in _misleading_in(file.path, file.added()):
            if same := [place for place in places if had[place] > 0]:
                had.subtract(same)
            elif line != reported:
                reported = line
                yield Fact(kind="hidden_unicode", path=file.path, line=line, detail=_name_of(character))
    for file in change.files:
        if file.status in ("added", "renamed"):
            for _, character in islice(_misleading(file.path, prose=False), 1):
                detail = f"{_name_of(character)} in the file's name"
                yield Fact(kind="hidden_unicode", path=file.path, detail=detail)


def _misleading_in(path: str, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[_Place], str]]:
    prose = is_prose(path) or is_translation(path)
    for line, text in lines:
        runs = _misleading(text.removeprefix("\ufeff") if line == 1 else text, prose=prose)
        for index, (run, character) in enumerate(islice(runs, _MAX_RUNS + 1)):
            yield line, _places(run) if index < _MAX_RUNS else [_rest(run)], character


def _misleading(text: str, *, prose: bool) -> Iterator[tuple[re.Match[str], str]]:
    """Each run of hidden characters that has no ordinary use, with the first such character in it."""
    if text.isascii() or not _HIDDEN.search(text):
        return
    right_to_left = bool(_RIGHT_TO_LEFT.search(text))
    for run in _HIDDEN.finditer(text):
        suspects = (c for c in run[0] if len(run[0]) >= _PAYLOAD or _misleads(c, prose, right_to_left))
        if not _ordinary(run) and (character := next(suspects, None)):
            yield run, character


def _rest(run: re.Match[str]) -> _Place:
    """The line from this run to its last one. It is not read run by run, so all of it must match."""
    rest = run.string[run.start() :]
    last = _HIDDEN.search(rest[::-1])
    return rest[: len(rest) - (last.start() if last else 0)], "rest", ""


def _places(run: re.Match[str]) -> list[_Place]:
    before, after = run.string[max(run.start() - 12, 0) : run.start()], run.string[run.end() : run.end() + 12]
    before, after = (re.sub(r"\W", "", side) for side in (before, after))
    return [(run[0], "after", before[-3:]), (run[0], "before", after[:3])]


def _name_of(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, 'unassigned').lower()}"


def _ordinary(run: re.Match[str]) -> bool:
    found = _ORDINARY.match(run.string, run.start())
    return found is not None and found.end() == run.end()


def _misleads(character: str, prose: bool, right_to_left: bool) -> bool:
    if character in _OVERRIDES or "\U000e0000" <= character <= "\U000e007f":
        return True
    if character in _EMBEDDINGS:
        return not (prose and right_to_left)
    return not (prose or (character in _DIRECTION_MARKS and right_to_left))
