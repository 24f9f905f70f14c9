"""The suites that `prgate init` proposes, with the real runners where they are installed."""

import re

import pytest

from prgate.domain.config import CONFIG_PATH
from prgate.pipeline import parse_config
from prgate.verify.declarations import declaration_of, locate, outline_of
from prgate.verify.failures import describe_failure
from prgate.verify.junit import ReportedCase, read_go_json, with_failed_parents
from prgate.verify.proposals import propose_suites
from tests.verify.projects import FEES, FIXED, snapshot, suite

PYTEST = """import pytest
from fees import fee


class TestFee:
    def test_slow(self):
        open("ran", "w")

    @pytest.mark.parametrize("total", [100])
    def test_at(self, total):
        assert fee(total) == 5
"""
NODE = """const { describe, it } = require("node:test");
const assert = require("node:assert");

describe("fee", () => {
  it("is right at 100", () => {
    assert.strictEqual(require("../fees.js")(100), 5);
  });
});
"""
GO = 'package fees\n\nimport "testing"\n\nfunc TestAt(t *testing.T) {\n'
GO += '\tif Fee(100) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n'


def edited(verify, repo, source, text, tests, test_text, more=()):
    """Verifies a change that moves the limit, and the test's expectation with it."""
    before = {"fees.py": None, "tests/test_fees.py": None, source: text, tests: test_text, **dict(more)}
    repo.commit({path: text for path, text in before.items() if text})
    after = {source: text.replace("> 100", ">= 100"), tests: test_text.replace(" 5", " 0")}
    return verify(after, before=before, config=propose_suites(repo.path))


@pytest.mark.slow
def test_pytest_runs_only_the_changed_test_and_leaves_no_cache(verify, repo, python_on_path):
    report = edited(
        verify, repo, "api/fees.py", FEES, "api/tests/test_fees.py", PYTEST, {"api/setup.py": "#"}
    )
    (found,) = report.witnesses
    assert report.fail_before == (found.test,) == ("api/tests/test_fees.py::TestFee::test_at[100]",)
    assert (found.line, found.detail.rpartition(": ")[2]) == (10, "assert 0 == 5")
    assert sorted(path.name for path in snapshot(repo.path)) == [
        "api",
        "fees.py",
        "setup.py",
        "test_fees.py",
        "tests",
    ]


@pytest.mark.slow
def test_node_test(verify, repo, needs):
    needs("node")
    source = "module.exports = (total) => (total > 100 ? 0 : 5);\n"
    report = edited(verify, repo, "fees.js", source, "test/fees.js", NODE, {"package.json": "{}"})
    assert report.fail_before == (report.witnesses[0].test,) == ("test/fees.js::fee > is right at 100",)


@pytest.mark.slow
@pytest.mark.parametrize(("reporters", "said"), [(2, "does not provide an export"), (1, "does not load")])
def test_a_node_test_that_follows_a_renamed_export_is_no_witness(verify, needs, reporters, said):
    needs("node")
    files = {
        "fees.mjs": "export const fee = 5;\n",
        "tests/a.test.mjs": 'import { it } from "node:test";\nimport { fee } from "../fees.mjs";\n'
        'it("is set", () => { fee.toFixed(); });\n',
    }
    options = [("junit", "{junit}"), ("spec", "stdout")][:reporters]
    command = [f"--test-reporter{o}" for n, to in options for o in (f"={n}", f"-destination={to}")]
    renamed = {path: re.sub(r"\bfee\b", "cost", text) for path, text in files.items()}
    report = verify(renamed, "refactor: rename", files, suite(["node", "--test", *command, "{files}"]))
    assert [(found.follows_rename, said in found.detail) for found in report.findings] == [(True, True)]


@pytest.mark.slow
def test_tests_of_a_stale_build_are_an_error(verify, repo, needs):
    needs("node")
    source = "module.exports = (total) => (total > 100 ? 0 : 5);\n"
    tests = NODE.replace("../fees.js", "../dist/fees.js")
    repo.commit({"package.json": "{}", "test/fees.js": tests})
    repo.propose({"src/fees.js": source}, {"src/fees.js": source.replace("> 100", ">= 100")})
    (repo.path / "dist").mkdir()
    (repo.path / "dist/fees.js").write_text(source)
    assert "do not run this checkout's code" in verify(None, config=propose_suites(repo.path)).errors[0]


@pytest.mark.slow
def test_go(verify, repo, needs):
    needs("go")
    source = "package fees\n\nfunc Fee(n int) int {\n\tif n > 100 {\n\t\treturn 0\n\t}\n\treturn 5\n}\n"
    report = edited(
        verify, repo, "fees/a.go", source, "fees/a_test.go", GO, {"go.mod": "module example.com/m"}
    )
    assert report.fail_before == (report.witnesses[0].test,) == ("fees/a_test.go::TestAt",)


@pytest.mark.slow
def test_django_keeps_the_projects_own_runner(verify, repo, python_on_path):
    pytest.importorskip("django")
    project = {
        "manage.py": "import os\nfrom django.core import management\n"
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'conf'\nmanagement.execute_from_command_line()\n",
        "conf.py": "TEST_RUNNER = 'own.Runner'\n",
        "own.py": "import os\nfrom django.test.runner import DiscoverRunner as Runner\n"
        "os.environ['OWN'] = '1'\n",
    }
    tests = (
        "import os, unittest\nfrom fees import fee\n\n\nclass T(unittest.TestCase):\n    def test_at(self):\n"
    )
    tests += "        self.assertEqual(fee(100 * int(os.environ['OWN'])), 5)\n"
    report = edited(verify, repo, "fees.py", FEES, "shop/tests.py", tests, project)
    assert report.fail_before == (report.witnesses[0].test,) == ("shop/tests.py::T::test_at",)


