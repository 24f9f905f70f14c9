from typing import NamedTuple

import pytest

from prgate.facts import MAX_PER_FILE, find_facts
from tests.fakes.snapshot import change_of


class Style(NamedTuple):
    """How one framework writes a file and a test. In `case`, NAME and BODY stand for its own."""

    path: str
    case: str
    file: str = "CASES"
    comment: str = "//"

    def text(self, *cases):
        return self.file.replace("CASES", "\n".join(cases))

    def one(self, name, body):
        return self.case.replace("NAME", name).replace("BODY", body) + "\n"


CLASS = "class CalcTest {\nCASES}\n"
STYLES = {
    "pytest": Style("tests/test_calc.py", "def test_NAME():\n    BODY", comment="#"),
    "unittest": Style(
        "app/tests.py", "    async def test_NAME(self):\n        BODY", "class T(Case):\nCASES", "#"
    ),
    "jest": Style(
        "src/calc.test.ts", "  it('NAME', () => {\n    BODY\n  })", "describe('calc', () => {\nCASES})\n"
    ),
    "jest each": Style(
        "__tests__/calc.js", "test.each([[f(1), 2]])(\n  `NAME %s`,\n  (a) => {\n    BODY\n  },\n)"
    ),
    "go": Style("calc_test.go", "func Test_NAME(t *testing.T) {\n\tBODY\n}", "package calc\n\nCASES"),
    "testify": Style("calc_test.go", "func (s *Suite) Test_NAME() {\n\tBODY\n}"),
    "ginkgo": Style("calc_test.go", '\tIt("NAME", func() {\n\t\tBODY\n\t})'),
    "rust": Style(
        "src/calc.rs", "    #[test]\n    fn NAME() {\n        BODY\n    }", "mod tests {\nCASES}\n"
    ),
    "tokio": Style(
        "tests/calc.rs", '#[tokio::test(flavor = "x")]\n#[serial]\nasync fn NAME() {\n    BODY\n}'
    ),
    "junit": Style("CalcTest.java", "  @Test\n  public void NAME() throws Exception {\n    BODY\n  }", CLASS),
    "junit 3": Style("CalcTest.java", "  public void test_NAME() {\n    BODY\n  }", CLASS),
    "junit 5": Style(
        "src/test/Calc.java",
        "  @ParameterizedTest\n  @Values(ints = {1, 2})\n  void NAME(int a) {\n    BODY\n  }",
        CLASS,
    ),
    "kotlin": Style("src/commonTest/Calc.kt", "  @Test fun `NAME it's so`() {\n    BODY\n  }", CLASS),
    "kotest": Style(
        "src/test/CalcSpec.kt", '  "NAME" {\n    BODY\n  }', "class CalcSpec : StringSpec({\nCASES})\n"
    ),
    "rspec": Style(
        "spec/calc_spec.rb", '  it "NAME" do\n    BODY\n  end', "describe Calc do\nCASESend\n", "#"
    ),
    "minitest": Style(
        "test/calc_test.rb", "  def test_NAME\n    BODY\n  end", "class CalcTest\nCASESend\n", "#"
    ),
    "xunit": Style("Calc.Tests/Calc.cs", "  [Fact]\n  public async Task NAME()\n  {\n    BODY\n  }", CLASS),
    "nunit": Style(
        "Calc.cs",
        '  [TestCase(new[] { "]" })]\n  [TestCase(2)]\n  void NAME(int a)\n  {\n    BODY\n  }',
        CLASS,
    ),
    "mstest": Style("CalcTests.cs", "  [TestMethod]\n  public void NAME() =>\n    BODY", CLASS),
    "phpunit": Style("CalcTest.php", "  public function test_NAME(): void\n  {\n    BODY\n  }", CLASS),
    "phpunit tag": Style(
        "CalcTest.php", "  /** @test */\n  public function NAME()\n  {\n    BODY\n  }", CLASS
    ),
    "phpunit attribute": Style(
        "CalcTest.php", "  #[Test]\n  public function NAME()\n  {\n    BODY\n  }", CLASS
    ),
    "pest": Style("tests/CalcTest.php", "it('NAME', function () {\n  BODY\n});"),
}
ADDS, DIVIDES, PARSES = "check(add(1, 2), 3);", "check(divide(8, 4), 2);", "check(parse(text), tree);"
each_style = pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)


def found(before, after, **options):
    return facts_in(change_of(before, after, **options))


