"""A credential on an added line. Whatever is masked there is reported, so the two never disagree."""

from collections.abc import Iterator

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.masking import added_secrets


def find_secrets(change: Change) -> Iterator[Fact]:
    previous = None
    for path, line, kind in added_secrets(change):
        # The many lines of one key are one fact.
        if kind != "private-key" or previous != (path, line - 1, kind):
            yield Fact(kind="secret", path=path, line=line, detail=kind)
        previous = path, line, kind
