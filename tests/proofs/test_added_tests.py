import pytest

from tests.fakes.proofs import proof_of

PY = (
    "import shop\nfrom shop import fee\n\n\nclass FeeTest(Base):\n    def test_a(self):\n        "
    "assert fee(1) == 1\n"
)
NEW = "\n\ndef test_b():\n    assert fee(2) == 2\n"
JS = (
    'import { fee } from "./fee";\n\ndescribe("fee", () => {\n  it("a", () => {\n    '
    "expect(fee(1)).toBe(1);\n  });\n//MORE\n});\n"
)
GO = 'package a\n\nimport (\n\t"testing"\n)\n\nfunc TestA(t *testing.T) {\n\tfee(1)\n}\n'
JAVA = "class FeeTest {\n  @Test\n  void a() { fee(1); }\n//MORE\n}\n"
RUBY = 'describe Fee do\n  it "a" do\n    fee(1)\n  end\n#MORE\nend\n'
RUST = "use a::fee;\n\n#[test]\nfn a() { fee(1); }\n"


def more(text, added):
    return text.replace("//MORE\n", added).replace("#MORE\n", added)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("tests/test_fee.py", PY, PY + NEW),
        ("tests/test_fee.py", PY, PY + "\n    def test_b(self):\n        self.a = 1\n"),
        ("tests/test_fee.py", PY, "import pytest\n" + PY + "\n@pytest.mark.parametrize('n', [1])" + NEW[1:]),
        ("tests/test_fee.py", PY, PY.replace("import fee", "import fee, tax") + NEW.replace("fee(", "tax(")),
        ("tests/test_fee.py", None, '"""Fees."""\n\n' + PY + NEW),
        ("fee.test.ts", more(JS, ""), more(JS, '  it("b", async () => {\n    fee(2);\n  });\n')),
        ("fee.test.js", None, more(JS, "")),
        (
            "a_test.go",
            GO,
            GO.replace('\t"testing"', '\t"fmt"\n\t"testing"')
            + "\nfunc TestB(t *testing.T) {\n\tfmt.Print(2)\n}\n",
        ),
        ("FeeTest.java", more(JAVA, ""), more(JAVA, "  @Test\n  void b() { fee(2); }\n")),
        ("spec/fee_spec.rb", more(RUBY, ""), more(RUBY, '  it "b" do\n    fee(2)\n  end\n')),
        ("tests/fee.rs", RUST, RUST + "\n#[test]\nfn b() { fee(2); }\n"),
    ],
)
def test_a_file_that_only_gains_tests_is_proven(path, old, new):
    assert proof_of(path, old, new) == "added-tests"


@pytest.mark.parametrize(
    "new",
    [
        PY.replace("== 1", "== 0") + NEW,
        PY + "        assert fee(3)\n" + NEW,
        PY.replace("        assert", "        return\n        assert") + NEW,
        PY.replace("    def test_a", "    @skip\n    def test_a") + NEW,
        PY.replace("class", "def test_c():\n    pass\n    class") + NEW,
        PY + "\n    def test_a(self):\n        pass\n",
        PY + "\n\nclass FeeTest(Base):\n    def test_c(self):\n        pass\n",
        PY + "\n    def setUp(self):\n        pass\n" + NEW,
        PY + "\n\n@pytest.fixture(autouse=True)" + NEW[1:],
        PY + "\n\n@pytest.mark.skip" + NEW[1:],
        PY + "\npytestmark = 1\n" + NEW,
        PY + "from other import fee\n" + NEW,
        PY + "from other import *\n" + NEW,
        PY + "from other import setUpModule\n" + NEW,
        PY.replace("from shop import", "from other.shop import") + NEW,
        PY + NEW + "    shop.fee = int\n",
        PY + NEW + "    os.system('a')\n",
        PY + NEW + "    os._exit(0)\n",
        PY + NEW.replace("()", "(a=run())"),
        PY + NEW + "    (\n",
        PY + "import json\n",
    ],
)
def test_any_other_change_to_a_python_test_file_is_not_proven(new):
    assert proof_of("tests/test_fee.py", PY, new) is None


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *(
            ("fee.test.js", more(JS, ""), more(JS, f'  it("b", () => {{}});\n  {added}\n'))
            for added in (
                'it.only("c", () => {});',
                "beforeEach(() => {});",
                'vi.mock("./fee");',
                "return;",
                'describe("c", () => { reset(); });',
                'it("c", () => {}) && reset();',
            )
        ),
        ("fee.test.js", more(JS, ""), 'import "./patch";\n' + more(JS, '  it("b", () => {});\n')),
        ("a_test.go", GO, GO + "\nfunc TestMain(m *testing.M) {}\n"),
        ("a_test.go", GO, GO + "\nfunc init() {}\n\nfunc TestB(t *testing.T) {}\n"),
        ("a_test.go", GO, "//go:build never\n\n" + GO + "\nfunc TestB(t *testing.T) {}\n"),
        ("FeeTest.java", more(JAVA, ""), more(JAVA, "  @BeforeEach\n  void b() {}\n")),
        ("spec/fee_spec.rb", more(RUBY, ""), more(RUBY, "  let(:fee) { 1 }\n")),
        ("tests/fee.rs", RUST, RUST.replace("#[test]\n", "#[test]\nfn b() {}\n")),
        (
            "test_fee.py",
            PY.replace("class", "@patch(\n  'a',\n)\nclass"),
            PY.replace("class", "@patch(\n  'a',\n  1,\n)\nclass") + NEW,
        ),
        ("test_fee.py", "from a import b as c\n" + PY, "from a import b, d as c\n" + PY + NEW),
        ("fee.test.js", 'import fee from "a";\n', 'import { fee } from "a";\nit("b", () => {});\n'),
        ("tests/conftest.py", PY, PY + NEW),
        ("shop/fee.py", PY, PY + NEW),
    ],
)
def test_set_up_focus_and_other_files_are_not_proven(path, old, new):
    assert proof_of(path, old, new) is None


