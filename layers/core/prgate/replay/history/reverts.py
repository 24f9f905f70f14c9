"""Which pull requests were reverted, by what later commits and pull requests say of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

_MAX_LINE = 1000
_NAMED_COMMIT = re.compile(r"this\s+reverts\s+(?:merge\s+)?commits?\s+([0-9a-f]{7,64})\b", re.IGNORECASE)
# `Revert "`, `revert: ` and `fix(ui): revert `, but not `Reverted` or `Don't revert`.
_SUBJECT = re.compile(r"(?:\w+(?:\([^()]*\))?!?: )?revert(?:\([^()]*\))?:? ", re.IGNORECASE)
_NAMED_PULL = re.compile(
    r"(?:this (?:pr |commit )?)?reverts?:? (?:pr |pull request )?"
    r"(?:https?://[^/\s]+/)?(?:[\w.-]+/(?P<repo>[\w.-]+))?(?:#|/pull/)(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)
_BUTTON = re.compile(r"Merge pull request #\d+ from [^/\s]+/revert-(\d{1,9})-")
_RESTORED = re.compile(r'(?:Revert "Revert|Reapply) "(.*)')
_NUMBER = re.compile(r"(?<![\w/])#(\d{1,9})\b")
_SHA = re.compile(r"\b[0-9a-f]{7,64}\b")
_QUOTED_NUMBER = re.compile(r"^Merge pull request #(\d{1,9})|\(#(\d{1,9})\)$")


@dataclass(frozen=True, slots=True)
class Landing:
    """Something that arrived on a branch: a pull request with all of its commits, or one commit."""

    name: str
    at: datetime
    number: int | None
    title: str
    shas: Sequence[str]  # reverting any one of these reverts all of it
    messages: Sequence[str]
    parts: Sequence[str] = ()  # the commits of its branch


class _Target(NamedTuple):
    place: int
    part: str | None = None


def find_reverts(landings: Sequence[Landing], repo: str) -> dict[int, Landing]:
    """By the place of each reverted landing, the one that reverted it. `landings` are oldest first.

    A branch counts as reverted once half of its commits are. Fewer is only a correction.
    """
    earlier = _LandingIndex(landings, repo)
    undone: dict[int, set[str]] = defaultdict(set)
    reverts: dict[int, Landing] = {}
    for place, landing in enumerate(landings):
        restoring = [subject for text in landing.messages for subject in _RESTORED.findall(text)]
        for target, part in (claim for text in landing.messages for claim in earlier.named_in(text, landing)):
            if _restores(restoring, landings[target]):
                continue
            if part:
                undone[target].add(part)
            if not part or 2 * len(undone[target]) >= len(landings[target].parts):
                reverts.setdefault(target, landing)
        earlier.add(place)
    return reverts


class _LandingIndex:
    def __init__(self, landings: Sequence[Landing], repo: str) -> None:
        self._landings = landings
        self._repo = repo.partition("/")[2].lower()  # an owner changes when a project moves
        self._by_sha: dict[str, list[tuple[str, _Target]]] = defaultdict(list)
        self._by_number: dict[int, _Target] = {}
        self._by_title: dict[str, _Target] = {}

    def add(self, place: int) -> None:
        landing, whole = self._landings[place], _Target(place)
        for sha in (*landing.shas, *landing.parts):
            self._by_sha[sha[:7]].append((sha, whole if sha in landing.shas else _Target(place, sha)))
        if landing.number:
            self._by_number[landing.number] = whole
        if landing.title:
            self._by_title[landing.title] = whole

    def named_in(self, message: str, landing: Landing) -> list[_Target]:
        if "revert" not in message.lower():
            return []
        lines = [line[:_MAX_LINE].strip() for line in message.strip().splitlines()]
        shas = [sha.lower() for sha in _NAMED_COMMIT.findall(message)]
        if any(own.startswith(sha) for sha in shas for own in landing.parts):
            return []  # a branch reverts one of its own commits
        numbers = [*_BUTTON.findall(lines[0]), *self._named_pulls(lines)]
        found = [*self._commits(shas), *self._pulls(numbers)]
        prefix = _SUBJECT.match(lines[0])
        return found if found or not prefix else self._in_subject(lines[0][prefix.end() :])

    def _commits(self, shas: Iterable[str]) -> list[_Target]:
        return [
            claim for sha in shas for full, claim in self._by_sha.get(sha[:7], ()) if full.startswith(sha)
        ]

    def _pulls(self, numbers: Iterable[str]) -> list[_Target]:
        return [self._by_number[number] for number in map(int, numbers) if number in self._by_number]

    def _named_pulls(self, lines: list[str]) -> Iterator[str]:
        for line in lines:
            named = _NAMED_PULL.match(line)
            if named and (not (named["repo"] and self._repo) or named["repo"].lower() == self._repo):
                yield named["number"]

    def _in_subject(self, rest: str) -> list[_Target]:
        """`rest` is such as `"Add a cache (#12)" (#15)`, where 15 is the revert's own number."""
        if rest.startswith('"'):
            title = rest[1:].rpartition('"')[0]
            found = self._pulls(merge or squash for merge, squash in _QUOTED_NUMBER.findall(title))
        else:
            title = _QUOTED_NUMBER.sub("", rest).strip()
            found = self._pulls(_NUMBER.findall(rest)[:1]) or self._commits(_SHA.findall(rest))
        return found or ([self._by_title[title]] if title in self._by_title else [])


def _restores(restoring: Sequence[str], target: Landing) -> bool:
    """Whether the same landing also undid its own revert."""
    subjects = (message.partition("\n")[0] for message in target.messages if message)
    return bool(restoring) and any(text.startswith(subject) for subject in subjects for text in restoring)
