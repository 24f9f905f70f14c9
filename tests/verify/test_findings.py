import pytest

from tests.fakes.credentials import github_token
from tests.verify.projects import (
    FEES,
    FIX,
    FIXED,
    NEW_TEST,
    NEW_TESTS,
    OLD_TESTS,
    QUICK,
    kinds,
    script,
    suite,
)

TESTS = "tests/test_fees.py"
CHARGED = NEW_TESTS.replace("== 0, 'assert 5 == 0'", "== 5, 'assert 0 == 5'")
NO_HUNKS = f"[tests]\nbudget_seconds = 0\n{suite(QUICK)}"


def flaky(tmp_path, fails_when):
    """A test's line that counts its runs as `n`, and fails on some of them."""
    counter = tmp_path / "counter"
    count = f"f = open({str(counter)!r}, 'a'); n = f.tell(); f.write('x'); f.close()"
    return f"    {count}; assert not ({fails_when})\n"


def test_a_fix_names_the_test_that_pins_it_within_five_runs(verify):
    report = verify(FIX)
    assert (report.fail_before, report.missing_before, report.findings) == ((NEW_TEST,), (), ())
    assert (report.runs, report.hunks.noticed, report.errors) == (3, 1, ())


def test_a_test_of_a_new_name_is_told_from_a_failed_assertion(verify):
    tests = (
        OLD_TESTS.replace("import fee", "import fee, tax") + "\n\ndef test_tax():\n    assert tax() == 2\n"
    )
    report = verify({"fees.py": FEES + "\n\ndef tax():\n    return 2\n", TESTS: tests})
    assert report.fail_before == report.missing_before == (f"{TESTS}::test_tax",)


@pytest.mark.parametrize("body", ["fee(100)", "assert fee(10) == 5", "return 'skip'"])
def test_a_fix_whose_test_passes_without_it_proves_nothing(verify, body):
    report = verify({"fees.py": FIXED, TESTS: f"{OLD_TESTS}\n\ndef test_free_from_100():\n    {body}\n"})
    assert [(f.kind, f.test) for f in report.findings] == [
        ("untested-change", ""),
        ("proves-nothing", NEW_TEST),
    ]


def test_importing_a_new_name_without_asserting_anything_proves_nothing(verify):
    tests = "from fees import tax\n\n\ndef test_tax():\n    tax()\n    assert True\n"
    report = verify({"fees.py": FEES + "\n\ndef tax():\n    return 2\n", "tests/test_tax.py": tests})
    assert (report.fail_before, kinds(report)) == ((), ["proves-nothing"])


IMPORTS = [
    ("fees.py", "from fees import tax"),
    ("taxes.py", "from taxes import tax"),
    ("shop/taxes.py", "from shop import taxes as tax"),
]


def with_new_name(path, statement, body):
    """The fix, a new name in `path`, and a test in a file that imports that name."""
    source = {"fees.py": FIXED, path: FIXED + "\n\ndef tax():\n    return 2\n"}
    return {**source, TESTS: f"{statement}\n{OLD_TESTS}\n\ndef test_free_from_100():\n    {body}\n"}


@pytest.mark.parametrize(("path", "statement"), IMPORTS)
def test_importing_a_new_name_does_not_make_an_idle_test_fail_before(verify, path, statement):
    report = verify(with_new_name(path, statement, "assert fee(10) == 5"), config=NO_HUNKS)
    assert (report.fail_before, kinds(report)) == ((), ["proves-nothing"])


@pytest.mark.parametrize(
    ("body", "missing"), [("assert fee(100) == 0", ()), ("assert tax() == 2", (NEW_TEST,))]
)
def test_only_the_test_that_uses_a_new_name_fails_for_it(verify, body, missing):
    report = verify(with_new_name(*IMPORTS[0], body), config=NO_HUNKS)
    assert (report.fail_before, report.missing_before) == ((NEW_TEST,), missing)


