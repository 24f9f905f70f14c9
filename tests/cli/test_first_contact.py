import sys
import tomllib
from pathlib import Path

import pytest

import prgate as api
from prgate.policy.config_checks import FIXED_RULES, TUNABLE_RULES
from prgate.referee import NativeRunner
from prgate.referee.language import cache_dir_of
from prgate.render import comment
from prgate.rubric import BUILT_IN
from tests.fakes.records import RECORDS

ROOT = Path(__file__).parents[2]


def test_rules_lists_every_rule_and_prints_one_entry(prgate):
    listed = [line.split()[0] for line in prgate("rules").out.splitlines()]
    assert sorted(listed) == sorted([*FIXED_RULES, *TUNABLE_RULES, *BUILT_IN])
    entry = prgate("rules", "standing_deny").out
    assert ("Denies" in entry, "reviewer_error" in entry, "](" in entry) == (True, False, False)
    wrong = prgate("rules", "secrt")
    assert (wrong.code, "secret" in wrong.err) == (2, True)


def test_a_comment_links_nowhere_unless_it_knows_where_its_docs_are(monkeypatch):
    record = RECORDS["needs-human"]()
    assert "http" not in comment(record)
    assert "prgate rules" in comment(record)
    monkeypatch.setattr("prgate.render.links.origin", lambda: "octo/gate@abc")
    assert "(https://github.com/octo/gate/blob/abc/docs/rules.md#secret)" in comment(record)


def test_windows_gets_one_line(prgate, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("prgate.cli.main.sys", type("Windows", (), vars(sys) | {"platform": "win32"}))
        result = prgate("judge")
    assert (result.code, result.err) == (
        2,
        "prgate: prgate needs Linux or macOS. On Windows, run it in WSL.\n",
    )


def test_a_tilde_in_the_cache_folder_is_expanded_for_native_runs_too(monkeypatch):
    monkeypatch.setenv("PRGATE_CACHE_DIR", "~/x")
    assert cache_dir_of(NativeRunner()) == Path.home() / "x"


def test_deciding_with_a_misspelt_profile_is_an_error():
    with pytest.raises(api.PrgateError, match=r"stirct.*strict"):
        api.decide(RECORDS["approve"](), api.Config(profile="stirct"))


def test_the_command_line_can_use_aws_login_and_the_layer_builder_needs_no_cryptography():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert any(need.startswith("boto3[crt]") for need in needs)
    assert "cryptography==" not in (ROOT / "requirements/builder.txt").read_text()
