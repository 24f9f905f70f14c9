"""Real formatters on real files. `make test-tools` installs Prettier and Go."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.formatters import formatted, is_proven, with_one_token_changed

PACKAGE = Path(__file__).parents[2] / "layers/core/prgate"


def check_formatter(tool, paths):
    files = {f"{number}_{path.name}": path.read_bytes() for number, path in enumerate(sorted(paths))}
    results = [(path, old, new, is_proven(path, old, new)) for path, old, new in formatted(tool, files)]
    assert len(results) >= max(len(files) / 2, 10)
    assert sum(proven for *_, proven in results) >= 0.9 * len(results)
    rng = random.Random(0)
    for path, old, new, _ in results:
        assert not is_proven(path, old, with_one_token_changed(path, new, rng)), path


def require(*programs):
    if not all(map(shutil.which, programs)):
        pytest.skip(f"`make test-tools` installs {programs[0]}")


def test_ruffs_output_on_our_own_source_is_proven_until_a_token_changes(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    check_formatter("ruff", PACKAGE.glob("policy/*.py"))


@pytest.mark.slow
def test_prettiers_output_on_our_own_typescript_is_proven_until_a_token_changes():
    require("prettier")
    check_formatter("prettier", PACKAGE.glob("referee/javascript/guest/*/*.ts"))


@pytest.mark.slow
def test_gofmts_output_on_gos_own_library_is_proven_until_a_token_changes():
    require("gofmt", "go")
    root = Path(
        subprocess.run(["go", "env", "GOROOT"], capture_output=True, text=True, check=True).stdout.strip()
    )
    paths = (path for name in ("container/*", "path", "sort") for path in root.glob(f"src/{name}/*.go"))
    check_formatter("gofmt", [path for path in paths if path.stat().st_size < 20_000])
