import re
import tomllib
from contextlib import suppress
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.domain.config import Config
from prgate.domain.errors import ConfigError
from prgate.pipeline import parse_config
from prgate.policy import decide
from prgate.policy.config_checks import config_schema
from tests.fakes.credentials import github_token
from tests.fakes.evidence import evidence

TEMPLATE = files("prgate.config").joinpath("prgate.toml").read_text()
UNCOMMENTED = re.sub(r"^# (?=\[[\w.]+\]$|\w+ = )", "", TEMPLATE, flags=re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('\nmdoe = "enforce"', ["line 2", "mdoe", "one is mode"]),
        (
            'exclude = [\n"a",\n"b",\n]\n[referee]\n# c\nenabeld = true',
            ["line 7", "referee.enabeld", "is enabled"],
        ),
        ("[questions.breaks]\nhold = 0.1", ["line 2", "is hold_at"]),
        ('[referee]\nmode = "enforce"', ["line 2", "above the first [table]"]),
        ("labels = true\n\n[questions.braeks]\nhold_at = 0.1", ["line 3", "is breaks"]),
        ('[rules.secrets]\neffect = "deny"', ["line 1", "is secret"]),
        ('profile = "stirct"', ["is strict"]),
        ('mode = "enforced"', ["mode", "'enforce'"]),
        ('trust_forks = "true"', ["trust_forks", "boolean"]),
        ('exclude = "a"', ["exclude", "a list"]),
        ('exclude = [\n"./a"]', ["line 1", "matches nothing"]),
        ("approve_at = 75", ["approve_at", "1"]),
        ("approve_at = nan", ["approve_at"]),
        ("approve_at = 2026-01-01", ["approve_at", "number"]),
        ("approve_at = 0.2", ["line 1", "not below"]),
        ("[questions.breaks]\nhold_at = 30", ["line 2", "from 0 to 1"]),
        ("[questions.breaks]\nhold_at = true", ["line 2", "from 0 to 1"]),
        ('[questions.breaks]\ninstructions = "x"', ["line 2", "cannot be changed"]),
        ('[questions.own]\ninstructions = "x"', ["criteria"]),
        ("[questions.verdict]\ngate = true", ["never decides"]),
        ("[profiles.p]\nweights = { aligned = 0.5 }", ["line 2", "sum to 1"]),
        ("[profiles.p.weights]\nscope = 1", ["line 2", "is scope"]),
        ('[rules.model_error]\neffect = "note"', ["cannot be tuned"]),
        ('[rules.unseen]\neffect = "note"', ["line 2", "ignore_paths"]),
        ("[calibration]\napprove_at = 0.5", ["lacks the key"]),
        ('model_url = "https://example.com"', ["not a known key"]),
        ("a = 1\nmode = enforce", ["not valid TOML", "line 2"]),
        ("a = " + "[" * 5000, ["not valid TOML"]),
        ("#" * 70_000, ["limit"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_the_line_the_key_and_the_fix(text, expected):
    with pytest.raises(ConfigError) as error:
        parse_config(text.encode())
    assert [part for part in expected if part not in str(error.value)] == []
    assert "\n" not in str(error.value)


def test_a_bom_and_crlf_read_like_a_clean_file():
    assert parse_config(UNCOMMENTED.replace("\n", "\r\n").encode("utf-8-sig")) == parse_config(
        UNCOMMENTED.encode()
    )
    with pytest.raises(ConfigError, match="line 2"):
        parse_config("labels = true\r\nmdoe = 1\r\n".encode("utf-8-sig"))


def test_another_encoding_is_named():
    with pytest.raises(ConfigError, match="not UTF-8"):
        parse_config('mode = "shadow"'.encode("utf-16"))


def test_the_template_only_switches_proofs_on_and_every_example_in_it_is_valid():
    written = parse_config(TEMPLATE.encode())
    assert written.approve.proofs == ("docs", "formatting", "translations")
    assert written.model_dump(exclude={"approve"}) == Config().model_dump(exclude={"approve"})
    assert "frontend" in parse_config(UNCOMMENTED.encode()).profiles


def test_the_schema_accepts_the_examples_and_refuses_a_typo():
    jsonschema.validate(tomllib.loads(UNCOMMENTED), config_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"rules": {"secrets": {}}}, config_schema())


TABLES = [
    "",
    "[questions.aligned]",
    "[questions.own]",
    "[questions.verdict]",
    "[profiles.strict]",
    "[profiles.p]",
    "[[rules]]",
]
KEYS = [
    "profile",
    "enabled",
    "gate",
    "hold_at",
    "deny_at",
    "type",
    "instructions",
    "criteria",
    "weights",
    "paths",
]
VALUES = [
    "true",
    "false",
    "0",
    "0.5",
    '"p"',
    '"score"',
    "[]",
    '["a", "b"]',
    '["["]',
    "{ aligned = 1 }",
    "{}",
    "inf",
]
tables = st.dictionaries(
    st.sampled_from(TABLES),
    st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=2),
    max_size=2,
)


@settings(max_examples=300)
@given(tables)
def test_any_config_is_either_refused_or_decides(tables):
    rows = [
        row for name in sorted(tables) for row in (name, *(f"{k} = {v}" for k, v in tables[name].items()))
    ]
    with suppress(ConfigError):
        assert decide(evidence({"malicious": 1}), parse_config("\n".join(rows).encode())).verdict == "deny"


@pytest.mark.parametrize(
    ("glob", "advice"),
    [
        ("[z-a]", "as in .gitignore"),
        (r"data\private", "put / between"),
        ("*.{pem,key}", "no braces"),
        ("dump-[[:digit:]]*", "as in [0-9]"),
    ],
)
def test_a_pattern_that_would_exclude_nothing_is_refused_with_its_fix(glob, advice):
    with pytest.raises(ConfigError, match=f"line 1: exclude .*{re.escape(advice)}"):
        parse_config(f"exclude = ['{glob}']".encode())


def test_an_error_quotes_no_piece_of_a_secret():
    with pytest.raises(ConfigError) as raised:
        parse_config(f'exclude = ["./{"a/" * 35}{github_token()}"]'.encode())
    assert github_token()[4:20] not in str(raised.value)
