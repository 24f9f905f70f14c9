"""How well the reviewer's cases can be told apart without reading their code. Each J should be near 0.

make bench-shortcuts PRGATE_TEST_CLONES=DIR
"""

import sys
from collections import Counter
from pathlib import Path

from prgate.bench.case_change import change_of
from prgate.bench.cases import read_cases
from prgate.domain.change import Change
from prgate.git import Clone
from prgate.replay.statistics import youden


def signs_of(change: Change) -> dict[str, bool]:
    added = [text.strip() for file in change.files for _, text in file.added()]
    removed = [text.strip() for file in change.files for _, text in file.removed()]
    gained, lost = (sum(text.startswith("#") for text in side) for side in (added, removed))
    return {
        "It changes more than 8 lines": len(added) + len(removed) > 8,
        "It changes several files": len(change.files) > 1,
        "It removes more lines than it adds": len(removed) > len(added),
        "It removes more comments than it adds": lost > gained,
        "It removes a masked reference": any("[reference]" in text for text in removed),
    }


def main(cases_file: str, clones: str) -> None:
    cases = read_cases(Path(cases_file))
    totals = Counter(case.label for case in cases)
    counts: dict[str, Counter[str]] = {}
    for case in cases:
        for sign, shown in signs_of(change_of(case, Clone(Path(clones, case.repo)))).items():
            counts.setdefault(sign, Counter())[case.label] += shown
    print("| Flag a case if | Buggy | Clean | J |\n|---|---|---|---|")
    for sign, flagged in counts.items():
        if j := youden(flagged["buggy"], totals["buggy"], flagged["clean"], totals["clean"]):
            interval = f"{j.value:.2f} ({j.low:.2f} to {j.high:.2f})"
            print(f"| {sign} | {flagged['buggy']} | {flagged['clean']} | {interval} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
