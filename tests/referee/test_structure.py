import json
from textwrap import indent

import pytest

from prgate.domain.referee import Finding
from prgate.git import Clone
from prgate.referee.python.guest.plan.definitions import SourceFile
from prgate.referee.python.guest.structure.findings import structural_findings


def function(body, name="f"):
    return f"def {name}(x, table):\n{indent(body, '    ')}\n"


def across(*files):
    """Each file is its path, its old text and its new text."""
    pairs = [(SourceFile(path, old), SourceFile(path, new)) for path, old, new in files]
    return tuple(Finding(**found) for found in structural_findings(pairs))


def findings(old, new):
    return across(("m.py", old, new))


def kinds(old, new):
    return [finding.kind for finding in findings(function(old), function(new))]


def guarded(clause, action="return None", body="return int(x)"):
    return f"try:\n    {body}\n{clause}:\n    {action}"


def second(clause):
    return f"{guarded('except KeyError')}\n{clause}:\n    return None"


NEGATIVE = "if x < 0: raise ValueError(x)"
TOP = "if x > 9:\n    return 2\n"
GUARD = "if x is None:\n    raise ValueError('no x')\n"


def test_a_swallowed_error_names_its_handler():
    (found,) = findings(function("return int(x)"), function(guarded("except ValueError")))
    assert (found.kind, found.path, found.name, found.line) == ("swallowed-error", "m.py", "f", 4)
    assert found.detail == "`except ValueError` stops ValueError from `int(x)`, which used to propagate"


def test_a_widened_catch_says_what_was_caught_and_what_is():
    (found,) = findings(function(guarded("except KeyError")), function(guarded("except (KeyError, OSError)")))
    assert found.kind == "widened-catch"
    assert (found.before, found.after) == ("except KeyError", "except (KeyError, OSError)")


def test_a_removed_branch_quotes_its_condition():
    template = "class A:\n    def m(self, x):\n{}        return self.total / x\n"
    (found,) = findings(template.format("        if x == 0:\n            return 0\n"), template.format(""))
    assert (found.kind, found.name, found.line) == ("removed-branch", "A.m", 3)
    assert found.before == "if x == 0: return 0"


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("save(x)", "with contextlib.suppress(OSError):\n    save(x)", "swallowed-error"),
        (guarded("except OSError", "log(); raise"), guarded("except OSError", "log()"), "swallowed-error"),
        (guarded("except OSError", "raise Ours()"), guarded("except OSError"), "swallowed-error"),
        (guarded("except KeyError"), second("except OSError"), "swallowed-error"),
        ("return x.size", guarded("except AttributeError", body="return x.size"), "swallowed-error"),
        (NEGATIVE, guarded("except Exception", body=NEGATIVE), "swallowed-error"),
        (guarded("except ValueError"), guarded("except"), "widened-catch"),
        (guarded("except KeyError"), guarded("except LookupError"), "widened-catch"),
        (guarded("except Ours", "raise E()"), guarded("except Exception", "raise E()"), "widened-catch"),
        (GUARD + "y = g(x)\nreturn y", "z = g(x)\nreturn z", "removed-branch"),
        (TOP + "elif x > 5:\n    return 1\nreturn 0", TOP + "return 0", "removed-branch"),
        ("if table.allows(x):\n    delete(x)", "delete(x)", "removed-branch"),
        ("return x[0] if x else None", "return x[0]", "removed-branch"),
        ("return [y for y in x if y.ok]", "return [y for y in x]", "removed-branch"),
        ("match x:\n case 1: return 2\n case 3: return 4", "match x:\n case 1: return 2", "removed-branch"),
    ],
)  # fmt: skip
def test_each_way_of_writing_it_is_found(old, new, kind):
    assert kinds(old, new) == [kind]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (guarded("except Exception"), guarded("except ValueError")),
        (guarded("except (IOError, KeyError)"), guarded("except (KeyError, OSError)")),
        (guarded("except OSError"), guarded("except (OSError, FileNotFoundError)")),
        (second("except OSError"), guarded("except (KeyError, OSError)")),
        (guarded("except self.error_class"), guarded("except get_error_class()")),
        ("if table.loose:\n    return g(x)\nreturn x", "if table.strict:\n    return x\nreturn g(x)"),
        (guarded("except OSError", "pass", "save(x)"), "with suppress(OSError):\n    save(x)"),
        ("return int(x)", guarded("except ValueError", "raise Ours(x)")),
        ("return int(x)", guarded("except Exception", "log(); raise")),
        ("return len(x)", guarded("except Exception", "pass", "report(len(x))") + "\nreturn len(x)"),
        ("if x in table:\n    return table[x]", guarded("except KeyError", body="return table[x]")),
        ("if x in table:\n    return table[x]\nreturn 0", "return table.get(x, 0)"),
        ("if x < 0:\n    return 0\nreturn x", "return max(x, 0)"),
        ("if x:\n    return 1\nreturn 2", "if not x:\n    return 2\nreturn 1"),
        ("if x > 0:\n    return True\nreturn False", "return x > 0"),
        ("if x:\n    return True\nreturn False", "return bool(x)"),
        ("if x:\n    return x\nreturn table", "return x or table"),
        ("if x:\n    if table:\n        g()", "if x and table:\n    g()"),
        ("if x and table:\n    g()", "if x:\n    if table:\n        g()"),
        ("if x == 1:\n    return 'a'\nif x == 2:\n    return 'b'", "return NAMES.get(x)"),
        ("if x:\n    for y in x:\n        g(y)", "for y in x:\n    g(y)"),
        ("if not x:\n    return 0\nreturn 1 if x else 2", "if not x:\n    return 0\nreturn 1"),
        ("if sys.version_info < (3,):\n    x = g(x)\nreturn x", "return x"),
        (GUARD + "return g(x)", "require(x)\nreturn g(x)"),
    ],
)  # fmt: skip
def test_a_rewrite_is_no_finding(old, new):
    assert kinds(old, new) == []


