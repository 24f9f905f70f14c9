import pytest
from hypothesis import given
from hypothesis import strategies as st

from prgate.replay.history.reverts import Landing, find_reverts
from tests.fakes.history import START

SHA = "abc1234" + "0" * 33
EARLIER = [
    Landing("#12", START, 12, "Add a cache", [SHA], ["Add a cache (#12)"]),
    Landing("#15", START, 15, "Other", ["f" * 40], ["Other (#15)"]),
]


def reverted(message):
    last = Landing("#20", START, 20, "", ["e" * 40], [message])
    return [EARLIER[place].number for place in find_reverts([*EARLIER, last], "octo/shop")]


@pytest.mark.parametrize(
    ("message", "numbers"),
    [
        (f"Undo\n\nThis reverts commit {SHA}, reversing\nchanges made to {'f' * 40}.", [12]),
        (f"Undo it, for reasons. This reverts commit\n{SHA[:9]}.", [12]),
        ('Revert "Add a cache (#12)" (#20)', [12]),
        ('Revert "Add a cache" (#20)', [12]),
        ('revert: "Add a cache"', [12]),
        ("revert: Add a cache (#20)", [12]),
        ("fix: Revert `abc1234` (#20)", [12]),
        ("Revert the cache from #12, to fix #15", [12]),
        ('Revert "Merge pull request #12 from o/cache"', [12]),
        ("Merge pull request #20 from octo/revert-12-cache", [12]),
        ("Back out\n\nReverts old-owner/shop#12", [12]),
        ("Back out\n\nThis PR reverts https://github.example.com/octo/shop/pull/12", [12]),
        ('Revert "Revert "Add a cache (#12)" (#15)" (#20)', [15]),
        ('Revert "Follow up on #12"', []),
        ("Back out\n\nReverts octo/other#12", []),
        ("Revert octo/other#12", []),
        ("Fix the cache so that we need not revert #12", []),
        ("Reverted items stay hidden (#12)", []),
        ("Add a revert button (#20)\n\n* revert wip\n* Add a cache", []),
        (f"Undo\n\nThis reverts commit {SHA[:7]}fff.", []),
        (f'Workers (#20)\n\nThis reverts commit {SHA}.\n\n* Reapply "Add a cache (#12)"', []),
    ],
)
def test_a_revert_is_known_by_what_it_names(message, numbers):
    assert reverted(message) == numbers


WORDS = [
    "Revert",
    "reverts",
    "This reverts commit",
    " ",
    '"',
    "#",
    "(#",
    ")",
    "12",
    "\n",
    "\r",
    ":",
    "/",
    "\u0663",
]


@given(st.lists(st.sampled_from(WORDS), max_size=14).map("".join))
def test_any_message_can_be_read(message):
    assert set(reverted(message)) <= {12}
