"""Changes of behaviour that must be found. Every witness is also pasted into this interpreter."""

import zlib

import pytest

from prgate.referee import NativeRunner
from tests.fakes.sandbox import statuses

pytestmark = pytest.mark.slow

DISCOUNT = """
def discount(price, codes):
    if not codes:
        return price
    return price * (100 - codes[0]) / 100
"""
UNGUARD = ("    if not codes:\n        return price\n", "")


@pytest.mark.parametrize("native", [False, True])
def test_a_dropped_guard_is_shown_with_a_call_to_paste(witnesses, native):
    test = "from shop import discount\ndef test_discount():\n    assert discount(100, [10]) == 90\n"
    options = {"runner": NativeRunner()} if native else {}
    witness = witnesses({"shop.py": DISCOUNT, "test_shop.py": test}, UNGUARD, **options)["discount"]
    assert (witness.setup, witness.call) == ("from shop import discount", "discount(100, [])")
    assert (witness.before, witness.after) == ("100", "raises IndexError: list index out of range")
    assert witness.disagreements > 0


def test_methods_constructors_properties_generators_and_coroutines_are_run(witnesses):
    source = """
import asyncio
class Cart:
    def __init__(self, size: int):
        self.size = max(size, 1)
class Queue:
    def __init__(self):
        self._items = []
    def put(self, item: int):
        self._items.append(item)
    def take(self):
        return self._items.pop(0)
class Box:
    def __init__(self, side: int):
        self._side = side
    @property
    def area(self):
        return self._side * self._side
def countdown(n: int):
    while n > 0:
        yield n
        n -= 1
async def fetch(n: int):
    await asyncio.sleep(1)
    return n + 7
"""
    edits = [
        ("size, 1", "size, 0"),
        ("pop(0)", "pop()"),
        ("_side * self", "_side + self"),
        ("n > 0", "n >= 0"),
    ]
    found = witnesses(source, *edits, ("await asyncio.sleep(1)\n    return n + 7", "return n + 8"))
    assert set(found) == {"Cart.__init__", "Queue.take", "Box.area", "countdown", "fetch"}
    assert found["Queue.take"].call.count(".put(") == 2
    assert found["countdown"].call.startswith("list(countdown(")


def test_output_arguments_and_messages_count_as_behaviour(witnesses):
    source = """
def greet(name: str):
    print("hello", name)
def ordered(items: list[int]):
    return sorted(items)
def check(n: int):
    if n < 0:
        raise ValueError("negative")
"""
    edits = [('"hello"', '"hi"'), ("return sorted(items)", "items.sort()\n    return items")]
    found = witnesses(source, *edits, ('"negative"', '"below zero"'))
    assert found["greet"].before.startswith("prints 'hello")
    assert found["ordered"].call.endswith("ordered(argument)\nargument")
    assert found["check"].after == "raises ValueError: below zero"


def test_what_is_private_is_reached_through_its_public_callers(witnesses):
    files = {
        "src/shop/__init__.py": "from shop._tax import gross\n",
        "src/shop/_tax.py": """
            def _rate(n):
                return 7 if n > 500 else 0
            def gross(net: int):
                return net + _rate(net)
        """,
    }
    witness = witnesses(files, ("n > 500", "n >= 500"), roots=["src"])["_rate"]
    assert (witness.setup, witness.call) == ("from shop import gross", "gross(500)")


def test_constants_patterns_and_defaults_are_reached_through_their_readers(witnesses):
    files = {
        "limits.py": "MOST = 4096\n",
        "shop.py": """
import re
from limits import MOST
CODE = re.compile(r"^[A-Z]{3}-\\d{4}$")
def fits(n: int):
    return n <= MOST
def is_code(text: str):
    return bool(CODE.match(text))
def pad(text: str, width=8):
    return text.ljust(width)
""",
    }
    found = witnesses(files, ("4096", "4097"), ("{4}", "{4,5}"), ("width=8", "width=9"))
    assert set(found) == {"fits", "is_code", "pad"}
    assert found["fits"].call == "fits(4097)"


