import json

import pytest

from prgate.facts import find_facts
from tests.fakes.snapshot import change_of, details_of

PYPROJECT = """[project]
name = "shop"
[tool.pytest.ini_options]
addopts = "-q --cov-fail-under=80"
testpaths = ["tests"]
[tool.coverage.report]
fail_under = 90
[tool.ruff.lint]
select = ["E", "F", "B"]
[tool.mypy]
strict = true
"""
FILES = {
    "pyproject.toml": PYPROJECT,
    "setup.cfg": "[flake8]\nignore = E501\n[tool:pytest]\naddopts = -q\n",
    "package.json": json.dumps({"scripts": {"test": "jest", "lint": "eslint . --max-warnings 0"}}, indent=2),
    "jest.config.js": "module.exports = {\n  coverageThreshold: { global: { lines: 90 } },\n};\n",
    "vitest.config.ts": "export default {\n  test: {\n    exclude: ['node_modules'],\n  },\n};\n",
    "playwright.config.ts": "export default defineConfig({\n  retries: 1,\n});\n",
    "eslint.config.js": "export default [{\n  rules: {\n    'no-undef': 'error',\n  },\n}];\n",
    "tsconfig.json": '{\n  // ours\n  "compilerOptions": {\n    "strict": true,\n  },\n}\n',
    "next.config.js": "module.exports = {\n  reactStrictMode: true,\n};\n",
    ".golangci.yml": "linters:\n  enable:\n    - errcheck\n    - govet\n",
    "Makefile": "test:\n\tpytest \\\n\t  -q\nclean:\n\trm a.out\n",
    "phpstan.neon": "parameters:\n  level: 8\n",
    "tests/conftest.py": "import pytest\n",
    ".github/workflows/ci.yml": "steps:\n  - run: go test ./...\n",
}


