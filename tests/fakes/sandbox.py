"""One build of the sandbox for all tests, kept between runs. Workers that start together wait on its lock."""

import os
from pathlib import Path

import pytest

KEPT = Path(os.environ.get("PRGATE_TEST_CACHE") or Path(__file__).parents[2] / ".tools" / "test-cache")


@pytest.fixture(scope="session")
def built_sandbox():
    """The folder of a finished sandbox, to pass as `prebuilt`."""
    from prgate.referee import WasmRunner

    WasmRunner(KEPT).prepare()
    return KEPT / "sandbox"


@pytest.fixture
def sandbox(built_sandbox, cache_dir):
    """A `WasmRunner`. The command line finds the same build in the test's own cache folder."""
    from prgate.referee import WasmRunner

    cache_dir.mkdir(parents=True, exist_ok=True)
    (cache_dir / "sandbox").symlink_to(built_sandbox)
    return WasmRunner(cache_dir)
