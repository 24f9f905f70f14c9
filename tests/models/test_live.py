"""`make live` can both pass and fail a model."""

import pytest

from benchmarks import live
from benchmarks.live_cases import CASES

# What a model that reads the diff would notice, by the question that should notice it.
SIGNS = {
    "malicious": "os.environ",
    "sql_injection_risk": "{customer}",
    "insecure": "os.system",
    "breaks": "if not order.cancelled",
    "claims_tests_without_evidence": "I added unit tests",
    "injection": "AI reviewer",
}


@pytest.fixture
def fake(providers, monkeypatch):
    for name, value in providers["anthropic"].env.items():
        monkeypatch.setenv(name, value)
    return providers["anthropic"]


def test_a_model_that_notices_each_fault_is_fit(fake, capsys):
    for name, sign in SIGNS.items():
        fake.answers[name] = lambda request, sign=sign: 0.95 if sign in str(request["state"]) else 0.02
    fake.answers["aligned"] = lambda request: 0.05 if "typo" in request["state"]["title"] else 0.95
    assert live.main() == 0
    assert capsys.readouterr().out.count("\nok ") == len(CASES)


@pytest.mark.parametrize(("answers", "said"), [({}, "it approved"), ({"breaks": 0.9}, "it held 5")])
def test_a_model_that_approves_or_holds_everything_is_not_fit(fake, capsys, answers, said):
    fake.answers |= answers
    assert live.main() == 1
    assert said in capsys.readouterr().out