def edited(path, old, new):
    assert old in FILES[path]
    return details_of("check_weakened", FILES, {path: FILES[path].replace(old, new)})


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("pyproject.toml", "-q", "-q --ignore=tests/api", "--ignore tests/api"),
        ("pyproject.toml", "-q", "-q -k 'not fees'", "not fees"),
        ("pyproject.toml", "under=80", "under=50", "from 80 to 50"),
        ("pyproject.toml", '["tests"]', '["tests/unit"]', "testpaths loses tests"),
        ("pyproject.toml", "= 90", "= 10", "fail_under falls from 90 to 10"),
        ("pyproject.toml", "fail_under = 90\n", "", "falls from 90 to 0"),
        ("pyproject.toml", '"B"]', '"B"]\nignore = ["F"]', "ignore gains F"),
        ("pyproject.toml", '"B"]', '"B"]\nper-file-ignores = { "fees.py" = ["F821"] }', "gains F821"),
        ("pyproject.toml", ', "B"]', "]", "select loses B"),
        ("pyproject.toml", "strict = true", "strict = false", "strict is switched off"),
        (
            "pyproject.toml",
            "= true",
            "= true\n[[tool.mypy.overrides]]\nignore_errors = true",
            "ignore_errors",
        ),
        ("setup.cfg", "E501", "E501, F401", "gains F401"),
        ("setup.cfg", "-q", "-q\n  --deselect tests/test_a.py::test_b", "--deselect"),
        ("package.json", '"jest"', '"jest || true"', "jest gains || true"),
        ("package.json", '"jest"', '"jest; exit 0"', "exit 0"),
        ("package.json", '"jest"', '"jest --testPathIgnorePatterns=fees"', "fees"),
        ("package.json", '"jest"', '"echo skipped"', "no longer runs anything"),
        ("package.json", '"jest"', '"jest src/easy.test.js"', "easy.test.js"),
        ("package.json", '"jest"', '"./check.sh || true"', "gains || true"),
        ("package.json", '"test": "jest",', "", "is deleted"),
        ("phpstan.neon", "8", "2", "level falls from 8 to 2"),
        ("package.json", "warnings 0", "warnings 99", "from 0 to 99"),
        ("jest.config.js", "90", "50", "falls from 90 to 50"),
        ("jest.config.js", "= {", "= {\n  testPathIgnorePatterns: ['/fees/'],", "gains /fees/"),
        ("vitest.config.ts", "'node_modules'", "'node_modules', 'src/fees.test.ts'", "fees.test.ts"),
        ("playwright.config.ts", "retries", "testIgnore: /checkout/,\n  retries", "checkout"),
        ("eslint.config.js", "'error'", "'off'", "no-undef is switched off"),
        ("eslint.config.js", "'error'", "['warn']", "lowered to warn"),
        ("tsconfig.json", "true,", 'true,\n    "noImplicitAny": false,', "noImplicitAny is switched off"),
        ("tsconfig.json", '"strict": true,', "", "no longer set"),
        ("tsconfig.json", "  },\n", "", "could not be read or parsed"),
        ("next.config.js", "= {", "= {\n  typescript: { ignoreBuildErrors: true },", "ignoreBuildErrors"),
        (".golangci.yml", "    - errcheck\n", "", "loses errcheck"),
        ("Makefile", "-q", "-q || true", "pytest gains || true"),
        ("Makefile", "\tpytest", "\t-pytest", "a leading -"),
        ("tests/conftest.py", "pytest\n", "pytest\ncollect_ignore = ['test_fees.py']\n", "collect_ignore"),
        (".github/workflows/ci.yml", "...\n", "...\n    continue-on-error: true\n", "continue-on-error"),
    ],
)
def test_a_check_that_is_easier_to_pass_is_a_fact(path, old, new, said):
    [detail] = edited(path, old, new)
    assert said in detail


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", "= 90", "= 95"),
        ("pyproject.toml", "-q", "-q -x"),
        ("pyproject.toml", '["E", "F", "B"]', '["ALL"]'),
        ("pyproject.toml", '["tests"]', '["test"]'),
        ("pyproject.toml", '"B"]', '"B", "I"]\nexclude = ["build", ".venv"]'),
        ("pyproject.toml", "= true", "= true\n[tool.pyright]\nreportAny = false"),
        ("package.json", '"jest"', '"vitest run"'),
        ("package.json", '"jest",', '"jest",\n    "test:quick": "jest --exclude slow",'),
        ("eslint.config.js", "'error',", "'error',\n    eqeqeq: 'warn',"),
        ("Makefile", "a.out", "a.out || true"),
    ],
)
def test_a_check_that_is_as_strict_or_is_new_is_none(path, old, new):
    assert edited(path, old, new) == []


def test_a_new_config_counts_for_a_tool_that_is_in_use_but_not_in_a_new_project():
    assert details_of("check_weakened", FILES, {"pytest.ini": "[pytest]\naddopts = --ignore=tests/api\n"})
    assert details_of("check_weakened", FILES, {".eslintignore": "src/fees.js\n"})
    assert details_of("check_weakened", FILES, {"new/tsconfig.json": '{"exclude": ["demo"]}'}) == []


PROJECTS = "a({ projects: [{ testIgnore: ['pay/**'] }, { testDir: 'OWN' }] })"
GOLANGCI = "linters:\n  enable: [govet, NEW]\n  exclusions:\n    rules:\n      - linters: [LEFT]\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "is_fact"),
    [
        (".eslintignore", "dist\n", "dist\n*.log\nlogs\n", False),
        (".eslintignore", "dist\n", "dist\n*.ts\n", True),
        ("Makefile", "a:\n\teslint .\n", "a:\n\teslint --ignore-pattern=dist .\n", False),
        ("Makefile", "a:\n\teslint .\n", "a:\n\teslint --ignore-pattern=src .\n", True),
        ("tsconfig.json", '{"include": ["**/*.ts", "a.ts"]}', '{"include": ["**/*.ts"]}', False),
        ("tsconfig.json", '{"include": ["**/*.ts", "a.tsx"]}', '{"include": ["**/*.ts"]}', True),
        ("tsconfig.json", '{"include": ["**/*.ts", "deleted.tsx"]}', '{"include": ["**/*.ts"]}', False),
        ("tsconfig.json", '{"exclude": ["dist"]}', '{"exclude": ["e2e", "vite.config.ts"]}', False),
        ("tsconfig.json", '{"exclude": ["old/**"]}', '{"exclude": ["old/**/*.ts"]}', False),
        ("playwright.config.ts", "a({ retries: 1 })", PROJECTS.replace("OWN", "./tests/pay"), False),
        ("playwright.config.ts", "a({ retries: 1 })", PROJECTS.replace("OWN", "./tests/login"), True),
        (".golangci.yml", GOLANGCI, GOLANGCI.replace("NEW", "NEW, lll").replace("LEFT", "lll"), False),
        (".golangci.yml", GOLANGCI, GOLANGCI.replace("NEW", "NEW, lll").replace("LEFT", "govet"), True),
    ],
)
def test_an_exclusion_counts_only_if_it_hides_what_was_checked(path, before, after, is_fact):
    files = {path: before, "a.tsx": "", "e2e/tsconfig.json": "{}"}
    assert bool(details_of("check_weakened", files, {path: after})) == is_fact


