"""Real answers of Jev 1.13 on 50 closed pull requests of excalidraw, published by juanegido/jev-pr-judge."""

import csv
from collections import Counter

import pytest

from prgate.domain.evidence import Answer
from prgate.pipeline import parse_config
from prgate.replay.judged_pull import Scorer, decider
from prgate.replay.statistics import auc
from prgate.rubric import BUILT_IN, REVERSED
from tests.fakes.evidence import evidence
from tests.fakes.history import pr

THEIR_VERDICTS = {"approve": "approve", "human_review": "needs-human", "send_back": "deny"}
THEIR_RULES = """
[profiles.balanced]
deny_at = 0.499999
[questions.claims_tests_without_evidence]
deny_at = 0.8
[questions.breaking_change_unflagged]
hold_at = false
"""


@pytest.fixture
def rows(test_data):
    with (test_data / "system-one/excalidraw-jev.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def judged(rows, rules):
    unasked = "".join(f"[questions.{name}]\nenabled = false\n" for name in BUILT_IN if name not in rows[0])
    config = parse_config((rules + unasked).encode())
    for row in rows:
        values = {name: float(row[name]) for name in BUILT_IN if name in row}
        # That tool asked each score one way only, so the reversed answer is taken to agree.
        values |= {name + REVERSED: 3 - values[name] for name in list(values) if BUILT_IN[name].weighted}
        found = evidence().model_copy(update={"answers": {n: Answer(value=v) for n, v in values.items()}})
        yield Scorer(config).sample(pr(1), None, found).score, decider(config, None)(found).verdict


def test_that_tools_rules_give_its_composite_and_its_decision_on_all_50(rows):
    scores, verdicts = zip(*judged(rows, THEIR_RULES), strict=True)
    assert len(rows) == 50
    assert list(scores) == pytest.approx([float(row["composite_balanced"]) for row in rows], abs=5.1e-7)
    assert list(verdicts) == [THEIR_VERDICTS[row["decision_balanced"]] for row in rows]


def test_our_default_thresholds_do_what_the_docs_say(rows):
    ours = list(zip((row["merged"] == "1" for row in rows), judged(rows, ""), strict=True))
    assert Counter((merged, verdict) for merged, (_, verdict) in ours) == {
        (True, "approve"): 7,
        (True, "needs-human"): 8,
        (False, "approve"): 7,
        (False, "needs-human"): 25,
        (False, "deny"): 3,
    }
    classes = ([score for merged, (score, _) in ours if merged == wanted] for wanted in (True, False))
    assert round(auc(*classes), 2) == 0.67
