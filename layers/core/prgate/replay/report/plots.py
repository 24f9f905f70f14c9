"""The page's plots, as SVG that takes its colours and its font from the page."""

import io
import re
from collections.abc import Callable
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from prgate.replay.report.blocks import Plot
from prgate.replay.report.risk_schema import RiskReport
from prgate.replay.report.schema import ReplayReport, Threshold
from prgate.replay.report.sections import class_scores

# Placeholder colours. They become the page's variables, so a plot follows its theme.
_GOOD, _BAD, _INK, _MUTED, _GRID = "#000001", "#000002", "#000003", "#000004", "#000005"
_VARIABLES = {_GOOD: "good", _BAD: "bad", _INK: "ink", _MUTED: "muted", _GRID: "line"}
# Small enough that the text is 11 px or more when the plot fills a phone's width.
_INCHES = (4.2, 3.7)
_MARK: dict[str, Any] = {"color": _MUTED, "linewidth": 1, "linestyle": (0, (3, 3))}


def plot(name: Plot, report: ReplayReport | RiskReport) -> tuple[str, str]:
    """The SVG element, and what it shows in words."""
    draw, words = _PLOTS[name]
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name, "font.size": 11}):
        figure = Figure(figsize=_INCHES)
        figure.subplots_adjust(left=0.19, right=0.93, bottom=0.15, top=0.8)
        axes = figure.add_subplot()
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.set_xlim(0, 1)
        draw(axes, report)
        _style(axes)
        buffer = io.StringIO()
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", transparent=True, metadata=blank)
    return _inline(buffer.getvalue()), words


def _inline(svg: str) -> str:
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r' (?:xmlns(?::\w+)?|version)="[^"]*"| (?:width|height)="[\d.]+pt"', "", svg)
    svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", svg, flags=re.DOTALL)
    for colour, variable in _VARIABLES.items():
        svg = svg.replace(colour, f"var(--{variable})")
    return svg


def _style(axes: Axes) -> None:
    for line in axes.lines:  # or one that runs along an edge is half as wide
        line.set_clip_on(False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_MUTED)
    axes.grid(axis="y", color=_GRID)
    axes.set_axisbelow(True)
    axes.tick_params(length=0, pad=5, labelcolor=_MUTED)
    axes.xaxis.label.set_color(_MUTED)
    axes.yaxis.label.set_color(_MUTED)
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.2, 1.07),
        ncols=2,
        frameon=False,
        labelcolor=_INK,
        handlelength=1.4,
        columnspacing=1.2,
    )


def _shares(rows: list[Threshold], report: ReplayReport) -> tuple[list[float], list[float]]:
    gate = report.answer.gate
    return (
        [row.false_approvals / gate.negatives for row in rows],
        [row.true_approvals / gate.positives for row in rows],
    )


def _mark(axes: Axes, at: float, words: str, *, left: bool = False) -> None:
    axes.axvline(at, **_MARK)
    side: dict[str, Any] = {"xytext": (-3 if left else 3, 1), "ha": "right" if left else "left"}
    axes.annotate(
        words,
        (at, 1),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        color=_MUTED,
        **side,
    )


def _thresholds(axes: Axes, report: ReplayReport) -> None:
    bad, good = _shares(report.thresholds, report)
    steps = [row.at for row in report.thresholds]
    axes.plot(steps, good, color=_GOOD, linewidth=2, label="Positives approved")
    axes.plot(steps, bad, color=_BAD, linewidth=2, label="False approvals")
    axes.axhline(report.answer.max_false_approve, **_MARK)
    axes.text(0.01, report.answer.max_false_approve + 0.015, "the limit", color=_MUTED)
    if fit := report.answer.fit:
        _mark(axes, fit.approve_at, "fitted", left=fit.approve_at > 0.85)
    axes.set(xlabel="approve_at", ylim=(0, 1.02))


def _tradeoff(axes: Axes, report: ReplayReport) -> None:
    axes.plot([0, 1], [0, 1], color=_GRID, linewidth=1)
    axes.plot(*_shares(report.thresholds, report), color=_GOOD, linewidth=2, label="The score")
    bad, good = _shares(report.size_thresholds, report)
    axes.plot([0, *bad], [0, *good], color=_MUTED, linewidth=2, label="Size alone")
    gate = report.answer.gate
    point = gate.false_approvals / gate.negatives, gate.true_approvals / gate.positives
    axes.plot(*point, "o", color=_INK, label="With every rule")
    _mark(axes, report.answer.max_false_approve, "the limit")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="False approvals", ylabel="Positives approved", ylim=(0, 1.02))


def _scores(axes: Axes, report: ReplayReport) -> None:
    for label, colour in (("positive", _GOOD), ("negative", _BAD)):
        if scores := class_scores(report, label):
            weights, name = [1 / len(scores)] * len(scores), f"{label.title()}s ({len(scores):,})"
            edges: dict[str, Any] = {"edgecolor": colour, "facecolor": (colour, 0.25), "linewidth": 1.5}
            axes.hist(scores, 25, range=(0, 1), weights=weights, histtype="stepfilled", label=name, **edges)
    if fit := report.answer.fit:
        axes.axvline(fit.approve_at, **_MARK, label="approve_at")
        if fit.deny_at >= 0:
            axes.axvline(fit.deny_at, color=_MUTED, linewidth=1, linestyle=":", label="deny_at")
    axes.set(xlabel="Score", ylabel="Share of the class")


def _risk(axes: Axes, report: RiskReport) -> None:
    gate = report.answer.gate
    # The baseline is dotted and on top, so that both curves show where they coincide.
    curves = (
        (report.thresholds, _GOOD, "-", "Proofs and risk"),
        (report.size_thresholds, _BAD, ":", "Baseline"),
    )
    for points, colour, style, name in curves:
        # A share of fewer than 20 pull requests is noise.
        shown = [point for point in points if point.approved >= min(20, points[-1].approved)]
        approved, wrong = [p.approved / gate.pulls for p in shown], [p.wrong / p.approved for p in shown]
        axes.plot(approved, wrong, color=colour, linewidth=2, linestyle=style, label=name)
    if gate.approved:
        axes.plot(gate.approved / gate.pulls, gate.wrong / gate.approved, "o", color=_INK, label="The fit")
    axes.axhline(report.answer.max_fixed, **_MARK)
    axes.annotate("the aim", (0.01, report.answer.max_fixed), color=_MUTED, va="bottom")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    axes.set(xlabel="Pull requests approved", ylabel="Of those, went wrong")
    axes.set_ylim(0, max(axes.get_ylim()[1], 1.15 * report.answer.max_fixed))


_PLOTS: dict[Plot, tuple[Callable[[Axes, Any], None], str]] = {
    "risk": (_risk, "The newer pull requests, as the limit rises. Down and to the right is better."),
    "thresholds": (_thresholds, "The share of each class that is approved, as the threshold rises."),
    "tradeoff": (_tradeoff, "Approvals against false approvals. Up and to the left is better."),
    "scores": (_scores, "Scores over all of the judged history. The less they overlap, the better."),
}
