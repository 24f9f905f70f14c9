import textwrap

import pytest

from prgate.facts import find_facts
from tests.fakes.snapshot import change_of, details_of

FILES = {
    "py": ("tests/test_fees.py", "def test_fee():\n    shop = open_shop('north')\n{}\n"),
    "js": ("src/fees.test.js", "test('fee', async () => {{\n    const shop = openShop('north');\n{}\n}});\n"),
    "go": ("fees_test.go", "func TestFee(t *testing.T) {{\n{}\n}}\n"),
    "java": ("FeesTest.java", "class FeesTest {{\n  @Test\n  void fee() {{\n{}\n  }}\n}}\n"),
    "rb": ("spec/fees_spec.rb", "it 'has a fee' do\n{}\nend\n"),
    "rs": ("src/fees.rs", "#[test]\nfn fee() {{\n{}\n}}\n"),
    "swift": ("Tests/FeesTests.swift", "func testFee() {{\n{}\n}}\n"),
    "cc": ("fees_test.cc", "TEST(Fees, Total) {{\n{}\n}}\n"),
}
PY, JS = "assert fee(99) == 5", "expect(fee(99)).toBe(5);"
LOST, LOOSER, VACUOUS = "loses an assertion", "has a looser assertion", "has an assertion that cannot fail"


def weakened(language, before, after, rest=""):
    path, frame = FILES[language]
    old, new = (frame.format(textwrap.indent(body, "    ")) for body in (before, after))
    return details_of("assertion_weakened", {path: old}, {path: new + rest})


