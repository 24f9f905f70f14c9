from datetime import UTC, datetime

import pytest

from prgate.git import Clone
from prgate.replay.history.from_clone import CloneHistory
from prgate.replay.history.labels import label_of


def merge(repo, message, *commits):
    """Gives the SHAs of the branch's commits."""
    repo.git("checkout", "--quiet", "-B", "topic")
    shas = [repo.commit({f"{text[:9]}.txt": text}, text) for text in commits]
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "--no-ff", "--message", message, "topic")
    return shas


def prs(path, since=None, most=None):
    return CloneHistory(Clone(path)).prs(since, most)


def negatives(path):
    return {f.number: f.reverted_by for f in prs(path) if label_of(f, "strict").label == "negative"}


@pytest.fixture(autouse=True)
def started(repo):
    repo.commit({"README.md": "Hello\n"}, "Start (#1)", "2020-01-01T00:00:00Z")


def test_merges_and_squashes_are_pull_requests_in_their_authors_own_words(repo):
    repo.commit({"a.txt": "a"}, "A direct commit, which mentions (#9) in passing")
    repo.commit({"b.txt": "b"}, "Squash it (#2)\n\nWhy.\n\nReviewed-by: someone\nApproved by: another")
    merge(
        repo, "Merge pull request #3 from o/topic\n\nThe title\n\nLooks great", "first\n\nDetail.", "second"
    )
    merge(repo, "Merge branch 'topic'", "by hand\n\nIts reason.")
    merge(repo, "Merge branch 'main' of example.com:o/r", "a colleague's")
    merge(repo, "Titled merge (#4)\n\nIts description.", "inner (#40)")
    merge(repo, "Merge branch 'topic' into 'main'\n\nFrom GitLab\n\nSee merge request o/r!5", "lab")
    repo.commit({"c.txt": "c"}, "Merged PR 6: From Azure")
    repo.git("checkout", "--quiet", "topic")
    assert [(pr.number, pr.title, pr.description) for pr in prs(repo.path)] == [
        (2, "Squash it", "Why."),
        (3, "The title", "first\n\nDetail.\n\nsecond"),
        (None, "by hand", "Its reason."),
        (4, "Titled merge", "Its description."),
        (5, "From GitLab", "lab"),
        (6, "From Azure", ""),
    ]


def test_a_merge_is_judged_from_where_its_branch_began(repo):
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({"mine.txt": "a\n"})
    repo.git("checkout", "--quiet", "main")
    repo.commit({"theirs.txt": "b\n"})
    repo.git("merge", "--no-ff", "--message", "Merge pull request #2 from o/topic", "topic")
    line = CloneHistory(Clone(repo.path))
    assert [file.path for file in line.change(*line.prs(None, None)).files] == ["mine.txt"]


def test_gits_own_reverts_of_a_squash_and_of_a_merge_count_however_late(repo):
    squash = repo.commit({"b.txt": "b"}, "Squash it (#2)", "2020-01-02T00:00:00Z")
    merge(repo, "Merge pull request #3 from o/topic", "merged")
    merged = repo.git("rev-parse", "HEAD")
    repo.commit({"c.txt": "c"}, "Kept (#4)")
    repo.git("revert", "--no-edit", squash)
    repo.git("revert", "--no-edit", "--mainline=1", merged)
    assert negatives(repo.path) == {
        2: repo.git("rev-parse", "HEAD~")[:10],
        3: repo.git("rev-parse", "HEAD")[:10],
    }


def test_a_branch_is_reverted_from_half_of_its_commits(repo):
    shas = merge(repo, "Merge pull request #2 from o/topic", "one", "two", "three")
    repo.commit({}, f"Undo one (#3)\n\nThis reverts commit {shas[0]}.")
    assert negatives(repo.path) == {}
    merge(repo, "Merge pull request #4 from o/topic", f"Undo two\n\nThis reverts commit {shas[1][:8]}.")
    assert negatives(repo.path) == {2: "#4"}


def test_a_second_thought_within_a_branch_reverts_nothing(repo):
    kept = repo.commit({"b.txt": "b"}, "Tidy (#2)")
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({"c.txt": "c"}, "Tidy")
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("revert", "--no-edit", kept)
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "--no-ff", "--message", "Merge pull request #3 from o/topic", "topic")
    assert negatives(repo.path) == {}


def test_since_and_most_keep_the_newest(repo):
    for number in (2, 3, 4):
        repo.commit({}, f"Change (#{number})", f"2020-0{number}-01T00:00:00Z")
    assert [pr.number for pr in prs(repo.path, most=2)] == [3, 4]
    assert [pr.number for pr in prs(repo.path, datetime(2020, 3, 15, tzinfo=UTC))] == [4]


def test_a_clone_that_is_ahead_of_its_remote_or_shallow_is_read_as_it_is(repo, tmp_path):
    for number in (2, 3):
        repo.commit({}, f"Change (#{number})")
    repo.git("clone", "--quiet", "--depth=2", f"file://{repo.path}", tmp_path / "copy")
    repo.git("-C", tmp_path / "copy", "commit", "--allow-empty", "--message", "Local (#4)")
    line = CloneHistory(Clone(tmp_path / "copy"))
    assert [pr.number for pr in line.prs(None, None)] == [3, 4]
    assert "shallow" in line.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pallets/click", "more-itertools/more-itertools", "excalidraw/excalidraw"])
def test_each_revert_in_a_real_clone_undoes_most_of_the_lines_that_git_shows(clones, name):
    if not (clones / name).exists():
        pytest.skip(f"PRGATE_TEST_CLONES has no {name}")
    clone, found = Clone(clones / name), prs(clones / name)
    shas = {pr.name: pr.merge_sha for pr in found}

    def lines(old, new):
        rows = clone.git("diff", "-U0", old, new).splitlines()
        return {
            row for row in rows if row[:1] in b"+-" and row[:3] not in (b"+++", b"---") and row[1:].strip()
        }

    reverted = [(pr.merge_sha, shas.get(pr.reverted_by, pr.reverted_by)) for pr in found if pr.reverted_at]
    assert reverted
    for made, undoing in reverted:
        changed = lines(made + "^", made)
        assert len(changed & lines(undoing, undoing + "^")) > len(changed) / 2, made