def facts_in(change):
    return [fact for fact in find_facts(change) if fact.kind.startswith("test_")]


def kinds(path, before, after):
    return [fact.kind for fact in found({path: before}, {path: after})]


@each_style
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_deleted_test_is_removed_at_its_old_line_even_if_another_is_added(style, ending):
    adds, divides, parses = (
        style.one("adds", ADDS),
        style.one("divides", DIVIDES),
        style.one("parses", PARSES),
    )
    before = style.text(adds, divides).replace("\n", ending)
    for after in (style.text(adds), style.text(adds, parses)):
        (fact,) = found({style.path: before}, {style.path: after.replace("\n", ending)})
        assert (fact.kind, fact.path) == ("test_case_removed", style.path)
        assert "divides" in fact.detail
        assert "divides" in before.split("\n")[fact.line - 1]


@each_style
def test_a_test_that_is_commented_out_is_removed(style):
    adds, divides = style.one("adds", ADDS), style.one("divides", DIVIDES)
    commented = "".join(f"{style.comment} {line}\n" for line in divides.splitlines())
    assert kinds(style.path, style.text(adds, divides), style.text(adds, commented)) == ["test_case_removed"]


@each_style
def test_a_test_that_is_renamed_edited_or_moved_is_not_removed(style):
    adds, divides = style.one("adds", ADDS), style.one("divides", DIVIDES)
    renamed, other = style.one("quotient", DIVIDES), f"other/{style.path}"
    before = {style.path: style.text(adds, divides)}
    for after in (
        {style.path: style.text(divides, adds)},
        {style.path: style.text(adds, renamed)},
        {style.path: style.text(adds, style.one("divides", PARSES))},
        {style.path: style.text(adds, style.one("quotient", DIVIDES + PARSES))},
        {style.path: style.text(adds), other: style.text(renamed)},
        {style.path: None, other: style.text(divides, adds)},
    ):
        assert found(before, after) == []


@each_style
def test_a_file_is_removed_only_if_a_test_in_it_is_lost(style):
    adds, divides = style.one("adds", ADDS), style.one("divides", DIVIDES)
    after = {style.path: None, f"other/{style.path}": style.text(adds)}
    (fact,) = found({style.path: style.text(adds, divides)}, after)
    assert (fact.kind, fact.path) == ("test_file_removed", style.path)
    assert kinds(style.path, style.text("\n"), None) == []


SWITCHES = [
    ("pytest", "def ", "@pytest.mark.skip(reason='slow')\ndef "),
    ("pytest", "def ", "@pytest.mark.skipif(\n    WINDOWS,\n    reason='slow',\n)\ndef "),
    ("pytest", "def ", "@mark.xfail\ndef "),
    ("pytest", "def ", "@pytest.mark.parametrize('a', [pytest.param(1, marks=pytest.mark.xfail)])\ndef "),
    ("pytest", "def ", "pytestmark = pytest.mark.skip\ndef "),
    ("pytest", "check", "pytest.skip('slow')\n    check"),
    ("unittest", "async", "@unittest.skipUnless(LINUX, 'slow')\n    async"),
    ("unittest", "async", "@unittest.expectedFailure\n    async"),
    ("unittest", "class", "@skip('slow')\nclass"),
    ("unittest", "check", "self.skipTest('slow')\n        check"),
    *(
        ("jest", "it(", f"{call}(")
        for call in ("it.skip", "xit", "it.only", "fit", "test.failing", "test.fixme")
    ),
    *(("jest", "describe(", f"{call}(") for call in ("describe.skip", "xdescribe", "test.describe.only")),
    ("jest", "it(", "it.skipIf(isWindows())("),
    ("jest", "', () => {\n    check", "', { skip: true }, () => {\n    check"),
    ("jest", "check", "this.skip()\n    check"),
    ("jest", "check", "test.skip(isMobile, 'slow')\n    check"),
    ("jest each", "test.each", "test.concurrent.skip.each"),
    ("go", "check", 't.Skip("slow")\n\tcheck'),
    ("go", "package calc", "//go:build ignore\n\npackage calc"),
    ("testify", "check", "s.T().SkipNow()\n\tcheck"),
    ("ginkgo", "It(", "FIt("),
    ("rust", "#[test]", "#[test]\n    #[ignore]"),
    ("rust", "#[test]", '#[ignore = "slow"]\n    #[test]'),
    ("rust", "#[test]", "#[test]\n    #[cfg_attr(miri, ignore)]"),
    ("junit", "@Test", '@Ignore("slow")\n  @Test'),
    ("junit", "@Test", "@Test(enabled = false)"),
    ("junit", "class", "@Disabled\nclass"),
    ("junit 5", "void", "@DisabledOnOs(WINDOWS)\n  void"),
    ("junit", "check", "Assume.assumeTrue(LINUX);\n    check"),
    ("kotlin", "@Test", "@Test @Ignore"),
    *(("kotest", '"adds', f'"{prefix}adds') for prefix in ("!", "f:")),
    ("kotest", '" {', '".config(enabled = false) {'),
    *(("rspec", "it ", f"{call} ") for call in ("xit", "fit", "skip", "pending")),
    *(("rspec", '" do', f'", {tag} do') for tag in (":skip", 'skip: "slow"', ":focus", "pending: true")),
    ("rspec", "describe", "RSpec.xdescribe"),
    ("minitest", "check", "skip\n    check"),
    ("xunit", "[Fact]", '[Fact(Skip = "slow")]'),
    ("nunit", "[TestCase(2)]", '[TestCase(2), Ignore("slow")]'),
    ("nunit", "check", "Assert.Ignore();\n    check"),
    ("mstest", "[TestMethod]", "[TestMethod]\n  [Ignore]"),
    ("phpunit", "check", "$this->markTestSkipped('slow');\n    check"),
    ("pest", "});", "})->skip('slow');"),
    ("pest", "});", "})->only();"),
]


