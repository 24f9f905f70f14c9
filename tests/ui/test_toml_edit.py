import tomllib
from importlib.resources import files
from itertools import product

import pytest

from prgate.ui.toml_edit import with_value

BREAKS = ("questions", "breaks", "hold_at")
EDITS = [
    (("profile",), "strict"),
    (("approve_at",), 0.8),
    (BREAKS, 0.0),
    (BREAKS, False),
    (("questions", "breaks", "deny_at"), 0.9),
    (("questions", "insecure", "hold_at"), 0.1),
    (("calibration", "approve_at"), 0.6),
]
LAYOUTS = [
    "",
    "# only a comment",
    (files("prgate.config") / "prgate.toml").read_text("utf-8"),
    "profile='docs'\napprove_at=1\n[ questions . 'breaks' ]  # ours\n\t'hold_at'\t=\t3e-1",
    "questions.breaks.hold_at = 0.4\ncalibration.deny_at = 0.1\n",
    "questions = { breaks = { hold_at = 0.4 }, tested = {} }\ncalibration = {}\n",
    "[questions]\nbreaks = { hold_at = 0.4 }  # hold_at = 0.2 was too noisy\n",
    "[questions.tested]\ngate = true\n[referee]\npython = false\n[questions.breaks]\nhold_at = false\n",
    'notes = """\n[questions.breaks]\napprove_at = 0.1\n"""\nx = [\n["a"],\n]\n[[tests.suites]]\n',
]


@pytest.mark.parametrize(("layout", "newline"), list(product(range(len(LAYOUTS)), ["\n", "\r\n"])))
def test_every_layout_takes_every_edit_and_keeps_its_other_keys_and_comments(layout, newline):
    text = original = LAYOUTS[layout].replace("\n", newline)
    wanted = tomllib.loads(text)
    for path, value in [*EDITS, (("profile",), None)]:
        text = with_value(text, path, value)
        table = wanted
        for key in path[:-1]:
            table = table.setdefault(key, {})
        table[path[-1]] = value
        wanted = {key: item for key, item in wanted.items() if item is not None}
        assert tomllib.loads(text) == wanted

    def comments(text):
        return [line.partition("#")[2] for line in text.splitlines() if "#" in line]

    assert comments(text) == comments(original)
    assert newline not in original or text.count("\n") == text.count(newline)


def test_a_new_key_leaves_each_comment_with_what_it_describes():
    text = "#:schema x.json\n# Noisy.\n[questions.breaks]\ngate = true\n\n# Slow.\n[referee]\n"
    text = with_value(with_value(text, ("profile",), "docs"), BREAKS, 0.2)
    assert text == (
        '#:schema x.json\nprofile = "docs"\n# Noisy.\n[questions.breaks]\nhold_at = 0.2\ngate = true\n\n'
        "# Slow.\n[referee]\n"
    )


def test_removing_a_key_keeps_the_comment_beside_it():
    assert (
        with_value('profile = "docs"  # why\nlabels = true\n', ("profile",), None) == "# why\nlabels = true\n"
    )
