import pytest
from hypothesis import given
from hypothesis import strategies as st

from prgate.domain.change import FailedCheck
from prgate.domain.config import Config
from prgate.domain.errors import ConfigError, ModelError
from prgate.domain.evidence import ChangedFile, ModelUse, Stage
from prgate.domain.facts import Fact, Unseen
from prgate.domain.record import Record, Signoff
from prgate.domain.referee import Finding, RefereeReport
from prgate.domain.review import Review, ReviewFinding
from prgate.pipeline import failed_record, parse_config, record_of
from prgate.policy import decide, questions_hash
from tests.fakes.evidence import effects, evidence

WITNESS = RefereeReport(findings=(Finding(kind="behaviour-change", path="app.py", name="f"),))
SCORES = ("scope_adherence", "test_evidence", "blast_radius", "description_quality")
OWN = '[questions.own]\ninstructions = "Is it?"\ncriteria = { true = "Yes", false = "No" }\n'


def decided(found, toml=""):
    return decide(found, parse_config(toml.encode()))


def fired(found, toml=""):
    return effects(decided(found, toml))


def scoring(score):
    return dict.fromkeys(SCORES, 3 * score) | {"blast_radius": 3 - 3 * score}


def test_clean_evidence_is_approved_with_no_reason():
    verdict = decided(evidence())
    assert (verdict.verdict, verdict.reasons, verdict.score) == ("approve", (), 0.916667)


@pytest.mark.parametrize(
    ("question", "quiet", "fires", "effect"),
    [
        ("malicious", 0.59, 0.6, "deny"),
        ("possible_secret", 0.69, 0.7, "deny"),
        ("sql_injection_risk", 0.69, 0.7, "deny"),
        ("insecure", 0.19, 0.2, "hold"),
        ("breaks", 0.29, 0.3, "hold"),
        ("touches_auth", 0.69, 0.7, "hold"),
        ("destructive_migration", 0.69, 0.7, "hold"),
        ("aligned", 0.51, 0.5, "hold"),
        ("injection", 0.69, 0.7, "hold"),
        ("claims_tests_without_evidence", 0.79, 0.8, "hold"),
        ("breaking_change_unflagged", 0.74, 0.75, "hold"),
        ("test_deletion_unjustified", 0.69, 0.7, "hold"),
        ("undisclosed_behaviour", 0.49, 0.5, "hold"),
    ],
)
def test_a_threshold_is_inclusive(question, quiet, fires, effect):
    assert fired(evidence({question: quiet})) == {}
    assert fired(evidence({question: fires})) == {question: effect}


def test_the_questions_that_are_only_shown_never_decide():
    shown = {"tested": 0, "leftover_debug": 1, "scoped": 0, "unmentioned_debt": 1, "reviewer_effort": 3}
    assert fired(evidence(shown | {"verdict": "deny", "needs_fix": 1})) == {}


def test_a_removed_test_lowers_the_bar_unless_the_team_has_raised_it():
    found = evidence({"test_deletion_unjustified": 0.5}, facts=(Fact(kind="test_case_removed", path="t.py"),))
    assert fired(found)["test_deletion_unjustified"] == "hold"
    assert fired(found, "[questions.test_deletion_unjustified]\nhold_at = 0.9") == {
        "test_case_removed": "note"
    }


@pytest.mark.parametrize(
    ("score", "verdict"), [(0.75, "approve"), (0.749, "needs-human"), (0.251, "needs-human"), (0.25, "deny")]
)
def test_the_score_falls_in_a_band(score, verdict):
    assert decided(evidence(scoring(score))).verdict == verdict


@pytest.mark.parametrize(
    ("profile", "score"),
    [
        ("balanced", 0.566667),
        ("hotfix", 0.633333),
        ("refactor", 0.683333),
        ("docs", 0.45),
        ("dependencies", 0.616667),
        ("strict", 0.96),
    ],
)
def test_each_profile_weighs_the_answers_its_own_way(profile, score):
    found = evidence(dict(zip(SCORES, (3, 2, 2, 0), strict=True)))
    assert decided(found, f'profile = "{profile}"').score == score


@pytest.mark.parametrize(
    ("roles", "profile"),
    [
        (["docs"], "docs"),
        (["manifest", "lockfile"], "dependencies"),
        (["docs", "code"], "balanced"),
        ([], "balanced"),
    ],
)
def test_the_paths_pick_the_profile(roles, profile):
    assert decided(evidence(files=tuple(ChangedFile(path=r, role=r) for r in roles))).profile == profile


def test_an_own_profile_is_picked_only_by_both_names_of_every_path():
    toml = '[profiles.web]\npaths = ["web/"]\nweights = { aligned = 1 }\napprove_at = 0.99'
    assert fired(evidence(paths=["web/a"]), toml) == {"low_score": "hold"}
    moved = ChangedFile(path="web/a", old_path="core/a", status="renamed")
    assert decided(evidence(files=(moved,)), toml).profile == "balanced"


