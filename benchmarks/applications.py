"""How much of an application the sandbox runs: python -m benchmarks.applications OWNER/NAME ...

Runs the referee on the last commits that change Python outside tests. PRGATE_TEST_CLONES has the clones.
"""

import argparse
import os
import re
import resource
import statistics
from collections import Counter
from pathlib import Path

from prgate.domain.config import Config
from prgate.git import Clone
from prgate.models import cache_folder
from prgate.referee import WasmRunner, examine


def cpu_seconds() -> float:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--budget", type=int, default=60, help="the referee's budget_seconds")
    options = parser.parse_args()
    config = Config.model_validate({"referee": {"budget_seconds": options.budget}})
    for name in options.repositories:
        clone = Clone(Path(os.environ["PRGATE_TEST_CLONES"], name))
        outcomes: Counter[str] = Counter()
        idle = []
        heads = clone.git.line(
            "rev-list", "--no-merges", f"-{options.commits}", "HEAD", "--", "*.py", ":!*test*"
        )
        for head in heads.split():
            change, started = clone.change(f"{head}~1", head), cpu_seconds()
            report = examine(change, WasmRunner(cache_folder()), config)
            seconds = cpu_seconds() - started
            old = change.base.read({row.path for row in report.functions if row.path.endswith(".py")})
            rows = [
                row
                for row in report.functions
                if row.name and f"def {row.name.rpartition('.')[2]}(".encode() in old.get(row.path, b"")
            ]
            outcomes.update(re.split("[:,]", row.reason)[0] if row.reason else "ran" for row in rows)
            ran = sum(row.status != "not-run" for row in report.functions)
            idle += [] if ran else [seconds]
            print(name, head[:8], f"{ran} of {len(report.functions)} rows ran, {seconds:.1f} s", flush=True)
            for found in report.witnesses:
                print(
                    "   ", found.path, ascii((found.setup, found.call, found.before, found.after)), flush=True
                )
        print(f"{name}: {outcomes['ran']} of {outcomes.total()} functions that existed before ran")
        print(f"    median CPU where nothing ran: {statistics.median(idle or [0]):.1f} s")
        for reason, count in outcomes.most_common():
            print(f"    {count:4} {reason}", flush=True)


if __name__ == "__main__":
    main()