def test_code_moved_to_another_changed_file_is_no_finding():
    caller = ("a.py", function(GUARD + "return g(x)"), function("return g(x)"))
    callee = ("b.py", function("return x", "g"), function(GUARD + "return x", "g"))
    assert len(across(caller)) == 1
    assert across(caller, callee) == ()

    caller = ("a.py", function("return g(x)"), function(guarded("except OSError", body="return g(x)")))
    callee = ("b.py", function(guarded("except OSError"), "g"), function("return int(x)", "g"))
    assert len(across(caller)) == 1
    assert across(caller, callee) == ()


def test_a_test_that_the_callee_makes_too_is_not_gone():
    callee = function(GUARD + "return x", "g")
    assert findings(function(GUARD + "return g(x)") + callee, function("return g(x)") + callee) == ()


def test_a_like_test_in_an_unrelated_function_does_not_hide_a_removal():
    other = "def other(name):\n    if name is None:\n        return ''\n"
    assert len(findings(function(GUARD + "return g(x)"), function("return g(x)") + other)) == 1


def test_a_file_that_does_not_parse_gives_nothing():
    old, new = function(GUARD + "return x"), function("return x")
    assert findings(old, new) != ()
    assert findings(old, "def f(:") == findings(old, "x = " + "1+" * 100_000 + "1") == ()


@pytest.mark.slow
def test_real_refactors_give_no_finding(test_data, clones):
    rows = [json.loads(line) for line in (test_data / "commits/refactors.jsonl").read_text().splitlines()]
    rows = [row for row in rows if (clones / row["repo"]).exists()] or pytest.skip("no clone of theirs")
    for row in rows:
        clone = Clone(clones / row["repo"])
        old, new = (clone.tree(row[side]).read(row["source_files"]) for side in ("base", "head"))
        assert across(*((path, old.get(path, b"").decode(), new[path].decode()) for path in new)) == ()
