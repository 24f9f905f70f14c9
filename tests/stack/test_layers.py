"""Each layer holds what its functions can import, on any path, and no more."""

import ast
import re
import sys
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
# Named as text, or run as a program, so that no import statement shows them.
LOADED_BY_NAME = re.compile(r"pip|tree-sitter-\w+")


def pins(path):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / path).read_text(), re.MULTILINE))


@cache
def graph():
    return grimp.build_graph(
        "prgate", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )


def reached(*functions, through=()):
    found = set(through)
    for function in functions:
        for node in ast.walk(ast.parse((ROOT / "functions" / function / "app.py").read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                found.add(getattr(node, "module", None) or node.names[0].name)
    for module in found & graph().modules:
        found |= graph().find_upstream_modules(module)
    return found


def distributions(modules):
    names = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"prgate"}
    return {canonicalize_name(packages_distributions()[name][0]) for name in names}


@pytest.fixture(scope="module")
def modules():
    # prgate.referee hands out its parts lazily.
    lazy = ("prgate.referee.driver", "prgate.referee.python.language", "prgate.referee.python.trials")
    lazy += ("prgate.referee.javascript.language",)
    return reached("webhook", "worker", "sweeper", through=lazy)


@pytest.mark.slow
def test_the_dependency_layer_holds_what_the_functions_import_and_no_more(modules):
    listed = re.findall(r"^[\w-]+", (ROOT / "layers/deps/requirements.in").read_text(), re.MULTILINE)
    imported = distributions(modules)
    assert imported - pins("layers/deps/requirements.txt").keys() == set()
    assert [name for name in listed if name not in imported and not LOADED_BY_NAME.fullmatch(name)] == []


@pytest.mark.slow
def test_no_function_imports_a_package_that_the_core_layer_leaves_out(modules):
    left_out = re.search(r"rm -r (.+)", (ROOT / "layers/core/Makefile").read_text())[1].split()
    assert {module for module in modules for name in left_out if module.startswith(f"prgate.{name}")} == set()


@pytest.mark.parametrize("layer", ["deps", "sandbox"])
def test_a_layer_has_the_versions_that_the_tests_run_on(layer):
    assert pins(f"layers/{layer}/requirements.txt").items() <= pins("requirements/dev.txt").items()
