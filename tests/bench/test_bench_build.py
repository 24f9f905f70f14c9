import json
from collections import Counter
from pathlib import Path

import pytest

from prgate.bench.case_change import change_of, mask_references
from prgate.bench.cases import LineRange, read_cases
from prgate.bench.history import History, LoggedCommit
from prgate.bench.mine_cases import build_cases
from prgate.bench.source import logic, package_sources
from prgate.git import Clone


def test_fixes_are_reverted_and_paired_with_commits_that_needed_no_fix(history, built_cases):
    subjects = {sha: subject for subject, sha in history.shas.items()}
    assert sorted((case.label, subjects[case.commit]) for case in built_cases) == [
        *(("buggy", f"Fix the limit of m{n} (#{n + 40})") for n in range(5)),
        *(("clean", f"Refactor m{n}") for n in range(5, 10)),
    ]
    for case in built_cases:
        assert case.bug_lines == (
            (LineRange(path=case.paths[0], start=2, end=2),) if case.label == "buggy" else ()
        )
    assert set(Counter((case.split, case.label) for case in built_cases if case.split == "dev").values()) == {
        3
    }


def test_a_commit_is_clean_only_after_six_months_without_a_fix_of_its_lines(history):
    past = History(Clone(history.path))
    commits = {commit.subject: commit for commit in past.commits}
    assert past.stood_six_months(commits["Refactor m5"])
    assert not past.stood_six_months(commits["Add a floor to m10"])
    shorter = History(Clone(history.path), history.shas["Fix typo in the limit of m10"])
    assert not shorter.stood_six_months(commits["Refactor m5"])


def test_a_line_that_is_mended_in_passing_counts_as_rewritten(repo):
    repo.commit({"a.py": "name = tempfile.mktemp()\n"}, "Start", date="2020-01-01T12:00:00Z")
    repo.commit({"a.py": "name = tempfile.mkstemp()\n"}, "Modernise", date="2020-02-01T12:00:00Z")
    repo.commit({"a.py": "_, name = tempfile.mkstemp()\n"}, "Add types", date="2020-03-01T12:00:00Z")
    past = History(Clone(repo.path))
    assert [past.was_rewritten(commit) for commit in past.commits] == [False, True]


def test_a_revert_that_shrinks_a_file_is_paired_with_a_commit_that_shrinks_one(repo):
    def lines(name, count):
        return "".join(f"{name}({number})\n" for number in range(count))

    repo.commit({f"{name}.py": lines(name, 9) for name in "abc"}, "Start", date="2019-01-01T12:00:00Z")
    shrinks = repo.commit({"a.py": lines("a", 6)}, "Remove three steps", date="2019-02-01T12:00:00Z")
    repo.commit({"b.py": lines("b", 11)}, "Add two steps", date="2020-01-01T12:00:00Z")
    repo.commit({"c.py": lines("c", 11)}, "Fix the last steps", date="2020-01-02T12:00:00Z")
    repo.commit({"README.md": "Later"}, "Later", date="2021-01-01T12:00:00Z")
    cases = build_cases([History(Clone(repo.path))], 2)
    assert [case.commit for case in cases if case.label == "clean"] == [shrinks]


def test_nothing_in_a_change_gives_its_label_away(history, built_cases):
    for case in built_cases:
        change = change_of(case, Clone(history.path))
        (file,) = change.files
        assert (change.title, change.description) == ("Proposed change", "")
        assert file.path.startswith("shop/")
        if case.label == "buggy":
            assert [text.split()[2] for _, text in file.added()] == ["<"]
            assert b"see [reference]\n" in change.base.read([file.path])[file.path]
            own_test = file.path.replace("shop/", "tests/test_")
            assert own_test not in {*change.base.entries(), *change.head.entries()}


def test_a_bare_clone_gives_the_same_cases_and_splits_at_any_limit(history, built_cases, prgate, tmp_path):
    history.git("clone", "--quiet", "--bare", ".", str(tmp_path / "shop"))
    done = prgate("bench", "build", tmp_path / "shop", "--limit", 7, "--out", tmp_path / "cases.jsonl")
    assert (done.code, "4 buggy, 3 clean" in done.out) == (0, True)
    assert set(read_cases(tmp_path / "cases.jsonl")) < set(built_cases)
    text = (tmp_path / "cases.jsonl").read_text()
    assert {json.loads(line)["label"] for line in text.splitlines()} == {"buggy", "clean"}
    assert "count" not in text


def test_a_history_without_cases_is_one_clear_line(repo, prgate, tmp_path):
    repo.commit({"a.py": "x = 1\n"})
    done = prgate("bench", "build", repo.path, "--out", tmp_path / "cases.jsonl")
    assert (done.code, "found no cases" in done.err, (tmp_path / "cases.jsonl").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("subject", "is_fix"),
    [
        ("Fix infinite loop in append", True),
        ("🐛 Strip whitespace from credentials (#14)", True),
        ("Fix `docs` being dropped", True),
        ("Fix invalid type handling in nested schemas", True),
        ("Fix the return type of enter", False),
        ("Fix type hints of load", False),
        ("Fix docs of load", False),
        ("Fix nitpicks in fields", False),
        ("Add a prefix option, fixes #12", False),
        ("Accept fixed-width fixtures", False),
        ("Numbers in keys, fixes #12", False),
        ("fix", False),
    ],
)
def test_typing_docs_and_features_are_no_fixes(subject, is_fix):
    assert LoggedCommit("a", "b", 0, subject, {"shop/a.py": "M"}).is_fix == is_fix


def test_only_logic_counts_as_a_change():
    plain = b"def f(x):\n    if x:\n        raise E('no x')\n    y = x\n"
    dressed = b'import t\ndef f(x: int) -> None:\n "Doc."\n if x: raise E("x is bad")\n y: T = t.cast(T, x)\n'
    assert (
        logic("a.py", plain) == logic("a.py", dressed) != logic("a.py", plain.replace(b"if x", b"if not x"))
    )


def test_tools_beside_a_package_are_not_its_source():
    tools = ["pdm_build.py", "performance/run.py", "docs_src/a.py", "tests/test_a.py", "shop/__about__.py"]
    assert package_sources([*tools, "shop/__init__.py"]) == {"shop/__init__.py"}
    assert package_sources(["six.py", "setup.py"]) == {"six.py"}


def test_references_are_masked_in_prose_and_nowhere_else():
    code = (
        'def f():\r\n    """See :issue:`12`.\r\n\r\n    And GH-7."""\r\n    return "on #123"  #12 or #34\r\n'
    )
    masked = code.replace(":issue:`12`", "[reference]").replace("GH-7", "[reference]")
    assert mask_references("a.py", code.encode()).decode() == masked.replace("#34", "[reference]")
    assert mask_references("a.py", b"# https://example.com/o/r/issues/9\n") == b"# [reference]\n"


def test_the_committed_benchmark_is_balanced_and_split_by_repository():
    cases = read_cases(Path(__file__).parents[2] / "benchmarks/reviewer-cases.jsonl")
    counts = Counter((case.repo, case.label, case.split) for case in cases)
    assert len(counts) == 5 * 2 * 2
    assert {(split, count) for (_, _, split), count in counts.items()} == {("dev", 15), ("holdout", 10)}
    assert all(len(case.paths) <= 3 and case.changed_lines <= 60 for case in cases)
