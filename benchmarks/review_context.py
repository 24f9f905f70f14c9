"""How often the reviewer is shown the definitions that changed lines use, and what that costs.

    make bench-context PRGATE_TEST_CLONES=DIR

A type checker says where each name is defined, and shares no code with the search that is measured.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.definitions import Checkout, Span, Targets
from prgate.bench.case_change import change_of
from prgate.bench.cases import read_cases
from prgate.domain.change import Change, FileChange
from prgate.domain.review import ReviewerConfig
from prgate.git import Clone
from prgate.masking import mask_change
from prgate.models.backend import BYTES_PER_TOKEN
from prgate.reviewer.chunks import render, split
from prgate.reviewer.context import gather
from prgate.reviewer.sources import SourceReader

Line = tuple[str, int]
BUDGETS = (1000, ReviewerConfig().context_tokens)


def used_by(change: Change, checkout: Checkout) -> set[Targets]:
    """By lines of the new version. A definition that the change removes has none, and is left out."""
    used = checkout.used_by(change.head, {file.path: dict(file.added()) for file in change.files})
    old = change.base.read(file.path for file in change.files)
    kept = {file.path: new_numbers(file, old[file.path]) for file in change.files}
    for found in checkout.used_by(change.base, {file.path: dict(file.removed()) for file in change.files}):
        moved = (
            (path, kept[path].get(first), kept[path].get(last)) if path in kept else (path, first, last)
            for path, first, last in found
        )
        used.add(frozenset((path, first, last or first) for path, first, last in moved if first))
    return used - {frozenset()}


def new_numbers(file: FileChange, old: bytes) -> dict[int, int]:
    """Where each old line that is kept now stands."""
    removed, added = dict(file.removed()), dict(file.added())
    kept = (line for line in range(1, old.count(b"\n") + 2) if line not in removed)
    return dict(zip(kept, (line for line in count(1) if line not in added), strict=False))


def views(change: Change) -> Iterator[tuple[str, set[Line], int, float]]:
    """What each way of showing a change shows, its bytes and its seconds of CPU."""
    chunks = list(split(mask_change(change).files))
    size = sum(len(render(chunk).encode()) for chunk in chunks)
    rows = [(file.path, row) for file in change.files for hunk in file.hunks for row in hunk.numbered()]
    diff = {(path, new) for path, (sign, _, new, _) in rows if sign != "-"}
    yield "The diff alone", diff, size, 0
    whole = change.head.read(file.path for file in change.files)
    lines = {(path, n + 1) for path, data in whole.items() for n in range(data.count(b"\n") + 1)}
    yield "With the changed files whole", lines, size + sum(map(len, whole.values())) + 7 * len(lines), 0
    for tokens in BUDGETS:
        started, sources = time.process_time(), SourceReader(change, ())
        contexts = [gather(chunk, sources, tokens) for chunk in chunks]
        lines = {(source.path, n) for c in contexts for source, held in c.lines.items() for n in held}
        more = sum(len(context.render().encode()) for context in contexts)
        yield f"With `context_tokens = {tokens}`", diff | lines, size + more, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ty", type=Path, default=Path(".tools/chat/bin/ty"), help="the type checker")
    parser.add_argument("--cases", type=Path, default=Path(__file__).parent / "reviewer-cases.jsonl")
    parser.add_argument("--split", choices=("dev", "holdout"))
    parser.add_argument("--misses", action="store_true", help="list the definitions that are not shown")
    options = parser.parse_args()
    if not (clones := os.environ.get("PRGATE_TEST_CLONES")):
        parser.error("PRGATE_TEST_CLONES must name a folder of clones, as OWNER/NAME")
    cases = [case for case in read_cases(options.cases) if options.split in (None, case.split)]
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        checkouts = {case.repo: Checkout(Path(scratch, case.repo), options.ty) for case in cases}
        for case in cases:
            change = change_of(case, Clone(Path(clones, case.repo)))
            used = used_by(change, checkouts[case.repo])
            for view, shown, size, seconds in views(change):
                missed = [targets for targets in used if not any(span[:2] in shown for span in targets)]
                whole = sum(any(is_whole(span, shown) for span in targets) for targets in used)
                results[view].append((len(used), len(used) - len(missed), whole, size, seconds))
            for targets in missed if options.misses else ():
                print(case.id, *min(targets), flush=True)
    report(results)


def is_whole(span: Span, shown: set[Line]) -> bool:
    return all((span[0], line) in shown for line in range(span[1], span[2] + 1))


def report(results: dict[str, list[tuple[int, int, int, int, float]]]) -> None:
    print("| Shown | Definitions | In full | Cases with all | Median tokens | 95th percentile | Median CPU |")
    print("|---|---|---|---|---|---|---|")
    for view, rows in results.items():
        used, shown, whole, sizes, seconds = zip(*rows, strict=True)
        complete = [n == m for n, m in zip(used, shown, strict=True) if n]
        tokens = sorted(size // BYTES_PER_TOKEN for size in sizes)
        print(
            f"| {view} | {sum(shown) / sum(used):.1%} | {sum(whole) / sum(used):.1%} "
            f"| {statistics.mean(complete):.1%} | {statistics.median(tokens):,.0f} "
            f"| {tokens[len(tokens) * 95 // 100]:,} | {statistics.median(seconds):.2f} s |"
        )
    print(f"\n{len(rows)} cases, of which {len(complete)} use {sum(used)} definitions.")


if __name__ == "__main__":
    main()
