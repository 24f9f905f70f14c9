"""The first filter, anchors and fingerprints."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.github.reviews import InlineComment, is_anchored
from prgate.reviewer.anchors import anchor_of
from prgate.reviewer.prompt import RawFinding
from tests.fakes.chat import claim
from tests.fakes.snapshot import change_of

OLD = (
    "def share(total, people):\n    if not people:\n        return 0\n    return total / len(people)\n"
    + "\n" * 10
    + "def is_adult(age):\n    return age >= 18\n"
)
NEW = OLD.replace("    if not people:\n        return 0\n", "").replace(">=", ">")
CHANGE = change_of({"shop.py": OLD, "other.py": "x = 1\n"}, {"shop.py": NEW})
TRUE = claim("shop.py", 14, "return age > 18")


def places(trace):
    return [(found.side, found.start_line, found.line) for found in trace.review.findings]


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({}, ("RIGHT", 14, 14)),
        ({"start_line": 12, "end_line": 12}, ("RIGHT", 14, 14)),
        ({"start_line": 999, "end_line": 1}, ("RIGHT", 14, 14)),
        ({"quote": "   14 +    return  age > 18"}, ("RIGHT", 14, 14)),
        ({"quote": "age > 18"}, ("RIGHT", 14, 14)),
        ({"quote": "def is_adult(age):\r\n    return age > 18"}, ("RIGHT", 13, 14)),
        ({"quote": "-    return age >= 18\n+    return age > 18"}, ("RIGHT", 14, 14)),
        ({"path": "./shop.py", "start_line": "14", "call": None}, ("RIGHT", 14, 14)),
        ({"start_line": 2, "end_line": 3, "quote": "if not people:\n return 0"}, ("LEFT", 2, 3)),
        ({"start_line": 2, "end_line": 2, "quote": "return total / len(people)"}, ("RIGHT", 2, 2)),
    ],
)
def test_a_finding_lands_on_the_lines_that_it_quotes(reviewed, chat, changes, place):
    chat.findings = [TRUE | changes]
    assert places(reviewed(CHANGE)) == [place]


def test_a_bad_finding_is_dropped_and_loses_no_other(reviewed, chat):
    flaws = [
        {"path": "other.py", "quote": "x = 1", "start_line": 1},
        {"path": "../shop.py"},
        {"start_line": 400, "end_line": 400},
        {"start_line": -5, "end_line": 0},
        {"start_line": 8, "end_line": 8},  # between the hunks
        {"start_line": 1, "end_line": 1},  # in the other hunk
        {"quote": "return age < 18"},
        {"quote": "return age > 18\nlaunch()"},
        {"quote": ""},
        {"quote": "("},
        {"category": "style"},
        {"problem": " "},
    ]
    malformed = [None, "text", {}, TRUE | {"start_line": "near the top"}, TRUE | {"quote": ["a"]}]
    chat.findings = [*malformed, *(TRUE | flaw for flaw in flaws), TRUE]
    trace = reviewed(CHANGE)
    assert [candidate.dropped_by for candidate in trace.candidates] == ["quotes"] * len(flaws) + [None]
    assert places(trace) == [("RIGHT", 14, 14)]


def test_one_fault_told_three_times_is_shown_once_at_its_most_certain(reviewed, chat, model):
    model.answers["finding_is_real"] = lambda request: 0.9 if "bound" in request["state"]["finding"] else 0.6
    chat.findings = [
        TRUE,
        TRUE | {"problem": "Said again."},
        TRUE | {"category": "off-by-one", "problem": "The bound is lost.", "call": "f()", "expected": "1"},
        TRUE | {"category": "broken-authorisation"},
    ]
    findings = reviewed(CHANGE).review.findings
    assert [(f.category, f.cwe) for f in findings] == [
        ("off-by-one", None),
        ("broken-authorisation", "CWE-285"),
    ]


def test_switched_off_it_keeps_invented_lines_and_duplicates_but_never_style(reviewed, chat):
    chat.findings = [TRUE, TRUE, claim("@nowhere.py", 400, "x"), TRUE | {"category": "style"}]
    findings = reviewed(CHANGE, check_quotes=False).review.findings
    assert [found.path for found in findings] == ["shop.py", "shop.py", "(at)nowhere.py"]


def test_a_file_with_a_bom_and_crlf_reads_as_a_clean_one(reviewed, chat):
    old, new = ("\ufeff" + text.replace("\n", "\r\n") for text in (OLD, NEW))
    chat.findings = [TRUE, claim("shop.py", 1, "def share(total, people):")]
    assert reviewed(change_of({"shop.py": old}, {"shop.py": new})).review == reviewed(CHANGE).review
    assert chat.prompts[0] == chat.prompts[1]


def test_a_fingerprint_survives_a_push_that_moves_the_line_and_a_model_that_rewords(reviewed, chat):
    chat.findings = [TRUE]
    [first] = reviewed(CHANGE).review.findings
    pushed = change_of({"shop.py": OLD}, {"shop.py": "def can_vote(age):\n    return age > 18\n\n\n" + NEW})
    chat.findings = [
        claim("shop.py", 17, "def is_adult(age):\n  return age > 18", "Other words.", category="off-by-one"),
        claim("shop.py", 2, "return age > 18"),
    ]
    again, twin = reviewed(pushed).review.findings
    assert (again.line, again.fingerprint) == (18, first.fingerprint)
    assert twin.fingerprint != first.fingerprint


def test_the_same_line_twice_in_one_function_is_two_findings(reviewed, chat):
    chat.findings = [claim("a.py", line, "pop(items)") for line in (2, 3)]
    trace = reviewed(change_of({}, {"a.py": "def f():\n    pop(items)\n    pop(items)\n"}))
    assert places(trace) == [("RIGHT", 2, 2), ("RIGHT", 3, 3)]


texts = st.lists(st.sampled_from(["alpha", "beta", "gamma", "delta", "", "-1"]), max_size=30)


@settings(max_examples=200)
@given(texts, texts, st.integers(-2, 35), st.integers(-2, 35), texts.map(lambda lines: lines[:3]))
def test_both_ends_of_every_anchor_lie_in_one_hunk(old, new, first, last, quote):
    change = change_of({"a": "\n".join(old)}, {"a": "\n".join(new)})
    [file] = change.files
    if anchor := anchor_of(RawFinding(**claim("a", first, "\n".join(quote), end_line=last)), file):
        ends = [InlineComment("a", line, "", anchor.side) for line in (anchor.start_line, anchor.line)]
        alone = [type(file)("a", "a", file.before, file.after, (hunk,)) for hunk in file.hunks]
        assert any(all(is_anchored(end, [one]) for end in ends) for one in alone)