def test_init_proposes_a_suite_for_each_project_of_a_monorepo(prgate, repo):
    files = {
        "api/manage.py": "",
        "api/shop/tests.py": "",
        "lib/manage.py": "",
        "lib/pytest.ini": "[pytest]",
        "lib/tests/test_a.py": "",
        "web/package.json": '{"devDependencies": {"vitest": "3"}}',
        "web/src/a.test.ts": "",
        "old/package.json": '{"devDependencies": {"jest": "29"}}',
        "old/a.spec.js": "",
        "go.mod": "",
        "a_test.go": "",
    }
    repo.commit(files)
    prgate("init", repo.path)
    suites = parse_config((repo.path / CONFIG_PATH).read_bytes()).tests.suites
    assert [(suite.directory, suite.command[2]) for suite in suites] == [
        ("api", "test"),
        ("lib", "pytest"),
        ("old", "jest"),
        ("web", "vitest"),
        (".", "-json"),
    ]


def test_init_prints_the_suites_for_a_config_that_exists(prgate, repo):
    repo.commit({CONFIG_PATH: "# mine\n", "test_a.py": FIXED})
    assert "[[tests.suites]]" in prgate("init", repo.path).out
    assert (repo.path / CONFIG_PATH).read_text() == "# mine\n"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (("test_a[1]", "tests.test_a.TestA"), ("api/tests/test_a.py", "TestA::test_a[1]")),
        (("tests.test_a", ""), ("api/tests/test_a.py", "")),
        (("fee > is free", "src/a.test.ts"), ("web/src/a.test.ts", "fee > is free")),
        (("src/a.test.ts", "src/a.test.ts"), ("web/src/a.test.ts", "")),
        (("internal", "pytest"), ("", "")),
        (("is free", "src/data.test.ts"), ("", "is free")),
    ],
)
def test_each_runners_names_lead_to_the_file(case, expected):
    files = dict.fromkeys(["api/tests/test_a.py", "web/src/a.test.ts"])
    assert locate(ReportedCase(*case, "passed"), files) == expected


def test_a_case_leads_to_its_declaration_among_namesakes_and_tables():
    text = b"describe('a', () => {\n it('works', f)\n})\ndescribe('b', () => {\n it('works', f)\n"
    declared = outline_of("a.test.js", text + b" it.each([1])('adds %i up', f)\n})\n")
    assert [declaration_of(name, declared).line for name in ("a > works", "b works", "b > adds 1 up")] == [
        2,
        5,
        6,
    ]


def test_a_go_package_that_does_not_compile_is_one_failed_case():
    (case,) = read_go_json('./a_test.go:6:5: undefined: Fee\n{"Action":"fail","Package":"example.com/m"}\n')
    assert (case.name, describe_failure(case.message, case.output, {"Fee"}).missing_name) == ("", True)


@pytest.mark.parametrize(
    ("message", "missing"),
    [
        ("AttributeError: module 'fees' has no attribute 'tax'", True),
        ("TypeError: fee() got an unexpected keyword argument 'tax'", True),
        ("TypeError: (0 , _fees.tax) is not a function", True),
        ("Cannot find module './tax' from 'a.test.js'", True),
        ("AttributeError: 'NoneType' object has no attribute 'tax'", False),
        ("assert 2 == <class 'NotYetDefined'>", True),
        ("ModuleNotFoundError: No module named 'yaml'", False),
        ("AssertionError: assert 'tax is not defined' == ''", False),
    ],
)
def test_a_name_is_missing_only_if_the_change_adds_or_removes_it(message, missing):
    assert describe_failure(message, "", {"tax"}).missing_name == missing


@pytest.mark.parametrize("path", ["app/tests/test_a.py", "tests/test_a.py"])
def test_files_whose_paths_end_alike_are_told_apart(path):
    files = dict.fromkeys(["app/tests/test_a.py", "tests/test_a.py"])
    case = ReportedCase("test_b", path.removesuffix(".py").replace("/", "."), "passed")
    assert locate(case, files) == (path, "test_b")


def test_node_tests_of_one_name_are_told_apart_by_their_group_and_their_order():
    texts = {"a.test.js": b"it('works', f)\n", "b.test.js": b"describe('b', () => {\n it('works', f)\n})\n"}
    files = {path: outline_of(path, text) for path, text in texts.items()}
    assert locate(ReportedCase("works", "test", "passed", suites=("b",)), files) == ("b.test.js", "b > works")
    assert locate(ReportedCase("works", "test", "passed"), files, {"a.test.js::works"})[0] == "b.test.js"


def test_a_node_test_that_fails_after_its_subtests_pass_is_a_failure():
    output = "✖ failing tests:\n\ntest at a.test.js:2:1\n✖ outer (4.5ms)\n  AssertionError: 0 == 5\n"
    cases = [ReportedCase("inner", "test", "passed", suites=(name,)) for name in ("outer", "other")]
    found = [(case.status, case.output.strip()) for case in with_failed_parents(cases, output)]
    assert found == [("failed", "AssertionError: 0 == 5"), ("passed", "")]
