"""The CPU that the facts take, on large diffs and on hostile lines: python -m benchmarks.facts

Exits 1 if 100,000 lines take 2 s, or if ten times the input costs more than twelve times the CPU.
"""

import json
import sys
import time
from collections.abc import Callable
from hashlib import sha256

from prgate.domain.change import Change
from prgate.facts import find_facts, find_unseen
from prgate.masking import mask_change
from tests.fakes.snapshot import change_of

LINES, MAX_SECONDS, MAX_GROWTH = 100_000, 2.0, 12.0
LINE_BYTES = 5_000_000

Files = dict[str, str]


def source(count: int, version: str) -> Files:
    block = 'def load_{0}(path):\n    """Read {0}."""\n    rows = read(path, "{0}")\n    return rows[{0}]\n'
    return _spread("src/module_{}.py", block, count, version)


def debugging(count: int, version: str) -> Files:
    block = "function load_{0}(path) {{\n  console.log('at {0}', path)\n  // TODO: {0}\n  return {0} }}\n"
    return _spread("src/module_{}.js", block, count, version)


def python_tests(count: int, version: str) -> Files:
    block = "@pytest.mark.skip('{0}')\ndef test_{0}():\n    rows = load('{0}')\n    assert rows == ['{0}']\n"
    return _spread("tests/test_{}.py", block, count, version)


def javascript_tests(count: int, version: str) -> Files:
    block = (
        "it('loads {0}', () => {{\n  const rows = load('{0}')\n  expect(rows).toEqual(['{0}'])\n}}) // {0}\n"
    )
    return _spread("src/{}.test.ts", block, count, version)


