"""The seam between a pull request's text and everything that leaves the process."""

from dataclasses import dataclass
from typing import NewType

from prgate.domain.change import FileChange

# Text with its secrets masked. Only `prgate.masking` makes it from a pull request's text;
# elsewhere, wrap nothing but our own words and text that is already masked.
Masked = NewType("Masked", str)


@dataclass(frozen=True, slots=True)
class MaskedChange:
    """Every hunk keeps its lines and their numbers. Paths are as they were: mask one before it is sent."""

    title: Masked
    description: Masked
    issue_titles: tuple[Masked, ...]
    files: tuple[FileChange, ...]
