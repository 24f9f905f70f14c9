"""The text and tables of the `--labels fixed` report, shared by the renderers."""

from collections.abc import Iterator

from prgate.domain.risk import RiskFeature, RiskFit
from prgate.replay.assessment import at_most, percent
from prgate.replay.history.labels import FIX_WINDOW
from prgate.replay.report.blocks import (
    NONE,
    Document,
    Headline,
    PullList,
    Section,
    TextTable,
    counted,
    counts_of,
    dollars,
    figure,
    part_of,
    share,
)
from prgate.replay.report.risk_schema import Approvals, RiskReport
from prgate.replay.report.schema import PullRow
from prgate.replay.risk_fit import MANY_LINES, lines_within

_FEATURES: dict[RiskFeature, str] = {
    "changes_code": "1 if any code or configuration changes without a proof",
    "changed_lines": "ln(1 + lines added to or removed from those files)",
    "files": "ln(1 + the number of those files)",
    "needs_fix": "the model's chance that it will need a fix",
    "breaks": "the model's chance that it breaks something",
    "witness": "1 if the referee found a change of behaviour",
}
_HEADINGS = ("Approved", "Of those, went wrong", "95% bound")


def risk_document(report: RiskReport) -> Document:
    days = [pull.closed_at for pull in report.pulls]
    span = f", merged from {min(days):%Y-%m-%d} to {max(days):%Y-%m-%d}" if days else ""
    subtitle = (
        f"{counted(len(days), 'pull request')}{span}. One went wrong if it was reverted, or if a fix "
        f"changed its code within {FIX_WINDOW.days} days."
    )
    return Document(subtitle, _headline(report), list(_sections(report)))


def _headline(report: RiskReport) -> Headline:
    answer, gate, everything = report.answer, report.answer.gate, report.answer.everything
    aim, which = percent(answer.max_fixed), counted(gate.pulls, "newer " * bool(answer.fit) + "pull request")
    usual = share(everything.wrong, everything.pulls)
    if not gate.pulls:
        lead = f"No pull request has {FIX_WINDOW.days} days of history after it and could be judged"
    elif not gate.approved:
        lead = f"prgate would approve none of {which}, of which {usual} were fixed or reverted later"
    else:
        lead = (
            f"prgate would approve {share(gate.approved, gate.pulls)} of {which}, and "
            f"{share(gate.wrong, gate.approved)} of those (at most {at_most(gate.wrong_bound)}) were fixed "
            f"or reverted later, against {usual} of all"
        )
    if answer.unwritable:
        advice, why = "Do not approve on risk yet", f"{answer.unwritable.replace('there', 'There', 1)}."
    elif not gate.approved:
        advice, why = "Do not approve on risk", f"No kind of change here goes wrong as seldom as {aim}."
    elif answer.enforce:
        advice, why = "Enforce", f"Even the 95% upper bound is within the aim of {aim}."
    elif gate.wrong <= answer.max_fixed * gate.approved:
        advice = "Try it in shadow mode"
        why = f"The share that went wrong is within the aim of {aim}, but too few were approved to be sure."
    else:
        advice, why = "Do not enforce", f"The share that went wrong is above the aim of {aim}."
    why += f" {_in_practice(answer.fit)}" if answer.fit else ""
    why += f" The run stopped early: {report.stopped}." if report.stopped else ""
    return Headline(advice, why, [], answer.enforce, f"{lead}; next, {report.next_step}.")


def _in_practice(fit: RiskFit) -> str:
    """What the limit comes to in lines, and what storing it costs a team that has a model."""
    if not (lines := lines_within(fit, fit.limit)):
        return (
            "No edit of code is low risk here, however small: once the fit is stored, `high_risk` holds "
            "each one that has no proof, even if a model would approve it."
        )
    if lines == MANY_LINES:
        return f"Even {counted(lines, 'changed line')} in one file of code are low risk here."
    return (
        f"Low risk here means up to {counted(lines, 'changed line')} in one file of code, besides tests and "
        "docs. Once the fit is stored, `high_risk` holds larger changes, even if a model would approve them."
    )


def _sections(report: RiskReport) -> Iterator[Section]:
    if report.answer.gate.pulls:
        yield _approvals(report)
    rows: list[tuple[str, ...]]
    if report.repos[1:]:
        rows = [
            (
                r.repo,
                f"{r.gate.pulls:,}",
                share(r.everything.wrong, r.gate.pulls),
                *_cells(r.gate)[:2],
                *_cells(r.size_baseline)[:2],
            )
            for r in report.repos
        ]
        headings = ("Repository", "Newer", "All: wrong", "Approved", "Wrong", "Baseline", "Wrong")
        yield Section("Each repository", [TextTable(headings, rows)])
    if fit := report.answer.fit:
        yield from (_tradeoff(report, fit), _estimate(report, fit))
    if report.model:
        yield _model(report)
    if report.rules or report.never_low_risk:
        rows = [(rule.rule, *counts_of(rule.pulls, rule.negatives, rule.alone)) for rule in report.rules]
        refused = [(why, f"{count:,}") for why, count in report.never_low_risk.items()]
        yield Section(
            "What holds the rest",
            [
                TextTable(("Rule", "Fired on", "Went wrong", "No other rule fired"), rows),
                TextTable(("Under the limit, but never approved on risk", "Pull requests"), refused),
            ],
        )
    yield Section("What this cannot show", [report.limits])