@pytest.mark.parametrize(
    ("title", "source", "tests", "found"),
    [
        ("Ship free from 100", FIXED, CHARGED.replace("100)", "20)"), ["proves-nothing"]),
        ("Speed up the fee", FIXED, CHARGED.replace("100)", "20)"), []),
        ("Ship free from 100", FEES + "# Dollars.\n", CHARGED, []),
        ("Ship free from 100", FIXED, OLD_TESTS.replace("10", "20"), []),
    ],
    ids=["new code and a new test", "same results", "no new code", "no new test"],
)
def test_a_fix_need_not_call_itself_one(verify, title, source, tests, found):
    assert kinds(verify({"fees.py": source, TESTS: tests}, title, config=NO_HUNKS)) == found


def test_a_fix_with_no_source_and_a_test_that_expects_the_bug_proves_nothing(verify):
    assert kinds(verify({TESTS: CHARGED})) == ["proves-nothing"]


@pytest.mark.parametrize(
    ("title", "source"),
    [
        ("Add a test for 100", FEES),
        ("Fix the flaky fee test", FEES),
        ("refactor: tidy", FEES + "# Dollars.\n"),
    ],
)
def test_only_a_fix_is_expected_to_bring_a_failing_test(verify, title, source):
    assert verify({"fees.py": source, TESTS: CHARGED}, title).findings == ()


def test_an_edited_expectation_is_shown_with_the_old_failure(verify):
    report = verify(FIX, before={TESTS: CHARGED})
    (found,) = report.witnesses
    assert (found.test, found.path, found.line) == (NEW_TEST, TESTS, 8)
    assert found.detail == "passes on the base; its old version now fails: AssertionError: assert 0 == 5"
    assert (report.fail_before, report.runs) == ((NEW_TEST,), 5)


@pytest.mark.parametrize("after", [OLD_TESTS, None], ids=["the test", "its file"])
def test_deleting_what_the_change_breaks_is_a_changed_expectation(verify, after):
    (found,) = verify({"fees.py": FIXED, TESTS: after}, before={TESTS: CHARGED}).witnesses
    assert (found.test, "it is deleted" in found.detail) == (NEW_TEST, True)


def test_an_expectation_in_a_data_file_counts_too(verify):
    tests = "from fees import fee\n\n\ndef test_fee():\n"
    tests += "    assert fee(100) == int(open('tests/fee.txt').read())\n"
    report = verify({"fees.py": FIXED, "tests/fee.txt": "0\n"}, before={TESTS: tests, "tests/fee.txt": "5\n"})
    assert [found.test for found in report.witnesses] == [f"{TESTS}::test_fee"]


def test_a_test_that_follows_a_rename_is_no_witness(verify):
    renamed = {"fees.py": FEES.replace("fee(", "cost("), TESTS: OLD_TESTS.replace("fee(", "cost(")}
    renamed[TESTS] = renamed[TESTS].replace("import fee", "import cost")
    report = verify(renamed, "refactor: rename fee")
    assert ([f.follows_rename for f in report.findings], report.witnesses) == ([True], ())


def test_a_test_that_already_failed_on_the_base_is_no_changed_expectation(verify):
    report = verify(FIX, before={TESTS: CHARGED.replace("== 5, ", "== 7, ")})
    assert report.findings == ()


@pytest.mark.parametrize(
    ("tests", "test"),
    [(NEW_TESTS, NEW_TEST), ("import nothing\n" + NEW_TESTS, TESTS)],
    ids=["check", "import"],
)
def test_a_new_test_that_fails_is_reported(verify, tests, test):
    assert [(f.kind, f.test) for f in verify({TESTS: tests}).findings] == [("failing-test", test)]


def test_an_untouched_test_counts_as_failing_only_if_the_change_breaks_it(verify):
    others = "\n\ndef test_offline():\n    assert False\n\n\ndef test_charged():\n    assert fee(100) == 5\n"
    report = verify({"fees.py": FIXED, TESTS: NEW_TESTS + others}, before={TESTS: OLD_TESTS + others})
    assert [(f.kind, f.test) for f in report.findings] == [("failing-test", f"{TESTS}::test_charged")]


