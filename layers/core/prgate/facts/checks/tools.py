"""Where each test runner, linter and type checker keeps its settings, and which of them weaken it.

A new tool is one entry of `TOOLS`. The patterns match the end of a dotted key, in lower case and with `_`
for `-`.
"""

import re
from dataclasses import dataclass

_JS = r"\.(?:[cm]?[jt]s|json)"
_COVERAGE = r"\.(?:lines|branches|functions|statements)"
_NOT_SOURCE = re.compile(
    r"(?<![a-z])(?:node_modules|dist|build|out|coverage|vendor|v?env|generated|__pycache__|migrations|public"
    r"|target|te?mp|storybook-static|min\.js|d\.ts|logs|playwright-report|test-results)(?![a-z])"
    r"|(?:^|/)\.[a-z]|[_.]gen\\?\.|\.config\.[cm]?[jt]s\Z"
    r"|\*\.(?:log|local|lock|map|bak|sw[op?]|suo|sln|njsproj|ntvs\*)\Z",
    re.I,
)
_TESTS = re.compile(r"^tests?/(?!.*(?:dist|build|te?mp))|\w\.(?:test|spec)\.")


def may_be_source(pattern: str) -> bool:
    """False for build output, logs and the like: leaving those out hides none of the project's own code."""
    return bool(_TESTS.search(pattern) or not _NOT_SOURCE.search(pattern))


@dataclass(frozen=True, slots=True)
class Tool:
    files: str  # the names of its own config files
    section: str = ""  # its key in a file that tools share, such as pyproject.toml
    runs_tests: bool = False  # so it is in use even if it had no config before
    excludes: str = ""  # lists of what is not checked
    includes: str = ""  # lists of what is checked
    projects: str = ""  # lists of what one project or block of the config checks, beside the others
    nested: str = ""  # the config file with which a subfolder is checked apart
    retired: str = ""  # items of those lists that the tool no longer has
    floors: str = ""  # numbers that are stricter when higher
    strict: str = ""  # flags that are stricter when true
    lax: str = ""  # flags that are stricter when false
    levels: str = ""  # rules that are set to error, warn or off
    options: str = ""  # command-line options


SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json", "Cargo.toml")
TOOLS = {
    "pytest": Tool(
        r"\.?pytest\.(?:ini|toml)",
        r"(?:tool[.:])?pytest",
        runs_tests=True,
        excludes="norecursedirs",
        includes="testpaths|python_(?:files|classes|functions)",
        strict="xfail_strict",
        options="addopts",
    ),
    "coverage": Tool(
        r"\.coveragerc(?:\.toml)?",
        r"(?:tool\.)?coverage",
        excludes="omit",
        floors="fail_under",
    ),
    "ruff": Tool(
        r"\.?ruff\.toml",
        r"tool\.ruff",
        excludes=r"(?:extend_)?(?:ignore|exclude|per_file_ignores\..*)",
        includes="(?:extend_)?select",
    ),
    "flake8": Tool(
        r"\.flake8",
        r"(?:tool\.)?flake8",
        excludes="(?:extend_)?(?:ignore|exclude)|per_file_ignores",
        includes="(?:extend_)?select",
    ),
    "pylint": Tool(
        r"\.?pylintrc",
        r"(?:tool\.)?pylint",
        excludes="disable|ignore(?:_paths|_patterns)?",
        floors="fail_under",
    ),
    "mypy": Tool(
        r"\.?mypy\.ini",
        r"(?:tool\.)?mypy",
        excludes="exclude|disable_error_code",
        includes="files|packages|enable_error_code",
        strict=r"strict\w*|disallow_\w+|warn_\w+|check_untyped_defs",
        lax=r"ignore_errors|allow_untyped\w+",
    ),
    "pyright": Tool(
        r"pyrightconfig\.json",
        r"tool\.(?:based)?pyright",
        excludes="exclude|ignore",
        includes="include",
        levels=r"report\w+|typecheckingmode",
    ),
    "jest": Tool(
        rf"jest(?:[.-][\w-]+)?\.config{_JS}",
        "jest",
        runs_tests=True,
        excludes="(?:test|module|coverage)pathignorepatterns",
        includes="testmatch|testregex|roots",
        floors=rf"coveragethreshold\..*{_COVERAGE}",
        lax="passwithnotests",
    ),
    "vitest": Tool(
        rf"vite(?:st)?(?:[.-][\w-]+)?\.config{_JS}",
        runs_tests=True,
        excludes=r"(?:test|coverage)\.exclude|testnamepattern",
        includes=r"test\.include",
        floors=rf"coverage(?:\.thresholds)?{_COVERAGE}",
        lax="passwithnotests|dangerouslyignoreunhandlederrors",
    ),
    "playwright": Tool(
        rf"playwright(?:[.-][\w-]+)?\.config{_JS}",
        runs_tests=True,
        excludes="testignore|grepinvert|grep",
        includes="testmatch",
        projects=r"projects\.testdir",
        lax="ignoresnapshots",
    ),
    "cypress": Tool(
        rf"cypress\.config{_JS}", runs_tests=True, excludes="excludespecpattern", includes="specpattern"
    ),
    "mocha": Tool(
        r"\.mocharc\.\w+", "mocha", runs_tests=True, excludes="ignore|exclude|f?grep", includes="spec"
    ),
    "nyc": Tool(
        r"\.(?:nyc|c8)rc(?:\.\w+)?",
        "nyc|c8",
        excludes="exclude",
        floors="lines|branches|functions|statements",
        strict="check_coverage",
    ),
    "codecov": Tool(
        r"\.?codecov\.ya?ml", excludes="ignore", floors=r"status\..*\.target", lax="informational"
    ),
    "eslint": Tool(
        rf"\.eslintrc(?:\.\w+)?|eslint\.config{_JS}|\.eslintignore|\.oxlintrc\.json",
        "eslintConfig",
        excludes="^(?:global)?ignores?|ignorepatterns",
        projects="^files",
        levels=r"rules\.[^.]+",
    ),
    "biome": Tool(
        r"biome\.jsonc?",
        excludes=r"(?:files|linter)\.ignore",
        includes=r"(?:files|linter)\.includes",
        strict=r"linter\.enabled|rules\.recommended",
        levels=r"rules\.\w+\.\w+(?:\.level)?",
    ),
    "typescript": Tool(
        r"tsconfig(?!.*build)(?:\.[\w.-]+)?\.json",
        excludes="^exclude",
        includes="^include",
        nested="tsconfig.json",
        strict=r"compileroptions\.(?:strict\w*|no(?:implicit|unused|unchecked|fallthrough)\w+|checkjs"
        "|exactoptionalpropertytypes|useunknownincatchvariables)",
        lax="nocheck",
    ),
    "next": Tool(rf"next\.config{_JS}", runs_tests=True, lax="ignorebuilderrors|ignoreduringbuilds"),
    "golangci-lint": Tool(
        r"\.golangci\.(?:ya?ml|toml|json)",
        excludes=r"linters\.disable|(?:skip|exclude)_(?:dirs|files)|(?:exclude_|exclusions\.)rules\.linters"
        r"|exclusions\.paths",
        includes=r"(?<=linters\.)enable|(?<=formatters\.)enable",
        strict=r"run\.tests",
        retired="deadcode|structcheck|varcheck|golint|interfacer|maligned|scopelint|exportloopref|gosimple|stylecheck|tenv",
    ),
    "rubocop": Tool(r"\.rubocop(?:_todo)?\.yml", excludes="exclude", strict=r"[^.]+\.enabled"),
    "clippy": Tool(r"\.?clippy\.toml", r"(?:workspace\.)?lints", levels=r"(?:clippy|rust)\.\w+(?:\.level)?"),
}