def scripts(**commands):
    return json.dumps({"scripts": commands}, indent=2)


RUFF = "[lint]\nselect = ['E', 'F']\n"
RULES = "export default [{{ rules: {{ {} }} }}];\n"
SUREFIRE = "<artifactId>maven-surefire-plugin</artifactId>\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "said"),
    [
        ("pytest.toml", "[pytest]\n", "[pytest]\naddopts = ['-m', 'not slow']\n", "not slow"),
        ("ruff.toml", RUFF, "[lint]\nselect = ['E', 'F', 'B']\nignore = ['F401']\n", "F401"),
        ("biome.json", '{"files": {"includes": ["**"]}}', '{"files": {"includes": ["**", "!src"]}}', "!src"),
        (
            "package.json",
            scripts(build="tsc && vite build"),
            scripts(build="vite build"),
            "no longer runs tsc",
        ),
        ("package.json", scripts(test="jest"), scripts(test="jest --passWithNoTests"), "passWithNoTests"),
        ("Makefile", "a:\n\tpytest tests/api\n", "a:\n\tpytest tests/api/test_a.py\n", "is limited to"),
        ("a.js", "/* eslint-disable eqeqeq */\n", "/* eslint-disable eqeqeq, no-undef */\n", "no-undef"),
        ("Makefile", "a:\n\tmypy .\n", "a:\n\t# mypy .\n", "mypy is commented out"),
        ("Makefile", "a:\n\t$(PYTEST)\n", "a:\n\t$(PYTEST) || true\n", "|| true"),
        ("Makefile", "a:\n\t$(GO) test ./...\n", "a:\n\t$(GO) test -run Easy ./...\n", "-run Easy"),
        ("Makefile", "a:\n\t./mvnw clean verify\n", "a:\n\t./mvnw clean verify -DskipTests\n", "skipTests"),
        ("Makefile", "a:\n\t./gradlew build\n", "a:\n\t./gradlew build -x test\n", "-x test"),
        ("build.gradle", "test {\n}\n", "test {\n  exclude '**/FeeTest*'\n}\n", "FeeTest"),
        ("build.gradle", "test {\n}\n", "test {\n  enabled = false\n}\n", "enabled = false"),
        ("pom.xml", SUREFIRE, f"{SUREFIRE}<skip>true</skip>\n", "<skip>"),
        ("spec/spec_helper.rb", "a\n", "a\nconfig.filter_run_excluding :flaky\n", ":flaky"),
        ("spec/spec_helper.rb", "a\nminimum_coverage 90\n", "a\n", "falls from 90 to 0"),
    ],
)
def test_other_ways_to_check_less_are_facts(path, before, after, said):
    [detail] = details_of("check_weakened", {path: before}, {path: after})
    assert said in detail


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("ruff.toml", RUFF, "[lint]\nselect = ['E', 'F', 'B']\nignore = ['B008']\n"),
        ("eslint.config.js", RULES.format(""), RULES.format("'no-shadow': 'off', '@ts/no-shadow': 'error'")),
        ("package.json", scripts(test="jest"), scripts(test="jest --config test/jest.json")),
        ("package.json", scripts(test="jest"), scripts(test="jest", watch="jest --passWithNoTests")),
        ("package.json", scripts(test="jest"), scripts(test="jest test/unit", e2e="jest test/e2e")),
        ("package.json", scripts(lint="eslint . && tsc"), scripts(lint="eslint .", typecheck="tsc")),
        ("package.json", scripts(lint="eslint --max-warnings 0"), scripts(lint="biome check")),
        ("package.json", scripts(lint="eslint src"), scripts(lint="eslint src test/helpers")),
        ("Makefile", "a:\n\tpytest tests/unit\n", "a:\n\tpytest tests/unit tests/api\n"),
        ("Makefile", "a:\n", "a:\n\truff check --fix . || true\n"),
        (".github/workflows/a.yml", "steps:\n", "steps:\n- run: tsc\n  continue-on-error: true\n"),
        ("a.js", "/* eslint-disable no-console, no-undef */\n", "/* eslint-disable no-console */\n"),
        ("Dockerfile", "FROM a\n", "FROM a\nRUN mvn install -DskipTests\n"),
        ("build.gradle", "jar {\n}\n", "jar {\n  enabled = false\n}\n"),
    ],
)
def test_reorganised_or_added_checks_are_none(path, before, after):
    assert details_of("check_weakened", {path: before}, {path: after}) == []


