"""How many real commits each proof covers: python -m benchmarks.proofs OWNER/NAME ...

Prints a table, and lists each proven commit on stderr so that it can be read. The clones are under
PRGATE_TEST_CLONES, as OWNER/NAME.
"""

import argparse
import os
import re
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import get_args

from benchmarks.holds import print_row
from prgate.domain.approval import ProofKind
from prgate.domain.change import FileChange
from prgate.domain.config import Config
from prgate.domain.diff import decode, parse_hunks
from prgate.domain.errors import InputError
from prgate.domain.tree import REGULAR, Entry
from prgate.git import Clone
from prgate.proofs import added_tests, find_proofs, formatting

COLUMNS = ("commits", "proven", *get_args(ProofKind))


def changes_code(clone: Clone, head: str) -> bool:
    """Whether a source file is edited in a way that no proof applies to. It spares reading most commits."""
    with suppress(InputError):
        options = ("-r", "-p", "-M", "--diff-filter=M", f"{head}^", head)
        patch = decode(
            clone.git("diff-tree", *options, "--", "*.py", "*.go", "*.rb", "*.js", "*.ts", "*.tsx")
        )
        for section in patch.split("\ndiff --git "):
            if found := re.search(r"^\+\+\+ b/(.*)\n", section, re.M):
                entry = Entry(REGULAR, "")
                file = FileChange(found[1], found[1], entry, entry, parse_hunks(section[found.end() :]))
                if not (formatting.applies(file) or added_tests.applies(file)):
                    return True
    return False


def count(clone: Clone, name: str, commits: int, skip: int) -> Counter[str]:
    """A commit that needs several proofs counts under each."""
    counts: Counter[str] = Counter()
    log = clone.git("rev-list", "--first-parent", "--min-parents=1", f"-{commits}", f"--skip={skip}", "HEAD")
    for head in log.decode().split():
        if changes_code(clone, head):
            counts["commits"] += 1
            continue
        try:
            change = clone.change(f"{head}^", head)
            proofs = find_proofs(change, Config())
        except InputError as error:
            print(f"left out {head[:8]}: {error}", file=sys.stderr)
            continue
        counts["commits"] += 1
        if proofs and sum(len(proof.paths) for proof in proofs) == len(change.files):
            kinds = [proof.kind for proof in proofs]
            counts.update(["proven", *kinds])
            print(name, head[:12], ",".join(kinds), change.title, file=sys.stderr)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the newest commits")
    args = parser.parse_args()
    print_row("Repository", *COLUMNS)
    total: Counter[str] = Counter()
    for name in args.repositories:
        counts = count(Clone(Path(os.environ["PRGATE_TEST_CLONES"], name)), name, args.commits, args.skip)
        print_row(name, *(counts[column] for column in COLUMNS))
        total += counts
    print_row("All", *(total[column] for column in COLUMNS))


if __name__ == "__main__":
    main()
