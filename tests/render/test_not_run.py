"""An approval says how much of the changed code was not run."""

import pytest

from prgate.domain.referee import Function, RefereeReport
from prgate.render import comment, headline
from tests.fakes.records import RECORDS


def approved(*rows):
    functions = [Function(path=path, name=name, status=status) for path, name, status in rows]
    return RECORDS["approve"]().model_copy(update={"referee": RefereeReport(functions=tuple(functions))})


RAN, MISSED = ("a.py", "f", "no-difference"), ("a.py", "g", "not-run")


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([RAN, MISSED], "1 of 2 changed functions was not run"),
        ([("a.go", "", "not-run"), ("b.py", "<module>", "not-run")], "code in 2 files was not run"),
        ([MISSED, ("a.go", "", "not-run")], "1 of 1 changed function and code in 1 file were not run"),
    ],
)
def test_the_headline_and_the_comments_first_sentences_say_how_much_was_not_run(rows, said):
    record = approved(*rows)
    assert headline(record).endswith(f"no problem was found; {said}")
    assert said in comment(record).partition("<details>")[0].lower()


def test_the_headline_is_short_when_all_of_it_was_run():
    assert headline(approved(RAN)).endswith("no problem was found")
