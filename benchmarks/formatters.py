"""Real formatters on real files: how many results are proven, and whether any changed token gets through.

    python -m benchmarks.formatters [--files 40] OWNER/NAME...

ruff, prettier, gofmt, rustfmt, google-java-format and rubocop are taken from PATH. A language whose
formatter is missing is left out.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from prgate.domain.config import Config
from prgate.domain.in_memory import change_between
from prgate.git import Clone
from prgate.languages import is_vendored
from prgate.languages.parsing import parse
from prgate.proofs import find_proofs

# The options differ from the usual ones, so that files which are already formatted change too.
FORMATTERS = {
    "ruff": (
        (".py",),
        [
            "format",
            "-q",
            "--isolated",
            "--no-cache",
            "--line-length=79",
            "--config=format.quote-style='single'",
        ],
    ),
    "prettier": (
        (".js", ".jsx", ".ts", ".tsx"),
        [
            "--write",
            "--no-config",
            "--log-level=silent",
            "--no-semi",
            "--single-quote",
            "--print-width=100",
            "--tab-width=4",
        ],
    ),
    "gofmt": ((".go",), ["-w"]),
    "rustfmt": (
        (".rs",),
        ["--edition=2021", "--config=max_width=80,reorder_imports=false,reorder_modules=false"],
    ),
    "google-java-format": (
        (".java",),
        [
            "--replace",
            "--aosp",
            "--skip-sorting-imports",
            "--skip-removing-unused-imports",
            "--skip-reflowing-long-strings",
        ],
    ),
    "rubocop": (
        (".rb",),
        ["--autocorrect", "--cache=false", "--force-default-config", "--only=Layout,Style/StringLiterals"],
    ),
}
_SWAPS = {
    b"==": b"!=",
    b"!=": b"==",
    b"<": b"<=",
    b">": b">=",
    b"+": b"-",
    b"-": b"+",
    b"&&": b"||",
    b"||": b"&&",
}
_SWAPS |= {
    b"and": b"or",
    b"or": b"and",
    b"true": b"false",
    b"True": b"False",
    b"=": b"+=",
    b"!": b"",
    b"not": b"",
    b"await": b"",
}


def is_proven(path: str, old: bytes, new: bytes) -> bool:
    change = change_between({path: old}, {path: new}, "bench/formatters", "style: format")
    return [proof.kind for proof in find_proofs(change, Config())] == ["formatting"]


def formatted(tool: str, files: dict[str, bytes]) -> Iterator[tuple[str, bytes, bytes]]:
    """Each file that the formatter changes, before and after."""
    if tool == "gofmt":  # it has no options, and all Go is formatted already
        files = {
            path: re.sub(rb"\t+| {2,}", b" ", data).replace(b" := ", b":=") for path, data in files.items()
        }
    with tempfile.TemporaryDirectory() as folder:
        copies = {path: Path(folder, f"{n}{Path(path).suffix}") for n, path in enumerate(files)}
        for path, copy in copies.items():
            copy.write_bytes(files[path])
        command = [tool, *FORMATTERS[tool][1], *map(str, copies.values())]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        for path, copy in copies.items():
            if (after := copy.read_bytes()) != files[path]:
                yield path, files[path], after


def with_one_token_changed(path: str, data: bytes, rng: random.Random) -> bytes | None:
    """Swaps an operator, or changes one character of a name, a number or a string."""
    tree = parse(path, data)
    assert tree
    edits, stack = [], [tree.root_node]
    while stack:
        node = stack.pop()
        text = data[node.start_byte : node.end_byte]
        if node.is_extra:
            continue
        stack += node.children
        if not node.child_count and (text in _SWAPS or (node.is_named and text.strip())):
            other = _SWAPS.get(text, text + b"1" if b"." not in text else b"1" + text)
            edits.append((node.start_byte, node.end_byte, other))
    if not edits:
        return None
    start, end, other = rng.choice(edits)
    return data[:start] + other + data[end:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--files", type=int, default=40, help="for each repository and formatter")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    counts: Counter[tuple[str, str]] = Counter()
    for name in args.repositories:
        clone = Clone(Path(os.environ["PRGATE_TEST_CLONES"], name))
        tree = clone.tree(clone.resolve("HEAD"))
        for tool in filter(shutil.which, FORMATTERS):
            entries = tree.entries().items()
            paths = [
                p
                for p, e in entries
                if p.endswith(FORMATTERS[tool][0]) and e.size < 60_000 and not is_vendored(p)
            ]
            files = dict(tree.read(rng.sample(paths, min(args.files, len(paths)))))
            for path, old, new in formatted(tool, files) if files else ():
                counts[tool, "files"] += 1
                counts[tool, "proven"] += (proven := is_proven(path, old, new))
                if not proven:
                    print("not proven:", name, path, file=sys.stderr)
                for _ in range(2 * proven):
                    if mutant := with_one_token_changed(path, new, rng):
                        counts[tool, "changed"] += 1
                        counts[tool, "false"] += (false := is_proven(path, old, mutant))
                        if false:
                            print("FALSE PROOF:", name, path, file=sys.stderr)
    print("| Formatter | Files | Proven | With one token changed | Proven |\n|---|---:|---:|---:|---:|")
    for tool in (tool for tool in FORMATTERS if counts[tool, "files"]):
        cells = (counts[tool, column] for column in ("files", "proven", "changed", "false"))
        print(f"| {tool} | {' | '.join(map(str, cells))} |")
    return any(counts[tool, "false"] for tool in FORMATTERS)


if __name__ == "__main__":
    sys.exit(main())
