"""Ordinary mistakes in a change that is called a refactoring. Each must be held, or at least be listed."""

import pytest

from prgate.domain.errors import RefereeError
from tests.fakes.sandbox import reasons, statuses

pytestmark = pytest.mark.slow

TAX = "def tax(total: int) -> int:\n    return total // 5\n"
BILL = "{}\n\ndef bill(total: int) -> int:\n    return total + {}\n"
COUNT = """
def count(n: int):
    i = 0
    while i < n:
        {}
    return i
"""
CART = """
class Cart:
    def __init__(self):
        self._total = 3
    @property
    def total(self):
        return self.{}
"""


def held(report):
    return {(one.path, one.name): one for one in report.witnesses if one.realistic}


def test_a_loop_that_lost_its_increment_and_a_property_that_returns_itself_are_witnesses(examined):
    before, after = (
        COUNT.format("i += 1") + CART.format("_total"),
        COUNT.format("pass") + CART.format("total"),
    )
    found = held(examined(before, after))
    assert found["shop.py", "count"].after == "does not finish"
    assert found["shop.py", "count"].before.isdigit()
    assert found["shop.py", "Cart.total"].after.startswith("raises RecursionError")


def test_code_that_is_only_slower_or_waits_for_the_clock_is_no_witness(examined):
    before = "import time\ndef total():\n    return 79999800000\ndef pause():\n    time.sleep(0.5)\n"
    after = """
        import time
        def total():
            return sum(n for n in range(400_000))
        def pause():
            end = time.monotonic() + 0.5
            while time.monotonic() < end:
                pass
    """
    assert examined(before, after).witnesses == ()


def test_a_hang_that_a_fix_removes_is_shown_but_holds_nothing(examined):
    [witness] = examined(CART.format("total"), CART.format("_total")).witnesses
    assert (witness.after, witness.realistic) == ("3", False)


@pytest.mark.parametrize(
    ("uses", "call", "shown"),
    [
        ("from orders import tax", "tax(total)", "import bill\n"),
        ("from orders import *", "tax(total)", "from orders import *\ntax\n"),
        ("import orders\nRATE = orders.tax(100)", "RATE", "from orders import tax\n"),
        ("def late():\n    from orders import tax", "1", "from orders import tax\n"),
    ],
)
def test_a_renamed_function_that_another_module_still_imports_is_a_witness(examined, uses, call, shown):
    before = {"orders.py": TAX, "bill.py": BILL.format(uses, call)}
    witness = held(examined(before, {"orders.py": TAX.replace("tax", "sales_tax")}))["bill.py", "<module>"]
    assert witness.call.startswith(shown)
    assert "'tax'" in witness.after


@pytest.mark.parametrize("uses", ["from shop.orders import tax", "from . import orders"])
def test_a_moved_module_that_another_still_imports_is_a_witness(examined, uses):
    before = {"shop/__init__.py": "", "shop/orders.py": TAX, "shop/bill.py": BILL.format(uses, "1")}
    report = examined(before, {"shop/orders.py": None, "shop/taxes.py": TAX})
    assert held(report)["shop/bill.py", "<module>"].line == 1
    assert "it was moved from shop/orders.py" in [function.reason for function in report.functions]


def test_a_rename_that_every_importer_follows_or_allows_for_is_no_witness(examined):
    optional = "try:\n    from orders import tax\nexcept ImportError:\n    tax = None\n"
    before = {"orders.py": TAX, "bill.py": BILL.format("from orders import tax", "tax(total)")}
    after = {path: text.replace("tax", "sales_tax") for path, text in before.items()}
    assert examined(before | {"optional.py": optional}, after).witnesses == ()


def test_a_renamed_parameter_is_a_witness_through_the_caller_that_passes_its_old_name(examined):
    before = {"orders.py": TAX, "bill.py": BILL.format("from orders import tax", "tax(total=total)")}
    witness = held(examined(before, {"orders.py": TAX.replace("total", "amount")}))["orders.py", "tax"]
    assert witness.call.startswith("bill(")
    assert "unexpected keyword argument 'total'" in witness.after


