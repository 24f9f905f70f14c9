"""The real commits on which the referee's benchmarks run, and their clock."""

import dataclasses
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from prgate.domain.change import Change
from prgate.domain.tree import Entry, Tree
from prgate.git import Clone


def load_cases(name: str, only: str) -> list[dict[str, Any]]:
    """`name` is a file, or a set in $PRGATE_TEST_DATA/commits. `only` matches a repository or a commit."""
    file = (
        Path(name)
        if Path(name).is_file()
        else Path(os.environ["PRGATE_TEST_DATA"], "commits", f"{name}.jsonl")
    )
    cases = [json.loads(line) for line in file.read_text().splitlines()]
    return [case for case in cases if re.search(only, f"{case['repo']} {case['head']}")]


@dataclasses.dataclass(frozen=True)
class Overlay:
    """A commit with some files taken from another."""

    under: Tree
    over: Tree
    paths: frozenset[str]

    def entries(self) -> Mapping[str, Entry]:
        return {**self.under.entries(), **{path: self.over.entries()[path] for path in self.paths}}

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        wanted = set(paths)
        return {**self.under.read(wanted - self.paths), **self.over.read(wanted & self.paths)}


def change_of(case: dict[str, Any]) -> Change:
    """A fix is judged blind: only its source files are applied, so that its tests give nothing away."""
    change = Clone(Path(os.environ["PRGATE_TEST_CLONES"], case["repo"])).change(case["base"], case["head"])
    if "tests" not in case:
        return change
    paths = frozenset(case["source_files"])
    files = tuple(file for file in change.files if file.path in paths)
    return dataclasses.replace(change, files=files, head=Overlay(change.base, change.head, paths))


def cpu() -> float:
    """The seconds that this process and its finished children have used."""
    return sum(os.times()[:4])
