"""`--labels fixed` on small histories whose truth is known."""

from datetime import timedelta

import pytest

from prgate.git import Clone
from prgate.replay.history.from_clone import CloneHistory
from prgate.replay.history.labels import label_of
from prgate.replay.history.later_fixes import says_fix
from prgate.replay.parallel import Workers
from tests.fakes.history import START

GUARD = "    require_permission(user, order)\n"
OLD = f"def pay(user, order):\n    log(order)\n{GUARD}    total = order.sum\n    return total\n"
NEW = OLD.replace("order.sum", "order.sum * 2")


def day(number):
    return (START + timedelta(days=number)).isoformat()


def labels(repo, end=400):
    repo.commit({}, "The end", day(end))
    prs = CloneHistory(Clone(repo.path)).prs_with_fixes(None, None, Workers(lambda _: None))
    return {pr.title: label_of(pr, "fixed").why for pr in prs}


@pytest.mark.parametrize(
    ("path", "change", "fix", "blamed"),
    [
        pytest.param("pay.py", NEW, NEW.replace("* 2", "* 3"), True, id="its line is rewritten"),
        pytest.param('pä "y".py', NEW, NEW.replace("* 2", "* 3"), True, id="in a file with an odd name"),
        pytest.param("Dockerfile", NEW, NEW.replace("* 2", "* 3"), True, id="in configuration"),
        pytest.param(
            "pay.py", NEW, NEW.replace("* 2\n", "* 2\n    check()\n"), True, id="code goes beside it"
        ),
        pytest.param(
            "pay.py",
            NEW,
            NEW.replace("* 2\n", "* 2\n    check()\n").replace("log(order)", "log(user)"),
            False,
            id="code goes beside it, and the fault is in another line",
        ),
        pytest.param(
            "pay.py", NEW, NEW.replace("* 2", "* 3") + "f()\n" * 60, True, id="a long fix is about its line"
        ),
        pytest.param(
            "pay.py",
            NEW,
            NEW.replace("order", "cart") + "f()\n" * 60,
            False,
            id="a long fix rewrites its line among many",
        ),
        pytest.param("languages/de-DE.js", NEW, NEW.replace("* 2", "* 3"), False, id="it is a translation"),
        pytest.param(
            "a.go",
            f'import (\n"a"\n)\n{OLD}',
            f'import (\n"b"\n)\n{OLD}',
            False,
            id="its import is rewritten",
        ),
        pytest.param("pay.py", OLD.replace(GUARD, ""), OLD, True, id="its deleted guard comes back"),
        pytest.param("pay.py", NEW, NEW.replace("log(order)", "log(user)"), False, id="another line changes"),
        pytest.param("pay.py", NEW, NEW.replace("* 2", "*2  # why"), False, id="layout and a comment change"),
        pytest.param("tests/test_pay.py", NEW, NEW.replace("* 2", "* 3"), False, id="it is a test"),
        pytest.param("pay.py", f"# a\n{OLD}", f"# b\n{OLD}", False, id="its comment is rewritten"),
        pytest.param(
            "pay.py", f'"""A."""\n{OLD}', f'"""B."""\n{OLD}', False, id="its docstring is rewritten"
        ),
        pytest.param(
            "pay.py", NEW, NEW.replace("* 2", "* 3") + "f()\n" * 200, False, id="the fix is a sweep"
        ),
    ],
)
def test_a_fix_blames_a_change_only_for_its_own_code(repo, path, change, fix, blamed):
    repo.commit({path: OLD}, "Start", day(0))
    repo.commit({path: change}, "Change", day(10))
    repo.commit({path: fix}, "Fix the total", day(20))
    assert labels(repo) == {"Change": "fixed later" if blamed else "merged", "Fix the total": "merged"}


@pytest.mark.parametrize(("fixed_on", "why"), [(100, "fixed later"), (101, "merged")])
def test_a_fix_counts_for_ninety_days(repo, fixed_on, why):
    repo.commit({"pay.py": OLD}, "Start", day(0))
    repo.commit({"pay.py": NEW}, "Change", day(10))
    repo.commit({"pay.py": NEW.replace("* 2", "* 3")}, "Fix the total", day(fixed_on))
    assert labels(repo)["Change"] == why


def test_the_last_ninety_days_are_left_out_but_their_fixes_count(repo):
    repo.commit({"pay.py": OLD}, "Start", day(0))
    repo.commit({"pay.py": NEW}, "Change", day(10))
    repo.commit({"pay.py": NEW.replace("* 2", "* 3")}, "Fix the total", day(20))
    assert labels(repo, end=105) == {"Change": "fixed later"}


def test_blame_passes_through_a_formatter(repo):
    repo.commit({"a.js": "start()\n"}, "Start", day(0))
    repo.commit({"a.js": "start()\npay('card', 2)\n"}, "Change", day(1))
    repo.commit({"a.js": 'start();\npay("card", 2);\n'}, "Reformat", day(2))
    repo.commit({"a.js": 'start();\npay("card", 3);\n'}, "Fix the total", day(3))
    assert labels(repo) == {"Change": "fixed later", "Reformat": "merged", "Fix the total": "merged"}


@pytest.mark.parametrize("how", ["merged", "rebased"])
@pytest.mark.parametrize("fixed_later", [False, True])
def test_a_branch_is_one_pull_request_and_its_own_fixes_do_not_count(repo, how, fixed_later):
    repo.commit({"pay.py": OLD}, "Start", day(0))
    repo.git("checkout", "-qb", "topic")
    repo.commit({"pay.py": NEW}, "Change", day(1))
    repo.commit({"pay.py": NEW.replace("* 2", "* 3")}, "Fix my slip", day(2))
    repo.git("checkout", "-q", "main")
    landing = ("merge", "--no-ff", "topic") if how == "merged" else ("cherry-pick", "main..topic")
    repo.git(*landing, env={"GIT_COMMITTER_DATE": day(5)})
    if fixed_later:
        repo.commit({"pay.py": NEW.replace("* 2", "* 4")}, "Fix the total", day(9))
    found = labels(repo)
    assert found["Change"] == ("fixed later" if fixed_later else "merged")
    assert "Fix my slip" not in found


@pytest.mark.parametrize(("days_apart", "chosen"), [(40, ["1", "3", "5"]), (400, ["4", "5", "6"])])
def test_a_limit_takes_the_newest_or_spreads_them_over_a_busy_year(repo, days_apart, chosen):
    for number in range(7):
        repo.commit({}, str(number), day(number * days_apart))
    repo.commit({}, "The end", day(3000))
    prs = CloneHistory(Clone(repo.path)).prs_with_fixes(None, 3, Workers(lambda _: None))
    assert [pr.title for pr in prs] == chosen


def test_a_revert_counts_at_any_time(repo):
    repo.commit({"pay.py": OLD}, "Start", day(0))
    sha = repo.commit({"pay.py": NEW}, "Change", day(1))
    repo.commit({"pay.py": OLD}, f"Go back\n\nThis reverts commit {sha}.", day(200))
    assert labels(repo)["Change"] == "reverted"


def test_a_title_says_whether_it_mends_a_bug():
    fixes = ["fix", "fix(ui): crash", "Fixes #12: Show the tag", "Hotfix for login", "Fix crash, add a test"]
    others = ["Fix typo", "fix(deps): update a", "Fix the tests", "feat: fix up", "Show all tags, fixes #12"]
    others += ["Fix a link in the docs", "fix(auto): Update pre-commit hooks"]
    assert list(filter(says_fix, [*fixes, *others, "Add a prefix", "Rename `fix`"])) == fixes
