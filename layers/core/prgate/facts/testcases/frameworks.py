"""How each language's test frameworks declare a test and switch one off. A new framework is added here.

The patterns run on code whose comments are blank and whose strings are all quotes. Their repeats are
bounded or possessive, since a pull request chooses the text.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from prgate.languages import lexing
from prgate.languages.lexing import Language

SKIP = "skip"
SKIP_IF = "conditional skip"
FAIL = "expected failure"
FOCUS = "focus, which silences the other tests"
SHADOWED = "definition of the same name after it, which replaces it"


class Switch(NamedTuple):
    """Code that skips or focuses tests. It applies to the next declaration, the enclosing one or the file."""

    effect: str
    applies: Literal["next", "around", "file"]
    pattern: str
    in_text: bool = False  # match the original text, because it is written in a title or a comment


@dataclass(frozen=True, slots=True)
class Frameworks:
    """A test is a match of `cases`, or the first `function` after a `marker`.

    `scopes` are the suites and helpers that a switch can apply to. Each of the three has a group `name`.
    """

    scopes: tuple[str, ...]
    switches: tuple[Switch, ...]
    cases: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()  # other functions, which may hold assertions for a test
    rows: tuple[str, ...] = ()  # the titles of a table-driven test's rows, which count as subtests
    marker: str | None = None
    function: str = ""
    doc_marker: str | None = None  # a marker that stands in a comment
    fixture: str | None = None  # a marker that makes the next function no test, whatever its name
    alias: str | None = None  # gives a switch a `name` of its own, to be used as a decorator
    flat: bool = False  # what is declared inside a test is no test
    redefines: str = ""  # the keyword of a definition that replaces an earlier one of the same name
    by_name: bool = False  # a file of another name is not run, even in a folder of tests


def _member_of(objects: str) -> str:
    """A dot after one of these words. It starts with the dot, which is far quicker to search for."""
    return r"\.(?:" + "|".join(rf"(?<=\b{word}\.)" for word in objects.split()) + ")"


_TITLE = r'(?P<name>"++|[\w.:]{1,200}+)'
_ARGUMENTS = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_JS = r"\b(?<![.$])"
_JS_CHAIN = (
    r"(?:\.(?:only|skip|todo|fixme|fails?|failing|concurrent|serial|sequential|parallel|describe"
    rf'|(?:each|for|skipIf|runIf|if)(?:<[^()]{{0,200}}>)?(?:{_ARGUMENTS}|"++))){{0,4}}'
)
_JS_BLOCK = _member_of("it test specify describe context suite concurrent serial parallel")
_JS_CALLBACK = r"(?=\s*+,\s*+(?:async\b|function\b|\(|\w++ =>))"
# `test.extend` makes aliases. One is known by its name, or by a callback that takes fixtures.
_JS_ALIAS = r"^[ \t]*+(?!(?:test|[xf]?it|[xf]?describe)\b)"
_JS_OPTIONS = r'",\s*+\{(?:(?:[^{}]|\{[^{}]{0,200}+\}){0,300}?,)?\s*+'
_JS_OPTIONS_END = rf"(?=[^{{}}]{{0,300}}+\}}{_JS_CALLBACK})"
_JS_TITLED = r'(?=\(\s*+"++\s*+,\s*+(?:async\b|function\b|\(|\{))'
_GTEST = r"^[ \t]*+(?:TYPED_)?TEST(?:_[FP])?\(\s*+"
_JVM_NAME = r'(?P<name>"++|\w++)'
_KOTEST_TITLE = r'^[ \t]*+(?:(?:test|it|should|describe|context)\()?"'
_KOTEST_REST = r'(?=[^"\n]++"\)?(?: \{|\.config))'
_METHOD = r'(?<=[\w>\]?] )(?<!new )(?P<name>\w++|"++)(?:<[\w, ]{1,80}>)?\s{0,4}\('
_RUBY = r"(?:^[ \t]*+|(?<=[{;] ))"
_RUBY_BLOCK = r"(?:it|specify|example|scenario|describe|context|feature)"
_RUBY_METADATA = rf"^[ \t]*+(?:RSpec\.)?{_RUBY_BLOCK}\b[^\n]{{1,400}}?,\s*+"

FRAMEWORKS: dict[Language, Frameworks] = {
    # pytest and unittest
    lexing.PYTHON: Frameworks(
        by_name=True,
        cases=(r"def (?P<name>test\w*+)(?=[(\[])",),
        redefines="def ",
        flat=True,
        function=r"def (?P<name>\w++)",
        alias=r"(?:^(?=\w++ = (?:pytest\.mark|mark|unittest)\.(?:skip|xfail))"
        r"|import skip\w* as )(?P<name>\w++)",
        fixture=r"@(?:\w{1,40}\.)?fixture\b",
        scopes=(r"^[ \t]*+(?:class|(?:async )?def) (?P<name>\w++)",),
        switches=(
            Switch(SKIP, "file", r"^\w++ = [\[(]?\s*+(?:pytest\.)?mark\.skip\b"),
            Switch(SKIP_IF, "file", r"^\w++ = [\[(]?\s*+(?:pytest\.)?mark\.skipif\b"),
            Switch(FAIL, "file", r"^\w++ = [\[(]?\s*+(?:pytest\.)?mark\.xfail\b"),
            Switch(SKIP, "next", r"mark\.skip\b|@(?:unittest\.)?skip\b"),
            Switch(SKIP_IF, "next", r"mark\.skipif\b|@(?:\w{1,40}\.){0,3}skip(?:If|Unless|if|_)\w*+"),
            Switch(FAIL, "next", r"mark\.xfail\b|@(?:unittest\.)?(?:expectedFailure|xfail)\b"),
            Switch(SKIP, "around", r"pytest\.skip\(|\.skipTest\(|raise (?:\w++\.)?SkipTest|__test__ = False"),
            Switch(SKIP, "around", r'skip(?<=\s\sskip)\((?=["r)])'),
            Switch(SKIP_IF, "around", r"importorskip\("),
            Switch(FAIL, "around", r"pytest\.xfail\("),
        ),
    ),
    # Jest, Vitest, Mocha, Jasmine, Playwright, AVA, node:test, Deno and Bun
    lexing.JAVASCRIPT: Frameworks(
        cases=(
            rf"{_JS}(?:[xf]?it|x?test|x?specify|Deno\.test|QUnit\.test)(?!\.describe){_JS_CHAIN}"
            rf'\(\s*+(?P<name>"++|(?<!skip\()(?<!fixme\()(?<!fail\()[\w.]{{1,200}}+{_JS_CALLBACK})',
            rf"{_JS_ALIAS}(?:\w{{1,40}}(?:Test|It)|(?:test|it)[A-Z]\w{{0,40}})(?!\.describe){_JS_CHAIN}"
            rf'{_JS_TITLED}\(\s*+(?P<name>"++)',
            rf'{_JS_ALIAS}\w++(?!\.describe){_JS_CHAIN}\(\s*+(?P<name>"++)(?=,\s*+(?:async ?)?\(\{{)',
        ),
        scopes=(rf"{_JS}(?:\w{{0,40}}[Tt]est\.)?(?:[xf]?describe|x?context|suite){_JS_CHAIN}\(\s*+{_TITLE}",),
        helpers=(
            r"function (?P<name>\w++)[(<]",
            r"const (?P<name>\w++) = (?:async )?(?:function\b|\((?:[^()]{0,300}\)(?: =>|:))|\w++ =>)",
        ),
        switches=(
            Switch(
                SKIP_IF, "around", r'est(?:Info|\.info\(\))?\.(?:skip|fixme)\((?<!request\.skip\()(?!\s*+")'
            ),
            Switch(SKIP, "next", rf"{_JS_BLOCK}(?:skip|fixme|todo)(?:\(|\b)"),
            Switch(SKIP, "next", r"x(?<![\w.$]x)(?:it|test|specify|describe|context)(?=\(|\.each)"),
            Switch(SKIP_IF, "next", rf"{_JS_BLOCK}(?:skipIf|runIf|if)\("),
            Switch(FAIL, "around", r'est(?:Info|\.info\(\))?\.fail\((?<!request\.fail\()(?!\s*+")'),
            Switch(FAIL, "next", rf"{_JS_BLOCK}(?:fails?|failing)(?:\(|\b)"),
            Switch(FOCUS, "next", rf"{_JS_BLOCK}only\b"),
            Switch(FOCUS, "next", r'f(?<![\w.$]f)(?:it|describe)(?=\(\s*+"|\.each)'),
            Switch(SKIP, "next", rf"\.(?:skip|fixme|todo){_JS_TITLED}\("),
            Switch(FAIL, "next", rf"\.(?:fails?|failing){_JS_TITLED}\("),
            Switch(FOCUS, "next", rf"\.only{_JS_TITLED}"),
            Switch(
                SKIP, "around", rf"{_member_of('this t ctx context info testContext')}(?:skip|todo|fixme)\("
            ),
            Switch(
                SKIP,
                "around",
                r'skip(?<=[ \t{;]skip)(?<!function skip)\((?=[")]|[^()\n]{1,80}, ")(?!\) ?[{:])',
            ),
            Switch(SKIP, "around", r'pending(?<![\w.$]pending)\((?="|\);?$)'),
            Switch(SKIP, "around", rf"{_JS_OPTIONS}(?:skip|todo|ignore):\s*+(?!false){_JS_OPTIONS_END}"),
            Switch(SKIP, "around", r'^[ \t]*+(?:if \(.{1,200}\) |return )?\w++\.skip\((?=\)|"++\))'),
            Switch(SKIP, "around", r"\},\s*+\{(?:[^{}]{0,300}?,)?\s*+skip:\s*+true(?=[^{}]{0,300}+\}\s*+\))"),
            Switch(SKIP, "file", r"Deno\.test\(\{[^{}]{0,300}?\bignore:\s*+(?!false)"),
            Switch(FAIL, "around", rf"{_JS_OPTIONS}fails:\s*+true{_JS_OPTIONS_END}"),
            Switch(FOCUS, "around", rf"{_JS_OPTIONS}only:\s*+true{_JS_OPTIONS_END}"),
        ),
    ),
    # testing, testify's suites and Ginkgo
    lexing.GO: Frameworks(
        by_name=True,
        cases=(
            r"^func (?:\([^()\n]{1,200}\) )?(?P<name>(?:Test|Fuzz|Example)(?![a-z]|Main\b)\w*+)\(",
            r'\b[FPX]?(?:It|Specify|Entry)\((?P<name>"++)',
            rf'{_member_of("t s suite")}Run\((?P<name>"++),',
        ),
        rows=(r'(?:[{:]|^)[ \t]*+(?P<name>"++)[,:]',),
        scopes=(
            r"^func (?:\([^()\n]{1,200}\) )?(?P<name>\w++)",
            r'\b[FPX]?(?:Describe(?:Table)?|Context|When)\((?P<name>"++)',
        ),
        helpers=(r"\t(?P<name>\w++) :?= func\(",),
        switches=(
            Switch(SKIP, "around", r'(?:\b(?:t|tb|f|tt)|\.T\(\))\.Skip(?:f|Now)?\(|\bSkip\((?=")'),
            Switch(SKIP, "file", r"^//(?:go:build| \+build) ignore\b", in_text=True),
            Switch(SKIP, "next", r'\b[PX](?:It|Specify|Entry|Describe|Context|When)\((?=")'),
            Switch(FOCUS, "next", r'\bF(?:It|Specify|Entry|Describe|Context|When)\((?=")'),
        ),
    ),
    # #[test] and its kin from tokio, rstest and others, and macros that are named for making tests
    lexing.RUST: Frameworks(
        cases=(r"^[ \t]*+\w{0,20}test!\s*+[({]\s*+(?P<name>\w++),",),
        marker=r"#\[(?:\w{1,40}::){0,2}(?:test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\b",
        function=r"\bfn (?P<name>\$?\w++)",
        scopes=(r"\b(?:mod|fn) (?P<name>\w++)",),
        switches=(
            Switch(SKIP, "next", r"#\[ignore\b|#\[cfg\((?:any\(\)|false)\)\]"),
            Switch(SKIP_IF, "next", r"#\[cfg_attr\([^\[\]]{1,300}?,\s*+ignore\b"),
        ),
    ),
    # JUnit 3 to 5, TestNG, kotlin.test and Kotest
    lexing.JVM: Frameworks(
        flat=True,
        cases=(
            r"(?:public void|(?<!private )fun) (?P<name>test\w*+)\(\)",
            r'^[ \t]*+x?(?:test|it|should|[Tt]hen|scenario)\((?P<name>"++)\)(?= \{|\.config)',
            r'^[ \t]*+(?P<name>"++)(?= \{|\.config\()',
        ),
        marker=r"@[a-z.]{0,40}(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)\b",
        function=_METHOD,
        scopes=(rf"\b(?:class|object|void|fun) {_JVM_NAME}", r'\bx?(?:describe|context)\((?P<name>"++)'),
        switches=(
            Switch(SKIP, "next", r"@[a-z.]{0,40}(?:Ignored?|Disabled)\b"),
            Switch(SKIP, "next", r"@Test\([^()]{0,300}\benabled\s*+=\s*+false"),
            Switch(SKIP, "next", r'\bx(?:test|it|should|describe|context)\((?=")'),
            Switch(SKIP, "around", rf"{_KOTEST_TITLE}!{_KOTEST_REST}", in_text=True),
            Switch(FOCUS, "around", rf"{_KOTEST_TITLE}f:{_KOTEST_REST}", in_text=True),
            Switch(SKIP_IF, "next", r"@(?:Disabled|Enabled)(?:If|On|For|In)\w*+"),
            Switch(SKIP_IF, "around", r"\bassum(?:e(?:True|False|That|NotNull)|ingThat)\("),
            Switch(
                SKIP,
                "around",
                r"\.config\(enabled = false|\bthrow (?:new )?SkipException|Assumptions\.abort\(",
            ),
        ),
    ),
    # RSpec, Minitest and Rails
    lexing.RUBY: Frameworks(
        by_name=True,
        redefines="def ",
        cases=(
            r"def (?P<name>test_\w++)",
            rf'{_RUBY}(?:[xf]?(?:it|specify|example|scenario)|test|should)[ (]\s*+(?P<name>"++)',
            rf'{_RUBY}(?:skip|pending) (?P<name>"++) do\b',
            rf"{_RUBY}[xf]?(?:it|specify) (?P<name>\{{[^\n]{{0,300}}+|do\b)",
        ),
        scopes=(rf"^[ \t]*+(?:RSpec\.)?(?:[xf]?(?:describe|context|feature)|class|def)[ (]{_TITLE}",),
        switches=(
            Switch(SKIP, "next", rf"{_RUBY}(?:RSpec\.)?x{_RUBY_BLOCK}(?=[ (][^=])"),
            Switch(SKIP, "next", rf'{_RUBY}(?:skip|pending)(?= "++ do\b)'),
            Switch(FOCUS, "next", rf"{_RUBY}(?:RSpec\.)?f{_RUBY_BLOCK}(?=[ (][^=])"),
            Switch(SKIP, "around", rf'{_RUBY}(?:skip|omit)(?=[ \t]*+$|\(| ["}}]| if | unless )'),
            Switch(FAIL, "around", rf'{_RUBY}pending(?=[ \t]*+$|\(| ["}}]| if | unless )'),
            Switch(SKIP, "around", rf"{_RUBY_METADATA}(?::skip\b|skip: (?!false))"),
            Switch(FAIL, "around", rf"{_RUBY_METADATA}(?::pending\b|pending: (?!false))"),
            Switch(FOCUS, "around", rf"{_RUBY_METADATA}(?::focus\b|focus: true)"),
        ),
    ),
    # xUnit, NUnit and MSTest
    lexing.CSHARP: Frameworks(
        marker=r"\[(?<![\w)]\[)(?:[\w.]{1,60}(?:\([^()]{0,200}\))?, ?){0,3}(?:\w{1,40}\.){0,2}"
        r"(?:\w{0,30}(?:Fact|Theory)|Test|TestCase|TestCaseSource|(?:Data)?TestMethod)(?=[\](,])",
        function=_METHOD,
        scopes=(r"\b(?:class|void|Task) (?P<name>\w++)",),
        switches=(
            Switch(SKIP, "next", r"[\[,] ?(?:Ignore|Explicit)(?=[\](])"),
            Switch(
                SKIP,
                "next",
                r"[(,]\s*+(?:Skip|Ignore|Explicit) ?= ?(?![=>]|null|false)"
                r"(?=(?:[^;{=\]]++|=){0,6}+(?<=\))\])",
            ),
            Switch(SKIP, "around", r"\bAssert\.(?:Ignore|Inconclusive|Skip)\("),
            Switch(SKIP_IF, "around", r"\b(?:Skip\.If(?:Not)?|Assert\.Skip(?:When|Unless)|Assume\.That)\("),
        ),
    ),
    # XCTest and Swift Testing
    lexing.SWIFT: Frameworks(
        cases=(r"(?<!private )func (?P<name>test\w*+)\(\)",),
        marker=r"@Test\b",
        function=r"\bfunc (?P<name>\w++)",
        scopes=(r"\b(?:class|struct|extension|func) (?P<name>\w++)",),
        switches=(
            Switch(SKIP_IF, "next", r"\.(?:disabled|enabled)\(if:(?=[^{]{0,300}?\b(?:func|struct|class) )"),
            Switch(SKIP, "next", r'[(,] ?\.disabled\((?=[")])'),
            Switch(SKIP, "around", r"\bXCTSkip\("),
            Switch(SKIP_IF, "around", r"\bXCTSkip(?:If|Unless)\("),
            Switch(FAIL, "around", r"\b(?:XCTExpectFailure|withKnownIssue)\b"),
        ),
    ),
    # GoogleTest, Catch2 and doctest
    lexing.CPP: Frameworks(
        cases=(rf"{_GTEST}(?P<name>\w++,\s*+\w++)", r'^[ \t]*+(?:TEST_CASE|SCENARIO)\((?P<name>"++)'),
        scopes=(r"\b(?:class|void) (?P<name>\w++)",),
        switches=(
            Switch(SKIP, "around", rf"{_GTEST}(?:\w++,\s*+)?DISABLED_"),
            Switch(SKIP, "around", r"\b(?:GTEST_)?SKIP\("),
        ),
    ),
    # PHPUnit and Pest
    lexing.PHP: Frameworks(
        by_name=True,
        cases=(
            r"(?<!private )(?<!protected )(?<!static )function (?P<name>test\w*+)\(",
            r'^[ \t]*+(?:it|test)\(\s*+(?P<name>"++)',
        ),
        scopes=(r"\b(?:class|function) (?P<name>\w++)", r'\bdescribe\((?P<name>"++)'),
        switches=(
            Switch(
                SKIP, "around", r"\bmarkTest(?:Skipped|Incomplete)\w*+\(|^[ \t]*+\}?\)->(?:skip\w*+|todo)\("
            ),
            Switch(SKIP, "around", r'\)->(?:skip\((?=[")])|todo\(\))'),
            Switch(SKIP_IF, "next", r"#\[Requires\w++"),
            Switch(FOCUS, "around", r"\)->only\(\)"),
        ),
        marker=r"#\[(?:[\w\\]{0,60}\\)?Test[\],]",
        doc_marker=r"\* @test\b",
        function=r"\bfunction (?P<name>\w++)",
    ),
}
