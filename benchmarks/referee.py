"""The referee on real commits: fixes judged blind, refactors, and clean-ups that are none.

    python -m benchmarks.referee [SET ...] [--python PYTHON] [--crosshair]

A SET is a file of commits, or the name of one in $PRGATE_TEST_DATA/commits. Clones: $PRGATE_TEST_CLONES.
PYTHON is an ordinary CPython 3.14 with time-machine and setuptools<81, in which every witness is run again.
With --crosshair it must also have crosshair-tool, whose `diffbehavior` is then measured instead.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.cases import change_of, cpu, load_cases
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.referee import Finding, RefereeConfig
from prgate.referee import WasmRunner, examine
from prgate.referee.python.bundle import pack
from prgate.referee.python.guest import NOW

CROSSHAIR_SECONDS = 10
# Runs a program as a person would who pastes it, at the sandbox's moment.
PASTE = f"""
import ast, contextlib, io, json, logging, re, sys, types, warnings, time_machine
roots, source = json.load(sys.stdin)
sys.path[:0] = roots
warnings.simplefilter("ignore")
logging.disable()
*statements, last = ast.parse(source).body
scope, printed = {{"__name__": "__main__"}}, io.StringIO()
time_machine.travel({NOW}, tick=False).start()
with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
    try:
        exec(compile(ast.Module(statements, []), "<paste>", "exec"), scope)
        result = repr(eval(compile(ast.Expression(last.value), "<paste>", "eval"), scope))
    except BaseException as error:
        result = "raises " + type(error).__name__ + (f": {{error}}" if str(error) else "")
result = (f"prints {{printed.getvalue()!r}}, then " if printed.getvalue() else "") + result
print(json.dumps(re.sub(r"(?<= at )0x[0-9a-f]+", "…", result)))
"""
# Gives CrossHair both versions of a function in one module.
BOTH = """
import functools, importlib, sys
def load(roots):
    for name in [name for name in sys.modules if name.partition(".")[0] == {module!r}.partition(".")[0]]:
        del sys.modules[name]
    sys.path[:0] = roots
    found = functools.reduce(getattr, {name!r}.split("."), importlib.import_module({module!r}))
    return getattr(found, "fget", found)
new, old = load({new!r}), load({old!r})
"""


@contextmanager
def checked_out(change: Change, runner: WasmRunner) -> Iterator[dict[str, list[str]]]:
    """What goes on `sys.path` for each version."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in pack(
            change, runner, Config(), [file.path for file in change.files]
        ).files.items():
            place, _, path = name.partition("/")
            for side in ("old", "new") if place == "both" else (place,):
                Path(folder, side, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, side, path).write_bytes(content)
        # What a build would have generated.
        for package in Path(folder).glob("*/src/*/__init__.py"):
            if not (generated := package.with_name("_version.py")).exists():
                generated.write_text("version = __version__ = '0'")
            (metadata := package.parents[1] / f"{package.parent.name}-0.dist-info").mkdir()
            (metadata / "METADATA").write_text(f"Name: {package.parent.name}\nVersion: 0\n")
        yield {
            side: [f"{folder}/{side}/src", f"{folder}/{side}", f"{folder}/deps"] for side in ("old", "new")
        }


