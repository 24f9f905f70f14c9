"""Joins the histories of several repositories, so that one calibration is fitted to them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from prgate.replay.report.build import JudgedHistory


def pooled(runs: Sequence[JudgedHistory]) -> JudgedHistory:
    """One history in order of date, so the fit is tested on newer pull requests than any that it saw."""
    if len(runs) == 1:
        return runs[0]
    shares = ", ".join(f"{run.repo} {len(run.samples):,}" for run in runs)
    note = f"The figures are for these pull requests together, and one repository's may be worse: {shares}."
    return replace(
        runs[-1],  # its calls, cost and time are those of all the runs
        repo=", ".join(run.repo for run in runs),
        prs=sorted((pr for run in runs for pr in run.prs), key=lambda pr: pr.closed_at),
        samples=sorted((each for run in runs for each in run.samples), key=lambda each: each.pr.closed_at),
        notes=[note, *dict.fromkeys(note for run in runs for note in run.notes)],
        skipped=dict(sum((Counter(run.skipped) for run in runs), Counter())),
        stopped=next((run.stopped for run in runs if run.stopped), None),
    )