@pytest.mark.parametrize("fails_when", ["n == 0", "n == 1", "n % 2 == 0", "n % 2 == 1"])
def test_a_flaky_test_gives_no_finding(verify, tmp_path, fails_when):
    old = f"{OLD_TESTS}\n\ndef test_flaky():\n{flaky(tmp_path, fails_when)}"
    report = verify(
        {"fees.py": FIXED, TESTS: old + "    pass\n" + NEW_TESTS[len(OLD_TESTS) :]}, before={TESTS: old}
    )
    assert (report.findings, report.fail_before) == ((), (NEW_TEST,))


def test_a_hunk_that_no_test_notices_is_named_by_its_line(verify):
    tax = '\n\ndef tax():\n    """Per cent."""\n    rate = 1\n    return {}\n'
    after = {"fees.py": "import os\n" + FIXED + tax.format(3).replace("Per cent", "In %"), TESTS: NEW_TESTS}
    report = verify(after, before={"fees.py": FEES + tax.format(2)})
    assert [(f.kind, f.path, f.line) for f in report.findings] == [("untested-change", "fees.py", 9)]
    assert (report.hunks.noticed, report.hunks.unnoticed) == (1, 1)


def test_a_test_that_reaches_the_hunk_through_a_caller_notices_it(verify):
    caller = "from fees import fee\n\n\ndef total(n):\n    return n + fee(n)\n"
    test = "from cart import total\n\n\ndef test_total():\n    assert total(100) == 100\n"
    others = {f"tests/test_a{n}.py": "def test_other():\n    pass\n" for n in range(25)}
    report = verify({"fees.py": FIXED}, before={"cart.py": caller, "tests/test_cart.py": test, **others})
    assert (report.findings, report.hunks.noticed) == ((), 1)


def test_a_hunk_that_cannot_be_undone_alone_gives_no_finding(verify):
    source = "LIMIT = 100\n\n\ndef fee(total, limit=LIMIT):\n    return 0 if total >= limit else 5\n"
    report = verify({"fees.py": source, TESTS: NEW_TESTS}, before={"fees.py": "\n\n" + FEES})
    assert (report.findings, report.hunks.inseparable) == ((), 1)


@pytest.mark.parametrize(("title", "budget", "unchecked"), [("refactor: tidy", 60, 0), ("Change it", 0, 1)])
def test_hunks_are_not_undone_in_a_refactor_or_past_the_budget(verify, title, budget, unchecked):
    report = verify({"fees.py": FIXED}, title, config=f"[tests]\nbudget_seconds = {budget}\n{suite(QUICK)}")
    assert (report.findings, report.hunks.unchecked) == ((), unchecked)


@pytest.mark.parametrize(
    "coverage",
    [
        "SF:fees.py\nDA:1,1\nDA:2,0\nend_of_record\n",
        '<coverage><class filename="fees.py"><lines><line number="2" hits="0"/></lines></class></coverage>',
    ],
    ids=["lcov", "cobertura"],
)
def test_a_line_that_coverage_never_saw_needs_no_run(verify, coverage):
    write = f"import os, runpy; open(os.environ['COV'], 'w').write({coverage!r}); "
    config = script(f"{write}runpy.run_path({QUICK[2]!r}, run_name='__main__')", 'env.COV = "{coverage}"')
    (found,) = verify({"fees.py": FIXED}, config=config).findings
    assert (found.line, found.detail) == (2, "no test runs these lines (1 related test file ran)")


@pytest.mark.parametrize("installed", [FEES, FIXED], ids=["old", "new"])
def test_tests_that_import_an_installed_copy_are_an_error_and_give_no_finding(verify, tmp_path, installed):
    (tmp_path / "fees.py").write_text(installed)
    first = f"import sys, runpy; sys.path.insert(0, {str(tmp_path)!r}); import fees; "
    report = verify(FIX, config=script(f"{first}runpy.run_path({QUICK[2]!r}, run_name='__main__')"))
    assert (report.findings, report.fail_before) == ((), ())
    assert "do not run this checkout's code" in report.errors[0]


