"""Lists a library's recent bug fixes, for `benchmarks.referee`.

    python -m benchmarks.mine_fixes OWNER/NAME --python PYTHON [--most N] >> FILE

A fix says so in its subject, changes at most two source files by at most 40 lines, and touches tests that
fail on its parent and pass on itself. PYTHON has pytest. The library's tests run in it with no sandbox.
"""

import argparse
import io
import json
import os
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prgate.git import Clone
from prgate.languages import is_test_path
from prgate.referee.python.bundle import TOOLING

SAYS_FIX = re.compile(r"\b(fix|fixes|fixed|bug|bugfix)\b", re.I)


def candidates(clone: Clone) -> Iterator[tuple[str, str, list[str], list[str]]]:
    log = clone.git(
        "log", "--no-merges", "--no-renames", "-n", "1200", "--numstat", "--format=%x00%H %P %s", "HEAD"
    )
    for entry in log.decode(errors="replace").split("\0")[1:]:
        heading, *lines = filter(None, entry.split("\n"))
        changed = [line.split("\t") for line in lines if line.endswith(".py")]
        tests = [path for _, _, path in changed if is_test_path(path)]
        sources = {
            path: int(plus) + int(minus)
            for plus, minus, path in changed
            if not is_test_path(path) and not TOOLING.search(path)
        }
        if SAYS_FIX.search(heading) and tests and 0 < len(sources) <= 2 and sum(sources.values()) <= 40:
            head, base = heading.split()[:2]
            yield base, head, list(sources), tests


def failing(python: str, folder: str, tests: list[str], names: list[str]) -> set[str] | None:
    """None if the tests could not be run at all."""
    options = [
        "-q",
        "-rf",
        "--tb=no",
        "-o",
        "addopts=",
        "-W",
        "ignore",
        "-p",
        "no:cacheprovider",
        "-k",
        " or ".join(names),
    ]
    environment = {
        "PYTHONPATH": "src:.",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    try:
        done = subprocess.run(
            [python, "-m", "pytest", *options, *tests],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=30,
        )
    except subprocess.TimeoutExpired:
        return None
    return set(re.findall(r"^FAILED ([^\s\[]+)", done.stdout, re.M)) if done.returncode in (0, 1) else None


def confirmed(
    clone: Clone, python: str, base: str, head: str, sources: list[str], tests: list[str]
) -> list[str]:
    patch = clone.git("diff", "--function-context", base, head, "--", *tests).decode(errors="replace")
    names = sorted(set(re.findall(r"^[+ ] *def (test\w+)", patch, re.M)))
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(clone.git("archive", head))) as archive:
            archive.extractall(folder, filter="data")
        earlier = clone.tree(base).read(sources)
        if len(earlier) < len(sources) or (still := failing(python, folder, tests, names)) is None:
            return []
        for path, content in earlier.items():
            Path(folder, path).write_bytes(content)
        return sorted((failing(python, folder, tests, names) or set()) - still)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repo")
    parser.add_argument("--python", required=True)
    parser.add_argument("--most", type=int, default=6)
    options = parser.parse_args()
    clone = Clone(Path(os.environ["PRGATE_TEST_CLONES"], options.repo))
    found: list[dict[str, Any]] = []
    for base, head, sources, tests in list(candidates(clone))[: options.most * 3]:
        if len(found) < options.most and (
            fixed := confirmed(clone, options.python, base, head, sources, tests)
        ):
            found.append(
                {
                    "repo": options.repo,
                    "base": base,
                    "head": head,
                    "source_files": sources,
                    "tests": fixed[:3],
                }
            )
            print(json.dumps(found[-1]), flush=True)


if __name__ == "__main__":
    main()
