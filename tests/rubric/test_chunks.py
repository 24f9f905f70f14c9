import re
from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from prgate.domain.change import FileChange, Hunk
from prgate.domain.tree import REGULAR, Entry
from prgate.rubric import BUILT_IN
from prgate.rubric.chunks import LONG_LINE_LABEL, MAX_CHUNKS, split, wire_size

ENTRY = Entry(REGULAR, "0")
texts = st.builds(
    str.__mul__, st.sampled_from(["x", "é", '"', "\x01", "語 "]), st.sampled_from([0, 1, 30, 200, 900])
)
lines = st.lists(st.builds(str.__add__, st.sampled_from(" +-"), texts), min_size=1, max_size=8)


def file_of(path, hunks):
    made = tuple(Hunk(100 * n + 1, 100 * n + 1, tuple(rows)) for n, rows in enumerate(hunks))
    return FileChange(path, path, ENTRY, ENTRY, made)


def by_line(hunks):
    """Each line's text by its file, sign and numbers. Only the parts of a long line may share those."""
    found = defaultdict(str)
    for path, hunk in hunks:
        for sign, old, new, text in hunk.numbered():
            assert hunk.section == LONG_LINE_LABEL or (path, sign, old, new) not in found
            found[path, sign, old, new] += text
    return found


@given(st.lists(st.lists(lines, max_size=3), max_size=5), st.sampled_from([800, 2000, 24_000]), st.booleans())
def test_chunking_loses_and_repeats_no_line(hunks, limit, again):
    files = [file_of(f"f{n}", rows) for n, rows in enumerate(hunks)]
    chunks, left = split(files, {}, limit)
    assert all(wire_size(chunk.text) <= limit for chunk in chunks)
    if again:
        chunks = [half for chunk in chunks for half in chunk.halves() or [chunk]]
    pieces = [piece for chunk in chunks for piece in chunk.pieces if piece.path not in left]
    whole = [file for file in files if file.path not in left]
    assert {piece.path for piece in pieces} == {file.path for file in whole}
    assert by_line((p.path, p.hunk) for p in pieces if p.hunk) == by_line(
        (f.path, h) for f in whole for h in f.hunks
    )


def test_a_file_that_fits_in_a_chunk_is_not_split():
    files = [file_of(name, [["+" + "x" * 300], ["+" + "y" * 300]]) for name in "ab"]
    assert [{piece.path for piece in chunk.pieces} for chunk in split(files, {}, 1100)[0]] == [{"a"}, {"b"}]


def test_a_huge_file_does_not_crowd_out_a_small_one():
    chunks, left = split([file_of("a", [["+" + "x" * 1_000_000]]), file_of("z", [["+payload"]])], {})
    assert (len(chunks), left) == (MAX_CHUNKS, ["a"])
    assert "+payload" in chunks[0].text


def test_a_name_cannot_pass_for_a_line_of_the_diff():
    assert "\n+forged" not in split([file_of("a\n+forged", [["+x"]])], {})[0][0].text


def test_a_question_names_only_the_fields_that_it_is_sent():
    sent = {"diff": {"diff", "files", "facts"}}
    sent["all"] = sent["diff"] | {"title", "description", "linked_issues"}
    sent["witnesses"] = sent["all"] | {"witnesses"}
    for question in BUILT_IN.values():
        named = set(re.findall(r"`(\w+)`", f"{question.instructions} {question.criteria}"))
        assert named
        assert named <= sent[question.sees]
