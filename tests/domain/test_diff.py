from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prgate.domain.diff import diff_hunks, parse_hunks

files = st.lists(st.sampled_from(["a", "b", "c", "", "}", *map(str, range(20))]), max_size=50)


@given(files, files)
def test_rebuilt_hunks_turn_the_old_file_into_the_new(old, new):
    hunks = diff_hunks(*("".join(f"{line}\n" for line in lines).encode() for lines in (old, new)))
    result, done = [], 0
    for hunk in hunks:
        assert hunk.old_start - 1 >= done
        result += old[done : hunk.old_start - 1]
        done = hunk.old_start - 1
        for sign, old_number, new_number, text in hunk.numbered():
            if sign != "+":
                assert old[old_number - 1] == text
                done += 1
            if sign != "-":
                result.append(text)
                assert len(result) == new_number
    assert result + old[done:] == new


def test_one_edit_in_a_long_file_is_one_small_hunk():
    old = b"".join(b"line %d\n" % n for n in range(1, 5001))
    (hunk,) = diff_hunks(old, old.replace(b"line 2500\n", b"edited\n"))
    assert (hunk.old_start, hunk.lines[3:5], len(hunk.lines)) == (2497, ("-line 2500", "+edited"), 8)


def test_bytes_that_are_not_utf8_stay_apart():
    assert diff_hunks(b"caf\xe9\n", b"caf\xe8\n")[0].lines == ("-caf\\xe9", "+caf\\xe8")


def test_a_last_line_without_a_line_end_is_parsed():
    (hunk,) = parse_hunks("@@ -1 +1 @@ def f():\n-a\n\\ No newline at end of file\n+b\n\\ No newline")
    assert (hunk.lines, hunk.section) == (("-a", "+b"), "def f():")


@pytest.mark.parametrize(
    "patch", ["@@ -1,2 +1,2 @@\n-a\n+b", "@@ -1 +1 @@\n-a\n+b\n+c", "+a", "@@ -1 +1 @@\n-a\n-b"]
)
def test_a_patch_that_is_not_whole_is_refused(patch):
    with pytest.raises(ValueError, match="patch"):
        parse_hunks(patch)


@given(st.lists(st.sampled_from(["@@ -1 +1 @@", "@@ -0,0 +1,2 @@", "@@ -", "+x", "-y", " z", "", "\\", "?"])))
def test_no_added_line_of_an_accepted_patch_is_lost(rows):
    with suppress(ValueError):
        assert sum(hunk.lines.count("+x") for hunk in parse_hunks("\n".join(rows))) == rows.count("+x")
