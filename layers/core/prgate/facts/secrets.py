"""Facts about credentials on added lines. They come from the same scan that masks them."""

from collections.abc import Iterator

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.masking import added_secrets


def find_secrets(change: Change) -> Iterator[Fact]:
    previous = None
    for path, line, kind in added_secrets(change):
        # Report a private key once, not once for each of its lines.
        if kind != "private-key" or previous != (path, line - 1, kind):
            yield Fact(kind="secret", path=path, line=line, detail=kind)
        previous = path, line, kind
