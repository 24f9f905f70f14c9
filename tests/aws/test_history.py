import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from tests.aws.history import histories


@pytest.mark.slow
def test_every_history_ends_with_the_right_checks_and_one_comment(github, model):
    """`make histories` runs the same machine for half an hour."""
    run_state_machine_as_test(
        histories(github, model), settings=settings(max_examples=25, stateful_step_count=12)
    )
