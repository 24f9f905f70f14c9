"""A repository's config over its organisation's, with nothing locked."""

import random
import re

import pytest

from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.globs import matches
from prgate.domain.organisation import OrgFile
from prgate.pipeline import load_config, parse_config
from prgate.pipeline.config_source import parse_over
from prgate.policy.profiles import pick_profile, profile_named
from tests.config.test_locks import CURRENT, FIT, PII, RISK
from tests.fakes.evidence import evidence


def merged(org, own):
    return parse_over(own.encode(), CONFIG_PATH, OrgFile(data=org.encode())).config


@pytest.mark.parametrize(
    ("org", "own", "result"),
    [
        ('mode = "enforce"\nlabels = true', 'mode = "shadow"', "labels = true"),
        (
            "referee = { python = false, budget_seconds = 9 }",
            "referee.python = true",
            "referee.budget_seconds = 9",
        ),
        (
            'rules.secret.effect = "deny"',
            'rules.secret.ignore_paths = ["a"]',
            'rules.secret = { effect = "deny", ignore_paths = ["a"] }',
        ),
        ('approve.proofs = ["docs"]\nci_required = ["a"]', "approve.proofs = []\nci_required = []", ""),
        ('sensitive_paths = ["a", "b"]', 'sensitive_paths = ["c", "a"]', 'sensitive_paths = ["a", "b", "c"]'),
        ('exclude = ["a"]', "exclude = []", 'exclude = ["a"]'),
        ("risk = { limit = 0.1, bias = 1, weights = { files = 1 } }", RISK % 0.2, RISK % 0.2),
        (PII, "questions.pii.hold_at = 0.9", PII.replace("0.5", "0.9")),
        (PII.replace("{ ", '{ bad = "low", ', 1), PII, PII),
        (FIT % (0.6, CURRENT), "approve_at = 0.9", "approve_at = 0.9"),
        (FIT % (0.6, CURRENT), "labels = true", f"labels = true\n{FIT % (0.6, CURRENT)}"),
    ],
)
def test_a_repositorys_keys_win_one_by_one(org, own, result):
    assert merged(org, own) == parse_config(result.encode())


def test_a_repositorys_threshold_wins_over_that_of_an_organisations_profile():
    config = merged("profiles.balanced = { approve_at = 0.5, deny_at = 0.1 }", "approve_at = 0.9")
    profile = profile_named("balanced", config)

    assert (profile.approve_at, profile.deny_at) == (0.9, 0.1)


def test_a_repositorys_new_profile_is_picked_first_and_a_tuned_one_keeps_its_place():
    org = 'profiles.hotfix.paths = ["*.py"]\nprofiles.docs.paths = ["*"]'
    owns = ("profiles.docs.approve_at = 0.8", 'profiles.refactor.paths = ["app.py"]')

    assert [pick_profile(evidence().files, merged(org, own)) for own in owns] == ["hotfix", "refactor"]


@pytest.mark.parametrize("key", ["exclude", "sensitive_paths"])
def test_a_path_is_protected_if_either_list_protects_it_whatever_the_other_negates(key):
    rng, globs = random.Random(key), ["*", "a/", "a/b/", "*.py", "/a/x.py", "b/", "a/**", "x.*"]
    paths = [f"{folder}{name}" for folder in ("", "a/", "b/", "a/b/") for name in ("x.py", "x.md", "y.py")]
    for _ in range(60):
        lists = [
            tuple(rng.choice(["", "", "!"]) + g for g in rng.sample(globs, rng.randint(1, 3))) for _ in "ab"
        ]
        both = getattr(merged(*(f"{key} = {list(each)}" for each in lists)), key)

        assert [p for p in paths if any(matches(each, p) for each in lists) != matches(both, p)] == []


def test_keys_that_clash_only_once_merged_are_an_error_in_the_repositorys_file(tmp_path):
    (own := tmp_path / "prgate.toml").write_text("labels = true\ndeny_at = 0.6\n")
    loaded = load_config(own, OrgFile(digest="1", data=b"approve_at = 0.5"))

    assert re.search("line 2: deny_at leaves balanced .*, with prgate-org.toml", str(loaded.error))


def test_with_no_organisations_file_the_digest_is_the_repositorys_alone(tmp_path):
    (own := tmp_path / "prgate.toml").write_text("labels = true\n")

    assert load_config(own, OrgFile(hidden=True)).digest == load_config(own).digest
    assert load_config(Config(), OrgFile()).digest is None


@pytest.mark.parametrize(("glob", "path"), [("cafe\u0301/", "caf\u00e9/a"), ("caf\u00e9/", "cafe\u0301/a")])
def test_an_accent_matches_however_it_was_saved(glob, path):
    assert matches(merged(f'exclude = ["{glob}"]', "").exclude, path)
