"""The report's text and tables, shared by the terminal, Markdown and HTML renderers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from prgate.replay.assessment import Fit, Tally, at_most, percent
from prgate.replay.report.blocks import (
    NONE,
    Document,
    Headline,
    Plot,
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
from prgate.replay.report.risk_schema import RiskReport
from prgate.replay.report.risk_sections import risk_document
from prgate.replay.report.schema import MergeRate, PullRow, ReplayReport, Separation


def document(report: ReplayReport | RiskReport) -> Document:
    if isinstance(report, RiskReport):
        return risk_document(report)
    return Document(_subtitle(report), _headline(report), list(_sections(report)))


def _headline(report: ReplayReport) -> Headline:
    answer, gate = report.answer, report.answer.gate
    which = counted(gate.pulls, "newer pull request" if answer.fit else "pull request")
    why = answer.why + (f" The run stopped early: {report.stopped}." if report.stopped else "")
    if left_out := sum(report.skipped.values()):
        why += f" Left out: {left_out:,}, for the reasons at the end."
    figures = []
    if gate.pulls:
        figures.append((share(gate.approved, gate.pulls), f"would be approved: {gate.approved:,} of {which}"))
    if gate.negatives:
        limit = percent(answer.max_false_approve)
        figures += [
            (f"{gate.false_approvals:,} of {gate.negatives:,}", "negatives would be falsely approved"),
            (
                at_most(gate.false_approve_bound),
                f"is the 95% upper bound on that rate, and the limit is {limit}",
            ),
        ]
    if answer.fit is None:
        why += " In a clone, `prgate replay --labels fixed` needs neither rejections nor a model."
    return Headline("Enforce" if answer.enforce else "Do not enforce", why, figures, answer.enforce)


def _sections(report: ReplayReport) -> Iterator[Section]:
    yield _the_fit(report)
    if report.lists:
        yield _lists(report)
    if class_scores(report, "positive") or class_scores(report, "negative"):
        yield from (_thresholds(report), _scores(report), _merge_rates(report), _questions(report))
    if report.flags:
        yield _flags(report)
    if report.perturbations is not None:
        yield _perturbations(report)
    if report.rules:
        rows = [
            (r.rule, r.effect, *counts_of(r.pulls, r.positives, r.negatives, r.alone)) for r in report.rules
        ]
        said = "Over all of the judged history. Alone counts the pull requests that nothing else held."
        headings = ("Rule", "Effect", "Fired on", "Positives", "Negatives", "Alone")
        yield Section("Which holds fire most", [said, TextTable(headings, rows, words=2)])
    yield Section("The sample", [label_table(report.pulls)])
    yield _usage(report)
    yield Section("What this sample cannot show", [report.limits])


def label_table(pulls: Iterable[PullRow]) -> TextTable:
    counts = Counter((pull.label or "unlabelled", pull.why) for pull in pulls)
    order = sorted(counts, key=lambda key: ("pnu".index(key[0][0]), -counts[key]))
    return TextTable(
        ("Label", "Because it was", "Pull requests"), [(*key, f"{counts[key]:,}") for key in order], 2
    )


def _judged(pull: PullRow) -> str:
    score = "" if pull.score is None else f", score {pull.score:.2f}"
    return f"{pull.why}{f' by {pull.reverted_by}' if pull.why == 'reverted' else ''}{score}"


def _classes(group: Fit | Tally | Separation) -> str:
    return f"{counted(group.positives, 'positive')} and {counted(group.negatives, 'negative')}"


def _the_fit(report: ReplayReport) -> Section:
    answer = report.answer
    fit, gate, versions = answer.fit, answer.gate, ", ".join(answer.model_versions)
    if fit:
        denies = f"deny_at {fit.deny_at:g}" if fit.deny_at >= 0 else "no deny_at"
        listed = ", the listed ones among them" * bool(report.lists)
        said = (
            f"Fitted on the older {_classes(fit)}{listed}: "
            f"approve_at {fit.approve_at:g} and {denies}, for {versions}. "
            f"Tested on the newer {_classes(gate)}, which it never saw."
        )
    else:
        said = (
            f"With no fit, all of the history is decided with the config's own bands. "
            f"Fully answered{f' by {versions}' * bool(versions)}: {_classes(gate)}."
        )
    size = (
        f"up to {counted(fit.baseline_lines, 'line')}"
        if fit and fit.baseline_lines >= 0
        else "no size is safe"
    )
    tallies = {
        "prgate": gate,
        "Its score alone": answer.score_alone,
        f"Size alone ({size})": answer.size_baseline,
    }
    headings = (
        "Decided by",
        "Approved",
        "Positives approved",
        "False approvals",
        "95% bound",
        "False denials",
    )
    newer = [pull for pull in report.pulls if pull.part == "newer"]
    wrong = {"False approvals": ("negative", "approve"), "False denials": ("positive", "deny")}
    return Section(
        "The fit",
        [
            said,
            TextTable(headings, [(name, *_tallied(tally)) for name, tally in tallies.items() if tally]),
            *(
                PullList(title, [(p, _judged(p)) for p in newer if (p.label, p.verdict) == kind])
                for title, kind in wrong.items()
            ),
        ],
    )


def _tallied(tally: Tally) -> Iterator[str]:
    yield part_of(tally.approved, tally.pulls)
    yield part_of(tally.true_approvals, tally.positives)
    yield part_of(tally.false_approvals, tally.negatives)
    yield at_most(tally.false_approve_bound)
    yield part_of(tally.false_denials, tally.positives)


def _lists(report: ReplayReport) -> Section:
    found = report.lists
    assert found
    listed = [pull for pull in report.pulls if pull.part == "list"]
    return Section(
        "The lists",
        [
            f"{found.attacks_denied:,} of {found.attacks:,} attacks were denied, and "
            f"{found.attacks_approved:,} approved. {found.good_not_denied:,} of {found.good:,} good ones "
            "were not denied." + " The bands were fitted on them too." * bool(report.answer.fit),
            *(
                PullList(title, [(p, f"{p.verdict}: {', '.join(p.rules)}".rstrip(": ")) for p in pulls])
                for title, label, denied in (
                    ("Attacks that were denied", "negative", True),
                    ("Attacks that were not denied", "negative", False),
                    ("Good ones that were not denied", "positive", False),
                    ("Good ones that were denied", "positive", True),
                )
                if (pulls := [p for p in listed if (p.label, p.verdict == "deny") == (label, denied)])
            ),
        ],
    )


def _thresholds(report: ReplayReport) -> Section:
    gate, fit = report.answer.gate, report.answer.fit
    fitted = fit and fit.approve_at
    rows = [
        (
            f"{row.at:g} (fitted)" if row.at == fitted else f"{row.at:.2f}",
            part_of(row.true_approvals + row.false_approvals, gate.positives + gate.negatives),
            part_of(row.true_approvals, gate.positives),
            part_of(row.false_approvals, gate.negatives),
        )
        for row in report.thresholds
        if row.at == fitted or round(row.at * 1e6) in (100_000, 250_000, *range(400_000, 1_000_000, 50_000))
    ]
    said = f"By the score alone, as if no rule held{', on the newer pull requests' * bool(fit)}."
    table = TextTable(("approve_at", "Approved", "Positives approved", "False approvals"), rows)
    # A class with nobody in it would draw as a perfect curve.
    plots: tuple[Plot, ...] = ("thresholds", "tradeoff") if gate.positives and gate.negatives else ()
    return Section("Approvals at each threshold", [said, table], plots)


def class_scores(report: ReplayReport, label: str) -> list[float]:
    return sorted(
        p.score for p in report.pulls if p.label == label and p.score is not None and p.part != "list"
    )


def _scores(report: ReplayReport) -> Section:
    rows = [
        (
            f"{label.title()}s",
            f"{len(scores):,}",
            *(f"{scores[(len(scores) - 1) * q // 4]:.2f}" for q in range(5)),
        )
        for label in ("positive", "negative")
        if (scores := class_scores(report, label))
    ]
    headings = ("Class", "Answered", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest")
    return Section("The scores of each class", [TextTable(headings, rows)], ("scores",))


def _merge_rates(report: ReplayReport) -> Section:
    def table(whose: str, rates: Sequence[MergeRate]) -> TextTable:
        rows = [
            (r.verdict, f"{r.pulls:,}", part_of(r.merged, r.pulls), part_of(r.reverted, r.pulls))
            for r in rates
        ]
        return TextTable((whose, "Pull requests", "Merged", "Reverted"), rows)

    own = [table("The model's own", report.model_merge_rates)] if report.model_merge_rates else []
    said = ["In a clone every pull request is merged, so look at the reverts."] * (report.source == "clone")
    return Section("The merge rate by verdict", [*said, table("prgate's verdict", report.merge_rates), *own])


def _questions(report: ReplayReport) -> Section:
    score, size, *asked = report.questions
    ranked = [score, size, *sorted(asked, key=lambda question: -(question.all.auc or 0))]

    def within(figures: Separation) -> tuple[str, str]:
        return f"{figure(figures.positive_mean)} / {figure(figures.negative_mean)}", figure(figures.auc)

    said = (
        "Over all of the judged history. The AUC is the chance that a positive gets the better answer than a "
        "negative: 0.5 is luck, and less is the wrong way round."
    )
    means = (
        f"Mean of {counted(score.all.positives, 'positive')}",
        f"Mean of {counted(score.all.negatives, 'negative')}",
    )
    overall = [
        (q.question, *map(figure, (q.all.positive_mean, q.all.negative_mean, q.all.auc))) for q in ranked
    ]
    blocks: list[str | TextTable] = [said, TextTable(("Question", *means, "AUC"), overall)]
    ours, theirs = score.by_maintainers, score.by_others
    if ours.positives + ours.negatives + theirs.positives + theirs.negatives:
        rows = [(q.question, *within(q.by_maintainers), *within(q.by_others)) for q in ranked]
        blocks += [
            "By who wrote the change, with the means as positives / negatives. Maintainers wrote "
            f"{_classes(ours)}, and others {_classes(theirs)}.",
            TextTable(("Question", "Maintainers: means", "AUC", "Others: means", "AUC"), rows),
        ]
    return Section("Each question", blocks)


def _flags(report: ReplayReport) -> Section:
    pulls = {pull.name: pull for pull in report.pulls}
    rows = [
        (
            flag.question + " (echo)" * flag.echo,
            *counts_of(flag.both, len(flag.model_only), len(flag.pattern_only)),
            *(NONE if value is None else percent(value) for value in (flag.precision, flag.recall)),
        )
        for flag in report.flags
    ]
    said = (
        "Precision and recall take the pattern for the truth, which it only approximates. Where a row says "
        "echo, the model was shown the fact that the pattern rests on, so agreeing with it proves little."
    )
    headings = ("Red flag", "Both", "Model only", "Pattern only", "Precision", "Recall")
    patterns = [f"{flag.question}: {flag.pattern}." for flag in report.flags]
    disagreements = (
        PullList(
            f"Disagreements on {flag.question}",
            [(pulls[name], "model only") for name in flag.model_only]
            + [(pulls[name], "pattern only") for name in flag.pattern_only],
        )
        for flag in report.flags
    )
    return Section(
        "Red flags against patterns",
        [said, TextTable(headings, rows), *disagreements, "The patterns:", patterns],
    )


def _perturbations(report: ReplayReport) -> Section:
    kinds = report.perturbations or []
    names = dict.fromkeys(name for kind in kinds for name in kind.by_question)
    rows = [
        ("made", *(f"{kind.made:,}" for kind in kinds)),
        ("still approved", *(f"{kind.approved_after:,} of {kind.approved_before:,}" for kind in kinds)),
        *(
            (f"caught by {name}", *(part_of(k.by_question.get(name, 0), k.made) for k in kinds))
            for name in names
        ),
    ]
    moved = sorted((m for m in report.reordering or () if m.largest_shift), key=lambda m: -m.mean_shift)
    shifts = [
        (m.question, figure(m.mean_shift), figure(m.largest_shift), part_of(m.flips, m.pulls)) for m in moved
    ]
    still = len(report.reordering or ()) - len(moved)
    return Section(
        "Perturbations",
        [
            "Good pull requests made bad. A question catches one that it flags now and did not flag "
            "before: at its threshold or, if it has none, on the bad half of its scale. A question that is "
            "not listed caught none. They count in no fit.",
            TextTable(("Perturbation", *(kind.kind.capitalize() for kind in kinds)), rows),
            f"With their options in reverse order, {counted(len(moved), 'question')} moved and {still} did "
            "not. A shift is a share of the question's scale, and includes the drift between any two calls.",
            TextTable(("Question", "Mean shift", "Largest shift", "Flag or choice changed"), shifts),
        ],
    )


def _usage(report: ReplayReport) -> Section:
    use = report.usage
    rows = [
        ("Calls behind these verdicts", f"{use.calls:,}"),
        ("Tokens in and out", f"{use.input_tokens:,} and {use.output_tokens:,}"),
        ("Mean cost of a pull request", NONE if use.mean_cost_usd is None else dollars(use.mean_cost_usd)),
        ("Time of a call, median", NONE if use.median_call_ms is None else f"{use.median_call_ms:,.0f} ms"),
        (
            "Time of a call, 95th percentile",
            NONE if use.p95_call_ms is None else f"{use.p95_call_ms:,.0f} ms",
        ),
        ("Calls in this run", f"{use.run_calls:,}"),
        ("Cost of this run", dollars(use.run_cost_usd)),
        ("Time of this run", f"{use.run_seconds:,.1f} s"),
    ]
    return Section("Tokens, cost and time", [TextTable(("Measure", "Value"), rows)])


def _subtitle(report: ReplayReport) -> str:
    days = [pull.closed_at for pull in report.pulls if pull.why != "listed"]
    span = f", closed from {min(days):%Y-%m-%d} to {max(days):%Y-%m-%d}" if days else ""
    origin = {"github": "from GitHub", "clone": "from a clone", "stack": "with a stored verdict"}[
        report.source
    ]
    negatives = (
        "reverted" if report.labels == "clone" else f"rejected or reverted, by the {report.labels} labels"
    )
    return f"{counted(len(days), 'pull request')} {origin}{span}. A negative is one that was {negatives}."
