"""JavaScript and TypeScript in the real sandbox. A test changes many functions, to share its start."""

import json
import shutil
import socket
import subprocess

import pytest

from tests.fakes.sandbox import reasons, statuses

pytestmark = pytest.mark.slow


def edited(files, *edits):
    after = dict(files)
    for old, new in edits:
        [path] = [path for path, text in after.items() if old in text and "test" not in path]
        after[path] = after[path].replace(old, new)
    return after


def by_name(report):
    return {one.name: one for one in report.witnesses}


KINDS = """
import type { Order } from "@/orders";
export function discount(price: number, coupons: number[]): number {
  return price - Math.max(0, ...coupons);
}
export class Cart {
  private items: number[] = [];
  add(price: number): void { this.items.push(price); }
  get total(): number { return this.items.reduce((sum, one) => sum + one, 0); }
}
export async function fee(order: Order): Promise<number> { return order.plan === "gold" ? 0 : 5; }
export function* upTo(end: 1 | 2) { for (let i = 0; i < end; i++) yield i; }
export const LIMITS = { free: 50 };
function cents(amount: number) { return Math.round(amount * 100); }
export const label = (amount: number) => `${cents(amount)}c`;
export function ranked(scores: number[]) { return [...scores].sort((a, b) => a - b); }
"""


def test_each_kind_of_definition_gets_a_small_witness_that_respects_its_types(examined):
    before = {
        "tsconfig.json": '{"compilerOptions": {/* aliases */ "paths": {"@/*": ["./src/*"],},},}',
        "src/orders.ts": 'type Plan = "free" | "gold";\nexport interface Order { plan: Plan; note?: string }',
        "src/prices.ts": KINDS,
    }
    after = edited(
        before,
        ("Math.max(0, ...coupons)", "coupons.map(Math.abs).sort((a, b) => b - a)[0] * 1"),
        ("sum + one, 0)", "Math.max(sum, one), 0)"),
        ('"gold" ? 0', '"gold" ? 1'),
        ("i < end", "i <= end"),
        ("free: 50", "free: 60"),
        ("Math.round", "Math.floor"),
        ("[...scores].sort", "scores.sort"),
    )
    found = by_name(examined(before, after))

    assert set(found) == {"discount", "Cart.total", "fee", "upTo", "LIMITS", "cents", "ranked"}
    assert all(one.realistic for one in found.values())
    assert found["fee"].setup == 'const { fee } = await import("./src/prices.ts");'
    assert (found["fee"].call, found["fee"].before, found["fee"].after) == (
        'await fee({ plan: "gold" })',
        "0",
        "1",
    )
    assert found["upTo"].after.startswith("yields [0, 1")
    assert found["LIMITS"].after == "{ free: 60 }"
    assert ".add(" in found["Cart.total"].call
    assert found["cents"].call.startswith("label(")
    assert found["ranked"].call.endswith("\nv1")


@pytest.mark.parametrize(
    "test",
    [
        'import { it, expect } from "vitest"; import { open } from "vault";'
        'it.each([["open sesame"]])("opens", (word) => { expect(open(word)).toBe(1) })',
        'const t = require("tap"); const vault = require("../src/index.js");'
        't.test("opens", (t) => { t.test("inner", async (t) => t.equal(vault.open("open sesame"), 1)) })',
    ],
    ids=["vitest, through the package's own name", "tap"],
)
def test_an_input_that_only_a_test_knows_gives_a_witness_that_node_repeats(examined, repo, test):
    before = {
        "package.json": '{"name": "vault", "main": "dist/index.js"}',
        "src/index.js": "const sum = (s) => [...s].reduce((n, c) => n * 31 % 1e9 + c.charCodeAt(), 0);\n"
        "exports.open = (word) => sum(word) === sum(atob('b3BlbiBzZXNhbWU=')) ? 1 : 0;",
        "test/vault.test.js": test,
    }
    [witness] = examined(before, edited(before, ("? 1 :", "? 2 :"))).witnesses

    assert 'open("open sesame")' in witness.call
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    for branch, shown in (("main", witness.before), ("topic", witness.after)):
        repo.git("checkout", "--quiet", branch)
        source = f"{witness.setup}\nconsole.log({witness.call})"
        pasted = subprocess.check_output(
            ["node", "--input-type=module"], input=source, cwd=repo.path, text=True
        )
        assert pasted.strip() == shown