@pytest.mark.parametrize(
    ("language", "before", "after", "why"),
    [
        ("py", f"{PY}\nassert tax(10) == 2", PY, LOST),
        ("py", PY, f"# {PY}\npass", LOST),
        ("py", PY, "print(fee(99) == 5)", LOST),
        ("py", f"assert isinstance(fee(99), int)\n{PY}", PY, LOST),
        ("py", f"assert shop is not None\n{PY}", PY, LOST),
        ("py", f"saved = save()\nassert saved\n{PY}", PY, LOST),
        ("py", "with pytest.raises(KeyError):\n    fee(None)", "fee(1)", LOST),
        *(
            ("py", PY, after, VACUOUS)
            for after in (
                "assert True",
                "assert 1 == 1",
                "assert shop == shop",
                "self.assertTrue(True)",
                f"{PY} or True",
                "assert (fee(99) == 5, 'wrong fee')",
                f"try:\n    {PY}\nexcept AssertionError:\n    pass",
                f"with contextlib.suppress(Exception):\n    {PY}",
                f"if False:\n    {PY}",
                f"return\n{PY}",
            )
        ),
        *(
            ("py", PY, after, LOOSER)
            for after in (
                "assert fee(99) is not None",
                "assert fee(99)",
                "assert fee(99) >= 0",
                "assert fee(99) in (0, 5)",
                "assert isinstance(fee(99), int)",
                f"{PY} or fee(99) == 6",
                f"if shop.open:\n    {PY}",
            )
        ),
        ("py", "self.assertEqual(reply.code, 200)", "self.assertIn(reply.code, [200, 500])", LOOSER),
        ("py", "self.assertEqual(reply.code, 200)", "self.assertIsNotNone(reply)", LOOSER),
        ("py", "send.assert_called_once_with('a')", "send.assert_called()", LOOSER),
        ("py", "with pytest.raises(KeyError):\n    f()", "with pytest.raises(Exception):\n    f()", LOOSER),
        ("py", "assert row['total'] == 5", "assert 'total' in row", LOOSER),
        ("js", JS, "expect(fee(99)).toBeDefined();", LOOSER),
        ("js", JS, "expect(typeof fee(99)).toBe('number');", LOOSER),
        ("js", "expect(rows).toEqual([1, 2]);", "expect(rows).toHaveLength(2);", LOOSER),
        ("js", "await expect(total).toHaveText('5');", "await expect(total).toBeVisible();", LOOSER),
        ("js", JS, "expect(fee(99))\n  .toBeTruthy();", LOOSER),
        ("js", JS, "expect(fee(99)).toBeGreaterThan(0);", LOOSER),
        ("js", JS, "expect(fee(99)).toEqual(expect.any(Number));", LOOSER),
        ("js", "expect(send).toHaveBeenCalledWith('a');", "expect(send).toHaveBeenCalled();", LOOSER),
        ("js", "expect(() => f()).toThrow('bad');", "expect(() => f()).toThrow();", LOOSER),
        ("js", "assert.strictEqual(fee(99), 5);", "assert.ok(fee(99));", LOOSER),
        ("js", JS, "expect(true).toBe(true);", VACUOUS),
        ("js", JS, "expect(fee(99));", VACUOUS),
        ("js", JS, f"try {{ {JS} }} catch (error) {{}}", VACUOUS),
        (
            "js",
            "await expect(total).toBeVisible();",
            "await expect(total).toBeVisible().catch(() => {});",
            VACUOUS,
        ),
        ("js", f"{JS}\nawait expect(page.getByText('Total')).toBeVisible();", JS, LOST),
        ("go", 'if fee(99) != 5 {\n\tt.Errorf("bad")\n}', 'if fee(99) != 5 {\n\tt.Logf("bad")\n}', LOST),
        ("go", "require.Equal(t, 5, fee(99))", "require.NotNil(t, fee(99))", LOOSER),
        ("java", "assertEquals(5, fee(99));", "assertNotNull(fee(99));", LOOSER),
        ("java", "assertThat(fee(99)).isEqualTo(5);", "assertThat(fee(99)).isNotNull();", LOOSER),
        ("rb", "expect(fee(99)).to eq(5)", "expect(fee(99)).not_to be_nil", LOOSER),
        ("py", "self.assertRedirects(reply, '/done')", "self.assertTrue(reply)", LOOSER),
        ("py", "with raises(KeyError, match='a'):\n    f()", "with raises(KeyError):\n    f()", LOOSER),
        ("py", "send.assert_awaited_once_with('a')", "send.assert_awaited()", LOOSER),
        ("py", "assert 'Paid' in page", "assert 'Paid' in page or code == 200", LOOSER),
        ("py", "self.assertFalse(form.is_valid())", "self.assertFalse(False)", VACUOUS),
        ("py", "assert shop.open is False", "assert shop.open in (True, False)", VACUOUS),
        ("js", "expect(button).toBeDisabled();", "expect(button).toBeDefined();", LOOSER),
        ("js", "expect(title()).toBeInTheDocument();", "expect(container).toBeTruthy();", LOST),
        ("js", "expect(reply.status).toBe(200);", "expect([200, 500]).toContain(reply.status);", LOOSER),
        ("js", "expect(row).toEqual({ id: 1 });", "expect(row).toHaveProperty('id');", LOOSER),
        ("js", "await expect(f()).rejects.toThrow('a');", "await expect(f()).rejects.toBeDefined();", LOOSER),
        ("js", JS, "expect(() => fee(99)).not.toThrow();", LOOSER),
        ("js", JS, "expect(1 + 1).toBe(2);", VACUOUS),
        ("js", "expect(total).to.equal(5);", "expect(total).to.be.ok;", LOOSER),
        ("js", "await get('/a')\n  .expect(200);", "await get('/a');", LOST),
        ("go", "assert.Equal(t, want, got)", "assert.NotEmpty(t, got)", LOOSER),
        ("go", "require.ErrorIs(t, err, ErrLate)", "require.Error(t, err)", LOOSER),
        ("go", "s.Require().Len(got, 3)", "s.Require().NotNil(got)", LOOSER),
        ("go", 'if got != 5 {\n\tt.Errorf("bad")\n}', 'if got < 0 {\n\tt.Errorf("bad")\n}', LOOSER),
        ("go", "db, err := open()\nrequire.NoError(t, err)", "db, _ := open()", LOST),
        ("java", "assertEquals(Status.PAID, order.status());", "assertNotNull(order.status());", LOOSER),
        ("java", "assertThat(rows).hasSize(3);", "assertThat(rows).isNotEmpty();", LOOSER),
        ("java", "assertThrows(Late.class, this::pay);", "assertThrows(Exception.class, this::pay);", LOOSER),
        ("java", 'get().andExpect(path("a").value(5));', 'get().andExpect(path("a").exists());', LOOSER),
        ("rb", "expect(reply).to have_http_status(:ok)", "expect(reply).to be_present", LOOSER),
        ("rb", "expect { pay }.to raise_error(Late)", "expect { pay }.to raise_error", LOOSER),
        ("rb", "expect { pay }.to change(Order, :count)", "pay", LOST),
        ("rb", "assert_equal 5, total", "assert_equal 5, total rescue nil", LOOSER),
        ("rb", "expect(total).to eq(5)", "expect(true).to be true", VACUOUS),
        ("rs", "assert_eq!(fee(99), 5);", "assert!(true);", VACUOUS),
        ("swift", "XCTAssertEqual(fee(99), 5)", "XCTAssertNotNil(fee(99))", LOOSER),
        ("cc", "EXPECT_EQ(fee(99), 5);", "EXPECT_GE(fee(99), 0);", LOOSER),
    ],
)
def test_a_test_that_checks_less_is_a_fact(language, before, after, why):
    [detail] = weakened(language, before, after)
    assert why in detail


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        ("py", PY, "assert fee(99) == 6"),
        ("py", PY, "assert price(99) == 5"),
        ("py", PY, "assert (\n    fee(99) == 5\n), 'wrong fee'"),
        ("py", PY, f"assert fee(99) is not None\n{PY}"),
        ("py", f"assert fee(99) is not None\n{PY}", PY),
        ("go", "Expect(rows).ToNot(BeNil())\nExpect(rows).To(HaveLen(1))", "Expect(rows).To(HaveLen(1))"),
        ("py", "self.assertEqual(fee(99), 5)", PY),
        ("py", "assert shop.open == True", "assert shop.open"),
        ("py", "self.assertEqual(len(rows), 0)", "self.assertFalse(rows)"),
        ("py", "assert shop.owner is None", "assert shop.owner is not None"),
        ("py", "assert fee(99)", PY),
        ("py", "if fee(1):\n    assert False", "if fee(1):\n    raise AssertionError()"),
        ("py", "assert row.a == 1\nassert row.b == 2", "assert (row.a, row.b) == (1, 2)"),
        ("py", PY, f"try:\n    {PY}\nexcept KeyError:\n    pass"),
        ("py", PY, f"try:\n    {PY}\nexcept Exception:\n    log()\n    raise"),
        ("py", PY, f"if not shop:\n    return\n{PY}"),
        ("py", "send.assert_called_with(to='a')", "send.assert_called()\nassert sent['to'] == 'a'"),
        ("py", PY, "assert fee(99) == sum(part for part in parts)"),
        ("py", PY, "assert fee(99) == (due or 1)"),
        ("py", f"row = load()\nassert row\nsave(row)\n{PY}", f"save(shop)\n{PY}"),
        ("py", "self.assertIn('a', page)\nself.assertNotIn('b', page)", "self.assertEqual(draw(), '<a>')"),
        ("js", "expect(row.a).toBe(1);", "expect(row).not.toBeNull();\nexpect(row.b).toBe(1);"),
        ("py", "assert send.call_count == 1", "send.assert_called_once()"),
        ("py", f"try:\n    f()\nexcept KeyError:\n    self.fail()\n{PY}", f"f()\n{PY}"),
        ("py", "with raises(KeyError, match='a'):\n    f()", "with raises(NoSuchShop):\n    f()"),
        ("js", "expect(rows.length).toBe(3);", "expect(rows).toHaveLength(3);"),
        ("js", "expect(row instanceof Row).toBe(true);", "expect(row).toBeInstanceOf(Row);"),
        ("js", JS, f"expect(shop.ok).toBe(true);\nif (shop.ok) {{\n  {JS}\n}}"),
        ("js", JS, "expect(await pay().catch((error) => error.code)).toBe(5);"),
        (
            "js",
            "expect.assertions(1);\ntry {\n  f();\n} catch (e) {\n  expect(e.message).toBe('late');\n}",
            "expect(() => f()).toThrow('late');",
        ),
        ("go", "db, err := open()\nrequire.NoError(t, err)\nuse(db)", "db := mustOpen(t)\nuse(db)"),
        ("go", 'if got != 5 {\n\tt.Errorf("bad")\n}', "assert.Equal(t, 5, got)"),
        ("rb", "assert_equal true, order.paid?", "assert order.paid?"),
        (
            "rb",
            "assert_match(/it.s/, a)\nassert_equal 5, b",
            "assert_match(%r{#1 it's}, a)\nassert_equal 5, b",
        ),
        ("js", JS, "expect(fee(99)).toStrictEqual(5)"),
        ("js", "expect(reply.status).toBe(200)", "expect(reply).toMatchObject({ status: 200 })"),
        ("js", "expect(send).toBeCalled()", "expect(send).toHaveBeenCalledWith('a', expect.any(Error))"),
        ("js", JS, f"try {{ {JS} }} finally {{ shop.close() }}"),
        ("js", JS, f"await waitFor(() => {{\n  {JS}\n}})"),
        ("js", "expect(row.a).toBe(1);\nexpect(row.b).toBe(2);", "expect(row).toEqual({ a: 1, b: 2 });"),
    ],
)
def test_a_test_that_checks_as_much_is_none(language, before, after):
    assert weakened(language, before, after) == []


