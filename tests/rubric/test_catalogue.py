import pytest

from prgate.pipeline import parse_config
from prgate.policy import questions_hash
from prgate.rubric import questions_in_force

OWN = '[questions.mine]\ninstructions = "Is it?"\ncriteria = { true = "Yes.", false = "No." }\n'


@pytest.mark.parametrize("line", ["", 'type = "boolean"', 'type = "noul"'])
def test_boolean_and_noul_are_one_type_and_keep_the_released_hash(line):
    config = parse_config((OWN + line).encode())
    assert questions_in_force(config)["mine"].type == "boolean"
    assert questions_hash(config) == "4d13ac4daff6cc26"
