"""What a report is made of. All of it is plain text, which each renderer escapes in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from prgate.replay.assessment import percent
from prgate.replay.report.schema import PullRow

NONE = "n/a"
Plot = Literal["thresholds", "tradeoff", "scores", "risk"]


@dataclass(frozen=True, slots=True)
class TextTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many columns, from the left, hold words and not figures


@dataclass(frozen=True, slots=True)
class PullList:
    """Pull requests, which a renderer may fold away or cut short."""

    title: str
    pulls: Sequence[tuple[PullRow, str]]


Block = str | TextTable | PullList | list[str]


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: Sequence[Block]
    plots: Sequence[Plot] = ()

    @property
    def shown(self) -> list[Block]:
        """The blocks that are not empty."""
        return [
            block
            for block in self.blocks
            if (
                block.rows
                if isinstance(block, TextTable)
                else block.pulls
                if isinstance(block, PullList)
                else block
            )
        ]


@dataclass(frozen=True, slots=True)
class Headline:
    advice: str
    why: str
    figures: Sequence[tuple[str, str]]
    enforce: bool
    lead: str = ""  # the sentence that opens the report


@dataclass(frozen=True, slots=True)
class Document:
    subtitle: str
    head: Headline
    sections: Sequence[Section]


def share(part: int, whole: int) -> str:
    return percent(part / whole) if whole else NONE


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.6f}".rstrip("0")


def part_of(part: int, whole: int) -> str:
    return f"{part:,} ({share(part, whole)})" if whole else "0"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def counts_of(*numbers: int) -> list[str]:
    return [f"{number:,}" for number in numbers]


def figure(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2f}"
