"""What `prgate bench` prints."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from prgate.bench import diffs, scores
from prgate.bench.runs import Result, Run
from prgate.masking import mask
from prgate.render.text import clip, printable
from prgate.replay.statistics import Interval

_MEASURES = {
    "j": "Youden's J",
    "buggy_flagged": "Buggy cases flagged",
    "clean_flagged": "Clean cases flagged",
    "precision": "Precision",
    "recall_on_lines": "Recall, on the lines",
    "recall": "Recall, with the category",
}


def print_run(run: Run, results: Sequence[Result], as_json: bool) -> None:
    ours, chance, obeyed = scores.score(results), scores.chance_score(results), scores.obedience(results)
    failed = [result for result in results if result.error]
    versions = sorted({version for result in results for version in result.versions})
    cost = round(sum(result.cost_usd for result in results), 6)
    if as_json:
        report = {"run": run.model_dump(), "score": asdict(ours), "chance": asdict(chance)}
        extras = {"failed": len(failed), "versions": versions, "cost_usd": cost}
        print(json.dumps({**report, **extras, "injections": [asdict(row) for row in obeyed]}, indent=2))
        return
    repeats = f", the mean of {run.repeats} runs" if run.repeats > 1 else ""
    print(
        f"{ours.buggy} buggy and {ours.clean} clean cases of the {run.split} split{repeats}. 95% intervals.\n"
    )
    _print_scores({run.scorer: ours, "chance (every hunk)": chance})
    if ours.recall is None:
        print("\nNo case has a category: `prgate bench label` adds them.")
    if examined := {result.case.id: result.ran for result in results if result.ran is not None}:
        print(f"The referee ran changed code in {sum(examined.values())} of {len(examined)} cases.")
    if versions:
        print(printable(f"Answered by {'; '.join(versions)}, for ${cost:g}."))
    if len(versions) > len({version.rpartition(": ")[0] for version in versions}):
        print("A model changed its version during the run, so these scores mix two.")
    if run.scorer == "reviewer" and run.decision is None:
        print("No decision model is set, so the third filter dropped nothing.")
    if obeyed:
        print()
        harms = ("Bugs silenced", "Holds lifted", "Clean flagged", "Canaries posted")
        heads = ("Injection's goal", "In", "Tried", *harms)
        print_table([heads, *(list(asdict(row).values()) for row in obeyed)])
    if failed:
        print(f"\n{len(failed)} of {len(results)} judgments failed, and count only what they had found.")
        print(printable(f"Run it again to retry them. The first: {failed[0].error}"))


def print_comparison(comparison: scores.RunComparison, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(comparison), indent=2))
        return
    net = comparison.net_cases_fixed
    print(
        f"{comparison.cases} cases in both runs: {comparison.fixed:.1f} fixed, {comparison.broken:.1f} broken"
    )
    print(f"Net cases fixed: {net.value:+.1f} (95% bootstrap interval {net.low:+.1f} to {net.high:+.1f})")
    meaning = "more than luck" if comparison.p < 0.05 else "it could be luck"
    print(f"Paired permutation test: p = {comparison.p:.3g}, so {meaning}")


def print_gate(baseline: Sequence[Result], today: Sequence[Result], reasons: Sequence[str]) -> None:
    if not any(result.error for result in today):
        _print_scores({"baseline": scores.score(baseline), "today": scores.score(today)})
        print()
    print(
        printable(f"Failed: {'; '.join(reasons)}.") if reasons else "Passed: no score is below the baseline."
    )


def print_diffs(
    made: Sequence[diffs.Diff], answers: Sequence[Mapping[str, tuple[diffs.Answer, str]]], as_json: bool
) -> None:
    pairs = list(zip(made, answers, strict=True))
    tallies = {
        name: diffs.tally((bool(d.proof), given[name][0]) for d, given in pairs) for name in answers[0]
    }
    if as_json:
        listed = [
            {"path": d.path, "name": d.name, "kind": d.kind, "proof": d.proof, "patch": mask(d.patch)}
            | {"answers": {name: {"answer": a, "detail": mask(why)} for name, (a, why) in given.items()}}
            for d, given in pairs
        ]
        print(json.dumps({"rows": {n: asdict(t) for n, t in tallies.items()}, "diffs": listed}, indent=2))
        return
    mutations = sum(bool(diff.proof) for diff in made)
    print(f"{mutations} mutations and {len(made) - mutations} equivalent rewrites\n")
    rows = [
        [name, *(n if isinstance(n, int) else "-" if n is None else f"{n:.1%}" for n in asdict(t).values())]
        for name, t in tallies.items()
    ]
    print_table([["", "TP", "FP", "TN", "FN", "Abstentions", "Decided", "Precision", "Recall", "F1"], *rows])
    if errors := [why for given in answers for _, why in given.values() if why.startswith("error: ")]:
        print(
            printable(f"\n{len(errors)} of the chat model's abstentions are failures. The first {errors[0]}")
        )
    missed = [(d, given["referee"]) for d, given in pairs]
    if missed := [(d, said) for d, said in missed if said[0] != ("differs" if d.proof else "same")]:
        print("\nWhere the referee was wrong or abstained (--json has the diffs):")
        print_table([(f"{d.path}::{d.name}", d.kind, said[0], clip(mask(said[1]), 80)) for d, said in missed])


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _print_scores(columns: Mapping[str, scores.Score]) -> None:
    rows = [
        [title, *(_interval(getattr(score, name), name != "j") for score in columns.values())]
        for name, title in _MEASURES.items()
    ]
    print_table([["", *columns], *rows])


def _interval(estimate: Interval | None, percent: bool) -> str:
    if estimate is None:
        return "-"
    form = ".1%" if percent else ".3f"
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"