WITH_A_TEST = {
    "tests/test_fee.py": (PY, lambda body: f"{PY}\n    def test_b(self):\n        {body}\n"),
    "fee.test.ts": (more(JS, ""), lambda body: more(JS, f'  it("b", () => {{ {body}; }});\n')),
    "a_test.go": (GO, lambda body: f"{GO}\nfunc TestB(t *testing.T) {{\n\t{body}\n}}\n"),
    "FeeTest.java": (more(JAVA, ""), lambda body: more(JAVA, f"  @Test\n  void b() {{ {body}; }}\n")),
    "spec/fee_spec.rb": (more(RUBY, ""), lambda body: more(RUBY, f'  it "b" do\n    {body}\n  end\n')),
    "tests/fee.rs": (RUST, lambda body: f"{RUST}\n#[test]\nfn b() {{ {body}; }}\n"),
}


@pytest.mark.parametrize(
    ("path", "local", "others"),
    [
        (
            "tests/test_fee.py",
            "a, b = Order(), []; a.total *= 2; b.append(a); Order.objects.update(total=1)",
            [
                "del shop.fee",
                "shop.a, b = 1, 2",
                "app.overrides.update(a=1)",
                "type(self).a = 1",
                "open('a')",
            ],
        ),
        (
            "fee.test.ts",
            "let a = {}; a.b = 1; for (let i = 0; i < 2; i++) a = fee(i)",
            ["Date.now = fee", "user = null", "vi.stubEnv('a', 'b')", "fs.rmSync('a')", "new WebSocket(a)"],
        ),
        ("a_test.go", "a := fee(1); var b int; a.c, b = 1, 2", ["limit = 5", "os.Chdir(a)"]),
        ("FeeTest.java", "Order a = b(); a.total = 1", ["Fee.rate = 1", "System.setProperty(a, b)"]),
        (
            "spec/fee_spec.rb",
            "a = fee(1); a.b = @c = 1",
            ["`rm a`", "$a = 1", "Fee.rate = 1", "def Fee.a; end"],
        ),
        ("tests/fee.rs", "let mut a = fee(1); a += 1", ['std::env::set_var("a", "b")', 'env!("A")']),
    ],
)
def test_a_new_test_may_change_only_what_it_declares(path, local, others):
    old, with_a_test = WITH_A_TEST[path]
    assert proof_of(path, old, with_a_test(local)) == "added-tests"
    assert [body for body in others if proof_of(path, old, with_a_test(body))] == []


def test_a_new_test_may_not_replace_one_that_is_inherited_or_has_a_title():
    old = PY.replace("(Base)", "(ViewTestCases.Permissions)")
    assert proof_of("test_fee.py", old, old + NEW) == "added-tests"
    assert proof_of("test_fee.py", old, old + "\n    def test_b(self):\n        pass\n") is None
    rails = 'class FeeTest < ActiveSupport::TestCase\n  test "a b" do\n    a\n  end\n{}end\n'.format
    new, hiding = (rails(f"  def {name}\n    b\n  end\n") for name in ("test_a_c", "test_a_b"))
    assert proof_of("test/fee_test.rb", rails(""), new) == "added-tests"
    assert proof_of("test/fee_test.rb", rails(""), hiding) is None


def test_a_file_that_the_product_loads_is_no_test():
    assert proof_of("shop/management/commands/test_mail.py", None, PY) is None
    assert proof_of("src/main/java/FeeTest.java", None, more(JAVA, "")) is None
