"""The report as one HTML file, which loads nothing and runs nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from prgate.render.text import printable
from prgate.replay.report.blocks import Listing, Table
from prgate.replay.report.figures import Report
from prgate.replay.report.outline import headline, sections, subtitle
from prgate.replay.report.plots import plot


def page(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["listing"] = lambda block: isinstance(block, Listing)
    return environment.get_template("page.html").render(
        report=report,
        head=headline(report),
        subtitle=subtitle(report),
        sections=list(sections(report)),
        plot=plot,
    )