def weakened_tests(count: int, version: str) -> Files:
    """Each test keeps its name, and every assertion in it becomes looser."""
    check = "== [{0}]" if version == "a" else "is not None"
    block = "def test_{0}():\n" + "".join(f"    assert load({{0}}).{part} {check}\n" for part in "abcd")
    blocks = [block.format(n) for n in range(count // 4)]
    return {f"tests/test_{n}.py": "".join(blocks[n : n + 125]) for n in range(0, len(blocks), 125)}


def npm_lockfile(count: int, version: str) -> Files:
    packages = {
        f"node_modules/p{n}": {
            "version": version,
            "resolved": f"https://packages.example.com/p{n}/-/p{n}-{version}.tgz",
            "integrity": f"sha512-{_digest(n, version)}",
        }
        for n in range(count // 3)
    }
    return {"package-lock.json": json.dumps({"packages": packages}, indent=2)}


def pnpm_lockfile(count: int, version: str) -> Files:
    entry = "  p{0}@{1}:\n    resolution: {{integrity: sha512-{2}}}\n\n"
    entries = (entry.format(n, version, _digest(n, version)) for n in range(count // 3))
    return {"pnpm-lock.yaml": "packages:\n" + "".join(entries)}


def cargo_lockfile(count: int, version: str) -> Files:
    entry = '[[package]]\nname = "p{0}{1}"\nversion = "{1}"\n'
    entry += 'source = "sparse+https://example.com"\nchecksum = "{2}"\n'
    return {"Cargo.lock": "".join(entry.format(n, version, _digest(n, version)) for n in range(count // 5))}


def mixed(count: int, version: str) -> Files:
    shares = {source: 5, debugging: 1, python_tests: 1, javascript_tests: 1, npm_lockfile: 2}
    return {path: text for make, n in shares.items() for path, text in make(count * n // 10, version).items()}


def _spread(path: str, block: str, count: int, version: str) -> Files:
    """Files of 500 lines, none of which the other version has."""
    blocks = [block.format(f"{version}{n}") for n in range(count // 4)]
    return {path.format(start): "".join(blocks[start : start + 125]) for start in range(0, len(blocks), 125)}


def _digest(number: int, version: str) -> str:
    return sha256(f"{number}{version}".encode()).hexdigest()


# A path, how its one line starts, and what the line then repeats.
HOSTILE = (
    ("a.txt", "", "a"),
    ("a.txt", "", "-eyJ"),
    ("a.txt", "", "://a:b"),
    ("a.txt", "@", "://a:" + "b" * 600),
    ("a.txt", "", " sk-"),
    ("a.txt", "-----BEGIN " + "PRIVATE KEY-----", "\\"),
    ("a.txt", "-----BEGIN " + "PRIVATE KEY-----", "Ab3" * 6 + " "),
    ("a.md", "", "a\u200b"),
    ("a.py", "", "print("),
    ("a.js", "// TODO ", "(/["),
    ("test_a.py", "", "def test("),
    ("a.test.js", "", "it.each("),
    ("a_spec.rb", "it ", ", <<A"),
    ("a.rs", "", "#[test]"),
    ("ATest.java", "", "@Test "),
    ("ATests.cs", "", ",Skip="),
    ("ATest.php", "", "/** @test "),
    ("migrations/a.sql", "", "update  "),
    ("requirements.txt", "", "-f "),
    ("yarn.lock", "a:\n  a", " "),
    ("uv.lock", "", "a."),
    ("a.txt", "", "key="),
    ("a.txt", "", "token:"),
    ("a.txt", "", "password=a!"),
    ("a.txt", "", ":a@tcp("),
    ("a.test.js", "", 'it("a",{'),
    ("a.test.js", "", "},{"),
    ("a.py", "# ", "noqa "),
    ("Makefile", "pytest ", "--ignore "),
    ("bun.lock", "", ", "),
    ("tsconfig.json", "", "/*"),
    ("jest.config.js", "", "a:1,"),
    (".npmrc", "registry=", " "),
    ("tox.ini", "[pytest]\naddopts=", "-k "),
)


def seconds(work: Callable[[], object]) -> float:
    """The least of three runs, since other work on the machine only ever adds."""
    runs = []
    for _ in range(3):
        started = time.process_time()
        work()
        runs.append(time.process_time() - started)
    return min(runs)


def time_facts(change: Change, repeats: int = 1) -> float:
    return seconds(lambda: [(find_facts(change), find_unseen(change)) for _ in range(repeats)]) / repeats


def time_diffs() -> bool:
    print("| Diff | Changed lines | A tenth | Whole | Growth | Masking |\n|---|---:|---:|---:|---:|---:|")
    passed = True
    shapes = (
        mixed,
        source,
        debugging,
        python_tests,
        javascript_tests,
        weakened_tests,
        npm_lockfile,
        pnpm_lockfile,
        cargo_lockfile,
    )
    for shape in shapes:
        small, large = (change_of(shape(n // 2, "a"), shape(n // 2, "b")) for n in (LINES // 10, LINES))
        lines = sum(line[0] != " " for file in large.files for hunk in file.hunks for line in hunk.lines)
        # Both take as long, or the short one alone would fit in a lucky moment.
        tenth, whole = time_facts(small, 10), time_facts(large)
        masking = seconds(lambda change=large: mask_change(change))
        name = shape.__name__.replace("_", " ")
        print(
            f"| {name} | {lines:,} | {tenth:.3f} s | {whole:.2f} s | {whole / tenth:.1f}x | {masking:.2f} s |"
        )
        passed &= whole < MAX_SECONDS and whole / tenth <= MAX_GROWTH
    return passed


def time_hostile_lines() -> None:
    print("\n| File | A 5 MB line of | A tenth | Whole |\n|---|---|---:|---:|")
    for path, start, unit in HOSTILE:
        lines = (start + unit * (size // len(unit.encode())) for size in (LINE_BYTES // 10, LINE_BYTES))
        tenth, whole = (time_facts(change_of({}, {path: line})) for line in lines)
        print(f"| {path} | `{unit!a}` | {tenth:.2f} s | {whole:.2f} s |", flush=True)


if __name__ == "__main__":
    within_targets = time_diffs()
    if "--hostile" in sys.argv:
        time_hostile_lines()
    sys.exit(not within_targets)
