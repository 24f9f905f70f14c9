import pytest

from prgate.facts import find_facts
from tests.fakes.snapshot import change_of


def lines_with(kind, path, added, before="start\n"):
    facts = find_facts(change_of({path: before}, {path: f"{before}{added}\n"}))
    return [fact.line for fact in facts if fact.kind == kind]


STOPS = [
    ("py", "import pdb; pdb.set_trace()"),
    ("py", "breakpoint()"),
    ("py", "print(a); __import__('pdb').set_trace()"),
    ("py", "breakpoint(); print(a)"),
    ("ts", "  debugger;"),
    ("go", "spew.Dump(a)"),
    ("rs", "let a = dbg!(b);"),
    ("rb", "binding.pry"),
    ("cs", "Debugger.Break();"),
    ("php", "var_dump($a);"),
]
PRINTS = [
    ("py", "    print('here', a)"),
    ("jsx", "console.log(a)"),
    ("go", "fmt.Println(a)"),
    ("rs", 'println!("{a}");'),
    ("java", "System.out.println(a);"),
    ("kt", "println(a)"),
    ("rb", "puts a.inspect"),
    ("rb", "  p a"),
    ("cs", "Console.WriteLine(a);"),
    ("php", "print_r($a);"),
]


@pytest.mark.parametrize(("extension", "line"), STOPS + PRINTS)
def test_debugging_counts_in_code_and_a_print_does_not_in_a_script(extension, line):
    in_script = [2] * ((extension, line) in STOPS)
    comment = "#" if extension in ("py", "rb") else "//"
    assert lines_with("debug_leftover", f"src/a.{extension}", line) == [2]
    assert lines_with("debug_leftover", f"scripts/a.{extension}", line) == in_script
    assert lines_with("debug_leftover", f"src/a.{extension}", line, "#!/usr/bin/env a\n") == in_script
    assert lines_with("debug_leftover", f"src/a.{extension}", f"{comment} {line}") == []
    assert lines_with("debug_leftover", "README.md", line) == []


@pytest.mark.parametrize(
    ("path", "before", "added"),
    [
        ("a.py", "", "console.print(a); fingerprint(b); print(c, file=out); d = 'breakpoint()'"),
        ("a.py", "", "def print(self): ..."),
        ("a.py", '"""Usage:\n' + "\n" * 9, '    print(a)\n"""'),
        ("a.py", "if __name__ == '__main__':\n" + "\n" * 9, "    print(a)"),
        ("a.py", "print(1)\nprint(2)\nprint(3)\n", "print(4)"),
        ("a.go", "package main\n", "fmt.Println(a)"),
        ("a.js", "", "const debuggerUrl = this.debugger; console.error(a)"),
        ("a.rb", "", "list.each do |p|\n  p = p.next\n  call p if p\nend"),
        ("vendor/a.js", "", "debugger"),
    ],
)
def test_what_only_looks_like_debugging_is_none(path, before, added):
    assert lines_with("debug_leftover", path, added, before) == []


@pytest.mark.parametrize(
    ("path", "line", "fires"),
    [
        ("a.py", "run()  # TODO: retry", True),
        ("a.py", "# todo: retry", True),
        ("a.go", "//TODO: retry", True),
        ("a.cs", "// ToDo: retry", True),
        ("a.sql", "--FIXME- slow", True),
        ("a.html", "<!--TODO-->", True),
        ("a.ts", "/* FIXME(ann) */", True),
        ("a.java", " * HACK around the cache", True),
        ("a.php", " * @todo retry", True),
        ("a.sql", "-- XXX slow", True),
        ("Dockerfile", "# TODO pin", True),
        ("a.rs", "todo!()", True),
        ("a.kt", 'TODO("later")', True),
        ("a.go", "ctx := context.TODO()", False),
        ("a.py", "status = '# TODO'; TODO_LIST = Status.TODO", False),
        ("a.js", "// add a todo to the list in TODO.md, as XXX-XXX", False),
        ("notes.md", "# TODO", False),
        ("a.json", '"TODO"', False),
    ],
)
def test_debt_is_a_marker_in_a_comment_or_a_stub(path, line, fires):
    assert lines_with("debt_marker", path, line) == [2] * fires


@pytest.mark.parametrize(
    ("path", "fires"),
    [
        ("src/main/java/com/example/shop/Cart.java", True),
        ("shop/tasks.py", True),
        ("shop/doc_parser.py", True),
        ("shop/main_window.py", True),
        ("samples/src/main/java/Cart.java", False),
        ("shop/management/commands/load.py", False),
        ("shop/admin_cli.py", False),
        ("shop/__main__.py", False),
        ("bench_sort.py", False),
        ("tasks.py", False),
    ],
)
def test_a_word_somewhere_in_its_path_does_not_make_a_file_a_script(path, fires):
    line = "print(a)" if path.endswith(".py") else "System.out.println(a);"
    assert lines_with("debug_leftover", path, line) == [2] * fires


def test_a_line_that_is_moved_or_removed_is_not_added():
    lines = "breakpoint()  # TODO\n"
    assert find_facts(change_of({"a.py": lines}, {"a.py": "\n", "b.py": f"if a:\n    {lines}"})) == ()


def test_files_are_read_in_one_batch_a_side_and_ordinary_source_not_at_all():
    before = {"a.py": "a\n", "b.rs": "a\n", "c.py": "a\n", "test_a.py": "a\n", "requirements.txt": "a\n"}
    change = change_of(before, dict.fromkeys(before, "b\n") | {"c.py": "print(a)\n"})
    find_facts(change)
    assert change.base.batches == [["requirements.txt", "test_a.py"]]
    assert change.head.batches == [["c.py", "requirements.txt", "test_a.py"]]
