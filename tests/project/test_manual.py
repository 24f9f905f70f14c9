"""The manual's commands, config examples, rule ids and links are true."""

import json
import re
from typing import get_args

import pytest

from prgate.domain.config import Config
from prgate.domain.facts import FactKind
from prgate.domain.record import Record
from prgate.pipeline import parse_config
from prgate.pipeline.config_source import parse_org_config
from prgate.policy.config_checks import FIXED_RULES, TUNABLE_RULES, config_schema
from prgate.policy.profiles import BUILT_IN as PROFILES
from prgate.rubric import BUILT_IN as QUESTIONS
from tests.project.surface import ROOT, commands

PAGES = {path: path.read_text("utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def text_of(name):
    return PAGES[ROOT / "docs" / name]


def code_in(text):
    blocks = re.findall(r"```(?:sh|console|shell|bash)\n(.*?)```", text, re.DOTALL)
    spans = re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", text, flags=re.DOTALL))
    return [*spans, *(line.partition(" #")[0] for block in blocks for line in block.splitlines())]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_command_and_flag_exists(page):
    known = commands()
    makefiles = "".join(path.read_text() for path in (ROOT / "Makefile", *ROOT.glob("make/*.mk")))
    for line in code_in(PAGES[page]):
        if used := re.match(r"(?:\w+=\S+ )*prgate ([a-z].*)", line):
            words = f"{used[1]} "
            matching = [
                flags
                for name, flags in known.items()
                if words.startswith(f"{name} ") or name.startswith(words)
            ]
            assert matching, line
            assert set(re.findall(r"(?<!\S)--[a-z-]+", words)) <= {
                "--help",
                *(f for each in matching for f in each),
            }, line
        if used := re.match(r"(?:\w+=\S+ )*make ((?:[a-z][a-z0-9-]* ?)+)", line):
            assert all(re.search(rf"^{target}:", makefiles, re.MULTILINE) for target in used[1].split()), line
        for module in re.findall(r"python -m benchmarks\.(\w+)", line):
            assert (ROOT / "benchmarks" / f"{module}.py").exists(), line


@each_page
def test_every_config_example_loads(page):
    for example in re.findall(r"```toml\n(.*?)```", PAGES[page], re.DOTALL):
        (parse_org_config if "locked =" in example else parse_config)(example.encode(), page.name)


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(PAGES[path]), f"{target}#{anchor}"


def test_every_rule_and_question_has_one_entry_with_its_thresholds():
    entries = re.findall(r"^### `(\w+)`\n\n(.*)", text_of("rules.md"), re.MULTILINE)
    assert sorted(name for name, _ in entries) == sorted([*FIXED_RULES, *TUNABLE_RULES, *QUESTIONS])
    for name, question in QUESTIONS.items():
        for effect, limit in (("Denies", question.deny_at), ("Holds", question.hold_at)):
            assert bool(re.match(rf"{effect} (from|at) {limit}\b", dict(entries)[name])) == (
                limit is not None
            )


def test_every_fact_key_and_profile_is_described():
    assert [kind for kind in get_args(FactKind) if f"`{kind}`" not in text_of("facts.md")] == []
    assert [key for key in (*Config.model_fields, *PROFILES) if f"`{key}`" not in text_of("config.md")] == []
    assert [
        key for key in Record.model_json_schema()["properties"] if f"`{key}`" not in text_of("cli.md")
    ] == []
    assert [
        flag for flag in commands()["judge"] if flag[0] == "-" and f"`{flag}" not in text_of("cli.md")
    ] == []
    for name, profile in PROFILES.items():
        weights = (f"{weight:.2f}" if weight else "0" for weight in (profile.weights or {}).values())
        assert not profile.weights or f"| `{name}` | {' | '.join(weights)} |" in text_of("config.md")


def test_the_published_schema_is_todays():
    assert json.loads((ROOT / "docs/prgate.schema.json").read_text()) == config_schema()
    assert json.loads((ROOT / "docs/prgate-org.schema.json").read_text()) == config_schema(org=True)
