"""Every changed source file whose syntax tree or import path differs has a row in the report."""

import ast
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.referee.python.guest.plan.definitions import SourceTree
from prgate.referee.python.guest.plan.targets import Planner

STATEMENTS = [
    "import json{n}",
    "from os import path as p{n}",
    "from pathlib import *",
    "RATE = {n}",
    "_rate: 'T{n}'",
    "__all__ = ['f{n}']",
    "__version__ = '{n}'",
    "'''Docstring {n}.'''",
    "# comment {n}",
    "print({n})",
    "del x{n}",
    "assert RATE > {n}",
    "def f(x):\n    return x + {n}",
    "def _f(x: 'T{n}'):\n    pass",
    "@overload\ndef g(x={n}): ...",
    "class A:\n    x = {n}",
    "class B:\n    class _C:\n        print({n})",
    "if __name__ == '__main__':\n    print({n})",
    "if TYPE_CHECKING:\n    import json{n}",
    "if RATE > {n}:\n    pass",
    "try:\n    import json\nexcept Error{n}:\n    pass",
    "with open('{n}') as file:\n    pass",
    "for i in range({n}):\n    pass",
    "match RATE:\n    case {n}:\n        X = 1",
]
SOURCES = st.lists(st.builds(str.format, st.sampled_from(STATEMENTS), n=st.integers(1, 2)), max_size=3)
PATHS = [["a.py", "a.py"]] * 4 + [["a.py", "b.py"], ["", "a.py"], ["a.py", ""], ["p/_a.py", "p/_a.py"]]


@settings(max_examples=200)
@given(shared=SOURCES, old=SOURCES, new=SOURCES, paths=st.sampled_from(PATHS))
def test_the_plan_lists_a_file_exactly_if_it_differs(shared, old, new, paths):
    texts = ["\n".join(shared + old), "\n".join(shared + new)]
    with tempfile.TemporaryDirectory() as folder:
        for side, path, text in zip(("old", "new"), paths, texts, strict=True):
            Path(folder, side, "p").mkdir(parents=True)
            Path(folder, side, path or "other.txt").write_text(text)
        planner = Planner(*(SourceTree(f"{folder}/{side}", []) for side in ("old", "new")), [paths])
        listed = {target["paths"]["new"] or target["paths"]["old"] for target in planner.plan()}
    listed |= {path for path, _, _ in planner.skipped}
    differs = paths[0] != paths[1] or ast.dump(ast.parse(texts[0])) != ast.dump(ast.parse(texts[1]))
    assert (paths[1] or paths[0]) in listed if differs else not listed


@pytest.mark.slow
def test_the_report_has_a_row_for_each_kind_of_statement_and_of_move(examined):
    edits = [text for text in STATEMENTS if "{n}" in text and text[0] != "#"]
    before, after = ({f"m{i}.py": text.format(n=n) for i, text in enumerate(edits)} for n in (1, 2))
    before |= {"moved.py": "A = 'moved'\n", "disabled.py": "B = 'disabled'\n", "gone.py": "_c = 1\n"}
    after |= {"lib/moved.py": before["moved.py"], "disabled.txt": before["disabled.py"], "new.py": ""}
    report = examined(before, after | dict.fromkeys(("moved.py", "disabled.py", "gone.py")))
    expected = after.keys() - {"disabled.txt"} | {"disabled.py", "gone.py"}
    assert {function.path for function in report.functions} == expected


@pytest.mark.slow
def test_a_module_that_is_only_named_like_a_test_has_a_row(examined):
    before = {"ab_test.py": "SHARE = 50\n", "test_shop.py": "def test_it():\n    assert 50\n"}
    report = examined(before, {path: text.replace("50", "60") for path, text in before.items()})
    assert [row.path for row in report.functions] == ["ab_test.py"]
