import pytest

from prgate.domain.config import Config
from prgate.pipeline import judge, parse_config
from prgate.policy import decide, questions_hash
from prgate.rubric import questions_in_force
from tests.fakes.evidence import effects, evidence
from tests.models.test_faults import CHANGE


def calibration(digest):
    fit = f'approve_at = 0.7\ndeny_at = 0.2\nmodel_version = "jev-1.13.0"\nquestions_hash = "{digest}"\n'
    return f'mode = "enforce"\n[calibration]\n{fit}'


RELEASED = calibration("dea25f4451b0f4ef")  # as the first release hashed the default questions
OWN = '[questions.mine]\ninstructions = "Is it?"\ncriteria = { true = "Yes.", false = "No." }\n'


@pytest.mark.parametrize("line", ["", 'type = "boolean"', 'type = "noul"'])
def test_boolean_and_noul_are_one_type_and_keep_the_released_hash(line):
    config = parse_config((OWN + line).encode())
    assert questions_in_force(config)["mine"].type == "boolean"
    assert questions_hash(config, 1) == "4d13ac4daff6cc26"


@pytest.mark.parametrize(("fitted", "version"), [(RELEASED, 1), (calibration(questions_hash(Config())), 2)])
def test_a_calibration_stays_current_and_is_asked_the_wording_it_was_fitted_to(model, fitted, version):
    record = judge(CHANGE, model.gateway(), config=parse_config(fitted.encode()))
    assert (record.verdict, record.questions_version) == ("approve", version)
    assert ("needs_fix" in record.answers) == (version == 2)
    [request] = model.asked("blast_radius")
    assert ("running product" in request["questions"]["blast_radius"]["instructions"]) == (version == 1)


def test_an_old_record_is_not_asked_a_new_question_and_fits_no_new_calibration():
    old = evidence({"needs_fix": None}, questions_version=1)
    assert decide(old, Config()).verdict == "approve"
    assert "uncalibrated" in effects(
        decide(old, parse_config(calibration(questions_hash(Config())).encode()))
    )
    new = evidence({"needs_fix": None}, questions_version=2)
    assert "model_error" in effects(decide(new, Config()))
    assert "uncalibrated" in effects(decide(evidence(questions_version=2), parse_config(RELEASED.encode())))


def test_a_configs_own_needs_fix_question_still_works():
    config = parse_config(OWN.replace("mine", "needs_fix").encode())
    assert [questions_in_force(config, version)["needs_fix"].instructions for version in (1, 2)] == [
        "Is it?"
    ] * 2
