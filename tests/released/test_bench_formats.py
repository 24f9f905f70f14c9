from pathlib import Path

from prgate.bench.cases import read_cases
from prgate.bench.judging import config_of, models_of
from prgate.bench.runs import read_run
from prgate.bench.scores import chance_score, score

HERE = Path(__file__).parent


def test_the_first_format_of_cases_still_opens():
    buggy, clean = read_cases(HERE / "bench-cases-1.jsonl")
    assert (buggy.label, buggy.category, buggy.bug_lines[0].start) == ("buggy", "wrong-condition", 2)
    assert (clean.label, clean.commit, clean.paths) == ("clean", "2" * 40, ("shop/prices.py",))


def test_the_first_format_of_a_run_still_scores_the_same():
    stored = read_run(HERE / "bench-run-1.jsonl")
    assert (score(stored.results).j.value, score(stored.results).recall.value) == (1, 1)
    assert chance_score(stored.results).precision.value == 0.5
    assert stored.results[0].examples[0].features == {"answer": 2.0}
    assert (config_of(stored.run).reviewer.context, models_of(stored.run).chat[0].model) == (False, "chat-1")
