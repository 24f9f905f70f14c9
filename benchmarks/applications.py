"""How much of an application the sandbox runs: python -m benchmarks.applications OWNER/NAME ...

Runs the referee on the last commits that change Python outside tests. PRGATE_TEST_CLONES has the clones.
JavaScript is switched off. A commit that fetched packages and ran nothing is run again, for its warm time.
"""

import argparse
import os
import re
import statistics
from collections import Counter
from pathlib import Path

from benchmarks.cases import cpu
from prgate.domain.cache_folder import cache_folder
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.referee import Function, PartialReportError, RefereeReport
from prgate.git import Clone
from prgate.referee import WasmRunner, examine

QUICK_SECONDS = 2


def cached_packages() -> int:
    return len(list(cache_folder().glob("wheels-v1/*/*")))


def ran_something(report: RefereeReport) -> bool:
    return any(row.status != "not-run" for row in report.functions)


def timed(change: Change, config: Config) -> tuple[RefereeReport, float]:
    cached, started = cached_packages(), cpu()
    try:
        report = examine(change, WasmRunner(cache_folder()), config)
    except PartialReportError as error:
        print(f"    referee_error: {error}")
        report = error.report
    seconds = cpu() - started
    if ran_something(report) or cached == cached_packages():
        return report, seconds
    print(f"    {seconds:.1f} s with fetching")
    return timed(change, config)


def existed_before(change: Change, report: RefereeReport) -> list[Function]:
    """The rows of functions that the base has, including those that read a changed constant."""
    old = change.base.read({row.path for row in report.functions if row.path.endswith(".py")})

    def existed(row: Function) -> bool:
        *owners, name = row.name.split(".")
        headers = [*(rf"class {owner}\b" for owner in owners), rf"def {re.escape(name)}[(\[]"]
        source = old.get(row.path, b"").decode(errors="replace")
        return all(re.search(header, source) for header in headers) and "it is new" not in (row.reason or "")

    return list(filter(existed, report.functions))


def obstacle_of(row: Function) -> str:
    if row.status != "not-run":
        return "ran"
    reason = re.sub(r"the module [\w.]+|\w+(?=, which fails here)", "a package", row.reason or "")
    return re.sub(r"\S+ was not fetched: |(?<=fails here) with .*|, (?:as with|on) .*", "", reason)


def measure(name: str, commits: int, config: Config) -> tuple[Counter[str], list[float], list[float]]:
    """What became of each function, and the CPU times of the commits where nothing ran and of the others."""
    clone = Clone(Path(os.environ["PRGATE_TEST_CLONES"], name))
    outcomes: Counter[str] = Counter()
    idle: list[float] = []
    busy: list[float] = []
    heads = clone.git.line("rev-list", "--no-merges", f"-{commits}", "HEAD", "--", "*.py", ":!*test*")
    for head in heads.split():
        change = clone.change(f"{head}~1", head)
        report, seconds = timed(change, config)
        rows = existed_before(change, report)
        outcomes.update(map(obstacle_of, rows))
        (busy if ran_something(report) else idle).append(seconds)
        print(f"{name} {head[:8]}: {seconds:.1f} s of CPU")
        for row in rows:
            print(f"    {row.status} {row.path}::{row.name} ({row.reason or row.inputs})")
        for found in report.witnesses:
            shown = (found.name, found.setup, found.call, found.before, found.after, found.detail)
            print("    witness", ascii(shown))
    return outcomes, idle, busy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--budget", type=int, default=60, help="seconds; a busy machine needs more")
    options = parser.parse_args()
    config = Config.model_validate({"referee": {"budget_seconds": options.budget, "javascript": False}})
    WasmRunner(cache_folder(), print).prepare()
    for name in options.repositories:
        outcomes, idle, busy = measure(name, options.commits, config)
        print(f"{name}: {outcomes['ran']} of {outcomes.total()} functions that existed before ran")
        for label, times in (("nothing", idle), ("something", busy)):
            if times:
                quick = sum(seconds <= QUICK_SECONDS for seconds in times)
                print(
                    f"    {label} ran in {len(times)} commits: median {statistics.median(times):.1f} s, "
                    f"at most {max(times):.1f} s, {quick} within {QUICK_SECONDS} s"
                )
        for reason, count in outcomes.most_common():
            print(f"    {count:4} {reason}")


if __name__ == "__main__":
    main()