def test_a_condition_that_no_constant_satisfies_is_solved(witnesses):
    source = "def prize(n: int):\n    if n * 37 + 11 == 456850:\n        return 'gold'\n"
    assert witnesses(source, ("gold", "lead"))["prize"].call == "prize(12347)"


def test_objects_come_from_fixtures_and_doctests_in_a_monorepo(witnesses):
    source = '''
import zlib
class Vault:
    def __init__(self, word):
        self.word = word
    def open(self, by):
        return zlib.crc32(self.word.encode()) == 1852335398 and by.rank + 1
def unlock(word):
    """
    >>> unlock("sesame"[::-1])
    """
    return zlib.crc32(word.encode()) == 1 and "gold"
'''
    source = source.replace("1852335398", str(zlib.crc32(b"hazelnut"))).replace(
        "== 1 ", f"== {zlib.crc32(b'emases')} "
    )
    files = {
        "packages/bank/pyproject.toml": "",
        "packages/bank/src/bank/__init__.py": source,
        "packages/bank/tests/conftest.py": """
import pytest, bank
@pytest.fixture
def vault():
    return bank.Vault("hazelnut")
""",
        "packages/bank/tests/test_vault.py": """
import missing_library
class Clerk:
    rank = 3
def test_open(vault):
    assert vault.open(Clerk()) == 4
""",
    }
    found = witnesses(files, ("rank + 1", "rank + 2"), ("gold", "lead"), roots=["packages/bank/src"])
    assert set(found) == {"Vault.open", "unlock"}
    assert "hazelnut" in found["Vault.open"].call


def test_a_witness_that_draws_on_chance_brings_its_seed(witnesses):
    source = "import random\ndef roll():\n    return random.randint(1, 6)\n"
    assert "random.seed(0)" in witnesses(source, ("1, 6", "10, 60"))["roll"].setup


def test_a_module_named_like_a_standard_one_is_the_repositorys_own(witnesses):
    found = witnesses({"calendar.py": "def is_leap(year: int):\n    return year % 4 == 0\n"}, ("% 4", "% 8"))
    assert found["is_leap"].setup == "from calendar import is_leap"


def test_files_saved_with_a_byte_order_mark_and_crlf_are_run(examined):
    before, after = (
        b"\xef\xbb\xbf" + f"def größe(n: int):\r\n{guard}    return n + 1\r\n".encode()
        for guard in ("    if n is None: raise ValueError\r\n", "")
    )
    report = examined({"shop.py": before}, {"shop.py": after})
    assert statuses(report) == {"größe": "differs"}
    assert {finding.kind for finding in report.findings} == {"behaviour-change", "removed-branch"}


def test_a_declared_wheel_is_used_and_one_that_the_change_adds_is_not(examined, index):
    index.publish("rates", "1.0", {"rates.py": "VAT = 20\n"})
    index.publish("fresh", "1.0", {"fresh.py": ""})
    taxed = "import rates\ndef gross(n: int):\n    return n {} rates.VAT\n"
    before = {
        "requirements.txt": "rates\n",
        "shop.py": taxed.format("+"),
        "other.py": "def f():\n    return 1\n",
    }
    after = {
        "requirements.txt": "rates\nfresh\n",
        "shop.py": taxed.format("-"),
        "other.py": "import fresh\ndef f():\n    return fresh.two()\n",
    }
    report = examined(before, after)
    assert statuses(report) == {"gross": "differs", "f": "not-run"}
    assert report.functions[0].reason.startswith("it needs the module fresh")


def test_a_new_repr_is_shown_whole_and_not_by_a_length_that_counts_an_address(examined):
    before = "class Tag:\n    pass\n"
    [witness] = examined(before, before + "    def __repr__(self):\n        return 'Tag()'\n").witnesses
    assert "object at" in witness.before