def paste(python: str, roots: list[str], source: str) -> str:
    done = subprocess.run(
        [python, "-P", "-c", PASTE],
        input=json.dumps([roots, source]),
        env={"TZ": "UTC"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    return str(json.loads(done.stdout)) if done.stdout else done.stderr


def reproduces(python: str, roots: dict[str, list[str]], witness: Finding) -> bool:
    def agree(shown: str, pasted: str) -> bool:
        # A set is shown sorted, and a long result is cut.
        is_cut = len(pasted) > len(shown) and shown.endswith("…") and pasted.startswith(shown[:-1])
        return shown == pasted or is_cut or ("{" in shown and sorted(shown) == sorted(pasted))

    before, after = (
        paste(python, roots[side], f"{witness.setup}\n{witness.call}") for side in ("old", "new")
    )
    if not (same := agree(witness.before, before) and agree(witness.after, after)):
        print(f"    NOT REPRODUCED: {before} | {after}")
    return same


def crosshair(python: str, roots: dict[str, list[str]], case: dict[str, Any]) -> list[str]:
    """The calls that CrossHair says behave differently."""
    calls = []
    for name in case["changed"]:
        for path in case["source_files"]:
            if f"def {name.rpartition('.')[2]}(" not in Path(roots["new"][1], path).read_text():
                continue
            module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            folder = Path(roots["old"][1]).parent
            (folder / "both.py").write_text(BOTH.format(module=module, name=name, **roots))
            command = (
                f"-m crosshair diffbehavior both.old both.new --per_condition_timeout {CROSSHAIR_SECONDS}"
            )
            try:
                said = subprocess.check_output(
                    [python, *command.split()], cwd=folder, text=True, timeout=300, stderr=subprocess.DEVNULL
                )
            except subprocess.SubprocessError as error:
                said = str(getattr(error, "output", None) or "")
            function = f"getattr({name}, 'fget', {name})"
            start = f"import {module} as home\nglobals().update(vars(home))\nfrom typing import Iterator\n"
            drain = (
                "list(__import__('itertools').islice(result, 40)) if isinstance(result, Iterator) else result"
            )
            calls += [
                f"{start}result = {function}({given})\n{drain}"
                for given in re.findall(r"^Given: \((.*)\),$", said, re.M)
            ]
    return calls


def differs(python: str, roots: dict[str, list[str]], source: str) -> bool:
    before, again, after = (paste(python, roots[side], source) for side in ("old", "old", "new"))
    return before == again != after and "<paste>" not in before and "SyntaxError" not in before


def measure(case: dict[str, Any], runner: WasmRunner, options: argparse.Namespace) -> dict[str, Any]:
    change, limits = change_of(case), RefereeConfig(budget_seconds=options.budget)
    with checked_out(change, runner) as roots:  # which also fetches the wheels, so that no run waits for them
        started, used = time.monotonic(), cpu()
        calls = crosshair(options.python, roots, case) if options.crosshair else []
        report = None if options.crosshair else examine(change, runner, Config(referee=limits))
        result: dict[str, Any] = {"cpu": cpu() - used, "wall": time.monotonic() - started}
        print(f"{case['repo']} {case['head'][:8]}: {result['cpu']:.1f} s of CPU", flush=True)
        if not report:
            confirmed = [call for call in calls[:20] if differs(options.python, roots, call)]
            print(f"  {len(calls)} inputs, {len(confirmed)} reproduce")
            return result | {
                "witnesses": len(confirmed),
                "reproduced": len(confirmed),
                "decided": bool(confirmed),
            }
        for function in report.functions:
            print(f"  {function.status} {function.name} ({function.reason or function.inputs})")
        for finding in report.findings:
            shown = [finding.kind, *(finding.setup.split("\n") * options.verbose), *finding.call.split("\n")]
            print(
                "    "
                + "\n    ".join([*shown, f"before {finding.before[:200]}", f"after  {finding.after[:200]}"])
            )
        reproduced = sum(reproduces(options.python, roots, one) for one in report.witnesses if options.python)
    decided = all(function.status != "not-run" for function in report.functions if function.name)
    return result | {"witnesses": len(report.witnesses), "reproduced": reproduced, "decided": decided}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="*", default=["fixes", "refactors", "false-refactors"])
    parser.add_argument("--python")
    parser.add_argument("--crosshair", action="store_true")
    parser.add_argument("--only", default="", help="a pattern for the repository or the commit")
    parser.add_argument("--budget", type=int, default=60, help="seconds; a busy machine needs more")
    parser.add_argument("--verbose", action="store_true", help="print each witness's setup too")
    parser.add_argument("--cache", type=Path, default=Path(".tools/test-cache"))
    options = parser.parse_args()
    if options.crosshair and not options.python:
        parser.error("--crosshair needs --python")
    runner = WasmRunner(options.cache, print)
    runner.prepare()
    rows = []
    for name in options.sets:
        results = [measure(case, runner, options) for case in load_cases(name, options.only)]
        if results:
            total = {key: sum(result[key] for result in results) for key in results[0]}
            cpus, walls = ([result[key] for result in results] for key in ("cpu", "wall"))
            cells = [
                *(
                    Path(name).stem,
                    len(results),
                    sum(bool(result["witnesses"]) for result in results),
                    total["decided"],
                ),
                f"{total['reproduced']} of {total['witnesses']}" if options.python else "not checked",
                *(
                    f"{seconds:.1f} s"
                    for seconds in (statistics.median(cpus), statistics.mean(cpus), statistics.median(walls))
                ),
            ]
            rows.append("| " + " | ".join(map(str, cells)) + " |")
    print("\n| Set | Commits | With a witness | All run | Reproduced | Median CPU | Mean CPU | Median wall |")
    print("|---" * 8 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
