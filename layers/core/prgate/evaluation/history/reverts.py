"""Which pull requests were reverted, by what later commits and pull requests say of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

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
_QUOTED_NUMBER = re.compile(r"^Merge pull request #(\d{1,9})|\(#(\d{1,9})\)$")


@dataclass(frozen=True, slots=True)
class Landing:
    """Something that arrived on a branch: a pull request with all of its commits, or one commit."""

    name: str
    at: datetime
    number: int | None
    title: str
    shas: Sequence[str]
    messages: Sequence[str]


def find_reverts(landings: Sequence[Landing], repo: str) -> dict[int, Landing]:
    """By the place of each reverted landing, the first to revert it or one of its commits. Oldest first."""
    earlier = _Earlier(landings, repo)
    reverts: dict[int, Landing] = {}
    for place, landing in enumerate(landings):
        for message in landing.messages:
            for target in earlier.named_in(message, landing):
                if not _restores(landing, landings[target]):
                    reverts.setdefault(target, landing)
        earlier.add(place)
    return reverts


class _Earlier:
    def __init__(self, landings: Sequence[Landing], repo: str) -> None:
        self._landings = landings
        self._repo = repo.partition("/")[2].lower()  # an owner changes when a project moves
        self._by_sha: dict[str, list[tuple[str, int]]] = {}
        self._by_number: dict[int, int] = {}
        self._by_title: dict[str, int] = {}

    def add(self, place: int) -> None:
        landing = self._landings[place]
        for sha in landing.shas:
            self._by_sha.setdefault(sha[:7], []).append((sha, place))
        if landing.number:
            self._by_number[landing.number] = place
        self._by_title[landing.title] = place

    def named_in(self, message: str, landing: Landing) -> Iterator[int]:
        if "revert" not in message.lower():
            return
        lines = [line[:_MAX_LINE].strip() for line in message.splitlines()]
        shas = [sha.lower() for sha in _NAMED_COMMIT.findall(message)]
        if any(own.startswith(sha) for sha in shas for own in landing.shas):
            return  # a second thought within one branch
        found = [at for sha in shas for full, at in self._by_sha.get(sha[:7], ()) if full.startswith(sha)]
        numbers = [*map(int, _BUTTON.findall(lines[0])), *self._numbers(lines)]
        found += [self._by_number[number] for number in numbers if number in self._by_number]
        yield from found
        if not found and (prefix := _SUBJECT.match(lines[0])):
            yield from self._quoted(lines[0][prefix.end() :])

    def _numbers(self, lines: list[str]) -> Iterator[int]:
        for line in lines:
            named = _NAMED_PULL.match(line)
            if named and (not (named["repo"] and self._repo) or named["repo"].lower() == self._repo):
                yield int(named["number"])

    def _quoted(self, rest: str) -> Iterator[int]:
        """`rest` is such as `"Add a cache (#12)" (#15)`, where 15 is the revert's own number."""
        if bare := _NAMED_PULL.match("revert " + rest):
            quoted, number = "", bare["number"] if not bare["repo"] else None
        else:
            quoted = rest[1:].rpartition('"')[0] if rest.startswith('"') else ""
            inner = _QUOTED_NUMBER.search(quoted)
            number = inner and (inner[1] or inner[2])
        if number and int(number) in self._by_number:
            yield self._by_number[int(number)]
        elif quoted and quoted in self._by_title:
            yield self._by_title[quoted]


def _restores(landing: Landing, target: Landing) -> bool:
    """Whether the same landing also undid its own revert."""
    subjects = [message.partition("\n")[0] for message in target.messages]
    again = [
        f'{verb} "{subject}' for subject in subjects if subject for verb in ('Revert "Revert', "Reapply")
    ]
    return any(words in message for message in landing.messages for words in again)
