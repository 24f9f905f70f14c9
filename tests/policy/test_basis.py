import pytest
from hypothesis import given
from hypothesis import strategies as st

from prgate.domain.approval import Proof
from prgate.domain.errors import ModelError
from prgate.domain.evidence import ChangedFile, ModelUse, Stage
from prgate.domain.facts import Fact, Unseen
from prgate.domain.record import Record
from prgate.domain.referee import Finding, RefereeReport
from prgate.pipeline import parse_config, record_of
from tests.fakes.evidence import effects, evidence

ON = '[approve]\nproofs = ["docs", "formatting", "dependency-patch"]\n'
PROOFS = (Proof(kind="docs", paths=("README.md",)), Proof(kind="formatting", paths=("app.py",)))
NO_MODEL = Stage(status="off", rule="no_model", cause="none is set")
WORST = {"scope_adherence": 0, "test_evidence": 0, "description_quality": 0}


def proven(answers=(), **fields):
    return evidence(answers, **{"paths": ("README.md", "app.py"), "proofs": PROOFS} | fields)


def unasked(**fields):
    found = proven(stages={"questions": NO_MODEL} | fields.pop("stages", {}), **fields)
    return found.model_copy(update={"answers": {}, "model": ModelUse()})


def judged(found, toml=ON):
    return record_of(found, parse_config(toml.encode()))


def test_a_proof_approves_with_no_model_no_calibration_and_any_size():
    files = tuple(ChangedFile(path=path, added=5000) for path in ("README.md", "app.py"))
    record = judged(unasked(files=files), 'mode = "enforce"\n' + ON)
    assert (record.verdict, record.basis, record.passes, record.reasons) == ("approve", "proof", True, ())


def test_a_proof_waives_the_score():
    assert judged(proven(WORST)).basis == "proof"
    assert (judged(proven(WORST), "").verdict, judged(proven(WORST), "").basis) == ("deny", None)
    assert judged(proven(), "").basis == "model"


def test_a_proof_waives_the_strict_profile_and_never_a_gate_of_the_teams_own():
    gate = "[questions.aligned]\ngate = true\nhold_at = false\n"
    doubtful = proven({"aligned": 0.6})
    assert judged(doubtful, 'profile = "strict"\n' + ON).basis == "proof"
    assert effects(judged(doubtful, ON + gate)) == effects(judged(doubtful, gate)) == {"low_score": "hold"}
    assert judged(proven(WORST), ON + gate).basis == "proof"


@pytest.mark.parametrize(
    ("found", "rule"),
    [
        (proven({"malicious": 0.9}), "malicious"),
        (proven({"aligned": 0.1}), "aligned"),
        (proven({"breaks": None}), "model_error"),
        (proven(stages={"questions": Stage.failed(ModelError("down"))}), "model_error"),
        (unasked(stages={"referee": Stage(status="failed", rule="referee_error")}), "referee_error"),
        (unasked(stages={"facts": Stage(status="failed", rule="no_model")}), "internal_error"),
        (unasked(facts=(Fact(kind="secret", path="README.md"),)), "secret"),
        (unasked(unseen=(Unseen(path="", why="too many files"),)), "unseen"),
        (unasked(untrusted_fork=True), "untrusted_fork"),
        (unasked(standing_deny=("malicious",)), "standing_deny"),
    ],
)
def test_a_proof_waives_no_failure_red_flag_fact_or_fork(found, rule):
    record = judged(found)
    assert (record.verdict != "approve", record.basis, rule in effects(record)) == (True, None, True)
    assert "proof_available" not in effects(judged(found, ""))


def test_every_file_needs_a_proof_that_is_switched_on_and_not_contradicted():
    witness = RefereeReport(findings=(Finding(kind="behaviour-change", path="app.py", name="f"),))
    for found in (
        unasked(paths=("README.md", "app.py", "other.py")),
        unasked(paths=("README.md", "app.py", "app.py")),
        unasked(paths=(), proofs=()),
        unasked(referee=witness),
    ):
        assert effects(judged(found))["no_model"] == "hold"
    assert judged(unasked(), '[approve]\nproofs = ["docs"]').verdict == "needs-human"


def test_a_dependency_patch_counts_only_for_a_bot_that_the_config_names():
    found = unasked(paths=("uv.lock",), proofs=(Proof(kind="dependency-patch", paths=("uv.lock",)),))
    by_bot = found.model_copy(update={"bot": "renovate[bot]"})
    assert judged(by_bot).basis == "proof"
    assert (judged(found).basis, judged(by_bot, ON + "bots = []").basis) == (None, None)


def test_with_proofs_off_the_verdict_names_those_that_would_approve():
    hint = judged(unasked(), '[approve]\nproofs = ["docs"]').reasons[-1]
    assert (hint.rule, hint.message) == ("proof_available", "The formatting proof would approve this change")
    assert 'proofs = ["docs", "formatting"]' in hint.remedy


def test_an_approve_that_was_stored_without_a_basis_was_the_models():
    stored = judged(proven(), "").model_dump(exclude={"basis", "proofs"})
    assert Record.model_validate(stored).basis == "model"


@given(st.booleans(), st.data())
def test_taking_evidence_away_from_a_proven_change_never_approves(asked, data):
    found = proven(WORST) if asked else unasked()
    assert judged(found).basis == "proof"
    parts = [*found.stages, *found.answers, *(proof.kind for proof in found.proofs)]
    lost = data.draw(st.sets(st.sampled_from(parts), min_size=1, max_size=3))
    stages = {name: stage for name, stage in found.stages.items() if name not in lost}
    if data.draw(st.booleans()):
        stages |= {name: Stage(status="failed") for name in lost.intersection(found.stages)}
    answers = {name: answer for name, answer in found.answers.items() if name not in lost}
    proofs = tuple(proof for proof in found.proofs if proof.kind not in lost)
    less = found.model_copy(update={"stages": stages, "answers": answers, "proofs": proofs})
    assert judged(less).verdict != "approve"
