"""Pairs that mean the same, and pairs that look alike and do not."""

import pytest

from prgate.proofs.normal_form import normal_form
from tests.fakes.proofs import proof_of

GO = "package a\n\nfunc f() {{\n{}\n}}\n".format
JAVA = "class A {{ int f() {{ {} }} }}\n".format
RUST = "fn f() {{ {} }}\n".format

SAME = [
    (
        "A.java",
        "/**\n * A b\n * c.\n * @since 1\n */\nclass A {}",
        "/**\n * <p>A\n * b c.\n *\n * @since 1\n */\nclass A {}",
    ),
    ("a.rb", r"""a("#b \"c\" d's \\e")""", r"""a('#b "c" d\'s \e')"""),
    ("a.py", "x={'a':1,'b':[2,3,]}\n", 'x = {\n    "a": 1,\n    "b": [2, 3],\n}\n'),
    ("a.py", "if (a): b = (1 + 2)  # old words\n", "# Other words.\nif a:\n\tb = 1 + 2\n"),
    ("a.py", "def f():\n  ''' One.  \n\n  Two.\n  '''\n", 'def f():\n    """One.\n\n    Two.\n    """\n'),
    ("a.py", "x = u'a'; y = 0xff #noqa\n", 'x = "a"; y = 0xFF  # noqa\n'),
    ("a.py", "x = 1\r\n", "x = 1\n"),
    ("a.rs", RUST("g(|a| match a { _ => h(a) })"), RUST("g(|a| match a { _ => { h(a) } })")),
    ("a.js", "const f = x => { return (a + (b * c)) }\n", "const f = (x) => {\n  return a + b * c;\n};\n"),
    (
        "a.js",
        "a = {'b': 'it\\'s', c: .50}; [1].map(f); new A\n",
        'a = { b: "it\'s", c: 0.5, }\n;[1].map(f)\nnew A()\n',
    ),
    (
        "a.js",
        "/* one\n two */\n'use strict';\n(function () {}());\n",
        '"use strict"; // Three.\n(function () {})();\n',
    ),
    (
        "a.jsx",
        "x = <p a='b'>One two <b>c</b></p>\n",
        'x = (\n  <p a="b">\n    One\n    two{" "}\n    <b>c</b>\n  </p>\n);\n',
    ),
    (
        "a.ts",
        "type A = 'a' | 'b'; interface I { a: 1, b(): void }\n",
        'type A =\n  | "a"\n  | "b";\ninterface I {\n  a: 1;\n  b(): void;\n}\n',
    ),
    ("a.ts", "const A = styled.a`\n  b: ${c};\n`\n", "const A = styled.a`\n    b: ${ c };\n`;\n"),
    ("a.go", GO("if (a>1) { g(1,2); h() }"), GO("\t// Why.\n\tif a > 1 {\n\t\tg(\n1,\n2,\n)\n\t\th()\n\t}")),
    (
        "A.java",
        JAVA("int[] a={1,2,};return (a[0]+1);"),
        JAVA("\n// Why.\nint[] a = { 1, 2 };\nreturn a[0] + 1;\n"),
    ),
    (
        "a.rs",
        RUST('g(1,2);println!("{}",a+b);match a{1=>{b},_=>c}'),
        RUST('g(1, 2,);\nprintln!("{}", a + b,);\nmatch a { 1 => { b } _ => c, }'),
    ),
    (
        "a.rb",
        "def f(a,b)\nx=[1,2];g 'a',b\na.b.c\nend\n",
        'def f(a, b)\n  # Why.\n  x = [\n    1,\n    2,\n  ]\n  g "a", b\n  a.b\n   .c\nend\n',
    ),
]
DIFFERENT = [
    # Python
    ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
    ("a.py", "x = (1,)\n", "x = (1)\n"),
    ("a.py", "x[1,]\n", "x[1]\n"),
    ("a.py", "x = ['a', 'b']\n", "x = ['a' 'b']\n"),
    ("a.py", "assert a, 'b'\n", "assert (a, 'b')\n"),
    ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.py", "x = 1\n", "x = 1.0\n"),
    ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
    ("a.py", "x = '''a\n  b'''\n", "x = '''a\n    b'''\n"),
    ("a.py", "f'{x=}'\n", "f'{x = }'\n"),
    ("a.py", "f\"{x['a']}\"\n", 'f"{x["a"]}"\n'),
    ("a.py", '"""Usage: a."""\n', '"""Usage: b."""\n'),
    ("a.py", '""" a """\nprint(__doc__)\n', '"""a"""\nprint(__doc__)\n'),
    ("a.py", '"""\n>>> f()\na \nb\n"""\n', '"""\n>>> f()\na\nb\n"""\n'),
    ("a.py", "a()\n", "# a()\n"),
    ("a.py", "a()\n", "a(\n"),
    ("a.py", "a(\n", "a( \n"),
    *(
        ("a.py", "a()\n", f"a()  # {text}\n")
        for text in ("noqa", "NOQA: E1", "type: ignore", "nosec", "fmt: off", "why  # noqa")
    ),
    ("a.py", "a()  # nosec\nb()\n", "a()\nb()  # nosec\n"),
    ("a.py", "a()\nb()  # nosec\n", "a(); b()  # nosec\n"),
    ("a.py", "x = 'é'\n", "# -*- coding: latin-1 -*-\nx = 'é'\n"),
    ("a.py", "# coding: utf-7\n# a\n", "# coding: utf-7\n# a+AAo-b()\n"),
    ("a.py", "#!/bin/python\na()\n", "\n#!/bin/python\na()\n"),
    ("a.py", "#!/bin/python\na()\n", "#!/bin/python\r\na()\r\n"),
    (
        "a.py",
        "# /// script\n# dependencies = [\n#   'a',\n# ]\n# ///\n",
        "# /// script\n# dependencies = [\n#   'b',\n# ]\n# ///\n",
    ),
    ("a.py", "# a\n", "# a\rb()\n"),
    # JavaScript and TypeScript
    ("a.js", "function f() { return a }\n", "function f() { return\na }\n"),
    ("a.js", "function f() { return a }\n", "function f() { return /*\n*/ a }\n"),
    ("a.js", "function* f() { yield a }\n", "function* f() { yield\na }\n"),
    ("a.js", "throw a\n", "throw\na\n"),
    ("a.js", "async function f() {}\n", "async\nfunction f() {}\n"),
    ("a.js", "a++\nb\n", "a\n++\nb\n"),
    *(
        ("a.js", f"a = b;\n{line}\n", f"a = b\n{line}\n")
        for line in ("(c)()", "[c].d()", "`c`", "+c", "/c/g.d()")
    ),
    ("a.js", "class A { get;\nb() {} }\n", "class A { get\nb() {} }\n"),
    ("a.js", "class A { a = 1;\n*b() {} }\n", "class A { a = 1\n*b() {} }\n"),
    ("a.js", "if (a) b()\n", "if (a); b()\n"),
    ("a.js", "for (;a;) b()\n", "for (a;;) b()\n"),
    ("a.js", "x = [a,]\n", "x = [a,,]\n"),
    ("a.js", "x = []\n", "x = [,]\n"),
    ("a.js", "[, a] = b\n", "[a] = b\n"),
    ("a.js", "function f(...a) {}\n", "function f(...a,) {}\n"),
    ("a.js", "f((a, b))\n", "f(a, b)\n"),
    ("a.js", "(a?.b).c\n", "a?.b.c\n"),
    ("a.js", "new (a())()\n", "new a()()\n"),
    ("a.js", "(a ?? b) || c\n", "a ?? b || c\n"),
    ("a.js", "(-a) ** b\n", "-a ** b\n"),
    ("a.js", "a - -b\n", "a--b\n"),
    ("a.js", "f = () => ({a})\n", "f = () => {a}\n"),
    ("a.js", "({a, b: 1}).c()\n", "{a, b: 1}.c()\n"),
    ("a.js", "('use strict')\n", "'use strict'\n"),
    ("a.js", "x = `a ${b}`\n", "x = `a  ${b}`\n"),
    ("a.js", "x = sql`\n  a\n`\n", "x = sql`\n    a\n`\n"),
    ("a.js", "x = '${a}'\n", "x = `${a}`\n"),
    ("a.js", "x = '\\\\'\n", "x = '\\''\n"),
    ("a.js", "x = /a b/\n", "x = /a  b/\n"),
    ("a.js", "x = {'a': 1}\n", "x = {['a']: 1}\n"),
    ("a.js", "x = 10\n", "x = 010\n"),
    ("a.js", "// a\n", "// a\u2028b()\n"),
    ("a.js", "x = a < !--b\n", "x = a <!--b\n"),
    ("a.jsx", "x = <p><a/> <b/></p>\n", "x = <p><a/>\n<b/></p>\n"),
    ("a.jsx", "x = <p>a <b/></p>\n", "x = <p>a\n<b/></p>\n"),
    ("a.jsx", "x = <p>a</p>\n", "x = <p>\n// b\na</p>\n"),
    ("a.jsx", "x = <p>a\n</p>\n", "x = <p>a\u00a0\n</p>\n"),
    ("a.jsx", "x = <Trans>a <b/></Trans>\n", 'x = <Trans>a{" "}<b/></Trans>\n'),
    ("a.tsx", "f = <T,>(a) => a\n", "f = <T>(a) => a\n"),
    ("a.ts", "type A = B\n", "type\nA = B\n"),
    ("a.ts", "x = a as B\n", "x = a\nas B\n"),
    ("a.ts", "type A = (B | C)[]\n", "type A = B | C[]\n"),
    ("a.ts", "x = (a?.b)!.c\n", "x = a?.b!.c\n"),
    *(
        ("a.ts", "a()\n", f"{text}\na()\n")
        for text in (
            "// @ts-ignore",
            "/* eslint-disable */",
            "// prettier-ignore",
            "/** @jsx h */",
            "/*#__PURE__*/",
            "/// <reference path='a' />",
            "//# sourceMappingURL=a",
            "/* istanbul ignore next */",
            "/* global b */",
            "// biome-ignore lint: a",
        )
    ),
    ("a.ts", "// @ts-ignore\na()\nb()\n", "// @ts-ignore\na(); b()\n"),
    ("a.js", "import(/* webpackIgnore: false */ a)\n", "import(/* webpackIgnore: true */ a)\n"),
    ("a.jsx", "x = (<a/>).b\n", "x = <a/>.b\n"),
    ("a.js", "yield (a)\n", "yield a\n"),
    ("a.ts", "x = (await get<User>(url)).data\n", "x = await get<User>(url).data\n"),
    ("a.ts", "x = (new A)!\n", "x = new A!\n"),
    ("a.ts", "x = a | (b + c)!\n", "x = a | b + c!\n"),
    ("a.ts", "x = a && (b | c) as D\n", "x = a && b | c as D\n"),
    ("a.ts", "x = a + (await b as C)\n", "x = a + await b as C\n"),
    ("a.js", "x = a instanceof (b < c)\n", "x = a instanceof b < c\n"),
    # Comments that a build or a tool reads
    *(
        (path, template.format("one"), template.format("two"))
        for path, template in (
            ("a.js", "//= require {}\n"),
            ("a.js", "/*\n *= require {}\n */\n"),
            ("a.js", "// #ifdef {}\na()\n"),
            ("a.js", "// removeIf({})\na()\n"),
            ("a.ts", "// oxlint-disable-next-line {}\na()\n"),
            ("a.ts", "// Stryker disable {}\na()\n"),
            ("a.py", "# MAGIC SELECT {}\n"),
            ("a.py", "#SBATCH --queue {}\n"),
            ("a.py", "a()  # why  # ty: ignore[{}]\n"),
            ("a.py", "a()  # a\u202e{}\n"),
            ("a.rb", "a # why # rubocop:disable {}\n"),
            ("a.rb", "# Shareable_Constant_Value: {}\na\n"),
            ("a.go", 'package a // import "{}"\n'),
            ("a.go", "package a\n\n// ENUM({})\ntype B int\n"),
            ("A.java", "//DEPS {}\nclass A {{}}\n"),
        )
    ),
    # Go
    ("a.go", GO("switch a { case 1: b(); default: }"), GO("switch a { case 1: b() default: }")),
    ("a.go", GO("if a(); b {}"), GO("if a()\n; b {}")),
    ("a.go", GO("return a"), GO("return\na")),
    ("a.go", GO("x := a + b"), GO("x := a\n+ b")),
    ("a.go", GO("g(a,\nb,\n)"), GO("g(a,\nb\n)")),
    ("a.go", GO("if a {\n} else {\n}"), GO("if a {\n}\nelse {\n}")),
    ("a.go", GO("switch g() {\n}"), GO("switch g()\n{\n}")),
    ("a.go", GO("x := `a\n\tb`"), GO("x := `a\nb`")),
    ("a.go", GO("x := 'a'"), GO('x := "a"')),
    ("a.go", GO("x := a < -b"), GO("x := a <-b")),
    ("a.go", GO(""), "//go:build linux\n\n" + GO("")),
    ("a.go", "//go:build a\n\n" + GO(""), "// go:build a\n\n" + GO("")),
    ("a.go", "// +build a\n\n" + GO(""), "// +build a\n" + GO("")),
    (
        "a.go",
        "package a\n//go:embed a\nvar b string\nvar c string\n",
        "package a\nvar b string\n//go:embed a\nvar c string\n",
    ),
    ("a.go", 'package a\n// int b = 1;\nimport "C"\n', 'package a\n// int b = 2;\nimport "C"\n'),
    ("a_test.go", GO("// Output:\n// 1"), GO("// Output:\n// 2")),
    # Java, Rust and Ruby
    ("A.java", JAVA("// a\n"), JAVA("// a \\u000a b();\n")),
    ("A.java", JAVA('s = """\n a\n """;'), JAVA('s = """\n  a\n """;')),
    ("A.java", "/** A @deprecated */\nclass A {}", "/** A\n * @deprecated */\nclass A {}"),
    ("A.java", "/** @deprecated use B */\nclass A {}", "/** @deprecateduse B */\nclass A {}"),
    ("A.java", JAVA("if (a) b();"), JAVA("if (a); b();")),
    ("A.java", JAVA("b();\n"), JAVA("b(); // NOSONAR\n")),
    ("a.rs", RUST("a;"), RUST("a")),
    ("a.rs", RUST("g(|| h())"), RUST("g(|| { h(); })")),
    ("a.rs", RUST("match a { 1 => b(), _ => c }"), RUST("match a { 1 => b() _ => c }")),
    ("a.rs", RUST("let a = (1,);"), RUST("let a = (1);")),
    ("a.rs", RUST("let (a,) = b;"), RUST("let (a) = b;")),
    ("a.rs", RUST("own!(a, b);"), RUST("own!(a, b,);")),
    ("a.rs", RUST("assert!(a & &b);"), RUST("assert!(a &&b);")),
    ("a.rs", RUST("vec![(a,)];"), RUST("vec![(a)];")),
    ("a.rs", RUST('println!("{}", stringify!(a+b));'), RUST('println!("{}", stringify!(a + b));')),
    ("a.rs", "/// assert!(1 > 0);\nfn f() {}\n", "/// assert!(1 > 2);\nfn f() {}\n"),
    ("a.rs", "// a\nfn f() {}\n", "/// a\nfn f() {}\n"),
    ("a.rb", "a - 1\n", "a -1\n"),
    ("a.rb", "a(1) + 2\n", "a (1) + 2\n"),
    ("a.rb", "x = ->(a) { b }\n", "x = ->\n(a) { b }\n"),
    ("a.rb", "x = 1..;\ny\n", "x = 1..\ny\n"),
    ("a.rb", "class A\n B\nend\n", "class A B\nend\n"),
    ("a.rb", "a[1]\n", "a [1]\n"),
    ("a.rb", "x = a + b\n", "x = a\n+ b\n"),
    ("a.rb", "a if b\n", "a\nif b\n"),
    ("a.rb", "x = '#{a}'\n", 'x = "#{a}"\n'),
    ("a.rb", "x = '\\n'\n", 'x = "\\n"\n'),
    ("a.rb", "x = '#@a'\n", 'x = "#@a"\n'),
    ("a.rb", r"""x = '\"'""", r'''x = "\""'''),
    ("a.rb", "a { |b,| b }\n", "a { |b| b }\n"),
    ("a.rb", "x = <<-A\n a\nA\n", "x = <<-A\n  a\nA\n"),
    ("a.rb", "a\n", "# frozen_string_literal: true\na\n"),
    ("a.rb", "a\n__END__\nb\n", "a\n__END__\n b\n"),
]


