"""What `prgate judge` costs as a change grows, at each stated limit, and past it."""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import PRGATE, run
from tests.fakes.model import FakeModel
from tests.fakes.repository import Repository

MEGABYTES = 512


def code(files: int, lines: int, width: int = 0) -> Callable[[], dict[str, str]]:
    pad = " + 1" * (width // 4)
    return lambda: {
        f"src/m{n}.py": "".join(f"value_{n}_{k} = compute({k}){pad}\n" for k in range(lines))
        for n in range(files)
    }


CHANGES: dict[str, Callable[[], dict[str, str]]] = {
    "290 files": code(290, 10),
    "2,900 files": code(2900, 10),
    "10,000 lines": code(20, 500),
    "100,000 lines": code(20, 5000),
    "499,000 lines": code(100, 4990),
    "30 MB in 480,000 lines": code(100, 4800, 32),
    "a line of 5 MB": lambda: {"a.js": "f(x);" * 1_000_000},
    "past 8 MB in a file": lambda: {"a.js": "f(x);\n" * 5_000_000},
    "past 3,000 files": code(20_000, 1),
    "past 500,000 lines": lambda: {f"{n}.txt": f"{n}\n" * 3_000_000 for n in range(3)},
    "past a diff of 32 MB": lambda: {f"{n}.txt": f"{n:x}" * 7_500_000 for n in range(16)},
    "past 128 MB in all": lambda: {f"{n}.txt": f"{n:02}" * 3_500_000 for n in range(30)},
}


def main() -> None:
    if sys.argv[1:]:  # in a process of its own, since a child's peak memory starts at its parent's
        Repository(sys.argv[1]).commit(CHANGES[sys.argv[2]]())
        return
    model = FakeModel()
    for name in CHANGES:
        with tempfile.TemporaryDirectory() as folder:
            Repository(folder).commit()
            run([sys.executable, "-m", "benchmarks.limits", folder, name], {}, Path.cwd())
            cost = run([PRGATE, "judge", folder, "--no-referee", "--json"], model.env)
        record = json.loads(cost.out)
        model.reset()
        rules = ", ".join(reason["rule"] for reason in record["reasons"])
        print(
            f"{name:24} CPU {cost.cpu:5.2f} s  {cost.megabytes:4.0f} MB  {record['verdict']}: {rules}",
            flush=True,
        )
        if cost.megabytes > MEGABYTES or record["verdict"] != "needs-human":
            sys.exit(f"that is past {MEGABYTES} MB, or is not held")


if __name__ == "__main__":
    main()
