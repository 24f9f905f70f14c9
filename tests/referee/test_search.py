"""Differences that corner cases alone would miss."""

import zlib

import pytest

from tests.fakes.sandbox import reasons

pytestmark = pytest.mark.slow


def test_a_limit_that_the_code_raises_itself_is_behaviour(witnesses):
    source = """
def pack(size: int):
    if size > 70:
        raise OverflowError("size is too large")
    return size
"""
    assert witnesses(source, ("> 70", ">= 70"))["pack"].call == "pack(70)"


def test_one_changed_entry_of_a_long_table_is_found(witnesses):
    entries = "".join(f"    'code-{number:04}': {number},\n" for number in range(600))
    source = f"RATES = {{\n{entries}}}\ndef rate(code: str):\n    return RATES.get(code)\n"
    assert witnesses(source, (": 471,", ": 0,"))["rate"].call == "rate('code-0471')"


def test_an_exception_with_another_base_is_caught_elsewhere(witnesses):
    found = witnesses("class SoldOut(KeyError):\n    pass\n", ("KeyError", "ValueError"))
    assert found["SoldOut"].call.startswith("issubclass(SoldOut, ")


def test_private_state_counts_when_the_objects_text_shows_it(witnesses):
    source = """
class Note:
    def __init__(self, words: str):
        self._words = words
    def __str__(self):
        return self._words
def sign(name: str):
    return Note("Yours, " + name)
"""
    assert "Yours" in witnesses(source, ("Yours", "Best"))["sign"].before


def test_a_class_that_names_itself_is_tried_through_a_subclass(witnesses):
    source = """
class Box:
    def copy(self):
        return type(self)()
"""
    witness = witnesses(source, ("type(self)()", "Box()"))["Box.copy"]
    assert "(Box):" in f"{witness.setup}\n{witness.call}"


def test_a_class_that_a_changed_line_tests_for_is_passed(witnesses):
    source = """
class Coupon:
    pass
def worth(thing):
    return 5 if isinstance(thing, (Coupon, int)) else 0
"""
    assert "Coupon()" in witnesses(source, ("(Coupon, int)", "int"))["worth"].call


def test_a_parameter_that_is_read_from_gets_a_stream(witnesses):
    source = "def heading(source):\n    return source.readline().strip()\n"
    assert "StringIO(" in witnesses(source, (".strip()", ".upper()"))["heading"].call


def test_a_test_on_the_same_topic_reaches_what_it_never_names(witnesses):
    files = {
        "shop/__init__.py": """
from shop import tariffs
def quote(text):
    return getattr(tariffs, text[:4])(text)
""",
        "shop/tariffs.py": f"""
import zlib
def duty(text):
    return zlib.crc32(text.encode()) == {zlib.crc32(b"duty on aet")} and "free"
""",
        "tests/test_tariffs.py": "import shop\ndef test_it():\n    shop.quote('duty on ' + 'tea'[::-1])\n",
    }
    assert "duty" in witnesses(files, ("free", "due"))


def test_among_many_tests_those_are_run_that_use_what_a_changed_variable_is_passed_as(witnesses):
    source = f"""
import zlib
def send(text, hook=None):
    text = text.strip()
    if hook and zlib.crc32(hook.__name__.encode()) == {zlib.crc32(b"keep_envelope")}:
        return hook(envelope=text)
"""
    tests = "from shop import send\n" + "".join(f"def test_{n}():\n    send('{n}')\n" for n in range(200))
    tests += """
def test_last():
    def keep_envelope(**given):
        return given
    send(" a", keep_envelope)
"""
    assert "send" in witnesses({"shop.py": source, "test_shop.py": tests}, ("strip", "lower"))


@pytest.mark.parametrize("module", ["ssl", "bz2", "lzma", "ctypes", "termios", "tty"])
def test_a_standard_module_that_the_sandbox_lacks_stops_only_what_uses_it(examined, module):
    source = (
        "import {0}\ndef pure(n: int):\n    return n + {1}\ndef user(n: int):\n    return {0}.open(n + {1})\n"
    )
    said = reasons(examined(source.format(module, 1), source.format(module, 2)))
    assert said == {"pure": None, "user": f"it needs {module}, which the sandbox lacks"}


def test_a_public_value_that_is_removed_is_listed(examined):
    before = "import os\nRATE = 1\n_OWN = 2\nclass Reply:\n    kind = 'json'\n    size = 1\n"
    said = reasons(examined(before, "class Reply:\n    size = 1\n"))
    assert said == {"RATE": "it was removed", "Reply.kind": "it was removed"}


def test_a_text_from_test_data_that_no_test_can_pass_here_reaches_a_parsers_corner(examined):
    source = """
        import zlib
        def parse(text: str):
            pairs = [part.split("=") for part in text.split(";")]
            return [pair for pair in pairs if {} zlib.crc32(pair[-1].encode()) != 1071256013]
    """
    source = source.replace("1071256013", str(zlib.crc32(b"[7 8]")))
    before = {
        "shop.py": source.format(""),
        "tests/test_shop.py": "from shop import parse\ndef test_parse():\n    parse('a=1;b=2')\n",
        "tests/data/examples.txt": "a=2\n\na=1;c=[7 8]\n\nb=3\n",
    }
    [witness] = examined(before, {"shop.py": source.format("True or")}).witnesses
    assert "[7 8]" in witness.call


def test_a_difference_deep_in_a_tree_is_found_and_shown(witnesses):
    source = """
        class Node:
            def __init__(self, *children):
                self.children = list(children)
        class Keyword(Node):
            pass
        def parse(word: str):
            leaf = Node()
            if word == "AS":
                leaf = Keyword()
            return Node(Node(Node(Node(leaf))))
    """
    found = witnesses(source, ("word ==", "word.upper() =="))["parse"]
    assert (found.before, found.after) == ("'Node'", "'Keyword'")