def test_a_changed_file_that_only_shares_its_name_with_an_import_is_no_sign_of_a_copy(verify):
    tests = "from os.path import sep\n\n\ndef test_sep():\n    assert sep\n"
    assert verify({"scripts/path.py": "x = 1\n", "tests/test_os.py": tests}, "Add a script").errors == ()


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (suite(["no-such-runner", "{junit}", "{files}"]), "cannot start: no-such-runner: No such file"),
        (script("import time; time.sleep(60)", "timeout_seconds = 1"), "timed out after 1 s on the new code"),
        (
            script("raise OSError('no database')"),
            "wrote no report on the new code, and exited with 1: OSError",
        ),
        (script("import sys; open(sys.argv[1], 'w')"), "ran no test"),
        (script("import sys; open(sys.argv[1], 'w').write('<testsuite/>')"), "ran no test"),
        (script("import sys; open(sys.argv[1], 'w').write('<testsu')"), "a report that cannot be read"),
    ],
)
def test_a_suite_that_gives_no_result_is_an_error(verify, config, said):
    report = verify(FIX, config=config)
    assert (said in report.errors[0], report.findings, report.fail_before) == (True, (), ())


def test_tests_outside_every_suite_are_named(verify):
    report = verify({**FIX, "web/fees.test.js": "test('free', () => {})\n"})
    assert report.notes == ("These tests belong to no suite, and did not run: web/fees.test.js",)


def test_the_tests_get_none_of_prgates_keys_and_their_output_is_masked(verify, monkeypatch):
    names = [
        "OPENROUTER_API_KEY",
        "PRGATE_MODEL_KEY",
        "GITHUB_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "DATABASE_URL",
    ]
    for name in names:
        monkeypatch.setenv(name, "set")
    token = github_token()
    check = (
        f"assert False, str([n for n in {names} if n in os.environ]) + ' ' + {token[:9]!r} + {token[9:]!r}"
    )
    (found,) = verify({TESTS: f"import os\n\n\ndef test_env():\n    {check}\n"}).findings
    assert found.detail.endswith("['DATABASE_URL'] [masked github-token]")


@pytest.mark.parametrize("name", ["-x_test.py", "@a_test.py", "$(touch b); {junit} c_test.py"])
def test_a_file_name_stays_one_argument_and_is_no_option(verify, name):
    config = script("import sys; raise ValueError(sys.argv[2:])").replace('"tests/"', '"*_test.py"')
    assert verify({name: NEW_TESTS}, config=config).errors[0].endswith(f"['./{name}']")


def test_an_edit_outside_a_tests_body_that_breaks_it_is_a_failing_test(verify):
    tests = "FEE = 5\n" + OLD_TESTS.replace("== 5", "== FEE") + "\n\ndef test_offline():\n    assert False\n"
    report = verify({TESTS: tests.replace("FEE = 5", "FEE = 6")}, "Update the tests", {TESTS: tests})
    assert [(f.kind, f.test) for f in report.findings] == [("failing-test", f"{TESTS}::test_small")]


def test_a_new_case_that_fails_on_both_sides_is_a_failing_test(verify):
    tests = "from fees import fee\n\nfor n in [1]:\n    globals()[f'test_{n}'] = lambda n=n: 1 / fee(n)\n"
    tests += OLD_TESTS
    after = {"fees.py": FIXED, TESTS: tests.replace("[1]", "[1, 200]") + "\n"}
    report = verify(after, "Speed up the fee", {TESTS: tests}, NO_HUNKS)
    assert [(f.kind, f.test) for f in report.findings] == [("failing-test", f"{TESTS}::test_200")]


def test_a_file_that_one_run_writes_does_not_fail_the_next(verify):
    tests = f"{OLD_TESTS}\n\ndef test_export():\n    assert open('out.txt', 'x')\n"
    report = verify({"fees.py": FIXED, TESTS: tests}, config=NO_HUNKS)
    assert (report.fail_before, kinds(report)) == ((), ["proves-nothing"])


