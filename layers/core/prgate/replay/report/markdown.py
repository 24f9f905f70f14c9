"""The report as Markdown, safe to paste into a comment: it mentions nobody and loads nothing."""

import re
from collections.abc import Iterator, Sequence

from prgate.render.text import code, prose
from prgate.replay.report.blocks import PullList, TextTable
from prgate.replay.report.risk_schema import RiskReport
from prgate.replay.report.schema import ReplayReport
from prgate.replay.report.sections import document

_FIGURES = re.compile(r"(?:[\d\s.,%()$/]|n/a|of|ms|and)*")


def markdown(report: ReplayReport | RiskReport) -> str:
    text = document(report)
    head = text.head
    parts = [
        f"# prgate on {code(report.repo)}",
        head.lead and _words(head.lead),
        _words(text.subtitle),
        "\n".join(f"- **{figure}** {words}" for figure, words in head.figures),
        f"**{head.advice}.** {_words(head.why)}",
    ]
    for section in text.sections:
        parts.append(f"## {section.title}")
        for block in section.shown:
            if isinstance(block, TextTable):
                parts.append(_table(block))
            elif isinstance(block, PullList):
                parts += _listing(block)
            elif isinstance(block, list):
                parts.append("\n".join(f"- {_words(item)}" for item in block))
            else:
                parts.append(_words(block))
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(table: TextTable) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(_words(cell).replace("|", r"\|") for cell in cells) + " |"

    rule = "|" + "".join("---|" if at < table.words else "---:|" for at in range(len(table.headings)))
    return "\n".join([line(table.headings), rule, *map(line, table.rows)])


def _listing(listing: PullList) -> Iterator[str]:
    yield f"{_words(listing.title)} ({len(listing.pulls):,}):"
    yield "\n".join(
        f"- {code(pull.name)} {code(pull.title)}: {_words(remark)}" for pull, remark in listing.pulls
    )


def _words(text: str) -> str:
    return text if _FIGURES.fullmatch(text) else prose(text, 2000)
