"""The referee on real JavaScript and TypeScript commits: fixes judged blind, and refactors.

    python -m benchmarks.referee_javascript [SET ...] [--node FOLDER]

A SET is a file of commits, or the name of one in $PRGATE_TEST_DATA/commits. Clones: $PRGATE_TEST_CLONES.
With --node, every witness is run again in Node, with no sandbox. FOLDER has esbuild in its node_modules.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.cases import change_of, cpu, load_cases
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.referee import Finding, RefereeConfig
from prgate.referee import WasmRunner, examine
from prgate.referee.javascript.job import JobBuilder
from prgate.referee.javascript.protocol import SIDES
from prgate.referee.javascript.sandbox.build import GUEST
from prgate.referee.javascript.syntax import SUFFIXES

DOES_NOT_LOAD = re.compile(r"as it is imported|no longer imports|be compiled|cannot be parsed")
NEVER_RETURNS = (
    "does not finish",
    "never settles",
    "overflows the stack",
    "runs out of memory",
    "prints without end",
)


def in_node(change: Change, witnesses: list[Finding], options: argparse.Namespace) -> int:
    """How many of the witnesses give in Node what the referee showed, on both versions."""
    files = [file for file in change.files if file.path.endswith(SUFFIXES)]
    builder = JobBuilder(change, files, [], Config(), options.cache)
    plan = builder.request()["plan"]
    results: list[list[str]] = [[] for _ in witnesses]
    for side in SIDES:
        with tempfile.TemporaryDirectory() as folder:
            source = builder.indexes[side].files
            for path in (*plan["modules"][side], *(path for path in source.entries if "tsconfig" in path)):
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(source.read(path) or b"")
            given = {"tools": str(options.node.resolve()), "guest": str(GUEST), "folder": folder}
            for witness, shown in zip(witnesses, results, strict=True):
                shown.append(
                    _paste(given | {"modules": plan["modules"][side], "hidden": plan["hidden"]}, witness)
                )
    count = 0
    for witness, (before, after) in zip(witnesses, results, strict=True):
        if before != after and _agree(witness.before, before) and _agree(witness.after, after):
            count += 1
        else:
            print(f"    NOT REPRODUCED: {before[:300]} | {after[:300]}")
    return count


def same_when_compiled(change: Change, tools: Path) -> bool:
    """Whether esbuild emits the same JavaScript for both versions, so that no witness can exist."""

    def emitted(path: str, source: bytes) -> bytes:
        loader = "tsx" if path.endswith(".tsx") else "ts" if path.endswith("ts") else "jsx"
        command = [tools / "node_modules/.bin/esbuild", f"--loader={loader}", "--minify-whitespace"]
        done = subprocess.run([*command, "--legal-comments=none"], input=source, capture_output=True)
        return source if done.returncode else done.stdout

    paths = [file.path for file in change.files if file.path.endswith(SUFFIXES)]
    old, new = (
        tree.read(path for path in paths if path in tree.entries()) for tree in (change.base, change.head)
    )
    return all(emitted(path, old.get(path, b"")) == emitted(path, new.get(path, b"")) for path in paths)


def _paste(given: dict[str, Any], witness: Finding) -> str:
    try:
        done = subprocess.run(
            ["node", Path(__file__).with_name("paste_in_node.mjs")],
            input=json.dumps(given | {"setup": witness.setup, "call": witness.call}),
            env={"TZ": "UTC", "PATH": os.environ["PATH"]},
            cwd=given["folder"],
            capture_output=True,
            text=True,
            timeout=20,
        )
    except subprocess.TimeoutExpired:
        return NEVER_RETURNS[0]
    return done.stdout.partition("\0")[2].removesuffix("\n") or done.stderr or NEVER_RETURNS[1]


def _agree(shown: str, pasted: str) -> bool:
    if shown in NEVER_RETURNS:
        return pasted in NEVER_RETURNS or bool(
            re.search("call stack|Invalid (array|string) length|heap", pasted)
        )
    # A long result is cut, and an error from the engine is shown without its message.
    is_cut = shown.endswith("…") and pasted.startswith(shown[:-1])
    return (
        shown == pasted
        or is_cut
        or (bool(re.fullmatch(r"throws \w+", shown)) and pasted.startswith(f"{shown}:"))
    )


def measure(case: dict[str, Any], runner: WasmRunner, options: argparse.Namespace) -> dict[str, float]:
    change, config = change_of(case), Config(referee=RefereeConfig(budget_seconds=options.budget))
    tarballs = len(list(options.cache.glob("npm-v1/*")))
    started = cpu()
    report = examine(change, runner, config)
    if options.warm and tarballs != len(list(options.cache.glob("npm-v1/*"))):
        started = cpu()
        report = examine(change, runner, config)
    used = cpu() - started
    print(f"{case['repo']} {case['head'][:8]}: {used:.1f} s of CPU", flush=True)
    for row in report.functions:
        print(f"  {row.status} {row.name or row.path} ({row.reason or row.inputs})")
    for one in report.findings:
        lines = [
            f"{one.kind}{'' if one.realistic else ' (holds nothing)'} {one.detail}",
            *one.call.splitlines(),
        ]
        print(
            "    "
            + "\n    ".join(line[:300] for line in (*lines, f"before {one.before}", f"after  {one.after}"))
        )
    witnesses = list(report.witnesses)
    return {
        "cpu": used,
        "loads": not any(DOES_NOT_LOAD.search(row.reason or "") for row in report.functions),
        "same": bool(options.node and not witnesses and same_when_compiled(change, options.node)),
        "witnessed": bool(witnesses),
        "held": any(one.realistic for one in witnesses),
        "witnesses": len(witnesses),
        "reproduced": in_node(change, witnesses, options) if options.node and witnesses else 0,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="*", default=["js-fixes", "js-refactors"])
    parser.add_argument("--node", type=Path)
    parser.add_argument("--warm", action="store_true", help="run a commit again if it had to fetch packages")
    parser.add_argument("--only", default="", help="a pattern for the repository or the commit")
    parser.add_argument("--budget", type=int, default=60, help="seconds; a busy machine needs more")
    parser.add_argument("--cache", type=Path, default=Path(".tools/test-cache"))
    options = parser.parse_args()
    runner = WasmRunner(options.cache, print)
    rows = []
    for name in options.sets:
        if results := [measure(case, runner, options) for case in load_cases(name, options.only)]:
            total = {key: sum(result[key] for result in results) for key in results[0]}
            cells = [Path(name).stem, len(results), total["loads"], total["witnessed"], total["held"]]
            cells.append(f"{total['reproduced']} of {total['witnesses']}" if options.node else "not checked")
            cells.append(total["same"] if options.node else "not checked")
            cells += [
                f"{average(one['cpu'] for one in results):.1f} s"
                for average in (statistics.median, statistics.mean)
            ]
            rows.append("| " + " | ".join(map(str, cells)) + " |")
    print("\n| Set | Commits | Load | Witness | Held | Reproduced | Same JavaScript | Median CPU | Mean |")
    print("|---" * 9 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