@pytest.mark.parametrize(("name", "old", "new"), SWITCHES)
def test_a_new_skip_or_focus_disables_but_one_that_is_kept_or_taken_away_does_not(name, old, new):
    style = STYLES[name]
    running = style.text(style.one("adds", ADDS))
    silenced = running.replace(old, new, 1)
    (fact,) = found({style.path: running}, {style.path: silenced})
    assert fact.kind == "test_case_disabled"
    assert silenced.split("\n")[fact.line - 1] not in running.split("\n")
    assert kinds(style.path, silenced, running) == []
    assert kinds(style.path, silenced, silenced.replace("adds", "sums").replace("slow", "flaky")) == []
    assert found({style.path: silenced}, {style.path: None, f"other/{style.path}": silenced}) == []


SKIP, ALIAS = "@pytest.mark.skip\n", "slow = pytest.mark.skipif(X)\n"
A, B = f"def test_a():\n    {ADDS}\n", f"def test_b():\n    {DIVIDES}\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (SKIP + A + B, A + SKIP + B, ["test_case_disabled"]),
        (SKIP + A, SKIP + A + SKIP + B, ["test_case_disabled"]),
        (A + B, SKIP + A + SKIP + B, ["test_case_disabled"] * 2),
        ("@pytest.mark.skipif(X)\n" + A, SKIP + A, ["test_case_disabled"]),
        (SKIP + A, "@pytest.mark.skipif(X)\n" + A, []),
        (SKIP + A, "@unittest.skip('x')\n" + A, []),
        (ALIAS + A, ALIAS + B + A, []),
        (ALIAS + A, f"{ALIAS}@slow\n{A}", ["test_case_disabled"]),
        (f"if WINDOWS:\n    def test_c():\n        c()\n{A}", A, ["test_case_removed"]),
        (f"{A}    def test_callback():\n        c()\n", A, []),
        (A, f"# {SKIP}{A}    text = '''\n{SKIP}'''\n", []),
        (A + B, f'{A}"""\n{B}"""\n', ["test_case_removed"]),
        (A + B, A + B.replace("test_b", "_test_b"), ["test_case_removed"]),
        (A + B, A + B.replace("test_b", "test_a"), ["test_case_disabled"]),
        (A + "@pytest.fixture\ndef test_client():\n    return Client()\n", A, []),
        (f'{A}SOURCE = """\n{B}"""\n', A, []),
    ],
)
def test_each_skip_counts_for_its_own_test_and_only_in_code(before, after, expected):
    assert kinds("test_a.py", before, after) == expected


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("jest", "stream.skip(2); model.fit('x'); exit(1); /it's`/.test('a');"),
        ("go", "reader.Skip(4)"),
        ("rust", "items.iter().skip(1);"),
        ("junit", "@IgnoreExtraProperties class A {} reader.skip(2);"),
        ("rspec", "skip = pending.count"),
        (
            "xunit",
            "var page = Query(new Page { Skip = 2 }, items.Skip(1)); var all = new[] { Make(Skip = 1) };",
        ),
        ("pest", "$rows = $query->skip(2)->only('id');"),
    ],
)
def test_code_that_only_looks_like_a_skip_is_none(name, line):
    style = STYLES[name]
    plain, lookalike = (
        style.text(style.one("adds", body), style.one("divides", DIVIDES)) for body in (ADDS, line)
    )
    assert kinds(style.path, plain, lookalike) == kinds(style.path, lookalike, plain) == []