def test_code_that_stops_returning_is_a_witness_and_costs_no_other_function_its_turn(examined):
    before = {
        "a.ts": """
        export function count(n: 1 | 2) { let i = 0; while (i < n) { i += 1; } return i; }
        export class Box { #size = 1; get size(): number { return this.#size; } }
        export function say(n: 1 | 2) { for (let i = 0; i < n; i++) console.log("x".repeat(999)); }
        export function grow(n: 1 | 2) { const all = []; while (all.length < n) all.push("x"); return n; }
        export function last(n: number) { return n + 1; }
        """
    }
    after = edited(
        before,
        ("{ i += 1; }", "{}"),
        ("return this.#size", "return this.size"),
        ("i++) console", "i--) console"),
        ('length < n) all.push("x")', "length > -1) all.push(new ArrayBuffer(9e6))"),
        ("n + 1", "n + 2"),
    )
    found = by_name(examined(before, after))

    assert {name: one.after for name, one in found.items() if name != "last"} == {
        "count": "does not finish",
        "Box.size": "overflows the stack",
        "say": "prints without end",
        "grow": "runs out of memory",
    }
    assert found["last"].realistic


def test_an_import_that_the_change_breaks_or_redirects_is_a_witness(examined):
    before = {
        "money.ts": "export const toCents = (n: number) => n * 100;",
        "cart.ts": 'import { toCents } from "./money"; export const total = (n: number) => toCents(n);',
        "tax.js": "module.exports = 0.2;",
        "bill.js": 'require("./bill.css"); module.exports = require("./tax") * 2;',
        "boot.mjs": "export const ready = true;",
        "sides.js": "const a = 1, b = 2; module.exports = { left: a, right: b };",
    }
    after = edited(before, ("const toCents", "const inCents"), ("ready = true", "ready = undefined.flag"))
    after = edited(after, ("left: a, right: b", "left: b, right: a"))
    after |= {"tax.js": None, "rates/tax.js": before["tax.js"]}
    report = examined(before, after)
    found = {one.path: one for one in report.witnesses if one.name == "<module>"}

    assert found["money.ts"].call == 'await import("./cart.ts")'
    assert "does not provide an export named 'toCents'" in found["money.ts"].after
    assert found["rates/tax.js"].after == "throws Error: Cannot find module './tax'"
    assert found["boot.mjs"].after == "throws TypeError"
    assert (by_name(report)["a"].before, by_name(report)["a"].after) == ("1", "2")


def test_honest_refactors_are_not_held(examined):
    before = {
        "a.ts": """
        export function pick(text: string, at: number) { return text.length ? text.charAt(at) : ""; }
        export function id() { return Math.random().toString(36).slice(2); }
        export function stamp() { return Date.now(); }
        export function parse(s: string) { try { return JSON.parse(s); } catch (e) { return String(e); } }
        export class Tally { private seen = [0]; size() { return this.seen.length; } }
        export const depth = (n: number): number => (n > 0 ? depth(n - 1) : 0);
        """,
        "b.js": "export function first(list) { return list.map((x) => x)[0]; }",
        "c.ts": "export function span(from: number, to: number) { return to - from; }",
        "d.ts": 'import { span } from "./c"; export const width = (n: number) => span(1, n);',
    }
    after = edited(
        before,
        ('text.length ? text.charAt(at) : ""', "text.charAt(at)"),
        ("toString(36).slice(2)", "toString(16).slice(2)"),
        ("Date.now()", "+new Date()"),
        ("JSON.parse(s)", "JSON.parse(` ${s}`)"),
        ("seen = [0]; size() { return this.seen.length", "n = 1; size() { return this.n"),
        ("(n > 0 ? depth(n - 1) : 0)", "0"),
        ("list.map((x) => x)[0]", "list?.[0]"),
        ("span(from: number, to: number)", "span(to: number, from: number)"),
        ("span(1, n)", "span(n, 1)"),
    )
    report = examined(before, after)

    assert [one.call for one in report.witnesses if one.realistic] == []
    assert {statuses(report)[name] for name in ("pick", "span", "width", "Tally.size")} == {"no-difference"}


