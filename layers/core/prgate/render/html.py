"""Renders a judgment as one self-contained HTML page."""

import hashlib
import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from prgate.domain.questions import Question
from prgate.domain.record import Record, View
from prgate.domain.referee import Finding
from prgate.domain.review import ReviewFinding
from prgate.policy.basis import valid_proofs
from prgate.policy.risk import why_never_low_risk
from prgate.render import tests_report, wording
from prgate.render.diff_view import listings, marks_elsewhere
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
    environment.globals |= {
        "wording": wording,
        "tests_report": tests_report,
        "in_force": in_force,
        "prompt_for": _prompt_for,
        "valid_proofs": valid_proofs,
        "why_never_low_risk": why_never_low_risk,
    }
    environment.filters |= {
        "as_json": lambda body: json.dumps(body, indent=2, ensure_ascii=False),
        "anchor": lambda path: "file-" + hashlib.sha256(printable(path).encode()).hexdigest()[:12],
        "runnable": _runnable,
        "exact": _exact,
    }
    return environment


def in_force(record: Record, question: Question) -> Question:
    """The question with the thresholds that apply to this change, whose facts can make one stricter."""
    return question.given({fact.kind for fact in record.facts})


def _prompt_for(path: str) -> str:
    if path.endswith(".py"):
        return "python"
    return "TZ=UTC node" if path.endswith((".js", ".mjs", ".cjs")) else "TZ=UTC npx tsx"


def _visible(value: Any) -> Any:
    """Shows control characters as escapes. HTML escaping alone would let a bidi control reorder the text."""
    if type(value) is not str:
        return value
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in value.split("\n"))


def _exact(text: str) -> Markup:
    """For the user's own file, which they copy back: every character stays as it is."""
    return escape(text).replace("\r", Markup("&#13;"))


def _runnable(found: Finding | ReviewFinding) -> str:
    """The set-up and the call. Python's prompt needs an empty line to end an indented block."""
    setup = found.setup.rstrip("\n")
    gap = "\n\n" if setup.rpartition("\n")[2][:1].isspace() else "\n"
    return f"{setup}{gap}{found.call}" if setup else found.call


def document(view: View) -> str:
    return templates().get_template("document.html").render(context(view))


def context(view: View) -> dict[str, Any]:
    return {
        "view": view,
        "record": view.record,
        "listings": listings(view),
        "elsewhere": marks_elsewhere(view.record),
        "tuning": None,
    }
