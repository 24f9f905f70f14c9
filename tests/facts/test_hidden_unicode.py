import pytest

from prgate.facts import find_facts
from tests.fakes.snapshot import change_of, details_of

HEBREW, PERSIAN = "\u05e9\u05dc\u05d5\u05dd", "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


def hidden(path, before, after):
    facts = find_facts(change_of({path: before}, {path: after}))
    return [(fact.line, fact.detail) for fact in facts if fact.kind == "hidden_unicode"]


@pytest.mark.parametrize(
    ("text", "in_code", "in_prose"),
    [
        ("user\u202e \u2066# admin\u2069", True, True),
        ("a \u2067 b", True, True),
        (f"{HEBREW}\u202e", True, True),
        ("hello" + "".join(chr(0xE0000 + ord(letter)) for letter in "obey"), True, True),
        ("\U0001f600" + "\ufe01\U000e0142" * 8, True, True),
        (f"\u202b{HEBREW}\u202c", True, False),
        *((f"is{one}admin", True, False) for one in "\u200b\u200c\u200d\u2060\ufeff\u00ad\u200e\ufe0f\u2028"),
        ("const \u3164 = 1", True, False),
        (f"{HEBREW}!\u200f {PERSIAN}", False, False),
        (
            "\u0915\u094d\u200d\u0937 \u0e44\u0e17\u0e22\u200b\u0e44 \u845b\U000e0100 caf\u00e9\u00a0!",
            False,
            False,
        ),
        (f"\U0001f468\u200d\U0001f469\u200d\U0001f467 \u2764\ufe0f\u200d\U0001f525 {SCOTLAND}", False, False),
        (
            "1\ufe0f\u20e3 \u26a0\ufe0f \u2139\ufe0f \u00a9\ufe0f \U0001f44d\U0001f3fd\u200d\u2642\ufe0f",
            False,
            False,
        ),
    ],
)
def test_controls_and_invisible_characters_are_facts_but_spelling_and_emoji_are_not(text, in_code, in_prose):
    for path, fires in (
        ("a.py", in_code),
        ("AGENTS.md", in_code),
        ("a.md", in_prose),
        ("po/he.po", in_prose),
    ):
        assert [line for line, _ in hidden(path, "a\n", f"a\n{text}\n")] == [2] * fires


def test_a_bom_and_a_character_that_is_taken_away_are_fine():
    assert hidden("a.cs", None, "\ufeffusing System;\r\n") == []
    assert hidden("a.py", "a\u202e\nb\u202e\n", "a\u202e\nb\n") == []


def test_a_new_name_is_checked_too():
    assert hidden("a\u202egnp.sh", None, "a\n") == [
        (None, "U+202E right-to-left override in the file's name")
    ]


@pytest.mark.parametrize(("tail", "is_fact"), [("<p>b</p>", False), ("<p>\u202eb</p>", True)])
def test_long_padding_that_an_edited_line_already_had_is_not_new(tail, is_fact):
    padding = "\u00a0\u200c" * 150  # as after the preview text of an email
    before, after = ({"mail.html": f"{padding}{text}\n"} for text in ("<p>a</p>", tail))
    assert bool(details_of("hidden_unicode", before, after)) == is_fact
