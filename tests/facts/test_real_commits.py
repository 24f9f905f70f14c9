"""Public commits with model-labelled facts, read from git and through the fake GitHub."""

import json
import os
from pathlib import Path

import pytest

from prgate.facts import find_facts
from prgate.git import Clone
from prgate.github import read_change

CASES = Path(os.environ.get("PRGATE_TEST_DATA", os.devnull), "commits", "facts.jsonl")


def cases():
    if not CASES.is_file():
        return [
            pytest.param(
                None, marks=pytest.mark.skip(reason="PRGATE_TEST_DATA does not name a folder of cases")
            )
        ]
    rows = map(json.loads, CASES.read_text().splitlines())
    return [pytest.param(row, id=f"{row['repo']}@{row['head'][:8]}") for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("case", cases())
def test_the_facts_of_a_real_commit_are_right_from_git_and_from_github(case, clones, github):
    clone = clones / case["repo"]
    if not clone.exists():
        pytest.skip(f"PRGATE_TEST_CLONES has no {case['repo']}")
    hosted = github.repo(case["repo"], clone=clone)
    hosted.branches["target"] = case["base"]
    pull = hosted.open_pull(base="target", head=case["head"])

    from_git = find_facts(Clone(clone).change(case["base"], case["head"]))
    from_github = find_facts(read_change(github.app_client().repo(hosted.name), pull.number))

    assert {(one["fact"], one["path"]) for one in case["expect"]} <= {(f.kind, f.path) for f in from_git}
    assert [fact for fact in from_git if fact.kind in case["expect_not"]] == []
    assert set(from_github) == set(from_git)
