"""Changes that lie outside any function's own lines, or that move it."""

import pytest

from prgate.domain.config import Config
from prgate.git import Clone
from prgate.referee import examine
from tests.fakes.sandbox import reasons, statuses

pytestmark = pytest.mark.slow

PLUS = "def f(n: int):\n    return n + {}\n"


@pytest.mark.parametrize(
    ("before", "after", "body"),
    [
        ("import json\n", "", "json.dumps(n)"),
        ("_STEP = 3\n", "", "n + _STEP"),
        ("", "from math import pow\n", "pow(n, 2)"),
    ],
)
def test_a_name_that_is_removed_or_hidden_changes_its_readers(examined, before, after, body):
    function = f"def f(n: int):\n    return {body}\n"
    assert statuses(examined(before + function, after + function)) == {"f": "differs"}


def test_an_import_that_nothing_read_is_removed_with_a_row_and_no_finding(examined):
    other = {"other.py": "import json\ndef g(n: int):\n    return json.dumps(n)\n"}
    report = examined(
        other | {"shop.py": "import json\n" + PLUS.format(1)}, other | {"shop.py": PLUS.format(1)}
    )
    assert (statuses(report), report.findings) == ({"<module>": "not-run"}, ())


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("def g(:", "SyntaxError"),
        ("from shop.rate import VAT", "ModuleNotFoundError"),
        ("from shop.rates import TAX", "ImportError"),
        ("RATE = nothing", "NameError"),
    ],
)
def test_a_module_that_no_longer_imports_has_the_import_as_its_witness(examined, line, error):
    files = {"shop/__init__.py": "", "shop/rates.py": "VAT = 1\n", "shop/cart.py": PLUS.format(1)}
    [witness] = examined(files, files | {"shop/cart.py": f"{PLUS.format(1)}{line}\n"}).witnesses
    assert (witness.call, witness.before) == ("import shop.cart\nshop.cart.__name__", "'shop.cart'")
    assert witness.after.startswith(f"raises {error}")


@pytest.mark.parametrize("line", ["from os import getuid", "import os; os.environ['HOME']"])
def test_an_import_that_may_fail_only_here_is_no_witness(examined, line):
    report = examined(PLUS.format(1), f"{line}\n{PLUS.format(2)}")
    assert (report.findings, statuses(report)["f"]) == ((), "not-run")


def test_a_function_that_moves_behind_an_import_is_compared(examined):
    before = {"shop/__init__.py": "", "shop/cart.py": PLUS.format(1)}
    after = before | {"shop/cart.py": "from .sums import f\n", "shop/sums.py": PLUS.format(2)}
    assert [witness.path for witness in examined(before, after).witnesses] == ["shop/cart.py"]


def test_a_renamed_modules_function_is_compared_where_the_package_offers_it(repo, sandbox):
    padding = "# A line that lets git see the rename.\n" * 9
    before = {"shop/__init__.py": "from .old import f\n", "shop/old.py": padding + PLUS.format(1)}
    after = {"shop/__init__.py": "from .new import f\n", "shop/new.py": padding + PLUS.format(2)}
    report = examine(repo.propose(before, after | {"shop/old.py": None}), sandbox, Config())
    assert [witness.setup for witness in report.witnesses] == ["from shop import f"]


def test_one_functions_witness_is_not_pinned_on_a_class_beside_it(examined):
    source = PLUS + "class Settings:\n    retries: int = {}\n"
    report = examined(source.format(1, "1"), source.format(2, "0 + 1"))
    assert statuses(report) == {"f": "differs", "Settings.retries": "no-difference"}


def test_a_file_that_no_import_can_name_says_so(examined):
    report = examined({"my-script.py": PLUS.format(1)}, {"my-script.py": PLUS.format(2)})
    assert reasons(report) == {"my-script.py": "no import can name this file"}


def test_an_executable_script_with_no_suffix_is_listed(repo, sandbox):
    base = repo.commit({"tool": PLUS.format(1)})
    (repo.path / "tool").chmod(0o755)
    change = Clone(repo.path).change(base, repo.commit({"tool": PLUS.format(2)}))
    assert reasons(examine(change, sandbox, Config())) == {"tool": "it is a script that cannot be imported"}


def test_both_clocks_move_with_a_sleep(examined):
    source = "import time\ndef f():\n    time.sleep(1)\n    return int({})\n"
    report = examined(source.format("time.time()"), source.format("time.time_ns() / 1e9"))
    assert statuses(report) == {"f": "no-difference"}
