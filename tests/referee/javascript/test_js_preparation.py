"""What is decided from the syntax alone, before anything runs."""

import pytest

from prgate.domain.config import Config
from prgate.languages.parsing import parse
from prgate.referee import WasmRunner, examine
from prgate.referee.javascript.language import prepare
from tests.fakes.sandbox import change_of, reasons


@pytest.fixture
def prepared(cache_dir):
    def run(before, after, **config):
        change = change_of(*({"a.ts": side} if isinstance(side, str) else side for side in (before, after)))
        return prepare(change, change.files, WasmRunner(cache_dir), Config(**config))

    return run


def body(code):
    return f"export function f(a: string, b: string[]) {{\n{code}\n}}"


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        ("save(a);", "try { save(a); } catch {}", ["swallowed-error"]),
        ("return save(a);", "return save(a).catch(() => null);", ["swallowed-error"]),
        (
            "try { save(a) } catch (e) { log(e); throw e }",
            "try { save(a) } catch (e) { log(e) }",
            ["swallowed-error"],
        ),
        ("save(a);", "try { save(a); } catch (e) { throw new Error(a); }", []),
        ("save(a);", "save(a); try { warm(b); } catch {}", []),
        ("try { save(a) } catch {}", "try { save(a); log(b) } catch {}", []),
        ("if (!b.length) return 0;\nreturn b[0];", "return b[0];", ["removed-branch"]),
        ("if (!a) return 0;\nreturn a;", "return a || 0;", []),
        ("if (!a) throw new Error();\nreturn a;", "check(a);\nreturn a;", []),
        ("if (m.has(a)) { m.delete(a); return true } else return false", "return m.delete(a)", []),
        ("if (a) { if (b) go(); }", "if (a && b) go();", []),
        ("if (typeof window === 'undefined') return;\ngo();", "go();", []),
    ],
)
def test_the_syntax_shows_a_swallowed_error_or_a_removed_branch_and_not_a_rewritten_one(
    prepared, before, after, kinds
):
    assert [finding.kind for finding in prepared(body(before), body(after)).findings] == kinds


@pytest.mark.parametrize(
    ("after", "is_changed"),
    [
        ("return (a + 'x') + b[0]! // note", False),
        ('return (a as string) + "x" + b[\n0\n];', False),
        ('return a + ("x" + b[0]);', True),
        ('return\na + "x" + b[0];', True),
        ('return a + "x" + b?.[0];', True),
    ],
)
def test_formatting_comments_and_types_are_no_change(prepared, after, is_changed):
    request = prepared(body('return a + "x" + b[0];'), body(after)).request
    assert bool(request["plan"]["targets"]) == is_changed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (body("return max(min(a, 1), b);"), body("return max(min(a, 1, b));")),
        (body("return max((a, 1), b);"), body("return max((a, 1, b));")),
        (body("return a?.b.c;"), body("return (a?.b).c;")),
        ("export class A { constructor(readonly x) {} }", "export class A { constructor(x) {} }"),
    ],
)
def test_a_bracket_or_a_keyword_that_has_a_meaning_is_a_change(prepared, before, after):
    assert len(prepared(before, after).request["plan"]["targets"]) == 1


@pytest.mark.parametrize(
    ("before", "after", "names"),
    [
        ("let n = 0; export const f = () => ++n;", "const n = 0; export const f = () => ++n;", [""]),
        ("export class A { @guard a() {} b() {} }", "export class A { a() {} @guard b() {} }", [""]),
        ("export const a = 1, b = 2;", "export const a = 1;", ["b"]),
        ("export const a = 1; export type B = 2;", "export const a = 1;", []),
    ],
)
def test_a_change_that_no_call_can_compare_is_listed(prepared, before, after, names):
    assert [row.name for row in prepared(before, after).skipped] == names


@pytest.mark.parametrize(
    ("specifier", "others", "found"),
    [
        ("./b.js", {"src/b.ts": ""}, "src/b.ts"),
        ("./b", {"src/b/index.tsx": ""}, "src/b/index.tsx"),
        (
            "#b",
            {"package.json": '{"name": "x", "imports": {"#b": "./src/b.ts"}}', "src/b.ts": ""},
            "src/b.ts",
        ),
        (
            "x/b",
            {"package.json": '{"name": "x", "exports": {"./*": "./dist/*.mjs"}}', "src/b.ts": ""},
            "src/b.ts",
        ),
        (
            "b",
            {
                "tsconfig.json": '\ufeff{"extends": "./c/base"}',
                "c/base.json": '{"compilerOptions": {"baseUrl": "../lib"}}',
                "lib/b.ts": "",
            },
            "lib/b.ts",
        ),
        ("../../b", {"b.ts": ""}, None),
    ],
)
def test_imports_are_resolved_with_no_setting(prepared, specifier, others, found):
    before = others | {"src/a.ts": f'import {{ b }} from "{specifier}";\nexport const a = () => b + 1;'}
    request = prepared(before, before | {"src/a.ts": before["src/a.ts"].replace("1", "2")}).request
    assert request["plan"]["modules"]["new"]["src/a.ts"]["imports"].get(specifier) == found


def test_an_excluded_file_is_not_sent(prepared):
    before = {
        "a.ts": 'import { key } from "./keys"; export const a = () => key + 1;',
        "keys.ts": "export const key = 'hidden';",
    }
    files = prepared(before, before | {"a.ts": before["a.ts"].replace("1", "2")}, exclude=["keys.ts"]).files
    assert files and not any(b"hidden" in content for content in files.values())


def test_deeply_nested_code_is_read_without_an_error(prepared):
    chain = " else ".join(f"if (a === '{n}') return {n};" for n in range(1500))
    [target] = prepared(body(chain), body(chain.replace("return 700", "return 0"))).request["plan"]["targets"]
    assert target["name"] == "f"


def test_a_language_that_is_switched_off_is_listed_and_builds_nothing(cache_dir):
    change = change_of({"a.ts": body("return 1;")}, {"a.ts": body("return 2;")})
    report = examine(change, WasmRunner(cache_dir), Config(referee={"javascript": False}))
    assert reasons(report) == {"a.ts": "the referee is switched off for its language"}
    assert not cache_dir.exists() or not list(cache_dir.iterdir())


def test_without_a_registry_the_rows_say_how_to_get_the_engines(cache_dir):
    change = change_of({"a.ts": body("return 1;")}, {"a.ts": body("return 2;")})
    assert (
        "install npm, or set NPM_CONFIG_REGISTRY"
        in reasons(examine(change, WasmRunner(cache_dir), Config()))["a.ts"]
    )


def test_a_nodes_text_can_be_read_after_the_time_for_parsing_has_passed(monkeypatch):
    tree = parse("a.ts", b"let a = 1;")
    monkeypatch.setattr("time.thread_time", lambda: 1e9)
    assert tree.root_node.text == b"let a = 1;"


def test_a_removed_file_whose_importer_is_past_the_limit_of_checks_says_so(prepared):
    kept = {f"m{n}.ts": "export const a = 1;" for n in range(30)}
    user = {"user.ts": 'import { b } from "./gone"; export const c = b;'}
    before = kept | user | {"gone.ts": "export const b = 1;"}
    after = {path: f"{text} // note" for path, text in kept.items()} | user
    [row] = prepared(before, after).skipped
    assert row.path == "gone.ts" and "not all imports of it were checked" in row.reason