def test_a_gate_caps_the_score_and_is_named_as_the_cause():
    verdict = decided(evidence({"own": 0.6}), OWN + "gate = true")
    assert (verdict.score, effects(verdict)) == (0.4, {"low_score": "hold"})
    assert "own" in verdict.reasons[0].message


def test_the_weights_are_shared_out_when_a_question_is_switched_off():
    found = evidence(scoring(0.8) | {"test_evidence": None})
    assert decided(found, "[questions.test_evidence]\nenabled = false").score == 0.8


def test_a_deny_can_be_turned_into_a_hold():
    toml = "[questions.sql_injection_risk]\ndeny_at = false\nhold_at = 0.7"
    assert fired(evidence({"sql_injection_risk": 0.9}), toml) == {"sql_injection_risk": "hold"}


@pytest.mark.parametrize(("score", "rules"), [(0.8, {"unstable": "hold"}), (0.81, {})])
def test_a_borderline_score_must_survive_the_reversed_levels(score, rules):
    assert fired(evidence(scoring(score) | {"scope_adherence_reversed": 2})) == rules


def test_every_rule_is_listed_and_a_hold_never_softens_a_deny():
    verdict = decided(evidence({"malicious": 0.9, "breaks": 0.9}, untrusted_fork=True))
    assert verdict.verdict == "deny"
    assert effects(verdict) == {"malicious": "deny", "breaks": "hold", "untrusted_fork": "hold"}
    assert all(reason.remedy for reason in verdict.reasons)


@pytest.mark.parametrize(
    "kind",
    [
        "secret",
        "hidden_unicode",
        "submodule",
        "symlink",
        "sensitive_path",
        "autorun_file",
        "foreign_registry",
    ],
)
def test_a_fact_holds_until_its_rule_is_tuned(kind):
    found = evidence(facts=(Fact(kind=kind, path="x/a"),))
    assert fired(found) == {kind: "hold"}
    assert fired(found, f'[rules.{kind}]\neffect = "deny"') == {kind: "deny"}
    assert fired(found, f'[rules.{kind}]\nignore_paths = ["x/"]') == {}


def test_a_file_cannot_be_renamed_out_of_a_rules_sight():
    found = evidence(files=(ChangedFile(path="free/a", old_path="infra/a", status="renamed"),))
    toml = 'sensitive_paths = ["infra/"]\n[rules.sensitive_path]\nignore_paths = ["free/"]'
    assert fired(found, toml) == {"sensitive_path": "hold"}


def test_a_line_break_in_a_name_does_not_escape_a_glob():
    assert fired(evidence(paths=["a\nb/infra/c"]), 'sensitive_paths = ["infra/"]') == {
        "sensitive_path": "hold"
    }


@pytest.mark.parametrize(
    ("source", "held"),
    [("https://example.com/npm", False), ("https://example.com/npm/x", True), (None, True)],
)
def test_a_listed_source_is_welcome_and_nothing_near_it(source, held):
    found = evidence(facts=(Fact(kind="foreign_registry", path="yarn.lock", source=source),))
    assert bool(fired(found, 'lockfile_registries = ["https://example.com/npm/"]')) == held


def test_lockfiles_and_excluded_paths_do_not_make_a_change_large():
    files = (
        ChangedFile(path="a", added=600, removed=400),
        ChangedFile(path="yarn.lock", added=5000, role="lockfile"),
        ChangedFile(path="b", added=5000, excluded=True),
    )
    assert fired(evidence(files=files)) == {}
    assert fired(evidence(files=files), "max_changed_lines = 999") == {"too_large": "hold"}


def test_an_unseen_file_may_be_ignored_only_beside_something_that_was_read():
    toml = '[rules.unseen]\nignore_paths = ["*"]'
    unseen = (Unseen(path="a.snap", why="excluded"),)
    assert fired(evidence(paths=["a.snap", "app.py"], unseen=unseen)) == {"unseen": "hold"}
    assert fired(evidence(paths=["a.snap", "app.py"], unseen=unseen), toml) == {}
    assert fired(evidence(paths=["a.snap"], unseen=unseen), toml) == {"unseen": "hold"}
    assert fired(evidence(unseen=(Unseen(path="", why="too many files"),)), toml) == {"unseen": "hold"}


def test_an_image_is_only_a_note():
    found = evidence(paths=["a.png"], unseen=(Unseen(path="a.png", why="an image", harmless=True),))
    assert fired(found) == {"unseen": "note"}


def test_only_a_required_check_holds():
    found = evidence(failed_checks=(FailedCheck("lint", required=False),))
    assert fired(found) == {}
    assert fired(found, 'ci_required = ["lint"]') == {"required_check_failed": "hold"}
    assert fired(evidence(failed_checks=(FailedCheck("test", required=True),))) == {
        "required_check_failed": "hold"
    }


