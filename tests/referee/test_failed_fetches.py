"""Code that went unrun because a package could not be fetched is a failed stage, and never a pass."""

import pytest

from prgate import pipeline
from prgate.domain.config import Config
from prgate.domain.referee import PartialReportError
from prgate.referee import examine
from prgate.referee.missing_packages import OFFLINE, FetchFailure, MissingPackages
from tests.fakes.sandbox import change_of, reasons, statuses

SHOP = """
import kit
def fee():
    return 5
def label():
    return kit.VERSION + "!"
"""
FILES = {"requirements.txt": "kit\n", "shop.py": SHOP}


@pytest.fixture
def outage(monkeypatch):
    monkeypatch.setattr(
        "prgate.referee.python.dependencies.package_index.Index._run_pip",
        lambda index, *_: index._stop("the package index could not be reached"),
    )
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "http://127.0.0.1:9")


@pytest.mark.slow
def test_an_outage_holds_the_change_is_retried_and_loses_no_witness(outage, sandbox, model):
    change = change_of(FILES, FILES | {"shop.py": SHOP.replace("5", "6").replace("!", "?")})
    record = pipeline.judge(change, model.gateway(), sandbox)
    stage = record.stages["referee"]
    assert (record.verdict, stage.rule, stage.retry) == ("needs-human", "referee_error", True)
    assert "kit was not fetched: the package index could not be reached" in stage.cause
    assert statuses(record.referee) == {"fee": "differs", "label": "not-run"}


@pytest.mark.slow
def test_an_outage_is_no_error_if_the_changed_code_ran_without_the_package(outage, sandbox):
    change = change_of(FILES, FILES | {"shop.py": SHOP.replace("5", "6")})
    assert statuses(examine(change, sandbox, Config())) == {"fee": "differs"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("manifest", "path", "source"),
    [
        (
            {"requirements.txt": "kit\n"},
            "shop.py",
            "import kit\ndef f(plain: bool):\n    return 1 if plain else kit.pad(7)\n",
        ),
        (
            {"package.json": '{"dependencies": {"kit": "1.0.0"}}'},
            "shop.ts",
            'import { pad } from "kit";'
            "export const f = (plain: boolean) => { const n = 7; return plain || pad(n); };",
        ),
    ],
)
def test_a_function_that_ran_only_on_inputs_which_avoid_the_package_is_an_error_too(
    outage, sandbox, manifest, path, source
):
    change = change_of(manifest | {path: source}, manifest | {path: source.replace("7", "8")})
    with pytest.raises(PartialReportError, match="could not be reached") as raised:
        examine(change, sandbox, Config())
    assert raised.value.transient
    assert statuses(raised.value.report) == {"f": "no-difference"}


@pytest.mark.slow
def test_a_team_that_switches_fetching_off_gets_a_reason_and_no_error(index, sandbox):
    change = change_of(FILES, FILES | {"shop.py": SHOP.replace("!", "?")})
    report = examine(change, sandbox, Config(referee={"fetch_packages": False}))
    assert reasons(report) == {"label": f"it needs the module kit: kit was not fetched: {OFFLINE}"}
    assert index.requests == []


@pytest.mark.parametrize(
    ("reason", "is_error"),
    [
        ("it needs the module kit.tools", True),
        ("it needs the module named_otherwise", True),
        ("its importer a.ts could not be checked: it needs the module kit/x as it is imported", True),
        ("no input reached the changed lines", True),
        ("it needs the module numpy", False),
        ("it needs the module node:fs", False),
        ("it needs Django's settings and a database", False),
        ("it is new, and nothing that was there before calls it", False),
        ("", False),
    ],
)
def test_a_failed_fetch_is_blamed_only_for_what_it_can_have_caused(reason, is_error):
    missing = MissingPackages({"kit": "down", "numpy": "no wheel"}, {"kit": FetchFailure("down", True)})
    assert bool(missing.error_behind(reason)) is is_error