def _cells(counts: Approvals | None) -> tuple[str, str, str]:
    if counts is None or not counts.approved:
        return "0" if counts else NONE, NONE, NONE
    approved, wrong = part_of(counts.approved, counts.pulls), part_of(counts.wrong, counts.approved)
    return approved, wrong, at_most(counts.wrong_bound)


def _approvals(report: RiskReport) -> Section:
    answer, lines = report.answer, report.answer.baseline_lines
    rows = [("prgate", *_cells(answer.gate))]
    said = "With no fit, only proofs approve, and every pull request that was judged is counted."
    if answer.fit and lines is not None:
        size = f"up to {counted(lines, 'added line')} of code" if lines >= 0 else "no size is safe"
        rows += [
            ("- on proof", *_cells(answer.by_proof)),
            ("- on low risk", *_cells(answer.by_risk)),
            (f"Baseline: {size}", *_cells(answer.size_baseline)),
        ]
        said = (
            f"Fitted on the older {counted(answer.fitted_on.pulls, 'pull request')}, of which "
            f"{answer.fitted_on.wrong:,} went wrong, and tested on the newer ones. The {FIX_WINDOW.days} "
            f'days between them are in neither. The figures assume low_risk = "{answer.low_risk}". '
            "The baseline is a plain limit on added lines, for comparison. It ignores removed lines and "
            "keeps no safety margin, so it can approve more."
        )
    rows.append(("Approving everything", *_cells(answer.everything)))
    approved = (p for p in report.pulls if p.part == "newer" and p.basis in ("proof", "risk"))
    wrong = [(pull, _what_happened(pull)) for pull in approved if pull.label == "negative"]
    table = TextTable(("Decided by", *_HEADINGS), rows)
    return Section("The approvals", [said, table, PullList("Approved, and went wrong", wrong)])


def _what_happened(pull: PullRow) -> str:
    return (
        f"reverted by {pull.reverted_by}" if pull.reverted_by else f"fixed by {(pull.fixed_by or '')[:120]}"
    )


def _tradeoff(report: RiskReport, fit: RiskFit) -> Section:
    pulls, rows = report.answer.gate.pulls, []
    for limit in sorted({0.01, 0.02, 0.03, 0.05, 0.1, 0.2, fit.limit}):
        if point := next((p for p in reversed(report.thresholds) if p.at <= limit), None):
            name = percent(limit) + " (fitted)" * (limit == fit.limit)
            bar = "█" * round(20 * point.approved / pulls)
            lines = lines_within(fit, limit)
            size = f"{lines:,}{' or more' * (lines == MANY_LINES)}"
            counts = part_of(point.approved, pulls), part_of(point.wrong, point.approved)
            rows.append((name, bar, *counts, size))
    said = (
        "The limit is the highest risk that one change may have, and the aim is for the mean of all "
        "approvals. A higher `--max-fixed` raises both: more are approved, and more of those go wrong."
    )
    table = TextTable(("Limit", "", *_HEADINGS[:2], "Lines in one file"), rows, words=2)
    return Section("The trade-off", [said, table], ("risk",) if report.thresholds else ())


def _estimate(report: RiskReport, fit: RiskFit) -> Section:
    said = (
        f"A change's log-odds of going wrong are {fit.bias:g}, plus each feature times its weight. On the "
        f"newer pull requests its AUC is {figure(report.answer.auc)}, and the baseline's is "
        f"{figure(report.answer.baseline_auc)}: 0.5 is luck, and 1 is perfect."
    )
    rows = [(name, _FEATURES[name], f"{weight:.2f}") for name, weight in fit.weights.items()]
    return Section("The estimate", [said, TextTable(("Feature", "Meaning", "Weight"), rows, words=2)])


def _model(report: RiskReport) -> Section:
    value, answer = report.model, report.answer
    assert value
    cost = f"its cost of {dollars(value.cost_usd)} for the newer pull requests"
    said = (
        f"The model earned {cost}: with it, the approvals tell good from bad better, beyond luck."
        if value.earned_its_cost
        else f"The model did not earn {cost}: the approvals are no better with it, beyond luck."
    )
    rows = [
        ("With the model", *_cells(answer.gate), figure(answer.auc)),
        ("With no model", *_cells(value.without), figure(value.auc_without)),
    ]
    return Section("What the model adds", [said, TextTable(("Decided", *_HEADINGS, "AUC"), rows)])
