"""Types for text whose secrets are masked. Only such text may leave the process."""

from dataclasses import dataclass
from typing import NewType

from prgate.domain.change import FileChange

# Only `prgate.masking` may make this from a pull request's text. Other code may wrap only
# prgate's own words, or text that is already masked.
Masked = NewType("Masked", str)


@dataclass(frozen=True, slots=True)
class MaskedChange:
    """Every hunk keeps its lines and their numbers. Paths are as they were: mask one before it is sent."""

    title: Masked
    description: Masked
    issue_titles: tuple[Masked, ...]
    files: tuple[FileChange, ...]
