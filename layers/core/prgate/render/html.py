"""Renders a judgment as one self-contained HTML page."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from prgate.domain.record import View
from prgate.render import wording
from prgate.render.diff_view import listings
from prgate.render.links import rule_url
from prgate.render.text import printable


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("prgate.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals |= {"wording": wording, "rule_url": rule_url}
    environment.filters["as_json"] = lambda body: json.dumps(body, indent=2, ensure_ascii=False)
    return environment


def _visible(value: Any) -> Any:
    """Shows control characters as escapes. HTML escaping alone would let a bidi control reorder the text."""
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def document(view: View) -> str:
    return templates().get_template("document.html").render(context(view))


def context(view: View) -> dict[str, Any]:
    return {"view": view, "record": view.record, "listings": listings(view), "tuning": None}
