"""Chooses the files that the sandbox may see: both versions' sources, their data and dependencies."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.globs import matches
from prgate.domain.runner import Runner
from prgate.domain.tree import EXECUTABLE, REGULAR, Entry
from prgate.languages import is_test_path
from prgate.referee.language import cache_dir_of
from prgate.referee.missing_packages import MissingPackages
from prgate.referee.python.dependencies.declarations import is_module_named_setup
from prgate.referee.python.dependencies.import_graph import ImportGraph
from prgate.referee.python.dependencies.resolver import Dependencies, fetch_dependencies

MAX_FILES = 4000
MAX_SOURCE_BYTES = 32 << 20
MAX_DATA_BYTES = 4 << 20
MAX_DATA_FILE = 512 << 10

PROJECT = re.compile(r"(?:^|/)(?:pyproject\.toml|setup\.cfg)\Z")
TOOLING = re.compile(
    r"(?:^|/)(?:docs?|examples?|benchmarks?|scripts|tools)/|(?:^|/)(?:setup|noxfile|tasks)\.py\Z"
)
BUILD_SCRIPT = "a build script is never run"
# Tests run on a stand-in for pytest, which has no use for these.
NOT_NEEDED = (
    "pytest",
    "pytest-asyncio",
    "hypothesis",
    "mypy",
    "sphinx",
    "tox",
    "nox",
    "setuptools",
    "coverage",
)


@dataclass(frozen=True, slots=True)
class Bundle:
    files: Mapping[str, bytes]
    tests: list[str]
    missing: MissingPackages
    is_application: bool = False  # then `files` has no packages yet
    new_cycles: Sequence[str] = ()

    def is_imported_by_source(self, path: str) -> bool:
        """Whether code outside the tests imports a file whose path looks like a test's."""
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        # An import must name the folder or file that makes the path look like a test's.
        word = next((part for part in parts if is_test_path(f"{part}/a.py")), parts[-1])
        statement = rf"^[ \t]*(?:from|import) (?=.*\b{re.escape(word)}\b)"
        pattern = re.compile(statement.encode(errors="replace"), re.M)
        return any(
            word.encode(errors="replace") in content and pattern.search(content)
            for name, content in self.files.items()
            if name.endswith(".py") and not name.startswith("deps/") and not is_test_path(name)
            if parts[-1] == word or parts[-1].encode(errors="replace") in content
        )


def is_build_script(path: str, change: Change) -> bool:
    return path.rpartition("/")[2] == "setup.py" and not is_module_named_setup(path, change.base.entries())


def is_plain(entry: Entry | None) -> bool:
    return entry is not None and entry.mode in (REGULAR, EXECUTABLE)


def pack(
    change: Change, runner: Runner, config: Config, wanted: Collection[str], *, on_demand: bool = False
) -> Bundle:
    """`wanted` are the files to be run. Past the limits, what lies furthest from them is left behind.

    With `on_demand`, nothing is fetched for an application.
    """
    old, new = (_choose(tree.entries(), config, wanted) for tree in (change.base, change.head))
    shared = {path for path, entry in old.items() if path in new and new[path].blob == entry.blob}
    before = change.base.read(old)
    after = change.head.read(path for path in new if path not in shared)
    files = {f"{'both' if path in shared else 'old'}/{path}": content for path, content in before.items()}
    files |= {f"new/{path}": content for path, content in after.items()}
    sources = {
        path: before.get(path, b"") + b"\n" + after.get(path, b"").removeprefix(b"\xef\xbb\xbf")
        for path in sorted(before.keys() | after.keys())
        if path.endswith(".py") and (path in wanted or not TOOLING.search(path))
    }
    tests = sorted(path for path in {*before, *after} if path.endswith(".py") and is_test_path(path))
    graph = ImportGraph(sources)
    if on_demand and graph.imports_a_framework(wanted):
        cycles = [
            path
            for path in wanted
            if path in before and path in after and graph.gains_a_cycle(path, before[path])
        ]
        return Bundle(files, tests, MissingPackages(), is_application=True, new_cycles=sorted(cycles))
    dependencies = fetch_for(change, runner, config, [sources[path] for path in graph.importers_near(wanted)])
    files |= {f"deps/{path}": content for path, content in dependencies.files.items()}
    return Bundle(files, tests, dependencies.missing)


def fetch_for(
    change: Change, runner: Runner, config: Config, sources: Iterable[bytes], seconds: float = math.inf
) -> Dependencies:
    """The packages that `sources` import. Fetching takes at most `seconds`, and half of the budget."""
    return fetch_dependencies(
        change.base,
        cache_dir_of(runner),
        sources,
        provided=NOT_NEEDED,
        seconds=min(seconds, config.referee.budget_seconds / 2),
        offline=not config.referee.fetch_packages,
    )


def _choose(entries: Mapping[str, Entry], config: Config, wanted: Collection[str]) -> dict[str, Entry]:
    homes = {path.rpartition("/")[0] for path in wanted}
    around = {"/".join(home.split("/")[:depth]) for home in homes for depth in range(home.count("/") + 2)}
    packages = {path.rpartition("/")[0] for path in entries if path.endswith("/__init__.py")}

    def folders(path: str) -> list[str]:
        parts = path.split("/")
        return ["/".join(parts[:depth]) for depth in range(len(parts))]

    def distance(path: str) -> tuple[bool, int, str]:
        return path not in wanted, -sum(folder in around for folder in folders(path)), path

    def is_data(path: str) -> bool:
        # Hidden files are left out, since they often hold keys.
        beside_code = (
            path.rpartition("/")[0] in homes or not packages.isdisjoint(folders(path)) or is_test_path(path)
        )
        return beside_code and entries[path].size <= MAX_DATA_FILE and "/." not in f"/{path}"

    code = [path for path in entries if path.endswith(".py") or PROJECT.search(path)]
    data = [path for path in entries if not path.endswith((".py", ".pyc", ".pyi", ".so")) and is_data(path)]
    chosen: dict[str, Entry] = {}
    for paths, room in ((code, MAX_SOURCE_BYTES), (data, MAX_DATA_BYTES)):
        for path in sorted(paths, key=distance):
            entry = entries[path]
            if (
                len(chosen) < MAX_FILES
                and entry.size <= room
                and is_plain(entry)
                and not matches(config.exclude, path)
            ):
                chosen[path] = entry
                room -= entry.size
    return chosen
