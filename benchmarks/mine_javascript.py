"""Lists a repository's recent JavaScript fixes or refactors, for `benchmarks.referee_javascript`.

    python -m benchmarks.mine_javascript OWNER/NAME [--refactors] [--most N] >> FILE

A fix says so in its subject, changes at most two source files by at most 40 lines, and adds lines to a test.
Its tests are not run, so a few may change no behaviour. A refactor says so in its subject, changes at most
three source files by at most 80 lines, and touches nothing else. The newest are taken.
"""

import argparse
import itertools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from prgate.git import Clone
from prgate.languages import is_test_path
from prgate.referee.javascript.syntax import SUFFIXES

SAYS_FIX = re.compile(r"\b(fix|fixes|fixed|bug|bugfix)\b", re.I)
SAYS_REFACTOR = re.compile(r"\b(refactor|simplify|clean ?up|tidy)\b", re.I)
NOT_BEHAVIOUR = re.compile(
    r"\b(types?|typings?|typescript|typos?|lint|eslint|docs?|tests?|build|ci|merge)\b", re.I
)
NOT_SOURCE = re.compile(r"(^|/)(dist|docs?|examples?|scripts|benchmarks?)/|\.(d|config|min)\.|(^|/)\.")


def cases(clone: Clone, refactors: bool) -> Iterator[dict[str, object]]:
    log = ("log", "--no-merges", "--no-renames", "-n", "1500", "--format=%H %P %s", "HEAD")
    for line in clone.git(*log).decode(errors="replace").splitlines():
        head, base, subject = [*line.split(" ", 2), "", ""][:3]
        is_fix = bool(SAYS_FIX.search(subject))
        if NOT_BEHAVIOUR.search(subject) or not (
            SAYS_REFACTOR.search(subject) and not is_fix if refactors else is_fix
        ):
            continue
        stat = clone.git("diff", "--numstat", "--no-renames", "--diff-filter=AMD", base, head).decode(
            errors="replace"
        )
        rows = [row.split("\t") for row in stat.splitlines()]
        code = [
            row
            for row in rows
            if row[2].endswith(SUFFIXES) and not NOT_SOURCE.search(row[2]) and row[0] != "-"
        ]
        tests = [path for added, _, path in code if is_test_path(path) and int(added)]
        sources = {path: int(added) + int(removed) for added, removed, path in code if not is_test_path(path)}
        case: dict[str, object] = {"base": base, "head": head, "source_files": list(sources)}
        if refactors and 0 < len(sources) == len(rows) <= 3 and sum(sources.values()) <= 80:
            yield case
        elif not refactors and tests and 0 < len(sources) <= 2 and sum(sources.values()) <= 40:
            yield case | {"tests": tests[:3]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repo")
    parser.add_argument("--refactors", action="store_true")
    parser.add_argument("--most", type=int, default=6)
    options = parser.parse_args()
    clone = Clone(Path(os.environ["PRGATE_TEST_CLONES"], options.repo))
    for case in itertools.islice(cases(clone, options.refactors), options.most):
        print(json.dumps({"repo": options.repo} | case))


if __name__ == "__main__":
    main()