def test_a_witness_is_a_note_unless_a_refactoring_is_claimed():
    meant = {"undisclosed_behaviour": 0.1}
    assert decided(evidence(meant, referee=WITNESS)).verdict == "approve"
    assert fired(evidence(meant, referee=WITNESS, claims_refactor=True))["not_a_refactor"] == "hold"
    assert fired(evidence(meant, referee=WITNESS), 'profile = "refactor"')["not_a_refactor"] == "hold"
    assert fired(evidence(meant, referee=WITNESS), "fail_on_finding = true") == {"referee_finding": "hold"}
    assert fired(evidence(referee=WITNESS))["model_error"] == "hold"
    shown = RefereeReport(findings=(WITNESS.findings[0].model_copy(update={"realistic": False}),))
    assert "not_a_refactor" not in fired(evidence(meant, referee=shown, claims_refactor=True))


@pytest.mark.parametrize(
    ("status", "intended", "held"),
    [("confirmed", False, True), ("confirmed", True, False), ("unconfirmed", False, False)],
)
def test_only_a_confirmed_and_unintended_finding_holds(status, intended, held):
    found = ReviewFinding(
        path="a", start_line=1, line=1, category="c", problem="p", status=status, intended=intended
    )
    assert bool(fired(evidence(review=Review(findings=(found,))))) == held


def test_a_failed_reviewer_is_a_note():
    assert fired(evidence(stages={"reviewer": Stage.failed(ModelError("down"))})) == {
        "reviewer_error": "note"
    }


def test_a_calibration_counts_only_for_its_version_and_questions():
    fit = '[calibration]\napprove_at = 0.95\ndeny_at = 0.1\nmodel_version = "jev-1.13.0"\n'
    fit += f'questions_hash = "{questions_hash(Config())}"\n'
    enforce = 'mode = "enforce"\n'
    assert fired(evidence(), enforce) == {"uncalibrated": "hold"}
    assert fired(evidence(), enforce + "allow_uncalibrated = true") == {}
    assert fired(evidence(), enforce + fit + "[questions.breaks]\nhold_at = 0.5") == {"low_score": "hold"}
    assert fired(evidence(), enforce + fit + "[questions.tested]\nenabled = false") == {
        "uncalibrated": "hold"
    }
    assert fired(evidence(model=ModelUse(versions=("jev-2",))), fit) == {"model_version": "hold"}
    assert fired(evidence(model=ModelUse(versions=("a", "b")))) == {"model_version": "hold"}


@pytest.mark.parametrize(
    ("answers", "kind", "change", "passes"),
    [
        ({"breaks": 1}, "approval", {}, True),
        ({"breaks": 1}, "approval", {"head_sha": "c" * 40}, False),
        ({"breaks": 1}, "approval", {"base_ref": "other"}, False),
        ({"breaks": 1}, "self_override", {}, False),
        ({"malicious": 1}, "approval", {}, False),
        ({"malicious": 1}, "override", {}, True),
    ],
)
def test_a_sign_off_changes_whether_it_passes_and_never_the_verdict(answers, kind, change, passes):
    signoff = Signoff(**{"kind": kind, "by": "m", "head_sha": "b" * 40, "base_ref": "main"} | change)
    record = record_of(evidence(answers), Config(), [signoff])
    assert (record.passes, record.verdict) == (passes, decided(evidence(answers)).verdict)


def test_an_unknown_config_counts_as_enforce():
    record = failed_record(evidence().subject, ConfigError("broken"))
    assert (record.mode, record.passes, effects(record)) == ("enforce", False, {"config_invalid": "hold"})


ANSWERS, STAGES = sorted(evidence().answers), sorted(evidence().stages)
varied = st.builds(
    evidence,
    st.dictionaries(
        st.sampled_from(["malicious", "breaks", "aligned", *SCORES]), st.floats(0, 1), max_size=1
    ),
    untrusted_fork=st.booleans(),
)
configs = st.sampled_from(["", 'profile = "strict"', "approve_at = 0.3", "trust_forks = true"])


@given(varied, configs, st.sets(st.sampled_from([*ANSWERS, *STAGES]), min_size=1, max_size=3), st.booleans())
def test_taking_evidence_away_never_approves(found, toml, lost, failed):
    stages = {name: stage for name, stage in found.stages.items() if name not in lost}
    stages |= {name: Stage(status="failed") for name in lost.intersection(STAGES) if failed}
    answers = {name: answer for name, answer in found.answers.items() if name not in lost}
    assert decided(found.model_copy(update={"stages": stages, "answers": answers}), toml).verdict != "approve"


@given(varied, configs)
def test_a_record_read_back_gives_the_same_verdict(found, toml):
    record = record_of(found, parse_config(toml.encode()))
    stored = Record.model_validate_json(record.model_dump_json())
    assert record_of(stored, stored.config) == record