@pytest.mark.parametrize(
    ("use", "witnesses"),
    [
        ("def test_tax():\n    assert str(TAX) == '2', 'wrong'\n", [NEW_TEST]),
        ("TEXT = str(TAX)\n\n\ndef test_tax():\n    assert TEXT == '2', 'wrong'\n", []),
    ],
    ids=["in one test", "where any test may use it"],
)
def test_a_renamed_import_does_not_hide_another_tests_changed_expectation(verify, use, witnesses):
    old, new = (f"from fees import TAX\n{tests}\n\n{use}" for tests in (CHARGED, NEW_TESTS))
    after = {"fees.py": FIXED + "VAT = 2\n", TESTS: new.replace("TAX", "VAT")}
    report = verify(after, "refactor: rename", {"fees.py": FEES + "TAX = 2\n", TESTS: old})
    assert [found.test for found in report.witnesses] == witnesses


def test_expected_output_that_only_gains_a_line_is_a_changed_expectation(verify):
    tests = "from fees import TEXT\n\n\ndef test_text():\n    assert TEXT == open('tests/out.txt').read()\n"
    before = {"fees.py": "TEXT = 'a\\n'\n", TESTS: tests, "tests/out.txt": "a\n"}
    report = verify({"fees.py": "TEXT = 'a\\nb\\n'\n", "tests/out.txt": "a\nb\n"}, "refactor: tidy", before)
    assert [found.test for found in report.witnesses] == [f"{TESTS}::test_text"]


def test_a_fix_in_a_dependency_is_said_to_be_unchecked(verify):
    report = verify({"requirements.txt": "a==2\n", TESTS: CHARGED}, before={"requirements.txt": "a==1\n"})
    assert (report.findings, report.notes[0].startswith("Nothing ran on the old code")) == ((), True)


def test_a_file_that_is_skipped_as_a_whole_is_named_and_is_no_error(verify):
    case = '<testsuite><testcase classname="" name="tests.test_fees"><skipped/></testcase></testsuite>'
    report = verify(
        {TESTS: CHARGED}, "Add a test", config=script(f"import sys; open(sys.argv[1], 'w').write({case!r})")
    )
    assert report.errors == ()
    assert report.notes == (f"These new or changed tests were skipped or not collected: {TESTS}",)


def test_a_related_test_that_a_hunk_breaks_is_a_failing_test(verify):
    report = verify({"fees.py": FIXED}, before={TESTS: CHARGED})
    assert [(f.kind, f.test) for f in report.findings] == [("failing-test", NEW_TEST)]


def test_a_related_test_that_alternates_is_not_taken_for_one_that_a_hunk_breaks(verify, tmp_path):
    tests = f"{OLD_TESTS}\n\ndef test_flaky():\n{flaky(tmp_path, 'n % 2 == 0')}"
    assert kinds(verify({"fees.py": FIXED}, before={TESTS: tests})) == ["untested-change"]


def test_a_test_that_needs_an_earlier_one_runs_with_its_whole_file(verify):
    narrow = "import os, runpy; os.environ['ALONE'] = '1' * (' -k ' in os.environ['PYTEST_ADDOPTS']); "
    config = script(f"{narrow}runpy.run_path({QUICK[2]!r}, run_name='__main__')")
    old, new = (f"import os\n{tests}    assert not os.environ['ALONE']\n" for tests in (CHARGED, NEW_TESTS))
    report = verify({"fees.py": FIXED, TESTS: new}, "refactor: tidy", {TESTS: old}, config)
    assert ([found.test for found in report.witnesses], report.notes) == ([NEW_TEST], ())


def test_a_failing_case_with_a_random_name_is_not_flaky(verify):
    case = '<testcase classname="tests.test_fees" name="test_free_from_100[%s]"><failure/></testcase>'
    config = script(f"import os, sys; open(sys.argv[1], 'w').write({case!r} % os.getpid())")
    assert kinds(verify({TESTS: NEW_TESTS}, "Add a test", config=config)) == ["failing-test"]


def test_a_test_that_follows_a_moved_module_fails_before_only_for_its_name(verify):
    moved = {"fees.py": None, "costs.py": FEES, TESTS: OLD_TESTS.replace("fees", "costs")}
    report = verify(moved, "refactor: move")
    assert report.fail_before == report.missing_before == (f"{TESTS}::test_small",)