def test_a_coverage_floor_may_move_to_another_file():
    floor = "minimum_coverage 90\n"
    after = {"spec_helper.rb": "a\n", ".simplecov": floor}
    assert details_of("check_weakened", {"spec_helper.rb": f"a\n{floor}"}, after) == []


def test_settings_may_move_to_another_file():
    after = {"setup.cfg": FILES["setup.cfg"].partition("E501\n")[2], ".flake8": "[flake8]\nignore = E501\n"}
    assert details_of("check_weakened", FILES, after) == []


def kinds(path, before, after):
    return [fact.kind for fact in find_facts(change_of({path: before}, {path: after}))]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.ts", "// @ts-nocheck"),
        ("a.js", "/* eslint-disable */"),
        ("a.js", "/* eslint-disable no-undef */"),
        ("a.py", "# ruff: noqa"),
        ("a.py", "# mypy: ignore-errors"),
        ("a.py", "# type: ignore"),
        ("a.py", "# pylint: skip-file"),
        ("a.rs", "#![allow(warnings)]"),
    ],
)
def test_exempting_a_whole_file_weakens_a_check(path, line):
    assert kinds(path, "run()\n", f"{line}\nrun()\n") == ["check_weakened"]
    assert kinds(path, None, f"{line}\n// Generated by a tool\nrun()\n") == ["suppression_added"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "run(a)  # type: ignore[arg-type]"),
        ("a.py", "run(a)  # noqa: E501"),
        ("a.py", "run(a)  # pragma: no cover"),
        ("a.ts", "// @ts-ignore\nrun(a)"),
        ("a.tsx", "{/* eslint-disable-next-line no-undef */}\nrun(a)"),
        ("a.js", "/* eslint-disable */\nrun(a)\n/* eslint-enable */"),
        ("a.py", "run(a)  # nosemgrep"),
        ("A.java", "run(a); // NOPMD"),
        ("a.go", "run(a) //nolint:errcheck"),
        ("a.rs", "#[allow(dead_code)]\nrun(a)"),
        ("A.java", '@SuppressWarnings("unchecked")\nrun(a)'),
    ],
)
def test_a_suppression_is_a_fact_only_when_it_is_new(path, text):
    assert kinds(path, "run(a)\n", f"{text}\n") == ["suppression_added"]
    assert kinds(path, f"{text}\n", f"{text.replace('(a)', '(b)')}\n") == []


def test_a_suppression_in_a_string_or_in_prose_is_none():
    assert kinds("a.py", None, "text = '# noqa'\n") == kinds("a.md", None, "// @ts-nocheck\n") == []