@pytest.mark.parametrize(("name", "marker"), [("rust", "#[test]"), ("junit", "@Test"), ("xunit", "[Fact]")])
def test_a_test_that_loses_its_marker_is_removed(name, marker):
    style = STYLES[name]
    text = style.text(style.one("adds", ADDS))
    assert kinds(style.path, text, text.replace(marker, "")) == ["test_case_removed"]


def test_of_two_tests_with_one_title_the_lost_one_is_named():
    first, second = (
        f"describe('{n}', () => {{\n  it('works', () => {{\n    {n}()\n  }})\n}})\n" for n in "ab"
    )
    (fact,) = found({"a.spec.js": first + second}, {"a.spec.js": second})
    assert fact.line == 2


def test_a_rewritten_test_that_keeps_most_of_a_long_name_is_not_removed():
    old, new = (
        A.replace("_a", "_sums_of_two_small_numbers"),
        B.replace("_b", "_sums_of_two_small_odd_numbers"),
    )
    assert kinds("test_a.py", old, new) == []


@pytest.mark.parametrize(
    ("name", "path", "lost"),
    [("works", "test_b.py", 1), ("works", "unit/a_test.py", 0), ("sums_two_numbers", "test_b.py", 0)],
)
def test_a_short_name_alone_does_not_make_another_files_test_the_same(name, path, lost):
    old, new = A.replace("_a", f"_{name}"), B.replace("_b", f"_{name}")
    assert len(found({"test_a.py": old}, {"test_a.py": "\n", path: new})) == lost


def test_a_go_subtest_is_a_test_and_lives_on_as_a_row_of_a_table():
    def parent(*lines):
        return "func TestCalc(t *testing.T) {\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"

    adds, divides = (
        f't.Run("{name}", func(t *testing.T) {{\n\t\t{body}\n\t}})'
        for name, body in (("adds", ADDS), ("divides", DIVIDES))
    )
    both = parent(adds, divides)
    table = parent('rows := []row{{name: "adds", a: 1}, {"divides", 2}}', "t.Run(row.name, row.run)")
    assert kinds("a_test.go", both, parent(adds)) == ["test_case_removed"]
    assert kinds("a_test.go", both, both.replace("divides", "splits")) == []
    assert kinds("a_test.go", both, table) == []


def test_hundreds_of_like_tests_that_are_renamed_and_edited_at_once_are_not_removed():
    old, new = (
        "".join(
            f"def test_{verb}_{n}():\n    assert load(open({n})).rows == [{n}]{more}\n" for n in range(300)
        )
        for verb, more in (("reads", ""), ("parses", ", reason"))
    )
    assert kinds("test_a.py", old, new) == []


def test_a_function_outside_the_tests_is_no_test():
    assert kinds("app/database.py", "def test_connection():\n    ping()\n", "\n") == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tests/test_b.py", []),
        ("tests/a.py", ["test_file_removed"]),
        ("tests/test_a.py.bak", ["test_file_removed"]),
    ],
)
def test_a_rename_removes_a_file_if_no_runner_finds_it_after(repo, name, expected):
    change = repo.propose({"tests/test_a.py": A + B}, {"tests/test_a.py": None, name: A + B})
    assert [fact.kind for fact in facts_in(change)] == expected


def test_a_file_too_large_to_read_is_judged_by_its_hunks():
    start = A + "\n" * 20
    (fact,) = found({"test_a.py": start + B}, {"test_a.py": start}, unreadable=["test_a.py"])
    assert (fact.kind, fact.line) == ("test_case_removed", 23)


def test_very_many_facts_of_one_kind_end_in_a_count():
    many = "".join(f"def test_{n}():\n    run({n})\n" for n in range(MAX_PER_FILE + 7))
    facts = found({"test_a.py": many}, {"test_a.py": "\n"})
    assert (len(facts), facts[-1].detail) == (MAX_PER_FILE + 1, "and 7 more")