@pytest.mark.parametrize(("path", "old", "new"), SAME)
def test_layout_comments_quotes_and_redundant_punctuation_are_proven(path, old, new):
    assert (proof_of(path, old, new), proof_of(path, new, old)) == ("formatting", "formatting")


@pytest.mark.parametrize(("path", "old", "new"), DIFFERENT)
def test_a_change_with_a_meaning_is_not_proven(path, old, new):
    assert (proof_of(path, old, new), proof_of(path, new, old)) == (None, None)
    # The quick test of the hunks must not be all that stops it. Only odd line ends are refused earlier.
    if not {"\r", "\u2028", "\u202e"}.intersection(new):
        assert normal_form(path, old) is None or normal_form(path, old) != normal_form(path, new)


@pytest.mark.parametrize("path", ["a.sh", "a.yml", "tests/fixtures/a.py", "vendor/a.js", "templates/a.js"])
def test_a_file_with_no_grammar_or_whose_bytes_matter_is_not_proven(path):
    assert proof_of(path, "a=1\n", "a = 1\n") is None


def test_a_file_that_is_new_gone_or_too_deep_to_walk_is_not_proven():
    assert (proof_of("a.py", None, "# a\n"), proof_of("a.py", "# a\n", None)) == (None, None)
    assert proof_of("a.js", "[" * 5000 + "]" * 5000, "[" * 5000 + " " + "]" * 5000) is None
