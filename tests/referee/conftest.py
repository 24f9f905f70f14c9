import subprocess
import sys

import pytest

from tests.fakes.sandbox import statuses

PASTE = """
import ast, contextlib, io, sys
sys.path[:0] = sys.argv[1:]
*statements, last = ast.parse(sys.stdin.read()).body
scope, printed = {"__name__": "__main__"}, io.StringIO()
with contextlib.redirect_stdout(printed):
    try:
        exec(compile(ast.Module(statements, []), "paste", "exec"), scope)
        result = repr(eval(ast.unparse(last), scope))
    except Exception as error:
        result = f"raises {type(error).__name__}: {error}"
print((f"prints {printed.getvalue()!r}, then " if printed.getvalue() else "") + result)
"""


@pytest.fixture
def witnesses(examined, repo):
    """Each function's witness, when `edits` are made to the files."""

    def find(files, *edits, roots=(".",), **options):
        before = files if isinstance(files, dict) else {"shop.py": files}
        after = dict(before)
        for old, new in edits:
            [path] = [path for path, text in after.items() if old in text and "test" not in path]
            after[path] = after[path].replace(old, new)
        report = examined(before, after, **options)
        for branch, side in (("main", "before"), ("topic", "after")):
            repo.git("checkout", "--quiet", branch)
            for witness in report.witnesses:
                command, source = (
                    [sys.executable, "-IBS", "-c", PASTE, *roots],
                    f"{witness.setup}\n{witness.call}",
                )
                pasted = subprocess.run(command, cwd=repo.path, input=source, text=True, capture_output=True)
                assert pasted.stdout.strip() == getattr(witness, side), source
        differing = {name for name, status in statuses(report).items() if status == "differs"}
        assert differing == {witness.name for witness in report.witnesses}
        return {witness.name: witness for witness in report.witnesses}

    return find