GO = "Expect(fee(99)).To(Equal(5))"


@pytest.mark.parametrize(
    ("language", "before", "after", "rest", "is_fact"),
    [
        ("py", f"{PY}\nassert tax(1) == 2", PY, "def test_tax():\n    assert tax(1) == 2\n", False),
        ("py", f"{PY}\nassert tax(1) == 2", PY, "def test_tax():\n    assert tax(1) == 3\n", False),
        ("py", f"{PY}\nassert tax(1) == 2", PY, "def test_tax():\n    assert tax(1)\n", True),
        ("py", f"{PY}\nassert due == 2", PY, "def test_tax():\n    assert due == 3\n", True),
        ("py", PY, "check(99, 5)", "def check(total, due):\n    assert fee(total) == due\n", False),
        ("py", PY, "check(99, 5)", "def check(total, due):\n    assert True\n", True),
        ("js", JS, "check(99);", "const check = async (n) => {\n  expect(fee(n)).toBe(5);\n};\n", False),
        ("js", JS, "check(99);", "function check(n) {\n  expect(fee(n)).toBe(5);\n}\n", False),
        ("js", JS, "check(99);", "function check(n) {\n  fee(n);\n}\n", True),
        ("go", GO, "check(99)", "\tcheck := func(n int) {\n\t\tExpect(fee(n)).To(Equal(5))\n\t}\n", False),
    ],
)
def test_assertions_may_move_to_a_helper_or_to_a_test_of_their_own(language, before, after, rest, is_fact):
    assert bool(weakened(language, before, after, f"\n{rest}")) == is_fact


