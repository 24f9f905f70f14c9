"""The third filter."""

import pytest

from prgate.domain.review import FilterWeights
from tests.fakes.chat import claim
from tests.fakes.snapshot import change_of

CHANGE = change_of({}, {"a.py": "low = 1\neven = 2\nhigh = 3\n"}, description="Trust me")


@pytest.fixture(autouse=True)
def three_findings(reviewed, chat, model):
    answers = {"low": 0.49, "even": 0.5, "high": 0.95}
    chat.findings = [claim("a.py", line, f"{name} = {line}", name) for line, name in enumerate(answers, 1)]
    model.answers["finding_is_real"] = lambda request: answers[request["state"]["finding"].split()[-1]]


def shown(trace):
    return [(found.problem, found.probability) for found in trace.review.findings]


def test_each_finding_is_one_question_and_is_shown_from_the_threshold_best_first(reviewed, model):
    trace = reviewed(CHANGE)
    assert shown(trace) == [("high", 0.95), ("even", 0.5)]
    assert {found.status for found in trace.review.findings} == {"unconfirmed"}
    assert [list(request["questions"]) for request in model.requests] == [["finding_is_real"]] * 3
    assert all("+high = 3" in r["state"]["diff"] and "Trust" not in str(r) for r in model.requests)
    assert shown(reviewed(CHANGE, show_at=0.9)) == [("high", 0.95)]


def test_trained_weights_replace_the_bare_answer(reviewed):
    assert shown(reviewed(CHANGE, weights={"answer": 1})) == shown(reviewed(CHANGE))
    trace = reviewed(CHANGE, weights={"bias": 1, "rank": -1e6})
    assert shown(trace) == [("low", 0.731059)]
    assert all({"bias", *c.features} == set(FilterWeights.model_fields) for c in trace.candidates)


def test_switched_off_it_asks_nothing_and_shows_all(reviewed, model):
    assert len(shown(reviewed(CHANGE, ask_decision_model=False))) == 3
    assert not model.requests


def test_a_finding_that_could_not_be_checked_is_withheld_with_a_note(reviewed, model):
    model.fail(503)
    review = reviewed(CHANGE).review
    assert review.findings == ()
    assert [note.partition(":")[0] for note in review.notes] == [
        "The reviewer withheld findings that it could not check"
    ]


def test_with_no_decision_model_they_are_shown_and_called_unfiltered(reviewed):
    trace = reviewed(CHANGE, env={"PRGATE_MODEL_URL": "", "PRGATE_MODEL_KEY": ""})
    assert shown(trace) == [("low", None), ("even", None), ("high", None)]
    assert "unfiltered" in trace.review.notes[0]
