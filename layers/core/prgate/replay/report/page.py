"""The report as one HTML file, which loads nothing and runs nothing."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from prgate.render.text import printable
from prgate.replay.report.blocks import PullList, TextTable
from prgate.replay.report.plots import plot
from prgate.replay.report.risk_schema import RiskReport
from prgate.replay.report.schema import ReplayReport
from prgate.replay.report.sections import document


def page(report: ReplayReport | RiskReport) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.filters["split_at_code"] = re.compile(r"`([^`]+)`").split
    environment.tests["table"] = lambda block: isinstance(block, TextTable)
    environment.tests["listing"] = lambda block: isinstance(block, PullList)
    text = document(report)
    return environment.get_template("page.html").render(
        report=report,
        head=text.head,
        subtitle=text.subtitle,
        sections=text.sections,
        plot=plot,
    )