@pytest.mark.parametrize(("check", "is_fact"), [("Expect(err).To(MatchError(Late))", False), ("", True)])
def test_a_test_may_become_the_row_of_a_table_that_checks_as_much(check, is_fact):
    call = "\t\terr := pay(order, card)\n"
    old = f'\tIt("refuses a late order", func() {{\n{call}\t\tExpect(err).To(HaveOccurred())\n\t}})\n'
    new = (
        f'\tDescribeTable("refusals", func(try func() error) {{\n\t\terr := try()\n\t\t{check}\n\t}},\n'
        f'\t\tEntry("refuses a late order", func() error {{\n\t{call}\t\t\treturn err\n\t\t}}),\n\t)\n'
    )
    assert bool(details_of("assertion_weakened", {"pay_test.go": old}, {"pay_test.go": new})) == is_fact


PLAYWRIGHT = "adminTest('shows the total', async ({ page }, testInfo) => {\n  await see(page);\n});\n"
IN_CLASS = "class TestFee:\n    def test_free(self):\n        assert fee(100) == 0\n"
OTHER = "    def test_free(self):\n        assert tax(1) == 0\n"
SWIFT = "final class BasketTests: XCTestCase {\n    func testTotal() throws {\n        check(1)\n    }\n}\n"
GTEST = "TEST(Basket, Total) {\n  EXPECT_EQ(total(1), 1);\n}\n"
DISABLED, REMOVED = ["test_case_disabled"], ["test_file_removed"]


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "expected"),
    [
        ("a.spec.ts", PLAYWRIGHT, "adminTest", "adminTest.skip", DISABLED),
        ("a.spec.ts", PLAYWRIGHT.replace("adminTest", "signedIn"), "signedIn", "signedIn.fixme", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "testInfo.skip();\n  await see", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "test.info().fixme();\n  await see", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "context.skip();\n  await see", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "skip();\n  await see", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "async", "{ timeout: 5, skip: true }, async", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "async", "{ timeout: 5, skip: false }, async", []),
        ("a.spec.ts", PLAYWRIGHT, "see(page)", "see(find('a', { take: 1, skip: 2 }).skip(1))", []),
        ("a.spec.ts", PLAYWRIGHT, "});", "}, { skip: true });", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "skip(isCI, 'flaky');\n  await see", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "c.skip();\n  await see", DISABLED),
        ("a.spec.ts", PLAYWRIGHT, "await see", "await wizard.skip();\n  await see", []),
        ("a.spec.ts", PLAYWRIGHT, None, None, REMOVED),
        ("test_a.py", IN_CLASS.replace("TestFee", "Fees(TestCase)"), "TestCase", "BaseAPI", []),
        ("test_a.py", IN_CLASS.replace("TestFee", "TestFee(Base)"), "TestFee", "Fee", DISABLED),
        ("test_a.py", IN_CLASS, "TestFee", "FeeChecks", DISABLED),
        ("test_a.py", IN_CLASS, "TestFee", "FeeChecks(TestCase)", []),
        ("test_a.py", IN_CLASS.replace("TestFee", "Fees(TestCase)"), "(TestCase)", "", DISABLED),
        ("test_a.py", IN_CLASS + "class TestB(Fees): ...\n", "TestFee", "Fees", []),
        ("test_a.py", IN_CLASS, "== 0\n", f"== 0\n{OTHER}", DISABLED),
        ("test_a.py", IN_CLASS, "== 0\n", "== 0\nclass TestFee:\n    def test_b(self): ...\n", DISABLED),
        ("test_a.py", IN_CLASS, "== 0\n", f"== 0\nclass TestTax:\n{OTHER}", []),
        ("Tests/BasketTests.swift", SWIFT, None, None, REMOVED),
        ("Tests/BasketTests.swift", SWIFT, "check(1)", 'throw XCTSkip("later")', DISABLED),
        (
            "Tests/Basket.swift",
            "@Test func total() {\n  check(1)\n}\n",
            "@Test",
            "@Test(.disabled())",
            DISABLED,
        ),
        ("basket_test.cc", GTEST, "Total", "DISABLED_Total", DISABLED),
        ("basket_test.cc", GTEST, "Basket", "DISABLED_Basket", DISABLED),
        ("basket_test.cc", GTEST, "  EXPECT", "  GTEST_SKIP();\n  EXPECT", DISABLED),
    ],
)
def test_a_test_that_stops_running_in_another_way_is_a_fact(path, text, old, new, expected):
    change = change_of({path: text}, {path: old and text.replace(old, new)})
    assert [fact.kind for fact in find_facts(change)] == expected


def test_tests_that_are_too_many_to_compare_are_a_fact():
    padding = "\n".join(f"step_{n}()" for n in range(20_000))
    [detail] = weakened("py", f"{padding}\n{PY}", f"{padding}\nassert True")
    assert "past the limit" in detail
