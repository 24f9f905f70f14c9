"""Changes with a meaning that look much like harmless ones, each beside a harmless one that is proven."""

import json
from dataclasses import replace

import pytest

from prgate.domain.config import Config
from prgate.domain.in_memory import change_between
from prgate.proofs import find_proofs


def is_proven(path, old, new):
    change = change_between({path: old.encode()}, {path: new.encode()}, "acme/shop", "A change")
    return bool(find_proofs(replace(change, author="dependabot[bot]"), Config()))


@pytest.mark.parametrize(
    "line",
    [
        "npm init shop",
        "npm x shop",
        "uv tool run shop",
        "uv run --with shop pytest",
        "mamba install shop",
        "Install-Module shop",
        "Get it at example.sh/install",
    ],
)
def test_a_page_may_not_gain_a_download(line):
    assert is_proven("docs/a.md", "Text\n", "Text\n\nnpm init -y\n\nuv run pytest\n\nSee conf.d/a.sh\n")
    assert not is_proven("docs/a.md", "Text\n", f"Text\n\n{line}\n")


@pytest.mark.parametrize(
    ("address", "other"),
    [
        ("mailto:help@example.com", "mailto:hello@example.com"),
        ("help@example.com", "sales@example.com"),
        ("tel:+15550100", "tel:+15550199"),
        ("www.example.com/a", "www.example.com/b"),
        ("hilfe.example.de", "kasse.example.de"),
    ],
)
def test_a_translation_keeps_its_addresses(address, other):
    old, reworded, moved = (
        json.dumps({"help": text})
        for text in (f"An {address}.", f"Bitte an {address}, danke", f"An {other}.")
    )
    assert is_proven("locales/de.json", old, reworded)
    assert not is_proven("locales/de.json", old, moved)


def test_an_added_test_may_not_change_what_the_old_ones_see():
    path, old = "tests/test_a.py", "LIMITS = {}\n\ndef test_a():\n    assert not LIMITS\n"
    new = old + "\ndef test_b():\n    assert fee(2)\n"
    assert is_proven(path, old, "from shop import price as fee\n" + new)
    assert not is_proven(path, old, "from helpers import auto_login\n" + new)
    assert not is_proven(path, old, new + "    LIMITS['a'] = 1\n")


@pytest.mark.parametrize(
    "line", ["-r base-1.2.{}.txt", "--trusted-host 10.0.0.{}", 'a==1.0; python_full_version < "3.8.{}"']
)
def test_a_patch_may_not_change_a_number_that_is_no_version_of_a_package(line):
    old = line.format(1) + "\ndjango==4.2.1\n"
    assert is_proven("requirements.txt", old, line.format(1) + "\ndjango==4.2.2\n")
    assert not is_proven("requirements.txt", old, line.format(2) + "\ndjango==4.2.2\n")