def test_fields_and_members_that_change_places_or_values_are_witnesses(examined):
    source = """
        from dataclasses import dataclass
        from enum import Enum, IntEnum, auto
        @dataclass
        class Size:
            {0}: int
            {1}: int
        @dataclass
        class Margin:
            {0}: int = 0
            {1}: int = 0
        class Level(IntEnum):
            {0} = auto()
            {1} = auto()
        class Side(Enum):
            {0} = "{0}"
            {1} = "{1}"
        class State(Enum):
            CANCELLED = "{2}"
        def is_over(state: State):
            return state is State.CANCELLED
    """
    report = examined(source.format("A", "B", "cancelled"), source.format("B", "A", "canceled"))
    found = {name: witness for (_, name), witness in held(report).items()}
    assert found.keys() == {"Size", "Margin", "Level", "State.CANCELLED"}
    assert (found["State.CANCELLED"].before, found["State.CANCELLED"].after) == ("'cancelled'", "'canceled'")


@pytest.mark.parametrize(
    "block",
    [
        "    LEVEL = 10\nelse:\n    LEVEL = 30\n",
        "    _LEVEL = 10\nelse:\n    _LEVEL = 30\ndef level():\n    return _LEVEL\n",
        "    def level():\n        return 10\nelse:\n    def level():\n        return 30\n",
        "    HOSTS.append('localhost')\n",
        "    print('debugging')\n",
    ],
)
def test_an_inverted_condition_outside_any_function_is_a_witness(examined, block):
    before, after = (f"DEBUG = False\nHOSTS = []\nif {test}:\n{block}" for test in ("DEBUG", "not DEBUG"))
    assert held(examined(before, after))


def test_a_condition_outside_any_function_that_is_only_turned_around_is_no_witness(examined):
    source = "DEBUG = False\nif {}:\n    LEVEL = {}\nelse:\n    LEVEL = {}\n"
    report = examined(source.format("DEBUG", 10, 30), source.format("not DEBUG", 30, 10))
    assert report.witnesses == ()
    assert "<module>" in statuses(report)


def test_an_edit_under_main_and_a_name_that_leaves_all_have_rows(examined):
    source = "__all__ = [{}]\n" + TAX + "if __name__ == '__main__':\n    print(tax({}))\n"
    assert reasons(examined(source.format("'tax'", 1), source.format("", 2))) == {
        "__all__": "it no longer lists tax",
        "__main__": "code under `if __name__ == '__main__'` is never run",
    }


def test_code_in_a_test_folder_is_run_if_other_code_imports_it_and_listed_otherwise(examined):
    before = {"shop/__init__.py": "", "shop/test/client.py": TAX, "shop/test/helpers.py": TAX}
    before["shop/api.py"] = "from shop.test.client import tax\n"
    report = examined(before, {path: TAX.replace("5", "4") for path in before if "/test/" in path})
    assert {function.path: function.status for function in report.functions} == {
        "shop/test/client.py": "differs",
        "shop/test/helpers.py": "not-run",
    }


def test_a_search_that_breaks_is_an_error_of_the_referee(examined):
    source = "def f(n: int):\n    if n < 0:\n        return {}\n"
    source += "".join(f"    elif n == {n}:\n        return {n}\n" for n in range(1500))
    with pytest.raises(RefereeError, match="nested too deeply"):
        examined(source.format(1), source.format(2))


def test_syntax_that_is_newer_than_the_hosts_python_gives_the_same_findings(examined):
    start = "type Text = str\ndef number[T](text: Text):\n"
    after = "    try:\n        return int(text)\n    except Exception:\n        return t'{text}' and 0\n"
    report = examined(start + "    return int(text)\n", start + after)
    assert {finding.kind for finding in report.findings} == {"swallowed-error", "behaviour-change"}
