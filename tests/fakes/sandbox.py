"""One build of the sandbox for all tests, kept between runs. Workers that start together wait on its lock."""

import os
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

KEPT = Path(os.environ.get("PRGATE_TEST_CACHE") or Path(__file__).parents[2] / ".tools" / "test-cache")


@pytest.fixture(scope="session")
def built_sandbox():
    """The folder of a finished sandbox, to pass as `prebuilt`."""
    from prgate.referee import WasmRunner
    from prgate.referee.javascript.sandbox.build import prepare
    from prgate.referee.runtimes.build_cache import BuildCache

    WasmRunner(KEPT).prepare()
    prepare(BuildCache(KEPT / "sandbox", print))
    return KEPT / "sandbox"


@pytest.fixture
def sandbox(built_sandbox, cache_dir, monkeypatch):
    """A `WasmRunner`. The command line finds the same build in the test's own cache folder.

    Every job gets an hour, so that only counted work and CPU time end a step, however busy the machine is.
    """
    from prgate.referee import WasmRunner, runners

    run = runners._run
    monkeypatch.setattr(runners, "_run", lambda job, cache: run(replace(job, seconds=3600), cache))
    cache_dir.mkdir(parents=True, exist_ok=True)
    (cache_dir / "sandbox").symlink_to(built_sandbox)
    return WasmRunner(cache_dir)


@pytest.fixture
def examined(repo, sandbox):
    """Examines the change from one set of files to another. A lone text stands for `shop.py`."""
    from prgate.domain.config import Config
    from prgate.referee import examine

    def run(before, after, runner=sandbox, **config):
        files = [side if isinstance(side, dict) else {"shop.py": side} for side in (before, after)]
        files = [
            {path: dedent(text) if isinstance(text, str) else text for path, text in side.items()}
            for side in files
        ]
        return examine(repo.propose(*files), runner, Config(**config))

    return run


def change_of(before, after):
    """A change between two sets of texts, with no repository."""
    from prgate.domain.in_memory import change_between

    old, new = ({path: text.encode() for path, text in side.items()} for side in (before, after))
    return change_between(old, new, "acme/shop", "refactor: tidy")


def statuses(report):
    return {function.name: function.status for function in report.functions}


def reasons(report):
    return {function.name or function.path: function.reason for function in report.functions}