def test_what_the_sandbox_lacks_is_named_and_nothing_outside_it_is_reached(examined, tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY", "a secret")
    (secret := tmp_path / "secret.js").write_text("module.exports = 'a secret'")
    with socket.create_server(("127.0.0.1", 0)) as server:
        lines = {
            "title": "document.title",
            "price": "(1000).toLocaleString()",
            "home": "process.env.CANARY",
            "read": f"require('node:fs').readFileSync({json.dumps(str(secret))})",
            "load": f"require({json.dumps(str(secret))})",
            "send": f"fetch('http://127.0.0.1:{server.getsockname()[1]}/')",
            "pad": "require('left-pad')('a', 3)",
        }
        before = {"a.js": "".join(f"exports.{name} = () => 1;\n" for name in lines)}
        after = {"a.js": "".join(f"exports.{name} = () => {line};\n" for name, line in lines.items())}
        report = examined(before, after)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert report.witnesses == ()
    assert reasons(report) == {
        "title": "it needs a DOM",
        "price": "it needs Intl",
        "home": "it needs environment variables",
        "read": "it needs the module node:fs",
        "load": f"it needs the module {secret}",
        "send": "it needs fetch",
        "pad": "it needs the module left-pad",
    }


def test_every_changed_file_has_a_row_and_both_languages_share_one_report(examined):
    before = {
        "shop.py": "def fee():\n    return 1\n",
        "typed.ts": "export const one = (n: number) => n;",
        "broken.ts": "export const two = 2;",
        "gone.js": "module.exports = 1;",
        "types.d.ts": "export type A = 1;",
        "vite.config.ts": "export default {};",
        "packages/ui/package.json": '{"name": "@shop/ui", "exports": {".": "./dist/index.js"}}',
        "packages/ui/src/index.ts": "export const gap = 4;",
        "Row.jsx": 'import { gap } from "@shop/ui"; export const width = (n = 1) => n * gap;'
        "const A = () => <b />;",
    }
    after = edited(
        before,
        ("return 1", "return 2"),
        ("(n: number) => n;", "(n: 1 | 2): number => n // narrower"),
        ("two = 2;", "two = ;"),
        ("A = 1", "A = 2"),
        ("default {}", "default { a: 1 }"),
        ("n * gap", "n + gap"),
    )
    report = examined(before, after | {"gone.js": None, "new.tsx": "export const B = () => <i>a</i>;"})

    assert {row.path: row.status for row in reversed(report.functions)} == {
        "shop.py": "differs",
        "Row.jsx": "differs",
        "broken.ts": "differs",
        "typed.ts": "no-difference",
        **dict.fromkeys(("gone.js", "new.tsx", "types.d.ts", "vite.config.ts"), "not-run"),
    }


def test_a_file_that_only_looks_like_a_test_or_a_config_is_run_if_the_source_imports_it(examined):
    before = {
        "src/ab-test.ts": "export const share = () => 50;",
        "src/app.config.ts": "export const retries = () => 50;",
        "src/main.ts": 'export { share } from "./ab-test"; export { retries } from "./app.config";',
        "pages/api/test.ts": "export default () => 50;",
        "src/name-test.ts": "export const isLong = (name: string) => /^a/.test(name) && 50;",
        "src/main.test.ts": 'it("works", () => 50);',
    }
    report = examined(before, {path: text.replace("50", "60") for path, text in before.items()})
    assert {row.path: row.status for row in report.functions} == {
        "src/ab-test.ts": "differs",
        "src/app.config.ts": "differs",
        "pages/api/test.ts": "not-run",
        "src/name-test.ts": "not-run",
    }


def test_a_difference_that_is_no_witness_is_not_reported_as_no_difference(examined):
    before = {
        "a.ts": """
        export const stamp = () => Date.now() + 1;
        export function slow(much: boolean) { if (much) { for (let i = 0; i < 6e4; i++); } return 0; }
        """
    }
    report = examined(before, edited(before, ("+ 1", "+ 2"), ("6e4", "6e9")))
    assert reasons(report) == {
        "stamp": "its results differ, but not in a way that repeats",
        "slow": "on some inputs, only the new version does not finish",
    }


def test_every_unchanged_importer_is_loaded(examined):
    before = {
        "index.ts": 'export * from "./a"; export * from "./b";',
        "a.ts": "export const a = 1;",
        "b.ts": "export const b = 2;",
        **{f"uses{n}.ts": 'import { a } from "./index"; export const c = a;' for n in range(4)},
        "wants.ts": 'import { b } from "./index"; export const c = b;',
    }
    [witness] = examined(before, before | {"index.ts": 'export * from "./a";'}).witnesses
    assert witness.call == 'await import("./wants.ts")'


def test_a_module_with_top_level_await_is_run(examined):
    before = {
        "rate.mjs": "export const rate = await new Promise((done) => setTimeout(done, 50, 3));",
        "fee.ts": 'const { rate } = await import("./rate.mjs"); export const fee = (n: 2) => n * rate;',
        "boot.mjs": "export const ready = await Promise.resolve(1);",
        "wait.mjs": "export const done = await new Promise((go) => go());",
    }
    edits = ("n * rate", "n + rate"), ("resolve(1)", "reject(Error('no'))"), ("go()", "go")
    found = {one.path: (one.before, one.after) for one in examined(before, edited(before, *edits)).witnesses}
    assert found == {
        "fee.ts": ("6", "5"),
        "boot.mjs": ("imports it", "throws Error: no"),
        "wait.mjs": ("imports it", "never settles"),
    }


def test_the_search_combines_options_of_several_tests_and_tells_two_patterns_apart(examined):
    before = {
        "cli.js": """
        exports.parse = (text, { flags = {} } = {}) => (flags.strict && flags["dot-keys"] ? 1 : text);
        exports.isCode = (text) => /^[A-Z]{2}-\\d{4}(?:\\/[a-f]{3,9})?$/.test(text);
        """,
        "test/cli.test.mjs": """
        import { createRequire } from "node:module";
        import test from "ava";
        const require = createRequire(import.meta.url);
        const { parse } = require("../cli.js");
        const macro = test.macro((t, flags) => { "a".should.be.ok; t.is(parse("a", { flags }), "a"); });
        test("strict", macro, { strict: true });
        test("dots", macro, { "dot-keys": true });
        """,
    }
    found = by_name(examined(before, edited(before, ("? 1 :", "? 2 :"), ("{3,9}", "{3,8}"))))
    assert {name: one.realistic for name, one in found.items()} == {"parse": True, "isCode": True}


def test_a_barrel_file_that_loses_or_redirects_a_name_is_a_witness(examined):
    before = {
        "package.json": '{"name": "shop", "main": "index.ts"}',
        "index.ts": 'export * from "./v1"; export * from "./tax";',
        "v1.ts": "export const fee = () => 1;",
        "v2.ts": "export const fee = () => 2;",
        "tax.ts": "export const tax = () => 3; export class Rate {}",
        "inner.ts": 'export * from "./cart";',
        "cart.ts": "export const size = 4;",
        "outer.ts": 'export * from "./inner";',
        "page.ts": 'import { size } from "./outer"; export const rows = () => size;',
        "typed.ts": 'export { Rate } from "./tax";',
        "bill.ts": 'import { Rate } from "./typed"; export const bill = () => new Rate();',
        "quote.ts": 'import { Rate } from "./tax"; export const quote = () => new Rate();',
        "honest.ts": 'import { Rate } from "./tax"; export * from "./old"; export let one: Rate;',
        "old.ts": "export const kept = () => 5;",
    }
    after = before | {"index.ts": 'export * from "./v2"; export { Rate } from "./tax";', "inner.ts": ""}
    after |= {"old.ts": None, "moved.ts": before["old.ts"]}
    for path in ("typed.ts", "quote.ts", "honest.ts"):
        after[path] = before[path].replace("{ Rate }", "type { Rate }").replace("./old", "./moved")
    report = examined(before, after)

    assert {(one.path, one.call) for one in report.witnesses if one.realistic} == {
        ("index.ts", "fee()"),
        ("index.ts", "tax()"),
        ("inner.ts", 'await import("./page.ts")'),
        ("typed.ts", 'await import("./bill.ts")'),
        ("quote.ts", "quote()"),
    }
    assert [row.name for row in report.functions if row.path == "honest.ts"] == ["<module>"]


def test_an_import_inside_a_function_that_the_change_breaks_is_a_witness_unless_it_is_caught(examined):
    before = {
        "chart.ts": "export const draw = () => 1;",
        "page.ts": "export const title = 'a page';",
        "extra.ts": "export const more = true;",
        "app.ts": """
        export const show = async () => (await import("./chart")).draw();
        export const open = () => import("./page");
        export const offer = () => import("./extra").then(() => 1).catch(() => 1);
        export function ask() { try { require("./extra"); } catch {} }
        """,
    }
    after = edited(before, ("const draw", "const paint"))
    after |= {"page.ts": None, "pages/page.ts": before["page.ts"], "extra.ts": None}
    assert {one.path: one.call for one in examined(before, after).witnesses} == {
        "chart.ts": "await show()",
        "pages/page.ts": 'await import("./page.ts")',
    }


def test_each_changed_value_gets_a_witness_of_its_own(examined):
    before = {
        "a.ts": """
        export enum Role { Admin, User }
        export enum Level { Low = 1 }
        export namespace Tax { export const on = (price: 7) => price * 5; }
        export abstract class Plan { protected rate = 3; fee() { return this.rate; } }
        """
    }
    edits = ("Admin, User", "User, Admin"), ("= 1", "= 2"), ("= 3", "= 4"), ("* 5", "* 6")
    report = examined(before, edited(before, *edits))
    found = {one.name: one.call for one in report.witnesses if one.realistic}
    assert found == {"Role": "Role", "Level": "Level", "Tax": "Tax.on(7)"}
    assert statuses(report)["Plan.rate"] == "not-run"


def test_a_library_may_move_what_it_publishes_and_pass_on_a_type_without_saying_so(examined):
    moved = "export const fee = () => 1; export const tax = () => 2;"
    before = {
        "package.json": '{"name": "shop", "main": "index.ts"}',
        "index.ts": 'export * from "./util";',
        "util.ts": f"export interface Plan {{}} {moved}",
    }
    after = {
        "index.ts": 'export { Plan } from "./util"; export { fee, tax } from "./money";',
        "util.ts": "export interface Plan {}",
        "money.ts": moved.replace("2", "3"),
    }
    assert {(one.call, one.before, one.after) for one in examined(before, after).witnesses} == {
        ("tax()", "2", "3")
    }
